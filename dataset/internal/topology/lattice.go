package topology

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// lattice returns the cells [from, to) between the points of a structured grid.
func lattice(dims [3]int, from, to int) dataset.Cells {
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
	cells := dataset.Cells{
		Types:        slices.Repeat([]dataset.CellType{shape}, to-from),
		Offsets:      make([]int64, to-from+1),
		Connectivity: make([]int32, (to-from)*len(corners)),
	}
	for i := range cells.Offsets {
		cells.Offsets[i] = int64(i * len(corners))
	}
	points, rest := dataset.Box{Max: dims}, cells.Connectivity
	for start, length := range points.Cells().Rows(from, to) {
		first := points.Index(start)
		for i := range length {
			for k, c := range corners {
				rest[k] = int32(first + i + c)
			}
			rest = rest[len(corners):]
		}
	}
	return cells
}

// LatticeOf returns the size of the structured grid over a box of points, and its Content.Cells.
func LatticeOf(points dataset.Box) (dataset.Size, func(from, to int) (dataset.Cells, error), error) {
	if points.Count() > dataset.MaxPiece {
		return dataset.Size{}, nil, fmt.Errorf("a piece passes the limit of %d points", dataset.MaxPiece)
	}
	return dataset.SizeOf(points), func(from, to int) (dataset.Cells, error) { return lattice(points.Dims(), from, to), nil }, nil
}

// Orient is Header.Orient, except that a volume that is too thin to resample becomes a mesh.
func Orient(volume *dataset.Data, directions [3][3]float64) (*dataset.Data, error) {
	err := volume.Orient(directions)
	if errors.Is(err, dataset.ErrThin) {
		return Mesh(volume)
	}
	return volume, err
}

// Mesh returns a volume as a mesh of the same pieces.
func Mesh(volume *dataset.Data) (*dataset.Data, error) {
	mesh := &dataset.Data{Header: volume.Header}
	mesh.Kind, mesh.Grid, mesh.Axes, mesh.Oblique = dataset.KindMesh, dataset.Grid{}, nil, nil
	for _, piece := range volume.Pieces {
		stored, err := piece.Load()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(stored.Columns, func(c dataset.Column) bool { return c.Transposed }) {
			return nil, errors.New("an array in Fortran order cannot be joined with a mesh or another grid; save it in C order")
		}
		if stored.Extent != nil {
			piece.Extent = *stored.Extent
		}
		size, cells, err := LatticeOf(piece.Extent)
		if err != nil {
			return nil, err
		}
		points := dataset.Computed(GridSource, 3, func() dataset.Tuples { return gridPoints{&volume.Header, piece.Extent} })
		mesh.Sizes = append(mesh.Sizes, size)
		mesh.Pieces = append(mesh.Pieces, dataset.Piece{Load: dataset.Ready(&dataset.Content{Columns: stored.Columns, Points: points, Cells: cells})})
	}
	return mesh, nil
}

// GridSource stands for a file's name in errors about values that are computed from a grid.
const GridSource = "a structured grid"

// gridPoints computes the positions of a box of a volume's points.
type gridPoints struct {
	volume *dataset.Header
	box    dataset.Box
}

func (g gridPoints) Read(first int, dst []float64) error {
	for ijk, length := range g.box.Rows(first, first+len(dst)/3) {
		for range length {
			*(*[3]float64)(dst) = g.volume.Point(ijk)
			dst = dst[3:]
			ijk[0]++
		}
	}
	return nil
}

func (gridPoints) Close() {}
