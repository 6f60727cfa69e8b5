// Package topology builds the cells of VTK's structured grids and polygonal data, for both of its file formats.
package topology

import (
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
)

// Lattice returns the cells between the points of a structured grid.
func Lattice(dims [3]int) dataset.Cells {
	// Each axis that has length doubles the corners. Reversing the first doubling goes round a face, as VTK does.
	corners, thick := []int{0}, 0
	for a, stride := range [3]int{1, dims[0], dims[0] * dims[1]} {
		if dims[a] == 1 {
			continue
		}
		thick++
		for _, c := range corners {
			corners = append(corners, c+stride)
		}
		if thick == 2 {
			corners[2], corners[3] = corners[3], corners[2]
		}
	}
	shape := [...]dataset.CellType{dataset.Vertex, dataset.Line, dataset.Quad, dataset.Hexahedron}[thick]
	n := dataset.Box{Max: dims}.Samples(dataset.OnCells).Max
	cells := dataset.Cells{Offsets: []int64{0}}
	for i := range n[0] * n[1] * n[2] {
		first := i%n[0] + dims[0]*(i/n[0]%n[1]+dims[1]*(i/n[0]/n[1]))
		for _, c := range corners {
			cells.Connectivity = append(cells.Connectivity, int32(first+c))
		}
		cells.Types, cells.Offsets = append(cells.Types, shape), append(cells.Offsets, int64(len(cells.Connectivity)))
	}
	return cells
}

// PolyTypes is the type of the cells in each list of polygonal data, in the order that cell arrays follow.
var PolyTypes = [...]dataset.CellType{dataset.PolyVertex, dataset.PolyLine, dataset.Polygon, dataset.TriangleStrip}

// JoinPolys joins the untyped lists of polygonal data, given in the order of PolyTypes.
func JoinPolys(lists [len(PolyTypes)]dataset.Cells) dataset.Cells {
	all := dataset.Cells{Offsets: []int64{0}}
	for k, list := range lists {
		for i := 1; i < len(list.Offsets); i++ {
			all.Types = append(all.Types, PolyTypes[k])
			all.Offsets = append(all.Offsets, int64(len(all.Connectivity))+list.Offsets[i])
		}
		all.Connectivity = append(all.Connectivity, list.Connectivity...)
	}
	return all
}

// Read returns a column of point numbers or cell types, refusing any that T does not hold.
func Read[T int32 | dataset.CellType](c dataset.Column, count int) ([]T, error) {
	wide, err := dataset.ReadColumn[float64](c, count)
	out := make([]T, len(wide))
	for i, v := range wide {
		if out[i] = T(v); float64(out[i]) != v || math.Signbit(v) {
			return nil, fmt.Errorf("the cells are corrupt: %g is not a point number or a cell type", v)
		}
	}
	return out, err
}

// OnlyVertices reports whether a mesh with these cell types is really particles.
// It reads them only if their number suggests so.
func OnlyVertices(size dataset.Size, types dataset.Column) (bool, error) {
	if size.Cells > 1 && size.Cells != size.Points {
		return false, nil
	}
	all, err := Read[dataset.CellType](types, size.Cells)
	for _, t := range all {
		if t != dataset.Vertex && t != dataset.PolyVertex {
			return false, nil
		}
	}
	return true, err
}

// Coordinates reads a rectilinear grid's positions along an axis.
func Coordinates(c dataset.Column, count int) ([]float64, error) {
	if c.Components != 1 {
		return nil, fmt.Errorf("coordinates have %d components, not 1", c.Components)
	}
	return dataset.ReadColumn[float64](c, count)
}
