package main

import (
	"fmt"
	"math/bits"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

type vec = simd.Vec

// function is a stage being written. Its argument is a batch, and its lanes have 64 bits.
type function struct {
	simd.Emitter
	batch reg.Register
	index reg.Register // of the first lane's entry in the columns
	slots int          // of the batch's scratch space, in use
}

func stage(name string, wide bool) *function {
	f := &function{Emitter: simd.Begin(name, wide, "func(b *byte)"), batch: simd.Argument("b")}
	f.Double = true
	return f
}

func (f *function) lanes() int {
	if f.Double {
		return f.Bytes() / 8
	}
	return f.Bytes() / 4
}

// field addresses a field of the batch.
func (f *function) field(name string) op.Mem { return simd.At(f.batch, "batch_"+name) }

// uniform returns a field of the batch in every lane.
func (f *function) uniform(name string) vec { return f.Broadcast(f.field(name)) }

// nth names one of an array of columns, whose entries have so many bytes.
func nth(name string, n, size int) string {
	return fmt.Sprintf("%s+%d*const_columnLength", name, n*size)
}

// column addresses the current entries of a column.
func (f *function) column(name string) op.Mem { return f.field(name).Idx(f.index, 8) }

// shortColumn is column for entries of 32 bits.
func (f *function) shortColumn(name string) op.Mem { return f.field(name).Idx(f.index, 4) }

func (f *function) store(v vec, name string) { asm.VMOVUPS(v, f.column(name)) }

func zeroed() reg.GPVirtual {
	r := asm.GP64()
	asm.MOVQ(op.U32(0), r)
	return r
}

// eachVector emits body for as many entries as a field of the batch says, and
// at least once. The last lanes may hold entries left from earlier.
func (f *function) eachVector(count string, body func()) {
	f.index = zeroed()
	again := f.Label("vector")
	simd.Mark(again)
	body()
	asm.ADDQ(op.Imm(uint64(f.lanes())), f.index)
	asm.CMPQ(f.index, f.field(count))
	asm.JLT(again)
}

// spread returns a register's 64 bits in every lane.
func (f *function) spread(r reg.Register) vec {
	low := asm.XMM()
	asm.VMOVQ(r, low)
	return f.Do(asm.VPBROADCASTQ, low)
}

// laneNumbers holds 0, 1, 2 and so on.
func laneNumbers() op.Mem {
	return simd.Table("laneNumbers", 0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0)
}

// firstLanes picks so many lanes.
func (f *function) firstLanes(count reg.Register) simd.Mask {
	var mask simd.Mask = asm.YMM()
	if f.Wide {
		mask = asm.K()
	}
	asm.VPCMPGTQ(laneNumbers(), f.spread(count), mask)
	return mask
}

// live picks the lanes whose entries come before a count.
func (f *function) live(count string) simd.Mask {
	left := simd.Pointer(f.field(count))
	asm.SUBQ(f.index, left)
	return f.firstLanes(left)
}

// hold keeps a vector for later: in a register with AVX-512, and otherwise in
// memory, since AVX2 has too few.
func (f *function) hold(v vec) op.Op {
	if f.Wide {
		return v
	}
	return f.spill(v)
}

func (f *function) spill(v op.Op) op.Mem {
	const scratchSlots = 32 // as in the batch's declaration
	if f.slots++; f.slots > scratchSlots {
		panic("out of scratch space")
	}
	m := f.field("scratch").Offset((f.slots - 1) * simd.WideBytes)
	asm.VMOVUPS(f.InRegister(v), m)
	return m
}

// entry is a value for a column.
type entry struct {
	column string
	value  op.Op
}

// keep appends the lanes that a mask picks to some columns, which have count entries so far. It writes whole
// vectors, and may be given the columns that are being read.
func (f *function) keep(mask simd.Mask, count reg.Register, entries ...entry) {
	taken := asm.GP64()
	var order vec
	if f.Wide {
		asm.KMOVB(mask, taken.As32())
	} else {
		asm.VMOVMSKPS(mask, taken.As32()) // two bits for each lane
		order = f.gathering(taken)
	}
	for _, e := range entries {
		packed := f.Vector()
		if f.Wide {
			asm.VCOMPRESSPD_Z(f.InRegister(e.value), mask, packed)
		} else {
			asm.VPERMPS(e.value, order, packed)
		}
		asm.VMOVUPS(packed, f.field(e.column).Idx(count, 8))
	}
	asm.POPCNTQ(taken, taken)
	if !f.Wide {
		asm.SHRQ(op.Imm(1), taken)
	}
	asm.ADDQ(taken, count)
}

var gatherings *op.Mem

// gathering returns the order with which VPERMPS moves the lanes of an 8-bit mask to the front.
func (f *function) gathering(mask reg.Register) vec {
	if gatherings == nil {
		gatherings = new(asm.GLOBL("gatherings", asm.RODATA|asm.NOPTR))
		for picked := range uint(256) {
			var order uint64
			for left, place := picked, 0; left != 0; left, place = left&(left-1), place+1 {
				order |= uint64(bits.TrailingZeros(left)) << (8 * place)
			}
			asm.DATA(8*int(picked), op.U64(order))
		}
	}
	table := asm.GP64()
	asm.LEAQ(*gatherings, table)
	return f.Do(asm.VPMOVZXBD, op.Mem{Base: table}.Idx(mask, 8))
}
