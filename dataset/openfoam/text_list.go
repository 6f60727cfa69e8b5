package openfoam

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// markBytes is the text from one mark of an index to the next.
const markBytes = 4 << 10

// textIndex lets a list in text be read from any item on. An item ends with its closing parenthesis if it is a tuple
// or a face, and else with the byte after it. Such ends can be counted without parsing anything.
type textIndex struct {
	source stream.Source
	// start is the offset of the list's first byte, which follows its opening parenthesis.
	start  int64
	tuples bool
	// ended holds, for every markBytes from start on, how many items end before there.
	ended []int
}

// indexText passes over the rest of a list of so many items. It returns nil, and stays where it is, if the list has
// no count or has comments.
func (l *lexer) indexText(tuples bool, count int) (*textIndex, error) {
	x := &textIndex{source: l.source, start: l.offset(), tuples: tuples, ended: []int{0}}
	if count <= 0 {
		return nil, nil
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	// Reads grow from one mark's worth, since a field has a list for each patch, and most are short.
	for marks := 1; ; marks = min(2*marks, 32) {
		first := len(x.ended) - 1
		raw, err := x.load(l.reader, &buffer, first, first+marks)
		if err != nil {
			return nil, err
		}
		for at := 0; at+1 < len(raw); at += markBytes {
			block, before := raw[at:min(at+1+markBytes, len(raw))], x.ended[len(x.ended)-1]
			ended := before + x.countEnds(block)
			if ended >= count {
				block = block[:x.afterEnds(block, count-before)]
			}
			if bytes.IndexByte(block, '/') >= 0 {
				return nil, nil
			}
			if x.ended = append(x.ended, ended); ended >= count {
				l.moveTo(x.start + int64(first)*markBytes + int64(at+len(block)-1))
				return x, l.expect(')', fmt.Sprintf("that should end its list of %d", count))
			}
		}
		if len(raw) <= marks*markBytes {
			return nil, fmt.Errorf("%w: it ends after %d of the %d values of a list", errTruncated, x.ended[len(x.ended)-1], count)
		}
	}
}

// load reads the text between two marks, preceded by the byte before it.
func (x *textIndex) load(r io.ReaderAt, buffer *scratch.Buffer, from, to int) ([]byte, error) {
	raw := scratch.Borrow[byte](buffer, 1+(to-from)*markBytes)
	n, err := r.ReadAt(raw, x.start+int64(from)*markBytes-1)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return raw[:n], err
}

// inNumber reports whether a byte may be part of a number. Space and parentheses sort before all that can.
func inNumber(c byte) bool { return c > ')' }

// countEnds counts the items that end in a text, after its first byte.
func (x *textIndex) countEnds(block []byte) (ends int) {
	if x.tuples {
		return bytes.Count(block[1:], []byte{')'})
	}
	const each = 0x0101010101010101
	inNumbers := func(eight uint64) uint64 { return (eight&(0x7f*each) + (0x7f-')')*each | eight) & (0x80 * each) }
	for ; len(block) > 8; block = block[8:] {
		ends += bits.OnesCount64(inNumbers(binary.LittleEndian.Uint64(block)) &^ inNumbers(binary.LittleEndian.Uint64(block[1:])))
	}
	for i := 1; i < len(block); i++ {
		if inNumber(block[i-1]) && !inNumber(block[i]) {
			ends++
		}
	}
	return ends
}

// afterEnds returns the place in a text that follows so many more items, by the count of countEnds.
func (x *textIndex) afterEnds(block []byte, ends int) int {
	const stride = 64
	at := 0
	for ; at+stride < len(block); at += stride {
		some := x.countEnds(block[at : at+stride+1])
		if some >= ends {
			break
		}
		ends -= some
	}
	for at++; at < len(block) && ends > 0; at++ {
		if ends -= x.countEnds(block[at-1 : at+1]); ends == 0 && !x.tuples {
			break
		}
	}
	return min(at, len(block))
}

// items returns a text that starts with the items [from, to).
func (x *textIndex) items(r io.ReaderAt, buffer *scratch.Buffer, from, to int) ([]byte, error) {
	first, _ := slices.BinarySearch(x.ended, from)
	last, _ := slices.BinarySearch(x.ended, to)
	first = max(first-1, 0)
	raw, err := x.load(r, buffer, first, last)
	if err != nil {
		return nil, err
	}
	return raw[x.afterEnds(raw, from-x.ended[first]):], nil
}

// column returns the items as numbers. Labels are int32, as the numbers within a piece of a mesh are.
func (x *textIndex) column(of element) dataset.Column {
	c := dataset.Column{Type: dataset.Float64, Components: of.components, Source: x.source.Path, Sequential: x.source.Sequential}
	if of == label {
		c.Type = dataset.Int32
	}
	c.Open = x.source.Wrap(0, func(r io.ReaderAt) io.ReaderAt { return textValues{x, r, of, c.Type.Size() * c.Components} }).Open
	return c
}

// textValues serves reads of whole items.
type textValues struct {
	*textIndex
	reader    io.ReaderAt
	of        element
	itemBytes int
}

func (v textValues) ReadAt(p []byte, offset int64) (int, error) {
	var buffer scratch.Buffer
	defer buffer.Release()
	from := int(offset) / v.itemBytes
	raw, err := v.items(v.reader, &buffer, from, from+len(p)/v.itemBytes)
	if err != nil {
		return 0, err
	}
	var done int
	switch {
	case v.of == label:
		done = 4 * parseLabels(raw, unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(p))), len(p)/4))
	case v.tuples:
		done = parseTuples(raw, p, v.itemBytes)
	default:
		done, _ = parseScalars(raw, p)
	}
	if done < len(p) {
		return 0, fmt.Errorf("the file is corrupt: value %d of a list is not %s", from+done/v.itemBytes+1, v.of)
	}
	return done, nil
}

func (of element) String() string {
	switch {
	case of.tuple:
		return fmt.Sprintf("%d numbers in parentheses", of.components)
	case of == label:
		return "a whole number below 2^31"
	}
	return "a number"
}

// parseLabels fills dst, and returns how many it filled before any fault.
func parseLabels(raw []byte, dst []int32) (done int) {
	for at := 0; done < len(dst); done++ {
		count, end := text.Wholes(dst[done:], raw, text.SkipSpace(raw, at), '\n', ')')
		if done += count; done == len(dst) {
			break
		}
		sign := 1
		if at = text.SkipSpace(raw, end); at < len(raw) && raw[at] == '-' {
			sign, at = -1, at+1
		}
		value, end := text.Whole(raw, at)
		if end == at || value > math.MaxInt32 || end < len(raw) && inNumber(raw[end]) {
			break
		}
		dst[done], at = int32(sign*value), end
	}
	return done
}

// These parsers fill dst, and return how many of its bytes they filled before any fault.

func parseScalars(raw, dst []byte) (done, end int) {
	for ; done < len(dst); done += 8 {
		at := text.SkipSpace(raw, end)
		var value float64
		var err error
		if value, end, err = text.Number(raw, at); err != nil {
			// The list's own parenthesis may follow its last number at once.
			if end = at + max(0, bytes.IndexByte(raw[at:end], ')')); done+8 < len(dst) {
				break
			}
			if value, err = text.Float(raw[at:end]); err != nil {
				break
			}
		}
		binary.LittleEndian.PutUint64(dst[done:], math.Float64bits(value))
	}
	return done, end
}

func parseTuples(raw, dst []byte, tupleBytes int) (done int) {
	for ; done < len(dst); done += tupleBytes {
		open, closing := text.SkipSpace(raw, 0), bytes.IndexByte(raw, ')')
		if closing < 0 || raw[open] != '(' {
			break
		}
		inner := raw[open+1 : closing]
		if filled, end := parseScalars(inner, dst[done:][:tupleBytes]); filled < tupleBytes || text.SkipSpace(inner, end) < len(inner) {
			break
		}
		raw = raw[closing+1:]
	}
	return done
}
