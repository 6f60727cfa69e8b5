package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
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
		asm.CMPQ(at(f.field, "Field_vector+vectorField_levels"), op.Imm(uint64(levels)))
		next := f.label("larger")
		asm.JNE(next)
		f.classifyWith(f.smallTable(levels))
		mark(next)
	}
	f.classifyWith(&largeTable{function: f})
}

func (f *function) classifyWith(t segments) {
	f.slots = 0
	bins := at(f.field, "Field_Table+Table_Ruler+Ruler_Bins")
	lo, hi := f.uniform(in(bins, "Bins_Min")), f.uniform(in(bins, "Bins_Max"))
	zero, one := f.load(float(0)), f.load(float(1))
	f.eachPart(func() {
		k, from, to := f.broadcast(at(f.packet, "packet_k")), f.load(f.lanes("from", 0)), f.load(f.lanes("to", 0))
		f.eachStep(func(s step) {
			value, enter := f.load(s.lanes("density", 0)), f.atLeast(k, from)
			asm.VADDPS(one, k, k)
			length := f.where(f.compare(value, ordered, value), f.atLeast(f.sub(f.atMost(k, to), enter), zero))
			x := f.clamp(value, lo, hi)
			knot := t.find(x)
			past := f.sub(x, knot)
			f.ifSet("Table+Table_Log", func() { asm.VMOVUPS(f.log2(f.div(x, knot)), past) }, nil)
			channel := func(i int) vec {
				base, slope := t.line(i)
				return fmaOver(slope, past, base)
			}
			asm.VMOVUPS(f.mul(f.atLeast(channel(0), zero), length), s.lanes("density", 0))
			f.ifFilled("palette", at(f.field, "Field_Table+Table_Palette"), func() {
				asm.VMOVUPS(f.paletteIndex(value), s.lanes("color", 0))
			}, func() {
				for i := range 3 {
					asm.VMOVUPS(channel(1+i), s.lanes("color", i))
				}
			})
		})
	})
	f.end()
}

func (f *function) log2(x vec) vec {
	const mantissa = 1<<23 - 1
	t := f.sub(f.addInt(f.and(x, integer(mantissa)), float(1)), float(1))
	p := f.load(float(0.0577634))
	for _, term := range []float32{-0.22375176, 0.440055, -0.71667152, 1.4426049} {
		fmaOver(p, t, float(term))
	}
	return fmaOver(p, t, f.toFloat(f.shiftRight(f.subInt(x, float(1)), 23)))
}

func (f *function) paletteIndex(value vec) vec {
	bins := at(f.field, "Field_Table+Table_PaletteBins")
	return f.binIndex(bins, f.clamp(value, f.broadcast(in(bins, "Bins_Min")), f.broadcast(in(bins, "Bins_Max"))))
}

// paint replaces the palette indices that classify left with their colours.
func paint(wide bool) {
	const bits, most = 10, 1<<10 - 1
	f := stage("paint", wide)
	f.prepareGathers()
	palette := pointer(at(f.field, "Field_Table+Table_Palette"))
	f.eachPart(func() {
		f.eachStep(func(s step) {
			entry := f.gather(palette, s.lanes("color", 0))
			for i := range 3 {
				// Scaling by a power of two does the work of a shift, exactly.
				level := f.toFloat(f.and(entry, integer(most<<(bits*i))))
				asm.VMOVUPS(f.mul(level, float(float32(1.0/most)/float32(int(1)<<(bits*i)))), s.lanes("color", i))
			}
		})
	})
	f.end()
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
	return at(t.field, "Field_vector+vectorField_columns").Offset(i * slot)
}

func (t *smallTable) find(x vec) vec {
	stride := 1 << (t.levels - 1)
	upper := t.compare(x, atLeast, t.broadcast(t.column(0).Offset(4*stride)))
	t.index = t.where(upper, integer(uint32(stride)))
	t.upper, _ = upper.(vec)
	for stride >>= 1; stride > 0; stride >>= 1 {
		knot := t.lookUp(0, t.addInt(t.index, integer(uint32(stride))))
		t.addWhere(t.compare(x, atLeast, knot), t.index, integer(uint32(stride)))
	}
	return t.lookUp(0, t.index)
}

func (t *smallTable) line(channel int) (base, slope vec) {
	return t.lookUp(1+2*channel, t.index), t.lookUp(2+2*channel, t.index)
}

func (t *smallTable) lookUp(column int, index vec) vec {
	switch {
	case t.levels <= 2:
		return t.binary(asm.VPERMILPS, t.columns[column], index)
	case t.levels == 3 || t.wide:
		return t.binary(asm.VPERMPS, index, t.columns[column])
	}
	half := func(i int) vec { return t.binary(asm.VPERMPS, index, t.column(column).Offset(i*slot/2)) }
	return t.choose(t.upper, half(1), half(0))
}

// largeTable looks segments up in memory.
type largeTable struct {
	*function
	offsets op.Mem
}

func (t *largeTable) find(x vec) vec {
	index, knot := t.function.find(at(t.field, "Field_Table+Table_Ruler"), x)
	t.offsets = t.spill(t.shiftLeft(index, 3))
	return knot
}

func (t *largeTable) line(channel int) (base, slope vec) {
	lines := op.Mem{Base: pointer(at(t.field, "Field_Table+Table_Segments")), Disp: 8 * channel}
	pair := t.gatherPairs([]op.Mem{lines}, t.offsets)
	return pair[0], pair[1]
}
