package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lattice writes Lattice.Interpolate. A vector holds x, y and z. The first loop finds each place's cell and prefetches
// it, and leaves the shares in the place with the cell's first value in the last lane. The second interpolates.
func lattice() {
	begin("interpolateLattice", "(dst *float64, places *[4]float64, n int, rulers *[5][4]float64, base int, offsets *[8]int, x, y, z *float32) uint64")
	offsets, fields := argument("offsets"), [3]reg.Register{argument("x"), argument("y"), argument("z")}
	corner := func(first reg.Register, i int) reg.Register {
		index := asm.GP64()
		asm.MOVQ(op.Mem{Base: offsets, Disp: 8 * i}, index)
		asm.ADDQ(first, index)
		return index
	}
	done := asm.GP64()
	asm.XORQ(done, done)
	eachPlace := func(name string, step func(place op.Mem, i reg.Register, next op.LabelRef)) {
		place, n, i := argument("places"), argument("n"), asm.GP64()
		asm.XORQ(i, i)
		asm.Label(name)
		step(op.Mem{Base: place}, i, op.LabelRef(name+"Done"))
		asm.Label(name + "Done")
		asm.ADDQ(op.U8(vectorBytes), place)
		asm.INCQ(i)
		asm.CMPQ(i, n)
		asm.JLT(op.LabelRef(name))
	}
	const atLeast, less, ordered, down, firstValue = 0x1d, 0x11, 0x07, 0x09, 24

	rulers, base := op.Mem{Base: argument("rulers")}, argument("base")
	eachPlace("locate", func(place op.Mem, i reg.Register, next op.LabelRef) {
		at, cell, above, below, first := asm.YMM(), asm.YMM(), asm.YMM(), asm.YMM(), asm.GP64()
		asm.VMOVUPD(place, at)
		asm.VSUBPD(rulers, at, at)
		asm.VMULPD(rulers.Offset(vectorBytes), at, at)
		asm.VCMPPD(op.U8(atLeast), rulers.Offset(2*vectorBytes), at, above)
		asm.VCMPPD(op.U8(less), rulers.Offset(3*vectorBytes), at, below)
		asm.VANDPD(above, below, below)
		unlessThree(below, next)
		asm.BTSQ(i, done)
		asm.VROUNDPD(op.U8(down), at, cell)
		asm.VSUBPD(cell, at, at)
		asm.VMOVUPD(at, place)
		asm.VMULPD(rulers.Offset(4*vectorBytes), cell, cell)
		asm.VEXTRACTF128(op.U8(1), cell, above.AsX())
		asm.VHADDPD(cell.AsX(), cell.AsX(), cell.AsX())
		asm.VADDSD(above.AsX(), cell.AsX(), cell.AsX())
		asm.VCVTTSD2SIQ(cell.AsX(), first)
		asm.ADDQ(base, first)
		asm.MOVQ(first, place.Offset(firstValue))
		// Whether the fields lie together or apart, these are in nearly all the lines that will be read.
		for row := 0; row < 8; row += 2 {
			near, far := corner(first, row), corner(first, row+1)
			asm.PREFETCHT0(op.Mem{Base: fields[0], Index: near, Scale: 4})
			asm.PREFETCHT0(op.Mem{Base: fields[1], Index: near, Scale: 4})
			asm.PREFETCHT0(op.Mem{Base: fields[2], Index: far, Scale: 4})
		}
	})

	dst := argument("dst")
	eachPlace("mix", func(place op.Mem, i reg.Register, next op.LabelRef) {
		asm.BTQ(i, done)
		asm.JCC(next)
		first, shares := asm.GP64(), [3]reg.VecVirtual{asm.YMM(), asm.YMM(), asm.YMM()}
		asm.MOVQ(place.Offset(firstValue), first)
		for axis, share := range shares {
			asm.VBROADCASTSD(place.Offset(8*axis), share)
		}
		var mixed func(from, axis int) reg.VecVirtual
		mixed = func(from, axis int) reg.VecVirtual {
			if axis < 0 {
				v, index := asm.YMM(), corner(first, from)
				asm.VMOVSS(op.Mem{Base: fields[0], Index: index, Scale: 4}, v.AsX())
				asm.VINSERTPS(op.U8(1<<4), op.Mem{Base: fields[1], Index: index, Scale: 4}, v.AsX(), v.AsX())
				asm.VINSERTPS(op.U8(2<<4), op.Mem{Base: fields[2], Index: index, Scale: 4}, v.AsX(), v.AsX())
				asm.VCVTPS2PD(v.AsX(), v)
				return v
			}
			a, b := mixed(from, axis-1), mixed(from+1<<axis, axis-1)
			asm.VSUBPD(a, b, b)
			asm.VMULPD(shares[axis], b, b)
			asm.VADDPD(b, a, a)
			return a
		}
		value, numbers, row := mixed(0, 2), asm.YMM(), asm.GP64()
		asm.BTRQ(i, done)
		asm.VCMPPD(op.U8(ordered), value, value, numbers)
		unlessThree(numbers, next)
		asm.BTSQ(i, done)
		asm.LEAQ(op.Mem{Base: i, Index: i, Scale: 2}, row)
		asm.VMOVUPD(value.AsX(), op.Mem{Base: dst, Index: row, Scale: 8})
		asm.VEXTRACTF128(op.U8(1), value, value.AsX())
		asm.VMOVSD(value.AsX(), op.Mem{Base: dst, Index: row, Scale: 8, Disp: 16})
	})
	asm.Store(done, asm.ReturnIndex(0))
	end()
}

// unlessThree jumps unless the first three lanes of a mask are set.
func unlessThree(mask reg.Register, to op.LabelRef) {
	lanes := asm.GP32()
	asm.VMOVMSKPD(mask, lanes)
	asm.NOTL(lanes)
	asm.TESTL(op.U32(0b0111), lanes)
	asm.JNE(to)
}
