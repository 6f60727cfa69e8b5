package encode

import (
	"bytes"
	"encoding/binary"
	"image"
	"math/bits"
	"slices"
	"sync"
)

// A band is one deflate block (RFC 1951) in which the only matches are repeats of the filtered pixel before. In a
// rendered picture a search finds little else, and without one the time goes with the pixels that are not background.

const (
	filterUp   = 2
	endOfBlock = 256
	// symbols counts the bytes, the end of the block, and the codes of lengths.
	symbols      = 286
	longestMatch = 258
)

// band is some rows of a picture, filtered and compressed. It ends on a whole byte.
type band struct {
	compressed []byte
	sums       adlerSums
}

// token is a filtered pixel, or one of the following.
type token uint64

const (
	// match is added to the length of a match in bytes.
	match    token = 1 << 32
	rowStart token = 1 << 33
)

// bandEncoder first turns rows into tokens, and then writes them with the code that suits their counts.
type bandEncoder struct {
	channels int
	tokens   []token
	// The bytes are counted by channel, so that neighbouring increments do not wait for each other.
	bytes   [4][256]uint32
	matches [longestMatch + 1]uint32
	sums    adlerSums
}

var bandEncoders = sync.Pool{New: func() any { return new(bandEncoder) }}

func compressBand(picture *image.NRGBA, channels, from, to int) band {
	e := bandEncoders.Get().(*bandEncoder)
	defer bandEncoders.Put(e)
	width := picture.Rect.Dx()
	*e = bandEncoder{channels: channels, tokens: slices.Grow(e.tokens[:0], (to-from)*(width+1))}
	row := func(y int) []byte {
		if y < 0 {
			return make([]byte, 4*width)
		}
		return picture.Pix[y*picture.Stride:][:4*width]
	}
	for y := from; y < to; y++ {
		e.addRow(row(y), row(y-1))
	}
	return band{e.write(to - from), e.sums}
}

// filtered returns the pixel at an offset less the one above it, byte by byte.
func filtered(row, above []byte, at int) uint32 {
	const high = 0x80808080
	x, y := binary.LittleEndian.Uint32(row[at:]), binary.LittleEndian.Uint32(above[at:])
	return ((x | high) - (y &^ high)) ^ ((x ^ ^y) & high)
}

func (e *bandEncoder) addRow(row, above []byte) {
	channels, mask := uint64(e.channels), ^uint32(0)>>(32-8*e.channels)
	e.tokens = append(e.tokens, rowStart)
	sums := adlerSums{length: 1, plain: filterUp}
	for at := 0; at < len(row); {
		pixel, end := filtered(row, above, at)&mask, at+4
		for end < len(row) && filtered(row, above, end)&mask == pixel {
			if end += 4; pixel == 0 && end-at == 32 {
				end = skipEqual(row, above, end)
			}
		}
		r, g, b, a := uint64(byte(pixel)), uint64(byte(pixel>>8)), uint64(byte(pixel>>16)), uint64(pixel>>24)
		e.tokens = append(e.tokens, token(pixel))
		e.bytes[0][r]++
		e.bytes[1][g]++
		e.bytes[2][b]++
		e.bytes[3][a]++
		count, plain := uint64(end-at)/4, r+g+b+a
		sums.plain += count * plain
		sums.weighted += count * (plain*sums.length + g + 2*b + 3*a)
		sums.length += count * channels
		if at = end; count > 1 {
			sums.weighted += plain * channels * (count * (count - 1) / 2)
			e.addMatches(int((count - 1) * channels))
		}
	}
	e.sums = e.sums.followedBy(sums)
}

// skipEqual passes over most of the bytes from an offset on that are the same in two rows.
func skipEqual(row, above []byte, at int) int {
	for _, step := range [...]int{256, 32} {
		for at+step <= len(row) && bytes.Equal(row[at:at+step], above[at:at+step]) {
			at += step
		}
	}
	return at
}

func (e *bandEncoder) addMatches(length int) {
	const shortestMatch = 3
	for length > 0 {
		n := length
		if n > longestMatch {
			n = min(longestMatch, length-shortestMatch)
		}
		e.tokens = append(e.tokens, match+token(n))
		e.matches[n]++
		length -= n
	}
}

// lengthSymbol returns the symbol for the length of a match, and the extra bits that follow it.
func lengthSymbol(length int) (symbol int, extra code) {
	if length == longestMatch {
		return symbols - 1, code{}
	}
	n := uint32(length - 3)
	size := uint32(max(0, bits.Len32(n)-3))
	return endOfBlock + 1 + int(4*size+n>>size), code{n & (1<<size - 1), size}
}

// counts returns how often each symbol occurs.
func (e *bandEncoder) counts(rows int) (counts [symbols]uint32) {
	counts[filterUp], counts[endOfBlock] = uint32(rows), 1
	for _, channel := range e.bytes[:e.channels] {
		for value, n := range channel {
			counts[value] += n
		}
	}
	for length, n := range e.matches {
		if n > 0 {
			symbol, _ := lengthSymbol(length)
			counts[symbol] += n
		}
	}
	return counts
}

func (e *bandEncoder) write(rows int) []byte {
	const headerBytes, extraBits = 256, 6 // at most
	counts := e.counts(rows)
	codes, size := huffmanCodes(&counts), 0
	for symbol, n := range counts {
		if size += int(n) * int(codes[symbol].size); symbol > endOfBlock {
			size += int(n) * extraBits
		}
	}
	var matches [longestMatch + 1]code
	distance := code{uint32(e.channels - 3), 1}
	for length, n := range e.matches {
		if n > 0 {
			symbol, extra := lengthSymbol(length)
			matches[length] = codes[symbol].then(extra).then(distance)
		}
	}
	out := make([]byte, headerBytes+size/8)
	w := writeBlockHeader(out, &codes)
	for _, t := range e.tokens {
		switch {
		case t < match:
			if w = w.add(codes[byte(t)]).add(codes[byte(t>>8)]).add(codes[byte(t>>16)]); e.channels == 4 {
				w = w.flush(out).add(codes[byte(t>>24)])
			}
		case t < rowStart:
			w = w.add(matches[t-match])
		default:
			w = w.add(codes[filterUp])
		}
		w = w.flush(out)
	}
	// An empty stored block, which is three bits, padding and its length, brings the band to a whole byte.
	w = w.add(codes[endOfBlock]).add(code{0, 3})
	w = w.add(code{0, -w.size % 8}).flush(out).add(code{0xffff0000, 32}).flush(out)
	return out[:w.offset]
}

// writeBlockHeader starts a block with these codes, and with one bit for each of the distances 3 and 4.
func writeBlockHeader(out []byte, codes *[symbols]code) (w bitWriter) {
	const dynamicBlock, distances, sizeSymbols, repeatSymbols = 2 << 1, 4, 19, 3
	w = w.add(code{dynamicBlock, 3}).add(code{symbols - 257, 5}).add(code{distances - 1, 5}).add(code{sizeSymbols - 4, 4})
	// The sizes of the codes, from 0 to 15, take four bits each. The symbols that repeat a size come first, unused.
	w = w.add(code{0, 3 * repeatSymbols})
	for range sizeSymbols - repeatSymbols {
		w = w.add(code{4, 3}).flush(out)
	}
	for _, c := range slices.Concat(codes[:], []code{{}, {}, {size: 1}, {size: 1}}) {
		w = w.add(reversed(c.size, 4)).flush(out)
	}
	return w
}
