package stream

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
)

// The flags of Blosc's header, whose top three bits number the codec.
const (
	bloscShuffled = 1 << iota
	bloscCopied
	bloscBitShuffled
	_
	bloscUnsplit
)

var bloscCodecs = [...]func(dst, src []byte) error{unpackBloscLZ, UnpackLZ4, unpackSnappy, UnpackZlib, UnpackZstd}

// UnpackBlosc fills dst with all of a chunk of Blosc 1: a header, the offset of each block, and the blocks.
func UnpackBlosc(dst, src []byte) error {
	const headerBytes, version = 16, 2
	number := func(at int) int { return int(binary.LittleEndian.Uint32(src[at:])) }
	if len(src) < headerBytes || number(4) != len(dst) || number(12) > len(src) {
		return errBlock
	}
	flags, size, blockBytes := src[2], int(src[3]), number(8)
	switch {
	case src[0] > version || int(flags>>5) >= len(bloscCodecs):
		return fmt.Errorf("version %d of Blosc with codec %d is not supported", src[0], flags>>5)
	case flags&bloscCopied != 0:
		if copy(dst, src[headerBytes:]) != len(dst) {
			return errBlock
		}
		return nil
	case size == 0 || blockBytes == 0:
		return errBlock
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	entry := headerBytes
	for block := range slices.Chunk(dst, blockBytes) {
		if entry+4 > len(src) || number(entry) > len(src) {
			return errBlock
		}
		// Each byte of the values may be compressed by itself.
		parts := 1
		if flags&bloscUnsplit == 0 && size <= 16 && len(block) == blockBytes && blockBytes >= 128*size && blockBytes%size == 0 {
			parts = size
		}
		plain := scratch.Borrow[byte](&buffer, len(block))
		if err := unpackParts(plain, src[number(entry):], parts, bloscCodecs[flags>>5]); err != nil {
			return err
		}
		switch entry += 4; {
		case flags&bloscShuffled != 0 && size > 1:
			Unshuffle(block, plain, size)
		case flags&bloscBitShuffled != 0 && len(block)/size%8 == 0:
			unshuffleBits(block, plain, size)
		default:
			copy(block, plain)
		}
	}
	return nil
}

// unpackParts reads equal parts, each after its length. One that would not shrink is stored as it is.
func unpackParts(dst, src []byte, parts int, unpack func(dst, src []byte) error) error {
	for part := range slices.Chunk(dst, len(dst)/parts) {
		if len(src) < 4 || int(binary.LittleEndian.Uint32(src)) > len(src)-4 {
			return errBlock
		}
		packed := src[4:][:binary.LittleEndian.Uint32(src)]
		if src = src[4+len(packed):]; len(packed) == len(part) {
			copy(part, packed)
		} else if err := unpack(part, packed); err != nil {
			return err
		}
	}
	return nil
}

// unshuffleBits gathers values from src, which holds the first bits of them all, then the second, and so on.
func unshuffleBits(dst, src []byte, size int) {
	row := len(src) / size / 8
	for k := range size {
		for group := range row {
			var square uint64
			for bit := range 8 {
				square |= uint64(src[(8*k+bit)*row+group]) << (8 * bit)
			}
			for i, mask := range [...]uint64{0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0x00000000f0f0f0f0} { // transposes it
				change := (square ^ square>>(7<<i)) & mask
				square ^= change ^ change<<(7<<i)
			}
			for i := range 8 {
				dst[(8*group+i)*size+k] = byte(square >> (8 * i))
			}
		}
	}
	copy(dst[8*row*size:], src[8*row*size:])
}

func unpackSnappy(dst, src []byte) error {
	if n, err := s2.DecodedLen(src); err != nil || n != len(dst) {
		return errBlock
	}
	_, err := s2.Decode(dst, src)
	return err
}

// unpackBloscLZ reads runs of literals and of repeats, each after a byte whose top three bits are 0 for literals.
func unpackBloscLZ(dst, src []byte) error {
	const far = 31<<8 + 255
	done, short := 0, false
	next := func() (b int) {
		if short = short || len(src) == 0; !short {
			b, src = int(src[0]), src[1:]
		}
		return b
	}
	for control := next() & 31; !short; control = next() {
		length := control >> 5
		if length == 0 {
			if control >= len(src) || control >= len(dst)-done {
				return errBlock
			}
			done, src = done+copy(dst[done:], src[:control+1]), src[control+1:]
			continue
		}
		for more := length == 7; more; {
			extra := next()
			length, more = length+extra, extra == 255
		}
		distance := control&31<<8 + next()
		if distance == far {
			distance += next() << 8
			distance += next()
		}
		if short || !Repeat(dst, done, distance+1, length+2) {
			return errBlock
		}
		done += length + 2
	}
	if done != len(dst) {
		return errBlock
	}
	return nil
}
