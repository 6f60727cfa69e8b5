// Command gen writes the AVX2 loops of package bulk. Each takes n values, a positive multiple of block, or n rows.
package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const block, vectorBytes = 24, 32

type instruction = func(...op.Op)

func main() {
	extremes("extremesInt32", "int32", 4, asm.VPMINSD, asm.VPMAXSD)
	extremes("boundsFloat32", "float32", 4, asm.VMINPS, asm.VMAXPS)
	extremes("boundsFloat64", "float64", 8, asm.VMINPD, asm.VMAXPD)
	spoilt("spoiltFloat32", "float32", 4, asm.VSUBPS)
	spoilt("spoiltFloat64", "float64", 8, asm.VSUBPD)
	subtract()
	narrow()
	halves()
	widen()
	relative()
	markRows()
	shuffle()
	weigh()
	peel()
	greatestSize()
	atLeast()
	blank("blankFloat32", "float32", 4, asm.VBROADCASTSS, asm.VCMPPS)
	blank("blankFloat64", "float64", 8, asm.VBROADCASTSD, asm.VCMPPD)
	arithmetic()
	prefetch()
	lattice()
	transpose()
	asm.Generate()
}

func begin(name, parameters string) {
	asm.TEXT(name, asm.NOSPLIT, "func"+parameters)
	asm.Pragma("noescape")
}

func end() {
	asm.VZEROUPPER()
	asm.RET()
}

func argument(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

// eachVector emits a loop over the blocks, with step once for each vector of some lanes. at addresses that vector in a slice.
func eachVector(lanes int, step func(vector int, at func(slice reg.Register, size int) op.Mem)) {
	eachVectorOf(block, lanes, step)
}

// eachVectorOf is eachVector for blocks of any length.
func eachVectorOf(block, lanes int, step func(vector int, at func(slice reg.Register, size int) op.Mem)) {
	n, i := argument("n"), asm.GP64()
	asm.XORQ(i, i)
	asm.Label("block")
	for vector := range block / lanes {
		step(vector, func(slice reg.Register, size int) op.Mem {
			return op.Mem{Base: slice, Index: i, Scale: uint8(size), Disp: vector * lanes * size}
		})
	}
	asm.ADDQ(op.U8(block), i)
	asm.CMPQ(i, n)
	asm.JLT(op.LabelRef("block"))
}

// extremes finds the least and greatest value at each place in a block. Floats start from those given, and pass over NaN.
func extremes(name, element string, size int, lesser, greater instruction) {
	begin(name, fmt.Sprintf("(lanes *[2][%d]%s, values *%[2]s, n int)", block, element))
	lanes, values, vectors := argument("lanes"), argument("values"), block*size/vectorBytes
	found := make([]reg.Register, 2*vectors)
	for i := range found {
		start := op.Mem{Base: lanes, Disp: i * vectorBytes}
		if found[i] = asm.YMM(); element == "int32" {
			start = op.Mem{Base: values, Disp: i % vectors * vectorBytes}
		}
		asm.VMOVDQU(start, found[i])
	}
	eachVector(vectorBytes/size, func(vector int, at func(reg.Register, int) op.Mem) {
		v := asm.YMM()
		asm.VMOVDQU(at(values, size), v)
		// If either operand is NaN, the result is the one written first here.
		lesser(found[vector], v, found[vector])
		greater(found[vectors+vector], v, found[vectors+vector])
	})
	for i := range found {
		asm.VMOVDQU(found[i], op.Mem{Base: lanes, Disp: i * vectorBytes})
	}
	end()
}

// spoilt returns 0 if all values are finite. Only those give no bits when they are taken from themselves.
func spoilt(name, element string, size int, minus instruction) {
	begin(name, fmt.Sprintf("(values *%s, n int) int", element))
	values, all, result := argument("values"), asm.YMM(), asm.GP64()
	asm.VPXOR(all, all, all)
	eachVector(vectorBytes/size, func(_ int, at func(reg.Register, int) op.Mem) {
		v := asm.YMM()
		asm.VMOVDQU(at(values, size), v)
		minus(v, v, v)
		asm.VPOR(v, all, all)
	})
	asm.XORQ(result, result)
	asm.VPTEST(all, all)
	asm.SETNE(result.As8())
	asm.Store(result, asm.ReturnIndex(0))
	end()
}

func broadcast(name string, spread instruction) reg.Register {
	v := asm.YMM()
	parameter, err := asm.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	spread(parameter.Addr, v)
	return v
}

func subtract() {
	begin("subtractInt32", "(values *int32, amount int32, n int)")
	values, amount := argument("values"), broadcast("amount", asm.VBROADCASTSS)
	eachVector(8, func(_ int, at func(reg.Register, int) op.Mem) {
		v := asm.YMM()
		asm.VMOVDQU(at(values, 4), v)
		asm.VPSUBD(amount, v, v)
		asm.VMOVDQU(v, at(values, 4))
	})
	end()
}

// narrow leaves in lanes the bits that any result had before it was cut to 32.
func narrow() {
	begin("narrowInt64", "(lanes *[4]int64, dst *int32, src *int64, amount int64, n int)")
	dst, src, amount, all := argument("dst"), argument("src"), broadcast("amount", asm.VBROADCASTSD), asm.YMM()
	asm.VPXOR(all, all, all)
	eachVector(8, func(_ int, at func(reg.Register, int) op.Mem) {
		halves := [2]reg.Register{asm.YMM(), asm.YMM()}
		for i, v := range halves {
			asm.VMOVDQU(at(src, 8).Offset(i*vectorBytes), v)
			asm.VPSUBQ(amount, v, v)
			asm.VPOR(v, all, all)
		}
		const lowWords, middlePairsSwapped = 0b10_00_10_00, 0b11_01_10_00
		asm.VSHUFPS(op.U8(lowWords), halves[1], halves[0], halves[0])
		asm.VPERMQ(op.U8(middlePairsSwapped), halves[0], halves[0])
		asm.VMOVDQU(halves[0], at(dst, 4))
	})
	asm.VMOVDQU(all, op.Mem{Base: argument("lanes")})
	end()
}

func halves() {
	begin("halveInt32", "(dst *uint16, src *int32, n int)")
	dst, src := argument("dst"), argument("src")
	eachVector(8, func(_ int, at func(reg.Register, int) op.Mem) {
		v := asm.XMM()
		asm.VMOVDQU(at(src, 4), v)
		asm.VPACKUSDW(at(src, 4).Offset(vectorBytes/2), v, v)
		asm.VMOVDQU(v, at(dst, 2))
	})
	end()

	begin("fromHalvesUint16", "(dst *int32, src *uint16, amount int32, n int)")
	dst, src, amount := argument("dst"), argument("src"), broadcast("amount", asm.VBROADCASTSS)
	eachVector(8, func(_ int, at func(reg.Register, int) op.Mem) {
		v := asm.YMM()
		asm.VPMOVZXWD(at(src, 2), v)
		asm.VPADDD(amount, v, v)
		asm.VMOVDQU(v, at(dst, 4))
	})
	end()
}

func widen() {
	begin("widenFloat32", "(dst *float64, src *float32, n int)")
	dst, src := argument("dst"), argument("src")
	eachVector(4, func(_ int, at func(reg.Register, int) op.Mem) {
		v := asm.YMM()
		asm.VCVTPS2PD(at(src, 4), v)
		asm.VMOVDQU(v, at(dst, 8))
	})
	end()
}

func relative() {
	begin("relativeFloat64", fmt.Sprintf("(dst *float32, src *float64, origin *[%d]float64, n int)", block))
	dst, src, origin := argument("dst"), argument("src"), argument("origin")
	eachVector(4, func(vector int, at func(reg.Register, int) op.Mem) {
		v := asm.YMM()
		asm.VMOVDQU(at(src, 8), v)
		asm.VSUBPD(op.Mem{Base: origin, Disp: vector * vectorBytes}, v, v)
		asm.VCVTPD2PSY(v, v.AsX())
		asm.VMOVDQU(v.AsX(), at(dst, 4))
	})
	end()
}

func markRows() {
	begin("markRowsFloat32", "(marks *uint8, values *float32, starts *int, least, greatest float32, n int)")
	marks, values, starts, n := argument("marks"), argument("values"), argument("starts"), argument("n")
	least, greatest := broadcast("least", asm.VBROADCASTSS), broadcast("greatest", asm.VBROADCASTSS)
	i, word, row, above := asm.GP64(), asm.GP64(), asm.YMM(), asm.YMM()
	const atLeast, atMost = 0x1d, 0x12 // both are false for NaN
	asm.XORQ(i, i)
	asm.Label("row")
	asm.MOVQ(op.Mem{Base: starts, Index: i, Scale: 8}, word)
	asm.VMOVUPS(op.Mem{Base: values, Index: word, Scale: 4}, row)
	asm.VCMPPS(op.U8(atLeast), least, row, above)
	asm.VCMPPS(op.U8(atMost), greatest, row, row)
	asm.VANDPS(above, row, row)
	asm.VMOVMSKPS(row, word.As32())
	asm.MOVB(word.As8(), op.Mem{Base: marks, Index: i, Scale: 1})
	asm.INCQ(i)
	asm.CMPQ(i, n)
	asm.JLT(op.LabelRef("row"))
	end()
}

func prefetch() {
	begin("prefetchRows", "(values *byte, rowBytes int, rows *int32, n int)")
	values, rowBytes, rows, n := argument("values"), argument("rowBytes"), argument("rows"), argument("n")
	i, offset := asm.GP64(), asm.GP64()
	asm.XORQ(i, i)
	asm.Label("row")
	asm.MOVLQSX(op.Mem{Base: rows, Index: i, Scale: 4}, offset)
	asm.IMULQ(rowBytes, offset)
	asm.PREFETCHT0(op.Mem{Base: values, Index: offset, Scale: 1})
	asm.INCQ(i)
	asm.CMPQ(i, n)
	asm.JLT(op.LabelRef("row"))
	asm.RET()
}
