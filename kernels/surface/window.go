package surface

import (
	"math/bits"

	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
)

// A window is the values around a brick, from one point before its cells to one after them. Its rows
// and planes are padded to 8 and 64, and a batch numbers a cell by the place of the point before it.
const (
	windowSide   = brickSize + 3
	windowLength = windowSide * 64
)

// brick is the brick that a batch is drawing.
type brick struct {
	axes   [3]brickAxis
	level  float64 // what is taken from the samples, to make the window
	finite bool    // whether all of the window is
}

// brickAxis has an entry for each layer of a brick's cells. Places are from the eye.
type brickAxis struct {
	lo, hi          [brickSize]float64 // of the part in the clip box
	corner, perSize [brickSize]float64
	from, to        [brickSize]float64 // of the whole cell, in the world
	perSpan         [2][brickSize]float64
}

// shapeOf returns a batch's number for a brick's bit.
func shapeOf(bit int) int { return bit&3 | bit&12<<1 | bit&48<<2 }

// cell returns the cell of a brick that a fragment is of.
func (f *fragment) cell(of index) index {
	shape := int(f.shape)
	return index{of.i*brickSize + shape&3, of.j*brickSize + shape>>3&3, of.k*brickSize + shape>>6}
}

// projectBrick lists the footprints of some of a brick's cells.
func (t *cellTree) projectBrick(b *batch, at index, cells uint64) {
	c := &b.canvas
	for axis, i := range at.array() {
		a, planes, eye := &b.brick.axes[axis], t.planes[axis][i*brickSize:], c.eye.Along(axis)
		for n := range min(brickSize, len(planes)-1) {
			a.lo[n], a.hi[n] = planes[n]-eye, planes[n+1]-eye
		}
	}
	if lo, hi := t.box(1, at); c.perspective && lo.Add(hi).Scale(0.5).Sub(c.eye).Dot(c.forward) <= hi.Sub(lo).Dot(c.forwardSize) {
		for ; cells != 0; cells &= cells - 1 { // The brick is too close for the stage's estimate.
			bit := bits.TrailingZeros64(cells)
			lo, hi := t.box(0, at.child(bit))
			pixels, near := c.footprint(lo.Sub(c.eye), hi.Sub(c.eye), 0)
			b.list(shapeOf(bit), pixels, near)
		}
		return
	}
	b.shapeCount = bits.OnesCount64(cells)
	for n := range b.shapeCount {
		b.fragments[n], cells = fragment{shape: uint8(shapeOf(bits.TrailingZeros64(cells)))}, cells&(cells-1)
	}
	b.stages.projectCells(b)
}

// loadWindow fills a batch's window with the values around a brick, less a level.
func (l *lattice) loadWindow(b *batch, at index, level float64) {
	var offsets [3][8]int
	for axis, i := range at.array() {
		all := l.offset[axis][i*brickSize:]
		for n := range offsets[axis] {
			offsets[axis][n] = all[min(n, len(all)-1)]
		}
	}
	switch l.block.Values.Type.Size() {
	case 1:
		copyWindow[uint8](b, l.block, &offsets)
	case 2:
		copyWindow[uint16](b, l.block, &offsets)
	default:
		copyWindow[uint32](b, l.block, &offsets)
	}
	b.widen(l.block, windowLength)
	b.brick.level = level
	b.stages.levelWindow(b)
}

func copyWindow[T uint8 | uint16 | uint32](b *batch, block *kernels.Block, offsets *[3][8]int) {
	rows, samples, x := slicex.View[[8][8]T](b.stored[:])[:windowSide], slicex.View[T](block.Values.Bytes), &offsets[0]
	for k := range rows {
		for j := range windowSide {
			row, first := &rows[k][j], offsets[1][j]+offsets[2][k]
			if x[7] == x[0]+7 {
				whole := [8]T(samples[first+x[0]:]) // A copy that cannot overlap needs no call.
				*row = whole
				continue
			}
			for i := range row { // At the block's edge, samples repeat.
				row[i] = samples[first+x[i]]
			}
		}
	}
}
