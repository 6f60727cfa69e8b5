package data

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Cuts returns the planes by which a grid is split among the executors. They are nil while the split is even.
// Grids with the same numbers of cells are split alike, so that they can be drawn together.
func (s *Step) Cuts(grid *geom.Grid) []kd.Cut {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cuts[grid.Cells()]
}

// Movable reports whether a grid's cells can move between executors. Those of a provider cannot.
func (s *Step) Movable(grid *geom.Grid) bool {
	return !slices.ContainsFunc(s.sources, func(src *source) bool {
		own := GridOf(src.header.Grid, dataset.OnPoints)
		return src.set.Provided() && src.header.Kind == dataset.KindVolume && own.Cells() == grid.Cells()
	})
}

// Move splits a grid by other planes. The executors let go of their patches first, so that memory does not grow.
func (s *Step) Move(grid *geom.Grid, cuts []kd.Cut) error {
	s.mu.Lock()
	s.cuts[grid.Cells()] = cuts
	s.mu.Unlock()
	_, err := forgetPatches.Run(context.Background(), s.Cluster, s.ID)
	return err
}

var forgetPatches = NewBroadcast("data.forgetPatches", func(ctx *promise.Context, _ Part, step StepID) error {
	Forget(ctx, step, func(key Key) bool {
		_, placed := key.(interface{ placed() })
		return placed
	})
	return nil
})

// Bins cuts a part's cells into boxes, for each of which it can report a cost. With more parts there are fewer, which
// bounds what rank 0 is sent. Their faces are those of macrocells.
func Bins(cells geom.Extent, parts int) (bins []geom.Extent) {
	const inAll, fewest, most = 1 << 18, 4, 16
	side := min(max(int(math.Cbrt(inAll/float64(parts))), fewest), most)
	var counts, macrocells [3]int
	for axis, n := range cells.Dims() {
		macrocells[axis] = (n + kernels.MacroSize - 1) / kernels.MacroSize
		counts[axis] = min(side, macrocells[axis])
	}
	for index := range (geom.Extent{Max: counts}).All() {
		var bin geom.Extent
		for axis, i := range index {
			own := span{0, macrocells[axis]}.fraction(i, counts[axis])
			bin.Min[axis], bin.Max[axis] = cells.Min[axis]+own.from*kernels.MacroSize, cells.Min[axis]+own.to*kernels.MacroSize
		}
		bins = append(bins, bin.Intersect(cells))
	}
	return bins
}

// Share returns the share of the macrocells in one of the block's [Bins] whose values are wanted.
func (b *Block) Share(bin geom.Extent, wanted func(kernels.Range) bool) float64 {
	var macrocells geom.Extent
	for axis, first := range b.samples.Owned.Min {
		macrocells.Min[axis] = (bin.Min[axis] - first) / kernels.MacroSize
		macrocells.Max[axis] = (bin.Max[axis] - first + kernels.MacroSize - 1) / kernels.MacroSize
	}
	// A sample is enough for an estimate. It is staggered, or it could fall on one plane.
	const mostLooks = 1 << 6
	stride, looks, found := 1+macrocells.Count()/mostLooks, 0, 0
	dims := macrocells.Dims()
	for n := 0; n < macrocells.Count(); n += stride {
		at := n + n/stride*7919%min(stride, macrocells.Count()-n)
		if looks++; wanted(b.samples.Macro.At(macrocells.Min[0]+at%dims[0], macrocells.Min[1]+at/dims[0]%dims[1], macrocells.Min[2]+at/dims[0]/dims[1])) {
			found++
		}
	}
	return float64(found) / float64(looks)
}
