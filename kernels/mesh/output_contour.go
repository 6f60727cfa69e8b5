package mesh

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// Contour is [Isosurface] as data. Its triangles face the lower values.
func (d Data) Contour(f Field, value float64) (Output, error) {
	p, m := Part{Mesh: d.Mesh}, newMaker(&d)
	if err := p.check(f); err != nil || len(d.Types) == 0 {
		return m.finish(), err
	}
	b := newBuilder(&p)
	defer b.release()
	for _, c := range b.distinct(b.crossedByValue(f, float32(value))) {
		m.addContour(m.load(c.cell), b.levels, 1, true)
	}
	return m.finish(), nil
}

// Section is [Slice] as data. Its triangles face along the normal. What lies in the plane and belongs to two cells
// comes once, from the first.
func (d Data) Section(origin, normal geom.Vec) (Output, error) {
	p, m := Part{Mesh: d.Mesh}, newMaker(&d)
	if err := p.check(); err != nil || len(d.Types) == 0 {
		return m.finish(), err
	}
	b := newBuilder(&p)
	defer b.release()
	inPlane := map[uint64]bool{}
	for _, c := range b.distinct(b.crossedByPlane(origin, normal)) {
		s, first := m.load(c.cell), len(m.Types)
		switch {
		case slices.ContainsFunc(m.corners, func(point int32) bool { return b.levels[point] < 0 }):
			m.addContour(s, b.levels, 1, false)
		case slices.ContainsFunc(m.corners, func(point int32) bool { return b.levels[point] > 0 }):
			m.addContour(s, b.levels, -1, true) // it only touches the plane, from above
		case s.form != solid:
			m.addWhole()
		}
		m.dropRepeats(first, inPlane)
	}
	return m.finish(), nil
}

// addContour adds where some levels, times a sign, are 0 in the cell in hand.
func (m *maker) addContour(s *shape, levels []float64, sign float64, facesDown bool) {
	above := func(p int32) bool { return sign*levels[p] >= 0 }
	cross := func(p, q int32) int32 { return m.crossing(p, q, sign*levels[p], sign*levels[q]) }
	switch s.form {
	case path:
		for i := 1; i < len(m.corners); i++ {
			if p, q := m.corners[i-1], m.corners[i]; above(p) != above(q) {
				m.add(dataset.Vertex, cross(p, q))
			}
		}
	case polygon, strip:
		m.sheet(s, func(p, q, r int32) {
			var ends [2]int32 // so that all lines have the higher values on one side
			for _, edge := range [3][2]int32{{p, q}, {q, r}, {r, p}} {
				if above(edge[0]) != above(edge[1]) {
					ends[bit(above(edge[1]))] = cross(edge[0], edge[1])
				}
			}
			m.addLine(ends[0], ends[1])
		})
	case solid:
		reversed := facesDown != m.insideOut(s)
		m.loop = m.loop[:0]
		for _, point := range m.corners {
			m.loop = append(m.loop, vertex{at: m.point(point), level: sign * levels[point]})
		}
		for _, edges := range m.polyhedron.contourOf(s, m.loop) {
			loop := m.ring[:0]
			for _, e := range edges {
				loop = append(loop, cross(m.corners[e.above], m.corners[e.below]))
			}
			if reversed {
				slices.Reverse(loop)
			}
			m.ring = loop
			m.triangulate(loop, m.addTriangle)
		}
	}
}

// dropRepeats drops those of the cells from first on that have no new point, and whose places have been seen.
func (m *maker) dropRepeats(first int, seen map[uint64]bool) {
	for cell := len(m.Types) - 1; cell >= first; cell-- {
		corners := m.Corners(cell)
		if int(slices.Max(corners)) >= len(m.in.Points)/3 {
			continue
		}
		hash := uint64(len(corners))
		for _, point := range corners {
			hash += m.point(point).hash()
		}
		if seen[hash] {
			m.Connectivity = slices.Delete(m.Connectivity, int(m.Offsets[cell]), int(m.Offsets[cell+1]))
			m.Types, m.From = slices.Delete(m.Types, cell, cell+1), m.From[:len(m.From)-1]
			m.Offsets = slices.Delete(m.Offsets, cell+1, cell+2)
			for later := cell + 1; later < len(m.Offsets); later++ {
				m.Offsets[later] -= int64(len(corners))
			}
		}
		seen[hash] = true
	}
}
