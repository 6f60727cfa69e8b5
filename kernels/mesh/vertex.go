package mesh

import (
	"github.com/oriel-hpc/oriel/geom"
)

type vec = geom.XYZ

// xyz is a Point as a struct, because the compiler keeps only structs in registers.
type xyz struct{ x, y, z float32 }

func (p Point) xyz() xyz   { return xyz{p[0], p[1], p[2]} }
func (p *Point) get() xyz  { return xyz{p[0], p[1], p[2]} }
func (p *Point) set(q xyz) { p[0], p[1], p[2] = q.x, q.y, q.z }
func (p xyz) array() Point { return Point{p.x, p.y, p.z} }
func (p xyz) wide() vec    { return vec{X: float64(p.x), Y: float64(p.y), Z: float64(p.z)} }

// Vec returns p in double precision.
func (p xyz) Vec() geom.Vec { return p.array().Vec() }

// less orders points by x, then y, then z.
func (p xyz) less(q xyz) bool {
	return p.x < q.x || p.x == q.x && (p.y < q.y || p.y == q.y && p.z < q.z)
}

func between(from, to xyz) vec {
	return vec{X: float64(to.x) - float64(from.x), Y: float64(to.y) - float64(from.y), Z: float64(to.z) - float64(from.z)}
}

func xyzOf(a vec) xyz { return xyz{float32(a.X), float32(a.Y), float32(a.Z)} }

// areaOf returns the normal of a triangle, as long as twice its area.
func areaOf(a, b, c xyz) vec { return between(a, b).Cross(between(a, c)) }

// areaVector is areaOf as a geom.Vec.
func areaVector(a, b, c xyz) geom.Vec { return areaOf(a, b, c).Vec() }

// bit turns a test into 1 or 0 without a branch.
func bit(test bool) int {
	if test {
		return 1
	}
	return 0
}

// vertex is a point with what is interpolated along edges.
type vertex struct {
	at    xyz
	value float32
	level float64 // contours and clipping cut where this is 0, which counts as above
}

func (v vertex) above() bool { return v.level >= 0 }

// crossing returns where the level is 0 on an edge with one end above. Every
// cell that has the edge gets the same bits, so contours have no cracks.
func crossing(a, b vertex) vertex {
	if !a.above() {
		a, b = b, a
	}
	t := a.level / (a.level - b.level)
	return vertex{at: xyzOf(a.at.wide().Add(between(a.at, b.at).Scale(t))), value: partWay(a.value, b.value, t)}
}

// partWay returns the value at a share of the way from one to another.
func partWay(from, to float32, share float64) float32 {
	if share > 0 && from != to {
		return float32(float64(float64(from)*(1-share)) + float64(float64(to)*share))
	}
	return from
}
