package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// walker gives the clamped positions of a run's samples, one step after another.
type walker struct {
	*function
	steps       vec
	start, step [3]vec
	min, max    [3]op.Op
	one         op.Op
}

func (f *function) walker() *walker {
	w := &walker{function: f, one: f.constant(simd.Float(1))}
	for axis := range 3 {
		w.min[axis], w.max[axis] = f.uniform(f.axis(axis, "Min")), f.uniform(f.axis(axis, "Max"))
	}
	return w
}

func (w *walker) rewind() {
	w.steps = w.Add(w.Broadcast(simd.At(w.packet, "packet_k")), simd.Float(0.5))
	for axis := range 3 {
		w.start[axis], w.step[axis] = w.Load(w.lanes("start", axis)), w.Load(w.lanes("step", axis))
	}
}

func (w *walker) position(axis int) vec {
	return w.Clamp(w.FMA(w.steps, w.step[axis], w.start[axis]), w.min[axis], w.max[axis])
}

func (w *walker) advance() { asm.VADDPS(w.one, w.steps, w.steps) }

// locate is Field.locate. Offsets wrap around at 32 bits, and so come out
// counted from the packet's base.
func locate(wide bool) {
	const belowOne = 1 - 0x1p-23
	f := stage("locate", wide)
	f.prepareGathers()
	w, bias := f.walker(), f.uniform(simd.At(f.packet, "packet_bias"))
	strides := [3]op.Op{1: f.uniform(f.axis(1, "Stride")), 2: f.uniform(f.axis(2, "Stride"))}
	walk := func(rectilinear bool) {
		w.rewind()
		f.eachStep(func(s step) {
			offset := bias
			for axis := range 3 {
				x, cell, ruler := w.position(axis), f.Vector(), f.axis(axis, "Ruler")
				uniform := func() {
					asm.VCVTTPS2DQ(x, cell)
					asm.VMOVUPS(cell, s.lanes("cell", axis))
					asm.VMOVUPS(f.Sub(x, f.ToFloat(cell)), s.lanes("frac", axis))
				}
				if !rectilinear {
					uniform()
				} else {
					f.ifFilled("ruled", simd.In(ruler, "Ruler_Knots"), func() {
						index, plane := f.find(ruler, x)
						asm.VMOVUPS(index, cell)
						asm.VMOVUPS(index, s.lanes("cell", axis))
						gain := f.gather(simd.Pointer(f.axis(axis, "Gain")), s.lanes("cell", axis))
						asm.VMOVUPS(f.AtMost(f.Mul(f.Sub(x, plane), gain), simd.Float(belowOne)), s.lanes("frac", axis))
					}, uniform)
				}
				if axis > 0 {
					cell = f.MulInt(cell, strides[axis])
				}
				offset = f.AddInt(cell, offset)
			}
			asm.VMOVUPS(offset, s.lanes("offset", 0))
			w.advance()
		})
	}
	f.eachPart(func() {
		f.ifSet("vector+vectorField_rectilinear", func() { walk(true) }, func() { walk(false) })
	})
	f.End()
}

// across returns the other two axes.
func across(axis int) (u, v int) { return [3]int{1, 0, 0}[axis], [3]int{2, 2, 1}[axis] }

// fetchPoints interpolates each sample, and leaves it in place of its density.
func fetchPoints(wide bool) {
	f := stage("fetchPoints", wide)
	f.prepareGathers()
	f.eachFormat(func(values samples) {
		edges := values.edges()
		ahead := values.beyond(edges[0].Base, simd.At(f.packet, "packet_ahead"))
		f.eachPart(func() {
			f.eachStep(func(s step) {
				values.prefetchSome(ahead, s)
				f.interpolate(s, values.tameIfHuge(values.pairs(edges, s.lanes("offset", 0))))
			})
		})
	})
	f.End()
}

// interpolate takes the eight corners of a step's cells, and keeps their faces too if the field is shaded.
func (f *function) interpolate(s step, c []vec) {
	frac := [3]op.Op{f.Load(s.lanes("frac", 0)), f.Load(s.lanes("frac", 1)), s.lanes("frac", 2)}
	face := func(axis, side int) vec {
		u, v := across(axis)
		first := side << axis
		return f.bilinear([]vec{c[first], c[first|1<<u], c[first|1<<v], c[first|1<<u|1<<v]}, frac[u], frac[v])
	}
	lower, upper := face(2, 0), face(2, 1)
	asm.VMOVUPS(f.lerp(lower, upper, frac[2]), s.lanes("density", 0))
	f.ifSet("Shade", func() {
		asm.VMOVUPS(lower, s.lanes("faces", 4))
		asm.VMOVUPS(upper, s.lanes("faces", 5))
		for i := range 4 {
			asm.VMOVUPS(face(i/2, i%2), s.lanes("faces", i))
		}
	}, nil)
}

// fetchCells is fetchPoints for cell data.
func fetchCells(wide bool) {
	f := stage("fetchCells", wide)
	f.prepareGathers()
	f.eachFormat(func(values samples) {
		base := values.base()
		ahead := values.beyond(base, simd.At(f.packet, "packet_ahead"))
		f.eachPart(func() {
			f.eachStep(func(s step) {
				values.prefetchSome(ahead, s)
				asm.VMOVUPS(values.singles([]op.Mem{{Base: base}}, s.lanes("offset", 0))[0], s.lanes("density", 0))
			})
		})
	})
	f.End()
}

// hide turns the value of each sample in a hidden cell into NaN.
func hide(wide bool) {
	const nan = 0x7fc00000
	f := stage("hide", wide)
	flags := simd.Pointer(simd.At(f.field, "Field_Hidden"))
	asm.ADDQ(simd.At(f.packet, "packet_base"), flags)
	f.eachPart(func() {
		f.eachStep(func(s step) {
			flag := f.And(f.gatherEach([]op.Mem{{Base: flags}}, s.lanes("offset", 0), 1, 1)[0], simd.Integer(0xff))
			hidden := f.Compare(f.ToFloat(flag), simd.Greater, simd.Float(0))
			asm.VMOVUPS(f.Choose(hidden, simd.Integer(nan), s.lanes("density", 0)), s.lanes("density", 0))
		})
	})
	f.End()
}
