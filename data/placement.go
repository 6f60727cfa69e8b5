package data

import (
	"context"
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

// Loads says where in a part's cells an estimate of cost lies. It halves boxes, larger ones first, and drops those
// that cost nothing, so a small feature in a large box is described as finely as any other. With more parts there are
// fewer boxes, which bounds what rank 0 is sent. Their faces are those of macrocells.
func Loads(cells geom.Extent, parts int, cost func(geom.Extent) float64) (loads []kd.Load) {
	const inAll, fewest, most = 1 << 18, 64, 2048
	wanted := min(max(inAll/parts, fewest), most)
	var queue []kd.Load
	offer := func(box geom.Extent) {
		if c := cost(box); c > 0 {
			queue = append(queue, kd.Load{Cells: box, Cost: c})
		}
	}
	for offer(cells); len(queue) > 0 && len(queue)+len(loads) < wanted; {
		box, dims := queue[0].Cells, queue[0].Cells.Dims()
		axis := slices.Index(dims[:], slices.Max(dims[:]))
		if dims[axis] <= kernels.MacroSize {
			loads, queue = append(loads, queue[0]), queue[1:]
			continue
		}
		half := (dims[axis]/kernels.MacroSize + 1) / 2 * kernels.MacroSize
		lower, upper := kd.Cut{Axis: int32(axis), Plane: int32(box.Min[axis] + half)}.Sides(box)
		queue = queue[1:]
		offer(lower)
		offer(upper)
	}
	return append(loads, queue...)
}

// Shares returns a function that gives, for a box of [Loads], the share of its macrocells whose values are wanted.
func (b *Block) Shares(wanted func(kernels.Range) bool) func(geom.Extent) float64 {
	macro := &b.samples.Macro
	// Each corner of the macrocells gets the count of those that lie below it along all three axes.
	corners := geom.Extent{Max: macro.Dims}.Grow(0, 1)
	counts, scratch := make([]int32, corners.Count()), make([]kernels.Range, macro.Dims[0])
	row := func(j, k int) []int32 { return counts[corners.Index([3]int{1, j, k}):] }
	for k := range macro.Dims[2] {
		for j := range macro.Dims[1] {
			own, inY, inZ, inBoth, count := row(j+1, k+1), row(j, k+1), row(j+1, k), row(j, k), int32(0)
			for i, r := range macro.Row(j, k, scratch) {
				if wanted(r) {
					count++
				}
				own[i] = count + inY[i] + inZ[i] - inBoth[i]
			}
		}
	}
	return func(box geom.Extent) float64 {
		for axis, first := range b.samples.Owned.Min {
			box.Min[axis], box.Max[axis] = (box.Min[axis]-first)/kernels.MacroSize, (box.Max[axis]-first+kernels.MacroSize-1)/kernels.MacroSize
		}
		var found int32
		for corner := range 8 {
			at, sign := box.Max, int32(1)
			for axis := range 3 {
				if corner>>axis&1 == 1 {
					at[axis], sign = box.Min[axis], -sign
				}
			}
			found += sign * counts[corners.Index(at)]
		}
		return float64(found) / float64(box.Count())
	}
}
