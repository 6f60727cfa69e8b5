package insitu

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// withPolyhedra reads cells whose polyhedra are streams of faces, as a simulation publishes them.
func withPolyhedra(c dataset.CellColumns) func(from, to int) (dataset.Cells, error) {
	return func(from, to int) (dataset.Cells, error) {
		cells, err := c.Read(from, to)
		if err != nil || !slices.Contains(cells.Types, dataset.Polyhedron) {
			return cells, err
		}
		// Reading took the first index off the counts too.
		for cell, kind := range cells.Types {
			stream := cells.Corners(cell)
			for at := 0; kind == dataset.Polyhedron && at < len(stream); at++ {
				if stream[at] += int32(c.FirstIndex); at > 0 {
					at += max(int(stream[at]), 0)
				}
			}
		}
		return cells.ParseFaceStreams(from)
	}
}
