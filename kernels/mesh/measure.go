package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
)

// Measure returns a cell's volume, area or length, or the number of its dots.
func (m *Mesh) Measure(cell int) (measure float64) {
	var room [12]int32
	s, points, corners := &shapes[m.Types[cell]], m.Corners(cell), room[:0]
	if m.Types[cell] == dataset.Polyhedron {
		b := builders.Get()
		defer b.release()
		s = b.polyhedron.load(m, points)
	}
	for i := range s.corners(points) {
		corners = append(corners, points[s.corner(i)])
	}
	length := func(v vec) float64 { return math.Sqrt(v.Dot(v)) }
	switch s.form {
	case dots:
		return float64(len(corners))
	case path:
		for i := 1; i < len(corners); i++ {
			measure += length(between(m.point(corners[i-1]), m.point(corners[i])))
		}
	case polygon, strip:
		splitter := maker{corners: corners, shape: s}
		splitter.Points = m.Points
		splitter.sheet(s, func(p, q, r int32) { measure += length(areaOf(m.point(p), m.point(q), m.point(r))) / 2 })
	case solid:
		return math.Abs(m.volume(s, corners))
	}
	return measure
}

// volume returns that of a solid whose corners are in the order of its shape. It is negative if they are mirrored.
// A warped face is taken as a fan round its middle, so the solids on its two sides leave no gap.
func (m *Mesh) volume(s *shape, corners []int32) (sum float64) {
	if len(corners) == 0 {
		return 0
	}
	origin := m.point(corners[0])
	for _, face := range s.faces {
		var middle, area vec
		before := between(origin, m.point(corners[face[len(face)-1]]))
		for _, corner := range face {
			at := between(origin, m.point(corners[corner]))
			middle, area, before = middle.Add(at), area.Add(before.Cross(at)), at
		}
		sum += middle.Dot(area) / float64(len(face))
	}
	return sum / 6
}
