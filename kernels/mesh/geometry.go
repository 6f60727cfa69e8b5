package mesh

import (
	"slices"

	"github.com/oriel-hpc/oriel/geom"
)

// Point is a place or a direction.
type Point [3]float32

// Geometry is what can be drawn of a mesh.
type Geometry struct {
	Triangles []Triangle
	Segments  []Segment
}

// Triangle has a normal and a value at each corner. Its normals lie on one
// side of it, which may be either.
type Triangle struct {
	At, Normal [3]Point
	Value      [3]float32
	ID         uint32 // of the cell that it came from
}

// Segment is a piece of a line, or a dot if its ends are at one place.
type Segment struct {
	At    [2]Point
	Value [2]float32
	ID    uint32
}

// Outline returns the twelve edges of a box, which may be tilted. Its corners are in the order of [geom.Box.Corner].
func Outline(corners [8]geom.Vec) Geometry {
	var g Geometry
	for i := range 8 {
		for axis := range 3 {
			from, to := narrow(corners[i]), narrow(corners[i|1<<axis])
			if from != to {
				g.Segments = append(g.Segments, Segment{At: [2]Point{from, to}})
			}
		}
	}
	return g
}

// Vec returns p in double precision.
func (p Point) Vec() geom.Vec { return geom.Vec{float64(p[0]), float64(p[1]), float64(p[2])} }

func narrow(v geom.Vec) Point { return Point{float32(v[0]), float32(v[1]), float32(v[2])} }

// compare orders points by x, then y, then z.
func (p Point) compare(q Point) int {
	return slices.Compare(p[:], q[:])
}

// vertex is a point with what is interpolated along edges.
type vertex struct {
	at    Point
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
	v := vertex{at: narrow(a.at.Vec().Add(b.at.Vec().Sub(a.at.Vec()).Scale(t))), value: a.value}
	if t > 0 && b.value != a.value {
		v.value = float32(float64(a.value)*(1-t) + float64(b.value)*t)
	}
	return v
}

// areaVector returns the normal of a triangle, as long as twice its area.
func areaVector(a, b, c Point) geom.Vec {
	return b.Vec().Sub(a.Vec()).Cross(c.Vec().Sub(a.Vec()))
}
