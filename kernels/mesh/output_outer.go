package mesh

import "github.com/oriel-hpc/oriel/dataset"

// Boundary is [Surface] as data. Its faces are not split, and look outwards.
func (d Data) Boundary() (Output, error) {
	p, m := Part{Mesh: d.Mesh}, newMaker(&d)
	if err := p.check(); err != nil || len(d.Types) == 0 {
		return m.finish(), err
	}
	b := newBuilder(&p)
	defer b.release()
	var loop []int32
	for _, c := range b.outerCells() {
		s := m.load(c.cell)
		if s.form != solid {
			m.addWhole()
			continue
		}
		reversed := m.insideOut(s)
		for i, face := range s.faces {
			if !b.isOuter(&c, i) {
				continue
			}
			switch loop = m.face(loop, face, reversed); {
			case len(loop) == 3:
				m.add(dataset.Triangle, loop...)
			case len(loop) == 4:
				m.add(dataset.Quad, loop...)
			case len(loop) > 4:
				m.add(dataset.Polygon, loop...)
			}
		}
	}
	return m.finish(), nil
}
