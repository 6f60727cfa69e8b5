package render

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

type resampleKey struct {
	Mesh   meshKey
	Grid   geom.Grid
	Field  dataset.Field
	Filter filter
}

func (k resampleKey) owner() stepID { return k.Mesh.owner() }

var resampled = newStepNeed("render.resampled", func(ctx *promise.Context, k resampleKey) (*block, error) {
	part, err := k.Mesh.part(ctx, k.Field, k.Filter)
	if err != nil {
		return nil, err
	}
	grid := recentre(k.Grid, Vec3{}) // a copy, since the block outlives the key's arrays
	return newBlock(ctx, k.Mesh.Input.Part, grid, func(stored geom.Extent, dst []float32) (dataset.Range, error) {
		return dataset.Range{}, mesh.Resample(ctx, part, grid, stored, dst, ctx.Threads())
	})
})

// resamplingGrid returns the grid on which a mesh is drawn as a volume: some
// samples for each cell, within limits, and about as far apart along each axis.
func resamplingGrid(bounds Box, cells int) geom.Grid {
	const perCell, fewest, most, longest = 16, 192 * 192 * 192, 512 * 512 * 512, 2048
	size, volume := bounds.Max.Sub(bounds.Min), 1.0
	for _, side := range size {
		volume *= side
	}
	samples := float64(min(max(perCell*cells, fewest), most))
	spacing := max(math.Cbrt(volume/samples), slices.Max(size[:])/longest)
	grid := geom.Grid{Origin: bounds.Min}
	for axis, side := range size {
		steps := math.Ceil(side / spacing)
		grid.Dims[axis], grid.Spacing[axis] = int(steps)+1, side/steps
	}
	return grid
}
