// Command cells writes the AVX2 loops over a mesh's cells.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const vectorBytes = 32

func main() {
	addHexahedra()
	reaches()
	holders()
	weighRows()
	weighHexahedra()
	asm.Generate()
}

func begin(name, parameters string) {
	asm.TEXT(name, 0, "func"+parameters)
	asm.Pragma("noescape")
}

func end() {
	asm.VZEROUPPER()
	asm.RET()
}

func argument(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

func address(name string) op.Mem {
	parameter, err := asm.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return parameter.Addr
}

// nextSpill is the free place on the stack. It is aligned, since a vector that straddles cache lines is slow to read back.
var nextSpill op.Mem

const mostSpills = 31

func reserveSpills() {
	nextSpill = op.Mem{Base: asm.GP64()}
	asm.LEAQ(asm.AllocLocal((mostSpills+1)*vectorBytes).Offset(vectorBytes-1), nextSpill.Base)
	asm.ANDQ(op.I8(-vectorBytes), nextSpill.Base)
}

func spill(v op.Op) op.Op {
	slot := nextSpill
	if nextSpill.Disp += vectorBytes; nextSpill.Disp > mostSpills*vectorBytes {
		panic("too many spills")
	}
	asm.VMOVUPD(v, slot)
	return slot
}

func constant(bits uint64) op.Op {
	word, v := asm.GP64(), asm.YMM()
	asm.MOVQ(op.U64(bits), word)
	asm.VMOVQ(word, v.AsX())
	asm.VBROADCASTSD(v.AsX(), v)
	return spill(v)
}

func load(from op.Op) op.Op {
	if op.IsRegister(from) {
		return from
	}
	v := asm.YMM()
	asm.VMOVUPD(from, v)
	return v
}

// apply returns what an instruction makes of a and b, in that order.
func apply(instruction func(...op.Op), a, b op.Op) op.Op {
	v := asm.YMM()
	instruction(b, load(a), v)
	return v
}

func plus(a, b op.Op) op.Op  { return apply(asm.VADDPD, a, b) }
func minus(a, b op.Op) op.Op { return apply(asm.VSUBPD, a, b) }
func times(a, b op.Op) op.Op { return apply(asm.VMULPD, a, b) }
