package data

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Outside returns the box round the cells of a grid that have a value of a field below lo or above hi.
func (s *Step) Outside(ctx context.Context, source int, f dataset.Field, lo, hi float64) (geom.Box, error) {
	return outside.Run(ctx, s.Cluster, newBand(s.query(source, f), lo, hi))
}

func (b *band) excludes(value float32) bool { return value < b.Min || value > b.Max }

var outside = NewReduction("data.outside", func(ctx *promise.Context, part Part, q band) (geom.Box, error) {
	loads, err := q.Query.onGrid(part).loads(ctx, q.Query.Cuts)
	if err != nil {
		return geom.Nowhere, err
	}
	found := slices.Repeat([]geom.Box{geom.Nowhere}, ctx.Threads())
	err = Each(ctx, loads, func(b *Block) error {
		grid := &b.samples.Grid
		return b.eachRow(ctx, func(worker int, start [3]int, row []float32) {
			first, last := slices.IndexFunc(row, q.excludes), len(row)-1
			if first < 0 {
				return
			}
			for !q.excludes(row[last]) {
				last--
			}
			touched := geom.Extent{Min: start, Max: start}.Grow(0, 1)
			touched.Min[0], touched.Max[0] = start[0]+first, start[0]+last+1
			if !grid.CellData {
				touched = touched.Grow(1, 0).Intersect(geom.Extent{Max: grid.Cells()})
			}
			found[worker] = found[worker].Union(grid.Box(touched))
		})
	})
	return geom.Union(found...), err
}, geom.Box.Union)
