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

// depth returns how far inside the wall a coordinate along its axis is.
func (w wall) depth(x float32) float64 { return w.sign * (float64(x) - float64(w.at)) }

func (w wall) inward(p xyz) float64 { return w.depth(p.array()[w.axis]) }

// litVertex is a vertex that carries its normal through clipping.
type litVertex struct {
	vertex
	normal xyz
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
			at := v.at.array()
			at[w.axis] = w.at
			v.at = at.xyz()
			normal := crossing(vertex{at: a.normal, level: a.level}, vertex{at: b.normal, level: b.level}).at
			kept = append(kept, litVertex{v, normal})
		}
	}
	return kept
}

// clip returns the part of g inside a box, in new slices.
func (g Geometry) clip(box geom.Box) Geometry {
	var inside Geometry
	var loop, spare []litVertex
	sides := walls(box)
	for i := range g.Triangles {
		t := &g.Triangles[i]
		switch t.mostOutside(&sides) {
		case 0:
			inside.Triangles = append(inside.Triangles, *t)
			continue
		case len(t.At):
			continue
		}
		loop = loop[:0]
		for i := range t.At {
			loop = append(loop, litVertex{vertex{at: t.At[i].xyz(), value: t.Value[i]}, t.Normal[i].xyz()})
		}
		for _, w := range sides {
			loop, spare = w.cut(spare[:0], loop), loop
		}
		for i := 2; i < len(loop); i++ {
			a, b, c := loop[0], loop[i-1], loop[i]
			if areaOf(a.at, b.at, c.at) != (vec{}) {
				inside.Triangles = append(inside.Triangles, Triangle{
					At:     [3]Point{a.at.array(), b.at.array(), c.at.array()},
					Normal: [3]Point{a.normal.array(), b.normal.array(), c.normal.array()},
					Value:  [3]float32{a.value, b.value, c.value},
					ID:     t.ID,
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

// mostOutside returns the most corners that lie outside any one of the walls.
func (t *Triangle) mostOutside(sides *[6]wall) (most int) {
	for i := range sides {
		w := &sides[i]
		most = max(most, bit(w.depth(t.At[0][w.axis]) < 0)+bit(w.depth(t.At[1][w.axis]) < 0)+bit(w.depth(t.At[2][w.axis]) < 0))
	}
	return most
}

// clip returns the part of s inside a box, if there is one.
func (s Segment) clip(box geom.Box) (Segment, bool) {
	for _, w := range walls(box) {
		a, b := vertex{s.At[0].xyz(), s.Value[0], w.depth(s.At[0][w.axis])}, vertex{s.At[1].xyz(), s.Value[1], w.depth(s.At[1][w.axis])}
		if !a.above() && !b.above() {
			return s, false
		}
		for end, v := range [2]vertex{a, b} {
			if !v.above() {
				v = crossing(a, b)
				s.At[end], s.Value[end] = v.at.array(), v.value
			}
		}
	}
	return s, true
}
