package amr

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// split adds the leaf in hand as several cells, and reports true, if any of some finer leaves has a corner on its faces.
//
// Each face is divided as the leaves beyond it are, and each edge of those at every corner that lies on it. Both
// depend on the places alone, so the leaves on the two sides of a face divide it alike.
func (b *meshing) split(finer []Piece) bool {
	t := b.Tree
	region, centre := t.regionOf(b.leaf.Piece()), t.centreOf(b.leaf)
	near := region.Grow(1, 1)
	for _, p := range finer {
		if other := t.regionOf(p); other.Meets(&near) {
			b.finer = append(b.finer, p)
		}
	}
	if len(b.finer) == 0 {
		return false
	}
	if flat := slices.Index(t.flat[:], true); flat >= 0 {
		outline := b.outline(region, flat, 0)
		for i := 0; i < len(outline) && len(outline) > 4; i++ {
			b.addCell(dataset.Triangle, outline[i], outline[(i+1)%len(outline)], centre)
		}
		return len(outline) > 4
	}
	var facets [][][3]int
	for side := range 6 {
		facets = b.addFacets(facets, region, side/2, side%2 == 1)
	}
	if len(facets) == 6 && !slices.ContainsFunc(facets, func(outline [][3]int) bool { return len(outline) > 4 }) {
		return false
	}
	for _, outline := range facets {
		if len(outline) == 4 {
			b.addCell(dataset.Pyramid, append(outline, centre)...)
			continue
		}
		middle := middleOf(outline)
		for i := range outline {
			b.addCell(dataset.Tetrahedron, outline[i], outline[(i+1)%len(outline)], middle, centre)
		}
	}
	return true
}

// addFacets appends the outlines of the parts of one face of a region. They turn anticlockwise as seen from inside it.
func (b *meshing) addFacets(facets [][][3]int, region geom.Extent, axis int, upper bool) [][][3]int {
	t, beyond, plane, first := b.Tree, region, region.Min[axis], len(facets)
	if beyond.Min[axis] = plane - 1; upper {
		plane, beyond.Min[axis] = region.Max[axis], region.Max[axis]
	}
	beyond.Max[axis] = beyond.Min[axis] + 1
	for _, p := range b.finer {
		if other := t.regionOf(p); other.Meets(&beyond) {
			for cell := range coarsened(other.Intersect(beyond), t.scaleOf(p.Brick)).All() {
				facets = append(facets, b.outline(t.regionOf(Leaf{p.Brick, cell}.Piece()), axis, plane))
			}
		}
	}
	if len(facets) == first {
		facets = append(facets, b.outline(region, axis, plane))
	}
	for i := first; i < len(facets) && upper; i++ {
		slices.Reverse(facets[i])
	}
	return facets
}

// outline returns the corners of a region's face in a plane across an axis, with those of finer leaves on its edges.
// They are in halves of the finest cells, and turn anticlockwise as seen from above.
func (b *meshing) outline(region geom.Extent, axis, plane int) (places [][3]int) {
	u, v := (axis+1)%3, (axis+2)%3
	at := region.Min
	at[axis] = plane
	for _, edge := range [4][2]int{{u, region.Max[u]}, {v, region.Max[v]}, {u, region.Min[u]}, {v, region.Min[v]}} {
		along, end := edge[0], edge[1]
		stops := b.stops(at, along, min(at[along], end), max(at[along], end))
		if end < at[along] {
			slices.Reverse(stops)
		}
		for _, stop := range stops[:len(stops)-1] {
			at[along] = stop
			places = append(places, [3]int{2 * at[0], 2 * at[1], 2 * at[2]})
		}
		at[along] = end
	}
	return places
}

// stops returns the ends of an edge, which runs through a place along an axis, and the corners of finer leaves between them.
func (b *meshing) stops(through [3]int, axis, from, to int) []int {
	stops := []int{from, to}
	for _, p := range b.finer {
		other, step := b.Tree.regionOf(p), b.Tree.scaleOf(p.Brick)[axis]
		if through[axis] = other.Min[axis]; !new(other.Grow(0, 1)).Holds(&through) {
			continue
		}
		for at := max((from+step-1)/step*step, other.Min[axis]); at <= min(to, other.Max[axis]); at += step {
			stops = append(stops, at)
		}
	}
	slices.Sort(stops)
	return slices.Compact(stops)
}

func middleOf(places [][3]int) (middle [3]int) {
	lo, hi := places[0], places[0]
	for _, p := range places {
		for axis := range 3 {
			lo[axis], hi[axis] = min(lo[axis], p[axis]), max(hi[axis], p[axis])
		}
	}
	return [3]int{(lo[0] + hi[0]) / 2, (lo[1] + hi[1]) / 2, (lo[2] + hi[2]) / 2}
}
