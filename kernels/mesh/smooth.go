package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
)

// mostNeighbours bounds the triangles that one normal is averaged from, or the
// hub of a large fan would take quadratic time.
const mostNeighbours = 64

// facet is a triangle's say in the normal at one of its corners.
type facet struct {
	corner int // 3·triangle + which
	normal Point
	angle  float32
}

// smooth replaces each corner's flat normal by the mean of those that meet
// there, weighted by angle. Triangles that differ by more than crease degrees
// keep a sharp edge between them.
func smooth(triangles []Triangle, crease float64) {
	least := math.Cos(crease * math.Pi / 180)
	facets, starts := facetsByPlace(triangles)
	for place := range len(starts) - 1 {
		meeting := facets[starts[place]:starts[place+1]]
		step := len(meeting)/mostNeighbours + 1
		for _, own := range meeting {
			var sum geom.Vec
			for i := 0; i < len(meeting); i += step {
				normal := meeting[i].normal.Vec()
				if cos := normal.Dot(own.normal.Vec()); math.Abs(cos) >= least {
					sum = sum.Add(coarsen(normal.Scale(math.Copysign(float64(meeting[i].angle), cos))))
				}
			}
			if sum.Length() > 0 {
				triangles[own.corner/3].Normal[own.corner%3] = narrow(sum.Unit())
			}
		}
	}
}

// coarsen rounds to multiples of 2⁻⁴⁰. Sums of those are exact, and so are the
// same in whatever order a rank holds its neighbours' cells.
func coarsen(v geom.Vec) geom.Vec {
	const shift = 0x1.8p12
	return geom.Vec{v[0] + shift - shift, v[1] + shift - shift, v[2] + shift - shift}
}

// facetsByPlace groups corners: those at place p are facets[starts[p]:starts[p+1]].
func facetsByPlace(triangles []Triangle) (facets []facet, starts []int) {
	known := make(places, len(triangles)/2)
	place := make([]int32, 3*len(triangles))
	for i := range place {
		place[i] = known.add(triangles[i/3].At[i%3])
	}
	starts = make([]int, len(known)+3)
	for _, p := range place {
		starts[p+2]++
	}
	for p := 1; p < len(starts); p++ {
		starts[p] += starts[p-1]
	}
	facets = make([]facet, len(place))
	for i, p := range place {
		t := &triangles[i/3]
		at := t.At[i%3].Vec()
		a, b := t.At[(i+1)%3].Vec().Sub(at), t.At[(i+2)%3].Vec().Sub(at)
		facets[starts[p+1]] = facet{i, t.Normal[0], float32(math.Atan2(a.Cross(b).Length(), a.Dot(b)))}
		starts[p+1]++
	}
	return facets, starts
}
