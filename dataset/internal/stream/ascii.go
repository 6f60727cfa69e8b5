package stream

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// Scan calls use with a scanner that starts at a mark.
func (s Source) Scan(at text.Mark, use func(*text.Scanner) error) error {
	return s.With(func(r io.ReaderAt) error { return use(text.NewScanner(r, at)) })
}

// AllNumbers is Numbers for a source that holds nothing else.
func (s Source) AllNumbers(t dataset.Type) (values Source, err error) {
	err = s.Scan(text.Mark{}, func(words *text.Scanner) error {
		values = s.Numbers(words, t, math.MaxInt)
		return words.Err()
	})
	return values, err
}

// ExactNumbers is AllNumbers for a text that must hold that many.
func (s Source) ExactNumbers(t dataset.Type, count int) (Source, error) {
	values, err := s.AllNumbers(t)
	if found := int(values.Size) / t.Size(); err == nil && found != count {
		err = fmt.Errorf("the file is truncated or its header is wrong: it holds %d values, but the header claims %d", found, count)
	}
	return values, err
}

// markNumbers is the count of numbers from one entry of a text's index to the next.
const markNumbers = 1024

// Numbers passes a scanner of s over up to count words, and returns them as little-endian values of a type.
// It notes where some of them lie, so that reading can start anywhere.
func (s Source) Numbers(words *text.Scanner, t dataset.Type, count int) Source {
	var marks []int64
	found := 0
	for found < count && found == len(marks)*markNumbers {
		marks = append(marks, words.Mark().Offset)
		found += words.SkipWords(min(markNumbers, count-found))
	}
	return s.Wrap(int64(found*t.Size()), func(r io.ReaderAt) io.ReaderAt { return &numbers{text: r, kind: t, marks: marks} })
}

// numbers serves reads of whole values.
type numbers struct {
	text  io.ReaderAt
	kind  dataset.Type
	marks []int64
	// words, once there is one, stands before the value numbered next.
	words *text.Scanner
	next  int
}

func (r *numbers) moveTo(value int) {
	mark := min(value/markNumbers, len(r.marks)-1)
	switch at := (text.Mark{Offset: r.marks[mark]}); {
	case r.words == nil:
		r.words, r.next = text.NewScanner(r.text, at), mark*markNumbers
	case value < r.next || r.next < mark*markNumbers:
		r.words.MoveTo(at)
		r.next = mark * markNumbers
	}
	r.next += r.words.SkipWords(value - r.next)
}

func (r *numbers) ReadAt(p []byte, offset int64) (int, error) {
	if len(r.marks) == 0 {
		return 0, io.EOF
	}
	size := r.kind.Size()
	r.moveTo(int(offset) / size)
	var value [8]byte
	for at := 0; at < len(p); at += size {
		word, ok := r.words.Word()
		if !ok {
			return at, r.words.Ended("the last value")
		}
		r.next++
		bits, err := parse(word, r.kind)
		if err != nil {
			return at, fmt.Errorf("value %d: %w", r.next, err)
		}
		binary.LittleEndian.PutUint64(value[:], bits)
		copy(p[at:], value[:size])
	}
	return len(p), nil
}

// parse returns the bits of a word as a value of a type.
func parse(word []byte, t dataset.Type) (uint64, error) {
	v, err := text.Float(word)
	switch {
	case err != nil || t == dataset.Float64:
		return math.Float64bits(v), err
	case t == dataset.Float32:
		return uint64(math.Float32bits(float32(v))), nil
	}
	bits, signed := 8*t.Size(), t[0] == 'i'
	if math.Abs(v) >= 1<<53 { // float64 has rounded it
		if i, err := strconv.ParseInt(string(word), 10, bits); err == nil && signed {
			return uint64(i), nil
		}
		if u, err := strconv.ParseUint(string(word), 10, bits); err == nil && !signed {
			return u, nil
		}
	} else if i := int64(v); float64(i) == v && (signed && i<<(64-bits)>>(64-bits) == i || !signed && i >= 0 && i>>bits == 0) {
		return uint64(i), nil
	}
	return 0, fmt.Errorf("%.40q is not a value of the stated type, %s", word, t)
}
