package simd

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Mask picks lanes. With AVX2 it is a vector whose lanes are all ones or all zeros.
type Mask = reg.Register

func (f *Emitter) combine(wide func(a, b, result op.Op), narrow Instruction, a, b Mask) Mask {
	if !f.Wide {
		return f.Do(narrow, a, b)
	}
	result := asm.K()
	wide(a, b, result)
	return result
}

func (f *Emitter) Both(a, b Mask) Mask    { return f.combine(asm.KANDW, asm.VANDPS, a, b) }
func (f *Emitter) Union(a, b Mask) Mask   { return f.combine(asm.KORW, asm.VORPS, a, b) }
func (f *Emitter) Differ(a, b Mask) Mask  { return f.combine(asm.KXORW, asm.VXORPS, a, b) }
func (f *Emitter) Without(a, b Mask) Mask { return f.combine(asm.KANDNW, asm.VANDNPS, a, b) }

// Assign overwrites a mask, for a loop that carries it.
func (f *Emitter) Assign(to, from Mask) {
	if f.Wide {
		asm.KMOVW(from, to)
	} else {
		asm.VMOVUPS(from, to)
	}
}

// Bits returns a bit for each lane of a mask.
func (f *Emitter) Bits(mask Mask) reg.GPVirtual {
	bits := asm.GP64()
	if f.Wide {
		asm.KMOVW(mask, bits.As32())
	} else {
		sized(f, asm.VMOVMSKPS, asm.VMOVMSKPD)(mask, bits.As32())
	}
	return bits
}

// Replace overwrites the lanes of v that a mask picks.
func (f *Emitter) Replace(v Vec, mask Mask, with op.Op) { asm.VMOVUPS(f.Choose(mask, with, v), v) }
