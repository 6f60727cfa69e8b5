package mesh

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// mostNeighbours bounds the triangles that one normal is averaged from, or the
// hub of a large fan would take quadratic time.
const mostNeighbours = 64

// smoother is the scratch space of smooth.
type smoother struct {
	table   table    // numbers the hubs by their places
	hashes  []uint64 // for each corner
	hubOf   []int32  // likewise
	hubs    []hub
	facets  []facet // one for each triangle
	meeting []wedge
}

// hub is a place where triangles meet. Unless it is creased they all share one normal, but for its sign.
type hub struct {
	sum     vec    // of their normals, weighted, and turned to the side of the first
	normal  xyz    // of the first; in the end, the one that they share
	last    uint32 // of the corners here, as 3·triangle + which
	count   int32
	creased bool
}

// facet is what smoothing knows of a triangle.
type facet struct {
	normal xyz
	angles [3]float32 // in the end, negative where it faces away from the hub's first triangle
	before [3]uint32  // the previous corner at each hub
}

// wedge is a triangle's say in the normal at one of its corners.
type wedge struct {
	corner uint32
	normal xyz
	angle  float32
}

// smooth gives each corner of the first count triangles the mean of the normals that meet there, weighted by angle.
// Triangles that differ by more than crease degrees keep a sharp edge between them.
func (s *smoother) smooth(triangles []Triangle, count int, crease float64) {
	s.facets = slicex.Resized(s.facets, len(triangles))
	for i := range triangles {
		s.facets[i].measure(&triangles[i])
	}
	s.findHubs(triangles)
	// Normals within half of the crease angle of one are within it of each other. Rounding needs a margin.
	s.sumNormals(math.Cos(0.499 * crease * math.Pi / 180))
	least := math.Cos(crease * math.Pi / 180)
	for i := range s.hubs {
		h := &s.hubs[i]
		if h.creased = h.creased || h.count > mostNeighbours || h.sum == (vec{}); h.creased {
			s.smoothApart(triangles, h, least)
		} else {
			h.normal = xyzOf(h.sum.Unit())
		}
	}
	for i := range triangles[:count] {
		f, normals := &s.facets[i], &triangles[i].Normal
		for j, number := range (*[3]int32)(s.hubOf[3*i:]) {
			if h := &s.hubs[number]; !h.creased {
				// Adding 0 turns -0 into 0, so that the bits do not depend on which triangle was first.
				side := signOf(f.angles[j])
				normals[j].set(xyz{h.normal.x*side + 0, h.normal.y*side + 0, h.normal.z*side + 0})
			}
		}
	}
}

// signOf returns 1 or -1.
func signOf(x float32) float32 {
	return math.Float32frombits(math.Float32bits(x)&(1<<31) | math.Float32bits(1))
}

// measure finds a triangle's normal, and its angles in right angles, to within 0.5°.
func (f *facet) measure(t *Triangle) {
	a, b, c := t.At[0].get(), t.At[1].get(), t.At[2].get()
	ab, bc, ac := between(a, b), between(b, c), between(a, c)
	area := ab.Cross(ac)
	sine := math.Sqrt(area.Dot(area))
	f.normal = xyzOf(area.Scale(1 / sine))
	angle := func(cosine float64) float32 {
		// The cosine over the sum of the two is nearly linear in the angle, and a cubic does the rest.
		size := math.Abs(cosine)
		t := 1 / (size + sine)
		u, t := float64(size*t), float64(cosine*t)
		return float32(math.Abs(1 - t - float64(0.47*t*(1-u)*(u+u-1))))
	}
	f.angles[0], f.angles[1], f.angles[2] = angle(ab.Dot(ac)), angle(-ab.Dot(bc)), angle(ac.Dot(bc))
}

func (s *smoother) findHubs(triangles []Triangle) {
	s.hashes = slicex.Resized(s.hashes, 3*len(triangles))
	for i := range triangles {
		at, hashes := &triangles[i].At, s.hashes[3*i:3*i+3]
		hashes[0], hashes[1], hashes[2] = at[0].get().hash(), at[1].get().hash(), at[2].get().hash()
	}
	var count int
	s.hubOf, count = s.table.number(s.hubOf, s.hashes, len(triangles))
	s.hubs = slicex.Cleared(s.hubs, count)
	for i := len(s.facets) - 1; i >= 0; i-- {
		normal, hubs := s.facets[i].normal, s.hubOf[3*i:3*i+3]
		s.hubs[hubs[0]].normal, s.hubs[hubs[1]].normal, s.hubs[hubs[2]].normal = normal, normal, normal
	}
}

// sumNormals adds each corner to its hub, which is creased if their normals' cosine is less than agreeing.
func (s *smoother) sumNormals(agreeing float64) {
	hubs := s.hubs
	for i := range s.facets {
		f := &s.facets[i]
		normal := f.normal.wide()
		for j, number := range (*[3]int32)(s.hubOf[3*i:]) {
			h := &hubs[number]
			cos := normal.Dot(h.normal.wide())
			f.angles[j] *= signOf(float32(cos))
			h.sum = h.sum.Add(coarsen(normal.Scale(float64(f.angles[j]))))
			if cos*cos < agreeing*agreeing {
				h.creased = true
			}
			f.before[j], h.last = h.last, uint32(3*i+j)
			h.count++
		}
	}
}

// smoothApart gives each corner at a hub the mean of the normals whose cosine with its own is at least least.
func (s *smoother) smoothApart(triangles []Triangle, h *hub, least float64) {
	meeting := s.meeting[:0]
	for c := h.last; len(meeting) < int(h.count); c = s.facets[c/3].before[c%3] {
		f := &s.facets[c/3]
		meeting = append(meeting, wedge{c, f.normal, f.angles[c%3] * signOf(f.angles[c%3])})
	}
	s.meeting = meeting
	step := (len(meeting)-1)/mostNeighbours + 1
	if step > 1 { // the sample must not depend on the order of the triangles
		slices.SortFunc(meeting, func(a, b wedge) int {
			return cmp.Or(cmp.Compare(a.normal.hash(), b.normal.hash()), cmp.Compare(a.angle, b.angle))
		})
	}
	for _, own := range meeting {
		var sum vec
		for i := 0; i < len(meeting); i += step {
			normal := meeting[i].normal.wide()
			if cos := normal.Dot(own.normal.wide()); math.Abs(cos) >= least {
				sum = sum.Add(coarsen(normal.Scale(math.Copysign(float64(meeting[i].angle), cos))))
			}
		}
		if sum != (vec{}) {
			own.normal = xyzOf(sum.Unit())
		}
		triangles[own.corner/3].Normal[own.corner%3].set(own.normal)
	}
}

// coarsen rounds to multiples of 2⁻⁴⁰. Sums of those are exact, and so are the
// same in whatever order a rank holds its neighbours' cells.
func coarsen(v vec) vec {
	const shift = 0x1.8p12
	return vec{X: v.X + shift - shift, Y: v.Y + shift - shift, Z: v.Z + shift - shift}
}
