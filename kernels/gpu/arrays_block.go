package gpu

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// RemoteBlock is a block whose values are at an address on a GPU, for as long as that is valid.
type RemoteBlock struct {
	arrays *Arrays
	block  *kernels.Block
	values packed
}

// Block returns the kernels for one block. Its values are not float16.
func (a *Arrays) Block(b *kernels.Block, address uint64) RemoteBlock {
	values := Strided{Address: address, Type: b.Values.Type}.param()
	return RemoteBlock{a, b, packed{values.first, int64s(b.Stored.Dims()), values.kind, values.size}}
}

// stored returns a place in the grid, counted from the block's first sample.
func (r RemoteBlock) stored(at [3]int) [3]int64 {
	for axis, first := range r.block.Stored.Min {
		at[axis] -= first
	}
	return int64s(at)
}

// Macrocells writes the least and the greatest value of each of the block's macrocells, in its type.
func (r RemoteBlock) Macrocells(bounds []byte) error {
	c, b := &call{context: r.arrays.Context}, r.block
	p := &macrocellParams{block: r.values, bounds: output(c, bounds), dims: int64s(b.Macro.Dims), from: r.stored(b.Owned.Min), to: r.stored(b.Owned.Max)}
	if !b.CellData {
		p.corners = 1
	}
	return finish(c, r.arrays.macrocells, p, &p.work, geom.Extent{Max: b.Macro.Dims}.Count())
}

// Survey is what some samples hold, within a band of values and outside it. NaN is in neither.
type Survey struct {
	Within dataset.Range
	// Bins counts those within, in equal parts of the band.
	Bins []int64
	// BelowMinPositive is the least, over those, of their bits as float64 less 1.
	BelowMinPositive uint64
	// Outside is the box round the others, or is empty.
	Outside geom.Extent
}

// Survey measures a box of the block's samples. There may be no bins.
func (r RemoteBlock) Survey(box geom.Extent, lo, hi float32, bins int) (Survey, error) {
	const samplesInTable, mostTables = 1 << 20, 128
	tables := min(1+box.Count()/samplesInTable, mostTables)
	c, least, counts := &call{context: r.arrays.Context}, slices.Repeat([]uint64{nothing}, surveyResults), make([]uint32, tables*bins)
	p := &surveyParams{
		block: r.values, from: r.stored(box.Min), dims: int64s(box.Dims()), lo: float64(lo), hi: float64(hi),
		least: updated(c, least), counts: updated(c, counts), bins: int32(bins), tables: int32(tables),
	}
	if hi > lo {
		p.perUnit = float64(bins) / (p.hi - p.lo)
	}
	err := finish(c, r.arrays.survey, p, &p.work, box.Count())
	s := Survey{Within: rangeOf(least[surveyMin], least[surveyMax]), Bins: make([]int64, bins), BelowMinPositive: least[surveyMinPositive]}
	for i, count := range counts {
		s.Bins[i%bins] += int64(count)
	}
	for axis := 0; axis < 3 && least[surveyOutsideFrom] != nothing; axis++ {
		s.Outside.Min[axis] = box.Min[axis] + int(least[surveyOutsideFrom+axis])
		s.Outside.Max[axis] = box.Min[axis] + int(^least[surveyOutsideTo+axis])
	}
	return s, err
}

// Pick returns the values at some offsets.
func (r RemoteBlock) Pick(offsets []int) ([]float32, error) {
	c, picked := &call{context: r.arrays.Context}, make([]float32, len(offsets))
	p := &pickParams{block: r.values, offsets: ptr[int64](input(c, offsets)), picked: output(c, picked)}
	return picked, finish(c, r.arrays.pick, p, &p.work, len(offsets))
}

// Crossings is a surface.Crossings.
func (r RemoteBlock) Crossings(offsets [3][]int, bricks [3]int, level float32) ([]uint64, error) {
	c, masks := &call{context: r.arrays.Context}, make([]uint64, geom.Extent{Max: bricks}.Count())
	p := &crossingParams{block: r.values, bricks: int64s(bricks), level: level, masks: output(c, masks)}
	for axis, along := range offsets {
		p.offsets[axis], p.last[axis] = ptr[int64](input(c, along)), int64(len(along)-1)
	}
	return masks, finish(c, r.arrays.crossings, p, &p.work, len(masks))
}
