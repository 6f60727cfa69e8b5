package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// slot is the size of one value for each of a packet's rays, in bytes.
const slot = 64

// function is a stage being written. Its arguments are a field and a packet.
type function struct {
	wide          bool // AVX-512
	field, packet reg.Register
	// part is packet plus the offset of the lanes being worked on: AVX2 takes
	// the packet's two halves in turn.
	part   reg.Register
	merges [4]reg.Register // with AVX-512, the masks that pick one of four elements
	slots  int             // of the packet's scratch space, in use
	labels int
}

func begin(name string, wide bool, signature string) *function {
	suffix := map[bool]string{false: "AVX2", true: "AVX512"}[wide]
	asm.TEXT(name+suffix, asm.NOSPLIT, signature)
	return &function{wide: wide, packet: argument("p")}
}

// stage begins a function of a field and a packet.
func stage(name string, wide bool) *function {
	f := begin(name, wide, "func(f, p *byte)")
	f.field = argument("f")
	return f
}

func argument(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

func (f *function) end() {
	asm.VZEROUPPER()
	asm.RET()
}

// at addresses a struct's field by its name in go_asm.h, or by a sum of such names.
func at(base reg.Register, name string) op.Mem {
	return op.Mem{Base: base, Symbol: op.Symbol{Name: name}}
}

// in addresses a field of the struct at m.
func in(m op.Mem, name string) op.Mem {
	m.Symbol.Name += "+" + name
	return m
}

// lanes addresses the current part of the packet's i-th array of a name.
func (f *function) lanes(name string, i int) op.Mem {
	return at(f.part, "packet_"+name).Offset(i * slot)
}

// axis addresses a member of one of the field's axes.
func (f *function) axis(i int, name string) op.Mem {
	return at(f.field, fmt.Sprintf("Field_Axes+%d*Axis__size+Axis_%s", i, name))
}

// step points to one step of the packet's run.
type step struct{ reg.Register }

func (s step) lanes(name string, i int) op.Mem { return at(s.Register, "step_"+name).Offset(i * slot) }

func (f *function) label(name string) op.LabelRef {
	f.labels++
	return op.LabelRef(fmt.Sprint(name, f.labels))
}

func mark(l op.LabelRef) { asm.Label(string(l)) }

// eachPart emits body for all of the packet's lanes.
func (f *function) eachPart(body func()) {
	if f.wide {
		f.part = f.packet
		body()
		return
	}
	f.part = asm.GP64()
	again := f.label("half")
	asm.MOVQ(f.packet, f.part)
	mark(again)
	body()
	asm.ADDQ(op.Imm(slot/2), f.part)
	last := asm.GP64()
	asm.LEAQ(op.Mem{Base: f.packet, Disp: slot / 2}, last)
	asm.CMPQ(f.part, last)
	asm.JEQ(again)
}

// eachStep emits body for each step of the run.
func (f *function) eachStep(body func(step)) {
	s, left, again := asm.GP64(), asm.GP64(), f.label("step")
	asm.LEAQ(f.lanes("steps", 0), s)
	asm.MOVQ(at(f.packet, "packet_count"), left)
	mark(again)
	body(step{s})
	asm.LEAQ(at(s, "step__size"), s)
	asm.DECQ(left)
	asm.JNZ(again)
}

// either emits both arms of a choice by the flags: the first if they are not zero.
func (f *function) either(name string, then, otherwise func()) {
	other, done := f.label("not"+name), f.label("end"+name)
	if otherwise == nil {
		other = done
	}
	asm.JZ(other)
	then()
	if otherwise != nil {
		asm.JMP(done)
		mark(other)
		otherwise()
	}
	mark(done)
}

// ifSet chooses by one of the field's booleans.
func (f *function) ifSet(name string, then, otherwise func()) {
	asm.CMPB(at(f.field, "Field_"+name), op.Imm(0))
	f.either("set", then, otherwise)
}

// ifFilled chooses by whether the slice at m has any elements.
func (f *function) ifFilled(name string, m op.Mem, then, otherwise func()) {
	asm.CMPQ(m.Offset(8), op.Imm(0))
	f.either(name, then, otherwise)
}

// scratch reserves a vector's worth of the packet's scratch space.
func (f *function) scratch() op.Mem {
	const scratchSlots = 32 // as in the packet's declaration
	if f.slots++; f.slots > scratchSlots {
		panic("out of scratch space")
	}
	return at(f.packet, "packet_scratch").Offset((f.slots - 1) * slot)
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
	if f.wide {
		return v
	}
	return f.spill(v)
}

// uniform holds the 32 bits at m in every lane.
func (f *function) uniform(m op.Mem) op.Op { return f.hold(f.broadcast(m)) }

var tables = map[string]op.Mem{}

// table returns read-only data that repeats some words to fill a slot.
func table(name string, words ...uint32) op.Mem {
	if _, made := tables[name]; !made {
		tables[name] = asm.GLOBL(name, asm.RODATA|asm.NOPTR)
		for i := 0; i < slot/4; i += 2 {
			asm.DATA(4*i, op.U64(uint64(words[i%len(words)])|uint64(words[(i+1)%len(words)])<<32))
		}
	}
	return tables[name]
}

// integer and float return a constant in every lane.
func integer(x uint32) op.Mem { return table(fmt.Sprintf("all%08x", x), x) }
func float(x float32) op.Mem  { return integer(math.Float32bits(x)) }

func floats(name string, values ...float32) op.Mem {
	var words []uint32
	for _, v := range values {
		words = append(words, math.Float32bits(v))
	}
	return table(name, words...)
}

// constant is a constant for a loop: in a register only with AVX-512.
func (f *function) constant(m op.Mem) op.Op {
	if f.wide {
		return f.load(m)
	}
	return m
}

func pointer(m op.Mem) reg.Register {
	r := asm.GP64()
	asm.MOVQ(m, r)
	return r
}
