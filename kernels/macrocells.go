package kernels

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/internal/slicex"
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
	bounds Decoder // each one's least and greatest value, x fastest, in the block's own type
}

// At returns the range of macrocell (i, j, k).
func (m *Macrocells) At(i, j, k int) Range {
	first := m.rowStart(j, k) + 2*i
	return Range{m.bounds.At(first), m.bounds.At(first + 1)}
}

// Row returns the ranges of the macrocells along x. It uses scratch as [Samples.Floats] does.
func (m *Macrocells) Row(j, k int, scratch []Range) []Range {
	return slicex.View[Range](m.bounds.Floats(m.rowStart(j, k), 2*m.Dims[0], slicex.View[float32](scratch)))
}

func (m *Macrocells) rowStart(j, k int) int { return 2 * (k*m.Dims[1] + j) * m.Dims[0] }

// size returns the bytes that the macrocells of some values take.
func (m *Macrocells) size(of Samples) int { return m.rowStart(0, m.Dims[2]) * of.Type.Size() }

// allocMacrocells returns the bounds, which are yet to be written.
func (b *Block) allocMacrocells() Samples {
	m := &b.Macro
	for axis, cells := range b.Owned.Dims() {
		m.Dims[axis] = (cells + MacroSize - 1) / MacroSize
	}
	bounds := Samples{b.Values.Type, make([]byte, m.size(b.Values))}
	m.bounds = bounds.Decoder()
	return bounds
}

func (b *Block) buildMacrocells(ctx context.Context, bounds Samples, threads int) error {
	m, width := &b.Macro, b.Stored.Dims()[0]
	each := 3*width + 2*m.Dims[0]
	scratch := make([]float32, each*min(max(threads, 1), m.Dims[2]))
	return parallel.Do(ctx, threads, m.Dims[2], func(worker, k int) {
		own := scratch[worker*each:][:each]
		lo, hi, widened, row := own[:width], own[width:2*width], own[2*width:3*width], own[3*width:]
		for j := range m.Dims[1] {
			b.boundColumns(lo, hi, widened, j, k)
			b.boundRow(slicex.View[Range](row), lo, hi)
			bounds.store(m.rowStart(j, k), row)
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

// boundColumns finds, for each stored x, the range of the samples that row
// (j, k) of macrocells covers.
func (b *Block) boundColumns(lo, hi, scratch []float32, j, k int) {
	for x := range lo {
		lo[x], hi[x] = float32(math.Inf(1)), float32(math.Inf(-1))
	}
	values := b.Values.Decoder()
	y0, y1 := b.macroSamples(1, j)
	z0, z1 := b.macroSamples(2, k)
	for z := z0; z < z1; z++ {
		first := b.Offset(b.Stored.Min[0], y0, z)
		for row := range y1 - y0 {
			stretch(lo, hi, values.Floats(first+row*len(lo), len(lo), scratch))
		}
	}
}

func (b *Block) boundRow(row []Range, lo, hi []float32) {
	for i := range row {
		from, to := b.macroSamples(0, i)
		from, to = from-b.Stored.Min[0], to-b.Stored.Min[0]
		r := Range{lo[from], hi[from]}
		for x := from + 1; x < to; x++ {
			r = Range{min(r.Min, lo[x]), max(r.Max, hi[x])}
		}
		row[i] = r
	}
}

// stretchPlain moves each lo and hi to hold the value at its place.
func stretchPlain(lo, hi, values []float32) {
	for i, v := range values {
		if v < lo[i] {
			lo[i] = v
		}
		if v > hi[i] {
			hi[i] = v
		}
	}
}
