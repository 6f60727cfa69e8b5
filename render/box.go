package render

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
)

// nowhere is the box of no points.
var nowhere = Box{Vec3{math.Inf(1), math.Inf(1), math.Inf(1)}, Vec3{math.Inf(-1), math.Inf(-1), math.Inf(-1)}}

func (b Box) kernel() kernels.Box { return kernels.Box{Min: b.Min, Max: b.Max} }

func (b Box) empty() bool { return b.kernel().Empty() }

func (b Box) diagonal() float64 { return kernels.Vec(b.Max).Sub(b.Min).Length() }

func (b *Box) include(p Vec3) {
	for axis, x := range p {
		if x < b.Min[axis] {
			b.Min[axis] = x
		}
		if x > b.Max[axis] {
			b.Max[axis] = x
		}
	}
}

func (b Box) union(c Box) Box {
	for axis := range 3 {
		b.Min[axis], b.Max[axis] = min(b.Min[axis], c.Min[axis]), max(b.Max[axis], c.Max[axis])
	}
	return b
}

// from returns the box with centre as the origin of its coordinates.
func (b Box) from(centre Vec3) Box {
	return Box{kernels.Vec(b.Min).Sub(centre), kernels.Vec(b.Max).Sub(centre)}
}

// touches reports whether two boxes are within a gap of each other.
func (b Box) touches(c Box, gap float64) bool {
	for axis := range 3 {
		if b.Min[axis] > c.Max[axis]+gap || c.Min[axis] > b.Max[axis]+gap {
			return false
		}
	}
	return true
}

// solid reports whether the box has a volume.
func (b Box) solid() bool { return b.Min[0] < b.Max[0] && b.Min[1] < b.Max[1] && b.Min[2] < b.Max[2] }
