package mesh

import (
	"slices"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// mostCorners bounds a polygon or a polyhedron, since splitting a concave one takes quadratic time.
const mostCorners = 1 << 16

// withoutRepeats drops, in place, each point of a closed loop that is where the one before it is.
func withoutRepeats(loop []vertex) []vertex {
	kept := min(len(loop), 1)
	for i := 1; i < len(loop); i++ {
		if loop[i].at != loop[kept-1].at {
			if kept != i {
				loop[kept] = loop[i]
			}
			kept++
		}
	}
	if kept > 1 && loop[0].at == loop[kept-1].at {
		kept--
	}
	return loop[:kept]
}

// least returns the index of the first vertex at the least place.
func least(vertices []vertex) (index int) {
	for i := 1; i < len(vertices); i++ {
		if vertices[i].at.less(vertices[index].at) {
			index = i
		}
	}
	return index
}

// canonical rewrites a polygon in place so that it repeats no point, starts at
// its least point, and heads for the lesser neighbour. Two cells then split a
// face that they share in the same way.
func canonical(loop []vertex) []vertex {
	if loop = withoutRepeats(loop); len(loop) < 3 {
		return nil
	}
	first := least(loop)
	slices.Reverse(loop[:first+1])
	slices.Reverse(loop[first+1:])
	if loop[len(loop)-1].at.less(loop[1].at) {
		slices.Reverse(loop[1:])
	}
	return loop
}

// triangulate splits a polygon, which may be concave, and spoils loop.
func triangulate(loop []vertex, emit func(a, b, c vertex)) {
	loop = canonical(loop)
	if len(loop) > 3 && folds(loop) {
		loop = cutEars(loop, emit)
	}
	for i := 2; i < len(loop); i++ {
		emit(loop[0], loop[i-1], loop[i])
	}
}

// split is triangulate for a polygon of a cell that has this shape.
func (s *shape) split(loop []vertex, emit func(a, b, c vertex)) {
	const most = 64 // corners among which hanging nodes are looked for
	if s.irregular && len(loop) > 3+bit(s.form == polygon) && len(loop) <= most {
		loop = cutBesideFlatCorners(canonical(loop), emit)
	}
	triangulate(loop, emit)
}

// indexed returns a loop of n vertices, in the memory of another, whose values are their indices.
func indexed(loop []vertex, n int, at func(i int) xyz) []vertex {
	loop = slicex.Resized(loop, n)
	for i := range loop {
		loop[i] = vertex{at: at(i), value: float32(i)}
	}
	return loop
}

// splitIndexed is split for a loop from indexed, but keeps the side that it faces.
func (s *shape) splitIndexed(loop []vertex, emit func(a, b, c int)) {
	s.split(loop, func(a, b, c vertex) {
		if bit(a.value < b.value)+bit(b.value < c.value)+bit(c.value < a.value) < 2 {
			b, c = c, b
		}
		if a.at != b.at && b.at != c.at && c.at != a.at {
			emit(int(a.value), int(b.value), int(c.value))
		}
	})
}

// cutBesideFlatCorners cuts off ears until no corner lies nearly in line with its neighbours, as a hanging node does,
// and returns the rest. A triangle of those three would have no area, or a normal that rounding decides.
func cutBesideFlatCorners(loop []vertex, emit func(a, b, c vertex)) []vertex {
	for i := 0; i < len(loop) && len(loop) > 3; i++ {
		if !flatCorner(loop, i) {
			continue
		}
		for _, ear := range [2]int{(i + 1) % len(loop), (i + len(loop) - 1) % len(loop)} {
			if a, b, c := around(loop, ear); !flatCorner(loop, ear) && isEar(a.at, b.at, c.at, loop, normalOf(loop)) {
				emit(a, b, c)
				loop, i = slices.Delete(loop, ear, ear+1), -1
				break
			}
		}
	}
	return loop
}

func flatCorner(loop []vertex, i int) bool {
	const leastCosine = 0.97
	a, b, c := around(loop, i)
	in, out := between(a.at, b.at), between(b.at, c.at)
	along := in.Dot(out)
	return along > 0 && along*along > leastCosine*leastCosine*in.Dot(in)*out.Dot(out)
}

// normalOf returns a polygon's normal, as long as twice its area.
func normalOf(loop []vertex) (normal vec) {
	for i := 2; i < len(loop); i++ {
		normal = normal.Add(areaOf(loop[0].at, loop[i-1].at, loop[i].at))
	}
	return normal
}

// concave reports whether a polygon turns against its normal at any corner, or has a hanging node.
func concave(loop []vertex) bool {
	normal := normalOf(loop)
	for i := range loop {
		if a, b, c := around(loop, i); turn(a.at, b.at, c.at, normal) < 0 || len(loop) > 4 && flatCorner(loop, i) {
			return true
		}
	}
	return false
}

// folds reports whether a fan from a polygon's first point has triangles that face opposite ways.
func folds(loop []vertex) bool {
	sum := areaOf(loop[0].at, loop[1].at, loop[2].at)
	for i := 3; i < len(loop); i++ {
		area := areaOf(loop[0].at, loop[i-1].at, loop[i].at)
		if area.Dot(sum) < 0 {
			return true
		}
		sum = sum.Add(area)
	}
	return false
}

// cutEars cuts triangles off a concave polygon, and returns what is left: a
// triangle, or a polygon so tangled that it has no ear.
func cutEars(loop []vertex, emit func(a, b, c vertex)) []vertex {
	normal := normalOf(loop)
	for i, misses := 0, 0; len(loop) > 3 && misses < len(loop); i = (i + 1) % len(loop) {
		a, b, c := around(loop, i)
		if !isEar(a.at, b.at, c.at, loop, normal) {
			misses++
			continue
		}
		emit(a, b, c)
		loop, misses = slices.Delete(loop, i, i+1), 0
	}
	return loop
}

func around(loop []vertex, i int) (before, at, after vertex) {
	before, after = loop[len(loop)-1], loop[0]
	if i > 0 {
		before = loop[i-1]
	}
	if i+1 < len(loop) {
		after = loop[i+1]
	}
	return before, loop[i], after
}

func turn(a, b, c xyz, normal vec) float64 { return areaOf(a, b, c).Dot(normal) }

func isEar(a, b, c xyz, loop []vertex, normal vec) bool {
	if turn(a, b, c, normal) <= 0 {
		return false
	}
	lo := xyz{min(a.x, b.x, c.x), min(a.y, b.y, c.y), min(a.z, b.z, c.z)}
	hi := xyz{max(a.x, b.x, c.x), max(a.y, b.y, c.y), max(a.z, b.z, c.z)}
	for i := range loop {
		p := loop[i].at
		if p.x < lo.x || p.x > hi.x || p.y < lo.y || p.y > hi.y || p.z < lo.z || p.z > hi.z || p == a || p == b || p == c {
			continue
		}
		if turn(a, b, p, normal) >= 0 && turn(b, c, p, normal) >= 0 && turn(c, a, p, normal) >= 0 {
			return false
		}
	}
	return true
}
