package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// segments looks up a table's segments.
type segments interface {
	// find finds each lane's segment, and returns its knot.
	find(x vec) vec
	// line returns a channel of the segments last found.
	line(channel int) (base, slope vec)
}

// classify is Table.classify, with the weighting that Field.sample adds. It
// has a loop for each size of table.
func classify(wide bool) {
	f := stage("classify", wide)
	f.prepareGathers()
	for levels := 1; levels <= 4; levels++ {
		asm.CMPQ(simd.At(f.field, "Field_vector+vectorField_levels"), op.Imm(uint64(levels)))
		next := f.Label("larger")
		asm.JNE(next)
		f.classifyWith(f.smallTable(levels))
		simd.Mark(next)
	}
	f.classifyWith(&largeTable{function: f})
}

func (f *function) classifyWith(t segments) {
	f.slots = 0
	bins := simd.At(f.field, "Field_Table+Table_Ruler+Ruler_Bins")
	lo, hi := f.uniform(simd.In(bins, "Bins_Min")), f.uniform(simd.In(bins, "Bins_Max"))
	zero, one := f.Load(simd.Float(0)), f.Load(simd.Float(1))
	f.eachPart(func() {
		k, from, to := f.Broadcast(simd.At(f.packet, "packet_k")), f.Load(f.lanes("from", 0)), f.Load(f.lanes("to", 0))
		f.eachStep(func(s step) {
			value, enter := f.Load(s.lanes("density", 0)), f.AtLeast(k, from)
			asm.VADDPS(one, k, k)
			length := f.Where(f.Compare(value, simd.Ordered, value), f.AtLeast(f.Sub(f.AtMost(k, to), enter), zero))
			x := f.Clamp(value, lo, hi)
			knot := t.find(x)
			past := f.Sub(x, knot)
			f.ifSet("Table+Table_Log", func() { asm.VMOVUPS(f.log2(f.Div(x, knot)), past) }, nil)
			channel := func(i int) vec {
				base, slope := t.line(i)
				return simd.FMAOver(slope, past, base)
			}
			asm.VMOVUPS(f.Mul(f.AtLeast(channel(0), zero), length), s.lanes("density", 0))
			f.ifFilled("palette", simd.At(f.field, "Field_Table+Table_Palette"), func() {
				asm.VMOVUPS(f.paletteIndex(value), s.lanes("color", 0))
			}, func() {
				for i := range 3 {
					asm.VMOVUPS(channel(1+i), s.lanes("color", i))
				}
			})
		})
	})
	f.End()
}

func (f *function) log2(x vec) vec {
	const mantissa = 1<<23 - 1
	t := f.Sub(f.AddInt(f.And(x, simd.Integer(mantissa)), simd.Float(1)), simd.Float(1))
	p := f.Load(simd.Float(0.0577634))
	for _, term := range []float32{-0.22375176, 0.440055, -0.71667152, 1.4426049} {
		simd.FMAOver(p, t, simd.Float(term))
	}
	return simd.FMAOver(p, t, f.ToFloat(f.ShiftRight(f.SubInt(x, simd.Float(1)), 23)))
}

func (f *function) paletteIndex(value vec) vec {
	bins := simd.At(f.field, "Field_Table+Table_PaletteBins")
	return f.binIndex(bins, f.Clamp(value, f.Broadcast(simd.In(bins, "Bins_Min")), f.Broadcast(simd.In(bins, "Bins_Max"))))
}

// paint replaces the palette indices that classify left with their colours.
func paint(wide bool) {
	const bits, most = 10, 1<<10 - 1
	f := stage("paint", wide)
	f.prepareGathers()
	palette := simd.Pointer(simd.At(f.field, "Field_Table+Table_Palette"))
	f.eachPart(func() {
		f.eachStep(func(s step) {
			entry := f.gather(palette, s.lanes("color", 0))
			for i := range 3 {
				// Scaling by a power of two does the work of a shift, exactly.
				level := f.ToFloat(f.And(entry, simd.Integer(most<<(bits*i))))
				asm.VMOVUPS(f.Mul(level, simd.Float(float32(1.0/most)/float32(int(1)<<(bits*i)))), s.lanes("color", i))
			}
		})
	})
	f.End()
}

// smallTable has at most 2^levels segments, and looks them up by permuting.
type smallTable struct {
	*function
	levels  int
	columns [9]op.Op // the knots, then each channel's bases and slopes
	index   vec
	upper   vec // with AVX2, the sign marks the lanes whose index is 8 or more
}

func (f *function) smallTable(levels int) *smallTable {
	t := &smallTable{function: f, levels: levels}
	for i := range t.columns {
		t.columns[i] = f.constant(t.column(i))
	}
	return t
}

func (t *smallTable) column(i int) op.Mem {
	return simd.At(t.field, "Field_vector+vectorField_columns").Offset(i * slot)
}

func (t *smallTable) find(x vec) vec {
	stride := 1 << (t.levels - 1)
	upper := t.Compare(x, simd.AtLeast, t.Broadcast(t.column(0).Offset(4*stride)))
	t.index = t.Where(upper, simd.Integer(uint32(stride)))
	t.upper, _ = upper.(vec)
	for stride >>= 1; stride > 0; stride >>= 1 {
		knot := t.lookUp(0, t.AddInt(t.index, simd.Integer(uint32(stride))))
		t.AddWhere(t.Compare(x, simd.AtLeast, knot), t.index, simd.Integer(uint32(stride)))
	}
	return t.lookUp(0, t.index)
}

func (t *smallTable) line(channel int) (base, slope vec) {
	return t.lookUp(1+2*channel, t.index), t.lookUp(2+2*channel, t.index)
}

func (t *smallTable) lookUp(column int, index vec) vec {
	switch {
	case t.levels <= 2:
		return t.Binary(asm.VPERMILPS, t.columns[column], index)
	case t.levels == 3 || t.Wide:
		return t.Binary(asm.VPERMPS, index, t.columns[column])
	}
	half := func(i int) vec { return t.Binary(asm.VPERMPS, index, t.column(column).Offset(i*slot/2)) }
	return t.Choose(t.upper, half(1), half(0))
}

// largeTable looks segments up in memory.
type largeTable struct {
	*function
	offsets op.Mem
}

func (t *largeTable) find(x vec) vec {
	index, knot := t.function.find(simd.At(t.field, "Field_Table+Table_Ruler"), x)
	t.offsets = t.spill(t.ShiftLeft(index, 3))
	return knot
}

func (t *largeTable) line(channel int) (base, slope vec) {
	lines := op.Mem{Base: simd.Pointer(simd.At(t.field, "Field_Table+Table_Segments")), Disp: 8 * channel}
	pair := t.gatherPairs([]op.Mem{lines}, t.offsets)
	return pair[0], pair[1]
}
