package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

var infinity = float32(math.Inf(1))

// aim is Rays.aim. It also starts the packet's glow, and finds which steps any
// of its rays takes.
func aim(wide bool) {
	f := begin("aim", wide, "func(f, r, p *byte)")
	f.field = simd.Argument("f")
	rays := simd.Argument("r")
	f.eachPart(func() {
		from, to := f.Load(simd.Float(0)), f.path(rays)
		for axis := range 3 {
			from, to = f.cut(rays, axis, from, to)
		}
		asm.VMOVUPS(from, f.lanes("from", 0))
		asm.VMOVUPS(to, f.lanes("to", 0))
		hits := f.Compare(from, simd.Less, to)
		first, last := simd.At(f.packet, "packet_first"), simd.At(f.packet, "packet_last")
		asm.VMOVSS(f.AtMost(f.Least(f.Choose(hits, from, simd.Float(infinity))), f.Broadcast(first)).AsX(), first)
		asm.VMOVSS(f.AtLeast(f.Negate(f.Least(f.Where(hits, f.Negate(to)))), f.Broadcast(last)).AsX(), last)

		zero := f.Load(simd.Float(0))
		asm.VMOVUPS(zero, f.lanes("level", 0))
		asm.VMOVUPS(f.Load(simd.Float(1)), f.lanes("clear", 0))
		for channel := range 3 {
			asm.VMOVUPS(zero, f.lanes("color", channel))
		}
	})
	if wide {
		f.measureSpread()
	}
	f.End()
}

func fan(rays reg.Register, axis int, name string) op.Mem {
	return simd.At(rays, fmt.Sprintf("Rays_Fans+%d*Fan__size+Fan_%s", axis, name))
}

// path is Rays.path. It returns the step at which each ray reaches its far depth.
func (f *function) path(rays reg.Register) vec {
	scalar := func(name string) vec { return f.Broadcast(simd.At(rays, "Rays_"+name)) }
	corner := func(i int) vec { return f.Broadcast(simd.At(f.packet, "packet_corners").Offset(4 * i)) }
	rows, part := asm.GP64(), asm.GP64()
	asm.LEAQ(simd.Floats("rows", 0, 0, 0, 0, 2, 2, 2, 2, 4, 4, 4, 4, 6, 6, 6, 6), rows)
	asm.MOVQ(f.part, part)
	asm.SUBQ(f.packet, part)
	px := f.AtMost(f.Add(corner(0), simd.Floats("columns", 0, 2, 4, 6)), corner(2))
	py := f.AtLeast(f.Sub(corner(1), op.Mem{Base: rows}.Idx(part, 1)), corner(3))

	tangent2 := f.Mul(f.FMA(px, px, f.Mul(py, py)), scalar("Spread"))
	stretch := f.Sqrt(f.Add(tangent2, simd.Float(1)))
	lead := f.Div(f.Mul(tangent2, scalar("Anchor")), f.FMA(stretch, stretch, stretch))
	lag := f.Negate(lead)
	for axis := range 3 {
		across := func(name string) vec {
			of := func(suffix string) vec { return f.Broadcast(fan(rays, axis, name+suffix)) }
			return simd.FMAOver(of("X"), px, simd.FMAOver(of("Y"), py, of("")))
		}
		slant := across("Step")
		asm.VMOVUPS(f.FMA(lag, slant, across("Start")), f.lanes("start", axis))
		asm.VMOVUPS(f.Div(slant, stretch), f.lanes("step", axis))
	}
	far := simd.FMAOver(f.Sub(f.lanes("far", 0), scalar("Near")), scalar("PerUnit"), lead)
	return f.AtMost(f.Mul(far, stretch), simd.Float(infinity))
}

// cut narrows each ray's stretch by the planes of one axis.
func (f *function) cut(rays reg.Register, axis int, from, to vec) (vec, vec) {
	const leastStep = 1e-20
	start, step := f.Load(f.lanes("start", axis)), f.Load(f.lanes("step", axis))
	step = f.Choose(f.Compare(f.Abs(step), simd.Less, simd.Float(leastStep)), simd.Float(leastStep), step)
	falling, pace := f.Compare(step, simd.Less, simd.Float(0)), f.Div(simd.Float(1), step)
	gap := func(ifRising, ifFalling op.Mem) vec {
		return f.Sub(f.Choose(falling, f.Broadcast(ifFalling), f.Broadcast(ifRising)), start)
	}
	own := func(side int) vec {
		plane := gap(fan(rays, axis, "Rising").Offset(4*side), fan(rays, axis, "Falling").Offset(4*side))
		return f.Round(simd.FMAOver(plane, pace, simd.Float(-0.5)), simd.Up)
	}
	enter, leave := f.axis(axis, "Enter"), f.axis(axis, "Leave")
	from = f.AtLeast(f.Mul(gap(enter, leave), pace), from)
	to = f.AtMost(f.Mul(gap(leave, enter), pace), to)
	return f.AtLeast(own(0), from), f.AtMost(own(1), to)
}

// measureSpread finds a line that stays below all the rays along every axis,
// and for how many steps they all stay within a window's reach of it.
func (f *function) measureSpread() {
	reach, until := f.Broadcast(simd.At(f.field, "Field_vector+vectorField_windowReach")), f.Load(simd.Float(infinity))
	for axis := range 3 {
		start, step := f.Load(f.lanes("start", axis)), f.Load(f.lanes("step", axis))
		lowStart, lowStep := f.Least(start), f.Least(step)
		asm.VMOVSS(lowStart.AsX(), simd.At(f.packet, "packet_lowStart").Offset(4*axis))
		asm.VMOVSS(lowStep.AsX(), simd.At(f.packet, "packet_lowStep").Offset(4*axis))
		steps := f.Div(f.Sub(reach, f.Sub(start, lowStart)), f.Abs(f.Sub(step, lowStep)))
		until = f.AtMost(f.AtLeast(steps, simd.Float(0)), until)
	}
	asm.VMOVSS(f.Least(until).AsX(), simd.At(f.packet, "packet_compact"))
}
