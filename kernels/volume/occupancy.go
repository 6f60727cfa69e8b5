package volume

import (
	"context"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
)

// Occupancy counts, in constant time, the macrocells in any box whose values
// may show under a transfer function.
type Occupancy struct {
	First [3]int32 // the cell at which macrocell 0 begins
	Dims  [3]int32 // macrocells along each axis
	// Sums, with Dims+1 entries along each axis and x fastest, holds at
	// (i, j, k) the count among the macrocells below i, j and k.
	Sums []uint32
}

// survey is what a pass over some macrocells finds.
type survey struct {
	cells geom.Extent // around the macrocells that may show
	huge  bool
}

func (s *survey) include(e geom.Extent) {
	if s.cells.Count() == 0 {
		s.cells = e
	} else if e.Count() > 0 {
		for axis := range 3 {
			s.cells.Min[axis], s.cells.Max[axis] = min(s.cells.Min[axis], e.Min[axis]), max(s.cells.Max[axis], e.Max[axis])
		}
	}
}

func (o *Occupancy) build(ctx context.Context, b *kernels.Block, visible []kernels.Range, threads int) (survey, error) {
	dims := b.Macro.Dims
	for axis := range 3 {
		o.First[axis], o.Dims[axis] = int32(b.Owned.Min[axis]), int32(dims[axis])
	}
	area := (dims[0] + 1) * (dims[1] + 1)
	o.Sums = make([]uint32, area*(dims[2]+1))
	slabs := make([]survey, dims[2])
	err := parallel.Do(ctx, threads, dims[2], func(_, k int) {
		slabs[k] = sumSlab(o.Sums[(k+1)*area:][:area], &b.Macro, k, visible)
	})
	var all survey
	for k, slab := range slabs {
		all.include(slab.cells)
		all.huge = all.huge || slab.huge
		sums := o.Sums[(k+1)*area:][:area]
		for i, under := range o.Sums[k*area:][:area] {
			sums[i] += under
		}
	}
	for axis, first := range b.Owned.Min {
		all.cells.Min[axis] = first + all.cells.Min[axis]*kernels.MacroSize
		all.cells.Max[axis] = min(first+all.cells.Max[axis]*kernels.MacroSize, b.Owned.Max[axis])
	}
	return all, err
}

// sumSlab fills in the two-dimensional sums of slab k. The extent that it
// returns is in macrocells.
func sumSlab(sums []uint32, m *kernels.Macrocells, k int, visible []kernels.Range) survey {
	var found survey
	width := m.Dims[0]
	var ranges []kernels.Range
	for j := range m.Dims[1] {
		before, row := sums[j*(width+1)+1:][:width], sums[(j+1)*(width+1)+1:][:width]
		ranges = m.Row(j, k, ranges)
		first, end, huge := sumRow(row, before, ranges, visible)
		found.huge = found.huge || huge
		if end > 0 {
			found.include(geom.Extent{Min: [3]int{first, j, k}, Max: [3]int{end, j + 1, k + 1}})
		}
	}
	return found
}

// sumRow adds a row's running count to the sums before it. The macrocells that may show are from first up to end.
func sumRow(sums, before []uint32, ranges, visible []kernels.Range) (first, end int, huge bool) {
	var count uint32
	sums, before = sums[:len(ranges)], before[:len(ranges)]
	for i, r := range ranges {
		if r.Min < -hugeValue || r.Max > hugeValue {
			huge = true
		}
		if overlaps(visible, r) {
			if count == 0 {
				first = i
			}
			count, end = count+1, i+1
		}
		sums[i] = before[i] + count
	}
	return first, end, huge
}

// overlaps reports whether r meets any of some sorted, disjoint ranges.
func overlaps(sorted []kernels.Range, r kernels.Range) bool {
	for len(sorted) > 1 {
		if half := len(sorted) / 2; sorted[half].Min <= r.Max {
			sorted = sorted[half:]
		} else {
			sorted = sorted[:half]
		}
	}
	return len(sorted) == 1 && sorted[0].Min <= r.Max && r.Min <= sorted[0].Max && r.Min <= r.Max
}

// count returns how many macrocells from lo up to hi may show.
func (o *Occupancy) count(lo, hi *[3]int) int {
	row := int(o.Dims[0]) + 1
	slab := row * (int(o.Dims[1]) + 1)
	across := func(start int) uint32 { return o.Sums[start+hi[0]] - o.Sums[start+lo[0]] }
	y0, y1, z0, z1 := lo[1]*row, hi[1]*row, lo[2]*slab, hi[2]*slab
	return int(across(z1+y1) - across(z1+y0) - across(z0+y1) + across(z0+y0))
}
