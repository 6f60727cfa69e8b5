package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// shuffle puts the bytes of each 16 in an order. It counts words of four.
func shuffle() {
	begin("shuffleBytes", "(raw *byte, order *[16]byte, n int)")
	raw, order := argument("raw"), asm.YMM()
	asm.VBROADCASTI128(op.Mem{Base: argument("order")}, order)
	eachVector(8, func(_ int, at func(reg.Register, int) op.Mem) {
		v := asm.YMM()
		asm.VMOVDQU(at(raw, 4), v)
		asm.VPSHUFB(order, v, v)
		asm.VMOVDQU(v, at(raw, 4))
	})
	end()
}

// blank sets all the bits of the values that equal a or b, which makes them NaN.
func blank(name, element string, size int, spread, compare instruction) {
	const equal = op.U8(0)
	begin(name, "(values *"+element+", a, b "+element+", n int)")
	values, a, b := argument("values"), broadcast("a", spread), broadcast("b", spread)
	eachVector(vectorBytes/size, func(_ int, at func(reg.Register, int) op.Mem) {
		v, isA, isB := asm.YMM(), asm.YMM(), asm.YMM()
		asm.VMOVDQU(at(values, size), v)
		compare(equal, a, v, isA)
		compare(equal, b, v, isB)
		asm.VPOR(isA, v, v)
		asm.VPOR(isB, v, v)
		asm.VMOVDQU(v, at(values, size))
	})
	end()
}
