package surface

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

func TestTreeHoldsEachShapeOnceInTightBoxes(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 1))
		segments, leafSize := make([]mesh.Segment, 1+r.IntN(3000)), 1<<r.IntN(7)
		for i := range segments {
			scale := []float64{0, 1e-20, 1, 1, 1e30}[r.IntN(5)] // clumps within clumps, and shapes at one place
			place := func() mesh.Point {
				return point(geom.Vec{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}.Scale(scale))
			}
			segments[i] = mesh.Segment{At: [2]mesh.Point{place(), place()}, ID: uint32(i)}
		}
		tree, err := newTree(t.Context(), segments, func(s *mesh.Segment) bounds { return around(s.At[:]) }, leafSize, 2)
		if err != nil {
			t.Fatal(err)
		}
		var under func(i uint32) []mesh.Segment
		under = func(i uint32) (shapes []mesh.Segment) {
			n := tree.nodes[i]
			if shapes = tree.shapes[n.first*min(n.count, 1):][:n.count]; n.count == 0 {
				shapes = slices.Concat(under(i+1), under(n.first))
			}
			for axis := range 3 {
				lo, hi := float32(math.Inf(1)), float32(math.Inf(-1))
				for _, s := range shapes {
					lo, hi = min(lo, s.At[0][axis], s.At[1][axis]), max(hi, s.At[0][axis], s.At[1][axis])
				}
				if n.lo[axis] != lo || n.hi[axis] != hi || int(n.count) > leafSize {
					t.Fatalf("seed %d: node %v holds shapes from %v to %v along axis %d", seed, n, lo, hi, axis)
				}
			}
			return shapes
		}
		found := slices.Clone(under(0))
		slices.SortFunc(found, func(a, b mesh.Segment) int { return int(a.ID) - int(b.ID) })
		if !slices.Equal(found, segments) {
			t.Fatalf("seed %d: the tree's %d shapes are not the %d given", seed, len(found), len(segments))
		}
	}
}

func BenchmarkTreeOfAPatch(b *testing.B) {
	g := ball(geom.Vec{}, 1, 50)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := NewGeometry(b.Context(), g, grey, 1); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(g.Triangles)), "ns/triangle")
}
