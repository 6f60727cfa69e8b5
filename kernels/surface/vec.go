package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// vec stands in for geom.Vec in the loops over pixels: the compiler keeps a
// struct in registers, but not an array.
//
// The conversions round each product on its own, as the GPU and the vector stages do. Go
// may otherwise fuse it with a sum, and back ends could give a point to different blocks.
type vec struct{ x, y, z float64 }

func vecOf(v geom.Vec) vec    { return vec{v[0], v[1], v[2]} }
func widen(p *mesh.Point) vec { return vec{float64(p[0]), float64(p[1]), float64(p[2])} }

func (a vec) array() geom.Vec     { return geom.Vec{a.x, a.y, a.z} }
func (a vec) add(b vec) vec       { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) sub(b vec) vec       { return vec{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec) mul(b vec) vec       { return vec{float64(a.x * b.x), float64(a.y * b.y), float64(a.z * b.z)} }
func (a vec) scale(s float64) vec { return vec{float64(a.x * s), float64(a.y * s), float64(a.z * s)} }
func (a vec) dot(b vec) float64   { return float64(a.x*b.x) + float64(a.y*b.y) + float64(a.z*b.z) }
func (a vec) inverse() vec        { return vec{1 / a.x, 1 / a.y, 1 / a.z} }
func (a vec) abs() vec            { return vec{math.Abs(a.x), math.Abs(a.y), math.Abs(a.z)} }

// along returns x, y or z.
func (a vec) along(axis int) float64 {
	switch axis {
	case 0:
		return a.x
	case 1:
		return a.y
	}
	return a.z
}

// towards returns the point a share t of the way from a to b.
func (a vec) towards(b vec, t float64) vec {
	return vec{a.x + times(b.x-a.x, t), a.y + times(b.y-a.y, t), a.z + times(b.z-a.z, t)}
}

// cross is exactly the negative of b.cross(a).
func (a vec) cross(b vec) vec {
	return vec{
		float64(a.y*b.z) - float64(a.z*b.y),
		float64(a.z*b.x) - float64(a.x*b.z),
		float64(a.x*b.y) - float64(a.y*b.x),
	}
}

// times returns a product that is rounded before it is added to anything.
func times[T float32 | float64](a, b T) T { return T(a * b) } //nolint:unconvert // the conversion is what rounds it

func finite(x float64) bool { return x >= -math.MaxFloat64 && x <= math.MaxFloat64 }
