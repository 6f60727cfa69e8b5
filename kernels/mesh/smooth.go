package mesh

import (
	"cmp"
	"math"
	"slices"
)

// mostNeighbours bounds the triangles that one normal is averaged from, or the
// hub of a large fan would take quadratic time.
const mostNeighbours = 64

// smoother is the scratch space of smooth.
type smoother struct {
	table   table // from a place to its hub
	hubs    []hub
	corners []cornerLink // three for each triangle
	meeting []facet
}

// hub is a place where triangles meet. Unless it is creased they all share one normal, but for its sign.
type hub struct {
	sum     vec   // of their normals, weighted, and turned to the side of the first; in the end, of length 1
	first   xyz   // the normal of the first
	last    int32 // of the corners here
	count   int32
	creased bool
}

type cornerLink struct {
	hub, before int32   // before is the previous corner at the hub, or -1
	angle       float32 // negative if the triangle faces away from the hub's first
}

// facet is a triangle's say in the normal at one of its corners.
type facet struct {
	corner int32
	normal xyz
	angle  float32
}

// smooth replaces each corner's flat normal, in the first count triangles, by the mean of those that meet there,
// weighted by angle. Triangles that differ by more than crease degrees keep a sharp edge between them.
func (s *smoother) smooth(triangles []Triangle, count int, crease float64) {
	// Normals within half of the crease angle of one are within it of each other. Rounding needs a margin.
	s.gather(triangles, math.Cos(0.499*crease*math.Pi/180))
	least := math.Cos(crease * math.Pi / 180)
	for i := range s.hubs {
		h := &s.hubs[i]
		if h.creased = h.creased || h.count > mostNeighbours || h.sum == (vec{}); h.creased {
			s.smoothApart(triangles, h, least)
		} else {
			h.sum = h.sum.unit()
		}
	}
	for i := range triangles[:count] {
		for j, c := range s.corners[3*i : 3*i+3] {
			if h := &s.hubs[c.hub]; !h.creased {
				// Adding 0 turns -0 into 0, so that the bits do not depend on which triangle was first.
				triangles[i].Normal[j].set(h.sum.scale(math.Copysign(1, float64(c.angle))).add(vec{}).narrow())
			}
		}
	}
}

// gather joins corners into hubs. A hub is creased if a normal's cosine with the first is less than agreeing.
func (s *smoother) gather(triangles []Triangle, agreeing float64) {
	s.table.reset(len(triangles) / 2)
	s.hubs, s.corners = s.hubs[:0], resized(s.corners, 3*len(triangles))
	for i := range triangles {
		at, corners := &triangles[i].At, s.corners[3*i:3*i+3]
		for j := range corners {
			number, added := s.table.add(at[j].get().hash())
			if corners[j].hub = number; added {
				s.hubs = append(s.hubs, hub{first: triangles[i].Normal[0].get(), last: -1})
			}
		}
	}
	for i := range triangles {
		t, corners := &triangles[i], s.corners[3*i:3*i+3]
		corners[0].angle, corners[1].angle, corners[2].angle = t.angles()
	}
	for i := range triangles {
		normal, corners := triangles[i].Normal[0].get().wide(), s.corners[3*i:3*i+3]
		for j := range corners {
			c := &corners[j]
			h := &s.hubs[c.hub]
			cos := normal.dot(h.first.wide())
			angle := math.Copysign(float64(c.angle), cos)
			h.sum = h.sum.add(coarsen(normal.scale(angle)))
			if math.Abs(cos) < agreeing {
				h.creased = true
			}
			c.angle, c.before, h.last = float32(angle), h.last, int32(3*i+j)
			h.count++
		}
	}
}

// angles returns the triangle's angles, in right angles, to within 0.5°. It must still have its flat normals.
func (t *Triangle) angles() (a, b, c float32) {
	ab, bc, ca := between(t.At[0].get(), t.At[1].get()), between(t.At[1].get(), t.At[2].get()), between(t.At[2].get(), t.At[0].get())
	sine := math.Abs(ca.cross(ab).dot(t.Normal[0].get().wide()))
	angle := func(in, out vec) float32 {
		cosine := -in.dot(out)
		return 1 - arcTangent(float32(cosine/(math.Abs(cosine)+sine)))
	}
	return angle(ca, ab), angle(ab, bc), angle(bc, ca)
}

// arcTangent returns about the angle of a direction (x, y), in right angles, given y/(x + |y|).
func arcTangent(t float32) float32 {
	u := math.Float32frombits(math.Float32bits(t) &^ (1 << 31))
	return t + float32(0.47*t*(1-u)*(u+u-1))
}

// smoothApart gives each corner at a hub the mean of the normals whose cosine with its own is at least least.
func (s *smoother) smoothApart(triangles []Triangle, h *hub, least float64) {
	meeting := s.meeting[:0]
	for c := h.last; c >= 0; c = s.corners[c].before {
		meeting = append(meeting, facet{c, triangles[c/3].Normal[c%3].get(), float32(math.Abs(float64(s.corners[c].angle)))})
	}
	s.meeting = meeting
	step := (len(meeting)-1)/mostNeighbours + 1
	if step > 1 { // the sample must not depend on the order of the triangles
		slices.SortFunc(meeting, func(a, b facet) int {
			return cmp.Or(cmp.Compare(a.normal.hash(), b.normal.hash()), cmp.Compare(a.angle, b.angle))
		})
	}
	for _, own := range meeting {
		var sum vec
		for i := 0; i < len(meeting); i += step {
			normal := meeting[i].normal.wide()
			if cos := normal.dot(own.normal.wide()); math.Abs(cos) >= least {
				sum = sum.add(coarsen(normal.scale(math.Copysign(float64(meeting[i].angle), cos))))
			}
		}
		if sum != (vec{}) {
			triangles[own.corner/3].Normal[own.corner%3].set(sum.unit().narrow())
		}
	}
}

// coarsen rounds to multiples of 2⁻⁴⁰. Sums of those are exact, and so are the
// same in whatever order a rank holds its neighbours' cells.
func coarsen(v vec) vec {
	const shift = 0x1.8p12
	return vec{v.x + shift - shift, v.y + shift - shift, v.z + shift - shift}
}
