package mesh

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// polyhedron gives one such cell after another a shape of its own. All its slices are scratch space.
type polyhedron struct {
	shape
	table   table
	hashes  []uint64
	numbers []int32
	corners []int // of all the faces

	links []link
	edges []edge
	loops []contourLoop
	loop  []vertex
}

// shapeOf returns the shape of a cell with some points. That of a polyhedron lasts until the next call.
func (h *polyhedron) shapeOf(m *Mesh, kind dataset.CellType, points []int32) *shape {
	if kind != dataset.Polyhedron {
		return &shapes[kind]
	}
	return h.load(m, points)
}

// load makes the shape that has a corner for each place among a polyhedron's points.
func (h *polyhedron) load(m *Mesh, points []int32) *shape {
	h.hashes = slicex.Resized(h.hashes, len(points))
	for i, p := range points {
		h.hashes[i] = m.point(p).hash()
	}
	h.numbers, _ = h.table.number(h.numbers, h.hashes, len(points))
	h.form, h.irregular, h.order, h.faces = solid, true, slicex.Resized(h.order, len(points))[:0], h.faces[:0]
	h.corners = slicex.Resized(h.corners, len(points))
	for i, number := range h.numbers {
		if h.corners[i] = int(number); int(number) == len(h.order) {
			h.order = append(h.order, i)
		}
	}
	var imbalance uint64 // which is 0 if each edge is run along in both ways
	for start, face := range dataset.Faces(points) {
		h.faces = append(h.faces, h.corners[start:start+len(face)])
		for i := start; i < start+len(face); i++ {
			from, to := h.hashes[i], h.hashes[i+1]
			imbalance += from*(to>>32) - to*(from>>32)
		}
	}
	if imbalance != 0 {
		h.orient()
	}
	return &h.shape
}

// orient turns faces until each runs along its edges against its neighbours.
func (h *polyhedron) orient() {
	type use struct {
		face   int
		rising bool
	}
	eachEdge := func(face []int, do func(hash uint64, rising bool)) {
		for i, from := range face {
			if to := face[(i+1)%len(face)]; from != to {
				do(scramble(uint64(min(from, to)), uint64(max(from, to))), from < to)
			}
		}
	}
	var uses []use
	h.hashes = h.hashes[:0]
	starts := make([]int, len(h.faces)+1)
	for i, face := range h.faces {
		eachEdge(face, func(hash uint64, rising bool) { h.hashes, uses = append(h.hashes, hash), append(uses, use{i, rising}) })
		starts[i+1] = len(uses)
	}
	var edges int
	h.numbers, edges = h.table.number(h.numbers, h.hashes, len(h.hashes))
	count, sum := make([]int, edges), make([]int, edges) // of each edge's uses, so that one of two gives the other
	for i, edge := range h.numbers {
		count[edge], sum[edge] = count[edge]+1, sum[edge]+i
	}
	reached, turned := make([]bool, len(h.faces)), make([]bool, len(h.faces))
	var waiting []int
	for first := range h.faces {
		if !reached[first] {
			reached[first], waiting = true, append(waiting, first)
		}
		for len(waiting) > 0 {
			face := waiting[len(waiting)-1]
			waiting = waiting[:len(waiting)-1]
			for i := starts[face]; i < starts[face+1]; i++ {
				if count[h.numbers[i]] != 2 {
					continue
				}
				if other := uses[sum[h.numbers[i]]-i]; !reached[other.face] {
					reached[other.face], turned[other.face] = true, turned[face] != (other.rising == uses[i].rising)
					waiting = append(waiting, other.face)
				}
			}
		}
		if turned[first] {
			slices.Reverse(h.faces[first])
		}
	}
}

// contourOf returns the polygons in which the level of a solid's vertices is 0.
func (h *polyhedron) contourOf(s *shape, v []vertex) []contourLoop {
	if s.irregular {
		return h.contour(v)
	}
	above := 0
	for i := range v {
		above = 2*above + bit(v[len(v)-1-i].above())
	}
	return s.contours()[above]
}

// contour is contourOf for the polyhedron in hand. The polygons last until the next call.
//
// A face is crossed as that of any other solid is, so neighbours leave no crack. A concave one is crossed triangle by
// triangle instead, where a straight way across could leave it or run along its edge.
func (h *polyhedron) contour(v []vertex) []contourLoop {
	above := func(corner int) bool { return v[corner].above() }
	h.links = h.links[:0]
	for _, face := range h.faces {
		before := len(h.links)
		if h.links = linkCrossings(h.links, face, above); len(h.links) < before+1+bit(len(face) <= 4) {
			continue
		}
		at := func(i int) xyz { return v[face[i]].at }
		if h.loop = indexed(h.loop, len(face), at); concave(canonical(h.loop)) {
			h.links, h.loop = h.links[:before], indexed(h.loop, len(face), at)
			h.splitIndexed(h.loop, func(a, b, c int) { h.links = linkCrossings(h.links, []int{face[a], face[b], face[c]}, above) })
		}
	}
	h.edges = slicex.Resized(h.edges, len(h.links))
	h.loops = joinLinks(h.loops[:0], h.edges, h.links)
	return joinHoles(h.loops, func(e edge) xyz { return crossing(v[e.above], v[e.below]).at })
}

// faceSum returns the hash of a polyhedron's face, which is that of the same face of any other solid, and whether one
// of its edges has collapsed.
func faceSum(face []int32, hashes []uint64) (sum uint64, collapsed bool) {
	before := hashes[face[len(face)-1]]
	for _, p := range face {
		if hashes[p] == before {
			collapsed = true
		} else {
			sum += hashes[p]
		}
		before = hashes[p]
	}
	return sum, collapsed
}

// balancePolyhedron is balanceSolid for a polyhedron. A point comes once for each of its faces, so the solid's number
// differs from face to face, or it could cancel itself.
func balancePolyhedron(balances, hashes []uint64, points []int32) bool {
	var room [32]uint64
	sums, whole := room[:0], uint64(0)
	for _, face := range dataset.Faces(points) {
		sum, collapsed := faceSum(face, hashes)
		if collapsed {
			return false
		}
		sums, whole = append(sums, sum), whole+sum
	}
	for _, face := range dataset.Faces(points) {
		change := ofFace(sums[0]) ^ ofSolid(whole*(sums[0]|1))
		for _, p := range face {
			balances[p] ^= change
		}
		sums = sums[1:]
	}
	return true
}

// Merge has the cells use, in place of each point, the one that first names for it. A polyhedron keeps its points if
// that would close one of its faces early.
func (m *Mesh) Merge(first []int32) {
	for cell := 0; cell < len(m.Types); {
		end := cell + 1
		if m.Types[cell] != dataset.Polyhedron {
			end = endOfRun(m.Types, cell)
		}
		points, spoilt := m.Connectivity[m.Offsets[cell]:m.Offsets[end]], false
		if m.Types[cell] == dataset.Polyhedron {
			for _, face := range dataset.Faces(points) {
				spoilt = spoilt || slices.ContainsFunc(face[1:], func(p int32) bool { return first[p] == first[face[0]] })
			}
		}
		for i := 0; i < len(points) && !spoilt; i++ {
			points[i] = first[points[i]]
		}
		cell = end
	}
}
