package h5

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// filter is one stage of what a writer did to each chunk.
type filter struct {
	Number   int
	Name     string
	Settings []uint32
}

func (f filter) String() string {
	if f.Name == "" {
		return fmt.Sprint("filter ", f.Number)
	}
	return fmt.Sprintf("filter %d (%s)", f.Number, f.Name)
}

// The filters that do not compress.
const shuffle, fletcher32 = 2, 3

// compressors fill dst with all that src holds. They go by the numbers that the HDF Group registers.
var compressors = map[int]func(dst, src []byte) error{
	1:     stream.UnpackZlib,
	307:   stream.UnpackBzip2,
	32000: unpackLZF,
	32001: stream.UnpackBlosc,
	32004: unpackLZ4Blocks,
	32015: stream.UnpackZstd,
}

// canDecode reports whether all filters are known. With one compressor at most, the size at each stage is known too.
func canDecode(filters []filter) bool {
	others := slices.DeleteFunc(slices.Clone(filters), func(f filter) bool {
		return f.Number == fletcher32 || f.Number == shuffle && len(f.Settings) > 0 && f.Settings[0] > 0
	})
	return len(others) == 0 || len(others) == 1 && compressors[others[0].Number] != nil
}

var errLength = errors.New("its length is wrong")

// decodeChunk undoes the filters, except those whose bits are set in skipped.
func decodeChunk(dst, src []byte, filters []filter, skipped uint32) (err error) {
	applied := make([]filter, 0, 4)
	for i, f := range filters {
		if skipped>>i&1 == 0 {
			applied = append(applied, f)
		}
	}
	var buffers [2]scratch.Buffer
	defer buffers[0].Release()
	defer buffers[1].Release()
	turn := 0
	for i, f := range slices.Backward(applied) {
		if f.Number == fletcher32 {
			if src, err = checkFletcher32(src); err != nil {
				return err
			}
			continue
		}
		size := len(src)
		if f.Number != shuffle {
			size = len(dst)
			for _, earlier := range applied[:i] {
				if earlier.Number == fletcher32 {
					size += 4
				}
			}
		}
		out := dst
		if turn++; i > 0 || size != len(dst) {
			out = scratch.Borrow[byte](&buffers[turn%2], size)
		}
		if f.Number == shuffle {
			stream.Unshuffle(out, src, int(f.Settings[0]))
		} else if err := compressors[f.Number](out, src); err != nil {
			return fmt.Errorf("%v: %w", f, err)
		}
		src = out
	}
	if len(src) != len(dst) {
		return errLength
	}
	if &src[0] != &dst[0] {
		copy(dst, src)
	}
	return nil
}

// checkFletcher32 returns the data before a checksum that fits it.
func checkFletcher32(src []byte) ([]byte, error) {
	if len(src) < 4 {
		return nil, errLength
	}
	data, stored := src[:len(src)-4], binary.LittleEndian.Uint32(src[len(src)-4:])
	// A sum is 0 only if every word is, and otherwise from 1 to 65535.
	fold := func(sum uint64) uint64 { return sum - (max(sum, 1)-1)/0xffff*0xffff }
	var low, high uint64
	for run := range slices.Chunk(data, 1<<16) {
		for ; len(run) >= 8; run = run[8:] {
			words := binary.BigEndian.Uint64(run)
			a, b, c, d := words>>48, words>>32&0xffff, words>>16&0xffff, words&0xffff
			low, high = low+a+b+c+d, high+4*(low+a)+3*b+2*c+d
		}
		for word := range slices.Chunk(run, 2) {
			low += uint64(word[0])<<8 | uint64(word[len(word)-1])*uint64(len(word)-1)
			high += low
		}
		low, high = fold(low), fold(high)
	}
	// Before 1.6.3, HDF5 exchanged the bytes of each half.
	if sum := uint32(high<<16 | low); stored != sum && stored != bits.RotateLeft32(bits.ReverseBytes32(sum), 16) {
		return nil, errors.New("its Fletcher-32 checksum is wrong")
	}
	return data, nil
}

// unpackLZ4Blocks reads the whole size, the size of a block, and then each block after its length.
func unpackLZ4Blocks(dst, src []byte) error {
	if len(src) < 12 || binary.BigEndian.Uint64(src) != uint64(len(dst)) || binary.BigEndian.Uint32(src[8:]) == 0 {
		return errLength
	}
	size := int(binary.BigEndian.Uint32(src[8:]))
	src = src[12:]
	for block := range slices.Chunk(dst, size) {
		if len(src) < 4 || int(binary.BigEndian.Uint32(src)) > len(src)-4 {
			return errLength
		}
		packed := src[4:][:binary.BigEndian.Uint32(src)]
		if src = src[4+len(packed):]; len(packed) == len(block) {
			copy(block, packed)
		} else if err := stream.UnpackLZ4(block, packed); err != nil {
			return err
		}
	}
	return nil
}

// unpackLZF reads the format of liblzf, which h5py brings along.
func unpackLZF(dst, src []byte) error {
	done := 0
	for len(src) > 1 {
		length, back := int(src[0]>>5), int(src[0]&31)
		if src = src[1:]; length == 0 {
			if back >= len(src) || back >= len(dst)-done {
				return errLength
			}
			done += copy(dst[done:], src[:back+1])
			src = src[back+1:]
			continue
		}
		if length == 7 {
			length, src = length+int(src[0]), src[1:]
		}
		if len(src) == 0 || !stream.Repeat(dst, done, back<<8+int(src[0])+1, length+2) {
			return errLength
		}
		done, src = done+length+2, src[1:]
	}
	if done != len(dst) || len(src) != 0 {
		return errLength
	}
	return nil
}
