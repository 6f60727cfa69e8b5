package geom

import "math"

// XYZ stands in for [Vec] in inner loops: the compiler keeps a struct in registers, but not an array.
//
// Its methods round each product on its own, as the GPU and the vector kernels do. Go may otherwise fuse that with a
// sum, and a point would then depend on the processor, and on where the code is inlined.
type XYZ struct{ X, Y, Z float64 }

// XYZ returns a as a struct.
func (a *Vec) XYZ() XYZ { return XYZ{a[0], a[1], a[2]} }

// Vec returns a as an array.
func (a XYZ) Vec() Vec { return Vec{a.X, a.Y, a.Z} }

// Add returns a + b.
func (a XYZ) Add(b XYZ) XYZ { return XYZ{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }

// Sub returns a - b.
func (a XYZ) Sub(b XYZ) XYZ { return XYZ{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }

// Mul multiplies along each axis.
func (a XYZ) Mul(b XYZ) XYZ { return XYZ{float64(a.X * b.X), float64(a.Y * b.Y), float64(a.Z * b.Z)} }

// Scale returns s·a.
func (a XYZ) Scale(s float64) XYZ { return XYZ{float64(a.X * s), float64(a.Y * s), float64(a.Z * s)} }

// Plus returns a + s·b.
func (a XYZ) Plus(s float64, b XYZ) XYZ {
	return XYZ{a.X + float64(s*b.X), a.Y + float64(s*b.Y), a.Z + float64(s*b.Z)}
}

// Towards returns the point a share t of the way from a to b.
func (a XYZ) Towards(b XYZ, t float64) XYZ {
	return XYZ{a.X + float64((b.X-a.X)*t), a.Y + float64((b.Y-a.Y)*t), a.Z + float64((b.Z-a.Z)*t)}
}

// Dot returns the scalar product.
func (a XYZ) Dot(b XYZ) float64 { return float64(a.X*b.X) + float64(a.Y*b.Y) + float64(a.Z*b.Z) }

// Cross returns the vector product, which is exactly the negative of b.Cross(a).
func (a XYZ) Cross(b XYZ) XYZ {
	return XYZ{float64(a.Y*b.Z) - float64(a.Z*b.Y), float64(a.Z*b.X) - float64(a.X*b.Z), float64(a.X*b.Y) - float64(a.Y*b.X)}
}

// Length returns the Euclidean length.
func (a XYZ) Length() float64 { return math.Sqrt(a.Dot(a)) }

// SquareTo returns the square of the distance to b.
func (a XYZ) SquareTo(b XYZ) float64 {
	gap := a.Sub(b)
	return gap.Dot(gap)
}

// Unit returns a scaled to length 1; the zero vector gives NaN.
func (a XYZ) Unit() XYZ { return a.Scale(1 / math.Sqrt(a.Dot(a))) }

// Inverse returns 1 over each part.
func (a XYZ) Inverse() XYZ { return XYZ{1 / a.X, 1 / a.Y, 1 / a.Z} }

// Abs returns a without its signs.
func (a XYZ) Abs() XYZ { return XYZ{math.Abs(a.X), math.Abs(a.Y), math.Abs(a.Z)} }

// Greatest returns the size of the largest part.
func (a XYZ) Greatest() float64 { return max(math.Abs(a.X), math.Abs(a.Y), math.Abs(a.Z)) }

// Along returns X, Y or Z.
func (a XYZ) Along(axis int) float64 {
	switch axis {
	case 0:
		return a.X
	case 1:
		return a.Y
	}
	return a.Z
}
