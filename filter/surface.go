package filter

import (
	"context"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Surface gives the faces that belong to only one solid, and all cells that are not solids.
const Surface Kind = "surface"

var surface = definition{
	apply:     func(_ *Filter, cells *data.Cells) (mesh.Output, error) { return cells.Data().Boundary() },
	ghosts:    atLeastOneRing,
	outerOnly: true,
	rings:     func(dataset.Association) int { return 1 },
	level:     func(*Filter, dataset.Association) (data.Level, bool) { return data.Level{Outer: true}, true },
	shapes: func(ctx context.Context, _ *Filter, _ *data.Cells, part mesh.Part) (mesh.Geometry, error) {
		return mesh.Surface(ctx, part)
	},
}
