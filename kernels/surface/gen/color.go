package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// paletteFields returns a function that addresses the fields of the batch's palette.
func (f *function) paletteFields() func(name string) op.Mem {
	palette := simd.Pointer(f.field("palette"))
	return func(name string) op.Mem { return simd.At(palette, "palette_"+name) }
}

// lookUp is palette.color, for values that are already scaled. It drops a fragment whose value is NaN.
func lookUp(wide bool) {
	f := stage("lookUp", wide)
	of := f.paletteFields()
	first, last, perStep := f.Broadcast(of("first")), f.Broadcast(of("last")), f.Broadcast(of("perStep"))
	start, all := simd.Pointer(of("start")), simd.Pointer(of("spans"))
	f.eachVector("count", func() {
		value := f.Load(f.column("values"))
		f.store(f.Where(f.Compare(value, simd.Ordered, value), f.column("depths")), "depths")
		value = f.AtMost(f.AtLeast(value, simd.Double(math.Inf(-1))), last)
		values, steps := f.spill(value), f.spill(f.whole(f.Mul(f.AtLeast(f.Sub(value, first), simd.Double(0)), perStep)))
		var spans records
		for lane := range f.lanes() {
			const spanSize = 48
			span, x, again, found := asm.GP64(), asm.XMM(), f.Label("search"), f.Label("found")
			asm.MOVLQSX(steps.Offset(4*lane), span)
			asm.MOVLQSX(op.Mem{Base: start}.Idx(span, 4), span)
			asm.IMUL3Q(op.Imm(spanSize), span, span)
			asm.ADDQ(all, span)
			asm.VMOVSD(values.Offset(8*lane), x)
			simd.Mark(again)
			asm.VUCOMISD(simd.At(span, "span_to"), x)
			asm.JCS(found)
			asm.ADDQ(op.Imm(spanSize), span)
			asm.JMP(again)
			simd.Mark(found)
			spans = append(spans, op.Mem{Base: span})
		}
		from, to := f.pair(spans, 0)
		t := f.narrow(f.AtLeast(f.Div(f.Sub(value, from), f.Sub(to, from)), simd.Double(0)))
		colors, rises := f.floats(spans, 16), f.floats(spans, 32)
		for channel, color := range colors {
			mixed := f.half()
			asm.VMULPS(t, rises[channel], mixed)
			asm.VADDPS(color, mixed, mixed)
			asm.VMOVUPS(mixed, f.shortColumn(nth("colors", channel, 4)))
		}
	})
	f.End()
}

// light is palette.lit.
func light(wide bool) {
	f := stage("light", wide)
	f.Double = false
	of := f.paletteFields()
	diffuse := f.Broadcast(of("diffuse"))
	ambient := f.Sub(simd.Float(1), diffuse)
	f.eachVector("count", func() {
		cos, upper := f.Vector(), f.narrow(f.column("cosines").Offset(f.Bytes()))
		if lower := f.narrow(f.column("cosines")); f.Wide {
			asm.VBROADCASTSS(lower.AsX(), cos)
			asm.VINSERTF32X8(op.Imm(0), lower, cos, cos)
			asm.VINSERTF32X8(op.Imm(1), upper, cos, cos)
		} else {
			asm.VBROADCASTSS(lower, cos)
			asm.VINSERTF128(op.Imm(0), lower, cos, cos)
			asm.VINSERTF128(op.Imm(1), upper, cos, cos)
		}
		k := f.AtLeast(cos, simd.Float(0))
		gain := f.Add(ambient, f.Mul(diffuse, k))
		k = f.Where(f.Compare(k, simd.Greater, simd.Float(0.75)), k)
		for range 5 {
			k = f.Mul(k, k)
		}
		shine, packed := f.Add(f.Mul(f.Broadcast(of("specular")), k), simd.Float(0.5)), f.Broadcast(of("layer"))
		for channel := range 3 {
			level := f.Truncate(f.Add(f.Mul(gain, f.shortColumn(nth("colors", channel, 4))), shine))
			level = f.Binary(asm.VPMINSD, f.Binary(asm.VPMAXSD, level, simd.Integer(0)), simd.Integer(255))
			packed = f.Or(packed, f.ShiftLeft(level, uint64(8*channel)))
		}
		asm.VMOVUPS(packed, f.shortColumn("lit"))
	})
	f.End()
}
