package surface

import (
	"unsafe"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
)

// The methods here are source.go's, for all the fragments of a batch.

// locate sets the points to where the fragments are, and the shares to their coordinates in a grid.
func (b *batch) locate(g *geom.Grid) {
	for axis := range 3 {
		b.gridCorner[axis], b.gridSpacing[axis], b.gridLast[axis] = g.Plane(axis, 0), g.Spacing[axis], float64(g.Dims[axis]-1)
	}
	b.stages.locatePoints(b)
	for axis := range 3 {
		if !g.Uniform(axis) {
			for i, x := range b.points[axis][:b.count] {
				b.shares[axis][i] = g.Locate(axis, x)
			}
		}
	}
}

func (b *batch) cell(i int) index {
	return index{int(b.cells[0][i]), int(b.cells[1][i]), int(b.cells[2][i])}
}

func (b *batch) place(i int) place {
	return place{b.cell(i), vec{X: b.shares[0][i], Y: b.shares[1][i], Z: b.shares[2][i]}}
}

func (b *batch) setCell(i int, cell index) {
	b.cells[0][i], b.cells[1][i], b.cells[2][i] = int32(cell.i), int32(cell.j), int32(cell.k)
}

func (b *batch) setPlace(i int, at place) {
	b.setCell(i, at.cell)
	b.shares[0][i], b.shares[1][i], b.shares[2][i] = at.share.X, at.share.Y, at.share.Z
}

// sample sets the values to a block's.
func (b *batch) sample(block *kernels.Block) {
	if block.CellData {
		values, dims, first := block.Values.Decoder(), block.Stored.Dims(), block.Offset(0, 0, 0)
		for i := range b.values[:b.count] {
			cell := b.cell(i)
			b.values[i] = float64(values.At(first + cell.i + (cell.j+cell.k*dims[1])*dims[0]))
		}
		return
	}
	switch block.Values.Type.Size() {
	case 1:
		copyCorners[uint8](b, block)
	case 2:
		copyCorners[uint16](b, block)
	default:
		copyCorners[uint32](b, block)
	}
	b.widen(block, 8*b.count)
	b.stages.interpolate(b)
}

func copyCorners[T uint8 | uint16 | uint32](b *batch, block *kernels.Block) {
	corners, samples := slicex.View[[8]T](b.stored[:])[:b.count], slicex.View[T](block.Values.Bytes)
	strides, dims, first := block.Strides(), block.Stored.Dims(), block.Offset(0, 0, 0)
	x, y, z := strides[0], strides[1], strides[2]
	for i := range corners {
		cell, c := b.cell(i), &corners[i]
		at := first + cell.i + (cell.j+cell.k*dims[1])*dims[0]
		c[0], c[1], c[2], c[3] = samples[at], samples[at+x], samples[at+y], samples[at+y+x]
		c[4], c[5], c[6], c[7] = samples[at+z], samples[at+z+x], samples[at+z+y], samples[at+z+y+x]
	}
}

// widen points the batch's samples to the first of those that it has stored from a block, as float32.
func (b *batch) widen(block *kernels.Block, count int) {
	stored := kernels.Samples{Type: block.Values.Type, Bytes: slicex.View[byte](b.stored[:])}
	b.samples = unsafe.SliceData(stored.Floats(0, count, b.widened[:]))
}

// test drops the fragments whose places do not pass a threshold.
func (b *batch) test(t *Threshold) {
	b.sample(t.Block)
	for i, value := range b.values[:b.count] {
		if !passes(float32(value), t.Min, t.Max) {
			b.depths[i] = 0
		}
	}
}
