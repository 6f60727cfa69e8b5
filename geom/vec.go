// Package geom has the vectors, boxes, extents and grids that every other package measures space with.
package geom

import (
	"math"
	"slices"
)

// Vec is a point or a direction in world space. Its methods round each product
// on its own, so that processors which fuse a multiply with an add get the same
// bits as those which do not.
type Vec [3]float64

// Add returns a + b.
func (a Vec) Add(b Vec) Vec { return Vec{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

// Sub returns a - b.
func (a Vec) Sub(b Vec) Vec { return Vec{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }

// Scale returns s·a.
func (a Vec) Scale(s float64) Vec {
	return Vec{float64(a[0] * s), float64(a[1] * s), float64(a[2] * s)}
}

// Dot returns the scalar product.
func (a Vec) Dot(b Vec) float64 {
	return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2])
}

// Cross returns the vector product.
func (a Vec) Cross(b Vec) Vec {
	return Vec{
		float64(a[1]*b[2]) - float64(a[2]*b[1]),
		float64(a[2]*b[0]) - float64(a[0]*b[2]),
		float64(a[0]*b[1]) - float64(a[1]*b[0]),
	}
}

// Length returns the Euclidean length.
func (a Vec) Length() float64 { return math.Sqrt(a.Dot(a)) }

// Unit returns a scaled to length 1; the zero vector gives NaN.
func (a Vec) Unit() Vec {
	length := a.Length()
	return Vec{a[0] / length, a[1] / length, a[2] / length}
}

// Perpendiculars returns two unit vectors that make a right-handed frame with a direction, as x and y do with z.
func (a Vec) Perpendiculars() (u, v Vec) {
	var least Vec // the axis that is furthest from it
	sizes := []float64{math.Abs(a[0]), math.Abs(a[1]), math.Abs(a[2])}
	least[slices.Index(sizes, slices.Min(sizes))] = 1
	v = a.Cross(least).Unit()
	return v.Cross(a).Unit(), v
}
