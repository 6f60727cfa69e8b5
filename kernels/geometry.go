package kernels

import "math"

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
