package surface

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// randomTubes include some of no length, and some along z.
func randomTubes(r *rand.Rand, count int) (all []mesh.Tube) {
	for i := range count {
		from, way := randomVec(r, 1), randomVec(r, 0.4*float64(min(i%10, 1)))
		if i%10 == 1 {
			way[0], way[1] = 0, 0
		}
		all = append(all, mesh.Tube{Segment: mesh.Segment{At: [2]mesh.Point{point(from), point(from.Add(way))}, ID: uint32(i)}, Radius: 0.01 + 0.08*r.Float32()})
	}
	return all
}

// outside returns how far a point is from the nearest tube.
func outside(all []mesh.Tube, p geom.Vec) float64 {
	least := math.Inf(1)
	for _, tube := range all {
		from, axis := p.Sub(tube.At[0].Vec()), tube.At[1].Vec().Sub(tube.At[0].Vec())
		along := min(max(from.Dot(axis)/max(axis.Dot(axis), 1e-300), 0), 1)
		least = min(least, from.Sub(axis.Scale(along)).Length()-float64(tube.Radius))
	}
	return least
}

func TestTubesAreWhereAMarchMeetsThem(t *testing.T) {
	shown := 0
	eachSeed(t, 12, func(seed int, r *rand.Rand) {
		view, all := randomView(t, r), randomTubes(r, 20)
		if seed == 0 {
			view = above(t, 50)
		}
		got := picture(t, view, must(NewTubes(t.Context(), all, false, grey, 2))(t))
		eachRay(view, func(i int, origin, dir geom.Vec) {
			depth, gap := 0.0, outside(all, origin)
			for ; gap > 1e-7 && gap < 1e3; gap = outside(all, origin.Add(dir.Scale(depth))) {
				depth += gap / dir.Length()
			}
			if gap > 1 {
				depth = math.Inf(1)
			}
			if depth > 0 {
				requireDepth(t, seed, i, got.Depth[i], depth, 1e-4)
			}
		})
		shown += drawn(got)
	})
	if shown < 1000 {
		t.Errorf("the tubes cover %d pixels", shown)
	}
}

func TestBackEndsDrawTheSameTubes(t *testing.T) {
	eachScene(t, func(r *rand.Rand) []Layer {
		all := randomTubes(r, 1+r.IntN(300))
		for i := range all {
			all[i].Value = [2]float32{randomValue(r), randomValue(r)}
		}
		return []Layer{must(NewTubes(t.Context(), all, r.IntN(2) == 0, randomStyle(r), 1))(t)}
	})
}

func TestImagesLookLikeCopies(t *testing.T) {
	images := Images{Counts: [3]int{3, 2, 1}, Edges: [3]geom.Vec{{0.5, 0, 0}, {0.25, 0.5, 0}, {0, 0, 1}}}
	one, all := Particles{XYZ: []float32{-0.5, -0.25, 0}, Radius: 0.21}, Particles{Radius: 0.21}
	for n := range (geom.Extent{Max: images.Counts}).All() {
		all.XYZ = append(all.XYZ, -0.5+0.5*float32(n[0])+0.25*float32(n[1]), -0.25+0.5*float32(n[1]), 0)
	}
	eachSeed(t, 10, func(seed int, r *rand.Rand) {
		view := randomView(t, r)
		got := picture(t, view, must(images.Repeat(NewSpheres(t.Context(), one, grey, 1)))(t))
		for i, want := range picture(t, view, must(NewSpheres(t.Context(), all, grey, 1))(t)).Depth {
			requireDepth(t, seed, i, got.Depth[i], float64(want), 1e-5)
		}
	})
}
