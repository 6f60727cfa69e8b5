package geom

import (
	"math"
	"slices"
)

// Box is an axis-aligned box in world space.
type Box struct{ Min, Max Vec }

// Empty reports whether the box holds no point. A flat box is not empty.
func (b Box) Empty() bool {
	return !(b.Min[0] <= b.Max[0] && b.Min[1] <= b.Max[1] && b.Min[2] <= b.Max[2])
}

// Intersect returns the part of b inside c.
func (b Box) Intersect(c Box) Box {
	for axis := range 3 {
		b.Min[axis] = max(b.Min[axis], c.Min[axis])
		b.Max[axis] = min(b.Max[axis], c.Max[axis])
	}
	return b
}

// Union returns the smallest box around b and c, neither of which is empty.
func (b Box) Union(c Box) Box {
	for axis := range 3 {
		b.Min[axis] = min(b.Min[axis], c.Min[axis])
		b.Max[axis] = max(b.Max[axis], c.Max[axis])
	}
	return b
}

// Diagonal returns the distance between opposite corners.
func (b Box) Diagonal() float64 { return b.Max.Sub(b.Min).Length() }

// Corner returns corner i of 8: bit k of i picks Max along axis k.
func (b Box) Corner(i int) Vec {
	corner := b.Min
	for axis := range 3 {
		if i>>axis&1 == 1 {
			corner[axis] = b.Max[axis]
		}
	}
	return corner
}

// Nowhere is the box of no points. Its union with any box is that box.
var Nowhere = Box{Min: Vec{math.Inf(1), math.Inf(1), math.Inf(1)}, Max: Vec{math.Inf(-1), math.Inf(-1), math.Inf(-1)}}

// Everywhere is all of space.
var Everywhere = Box{Min: Nowhere.Max, Max: Nowhere.Min}

// Union returns the smallest box around some boxes.
func Union(boxes ...Box) Box {
	all := Nowhere
	for _, b := range boxes {
		all = all.Union(b)
	}
	return all
}

// Include grows the box to hold a point. A coordinate that is NaN is left out.
func (b *Box) Include(p Vec) {
	for axis, x := range p {
		if x < b.Min[axis] {
			b.Min[axis] = x
		}
		if x > b.Max[axis] {
			b.Max[axis] = x
		}
	}
}

// From returns the box as measured from another origin.
func (b Box) From(origin Vec) Box { return Box{b.Min.Sub(origin), b.Max.Sub(origin)} }

// Grow returns the box with a margin on both sides of each axis.
func (b Box) Grow(margin Vec) Box { return Box{b.Min.Sub(margin), b.Max.Add(margin)} }

// Touches reports whether two boxes share a point.
func (b Box) Touches(c Box) bool { return !b.Intersect(c).Empty() }

// Solid reports whether the box has a volume.
func (b Box) Solid() bool { return b.Min[0] < b.Max[0] && b.Min[1] < b.Max[1] && b.Min[2] < b.Max[2] }

// Middle returns the box's centre.
func (b Box) Middle() Vec { return b.Min.Scale(0.5).Add(b.Max.Scale(0.5)) }

// Size returns the box's length along each axis.
func (b Box) Size() Vec { return b.Max.Sub(b.Min) }

// LatticeSpacing is that of a cubic lattice of count points that just fills the box, or 1 if it has no size. A side
// much shorter than the spacing then drops out, so a molecule, a sheet or a chain gets its own spacing.
func (b Box) LatticeSpacing(count int64) float64 {
	sides := b.Size()
	lo, hi := 0.0, slices.Max(sides[:])
	if hi == 0 {
		return 1
	}
	for range 60 {
		spacing, points := (lo+hi)/2, 1.0
		for _, side := range sides {
			points *= side/spacing + 1
		}
		if points > float64(count) {
			lo = spacing
		} else {
			hi = spacing
		}
	}
	return hi
}

// Thinnest returns the direction of the box's shortest side. Of equal ones it takes the last.
func (b Box) Thinnest() (direction Vec) {
	size := b.Size()
	direction[2-slices.Index([]float64{size[2], size[1], size[0]}, slices.Min(size[:]))] = 1
	return direction
}
