package mesh

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

func TestEdgesAreThoseOfTheCellsWithoutDiagonals(t *testing.T) {
	p := Part{Edges: &Edges{}}
	for at := range (geom.Extent{Max: [3]int{4, 4, 4}}).All() {
		var corners []Point
		for i := range 8 {
			corners = append(corners, Point{float32(at[0] + i&1), float32(at[1] + i>>1&1), float32(at[2] + i>>2)})
		}
		p.add(dataset.Voxel, corners...)
	}
	if g := must(Surface(t.Context(), p))(t); len(g.Segments) != 6*16*2 || len(g.Triangles) > 0 {
		t.Errorf("96 squares have %d edges and %d triangles", len(g.Segments), len(g.Triangles))
	}
	eachSeed(t, 5, func(t *testing.T, r *rand.Rand) {
		p := Part{Mesh: mixedCube(r, 4, 0.3), Edges: &Edges{Angle: 30}}
		requireNear(t, "the feature edges of a cube", must(Surface(t.Context(), p))(t).length(), 12*4, 1e-5)
		requireNear(t, "the rim of its section", must(Slice(t.Context(), p, geom.Vec{2, 2, 2}, geom.Vec{1, 1, 1}))(t).length(), 12*math.Sqrt2, 1e-4)
		p.Edges.Angle = 100
		requireNear(t, "its edges that are sharper than a right angle", must(Surface(t.Context(), p))(t).length(), 0, 0)
		p.Edges.Angle, p.Clip = 30, &geom.Box{Min: geom.Vec{-1, -1, -1}, Max: geom.Vec{2.5, 9, 9}}
		p.Mesh = mixedCube(r, 4, 0)
		requireNear(t, "the feature edges of a part", must(Surface(t.Context(), p))(t).length(), 8*4+4*2.5, 1e-4)
	})
}
