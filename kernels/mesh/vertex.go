package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
)

// xyz and vec are a Point and a geom.Vec as structs, because the compiler keeps only structs in registers. Each
// product is rounded on its own, so that processors which fuse a multiply with an add get the same bits.
type (
	xyz struct{ x, y, z float32 }
	vec struct{ x, y, z float64 }
)

func (p Point) xyz() xyz   { return xyz{p[0], p[1], p[2]} }
func (p *Point) get() xyz  { return xyz{p[0], p[1], p[2]} }
func (p *Point) set(q xyz) { p[0], p[1], p[2] = q.x, q.y, q.z }
func (p xyz) array() Point { return Point{p.x, p.y, p.z} }
func (p xyz) wide() vec    { return vec{float64(p.x), float64(p.y), float64(p.z)} }

// Vec returns p in double precision.
func (p xyz) Vec() geom.Vec { return p.array().Vec() }

// less orders points by x, then y, then z.
func (p xyz) less(q xyz) bool {
	return p.x < q.x || p.x == q.x && (p.y < q.y || p.y == q.y && p.z < q.z)
}

func between(from, to xyz) vec {
	return vec{float64(to.x) - float64(from.x), float64(to.y) - float64(from.y), float64(to.z) - float64(from.z)}
}

func (a vec) narrow() xyz         { return xyz{float32(a.x), float32(a.y), float32(a.z)} }
func (a vec) add(b vec) vec       { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) scale(s float64) vec { return vec{float64(a.x * s), float64(a.y * s), float64(a.z * s)} }
func (a vec) dot(b vec) float64   { return float64(a.x*b.x) + float64(a.y*b.y) + float64(a.z*b.z) }
func (a vec) unit() vec           { return a.scale(1 / math.Sqrt(a.dot(a))) }

func (a vec) cross(b vec) vec {
	return vec{float64(a.y*b.z) - float64(a.z*b.y), float64(a.z*b.x) - float64(a.x*b.z), float64(a.x*b.y) - float64(a.y*b.x)}
}

// areaOf returns the normal of a triangle, as long as twice its area.
func areaOf(a, b, c xyz) vec { return between(a, b).cross(between(a, c)) }

// areaVector is areaOf as a geom.Vec.
func areaVector(a, b, c xyz) geom.Vec {
	area := areaOf(a, b, c)
	return geom.Vec{area.x, area.y, area.z}
}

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
	return vertex{at: a.at.wide().add(between(a.at, b.at).scale(t)).narrow(), value: partWay(a.value, b.value, t)}
}

// partWay returns the value at a share of the way from one to another.
func partWay(from, to float32, share float64) float32 {
	if share > 0 && from != to {
		return float32(float64(float64(from)*(1-share)) + float64(float64(to)*share))
	}
	return from
}
