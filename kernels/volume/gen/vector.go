package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The methods here write one operation on all lanes, for either instruction
// set, and return its result in a new register.

type vec = reg.VecVirtual

type instruction = func(...op.Op)

// Predicates of VCMPPS.
const (
	less    = 0x11
	atLeast = 0x1d
	greater = 0x1e
	ordered = 0x07
)

// Rounding modes, with the precision exception suppressed.
const (
	down = 0x09
	up   = 0x0a
)

const signBit = 1 << 31

func (f *function) vector() vec {
	if f.wide {
		return asm.ZMM()
	}
	return asm.YMM()
}

// do applies an instruction to operands given in Go's order, the last first.
func (f *function) do(apply instruction, operands ...op.Op) vec {
	v := f.vector()
	apply(append(operands, v)...)
	return v
}

func (f *function) load(x op.Op) vec       { return f.do(asm.VMOVUPS, x) }
func (f *function) broadcast(m op.Mem) vec { return f.do(asm.VBROADCASTSS, m) }

// inRegister returns x itself, unless it is in memory.
func (f *function) inRegister(x op.Op) vec {
	if v, ok := x.(vec); ok {
		return v
	}
	return f.load(x)
}

func (f *function) binary(apply instruction, a, b op.Op) vec { return f.do(apply, b, f.inRegister(a)) }

func (f *function) add(a, b op.Op) vec      { return f.binary(asm.VADDPS, a, b) }
func (f *function) sub(a, b op.Op) vec      { return f.binary(asm.VSUBPS, a, b) }
func (f *function) mul(a, b op.Op) vec      { return f.binary(asm.VMULPS, a, b) }
func (f *function) div(a, b op.Op) vec      { return f.binary(asm.VDIVPS, a, b) }
func (f *function) atLeast(a, b op.Op) vec  { return f.binary(asm.VMAXPS, a, b) }
func (f *function) atMost(a, b op.Op) vec   { return f.binary(asm.VMINPS, a, b) }
func (f *function) and(a, b op.Op) vec      { return f.binary(asm.VANDPS, a, b) }
func (f *function) addInt(a, b op.Op) vec   { return f.binary(asm.VPADDD, a, b) }
func (f *function) subInt(a, b op.Op) vec   { return f.binary(asm.VPSUBD, a, b) }
func (f *function) mulInt(a, b op.Op) vec   { return f.binary(asm.VPMULLD, a, b) }
func (f *function) abs(a op.Op) vec         { return f.and(a, integer(signBit-1)) }
func (f *function) negate(a op.Op) vec      { return f.binary(asm.VXORPS, a, integer(signBit)) }
func (f *function) sqrt(a op.Op) vec        { return f.do(asm.VSQRTPS, a) }
func (f *function) truncate(a op.Op) vec    { return f.do(asm.VCVTTPS2DQ, a) }
func (f *function) toFloat(a op.Op) vec     { return f.do(asm.VCVTDQ2PS, a) }
func (f *function) clamp(x, a, b op.Op) vec { return f.atMost(f.atLeast(x, a), b) }

func (f *function) shiftLeft(a vec, bits uint64) vec  { return f.do(asm.VPSLLD, op.Imm(bits), a) }
func (f *function) shiftRight(a vec, bits uint64) vec { return f.do(asm.VPSRLD, op.Imm(bits), a) }

func (f *function) round(a op.Op, mode uint64) vec {
	if f.wide {
		return f.do(asm.VRNDSCALEPS, op.Imm(mode), a)
	}
	v := f.vector()
	asm.VROUNDPS(op.Imm(mode), a, v)
	return v
}

// fma returns a·b + c.
func (f *function) fma(a, b, c op.Op) vec { return fmaOver(f.load(a), f.inRegister(b), c) }

// fmaOver overwrites a with a·b + c.
func fmaOver(a, b vec, c op.Op) vec {
	asm.VFMADD213PS(c, b, a)
	return a
}

func (f *function) lerp(a, b vec, t op.Op) vec {
	rise := f.sub(b, a)
	asm.VFMADD132PS(t, a, rise)
	return rise
}

// bilinear interpolates four corners, of which u picks between neighbours.
func (f *function) bilinear(c []vec, u, v op.Op) vec {
	return f.lerp(f.lerp(c[0], c[1], u), f.lerp(c[2], c[3], u), v)
}

// tame bounds v in place, and keeps NaN.
func (f *function) tame(v vec) vec {
	const hugeValue = 0x1p125
	asm.VMAXPS(v, f.load(float(-hugeValue)), v)
	asm.VMINPS(v, f.load(float(hugeValue)), v)
	return v
}

// compare returns a mask of the lanes where a stands to b as the predicate says.
func (f *function) compare(a op.Op, predicate uint64, b op.Op) reg.Register {
	var mask reg.Register = asm.YMM()
	if f.wide {
		mask = asm.K()
	}
	asm.VCMPPS(op.Imm(predicate), b, f.inRegister(a), mask)
	return mask
}

// choose returns a where the mask is set, and b elsewhere.
func (f *function) choose(mask reg.Register, a, b op.Op) vec {
	if f.wide {
		return f.do(asm.VBLENDMPS, a, f.inRegister(b), mask)
	}
	v := f.vector()
	asm.VBLENDVPS(mask, a, f.inRegister(b), v)
	return v
}

// where returns a where the mask is set, and zero elsewhere.
func (f *function) where(mask reg.Register, a op.Op) vec {
	if !f.wide {
		return f.do(asm.VANDPS, a, mask)
	}
	v := f.vector()
	asm.VMOVUPS_Z(a, mask, v)
	return v
}

// addWhere adds the integers of b to those of a, in place, where the mask is set.
func (f *function) addWhere(mask reg.Register, a vec, b op.Op) {
	if f.wide {
		asm.VPADDD(b, a, mask, a)
	} else {
		asm.VPADDD(f.where(mask, b), a, a)
	}
}

// testAny sets the zero flag if no lane of the mask is set.
func (f *function) testAny(mask reg.Register) {
	if f.wide {
		asm.KORTESTW(mask, mask)
	} else {
		asm.VTESTPS(mask, mask)
	}
}

// least returns the least of v's lanes, in every lane.
func (f *function) least(v vec) vec {
	if f.wide {
		v = f.atMost(v, f.do(asm.VSHUFF32X4, op.Imm(0x4e), v, v))
		v = f.atMost(v, f.do(asm.VSHUFF32X4, op.Imm(0xb1), v, v))
	} else {
		v = f.atMost(v, f.do(asm.VPERMPD, op.Imm(0x4e), v))
	}
	v = f.atMost(v, f.do(asm.VPERMILPS, op.Imm(0x4e), v))
	return f.atMost(v, f.do(asm.VPERMILPS, op.Imm(0xb1), v))
}
