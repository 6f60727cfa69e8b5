package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// slot is the size of one value for each of a packet's rays, in bytes.
const slot = simd.WideBytes

type (
	vec         = simd.Vec
	instruction = simd.Instruction
)

// function is a stage being written. Its arguments are a field and a packet.
type function struct {
	simd.Emitter
	field, packet reg.Register
	// part is packet plus the offset of the lanes being worked on: AVX2 takes
	// the packet's two halves in turn.
	part   reg.Register
	merges [4]reg.Register // with AVX-512, the masks that pick one of four elements
	slots  int             // of the packet's scratch space, in use
}

func begin(name string, wide bool, signature string) *function {
	return &function{Emitter: simd.Begin(name, wide, signature), packet: simd.Argument("p")}
}

// stage begins a function of a field and a packet.
func stage(name string, wide bool) *function {
	f := begin(name, wide, "func(f, p *byte)")
	f.field = simd.Argument("f")
	return f
}

// lanes addresses the current part of the packet's i-th array of a name.
func (f *function) lanes(name string, i int) op.Mem {
	return simd.At(f.part, "packet_"+name).Offset(i * slot)
}

// axis addresses a member of one of the field's axes.
func (f *function) axis(i int, name string) op.Mem {
	return simd.At(f.field, fmt.Sprintf("Field_Axes+%d*Axis__size+Axis_%s", i, name))
}

// step points to one step of the packet's run.
type step struct{ reg.Register }

func (s step) lanes(name string, i int) op.Mem {
	return simd.At(s.Register, "step_"+name).Offset(i * slot)
}

// eachPart emits body for all of the packet's lanes.
func (f *function) eachPart(body func()) {
	if f.Wide {
		f.part = f.packet
		body()
		return
	}
	f.part = asm.GP64()
	again := f.Label("half")
	asm.MOVQ(f.packet, f.part)
	simd.Mark(again)
	body()
	asm.ADDQ(op.Imm(slot/2), f.part)
	last := asm.GP64()
	asm.LEAQ(op.Mem{Base: f.packet, Disp: slot / 2}, last)
	asm.CMPQ(f.part, last)
	asm.JEQ(again)
}

// eachStep emits body for each step of the run.
func (f *function) eachStep(body func(step)) {
	s, left, again := asm.GP64(), asm.GP64(), f.Label("step")
	asm.LEAQ(f.lanes("steps", 0), s)
	asm.MOVQ(simd.At(f.packet, "packet_count"), left)
	simd.Mark(again)
	body(step{s})
	asm.LEAQ(simd.At(s, "step__size"), s)
	asm.DECQ(left)
	asm.JNZ(again)
}

// ifSet chooses by one of the field's booleans.
func (f *function) ifSet(name string, then, otherwise func()) {
	asm.CMPB(simd.At(f.field, "Field_"+name), op.Imm(0))
	f.Either("set", then, otherwise)
}

// ifFilled chooses by whether the slice at m has any elements.
func (f *function) ifFilled(name string, m op.Mem, then, otherwise func()) {
	asm.CMPQ(m.Offset(8), op.Imm(0))
	f.Either(name, then, otherwise)
}

// scratch reserves a vector's worth of the packet's scratch space.
func (f *function) scratch() op.Mem {
	const scratchSlots = 32 // as in the packet's declaration
	if f.slots++; f.slots > scratchSlots {
		panic("out of scratch space")
	}
	return simd.At(f.packet, "packet_scratch").Offset((f.slots - 1) * slot)
}

// spill stores a vector where its lanes can be read one by one.
func (f *function) spill(v vec) op.Mem {
	m := f.scratch()
	asm.VMOVUPS(v, m)
	return m
}

// hold keeps a vector for a loop: in a register with AVX-512, and otherwise in
// memory, since AVX2 has too few.
func (f *function) hold(v vec) op.Op {
	if f.Wide {
		return v
	}
	return f.spill(v)
}

// uniform holds the 32 bits at m in every lane.
func (f *function) uniform(m op.Mem) op.Op { return f.hold(f.Broadcast(m)) }

// constant is a constant for a loop: in a register only with AVX-512.
func (f *function) constant(m op.Mem) op.Op {
	if f.Wide {
		return f.Load(m)
	}
	return m
}

func (f *function) lerp(a, b vec, t op.Op) vec {
	rise := f.Sub(b, a)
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
	asm.VMAXPS(v, f.Load(simd.Float(-hugeValue)), v)
	asm.VMINPS(v, f.Load(simd.Float(hugeValue)), v)
	return v
}
