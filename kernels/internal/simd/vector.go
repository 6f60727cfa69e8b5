package simd

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The methods here write one operation on all lanes, for either instruction
// set, and return its result in a new register. Those for integers, and FMA
// and Least, always take lanes of 32 bits.

// Vec is a vector register.
type Vec = reg.VecVirtual

// Instruction is one of avo's functions that take any number of operands.
type Instruction = func(...op.Op)

// Predicates of VCMPPS.
const (
	Equal   = 0x00
	Less    = 0x11
	AtMost  = 0x12
	AtLeast = 0x1d
	Greater = 0x1e
	Ordered = 0x07
)

// Rounding modes, with the precision exception suppressed.
const (
	Down = 0x09
	Up   = 0x0a
)

// SignBit is that of a float32.
const SignBit = 1 << 31

func (f *Emitter) Vector() Vec {
	if f.Wide {
		return asm.ZMM()
	}
	return asm.YMM()
}

// Bytes returns the size of a vector.
func (f *Emitter) Bytes() int {
	if f.Wide {
		return WideBytes
	}
	return WideBytes / 2
}

// sized chooses by the width of the lanes.
func sized[T any](f *Emitter, single, double T) T {
	if f.Double {
		return double
	}
	return single
}

func (f *Emitter) constant(single uint32, double uint64) op.Mem {
	if f.Double {
		return Long(double)
	}
	return Integer(single)
}

// Do applies an instruction to operands given in Go's order, the last first.
func (f *Emitter) Do(apply Instruction, operands ...op.Op) Vec {
	v := f.Vector()
	apply(append(operands, v)...)
	return v
}

func (f *Emitter) Load(x op.Op) Vec { return f.Do(asm.VMOVUPS, x) }
func (f *Emitter) Broadcast(m op.Mem) Vec {
	return f.Do(sized(f, asm.VBROADCASTSS, asm.VBROADCASTSD), m)
}

// InRegister returns x itself, unless it is in memory.
func (f *Emitter) InRegister(x op.Op) Vec {
	if v, ok := x.(Vec); ok {
		return v
	}
	return f.Load(x)
}

func (f *Emitter) Binary(apply Instruction, a, b op.Op) Vec { return f.Do(apply, b, f.InRegister(a)) }

func (f *Emitter) Add(a, b op.Op) Vec      { return f.Binary(sized(f, asm.VADDPS, asm.VADDPD), a, b) }
func (f *Emitter) Sub(a, b op.Op) Vec      { return f.Binary(sized(f, asm.VSUBPS, asm.VSUBPD), a, b) }
func (f *Emitter) Mul(a, b op.Op) Vec      { return f.Binary(sized(f, asm.VMULPS, asm.VMULPD), a, b) }
func (f *Emitter) Div(a, b op.Op) Vec      { return f.Binary(sized(f, asm.VDIVPS, asm.VDIVPD), a, b) }
func (f *Emitter) AtLeast(a, b op.Op) Vec  { return f.Binary(sized(f, asm.VMAXPS, asm.VMAXPD), a, b) }
func (f *Emitter) AtMost(a, b op.Op) Vec   { return f.Binary(sized(f, asm.VMINPS, asm.VMINPD), a, b) }
func (f *Emitter) And(a, b op.Op) Vec      { return f.Binary(asm.VANDPS, a, b) }
func (f *Emitter) Or(a, b op.Op) Vec       { return f.Binary(asm.VORPS, a, b) }
func (f *Emitter) AddInt(a, b op.Op) Vec   { return f.Binary(asm.VPADDD, a, b) }
func (f *Emitter) SubInt(a, b op.Op) Vec   { return f.Binary(asm.VPSUBD, a, b) }
func (f *Emitter) MulInt(a, b op.Op) Vec   { return f.Binary(asm.VPMULLD, a, b) }
func (f *Emitter) Abs(a op.Op) Vec         { return f.And(a, f.constant(SignBit-1, 1<<63-1)) }
func (f *Emitter) Negate(a op.Op) Vec      { return f.Binary(asm.VXORPS, a, f.constant(SignBit, 1<<63)) }
func (f *Emitter) Sqrt(a op.Op) Vec        { return f.Do(sized(f, asm.VSQRTPS, asm.VSQRTPD), a) }
func (f *Emitter) Truncate(a op.Op) Vec    { return f.Do(asm.VCVTTPS2DQ, a) }
func (f *Emitter) ToFloat(a op.Op) Vec     { return f.Do(asm.VCVTDQ2PS, a) }
func (f *Emitter) Clamp(x, a, b op.Op) Vec { return f.AtMost(f.AtLeast(x, a), b) }

func (f *Emitter) ShiftLeft(a Vec, bits uint64) Vec  { return f.Do(asm.VPSLLD, op.Imm(bits), a) }
func (f *Emitter) ShiftRight(a Vec, bits uint64) Vec { return f.Do(asm.VPSRLD, op.Imm(bits), a) }

func (f *Emitter) Round(a op.Op, mode uint64) Vec {
	if f.Wide {
		return f.Do(sized(f, asm.VRNDSCALEPS, asm.VRNDSCALEPD), op.Imm(mode), a)
	}
	v := f.Vector()
	sized(f, asm.VROUNDPS, asm.VROUNDPD)(op.Imm(mode), a, v)
	return v
}

// FMA returns a·b + c.
func (f *Emitter) FMA(a, b, c op.Op) Vec { return FMAOver(f.Load(a), f.InRegister(b), c) }

// FMAOver overwrites a with a·b + c.
func FMAOver(a, b Vec, c op.Op) Vec {
	asm.VFMADD213PS(c, b, a)
	return a
}

// Compare returns a mask of the lanes where a stands to b as the predicate says.
func (f *Emitter) Compare(a op.Op, predicate uint64, b op.Op) reg.Register {
	var mask reg.Register = asm.YMM()
	if f.Wide {
		mask = asm.K()
	}
	sized(f, asm.VCMPPS, asm.VCMPPD)(op.Imm(predicate), b, f.InRegister(a), mask)
	return mask
}

// Choose returns a where the mask is set, and b elsewhere.
func (f *Emitter) Choose(mask reg.Register, a, b op.Op) Vec {
	if f.Wide {
		return f.Do(sized(f, asm.VBLENDMPS, asm.VBLENDMPD), a, f.InRegister(b), mask)
	}
	v := f.Vector()
	sized(f, asm.VBLENDVPS, asm.VBLENDVPD)(mask, a, f.InRegister(b), v)
	return v
}

// Where returns a where the mask is set, and zero elsewhere.
func (f *Emitter) Where(mask reg.Register, a op.Op) Vec {
	if !f.Wide {
		return f.Do(asm.VANDPS, a, mask)
	}
	v := f.Vector()
	sized(f, asm.VMOVUPS_Z, asm.VMOVUPD_Z)(a, mask, v)
	return v
}

// AddWhere adds the integers of b to those of a, in place, where the mask is set.
func (f *Emitter) AddWhere(mask reg.Register, a Vec, b op.Op) {
	if f.Wide {
		asm.VPADDD(b, a, mask, a)
	} else {
		asm.VPADDD(f.Where(mask, b), a, a)
	}
}

// TestAny sets the zero flag if no lane of the mask is set.
func (f *Emitter) TestAny(mask reg.Register) {
	if f.Wide {
		asm.KORTESTW(mask, mask)
	} else {
		asm.VTESTPS(mask, mask)
	}
}

// Least returns the least of v's lanes, in every lane.
func (f *Emitter) Least(v Vec) Vec {
	if f.Wide {
		v = f.AtMost(v, f.Do(asm.VSHUFF32X4, op.Imm(0x4e), v, v))
		v = f.AtMost(v, f.Do(asm.VSHUFF32X4, op.Imm(0xb1), v, v))
	} else {
		v = f.AtMost(v, f.Do(asm.VPERMPD, op.Imm(0x4e), v))
	}
	v = f.AtMost(v, f.Do(asm.VPERMILPS, op.Imm(0x4e), v))
	return f.AtMost(v, f.Do(asm.VPERMILPS, op.Imm(0xb1), v))
}
