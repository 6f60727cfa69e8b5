package kernels

import (
	"context"
	"math"
)

// MacroSize is the edge of a macrocell, in cells.
const MacroSize = 4

// Range is the least and greatest of some values, NaN aside. With no other
// values, Min is +Inf and Max is -Inf.
type Range struct{ Min, Max float32 }

// Macrocells bound a block's values coarsely, for skipping space. Macrocell
// (i, j, k) covers the owned cells from Owned.Min + MacroSize·(i, j, k), and
// includes all their corners if values sit on points. Those on the block's
// faces include one layer of ghosts too.
type Macrocells struct {
	Dims   [3]int
	Ranges []Range // x fastest
}

func (b *Block) buildMacrocells(ctx context.Context, threads int) error {
	m := &b.Macro
	for axis, cells := range b.Owned.Size() {
		m.Dims[axis] = (cells + MacroSize - 1) / MacroSize
	}
	m.Ranges = make([]Range, m.Dims[0]*m.Dims[1]*m.Dims[2])
	return Parallel(ctx, threads, m.Dims[2], func(_, k int) {
		for j := range m.Dims[1] {
			b.buildMacroRow(m.Ranges[(k*m.Dims[1]+j)*m.Dims[0]:][:m.Dims[0]], j, k)
		}
	})
}

// macroSamples returns the samples that macrocell i covers along an axis.
func (b *Block) macroSamples(axis, i int) (from, to int) {
	from = b.Owned.Min[axis] + i*MacroSize
	to = min(from+MacroSize, b.Owned.Max[axis])
	if to == b.Owned.Max[axis] {
		to++
	}
	if !b.CellData {
		to++
	}
	if i == 0 {
		from--
	}
	return max(from, b.Stored.Min[axis]), min(to, b.Stored.Max[axis])
}

func (b *Block) buildMacroRow(row []Range, j, k int) {
	y0, y1 := b.macroSamples(1, j)
	z0, z1 := b.macroSamples(2, k)
	for i := range row {
		x0, x1 := b.macroSamples(0, i)
		r := Range{float32(math.Inf(1)), float32(math.Inf(-1))}
		for z := z0; z < z1; z++ {
			for y := y0; y < y1; y++ {
				r = r.include(b.Values[b.Offset(x0, y, z):][:x1-x0])
			}
		}
		row[i] = r
	}
}

func (r Range) include(values []float32) Range {
	for _, v := range values {
		if v < r.Min {
			r.Min = v
		}
		if v > r.Max {
			r.Max = v
		}
	}
	return r
}
