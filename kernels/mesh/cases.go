package mesh

import "slices"

// edge is a solid's edge that the contour crosses, as indices of its ends.
type edge struct{ above, below uint16 }

// contourLoop is the edges that hold the corners of one polygon of a contour, in order.
type contourLoop []edge

// link is the contour's way across a face.
type link struct{ from, to edge }

// contourCases returns a solid's contour for each set of corners above the level, which is a bit for each.
func contourCases(corners int, faces [][]int) [][]contourLoop {
	cases := make([][]contourLoop, 1<<corners)
	for set := range cases {
		var links []link
		for _, face := range faces {
			links = linkCrossings(links, face, func(corner int) bool { return set>>corner&1 == 1 })
		}
		cases[set] = joinLinks(nil, make([]edge, len(links)), links)
	}
	return cases
}

// joinLinks appends the loops that some links form, and spoils those. room has an edge for each link.
func joinLinks(loops []contourLoop, room []edge, links []link) []contourLoop {
	for len(links) > 0 {
		loop := room[:0]
		for i := 0; i >= 0; {
			next := links[i].to
			loop, links = append(loop, next), slices.Delete(links, i, i+1)
			i = slices.IndexFunc(links, func(l link) bool { return l.from == next })
		}
		loops, room = append(loops, loop), room[len(loop):]
	}
	return loops
}

// linkCrossings appends the links that cut off each run of corners above, on a face. That rule needs the face alone,
// so the solids on its two sides agree, whatever their shapes.
func linkCrossings(links []link, face []int, isAbove func(corner int) bool) []link {
	corner := func(i int) uint16 { return uint16(face[(i+len(face))%len(face)]) }
	above := func(i int) bool { return isAbove(int(corner(i))) }
	for last := range face {
		if !isAbove(face[last]) || above(last+1) {
			continue
		}
		first := last
		for above(first - 1) {
			first--
		}
		links = append(links, link{edge{corner(last), corner(last + 1)}, edge{corner(first), corner(first - 1)}})
	}
	return links
}
