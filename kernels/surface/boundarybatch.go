package surface

import (
	"math"
	"math/bits"
)

// faceSet has a bit for each face of a cell: for each axis, the lower and then the upper.
type faceSet uint8

// drawBrick is a vector back end's way to draw some cells of a brick.
func (l *boundary) drawBrick(b *batch, at index, cells uint64) {
	if l.projectBrick(b, at, cells); b.footprintCount == 0 {
		return
	}
	l.loadBrick(b, at, cells)
	first, whole := l.lattice.global(at.child(0)), &l.lattice.whole
	var cosines [6]float64 // where a ray leaves by each face
	for face := range cosines {
		cosines[face] = float64(2*(face%2)-1) * b.canvas.light.Along(face/2)
	}
	b.drain(b.stages.expand, func() {
		b.stages.touchCells(b)
		passages := b.passages[:b.count]
		b.count = 0
		for i := range passages {
			p := &passages[i]
			cell := p.cell(index{})
			cell = index{first.i + cell.i, first.j + cell.j, first.k + cell.k}
			// Leaving is what is seen from among the kept cells.
			for met := uint(p.entered) | uint(p.left)<<8; met != 0; met &= met - 1 {
				n, face := b.count, bits.TrailingZeros(met)
				if face < 8 {
					b.depths[n], b.cosines[n] = b.enters[i], -cosines[face]
				} else {
					b.depths[n], b.cosines[n] = b.leaves[i], cosines[face-8]
				}
				b.fragments[n], b.ids[n], b.count = *p, cell.id(whole), n+1
				b.setCell(n, cell)
			}
			if b.count > fragmentsAtOnce || i == len(passages)-1 {
				l.offerFaces(b)
			}
		}
	})
}

// loadBrick gives a batch the planes of a brick, and the bare faces of some of its cells.
func (l *boundary) loadBrick(b *batch, at index, cells uint64) {
	for left := cells; left != 0; left &= left - 1 {
		b.bare[shapeOf(bits.TrailingZeros64(left))] = fragment{}
	}
	for axis, i := range at.array() {
		a, planes := &b.brick.axes[axis], l.lattice.at[axis][i*brickSize+1:]
		for n := range min(brickSize, len(planes)-1) {
			a.from[n], a.to[n] = planes[n], planes[n+1]
			if l.Block.Dims[axis] == 1 {
				a.from[n] = math.Inf(1) // which gives every point a share of 0
			}
		}
		for side := range 2 {
			for bare := l.bareCells(at, cells, axis, 2*side-1); bare != 0; bare &= bare - 1 {
				f := &b.bare[shapeOf(bits.TrailingZeros64(bare))]
				f.entered |= 1 << (2*axis + side)
				f.left = f.entered
			}
		}
	}
}

// bareCells returns those of some cells of a brick that have no neighbour a step of 1 or -1 along an axis.
func (l *boundary) bareCells(at index, cells uint64, axis, step int) uint64 {
	bare, first := cells&^l.kept.beside(at, axis, step), at.array()[axis]*brickSize
	if first > 0 && first+brickSize < l.lattice.owned[axis] {
		return bare
	}
	for lacking := bare; lacking != 0; lacking &= lacking - 1 {
		bit := bits.TrailingZeros64(lacking)
		beyond := first + bit>>(2*axis)&3 + step
		if owned := uint(beyond) < uint(l.lattice.owned[axis]); !owned && l.keeps(at.child(bit).step(axis, step)) {
			bare &^= 1 << bit
		}
	}
	return bare
}

func (l *boundary) offerFaces(b *batch) {
	b.stages.shareCells(b)
	b.sample(l.colors())
	for i, value := range b.values[:b.count] {
		if math.IsNaN(value) { // Beside an infinite corner, a face takes the first colour.
			b.values[i] = math.Inf(-1)
		}
	}
	b.paintValues(l.palette)
	b.offer(l.palette)
	b.count = 0
}
