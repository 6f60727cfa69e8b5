package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
)

// AnyThinner reports whether some solid measures less than a width, square to one of its faces.
func (m *Mesh) AnyThinner(width float64) bool {
	var scratch polyhedron
	for cell, kind := range m.Types {
		var thin bool
		switch p := m.Corners(cell); {
		case kind == dataset.Tetrahedron:
			first := m.point(p[0])
			thin = thinTetrahedron(between(first, m.point(p[1])), between(first, m.point(p[2])), between(first, m.point(p[3])), width)
		case kind == dataset.Hexahedron:
			thin = m.thinHexahedron((*[8]int32)(p), width)
		case m.Solid(cell):
			thin = m.thinSolid(scratch.shapeOf(m, kind, p), p, width)
		}
		if thin {
			return true
		}
	}
	return false
}

// lower reports whether a solid's volume over the area of a face is less than a width.
func lower(volume float64, area vec, width float64) bool {
	return volume*volume < float64(width*width*area.Dot(area))
}

// thinTetrahedron is a quicker thinSolid, for the three edges from one corner.
func thinTetrahedron(a, b, c vec, width float64) bool {
	ab, bc, ca := a.Cross(b), b.Cross(c), c.Cross(a)
	volume := ab.Dot(c)
	return lower(volume, ab, width) || lower(volume, bc, width) || lower(volume, ca, width) || lower(volume, ab.Add(bc).Add(ca), width)
}

// thinHexahedron is a quicker thinSolid, which goes by the means of the edges in each direction.
func (m *Mesh) thinHexahedron(p *[8]int32, width float64) bool {
	diagonal := func(from, to int) vec { return between(m.point(p[from]), m.point(p[to])).Scale(0.25) }
	d0, d1, d2, d3 := diagonal(0, 6), diagonal(1, 7), diagonal(2, 4), diagonal(3, 5)
	a, b, c := d0.Add(d3).Add(d1.Add(d2).Scale(-1)), d0.Add(d1).Add(d2.Add(d3).Scale(-1)), d0.Add(d1).Add(d2).Add(d3)
	volume := a.Cross(b).Dot(c)
	return lower(volume, a.Cross(b), width) || lower(volume, b.Cross(c), width) || lower(volume, c.Cross(a), width)
}

func (m *Mesh) thinSolid(s *shape, points []int32, width float64) bool {
	const mostFaces = 256 // of a polyhedron that is measured; one with more has details far smaller than itself
	if len(s.faces) > mostFaces {
		return true
	}
	at := func(corner int) xyz { return m.point(points[s.corner(corner)]) }
	for _, face := range s.faces {
		var area vec
		first, lo, hi := at(face[0]), math.Inf(1), math.Inf(-1)
		for i := 2; i < len(face); i++ {
			area = area.Add(areaOf(first, at(face[i-1]), at(face[i])))
		}
		for corner := range s.corners(points) {
			height := between(first, at(corner)).Dot(area)
			lo, hi = min(lo, height), max(hi, height)
		}
		if lower(hi-lo, area, width) {
			return true
		}
	}
	return false
}
