package exodus

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/blocks"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// sides has the corners of each shape's sides, in the order in which Exodus numbers them.
var sides = map[dataset.CellType][][]int{
	dataset.Triangle:    {{0, 1}, {1, 2}, {2, 0}},
	dataset.Quad:        {{0, 1}, {1, 2}, {2, 3}, {3, 0}},
	dataset.Tetrahedron: {{0, 1, 3}, {1, 2, 3}, {0, 3, 2}, {0, 2, 1}},
	dataset.Pyramid:     {{0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {0, 4, 3}, {0, 3, 2, 1}},
	dataset.Wedge:       {{0, 1, 4, 3}, {1, 2, 5, 4}, {0, 3, 5, 2}, {0, 2, 1}, {3, 4, 5}},
	dataset.Hexahedron:  {{0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {0, 4, 7, 3}, {0, 3, 2, 1}, {4, 5, 6, 7}},
}

// edges has the ends of each shape's edges, in the order of their nodes in a quadratic cell.
var edges = map[dataset.CellType][][2]int{
	dataset.Triangle:    {{0, 1}, {1, 2}, {0, 2}},
	dataset.Quad:        {{0, 1}, {1, 2}, {2, 3}, {0, 3}},
	dataset.Tetrahedron: {{0, 1}, {1, 2}, {0, 2}, {0, 3}, {1, 3}, {2, 3}},
	dataset.Pyramid:     {{0, 1}, {1, 2}, {2, 3}, {0, 3}, {0, 4}, {1, 4}, {2, 4}, {3, 4}},
	dataset.Wedge:       {{0, 1}, {1, 2}, {0, 2}, {3, 4}, {4, 5}, {3, 5}, {0, 3}, {1, 4}, {2, 5}},
	dataset.Hexahedron:  {{0, 1}, {1, 2}, {2, 3}, {0, 3}, {4, 5}, {5, 6}, {6, 7}, {4, 7}, {0, 4}, {1, 5}, {2, 6}, {3, 7}},
}

// centres has the node within each side, for the cells that have such.
var centres = map[dataset.CellType][]int{
	dataset.TriquadraticHexahedron: {22, 21, 23, 20, 24, 25}, dataset.BiquadraticQuadraticWedge: {15, 16, 17},
}

// sideTypes has the type of a side by its corners and its nodes.
var sideTypes = map[[2]int]dataset.CellType{
	{2, 2}: dataset.Line, {2, 3}: dataset.QuadraticLine, {3, 3}: dataset.Triangle, {3, 6}: dataset.QuadraticTriangle,
	{4, 4}: dataset.Quad, {4, 8}: dataset.QuadraticQuad, {4, 9}: dataset.BiquadraticQuad,
}

// appendSide adds a cell's side, which is counted from 0, and reports whether there is one. A shell's first two are its
// faces, and its edges follow.
func appendSide(to *dataset.Cells, t dataset.CellType, points []int32, side int, isShell bool) bool {
	shape := t.Linear()
	if isShell {
		side -= 2
	}
	switch {
	case side < 0 || shape == dataset.Line || shape == dataset.Vertex:
		to.Append(t, points)
		return true
	case shape == dataset.Polygon && side < len(points):
		to.Append(dataset.Line, []int32{points[side], points[(side+1)%len(points)]})
		return true
	case shape == dataset.Polyhedron:
		for _, face := range dataset.Faces(points) {
			if side--; side < 0 {
				to.Append(dataset.Polygon, face)
				return true
			}
		}
	}
	if side >= len(sides[shape]) {
		return false
	}
	corners := sides[shape][side]
	nodes := slices.Clone(corners)
	for k, a := range corners {
		b := corners[(k+1)%len(corners)]
		if len(points) >= shape.Points()+len(edges[shape]) && (len(corners) > 2 || k == 0) {
			nodes = append(nodes, shape.Points()+slices.Index(edges[shape], [2]int{min(a, b), max(a, b)}))
		}
	}
	if side < len(centres[t]) {
		nodes = append(nodes, centres[t][side])
	}
	blocks.Element{Type: sideTypes[[2]int{len(corners), len(nodes)}], Order: nodes}.AppendTo(to, points)
	return true
}

// sideSet is the sides of a set, in the order of their elements.
type sideSet struct {
	cells dataset.Cells
	// places has each side's place in the set, and elements its element among all of the file's.
	places, elements []int
}

type sidesKey *entity

func (f *file) sidesOf(set *entity) (*sideSet, error) {
	return recent.Once(&f.Memo, sidesKey(set), func() (*sideSet, error) {
		elements, err := f.integers(fmt.Sprint("elem_ss", set.number), set.count)
		numbers, sideErr := f.integers(fmt.Sprint("side_ss", set.number), set.count)
		if err = cmp.Or(err, sideErr); err != nil {
			return nil, err
		}
		s := &sideSet{}
		for i := range elements {
			s.places = append(s.places, i)
		}
		slices.SortStableFunc(s.places, func(a, b int) int { return cmp.Compare(elements[a], elements[b]) })
		for _, place := range s.places {
			s.elements = append(s.elements, int(elements[place])-1)
		}
		all := f.blocks()
		block, end := -1, 0
		return s, blocks.Select(f.allCells(), s.elements, func(k int, t dataset.CellType, points []int32) error {
			for s.elements[k] >= end {
				block++
				end += all[block].count
			}
			isShell := all[block].stem() == "SHE" || all[block].stem() == "TRI" && f.Length("num_dim") == 3
			if side := int(numbers[s.places[k]]); side < 1 || !appendSide(&s.cells, t, points, side-1, isShell) {
				return fmt.Errorf("the file is corrupt: %s names side %d of an element of the type %s", set.name, side, all[block].about)
			}
			return nil
		})
	})
}

// blocks returns the blocks that have elements in this file.
func (f *file) blocks() []*entity {
	return slices.DeleteFunc(slices.Clone(f.entities), func(e *entity) bool { return e.class != elementBlocks || e.count == 0 })
}

// allCells returns the elements of all blocks. A block that is not supported matters only if it is read from.
func (f *file) allCells() topology.List {
	var lists []topology.List
	for _, block := range f.blocks() {
		lists = append(lists, topology.List{Count: block.count, Read: func(from, to int) (dataset.Cells, error) {
			list, err := f.cellsOf(block)
			if err != nil {
				return dataset.Cells{}, err
			}
			return list.Read(from, to)
		}})
	}
	return topology.Join(lists)
}
