package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// In the loops of this file, a vector holds x, y and z, and a last lane that is zero.

// threeLanes returns the mask with which a point of float32 is loaded.
func threeLanes() reg.Register {
	mask := asm.XMM()
	asm.VMOVUPS(simd.Table("threeLanes", simd.SignBit, simd.SignBit, simd.SignBit, 0), mask)
	return mask
}

// pointAt loads the point whose number is at some address.
func pointAt(points reg.Register, number op.Mem, mask reg.Register) reg.VecVirtual {
	index, place := asm.GP64(), asm.XMM()
	asm.MOVLQSX(number, index)
	asm.LEAQ(op.Mem{Base: index, Index: index, Scale: 2}, index)
	asm.VMASKMOVPS(op.Mem{Base: points, Index: index, Scale: 4}, mask, place)
	return place
}

func widened(v reg.Register) op.Op {
	wide := asm.YMM()
	asm.VCVTPS2PD(v, wide)
	return wide
}

// reaches writes the twin of Mesh.reach, for a run of cells.
func reaches() {
	begin("reachesAVX2", "(boxes, points *float32, connectivity *int32, offsets *int64, cells int, slack, rounding float32)")
	boxes, points, connectivity, offsets, left := argument("boxes"), argument("points"), argument("connectivity"), argument("offsets"), argument("cells")
	narrow := func(instruction simd.Instruction, operands ...op.Op) reg.Register {
		v := asm.XMM()
		instruction(append(operands, v)...)
		return v
	}
	greatest := func(v reg.Register) reg.Register {
		const halvesSwapped, neighborsSwapped = 0x4e, 0xb1
		v = narrow(asm.VMAXPS, v, narrow(asm.VPERMILPS, op.U8(halvesSwapped), v))
		return narrow(asm.VMAXPS, v, narrow(asm.VPERMILPS, op.U8(neighborsSwapped), v))
	}
	slack, rounding, mask := narrow(asm.VBROADCASTSS, address("slack")), narrow(asm.VBROADCASTSS, address("rounding")), threeLanes()

	asm.Label("cell")
	lo, hi := narrow(asm.VMOVUPS, simd.Float(float32(math.Inf(1)))), narrow(asm.VMOVUPS, simd.Float(float32(math.Inf(-1))))
	corner, end := simd.Pointer(op.Mem{Base: offsets}), simd.Pointer(op.Mem{Base: offsets, Disp: 8})
	// Solids have at least four corners, which are taken at once.
	for _, run := range []struct {
		length      int
		label, next string
	}{{4, "four", "one"}, {1, "one", "pad"}} {
		asm.Label(run.label)
		after := asm.GP64()
		asm.LEAQ(op.Mem{Base: corner, Disp: run.length}, after)
		asm.CMPQ(after, end)
		asm.JGT(op.LabelRef(run.next))
		for i := range run.length {
			place := pointAt(points, op.Mem{Base: connectivity, Index: corner, Scale: 4, Disp: 4 * i}, mask)
			asm.VMINPS(lo, place, lo)
			asm.VMAXPS(hi, place, hi)
		}
		asm.MOVQ(after, corner)
		asm.JMP(op.LabelRef(run.label))
	}

	asm.Label("pad")
	size, far := greatest(narrow(asm.VSUBPS, lo, hi)), greatest(narrow(asm.VMAXPS, hi, narrow(asm.VXORPS, simd.Integer(simd.SignBit), lo)))
	pad := narrow(asm.VADDPS, narrow(asm.VMULPS, size, slack), narrow(asm.VMULPS, far, rounding))
	asm.VMOVUPS(narrow(asm.VSUBPS, pad, lo), op.Mem{Base: boxes})
	asm.VMOVUPS(narrow(asm.VADDPS, pad, hi), op.Mem{Base: boxes, Disp: vectorBytes / 2})
	asm.ADDQ(op.U8(vectorBytes), boxes)
	asm.ADDQ(op.U8(8), offsets)
	asm.DECQ(left)
	asm.JNE(op.LabelRef("cell"))
	asm.RET()
}

// holders writes the twin of entry.holds, which gives a bit for each of up to 64 entries, and perhaps for a few after them.
func holders() {
	begin("holdersAVX2", "(entries *uint64, n int, lo, hi uint64) uint64")
	entries, n, all, lanes := argument("entries"), argument("n"), asm.GP64(), asm.GP64()
	place, zero, order := asm.YMM(), asm.YMM(), load(simd.Table("evensThenOdds", 0, 4, 1, 5, 2, 6, 3, 7))
	asm.VMOVQ(address("lo"), place.AsX())
	asm.VPINSRQ(op.U8(1), address("hi"), place.AsX(), place.AsX())
	asm.VINSERTI128(op.U8(1), place.AsX(), place, place)
	asm.VPXOR(zero, zero, zero)
	asm.XORQ(all, all)
	// The last eight come first, so that their bits end up highest.
	asm.DECQ(n)
	asm.ANDQ(op.I8(-8), n)
	asm.SHLQ(op.U8(4), n)
	asm.Label("eight")
	misses := func(pair int) op.Op {
		return apply(asm.VPCMPGTW, op.Mem{Base: entries, Index: n, Scale: 1, Disp: pair * vectorBytes}, place)
	}
	packed := apply(asm.VPACKSSWB, apply(asm.VPACKSSWB, misses(0), misses(1)), apply(asm.VPACKSSWB, misses(2), misses(3)))
	asm.VMOVMSKPS(apply(asm.VPERMD, order, apply(asm.VPCMPEQD, packed, zero)), lanes.As32())
	asm.SHLQ(op.U8(8), all)
	asm.ORQ(lanes, all)
	asm.SUBQ(op.U32(4*vectorBytes), n)
	asm.JGE(op.LabelRef("eight"))
	asm.Store(all, asm.ReturnIndex(0))
	end()
}

// weighRows writes the twin of Spot.Value, for three fields.
func weighRows() {
	begin("weighRowsAVX2", "(sum *[4]float64, rows *float32, width int, points *int32, weights *float64, n int)")
	rows, width, points, weights, n := argument("rows"), argument("width"), argument("points"), argument("weights"), argument("n")
	i, index, mask, row, weight, sum := asm.GP64(), asm.GP64(), threeLanes(), asm.XMM(), asm.YMM(), asm.YMM()
	asm.XORQ(i, i)
	asm.VXORPD(sum, sum, sum)
	asm.Label("point")
	asm.MOVLQSX(op.Mem{Base: points, Index: i, Scale: 4}, index)
	asm.IMULQ(width, index)
	asm.VMASKMOVPS(op.Mem{Base: rows, Index: index, Scale: 4}, mask, row)
	asm.VBROADCASTSD(op.Mem{Base: weights, Index: i, Scale: 8}, weight)
	asm.VADDPD(times(widened(row), weight), sum, sum)
	asm.INCQ(i)
	asm.CMPQ(i, n)
	asm.JLT(op.LabelRef("point"))
	asm.VMOVUPD(sum, op.Mem{Base: argument("sum")})
	end()
}

func permuted(v op.Op, order uint8) op.Op {
	result := asm.YMM()
	asm.VPERMPD(op.U8(order), v, result)
	return result
}

// lane returns one of a vector's lanes in all of them.
func lane(v op.Op, i uint8) op.Op { return permuted(v, i*0b01_01_01_01) }

func blended(a, b op.Op, lanesOfB uint8) op.Op {
	result := asm.YMM()
	asm.VBLENDPD(op.U8(lanesOfB), b, load(a), result)
	return result
}

func crossed(a, b op.Op) op.Op {
	const toYZX = 0b11_00_10_01
	return permuted(minus(times(a, permuted(b, toYZX)), times(permuted(a, toYZX), b)), toYZX)
}

// solved is the twin of solve.
func solved(a, b, c, sum op.Op) op.Op {
	bc, as := crossed(b, c), crossed(a, sum)
	pairs := [2]op.Op{asm.YMM(), asm.YMM()}
	asm.VHADDPD(times(c, as), times(sum, bc), pairs[0])
	asm.VHADDPD(times(a, bc), times(b, as), pairs[1])
	crosswise := asm.YMM()
	asm.VPERM2F128(op.U8(0x21), pairs[1], pairs[0], crosswise)
	dots := plus(blended(pairs[0], pairs[1], 0b1100), crosswise)
	signs := simd.Table("plusPlusMinusZero", 0, 0x3ff0_0000, 0, 0x3ff0_0000, 0, 0xbff0_0000, 0, 0)
	return times(dots, apply(asm.VDIVPD, signs, lane(dots, 3)))
}

// unlessAll jumps unless x, y and z all stand to a limit as a predicate says.
func unlessAll(v op.Op, predicate uint8, limit op.Op, label string) {
	passes, lanes := asm.YMM(), asm.GP32()
	asm.VCMPPD(op.U8(predicate), limit, v, passes)
	asm.VMOVMSKPD(passes, lanes)
	asm.NOTL(lanes)
	asm.TESTL(op.U32(0b0111), lanes)
	asm.JNE(op.LabelRef(label))
}

func absolute(v op.Op) op.Op { return apply(asm.VANDPD, v, simd.Long(1<<63-1)) }

// weighHexahedra writes the twin of Spot.weighAsHexahedron, for a list of trials. Each round goes through all of them,
// since its steps wait for one another, and the processor can overlap only short stretches.
func weighHexahedra() {
	begin("weighHexahedraAVX2", "(trials *float64, points *float32, n, rounds int, settled, astray, inner float64)")
	// A trial is so many vectors, and then two words. The weights take the place of the first two terms.
	const (
		wanted = iota
		x
		dr
		ds
		dt
		drs
		drt
		dst
		drst
		vectors
	)
	const unsolved, notWithin, within, solving = 0, 1, 2, 3
	trial := asm.GP64()
	at := func(vector int) op.Mem { return op.Mem{Base: trial, Disp: vector * vectorBytes} }
	corners, verdict := at(vectors), at(vectors).Offset(8)
	eachTrial := func(name string, step func(next string)) {
		asm.Load(asm.Param("trials"), trial)
		left := argument("n")
		asm.Label(name)
		step(name + "Done")
		asm.Label(name + "Done")
		asm.ADDQ(op.U32(vectors*vectorBytes+16), trial)
		asm.DECQ(left)
		asm.JNE(op.LabelRef(name))
	}
	limit := func(name string) op.Op {
		v := asm.YMM()
		asm.VBROADCASTSD(address(name), v)
		return v
	}
	store := func(vector int, v op.Op) op.Op {
		asm.VMOVUPD(v, at(vector))
		return v
	}

	points, mask := argument("points"), threeLanes()
	eachTrial("load", func(string) {
		numbers := simd.Pointer(corners)
		point := func(i int) op.Op {
			return widened(pointAt(points, op.Mem{Base: numbers, Disp: 4 * [8]int{0, 1, 3, 2, 4, 5, 7, 6}[i]}, mask))
		}
		p0, p2, p4, p6 := point(0), point(2), point(4), point(6)
		alongR, alongS, top := store(dr, minus(point(1), p0)), store(ds, minus(p2, p0)), minus(point(5), p4)
		twist := store(drs, minus(minus(point(3), p2), alongR))
		store(drst, minus(minus(minus(point(7), p6), top), twist))
		store(drt, minus(top, alongR))
		store(dst, minus(minus(p6, p4), alongS))
		store(dt, minus(p4, p0))
		store(wanted, minus(at(wanted), p0))
		store(x, load(simd.Double(0.5)))
		asm.MOVQ(op.U32(solving), verdict)
	})

	rounds, unsettled := argument("rounds"), asm.GP64()
	asm.Label("rounds")
	asm.XORQ(unsettled, unsettled)
	eachTrial("round", func(next string) {
		asm.CMPQ(verdict, op.U8(solving))
		asm.JNE(op.LabelRef(next))
		r, s, t := lane(at(x), 0), lane(at(x), 1), lane(at(x), 2)
		twist, side := plus(times(t, at(drst)), at(drs)), plus(times(t, at(dst)), at(ds))
		alongR := plus(plus(times(t, at(drt)), at(dr)), times(twist, s))
		miss := minus(at(wanted), plus(plus(times(alongR, r), times(side, s)), times(t, at(dt))))
		alongT := plus(plus(times(r, at(drt)), at(dt)), times(plus(times(r, at(drst)), at(dst)), s))
		change := solved(alongR, plus(side, times(twist, r)), alongT, miss)
		asm.MOVQ(op.U32(unsolved), verdict)
		unlessAll(absolute(store(x, plus(change, at(x)))), simd.AtMost, limit("astray"), next)
		asm.MOVQ(op.U32(solving), verdict)
		asm.INCQ(unsettled)
		unlessAll(absolute(change), simd.Less, limit("settled"), next)
		asm.MOVQ(op.U32(notWithin), verdict)
		asm.DECQ(unsettled)
	})
	asm.TESTQ(unsettled, unsettled)
	asm.JEQ(op.LabelRef("solved"))
	asm.DECQ(rounds)
	asm.JNE(op.LabelRef("rounds"))

	asm.Label("solved")
	eachTrial("weigh", func(next string) {
		asm.CMPQ(verdict, op.U8(notWithin))
		asm.JNE(op.LabelRef(next))
		place := load(at(x))
		rest := minus(simd.Double(1), place)
		byR, byS := blended(lane(rest, 0), lane(place, 0), 0b0110), blended(lane(rest, 1), lane(place, 1), 0b1100)
		store(dr, times(times(byS, lane(rest, 2)), byR))
		store(ds, times(times(byS, lane(place, 2)), byR))
		unlessAll(apply(asm.VMINPD, place, rest), simd.Greater, limit("inner"), next)
		asm.MOVQ(op.U32(within), verdict)
	})
	end()
}
