package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
)

// mix is sample.mix, from the steps of another packet.
func mix(wide bool) {
	f := begin("mix", wide, "func(p, other *byte)")
	distance := argument("other")
	asm.SUBQ(f.packet, distance)
	f.eachPart(func() {
		f.eachStep(func(s step) {
			other := func(name string, i int) vec { return f.load(s.lanes(name, i).Idx(distance, 1)) }
			added := other("density", 0)
			density := f.add(added, s.lanes("density", 0))
			asm.VMOVUPS(density, s.lanes("density", 0))
			share := f.atLeast(f.div(added, density), float(0))
			for i := range 3 {
				asm.VMOVUPS(f.lerp(f.load(s.lanes("color", i)), other("color", i), share), s.lanes("color", i))
			}
		})
	})
	f.end()
}

// blend is glow.add. It also notes whether any ray still lets light through.
func blend(wide bool) {
	const lastHalving = 11
	f := begin("blend", wide, "func(p *byte)")
	open := at(f.packet, "packet_open")
	asm.MOVB(op.Imm(0), open)
	darkest := f.load(float(-lastHalving))
	var terms []op.Op
	for _, term := range []float32{0.07826, 0.22632, 0.69542, 1} {
		terms = append(terms, f.load(float(term)))
	}
	f.eachPart(func() {
		level, through := f.load(f.lanes("level", 0)), f.load(f.lanes("clear", 0))
		var color [3]vec
		for i := range color {
			color[i] = f.load(f.lanes("color", i))
		}
		f.eachStep(func(s step) {
			// Clamping a copy keeps the chain from step to step short.
			asm.VSUBPS(s.lanes("density", 0), level, level)
			left := f.exp2(f.atLeast(level, darkest), terms)
			stopped := f.sub(through, left)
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
		f.testAny(f.compare(level, greater, darkest))
		f.either("open", func() { asm.MOVB(op.Imm(1), open) }, nil)
	})
	f.end()
}

func (f *function) exp2(x vec, terms []op.Op) vec {
	whole := f.round(x, down)
	t, p := f.sub(x, whole), f.load(terms[0])
	for _, term := range terms[1:] {
		fmaOver(p, t, term)
	}
	if f.wide {
		return f.binary(asm.VSCALEFPS, p, whole)
	}
	return f.addInt(p, f.shiftLeft(f.truncate(whole), 23))
}

// finish is glow.pixel. It leaves the left two columns of pixels, then the right.
func finish(wide bool) {
	f := begin("finish", wide, "func(p *byte)")
	f.eachPart(func() {
		opacity, full := f.sub(float(1), f.lanes("clear", 0)), f.load(float(math.MaxUint16))
		quantise := func(x op.Op) vec { return f.truncate(fmaOver(f.clamp(x, float(0), opacity), full, float(0.5))) }
		pack := func(low, high op.Op) vec { return f.addInt(quantise(low), f.shiftLeft(quantise(high), 16)) }
		rg, ba := pack(f.lanes("color", 0), f.lanes("color", 1)), pack(f.lanes("color", 2), opacity)
		asm.VMOVUPS(f.binary(asm.VPUNPCKLDQ, rg, ba), f.lanes("pixels", 0))
		asm.VMOVUPS(f.binary(asm.VPUNPCKHDQ, rg, ba), f.lanes("pixels", 1))
	})
	f.end()
}
