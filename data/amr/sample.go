package amr

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
)

// SmoothRings is how many rings of leaves [Field.Smooth] needs around a leaf.
const SmoothRings = 2

// Smooth is [Field.Within], but values on cells are interpolated between the centres of the leaves. Where a leaf's
// neighbour is of another level or is missing, gradients give the value at the centre that it would have. So linear
// fields are exact everywhere.
func (f *Field) Smooth(l Leaf, shares geom.Vec) (value float64) {
	if f.OnPoints {
		return f.Within(l, shares)
	}
	t, a := f.Tree, f.array(l.Brick)
	if own := float64(a.Values[a.index(l.Cell)]); !finite(own) {
		return own
	}
	var toward [3]int
	for axis, share := range shares {
		if shares[axis], toward[axis] = math.Abs(share-0.5), 1; t.flat[axis] {
			shares[axis] = 0
		} else if share < 0.5 {
			toward[axis] = -1
		}
	}
	for corner := range 8 {
		weight, cell := 1.0, l.Cell
		for axis, share := range shares {
			if corner>>axis&1 == 1 {
				weight, cell[axis] = weight*share, cell[axis]+toward[axis]
			} else {
				weight *= 1 - share
			}
		}
		if weight == 0 {
			continue
		}
		v := math.NaN()
		if t.Bricks[l.Brick].Cells.Holds(&cell) {
			v = float64(a.Values[a.index(cell)])
		}
		if !finite(v) {
			v = f.beside(l, cell)
		}
		value += float64(weight * v)
	}
	return value
}

// beside returns the value at the centre of a cell of a leaf's level, which touches it.
func (f *Field) beside(l Leaf, cell [3]int) float64 {
	t := f.Tree
	region, last := t.regionOf(l.Piece()), l.Brick
	var touching [3]int
	for axis, scale := range t.scaleOf(l.Brick) {
		touching[axis] = min(max(cell[axis]*scale+scale/2, region.Min[axis]-1), region.Max[axis])
	}
	next, found := t.locate(touching, &last)
	if !found || !finite(float64(f.mean(next))) {
		next = l
	}
	way := t.between(t.centreOf(next), t.centreOf(Leaf{l.Brick, cell}))
	if way == (geom.Vec{}) {
		return float64(f.mean(next))
	}
	return float64(f.mean(next)) + f.gradient(next).Dot(way)
}

// Flatten moves a point into the plane of a flat grid, and returns the axis that is square to that, or -1.
func (t *Tree) Flatten(p *geom.Vec) (normal int) {
	normal = -1
	for axis, flat := range t.flat {
		if flat {
			p[axis], normal = t.origin[axis], axis
		}
	}
	return normal
}
