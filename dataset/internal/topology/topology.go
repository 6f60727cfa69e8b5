// Package topology builds the cells of VTK's structured grids and polygonal data, for both of its file formats.
package topology

import (
	"cmp"
	"errors"
	"fmt"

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

// PolyLists reads the vertices, lines, polygons and strips of polygonal data, which is the order that its
// cell arrays follow. The cells that they return have no types yet.
type PolyLists [4]func() (dataset.Cells, error)

// Join reads all the lists as one.
func (lists PolyLists) Join() (dataset.Cells, error) {
	all := dataset.Cells{Offsets: []int64{0}}
	for k, shape := range [...]dataset.CellType{dataset.PolyVertex, dataset.PolyLine, dataset.Polygon, dataset.TriangleStrip} {
		list, err := lists[k]()
		if err != nil {
			return all, err
		}
		if list.Offsets[0] != 0 || list.Offsets[len(list.Offsets)-1] != int64(len(list.Connectivity)) {
			return all, errors.New("the cells are corrupt: their offsets do not span their connectivity")
		}
		for _, end := range list.Offsets[1:] {
			all.Types, all.Offsets = append(all.Types, shape), append(all.Offsets, int64(len(all.Connectivity))+end)
		}
		all.Connectivity = append(all.Connectivity, list.Connectivity...)
	}
	return all, nil
}

// Read returns a column of point numbers or cell types, refusing any that T does not hold.
func Read[T int32 | dataset.CellType](c dataset.Column, count int) ([]T, error) {
	all := make([]T, 0, count)
	var corrupt error
	err := dataset.EachChunk(c, count, func(values []float64) {
		for _, v := range values {
			if all = append(all, T(v)); corrupt == nil && (float64(T(v)) != v || v < 0) {
				corrupt = fmt.Errorf("the cells are corrupt: %g is not a point number or a cell type", v)
			}
		}
	})
	return all, cmp.Or(err, corrupt)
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
