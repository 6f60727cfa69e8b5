package data

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// OwnGrid returns the grid of a volume's own samples, which an oblique one's header resamples.
func OwnGrid(h *dataset.Header) dataset.Grid {
	if h.Oblique != nil {
		return h.Oblique.Grid
	}
	return h.Grid
}

// OwnSamples returns the samples of a volume's [OwnGrid] that belong to the part, and to no other.
func (p Part) OwnSamples(h *dataset.Header, on dataset.Association) geom.Extent {
	grid := GridOf(OwnGrid(h), on)
	own := p.Cells(&grid, nil)
	for axis, cells := range grid.Cells() {
		if own.Max[axis] == cells && own.Min[axis] < cells {
			own.Max[axis] = grid.Samples()[axis]
		}
	}
	return own
}

// Box fills dst with a box of a volume's samples, with the sweep's fields as the components of each. Hidden ones are NaN,
// or 0 among bits that are kept.
func (w ExactSweep) Box(ctx *promise.Context, part Part, box geom.Extent, dst []float64) error {
	return readInterleaved(ctx, w, part, box, dst)
}

// Box32 is [ExactSweep.Box] in single precision.
func (w ExactSweep) Box32(ctx *promise.Context, part Part, box geom.Extent, dst []float32) error {
	return readInterleaved(ctx, w, part, box, dst)
}

var spareComponents spare.Pool[[]float64]

func readInterleaved[T float32 | float64](ctx *promise.Context, w ExactSweep, part Part, box geom.Extent, dst []T) error {
	d, err := readers.Get(ctx, w.Set.At(part))
	if err != nil {
		return err
	}
	read := func(dst []T) error { return dataset.ReadBoxes(d, w.Fields, box, dst) }
	if array, err := d.Resolve(w.Fields[0]); err == nil && w.KeepsBits && !array.Type.FitsFloat64() {
		read = func(dst []T) error { return w.BoxMarked(ctx, part, box, array.Type, slicex.View[uint64](dst), 0) }
	}
	if len(w.Fields) == 1 {
		return read(dst)
	}
	room, count, width := spareComponents.Get(), box.Count(), len(w.Fields)
	defer spareComponents.Put(room)
	*room = slicex.Resized(*room, width*count)
	apart := slicex.View[T](*room)[:width*count]
	err = read(apart)
	for k := range width {
		for i, v := range apart[k*count:][:count] {
			dst[i*width+k] = v
		}
	}
	return err
}

// HiddenCells marks those of some cells of a volume that are flagged or lack a corner. It returns nil if none does.
func (s Set) HiddenCells(ctx *promise.Context, cells geom.Extent) ([]bool, error) {
	d, err := readers.Get(ctx, s)
	if err != nil || s.Source.Provider == madeProvider || len(d.Pieces) == 1 && !d.HasGhosts(dataset.OnPoints) && !d.HasGhosts(dataset.OnCells) && !s.Provided() {
		return nil, err
	}
	return hiddenCells(new(exactReader).newLattice(d, true).plain, cells)
}
