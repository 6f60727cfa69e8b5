package filter

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Isosurface gives the places where Field has Value: triangles in solids, lines in sheets and dots on lines.
// Values on cells are first averaged to the points.
const Isosurface Kind = "isosurface"

var isosurface = definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) {
		return cells.Data().Contour(cells.Field(f.Field), f.Value)
	},
	check: func(f *Filter) error {
		if math.IsNaN(f.Value) || math.IsInf(f.Value, 0) {
			return fault.Inputf("the value is %v; it must be finite", f.Value)
		}
		return nil
	},
	values: func(f *Filter) (lo, hi float64) { return f.Value, f.Value },
	ghosts: func(on dataset.Association, output int) int {
		if on == dataset.OnCells { // the last ring lacks some of the cells that its points are averaged from
			return output + 1
		}
		return atLeastOneRing(on, output) // to tell a cell that repeats another
	},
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
