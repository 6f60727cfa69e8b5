// Package topology builds the cells of structured grids and of VTK's polygonal data.
package topology

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// List is some cells, and the way to read a range of them.
type List struct {
	Count int
	Read  func(from, to int) (dataset.Cells, error)
}

// PolyShapes is the types of the vertices, lines, polygons and strips of polygonal data, in the order that its cell
// arrays follow.
var PolyShapes = [...]dataset.CellType{dataset.PolyVertex, dataset.PolyLine, dataset.Polygon, dataset.TriangleStrip}

// Join returns the cells of the lists, one list after another.
func Join(lists []List) (all List) {
	for _, list := range lists {
		all.Count += list.Count
	}
	all.Read = func(from, to int) (dataset.Cells, error) {
		cells := dataset.Cells{Offsets: []int64{0}}
		for _, list := range lists {
			if first, end := max(from, 0), min(to, list.Count); first < end {
				more, err := list.Read(first, end)
				if err != nil {
					return cells, err
				}
				cells = appendCells(cells, more)
			}
			from, to = from-list.Count, to-list.Count
		}
		return cells, nil
	}
	return all
}

func appendCells(cells, more dataset.Cells) dataset.Cells {
	if len(cells.Types) == 0 {
		return more
	}
	for _, end := range more.Offsets[1:] {
		cells.Offsets = append(cells.Offsets, int64(len(cells.Connectivity))+end)
	}
	cells.Types, cells.Connectivity = append(cells.Types, more.Types...), append(cells.Connectivity, more.Connectivity...)
	return cells
}

// OnlyVertices reports whether a mesh with these cell types is really particles.
// It reads them only if their number suggests so, and only as far as the first that is no vertex.
func OnlyVertices(size dataset.Size, types dataset.Column) (bool, error) {
	if size.Cells > 1 && size.Cells != size.Points {
		return false, nil
	}
	buffer := make([]dataset.CellType, min(size.Cells, 1<<18))
	for from := 0; from < size.Cells; from += len(buffer) {
		run := buffer[:min(len(buffer), size.Cells-from)]
		if err := dataset.ReadIndices(types, from, 0, run); err != nil {
			return false, err
		}
		if slices.ContainsFunc(run, func(t dataset.CellType) bool { return t != dataset.Vertex && t != dataset.PolyVertex }) {
			return false, nil
		}
	}
	return true, nil
}

// Coordinates reads a rectilinear grid's positions along an axis.
func Coordinates(c dataset.Column, count int) ([]float64, error) {
	if c.Components != 1 {
		return nil, fmt.Errorf("coordinates have %d components, not 1", c.Components)
	}
	return dataset.ReadColumn[float64](c, count)
}
