package filter

import (
	"context"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Isosurface gives the places where Field has Value.
const Isosurface Kind = "isosurface"

var isosurface = definition{
	// Normals depend on the cells around a patch's own, and cell values are averaged from those around them.
	rings: func(on dataset.Association) int {
		if on == dataset.OnCells {
			return 2
		}
		return 1
	},
	misses: func(f *Filter, _ geom.Box, values kernels.Range) bool {
		return float32(f.Value) < values.Min || float32(f.Value) > values.Max
	},
	level: func(f *Filter, on dataset.Association) (data.Level, bool) {
		return data.Level{Field: f.Field, Value: f.Value}, on == dataset.OnPoints
	},
	shapes: func(ctx context.Context, f *Filter, cells *data.Cells, part mesh.Part) (mesh.Geometry, error) {
		return mesh.Isosurface(ctx, part, cells.Field(f.Field), f.Value)
	},
}
