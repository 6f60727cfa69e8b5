package render

import (
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/render/internal/hugepage"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// block is a part's samples of one field on a grid.
type block struct {
	*kernels.Block
	rounded dataset.Range
	memory  hugepage.Floats
}

func (b *block) Close() error {
	device.Release(b.Values.Bytes)
	return b.memory.Free()
}

// newBlock makes the part's block of a grid, with the values that fill gives it.
func newBlock(ctx *promise.Context, part Part, grid geom.Grid, fill func(geom.Extent, []float32) (dataset.Range, error)) (*block, error) {
	if err := checkBudget(ctx, part, grid); err != nil {
		return nil, err
	}
	owned := part.cells(&grid)
	stored := grid.Stored(owned)
	memory, err := hugepage.New(stored.Count())
	if err != nil {
		return nil, err
	}
	b := &block{memory: memory}
	if b.rounded, err = fill(stored, memory.Values); err == nil {
		b.Block, err = kernels.NewBlock(ctx, grid, owned, kernels.SamplesOf(memory.Values), ctx.Threads())
	}
	if err != nil {
		return nil, errors.Join(err, memory.Free())
	}
	return b, nil
}

type fieldKey struct {
	Input input
	Field dataset.Field
}

func (k fieldKey) owner() stepID { return k.Input.owner() }

// open returns the data, and what the field is on.
func (k fieldKey) open(ctx *promise.Context) (*dataset.Data, dataset.Association, error) {
	d, err := opened.Get(ctx, k.Input)
	if err != nil {
		return nil, "", err
	}
	array, err := d.Resolve(k.Field)
	return d, array.Association, err
}

var blocks = newStepNeed("render.block", func(ctx *promise.Context, k fieldKey) (*block, error) {
	d, on, err := k.open(ctx)
	if err != nil {
		return nil, err
	}
	return newBlock(ctx, k.Input.Part, gridOf(d.Grid, on), func(stored geom.Extent, dst []float32) (dataset.Range, error) {
		return d.ReadBox(k.Field, dataset.Box(stored), dst)
	})
})

func gridOf(g dataset.Grid, on dataset.Association) geom.Grid {
	return geom.Grid{Dims: g.Dims, CellData: on == dataset.OnCells, Origin: g.Origin, Spacing: g.Spacing, Coordinates: g.Coordinates}
}

// recentre returns a copy of a grid, with centre as the origin of its coordinates.
func recentre(g geom.Grid, centre Vec3) geom.Grid {
	g.Origin = g.Origin.Sub(centre)
	for axis := range g.Coordinates {
		g.Coordinates[axis] = slices.Clone(g.Coordinates[axis])
		for i := range g.Coordinates[axis] {
			g.Coordinates[axis][i] -= centre[axis]
		}
	}
	return g
}

// ownedRows yields the samples that belong to this block and no other.
func (b *block) ownedRows(yield func([]float32) bool) {
	own := b.Owned
	if own.Count() == 0 {
		return
	}
	for axis, cells := range b.Cells() {
		if own.Max[axis] == cells {
			own.Max[axis] = b.Samples()[axis]
		}
	}
	for k := own.Min[2]; k < own.Max[2]; k++ {
		for j := own.Min[1]; j < own.Max[1]; j++ {
			if !yield(b.Values.Floats(b.Offset(own.Min[0], j, k), own.Dims()[0], nil)) {
				return
			}
		}
	}
}
