package mesh

import (
	"math"
	"slices"
)

// places numbers the distinct places of points, from 1.
type places map[[3]uint32]int32

func placeKey(p Point) (key [3]uint32) {
	for axis, x := range p {
		if x != 0 { // -0 is at the same place as 0
			key[axis] = math.Float32bits(x)
		}
	}
	return key
}

func (known places) add(p Point) int32 {
	key := placeKey(p)
	place, ok := known[key]
	if !ok {
		place = int32(len(known) + 1)
		known[key] = place
	}
	return place
}

// welder gives a mesh's points the numbers of their places.
type welder struct {
	mesh  *Mesh
	known places
	place []int32 // of each point; 0 until it is met
}

func newWelder(m *Mesh) *welder {
	return &welder{m, places{}, make([]int32, len(m.Points)/3)}
}

func (w *welder) add(cells []int32) {
	for _, cell := range cells {
		for _, i := range w.mesh.Corners(int(cell)) {
			if w.place[i] == 0 {
				w.place[i] = w.known.add(w.mesh.point(i))
			}
		}
	}
}

// neighbourhood lists, in order, the kept cells that want accepts and that are
// owned or touch such a cell. The welder has met all their points.
func (p *Part) neighbourhood(want func(cell int) bool) ([]int32, *welder) {
	w := newWelder(&p.Mesh)
	cells := p.pick(func(cell int) bool { return p.owns(cell) && want(cell) })
	w.add(cells)
	if p.Owns == nil {
		return cells, w
	}
	for i, place := range w.place {
		if place == 0 {
			w.place[i] = w.known[placeKey(p.point(int32(i)))]
		}
	}
	cells = p.pick(func(cell int) bool {
		return slices.ContainsFunc(p.Corners(cell), func(i int32) bool { return w.place[i] != 0 }) && want(cell)
	})
	w.add(cells)
	return cells, w
}

// toPoints gives each place the mean of the cells around it, NaN aside.
func (m *Mesh) toPoints(cellValues []float32) []float32 {
	var cells []int32
	for cell, v := range cellValues {
		if finite(float64(v)) {
			cells = append(cells, int32(cell))
		}
	}
	w := newWelder(m)
	w.add(cells)
	sums, counts := make([]float64, len(w.known)+1), make([]int32, len(w.known)+1)
	for _, cell := range cells {
		for _, i := range m.Corners(int(cell)) {
			sums[w.place[i]] += float64(cellValues[cell])
			counts[w.place[i]]++
		}
	}
	values := make([]float32, len(w.place))
	for i, place := range w.place {
		values[i] = float32(sums[place] / float64(counts[place]))
	}
	return values
}
