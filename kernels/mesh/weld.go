package mesh

import (
	"hash/maphash"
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
	seed  maphash.Seed
	place []int32 // of each point; 0 until it is met
}

func newWelder(m *Mesh) *welder {
	return &welder{m, places{}, maphash.MakeSeed(), make([]int32, len(m.Points)/3)}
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

// cellKey names a cell by its type and places, in any order.
type cellKey struct {
	hash        uint64
	least, kind int32
}

// distinct drops, in place, each cell that repeats an earlier one, as a ghost
// repeats its twin. It tells repeat of each.
func (w *welder) distinct(cells []int32, repeat func(first, again int32)) []int32 {
	seen := make(map[cellKey]int32, len(cells))
	return slices.DeleteFunc(cells, func(cell int32) bool {
		key := cellKey{least: math.MaxInt32, kind: int32(w.mesh.Types[cell])}
		if form := shapes[key.kind].form; form != solid && form != polygon {
			return false
		}
		for _, i := range w.mesh.Corners(int(cell)) {
			key.hash, key.least = key.hash+maphash.Comparable(w.seed, w.place[i]), min(key.least, w.place[i])
		}
		first, repeated := seen[key]
		if repeated {
			repeat(first, cell)
		} else {
			seen[key] = cell
		}
		return repeated
	})
}

// neighbourhood lists, in order and each once, the kept cells that want accepts
// and that are owned or touch such a cell. The welder has met all their points.
func (b *builder) neighbourhood(want func(cell int) bool) ([]int32, *welder) {
	w := newWelder(&b.Mesh)
	cells := b.pick(func(cell int) bool { return b.owns(cell) && want(cell) })
	w.add(cells)
	if len(cells) < len(b.Types) && b.Owns != nil {
		for i, place := range w.place {
			if place == 0 {
				w.place[i] = w.known[placeKey(b.point(int32(i)))]
			}
		}
		cells = b.pick(func(cell int) bool {
			return slices.ContainsFunc(b.Corners(cell), func(i int32) bool { return w.place[i] != 0 }) && want(cell)
		})
		w.add(cells)
	}
	b.standsFor = map[int]int{}
	return w.distinct(cells, func(first, again int32) {
		if _, taken := b.standsFor[int(first)]; !taken && !b.owns(int(first)) && b.owns(int(again)) {
			b.standsFor[int(first)] = int(again)
		}
	}), w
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
	for _, cell := range w.distinct(cells, func(_, _ int32) {}) {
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
