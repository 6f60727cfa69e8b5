// Package projection adds up a field along the rays of a picture, or finds its greatest value on each.
//
// A ray's share of each cell or particle is rounded to a whole number of a tiny unit before it is added. The totals
// are then exact, and so do not depend on the order of the patches, or on who had which.
package projection

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Setup is what all who take part in one projection agree on. It is plain data.
type Setup struct {
	View kernels.View
	// Greatest asks for each ray's greatest value in the place of its sum.
	Greatest bool
	// MostValue bounds the magnitudes of the values, and MostWeight the sum of a ray's weights. A cell weighs as much as
	// the length that the ray has in it.
	MostValue, MostWeight float64
	// Clip is the box outside which nothing counts. Its sides may be infinite.
	Clip geom.Box
	// WholeGrid says that all blocks are parts of one grid, and not of the levels of an adaptive one.
	WholeGrid bool
}

// The units leave room for cells that overlap, and for 2²⁶ shares of one ray.
const wholeUnits, fineUnits = 1 << 54, 1 << 36

// leeway is how many times the bound a value may be and still count.
const leeway = 2

// Ray is what one ray has met. Its zero value has met nothing.
type Ray struct {
	// Whole and Fine are the digits of the sum of values times weights. Of the greatest value, Whole has the bits.
	Whole, Fine int64
	Weight      int64
}

// Rays is a part of a picture.
type Rays struct {
	Rect kernels.Rect
	Rays []Ray // indexed by Rect.Offset
}

// adder adds shares to rays.
type adder struct {
	greatest            bool
	perValue, perWeight float64
}

func (s *Setup) adder() adder {
	return adder{s.Greatest, 1 / max(s.MostValue, math.SmallestNonzeroFloat32), wholeUnits / s.MostWeight}
}

// add gives a ray a value with a positive weight, unless the value is not finite or is past the bound.
func (a *adder) add(r *Ray, value, weight float64) {
	share := value * a.perValue
	if !(math.Abs(share) <= leeway) {
		return
	}
	if a.greatest {
		r.raise(value)
		return
	}
	units := weight * a.perWeight
	share = float64(share * units)
	whole := int64(share)
	r.Whole, r.Fine, r.Weight = r.Whole+whole, r.Fine+int64((share-float64(whole))*fineUnits), r.Weight+int64(units)+1
}

func (r *Ray) greatest() float64 { return math.Float64frombits(uint64(r.Whole)) }

func (r *Ray) raise(value float64) {
	if r.Weight == 0 || value > r.greatest() {
		r.Whole, r.Weight = int64(math.Float64bits(value+0)), 1 // adding 0 drops the sign of a zero
	}
}

// Total returns a ray's sum of values times weights, or its greatest value, and its weight, which is 0 if it met nothing.
func (s *Setup) Total(r Ray) (value, weight float64) {
	if s.Greatest {
		return r.greatest(), float64(r.Weight)
	}
	a := s.adder()
	return (float64(r.Whole) + float64(r.Fine)/fineUnits) / a.perWeight / a.perValue, float64(r.Weight) / a.perWeight
}

// Merge returns, in new memory, what two sets of rays have met between them.
func Merge(a, b Rays, greatest bool) Rays {
	all := Rays{Rect: a.Rect.Union(b.Rect)}
	all.Rays = make([]Ray, all.Rect.Area())
	for _, some := range []Rays{a, b} {
		for y := some.Rect.Y0; y < some.Rect.Y1; y++ {
			to := all.Rays[all.Rect.Offset(some.Rect.X0, y):]
			for x, r := range some.Rays[some.Rect.Offset(some.Rect.X0, y):][:some.Rect.Width()] {
				if !greatest {
					to[x] = Ray{to[x].Whole + r.Whole, to[x].Fine + r.Fine, to[x].Weight + r.Weight}
				} else if r.Weight > 0 {
					to[x].raise(r.greatest())
				}
			}
		}
	}
	return all
}

// line is a pixel's ray, whose point at depth t is origin + t·way.
type line struct {
	origin, way, perWay geom.Vec
	length              float64 // of way
}

func (s *Setup) line(x, y int) (l line) {
	l.origin, l.way = s.View.Ray(x, y)
	l.perWay, l.length = geom.Vec{1 / l.way[0], 1 / l.way[1], 1 / l.way[2]}, l.way.Length()
	return l
}

// depthAt returns where the ray crosses a plane. Every patch that has the plane gets the same bits.
func (l *line) depthAt(axis int, plane float64) float64 {
	return (plane - l.origin[axis]) * l.perWay[axis]
}

// within narrows some depths to those in a box. A ray that lies in a side is in the box above it.
func (l *line) within(box *geom.Box, from, to float64) (float64, float64) {
	for axis, way := range l.way {
		switch {
		case way > 0:
			from, to = max(from, l.depthAt(axis, box.Min[axis])), min(to, l.depthAt(axis, box.Max[axis]))
		case way < 0:
			from, to = max(from, l.depthAt(axis, box.Max[axis])), min(to, l.depthAt(axis, box.Min[axis]))
		case l.origin[axis] < box.Min[axis] || l.origin[axis] >= box.Max[axis]:
			return 0, 0
		}
	}
	return from, to
}
