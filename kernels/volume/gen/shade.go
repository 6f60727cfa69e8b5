package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

const minusOne = 1<<32 - 1

// shade is Field.light. Its passes first find where the neighbours are, then
// turn them into each axis's slope, which replaces the lower face.
func (f *function) shade(place func(s step, axis int), slope func(values samples, edges []op.Mem, s step, axis int) vec) {
	f.eachPart(func() {
		f.eachDenseStep(func(s step) {
			for axis := range 3 {
				place(s, axis)
			}
		})
		f.eachFormat(func(values samples) {
			edges := values.edges()
			for axis := range 3 {
				f.eachDenseStep(func(s step) {
					asm.VMOVUPS(f.Mul(slope(values, edges, s, axis), f.Broadcast(f.axis(axis, "Aspect"))), s.lanes("faces", 2*axis))
				})
			}
		})
		var heading [3]op.Op
		for axis := range 3 {
			heading[axis] = f.Mul(f.Broadcast(f.axis(axis, "Heading")), f.lanes("step", axis))
		}
		f.eachDenseStep(func(s step) { f.light(s, heading) })
	})
	f.End()
}

// eachDenseStep emits body for each step at which any ray has density.
func (f *function) eachDenseStep(body func(step)) {
	f.eachStep(func(s step) {
		f.TestAny(f.Compare(s.lanes("density", 0), simd.Greater, simd.Float(0)))
		f.Either("dense", func() { body(s) }, nil)
	})
}

func (f *function) light(s step, heading [3]op.Op) {
	const ambient = 0.3
	largest := f.Load(simd.Float(0))
	for axis := range 3 {
		largest = f.AtLeast(f.Abs(s.lanes("faces", 2*axis)), largest)
	}
	scale := f.SubInt(simd.Float(0x1p127), f.And(largest, simd.Float(infinity)))
	along, square := f.Load(simd.Float(0)), f.Load(simd.Float(0))
	for axis := range 3 {
		g := f.Mul(scale, s.lanes("faces", 2*axis))
		along, square = f.FMA(g, heading[axis], along), f.FMA(g, g, square)
	}
	facing := f.AtMost(f.Div(f.Abs(along), f.Sqrt(square)), simd.Float(1))
	light := simd.FMAOver(facing, f.Load(simd.Float(1-ambient)), simd.Float(ambient))
	for i := range 3 {
		asm.VMOVUPS(f.Mul(light, s.lanes("color", i)), s.lanes("color", i))
	}
}

// move returns how many cells a step's samples can go along an axis, of the -1
// or 1 wanted, and stay among the stored ones.
func (f *function) move(s step, axis int, wanted op.Op) vec {
	cell := f.Binary(asm.VPMAXSD, f.AddInt(wanted, s.lanes("cell", axis)), f.Broadcast(f.axis(axis, "CellMin")))
	return f.SubInt(f.Binary(asm.VPMINSD, cell, f.Broadcast(f.axis(axis, "CellMax"))), s.lanes("cell", axis))
}

// moved returns the offsets that are some cells along an axis from a step's.
func (f *function) moved(s step, axis int, cells vec) vec {
	return f.AddInt(f.MulInt(cells, f.Broadcast(f.axis(axis, "Stride"))), s.lanes("offset", 0))
}

// shadeCells shades by Field.cellSlope. Cells have no use for faces, so the
// offsets of their two neighbours go there.
func shadeCells(wide bool) {
	f := stage("shadeCells", wide)
	f.prepareGathers()
	f.shade(func(s step, axis int) {
		for side, wanted := range []uint32{minusOne, 1} {
			asm.VMOVUPS(f.moved(s, axis, f.move(s, axis, simd.Integer(wanted))), s.lanes("faces", 2*axis+side))
		}
	}, func(values samples, edges []op.Mem, s step, axis int) vec {
		beside := func(side int) vec { return f.tame(values.singles(edges[:1], s.lanes("faces", 2*axis+side))[0]) }
		return f.Mul(f.Sub(beside(1), beside(0)), f.gather(simd.Pointer(f.axis(axis, "Gain")), s.lanes("cell", axis)))
	})
}

// shadePoints shades by Field.pointSlope.
func shadePoints(wide bool) {
	f := stage("shadePoints", wide)
	f.prepareGathers()
	// leaning picks by which of its cell's faces each sample is nearer.
	leaning := func(s step, axis int, lower, upper op.Op) vec {
		return f.Choose(f.Compare(s.lanes("frac", axis), simd.Less, simd.Float(0.5)), lower, upper)
	}
	move := func(s step, axis int) vec {
		return f.move(s, axis, leaning(s, axis, simd.Integer(minusOne), simd.Integer(1)))
	}
	f.shade(func(s step, axis int) {
		plane := f.AddInt(move(s, axis), leaning(s, axis, simd.Integer(0), simd.Integer(1)))
		asm.VMOVUPS(f.moved(s, axis, plane), s.lanes("outer", axis))
	}, func(values samples, edges []op.Mem, s step, axis int) vec {
		outer, cells := outerFace(values, edges, s, axis), move(s, axis)
		lower, upper := f.Load(s.lanes("faces", 2*axis)), f.Load(s.lanes("faces", 2*axis+1))
		// Where there is no neighbour the sign is 0, and so is its weight.
		sign := f.ToFloat(cells)
		own, other := f.Sub(upper, lower), f.Mul(f.Sub(outer, leaning(s, axis, lower, upper)), sign)
		f.ifFilled("gain", f.axis(axis, "Gain"), func() {
			gains := simd.Pointer(f.axis(axis, "Gain"))
			asm.VMULPS(f.gather(gains, s.lanes("cell", axis)), own, own)
			asm.VMULPS(f.gather(gains, f.spill(f.AddInt(cells, s.lanes("cell", axis)))), other, other)
		}, nil)
		return f.lerp(own, other, f.Mul(sign, f.Sub(s.lanes("frac", axis), simd.Float(0.5))))
	})
}

// outerFace is Field.face, for the far face of the neighbour along an axis.
func outerFace(values samples, edges []op.Mem, s step, axis int) vec {
	u, v := across(axis)
	var corners []vec
	if axis == 0 {
		corners = values.singles(edges, s.lanes("outer", axis))
	} else {
		corners = values.pairs([]op.Mem{edges[0], edges[v]}, s.lanes("outer", axis))
	}
	return values.bilinear(values.tameIfHuge(corners), s.lanes("frac", u), s.lanes("frac", v))
}
