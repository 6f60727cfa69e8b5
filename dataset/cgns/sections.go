package cgns

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/blocks"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// The types of section whose elements differ in length.
const (
	mixed = 20
	ngon  = 22
	nface = 23
)

type elementType struct {
	dimension, nodes int
	blocks.Element
}

func as(t dataset.CellType) blocks.Element { return blocks.Element{Type: t} }

// elementTypes has the standard's types by number. Of the cubic and quartic ones, the corners are drawn.
var elementTypes = func() map[int]elementType {
	all := map[int]elementType{
		2: {0, 1, as(dataset.Vertex)}, 3: {1, 2, as(dataset.Line)}, 4: {1, 3, as(dataset.QuadraticLine)},
		5: {2, 3, as(dataset.Triangle)}, 6: {2, 6, as(dataset.QuadraticTriangle)},
		7: {2, 4, as(dataset.Quad)}, 8: {2, 8, as(dataset.QuadraticQuad)}, 9: {2, 9, as(dataset.BiquadraticQuad)},
		10: {3, 4, as(dataset.Tetrahedron)}, 11: {3, 10, as(dataset.QuadraticTetrahedron)},
		12: {3, 5, as(dataset.Pyramid)}, 13: {3, 14, as(dataset.QuadraticPyramid)}, 21: {3, 13, as(dataset.QuadraticPyramid)},
		14: {3, 6, as(dataset.Wedge)}, 15: {3, 15, blocks.Wedge15}, 16: {3, 18, blocks.Wedge18},
		17: {3, 8, as(dataset.Hexahedron)}, 18: {3, 20, blocks.Hexahedron20},
		19: {3, 27, blocks.Hexahedron20.With(dataset.TriquadraticHexahedron, 24, 22, 21, 23, 20, 25, 26)},
	}
	// Each row has the number of a linear type, and then the nodes of its higher ones, which are numbered in turn.
	number := 24
	for _, row := range [][]int{
		{3, 4}, {5, 9, 10}, {7, 12, 16}, {10, 16, 20}, {12, 21, 29, 30}, {14, 24, 38, 40}, {17, 32, 56, 64},
		{3, 5}, {5, 12, 15}, {7, 16, 25}, {10, 22, 34, 35}, {12, 29, 50, 55}, {14, 33, 66, 75}, {17, 44, 98, 125},
	} {
		for _, nodes := range row[1:] {
			all[number] = elementType{all[row[0]].dimension, nodes, all[row[0]].Element}
			number++
		}
	}
	return all
}()

// section is a range of a zone's elements, which are numbered from 1 through all its sections.
type section struct {
	*node
	kind, first, count int
}

func (w *walk) sections(z *zone) (all []section) {
	for _, n := range w.all(z.node, "Elements_t") {
		s, err := recent.Once(&n.memo, sectionKey{}, func() (section, error) {
			ends := w.integers(w.need(n, "ElementRange"), 2)
			return section{n, w.integers(n, 1)[0], ends[0], ends[1] - ends[0] + 1}, w.err
		})
		if _, known := elementTypes[s.kind]; err == nil && !known && s.kind != mixed && s.kind != ngon && s.kind != nface {
			w.fail("%s has elements of the type %d, which is not supported", n.path, s.kind)
		}
		if s.count > dataset.MaxPiece {
			w.fail("%s passes the limit of %d elements", n.path, dataset.MaxPiece)
		}
		if s.count > 0 {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b section) int { return a.first - b.first })
	return all
}

type (
	sectionKey struct{}
	raggedKey  struct{}
	runsKey    struct{}
)

// dimension is that of the section's elements, or -1 if they are mixed.
func (s section) dimension() int {
	if d, ok := map[int]int{mixed: -1, ngon: 2, nface: 3}[s.kind]; ok {
		return d
	}
	return elementTypes[s.kind].dimension
}

// ragged returns the lists of a section whose elements differ in length, with offsets that count from 1.
func (w *walk) ragged(s section) dataset.CellColumns {
	lists, _ := recent.Once(&s.memo, raggedKey{}, func() (dataset.CellColumns, error) { // the walk has the error
		stored := w.array(w.need(s.node, "ElementConnectivity"))
		lists := dataset.CellColumns{Count: s.count, Connectivity: stored.Column, Length: stored.count(), FirstIndex: 1, Shape: dataset.Polygon}
		if offsets := w.array(w.child(s.node, "ElementStartOffset")); offsets.count() == s.count+1 {
			lists.Offsets = columns.Sum(1, offsets.Column, columns.Constant(1))
		} else if w.err == nil {
			w.findOffsets(s, &lists)
		}
		return lists, w.err
	})
	return lists
}

// findOffsets passes over a section from before version 3.4, where each element starts with its type or its length.
// The lengths are then taken out, as later versions have it.
func (w *walk) findOffsets(s section, lists *dataset.CellColumns) {
	offsets, left, at := []int64{1}, 0, 0
	var bare []int32
	w.err = dataset.EachChunk(lists.Connectivity, lists.Length, func(values []int32) {
		for _, v := range values {
			switch at++; {
			case left > 0 && s.kind != mixed:
				bare, left = append(bare, v), left-1
			case left > 0:
				left--
			case len(offsets) > s.count || left < 0:
			case s.kind != mixed:
				left, offsets = int(v), append(offsets, int64(len(bare)+int(v)+1))
			default:
				left = cmp.Or(elementTypes[int(v)].nodes, -1)
				offsets = append(offsets, int64(at+left+1))
			}
		}
	})
	if left != 0 || len(offsets) != s.count+1 {
		w.fail("the file is corrupt: the connectivity of %s does not hold its %d elements", s.path, s.count)
	}
	if lists.Offsets = dataset.Memory(offsets, 1); s.kind != mixed {
		lists.Connectivity, lists.Length = dataset.Memory(bare, 1), len(bare)
	}
}

// elements returns a section's elements. Polyhedra need the other sections for their faces.
func (w *walk) elements(s section, all []section) topology.List {
	switch s.kind {
	case mixed:
		return mixedList(s, w.ragged(s))
	case ngon:
		return topology.List{Count: s.count, Read: w.ragged(s).Read}
	case nface:
		return w.polyhedra(w.ragged(s), all)
	}
	t, stored := elementTypes[s.kind], w.array(w.need(s.node, "ElementConnectivity"))
	if stored.count() < s.count*t.nodes {
		w.fail("the file is corrupt: %s has %d nodes for %d elements of %d each", s.path, stored.count(), s.count, t.nodes)
	}
	return t.List(s.count, t.nodes, stored.Column)
}

func mixedList(s section, lists dataset.CellColumns) topology.List {
	return topology.List{Count: s.count, Read: func(from, to int) (cells dataset.Cells, err error) {
		raw, err := lists.Read(from, to)
		for i := range raw.Types {
			// The type was taken for a node's number, which counts from 1.
			stored := raw.Corners(i)
			if len(stored) < 2 || elementTypes[int(stored[0])+1].nodes != len(stored)-1 {
				return cells, fmt.Errorf("element %d of %s is corrupt, or of a type that is not supported", s.first+from+i, s.path)
			}
			elementTypes[int(stored[0])+1].AppendTo(&cells, stored[1:])
		}
		return cells, err
	}}
}

func (w *walk) polyhedra(ofCells dataset.CellColumns, all []section) topology.List {
	f := dataset.FaceColumns{OfCells: ofCells, Faces: dataset.CellColumns{FirstIndex: 1}}
	var nodes, offsets []columns.Part
	for _, s := range all {
		if s.kind != ngon {
			continue
		}
		if f.FirstFace = cmp.Or(f.FirstFace, int64(s.first)); int64(s.first) != f.FirstFace+int64(f.Faces.Count) {
			w.fail("%s does not follow the other NGON_n sections in its numbers, which is not supported", s.path)
		}
		lists := w.ragged(s)
		if w.err != nil {
			return topology.List{}
		}
		nodes = append(nodes, columns.Part{Column: lists.Connectivity, Count: lists.Length})
		offsets = append(offsets, columns.Part{Column: columns.Sum(1, lists.Offsets, columns.Constant(float64(f.Faces.Length))), Count: s.count})
		f.Faces.Count, f.Faces.Length = f.Faces.Count+s.count, f.Faces.Length+lists.Length
	}
	if nodes == nil {
		w.fail("a zone has NFACE_n elements, but no NGON_n faces")
		return topology.List{}
	}
	offsets[len(offsets)-1].Count++
	f.Faces.Connectivity, f.Faces.Offsets = columns.Concatenate(nodes...), columns.Concatenate(offsets...)
	return topology.List{Count: ofCells.Count, Read: f.Read}
}

// run is some of a section's elements, counted from its first, which are of one dimension.
type run struct{ from, to, dimension int }

// runs passes over a mixed section, since it may hold the faces of the boundary among the cells.
func (w *walk) runs(z *zone, s section) []run {
	if s.kind != mixed {
		return []run{{0, s.count, s.dimension()}}
	}
	list := w.elements(s, nil)
	if w.err != nil {
		return nil
	}
	var found []run
	found, w.err = recent.Once(&s.memo, runsKey{}, func() (runs []run, err error) {
		err = blocks.EachRun(list, z.points[0], func(first int, cells dataset.Cells) {
			for i, t := range cells.Types {
				if d := dimensionOf(t); len(runs) > 0 && runs[len(runs)-1].dimension == d {
					runs[len(runs)-1].to++
				} else {
					runs = append(runs, run{first + i, first + i + 1, d})
				}
			}
		})
		return runs, err
	})
	return found
}

func dimensionOf(t dataset.CellType) int {
	switch t.Linear() {
	case dataset.Vertex:
		return 0
	case dataset.Line:
		return 1
	case dataset.Triangle, dataset.Quad:
		return 2
	}
	return 3
}

func (r run) of(list topology.List) topology.List {
	return topology.List{Count: r.to - r.from, Read: func(from, to int) (dataset.Cells, error) { return list.Read(r.from+from, r.from+to) }}
}
