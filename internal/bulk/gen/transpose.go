package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// transpose turns n rows of eight values, a positive multiple of eight, into eight rows of n. Pitches are in bytes.
func transpose() {
	const side = 8
	begin("transposeFloat32", "(dst *float32, dstPitch int, src *float32, srcPitch int, n int)")
	dst, dstPitch, src, srcPitch, n := argument("dst"), argument("dstPitch"), argument("src"), argument("srcPitch"), argument("n")
	asm.Label("square")
	var rows, pairs, quads [side]reg.VecVirtual
	for i := range side {
		rows[i], pairs[i], quads[i] = asm.YMM(), asm.YMM(), asm.YMM()
		asm.VMOVUPS(op.Mem{Base: src}, rows[i])
		asm.ADDQ(srcPitch, src)
	}
	for i := 0; i < side; i += 2 {
		asm.VUNPCKLPS(rows[i+1], rows[i], pairs[i])
		asm.VUNPCKHPS(rows[i+1], rows[i], pairs[i+1])
	}
	for i := 0; i < side; i += 4 {
		for half := range 2 {
			asm.VUNPCKLPD(pairs[i+half+2], pairs[i+half], quads[i+2*half])
			asm.VUNPCKHPD(pairs[i+half+2], pairs[i+half], quads[i+2*half+1])
		}
	}
	row := asm.GP64()
	asm.MOVQ(dst, row)
	for i := range side {
		column := asm.YMM()
		asm.VPERM2F128(op.U8(0x20+0x11*(i/4)), quads[i%4+4], quads[i%4], column)
		asm.VMOVUPS(column, op.Mem{Base: row})
		asm.ADDQ(dstPitch, row)
	}
	asm.ADDQ(op.U8(vectorBytes), dst)
	asm.SUBQ(op.U8(side), n)
	asm.JGT(op.LabelRef("square"))
	end()
}
