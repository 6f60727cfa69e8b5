package data

import (
	"math"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// ResamplingGrid returns the grid on which an even mesh is drawn as a volume, and the least width that its cells may
// have. That is the grid's spacing, but a small mesh gets a finer grid, since its cells look large.
func ResamplingGrid(bounds geom.Box, mesh dataset.Size) (grid geom.Grid, thinnest float64) {
	const perCell, perPoint, fewest, most = 16, 27, 192 * 192 * 192, 512 * 512 * 512
	size, samples := bounds.Size(), min(perCell*max(mesh.Cells, 1), perPoint*mesh.Points, most)
	grid = GridOver(bounds, max(samples, fewest))
	return grid, max(math.Cbrt(size[0]*size[1]*size[2]/float64(samples)), slices.Max(grid.Spacing[:]))
}

// GridOver returns a uniform grid of about so many samples that fills a solid box.
func GridOver(bounds geom.Box, samples int) geom.Grid {
	const longest = 2048
	size := bounds.Size()
	spacing := max(math.Cbrt(size[0]*size[1]*size[2]/float64(samples)), slices.Max(size[:])/longest)
	grid := geom.Grid{Origin: bounds.Min}
	for axis, side := range size {
		steps := math.Ceil(side / spacing)
		grid.Dims[axis], grid.Spacing[axis] = int(steps)+1, side/steps
	}
	return grid
}

// resample fills some samples of the grid from the mesh's patches that follow it.
func (f *GridField) resample(ctx *promise.Context, stored geom.Extent, dst []float32) error {
	h, err := f.Mesh.holding()
	if err != nil {
		return err
	}
	for i := range dst {
		dst[i] = nan
	}
	var overlap sync.Mutex // neighbours write the same values to each other's ghosts
	patches := h.patches()
	if err := h.intact(); err != nil {
		return err
	}
	return inParallel(ctx, len(patches), func(i int) error {
		defer CollectGarbage(ctx)
		own := f.Onto.Stored(h.partition.Cells[patches[i]]).Intersect(stored)
		if own.Count() == 0 {
			return nil
		}
		c, err := h.join(patches[i], stars)
		if err != nil {
			return err
		}
		defer c.Release()
		values, width := make([]float32, own.Count()), own.Dims()[0]
		if err := mesh.Resample(ctx, c.Part(f.Field, f.Threshold), f.Onto, own, values, 1); err != nil {
			return err
		}
		overlap.Lock()
		defer overlap.Unlock()
		rows := own
		rows.Max[0] = rows.Min[0] + 1
		for first := range rows.All() {
			copy(dst[stored.Index(first):][:width], values[own.Index(first):])
		}
		return nil
	})
}
