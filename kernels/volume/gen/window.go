package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// windowShifts say where the bits of a cell's place in its window go, in the
// index of a permutation. The second bit of z picks one of two registers.
var windowShifts = [3]int{0, 2, 3}

// fetchWindows does the work of locate and fetchPoints when a step's sixteen
// samples all lie within 4×4×4 points. It loads those into four registers, one
// for each z, and permutes them, which takes a quarter of the loads.
func fetchWindows() {
	f := stage("fetchWindows", true)
	f.part = f.packet
	w := f.walker()
	f.placeWindows(w)
	f.eachFormat(func(values samples) { f.readWindows(w, values) })
	f.End()
}

func (f *function) readWindows(w *walker, values samples) {
	if values.format == float32s {
		f.prepareMerges(4)
	} else {
		f.prepareMerges(1) // a narrow row is one element of its broadcast
	}
	base, window := values.base(), asm.GP64()
	ahead := values.beyond(base, simd.At(f.packet, "packet_ahead"))
	row, slab, threeRows := simd.Pointer(f.axis(1, "Stride")), simd.Pointer(f.axis(2, "Stride")), asm.GP64()
	asm.LEAQ(op.Mem{Base: row}.Idx(row, 2), threeRows)
	asm.MOVQ(f.packet, window)
	one, four, eight := f.Load(simd.Integer(1)), f.Load(simd.Integer(4)), f.Load(simd.Integer(8))
	w.rewind()
	f.eachStep(func(s step) {
		var frac, bits [3]vec
		for axis := range 3 {
			x := w.position(axis)
			frac[axis] = f.Do(asm.VREDUCEPS, op.Imm(simd.Down), x)
			bits[axis] = f.Do(asm.VADDPS_RD_SAE, f.Broadcast(windows(window, 1+axis)), x)
		}
		slabs := values.loadWindow(base, windows(window, 0), row, threeRows, slab)
		values.prefetch(ahead, windows(window, 0))
		// Of a cell's two faces, one is in slab 0 or 2 and the other in 1 or 3.
		swapped := asm.K()
		asm.VPTESTMD(eight, bits[2], swapped)
		xy := insertBits(bits[1], simd.Integer(3), bits[0])
		face := func(z vec, first, second vec) vec {
			index := insertBits(z, simd.Integer(15), xy)
			corners := []vec{index, f.AddInt(index, one), f.AddInt(index, four), f.AddInt(index, simd.Integer(5))}
			for _, corner := range corners {
				asm.VPERMI2PS(second, first, corner)
			}
			return f.bilinear(corners, frac[0], frac[1])
		}
		even := face(f.AddInt(bits[2], eight), slabs[0], slabs[2])
		odd := face(bits[2], slabs[1], slabs[3])
		asm.VMOVUPS(f.lerp(f.Choose(swapped, odd, even), f.Choose(swapped, even, odd), frac[2]), s.lanes("density", 0))
		asm.ADDQ(op.Imm(4), window)
		w.advance()
	})
}

// windows addresses the packet's i-th array of facts about each step's window.
func windows(base reg.Register, i int) op.Mem {
	m := simd.At(base, "packet_windows")
	for range i {
		m = simd.In(m, "4*const_runLength")
	}
	return m
}

// placeWindows finds, sixteen steps at a time, each window's offset and, for
// each axis, the number to add to a position that leaves its place in the
// window in the low bits of the float.
func (f *function) placeWindows(w *walker) {
	steps := f.Add(f.Broadcast(simd.At(f.packet, "packet_k")), simd.Floats("middles", 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, 10.5, 11.5, 12.5, 13.5, 14.5, 15.5))
	window, left, again := asm.GP64(), simd.Pointer(simd.At(f.packet, "packet_count")), f.Label("place")
	asm.MOVQ(f.packet, window)
	simd.Mark(again)
	offset := f.Broadcast(simd.At(f.packet, "packet_bias"))
	for axis, shift := range windowShifts {
		low := func(name string) vec { return f.Broadcast(simd.At(f.packet, "packet_low"+name).Offset(4 * axis)) }
		last := f.Broadcast(simd.At(f.field, "Field_vector+vectorField_lastWindow").Offset(4 * axis))
		cell := f.Truncate(f.AtMost(f.Clamp(simd.FMAOver(low("Step"), steps, low("Start")), w.min[axis], w.max[axis]), last))
		asm.VMOVUPS(f.Sub(simd.Float(float32(int(1)<<(23-shift))), f.ToFloat(cell)), windows(window, 1+axis))
		offset = f.AddInt(offset, f.MulInt(cell, f.Broadcast(f.axis(axis, "Stride"))))
	}
	asm.VMOVUPS(offset, windows(window, 0))
	asm.VADDPS(simd.Float(16), steps, steps)
	asm.ADDQ(op.Imm(slot), window)
	asm.SUBQ(op.Imm(16), left)
	asm.JG(again)
}

func (v samples) loadWindow(base reg.Register, offset op.Mem, row, threeRows, slab reg.Register) (slabs [4]vec) {
	corner := asm.GP64()
	asm.MOVLQSX(offset, corner)
	asm.LEAQ(v.index(base, corner), corner)
	first, broadcast := op.Mem{Base: corner}, broadcasts[4*v.size]
	for z := range slabs {
		if z > 0 {
			asm.LEAQ(v.index(corner, slab), corner)
		}
		slabs[z] = v.Do(broadcast, first)
		for y, m := range []op.Mem{v.index(corner, row), first.Idx(row, uint8(2*v.size)), v.index(corner, threeRows)} {
			broadcast(m, v.merges[y+1], slabs[z])
		}
		if v.format != float32s {
			slabs[z] = v.widen(slabs[z])
		}
	}
	return slabs
}

// insertBits overwrites the bits of v that are in the mask with those of other.
func insertBits(v vec, mask op.Op, other vec) vec {
	asm.VPTERNLOGD(op.Imm(0xd8), mask, other, v)
	return v
}
