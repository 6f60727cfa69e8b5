package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
)

// shade is Field.light, for each step at which any ray has density.
func (f *function) shade(slopes func(step) [3]op.Op) {
	const ambient = 0.3
	f.eachPart(func() {
		f.eachStep(func(s step) {
			f.testAny(f.compare(s.lanes("density", 0), greater, float(0)))
			f.either("dense", func() {
				var gradient [3]vec
				largest := f.load(float(0))
				for axis, slope := range slopes(s) {
					gradient[axis] = f.mul(f.broadcast(f.axis(axis, "Aspect")), slope)
					largest = f.atLeast(f.abs(gradient[axis]), largest)
				}
				along, square := f.load(float(0)), f.load(float(0))
				for axis, g := range gradient {
					g = f.div(g, largest)
					along = fmaOver(f.mul(f.broadcast(f.axis(axis, "Heading")), f.lanes("step", axis)), g, along)
					square = f.fma(g, g, square)
				}
				facing := f.atMost(f.div(f.abs(along), f.sqrt(square)), float(1))
				light := fmaOver(facing, f.load(float(1-ambient)), float(ambient))
				for i := range 3 {
					asm.VMOVUPS(f.mul(light, s.lanes("color", i)), s.lanes("color", i))
				}
			}, nil)
		})
	})
	f.end()
}

// neighbour returns the stored cells nearest to a step's cells plus a move
// along an axis, and their offsets.
func (f *function) neighbour(s step, axis int, move op.Op) (cell vec, offsets op.Mem) {
	cell = f.binary(asm.VPMAXSD, f.addInt(move, s.lanes("cell", axis)), f.broadcast(f.axis(axis, "CellMin")))
	cell = f.binary(asm.VPMINSD, cell, f.broadcast(f.axis(axis, "CellMax")))
	moved := f.mulInt(f.subInt(cell, s.lanes("cell", axis)), f.broadcast(f.axis(axis, "Stride")))
	return cell, f.spill(f.addInt(moved, s.lanes("offset", 0)))
}

const minusOne = 1<<32 - 1

// shadeCells shades by Field.cellSlope.
func shadeCells(wide bool) {
	f := stage("shadeCells", wide)
	f.prepareGathers()
	values := f.values()
	f.shade(func(s step) (slopes [3]op.Op) {
		for axis := range 3 {
			beside := func(move uint32) vec {
				_, offsets := f.neighbour(s, axis, integer(move))
				value := f.gather(values, offsets)
				f.tame(value)
				return value
			}
			rise := f.sub(beside(1), beside(minusOne))
			slopes[axis] = f.mul(rise, f.gather(pointer(f.axis(axis, "Gain")), s.lanes("cell", axis)))
		}
		return slopes
	})
}

// shadePoints shades by Field.pointSlope.
func shadePoints(wide bool) {
	f := stage("shadePoints", wide)
	f.prepareGathers()
	edges := f.edges()
	f.shade(func(s step) (slopes [3]op.Op) {
		var lean, cells, offsets [3]op.Mem
		for axis := range 3 {
			past := f.sub(s.lanes("frac", axis), float(0.5))
			cell, offset := f.neighbour(s, axis, f.choose(f.compare(past, less, float(0)), integer(minusOne), integer(1)))
			lean[axis], cells[axis], offsets[axis] = f.spill(f.abs(past)), f.spill(cell), offset
		}
		corners := f.corners(edges, s.lanes("offset", 0))
		for axis := range 3 {
			slopes[axis] = f.hold(f.slopeIn(s, corners, axis, s.lanes("cell", axis)))
		}
		for axis := range 3 {
			other := f.slopeIn(s, f.corners(edges, offsets[axis]), axis, cells[axis])
			slopes[axis] = f.hold(f.lerp(f.inRegister(slopes[axis]), other, lean[axis]))
		}
		return slopes
	})
}

// slopeIn is Field.slopeIn, given the cells' corners.
func (f *function) slopeIn(s step, corners []vec, axis int, cells op.Mem) vec {
	u, v := (axis+1)%3, (axis+2)%3
	var rises []vec
	for _, corner := range []int{0, 1 << u, 1 << v, 1<<u | 1<<v} {
		rises = append(rises, f.sub(corners[corner|1<<axis], corners[corner]))
	}
	slope := f.bilinear(rises, s.lanes("frac", u), s.lanes("frac", v))
	f.ifFilled("gain", f.axis(axis, "Gain"), func() {
		asm.VMULPS(f.gather(pointer(f.axis(axis, "Gain")), cells), slope, slope)
	}, nil)
	return slope
}
