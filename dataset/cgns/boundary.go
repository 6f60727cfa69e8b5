package cgns

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/blocks"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// boundary is some elements or points of an unstructured zone: those in list, or else a range.
type boundary struct {
	*node
	list         *node
	first, count int
	onPoints     bool
}

func (w *walk) boundary(condition *node) (b boundary, ok bool) {
	b.node = condition
	set := cmp.Or(w.child(condition, "ElementList"), w.child(condition, "ElementRange"))
	if set == nil {
		set, b.onPoints = cmp.Or(w.child(condition, "PointList"), w.child(condition, "PointRange")), w.location(condition) == atVertices
	}
	if b.count = w.array(set).count(); b.count == 2 && set.label == "IndexRange_t" {
		ends := w.integers(set, 2)
		b.first, b.count = ends[0], ends[1]-ends[0]+1
	} else {
		b.list = set
	}
	return b, b.count > 0 && b.count <= maxWhole
}

// numbers returns those of the boundary's elements or points, rising.
func (w *walk) numbers(b boundary) (all []int) {
	if b.list != nil {
		all = w.integers(b.list, b.count)
		slices.Sort(all)
		return slices.Compact(all)
	}
	for i := range min(b.count, maxWhole) {
		all = append(all, b.first+i)
	}
	return all
}

// faces returns a boundary's elements. One that is given by points has the faces that touch no other point, or failing
// any, a vertex for each.
func (w *walk) faces(z *zone, b boundary) (faces dataset.Cells) {
	all, numbers := w.sections(z), w.numbers(b)
	has := func(number int) bool {
		_, found := slices.BinarySearch(numbers, number)
		return found
	}
	for _, s := range all {
		var indices []int
		if !b.onPoints {
			from, _ := slices.BinarySearch(numbers, s.first)
			for _, number := range numbers[from:] {
				if number < s.first+s.count {
					indices = append(indices, number-s.first)
				}
			}
		} else {
			for _, r := range w.runs(z, s) {
				for i := r.from; i < r.to && r.dimension == z.base.dimension-1; i++ {
					indices = append(indices, i)
				}
			}
		}
		if list := w.elements(s, all); w.err == nil {
			w.err = blocks.Select(list, indices, func(_ int, t dataset.CellType, points []int32) error {
				if !b.onPoints || !slices.ContainsFunc(points, func(point int32) bool { return !has(int(point) + 1) }) {
					faces.Append(t, points)
				}
				return nil
			})
		}
	}
	if b.onPoints && len(faces.Types) == 0 {
		for _, number := range numbers {
			faces.Append(dataset.Vertex, []int32{int32(min(number-1, dataset.MaxPiece))})
		}
	} else if !b.onPoints && len(faces.Types) != len(numbers) {
		w.fail("the file is corrupt: %s names elements that its zone lacks", b.path)
	}
	return faces
}

// surface is a boundary's faces, which do not change.
type surface struct {
	faces dataset.Cells
	used  *blocks.Subset
	// parents finds the cell behind each face.
	parents func() ([]int, error)
}

type surfaceKey struct{}

// patch returns a boundary, whose faces show the values of the cells behind them.
func (w *walk) patch(z *zone, b boundary) *dataset.Data {
	m, onCells := w.mesh(z)
	cells := w.cells(z)
	s, _ := recent.Once(&b.memo, surfaceKey{}, func() (s surface, _ error) { // the walk has the error
		s.faces = w.faces(z, b)
		if whole := (blocks.Mesh{Nodes: m.Nodes, Blocks: []blocks.Block{{List: blocks.InMemory(s.faces)}}}); w.err == nil {
			s.used, w.err = whole.UsedNodes()
		}
		s.parents = sync.OnceValues(func() ([]int, error) { return parentsOf(s.faces, cells, z.points[0]) })
		return s, w.err
	})
	if w.err != nil {
		return nil
	}
	for i, v := range onCells {
		onCells[i].Open = func() (dataset.Bytes, error) {
			parents, err := s.parents()
			if err != nil {
				return nil, err
			}
			return columns.Pick(v.Column, parents).Open()
		}
	}
	m.Blocks = []blocks.Block{{List: blocks.InMemory(s.faces), Variables: onCells}}
	m.Compact(s.used)
	return w.data(m)
}

// parentsOf passes over the cells, to find one for each face that has all its points.
func parentsOf(faces dataset.Cells, cells topology.List, nodes int) ([]int, error) {
	parents, startingAt, starts := slices.Repeat([]int{-1}, len(faces.Types)), map[int32][]int{}, make([]bool, nodes)
	for face := range faces.Types {
		if points := faces.Corners(face); len(points) > 0 {
			startingAt[points[0]], starts[points[0]] = append(startingAt[points[0]], face), true
		}
	}
	err := blocks.EachRun(cells, nodes, func(first int, run dataset.Cells) {
		for cell := range run.Types {
			points := run.Corners(cell)
			for _, point := range points {
				if !starts[point] {
					continue
				}
				for _, face := range startingAt[point] {
					if parents[face] < 0 && !slices.ContainsFunc(faces.Corners(face), func(p int32) bool { return !slices.Contains(points, p) }) {
						parents[face] = first + cell
					}
				}
			}
		}
	})
	if err == nil && slices.Contains(parents, -1) {
		err = errors.New("a face of the boundary belongs to no cell, so it has no values of cells; show a field of the points")
	}
	return parents, err
}
