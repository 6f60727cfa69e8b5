package mesh

import "github.com/oriel-hpc/oriel/geom"

// wall is one side of a clip box.
type wall struct {
	axis int
	at   float32
	sign float64 // of the direction into the box
}

func walls(box geom.Box) (all [6]wall) {
	for axis := range 3 {
		all[2*axis] = wall{axis, float32(box.Min[axis]), 1}
		all[2*axis+1] = wall{axis, float32(box.Max[axis]), -1}
	}
	return all
}

func (w wall) inward(p Point) float64 { return w.sign * (float64(p[w.axis]) - float64(w.at)) }

// litVertex is a vertex that carries its normal through clipping.
type litVertex struct {
	vertex
	normal Point
}

// cut appends to kept the part of a closed convex loop that is inside the wall.
func (w wall) cut(kept, loop []litVertex) []litVertex {
	for i, a := range loop {
		b := loop[(i+1)%len(loop)]
		a.level, b.level = w.inward(a.at), w.inward(b.at)
		if a.above() {
			kept = append(kept, a)
		}
		if a.above() != b.above() {
			v := crossing(a.vertex, b.vertex)
			v.at[w.axis] = w.at
			normal := crossing(vertex{at: a.normal, level: a.level}, vertex{at: b.normal, level: b.level}).at
			kept = append(kept, litVertex{v, normal})
		}
	}
	return kept
}

// clip returns the part of g inside a box.
func (g Geometry) clip(box geom.Box) Geometry {
	var inside Geometry
	var loop, spare []litVertex
	cut := func(corners ...litVertex) {
		loop = append(loop[:0], corners...)
		for _, w := range walls(box) {
			loop, spare = w.cut(spare[:0], loop), loop
		}
	}
	for _, t := range g.Triangles {
		corner := func(i int) litVertex { return litVertex{vertex{at: t.At[i], value: t.Value[i]}, t.Normal[i]} }
		cut(corner(0), corner(1), corner(2))
		for i := 2; i < len(loop); i++ {
			a, b, c := loop[0], loop[i-1], loop[i]
			if areaVector(a.at, b.at, c.at).Length() > 0 {
				inside.Triangles = append(inside.Triangles, Triangle{
					[3]Point{a.at, b.at, c.at}, [3]Point{a.normal, b.normal, c.normal}, [3]float32{a.value, b.value, c.value}, t.ID,
				})
			}
		}
	}
	for _, s := range g.Segments {
		if s, ok := s.clip(box); ok {
			inside.Segments = append(inside.Segments, s)
		}
	}
	return inside
}

// clip returns the part of s inside a box, if there is one.
func (s Segment) clip(box geom.Box) (Segment, bool) {
	for _, w := range walls(box) {
		a, b := vertex{s.At[0], s.Value[0], w.inward(s.At[0])}, vertex{s.At[1], s.Value[1], w.inward(s.At[1])}
		if !a.above() && !b.above() {
			return s, false
		}
		for end, v := range [2]vertex{a, b} {
			if !v.above() {
				v = crossing(a, b)
				s.At[end], s.Value[end] = v.at, v.value
			}
		}
	}
	return s, true
}
