// Package tiles reads hyperslabs of arrays that are stored in boxes of one shape, such as the chunks of HDF5 and Zarr.
// A process decodes each box once, though many reads on many cores take parts of it.
package tiles

import (
	"io"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/strided"
)

// Array is cut into tiles, which are numbered with the last axis fastest. They are cached under its address.
type Array struct {
	// Shape and Tile count elements, each of which has Size bytes.
	Shape, Tile []int
	Size        int
	// Load fills dst, which has room for a whole tile. File is the one that the reader was given.
	Load func(file io.ReaderAt, number int, dst []byte) error
	// PlainAt returns where a tile lies in that file, if it lies there just as it is wanted, and otherwise 0.
	PlainAt func(number int) int64
	// Blame names the array in an error.
	Blame func(error) error
}

// Slab is a hyperslab: along each axis, Count values from Start on, Stride apart.
type Slab struct{ Start, Count, Stride []int }

// Reader returns the values of a slab. It closes file, which may be nil.
func (a *Array) Reader(s Slab, file dataset.Bytes) dataset.Bytes {
	return &reader{Slab: s, array: a, bytes: file, along: Along(a.Shape, a.Tile), pitch: strided.Pitches(s.Count, a.Size), tilePitch: strided.Pitches(a.Tile, a.Size)}
}

// Run returns the bytes that a slab takes up in an array that is stored whole, if there is no gap in them.
func (a *Array) Run(s Slab) (offset, size int64, ok bool) {
	whole, first := strided.Pitches(a.Shape, a.Size), 0
	for axis := range whole {
		first += s.Start[axis] * whole[axis]
		whole[axis] *= s.Stride[axis]
	}
	run := strided.Simplify(a.Size, strided.Steps(s.Count, strided.Pitches(s.Count, a.Size), whole))
	return int64(first), int64(run.Length), len(run.Outer) == 0
}

// TileBytes returns the size of a whole tile.
func (a *Array) TileBytes() int { return product(a.Tile) * a.Size }

// Extent returns a tile's first element, and its shape as far as it lies within the array.
func (a *Array) Extent(number int) (start, count []int) {
	start = Start(a.Shape, a.Tile, number)
	for axis := range start {
		count = append(count, min(a.Tile[axis], a.Shape[axis]-start[axis]))
	}
	return start, count
}

// Along counts the tiles along each axis.
func Along(shape, tile []int) []int {
	along := make([]int, len(shape))
	for axis := range shape {
		along[axis] = (shape[axis] + tile[axis] - 1) / tile[axis]
	}
	return along
}

// Start returns the first element of a tile.
func Start(shape, tile []int, number int) []int {
	start := Along(shape, tile)
	for axis, count := range slices.Backward(start) {
		start[axis], number = number%count*tile[axis], number/count
	}
	return start
}

// Fill repeats a value throughout dst. With none, it clears dst.
func Fill(dst, value []byte) {
	clear(dst)
	for done := copy(dst, value); done > 0 && done < len(dst); {
		done += copy(dst[done:], dst[:done])
	}
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

// Fits reports whether a slab, which has its strides, lies within a shape.
func (s Slab) Fits(shape []int) bool {
	fits := len(s.Start) == len(shape) && len(s.Count) == len(shape) && len(s.Stride) == len(shape)
	for axis := 0; fits && axis < len(shape); axis++ {
		start, count, stride, size := s.Start[axis], s.Count[axis], s.Stride[axis], shape[axis]
		fits = start >= 0 && stride > 0 && (count == 0 && start <= size || count > 0 && start < size && count-1 <= (size-1-start)/stride)
	}
	return fits
}
