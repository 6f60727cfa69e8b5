package mesh

import (
	"slices"

	"github.com/oriel-hpc/oriel/geom"
)

// mostCorners bounds a polygon, since splitting a concave one takes quadratic time.
const mostCorners = 1 << 16

// canonical rewrites a polygon in place so that it repeats no point, starts at
// its least point, and heads for the lesser neighbour. Two cells then split a
// face that they share in the same way.
func canonical(loop []vertex) []vertex {
	loop = slices.CompactFunc(loop, func(a, b vertex) bool { return a.at == b.at })
	if n := len(loop); n > 1 && loop[0].at == loop[n-1].at {
		loop = loop[:n-1]
	}
	if len(loop) < 3 {
		return nil
	}
	least := 0
	for i := range loop {
		if loop[i].at.compare(loop[least].at) < 0 {
			least = i
		}
	}
	slices.Reverse(loop[:least+1])
	slices.Reverse(loop[least+1:])
	if loop[1].at.compare(loop[len(loop)-1].at) > 0 {
		slices.Reverse(loop[1:])
	}
	return loop
}

// triangulate splits a polygon, which may be concave, and spoils loop.
func triangulate(loop []vertex, emit func(a, b, c vertex)) {
	loop = canonical(loop)
	if len(loop) > 3 {
		loop = cutEars(loop, emit)
	}
	for i := 2; i < len(loop); i++ {
		emit(loop[0], loop[i-1], loop[i])
	}
}

// cutEars cuts triangles off a concave polygon, and returns what is left: a
// convex one, or one so tangled that it has no ear.
func cutEars(loop []vertex, emit func(a, b, c vertex)) []vertex {
	var normal geom.Vec
	for i := 2; i < len(loop); i++ {
		normal = normal.Add(areaVector(loop[0].at, loop[i-1].at, loop[i].at))
	}
	if convex(loop, normal) {
		return loop
	}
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
	return loop[(i+len(loop)-1)%len(loop)], loop[i], loop[(i+1)%len(loop)]
}

func turn(a, b, c Point, normal geom.Vec) float64 { return areaVector(a, b, c).Dot(normal) }

func convex(loop []vertex, normal geom.Vec) bool {
	for i := range loop {
		if a, b, c := around(loop, i); turn(a.at, b.at, c.at, normal) < 0 {
			return false
		}
	}
	return true
}

func isEar(a, b, c Point, loop []vertex, normal geom.Vec) bool {
	if turn(a, b, c, normal) <= 0 {
		return false
	}
	var lo, hi Point
	for axis := range 3 {
		lo[axis], hi[axis] = min(a[axis], b[axis], c[axis]), max(a[axis], b[axis], c[axis])
	}
	for i := range loop {
		p := &loop[i].at
		if p[0] < lo[0] || p[0] > hi[0] || p[1] < lo[1] || p[1] > hi[1] || p[2] < lo[2] || p[2] > hi[2] || *p == a || *p == b || *p == c {
			continue
		}
		if turn(a, b, *p, normal) >= 0 && turn(b, c, *p, normal) >= 0 && turn(c, a, *p, normal) >= 0 {
			return false
		}
	}
	return true
}
