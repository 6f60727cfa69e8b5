package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// mix is sample.mix, from the steps of another packet.
func mix(wide bool) {
	f := begin("mix", wide, "func(p, other *byte)")
	distance := simd.Argument("other")
	asm.SUBQ(f.packet, distance)
	f.eachPart(func() {
		f.eachStep(func(s step) {
			other := func(name string, i int) vec { return f.Load(s.lanes(name, i).Idx(distance, 1)) }
			added := other("density", 0)
			density := f.Add(added, s.lanes("density", 0))
			asm.VMOVUPS(density, s.lanes("density", 0))
			share := f.AtLeast(f.Div(added, density), simd.Float(0))
			for i := range 3 {
				asm.VMOVUPS(f.lerp(f.Load(s.lanes("color", i)), other("color", i), share), s.lanes("color", i))
			}
		})
	})
	f.End()
}

// blend is glow.Add. It also notes whether any ray still lets light through.
func blend(wide bool) {
	const lastHalving = 11
	f := begin("blend", wide, "func(p *byte)")
	open := simd.At(f.packet, "packet_open")
	asm.MOVB(op.Imm(0), open)
	darkest := f.Load(simd.Float(-lastHalving))
	var terms []op.Op
	for _, term := range []float32{0.07826, 0.22632, 0.69542, 1} {
		terms = append(terms, f.Load(simd.Float(term)))
	}
	f.eachPart(func() {
		level, through := f.Load(f.lanes("level", 0)), f.Load(f.lanes("clear", 0))
		var color [3]vec
		for i := range color {
			color[i] = f.Load(f.lanes("color", i))
		}
		f.eachStep(func(s step) {
			// Clamping a copy keeps the chain from step to step short.
			asm.VSUBPS(s.lanes("density", 0), level, level)
			left := f.exp2(f.AtLeast(level, darkest), terms)
			stopped := f.Sub(through, left)
			for i := range color {
				asm.VFMADD231PS(s.lanes("color", i), stopped, color[i])
			}
			asm.VMOVUPS(left, through)
		})
		asm.VMOVUPS(level, f.lanes("level", 0))
		asm.VMOVUPS(through, f.lanes("clear", 0))
		for i := range color {
			asm.VMOVUPS(color[i], f.lanes("color", i))
		}
		f.TestAny(f.Compare(level, simd.Greater, darkest))
		f.Either("open", func() { asm.MOVB(op.Imm(1), open) }, nil)
	})
	f.End()
}

func (f *function) exp2(x vec, terms []op.Op) vec {
	whole := f.Round(x, simd.Down)
	t, p := f.Sub(x, whole), f.Load(terms[0])
	for _, term := range terms[1:] {
		simd.FMAOver(p, t, term)
	}
	if f.Wide {
		return f.Binary(asm.VSCALEFPS, p, whole)
	}
	return f.AddInt(p, f.ShiftLeft(f.Truncate(whole), 23))
}

// finish is glow.pixel. It leaves the left two columns of pixels, then the right.
func finish(wide bool) {
	f := begin("finish", wide, "func(p *byte)")
	f.eachPart(func() {
		opacity, full := f.Sub(simd.Float(1), f.lanes("clear", 0)), f.Load(simd.Float(math.MaxUint16))
		quantise := func(x op.Op) vec {
			return f.Truncate(simd.FMAOver(f.Clamp(x, simd.Float(0), opacity), full, simd.Float(0.5)))
		}
		pack := func(low, high op.Op) vec { return f.AddInt(quantise(low), f.ShiftLeft(quantise(high), 16)) }
		rg, ba := pack(f.lanes("color", 0), f.lanes("color", 1)), pack(f.lanes("color", 2), opacity)
		asm.VMOVUPS(f.Binary(asm.VPUNPCKLDQ, rg, ba), f.lanes("pixels", 0))
		asm.VMOVUPS(f.Binary(asm.VPUNPCKHDQ, rg, ba), f.lanes("pixels", 1))
	})
	f.End()
}
