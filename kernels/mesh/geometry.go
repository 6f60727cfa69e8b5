package mesh

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/spare"
)

// Point is a place or a direction.
type Point [3]float32

// Geometry is what can be drawn of a mesh.
type Geometry struct {
	Triangles []Triangle
	Segments  []Segment
}

var spareGeometry spare.Pool[Geometry]

// Release lets the geometry's memory be used again. Nothing may use it afterwards.
func (g Geometry) Release() { spareGeometry.Put(&g) }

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
