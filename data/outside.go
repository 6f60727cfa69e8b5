package data

import (
	"context"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Outside returns the box round the cells of a grid that have a value of a field below lo or above hi.
func (s *Step) Outside(ctx context.Context, source int, f dataset.Field, lo, hi float64) (geom.Box, error) {
	return outside.Run(ctx, s.Cluster, newBand(s.query(source, f), lo, hi))
}

func (b *band) excludes(value float32) bool { return value < b.Min || value > b.Max }

var outside = NewReduction("data.outside", func(ctx *promise.Context, part Part, q band) (geom.Box, error) {
	if d, err := readers.Get(ctx, q.Query.Set.At(part)); err == nil && d.Kind == dataset.KindAMR {
		return q.outsideLeaves(ctx, part)
	}
	loads, err := q.Query.onGrid(part).loads(ctx, q.Query.Cuts)
	if err != nil {
		return geom.Nowhere, err
	}
	found := geom.Nowhere
	err = Each(ctx, loads, func(b *Block) error {
		if s, done, err := b.surveyOnGPU(ctx, &q, 0); err != nil {
			return err
		} else if done {
			found = found.Union(boxAround(&b.samples.Grid, s.Outside))
		} else {
			found = found.Union(q.outsideIn(b.samples, b.ownSamples()))
		}
		return ctx.Err()
	})
	return found, err
}, geom.Box.Union)

// outsideIn is [Step.Outside] for a block's own samples. It looks only at the macrocells that have a value outside
// the band, and that reach beyond what it has found so far.
func (b *band) outsideIn(block *kernels.Block, own geom.Extent) geom.Box {
	macro, values := &block.Macro, block.Values.Decoder()
	found := geom.Extent{Min: own.Max, Max: own.Min} // empty, and ready to grow
	scratch := make([]kernels.Range, macro.Dims[0])
	for row := range macro.Dims[1] * macro.Dims[2] {
		j, k := row%macro.Dims[1], row/macro.Dims[1]
		for i, r := range macro.Row(j, k, scratch) {
			if b.includes(r) {
				continue
			}
			first := [3]int{own.Min[0] + i*kernels.MacroSize, own.Min[1] + j*kernels.MacroSize, own.Min[2] + k*kernels.MacroSize}
			samples := geom.Extent{Min: first, Max: first}.Grow(0, kernels.MacroSize+1).Intersect(own)
			if samples.Intersect(found) == samples {
				continue
			}
			for at := range samples.All() {
				if b.excludes(values.At(block.Offset(at[0], at[1], at[2]))) {
					found = withSample(found, at)
				}
			}
		}
	}
	if found.Min == own.Max {
		return geom.Nowhere
	}
	return boxAround(&block.Grid, found)
}

// boxAround returns the box round the cells that have some samples.
func boxAround(grid *geom.Grid, samples geom.Extent) geom.Box {
	if samples.Count() == 0 {
		return geom.Nowhere
	}
	if !grid.CellData {
		samples = samples.Grow(1, 0).Intersect(geom.Extent{Max: grid.Cells()})
	}
	return grid.Box(samples)
}

func withSample(e geom.Extent, sample [3]int) geom.Extent {
	for axis, at := range sample {
		e.Min[axis], e.Max[axis] = min(e.Min[axis], at), max(e.Max[axis], at+1)
	}
	return e
}
