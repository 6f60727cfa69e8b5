package mesh

import "math"

// Snapped returns a coarser copy of g, with every corner moved to the nearest point of a lattice. Shapes that
// collapse or repeat are dropped, and neighbours still meet, since equal corners move alike.
func (g Geometry) Snapped(spacing float64) (coarse Geometry) {
	snap := func(corners []Point) {
		for i := range corners {
			for axis, x := range corners[i] {
				corners[i][axis] = float32(math.Round(float64(x)/spacing) * spacing)
			}
		}
	}
	seen := map[[3]Point]bool{}
	for _, t := range g.Triangles {
		if snap(t.At[:]); t.At[0] != t.At[1] && t.At[1] != t.At[2] && t.At[2] != t.At[0] && !seen[t.At] {
			seen[t.At], coarse.Triangles = true, append(coarse.Triangles, t)
		}
	}
	for _, s := range g.Segments {
		snap(s.At[:])
		if ends := [3]Point{s.At[0], s.At[1], s.At[1]}; !seen[ends] {
			seen[ends], coarse.Segments = true, append(coarse.Segments, s)
		}
	}
	return coarse
}
