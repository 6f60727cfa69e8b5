package mesh

import (
	"math"
	"slices"
)

// joinHoles makes one loop of each that has others inside it, in its plane and turning the other way, as the section
// of a cup has. It joins them by a cut that it runs along twice.
func joinHoles[L ~[]T, T any](loops []L, at func(T) xyz) []L {
	if len(loops) < 2 {
		return loops
	}
	rings := make([][]vertex, len(loops))
	for i, loop := range loops {
		rings[i] = indexed(nil, len(loop), func(k int) xyz { return at(loop[k]) })
	}
	for hole := 0; hole < len(loops); hole++ {
		outer := slices.IndexFunc(rings, func(ring []vertex) bool { return surrounds(ring, rings[hole]) })
		if outer < 0 {
			continue
		}
		if i, k := shortestCut(rings, outer, hole); i >= 0 {
			loops[outer], rings[outer] = spliced(loops[outer], i, loops[hole], k), spliced(rings[outer], i, rings[hole], k)
			loops, rings, hole = slices.Delete(loops, hole, hole+1), slices.Delete(rings, hole, hole+1), hole-1
		}
	}
	return loops
}

// spliced returns a loop that goes from its point i to point k of a hole, round that and back.
func spliced[L ~[]T, T any](loop L, i int, hole L, k int) L {
	return slices.Concat(loop[:i+1], hole[k:], hole[:k+1], loop[i:])
}

// surrounds reports whether a loop is a hole in another.
func surrounds(outer, hole []vertex) bool {
	const flatness = 1e-3
	normal, inner := normalOf(outer), normalOf(hole)
	if normal.Dot(inner) >= 0 || inner.Dot(inner) >= normal.Dot(normal) {
		return false
	}
	size, normal := math.Sqrt(math.Sqrt(normal.Dot(normal))), normal.Unit()
	if slices.ContainsFunc(hole, func(v vertex) bool { return math.Abs(between(outer[0].at, v.at).Dot(normal)) > flatness*size }) {
		return false
	}
	var angle float64
	for i := range outer {
		before, here, _ := around(outer, i)
		a, b := between(hole[0].at, before.at), between(hole[0].at, here.at)
		angle += math.Atan2(a.Cross(b).Dot(normal), a.Dot(b))
	}
	return angle > math.Pi
}

// shortestCut returns the nearest points of a loop and of its hole that see each other, or -1.
func shortestCut(rings [][]vertex, outer, hole int) (from, to int) {
	normal, shortest := normalOf(rings[outer]), math.Inf(1)
	blocked := func(p, q xyz) bool {
		for _, ring := range rings {
			for i := range ring {
				a, b, _ := around(ring, i)
				if turn(p, q, a.at, normal)*turn(p, q, b.at, normal) < 0 && turn(a.at, b.at, p, normal)*turn(a.at, b.at, q, normal) < 0 {
					return true
				}
			}
		}
		return false
	}
	from = -1
	for i, p := range rings[outer] {
		for k, q := range rings[hole] {
			if cut := between(p.at, q.at); cut.Dot(cut) < shortest && !blocked(p.at, q.at) {
				from, to, shortest = i, k, cut.Dot(cut)
			}
		}
	}
	return from, to
}
