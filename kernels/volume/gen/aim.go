package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var infinity = float32(math.Inf(1))

// aim is Rays.aim. It also starts the packet's glow, and finds which steps any
// of its rays takes.
func aim(wide bool) {
	f := begin("aim", wide, "func(f, r, p *byte)")
	f.field = argument("f")
	rays := argument("r")
	f.eachPart(func() {
		from, to := f.load(float(0)), f.path(rays)
		for axis := range 3 {
			from, to = f.cut(rays, axis, from, to)
		}
		asm.VMOVUPS(from, f.lanes("from", 0))
		asm.VMOVUPS(to, f.lanes("to", 0))
		hits := f.compare(from, less, to)
		first, last := at(f.packet, "packet_first"), at(f.packet, "packet_last")
		asm.VMOVSS(f.atMost(f.least(f.choose(hits, from, float(infinity))), f.broadcast(first)).AsX(), first)
		asm.VMOVSS(f.atLeast(f.negate(f.least(f.where(hits, f.negate(to)))), f.broadcast(last)).AsX(), last)

		zero := f.load(float(0))
		asm.VMOVUPS(zero, f.lanes("level", 0))
		asm.VMOVUPS(f.load(float(1)), f.lanes("clear", 0))
		for channel := range 3 {
			asm.VMOVUPS(zero, f.lanes("color", channel))
		}
	})
	if wide {
		f.measureSpread()
	}
	f.end()
}

func fan(rays reg.Register, axis int, name string) op.Mem {
	return at(rays, fmt.Sprintf("Rays_Fans+%d*Fan__size+Fan_%s", axis, name))
}

// path is Rays.path. It returns the step at which each ray reaches its far depth.
func (f *function) path(rays reg.Register) vec {
	scalar := func(name string) vec { return f.broadcast(at(rays, "Rays_"+name)) }
	corner := func(i int) vec { return f.broadcast(at(f.packet, "packet_corners").Offset(4 * i)) }
	rows, part := asm.GP64(), asm.GP64()
	asm.LEAQ(floats("rows", 0, 0, 0, 0, 2, 2, 2, 2, 4, 4, 4, 4, 6, 6, 6, 6), rows)
	asm.MOVQ(f.part, part)
	asm.SUBQ(f.packet, part)
	px := f.atMost(f.add(corner(0), floats("columns", 0, 2, 4, 6)), corner(2))
	py := f.atLeast(f.sub(corner(1), op.Mem{Base: rows}.Idx(part, 1)), corner(3))

	tangent2 := f.mul(f.fma(px, px, f.mul(py, py)), scalar("Spread"))
	stretch := f.sqrt(f.add(tangent2, float(1)))
	lead := f.div(f.mul(tangent2, scalar("Anchor")), f.fma(stretch, stretch, stretch))
	lag := f.negate(lead)
	for axis := range 3 {
		across := func(name string) vec {
			of := func(suffix string) vec { return f.broadcast(fan(rays, axis, name+suffix)) }
			return fmaOver(of("X"), px, fmaOver(of("Y"), py, of("")))
		}
		slant := across("Step")
		asm.VMOVUPS(f.fma(lag, slant, across("Start")), f.lanes("start", axis))
		asm.VMOVUPS(f.div(slant, stretch), f.lanes("step", axis))
	}
	far := fmaOver(f.sub(f.lanes("far", 0), scalar("Near")), scalar("PerUnit"), lead)
	return f.atMost(f.mul(far, stretch), float(infinity))
}

// cut narrows each ray's stretch by the planes of one axis.
func (f *function) cut(rays reg.Register, axis int, from, to vec) (vec, vec) {
	const leastStep = 1e-20
	start, step := f.load(f.lanes("start", axis)), f.load(f.lanes("step", axis))
	step = f.choose(f.compare(f.abs(step), less, float(leastStep)), float(leastStep), step)
	falling, pace := f.compare(step, less, float(0)), f.div(float(1), step)
	gap := func(ifRising, ifFalling op.Mem) vec {
		return f.sub(f.choose(falling, f.broadcast(ifFalling), f.broadcast(ifRising)), start)
	}
	own := func(side int) vec {
		plane := gap(fan(rays, axis, "Rising").Offset(4*side), fan(rays, axis, "Falling").Offset(4*side))
		return f.round(fmaOver(plane, pace, float(-0.5)), up)
	}
	enter, leave := f.axis(axis, "Enter"), f.axis(axis, "Leave")
	from = f.atLeast(f.mul(gap(enter, leave), pace), from)
	to = f.atMost(f.mul(gap(leave, enter), pace), to)
	return f.atLeast(own(0), from), f.atMost(own(1), to)
}

// measureSpread finds a line that stays below all the rays along every axis,
// and for how many steps they all stay within a window's reach of it.
func (f *function) measureSpread() {
	reach, until := f.broadcast(at(f.field, "Field_vector+vectorField_windowReach")), f.load(float(infinity))
	for axis := range 3 {
		start, step := f.load(f.lanes("start", axis)), f.load(f.lanes("step", axis))
		lowStart, lowStep := f.least(start), f.least(step)
		asm.VMOVSS(lowStart.AsX(), at(f.packet, "packet_lowStart").Offset(4*axis))
		asm.VMOVSS(lowStep.AsX(), at(f.packet, "packet_lowStep").Offset(4*axis))
		steps := f.div(f.sub(reach, f.sub(start, lowStart)), f.abs(f.sub(step, lowStep)))
		until = f.atMost(f.atLeast(steps, float(0)), until)
	}
	asm.VMOVSS(f.least(until).AsX(), at(f.packet, "packet_compact"))
}
