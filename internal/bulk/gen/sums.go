package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// accumulators returns two vectors that start as the lanes at an address, so that one turn of a loop need not wait for the last.
func accumulators(start op.Mem) [2]reg.Register {
	pair := [2]reg.Register{asm.YMM(), asm.YMM()}
	for _, v := range pair {
		asm.VMOVDQU(start, v)
	}
	return pair
}

func storeJoined(pair [2]reg.Register, join instruction, to op.Mem) {
	join(pair[0], pair[1], pair[0])
	asm.VMOVDQU(pair[0], to)
}

// weigh leaves the least and the greatest value of each lane in lanes, which also has those to start from.
func weigh() {
	const isNumber = op.U8(7)
	begin("weighFloat64", "(lanes *[2][4]float64, products, kept, values, weights *float64, n int)")
	lanes, products, kept, values, weights := op.Mem{Base: argument("lanes")}, argument("products"), argument("kept"), argument("values"), argument("weights")
	least, greatest := accumulators(lanes), accumulators(lanes.Offset(vectorBytes))
	eachVector(4, func(vector int, at func(reg.Register, int) op.Mem) {
		v, w, mask := asm.YMM(), asm.YMM(), asm.YMM()
		asm.VMOVDQU(at(values, 8), v)
		asm.VMINPD(least[vector%2], v, least[vector%2])
		asm.VMAXPD(greatest[vector%2], v, greatest[vector%2])
		asm.VCMPPD(isNumber, v, v, mask)
		asm.VANDPD(at(weights, 8), mask, w)
		asm.VANDPD(mask, v, v)
		asm.VMULPD(w, v, v)
		asm.VMOVDQU(v, at(products, 8))
		asm.VMOVDQU(w, at(kept, 8))
	})
	storeJoined(least, asm.VMINPD, lanes)
	storeJoined(greatest, asm.VMAXPD, lanes.Offset(vectorBytes))
	end()
}

// peel leaves in lanes the sums of what it has taken off, and the greatest sizes of what is left. They start as 0.
func peel() {
	begin("peelFloat64", "(lanes *[2][4]float64, values *float64, rounder float64, n int)")
	lanes, values, rounder, sizeBits := op.Mem{Base: argument("lanes")}, argument("values"), broadcast("rounder", asm.VBROADCASTSD), asm.YMM()
	sums, sizes := accumulators(lanes), accumulators(lanes.Offset(vectorBytes))
	asm.VPCMPEQQ(rounder, rounder, sizeBits)
	asm.VPSRLQ(op.U8(1), sizeBits, sizeBits)
	eachVector(4, func(vector int, at func(reg.Register, int) op.Mem) {
		v, rounded := asm.YMM(), asm.YMM()
		asm.VMOVDQU(at(values, 8), v)
		asm.VADDPD(rounder, v, rounded)
		asm.VSUBPD(rounder, rounded, rounded)
		asm.VSUBPD(rounded, v, v)
		asm.VMOVDQU(v, at(values, 8))
		asm.VADDPD(rounded, sums[vector%2], sums[vector%2])
		asm.VANDPD(sizeBits, v, v)
		asm.VMAXPD(v, sizes[vector%2], sizes[vector%2])
	})
	storeJoined(sums, asm.VADDPD, lanes)
	storeJoined(sizes, asm.VMAXPD, lanes.Offset(vectorBytes))
	end()
}

// greatestSize works on the bits, in which NaN is greater than infinity.
func greatestSize() {
	begin("sizesFloat64", "(lanes *[8]uint32, values *float64, n int)")
	lanes, values, sizeBits := op.Mem{Base: argument("lanes")}, argument("values"), asm.YMM()
	sizes := accumulators(lanes)
	asm.VPCMPEQQ(sizes[0], sizes[0], sizeBits)
	asm.VPSRLQ(op.U8(1), sizeBits, sizeBits)
	eachVector(4, func(vector int, at func(reg.Register, int) op.Mem) {
		v := asm.YMM()
		asm.VPAND(at(values, 8), sizeBits, v)
		asm.VPMAXUD(v, sizes[vector%2], sizes[vector%2])
	})
	storeJoined(sizes, asm.VPMAXUD, lanes)
	end()
}

// atLeast writes a bit for each value, and so a byte for each vector.
func atLeast() {
	const isAtLeast, isNaN = op.U8(0x1d), op.U8(3)
	begin("atLeastFloat32", "(bits *byte, values *float32, level float32, n int) int")
	bits, values, level, unknown, word := argument("bits"), argument("values"), broadcast("level", asm.VBROADCASTSS), asm.YMM(), asm.GP64()
	asm.VPXOR(unknown, unknown, unknown)
	eachVector(8, func(_ int, at func(reg.Register, int) op.Mem) {
		v, above := asm.YMM(), asm.YMM()
		asm.VMOVUPS(at(values, 4), v)
		asm.VCMPPS(isAtLeast, level, v, above)
		asm.VMOVMSKPS(above, word.As32())
		asm.MOVB(word.As8(), op.Mem{Base: bits})
		asm.INCQ(bits)
		asm.VSUBPS(v, v, v)
		asm.VCMPPS(isNaN, v, v, v)
		asm.VPOR(v, unknown, unknown)
	})
	asm.VMOVMSKPS(unknown, word.As32())
	asm.Store(word, asm.ReturnIndex(0))
	end()
}
