package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The loops of this file take a positive multiple of group values.
const group, doubles = 8, 4

func arithmetic() {
	pairwise("sumFloat64", asm.VADDPD)
	pairwise("differenceFloat64", asm.VSUBPD)
	pairwise("productFloat64", asm.VMULPD)
	pairwise("quotientFloat64", asm.VDIVPD)
	root()
	stencil("stencilFloat64", "float64")
	stencil("unevenStencilFloat64", "*float64")
	thirds("widenThirdsFloat32", "float64", 8)
	thirds("thirdsFloat32", "float32", 4)
	round()
	finiteRange()
}

func load(from op.Mem) reg.VecVirtual {
	v := asm.YMM()
	asm.VMOVUPD(from, v)
	return v
}

func pairwise(name string, combine instruction) {
	begin(name, "(dst, a, b *float64, n int)")
	dst, a, b := argument("dst"), argument("a"), argument("b")
	eachVectorOf(group, doubles, func(_ int, at func(reg.Register, int) op.Mem) {
		v := load(at(a, 8))
		combine(at(b, 8), v, v)
		asm.VMOVUPD(v, at(dst, 8))
	})
	end()
}

func root() {
	begin("rootFloat64", "(dst, a *float64, n int)")
	dst, a := argument("dst"), argument("a")
	eachVectorOf(group, doubles, func(_ int, at func(reg.Register, int) op.Mem) {
		v := asm.YMM()
		asm.VSQRTPD(at(a, 8), v)
		asm.VMOVUPD(v, at(dst, 8))
	})
	end()
}

// stencil takes its weights as numbers, or as pointers to one for each value.
func stencil(name, weightType string) {
	begin(name, "(dst, middle, a, b *float64, weightA, weightB "+weightType+", n int)")
	dst, middle, sides, uneven := argument("dst"), argument("middle"), [2]reg.Register{argument("a"), argument("b")}, weightType[0] == '*'
	var weights [2]reg.Register
	for i, name := range []string{"weightA", "weightB"} {
		if uneven {
			weights[i] = argument(name)
		} else {
			weights[i] = broadcast(name, asm.VBROADCASTSD)
		}
	}
	eachVectorOf(group, doubles, func(_ int, at func(reg.Register, int) op.Mem) {
		own, terms := load(at(middle, 8)), [2]reg.Register{load(at(sides[0], 8)), load(at(sides[1], 8))}
		for i, term := range terms {
			var weight op.Op = weights[i]
			if uneven {
				weight = at(weights[i], 8)
			}
			asm.VSUBPD(own, term, term)
			asm.VMULPD(weight, term, term)
		}
		asm.VADDPD(terms[1], terms[0], terms[0])
		asm.VMOVUPD(terms[0], at(dst, 8))
	})
	end()
}

// thirds finds two wanted values at the ends of each four, and so reads none past the last that it wants.
func thirds(name, element string, size int) {
	begin(name, "(dst *"+element+", src *float32, n int)")
	dst, src := argument("dst"), argument("src")
	eachVectorOf(group, doubles, func(_ int, at func(reg.Register, int) op.Mem) {
		const endsOfBoth = 0b11_00_11_00
		v := asm.YMM()
		asm.VMOVUPS(op.Mem{Base: src}, v.AsX())
		asm.VSHUFPS(op.U8(endsOfBoth), op.Mem{Base: src, Disp: 6 * 4}, v.AsX(), v.AsX())
		if size == 4 {
			asm.VMOVUPS(v.AsX(), at(dst, size))
		} else {
			asm.VCVTPS2PD(v.AsX(), v)
			asm.VMOVUPD(v, at(dst, size))
		}
		asm.ADDQ(op.U8(3*doubles*4), src)
	})
	end()
}

func round() {
	begin("roundFloat64", "(dst *float32, src *float64, n int)")
	dst, src := argument("dst"), argument("src")
	eachVectorOf(group, doubles, func(_ int, at func(reg.Register, int) op.Mem) {
		v := asm.XMM()
		asm.VCVTPD2PSY(at(src, 8), v)
		asm.VMOVUPS(v, at(dst, 4))
	})
	end()
}

// finiteRange adds v - v to each value, which turns infinities into NaN and -0 into 0.
func finiteRange() {
	begin("finiteRangeFloat64", fmt.Sprintf("(lanes *[2][%d]float64, values *float64, n int)", group))
	const vectors = group / doubles
	lanes, values := argument("lanes"), argument("values")
	var found [2 * vectors]reg.Register
	for i := range found {
		found[i] = load(op.Mem{Base: lanes, Disp: i * vectorBytes})
	}
	eachVectorOf(group, doubles, func(vector int, at func(reg.Register, int) op.Mem) {
		v, zero := load(at(values, 8)), asm.YMM()
		asm.VSUBPD(v, v, zero)
		asm.VADDPD(zero, v, v)
		asm.VMINPD(found[vector], v, found[vector])
		asm.VMAXPD(found[vectors+vector], v, found[vectors+vector])
	})
	for i := range found {
		asm.VMOVUPD(found[i], op.Mem{Base: lanes, Disp: i * vectorBytes})
	}
	end()
}
