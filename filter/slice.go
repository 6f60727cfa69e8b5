package filter

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Slice gives the section by the plane through Origin that is square to Normal.
const Slice Kind = "slice"

var slice = definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) {
		return cells.Data().Section(f.Origin, f.Normal)
	},
	check: func(f *Filter) error { return mesh.CheckPlane(f.Origin, f.Normal) },
	// A face in the plane belongs to two solids. A picture may show it twice, but data must have it once.
	ghosts: atLeastOneRing,
	rings:  func(dataset.Association) int { return 0 },
	misses: func(f *Filter, bounds geom.Box, _ kernels.Range) bool {
		// The kernels round the plane as the points were, and let it miss a plane of a grid by a hair.
		height, reach := f.heightOf(bounds)
		return math.Abs(height) > reach+1e-3*bounds.Diagonal()+1e-6*f.Origin.Length()
	},
	level: func(f *Filter, _ dataset.Association) (data.Level, bool) {
		return data.Level{Origin: f.Origin, Normal: f.Normal}, true
	},
	shapes: func(ctx context.Context, f *Filter, _ *data.Cells, part mesh.Part) (mesh.Geometry, error) {
		return mesh.Slice(ctx, part, f.Origin, f.Normal)
	},
}
