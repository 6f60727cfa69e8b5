package mesh

import "slices"

// edge is a solid's edge that the contour crosses, as indices of its ends.
type edge struct{ above, below uint8 }

// contourLoop is the edges that hold the corners of one polygon of a contour, in order.
type contourLoop []edge

// link is the contour's way across a face.
type link struct{ from, to edge }

// contourCases returns a solid's contour for each set of corners above the level, which is a bit for each.
func contourCases(corners int, faces [][]int) [][]contourLoop {
	cases := make([][]contourLoop, 1<<corners)
	for set := range cases {
		for links := linkCrossings(faces, set); len(links) > 0; {
			var loop contourLoop
			for i := 0; i >= 0; {
				next := links[i].to
				loop, links = append(loop, next), slices.Delete(links, i, i+1)
				i = slices.IndexFunc(links, func(l link) bool { return l.from == next })
			}
			cases[set] = append(cases[set], loop)
		}
	}
	return cases
}

// linkCrossings cuts off each run of corners above, on each face. That rule
// needs the face alone, so the solids on its two sides agree, whatever their
// shapes.
func linkCrossings(faces [][]int, set int) (links []link) {
	for _, face := range faces {
		corner := func(i int) uint8 { return uint8(face[(i+len(face))%len(face)]) }
		above := func(i int) bool { return set>>corner(i)&1 == 1 }
		for last := range face {
			if !above(last) || above(last+1) {
				continue
			}
			first := last
			for above(first - 1) {
				first--
			}
			links = append(links, link{edge{corner(last), corner(last + 1)}, edge{corner(first), corner(first - 1)}})
		}
	}
	return links
}
