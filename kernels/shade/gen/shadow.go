package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// These are as in package shade.
const (
	probes, samples         = 8, 12
	spread, direct, fullest = 0.08, 0.5, 0.8
	grazing, clearanceSlope = 0.15, 0.5
)

// receiver is its namesake in each lane, and the lamp whose map it is in.
type receiver struct {
	*function
	lamp                        reg.Register
	x, y, depth, slopeX, slopeY vec
}

// of returns a field of the lamp in every lane.
func (p *receiver) of(name string) vec { return p.Broadcast(simd.At(p.lamp, "lamp_"+name)) }

// turned returns one axis of a direction in the map.
func (p *receiver) turned(axis int, x, y, z vec) vec {
	part := func(i int, v vec) vec { return p.Mul(p.of(fmt.Sprintf("turn+%d", 12*axis+4*i)), v) }
	return p.Add(p.Add(part(0, x), part(1, y)), part(2, z))
}

func (f *function) receiver(h vec) (p *receiver, cos vec) {
	p = &receiver{function: f, lamp: simd.Pointer(f.field("lamp"))}
	first := asm.XMM()
	asm.VMOVQ(f.index, first)
	pixels := f.AddInt(f.Do(asm.VPBROADCASTD, first), simd.Table("laneNumbers", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
	u, width := f.Add(f.uniform("u"), f.Mul(f.ToFloat(pixels), f.uniform("uStep"))), f.Div(number(1), f.divisor(h))
	depth := f.Sub(f.Mul(width, f.uniform("perspective")), f.Mul(h, f.uniform("orthographic")))
	x, y := f.Mul(u, width), f.Mul(f.uniform("v"), width)
	place := func(axis int) vec {
		return f.Add(f.Mul(p.turned(axis, x, y, depth), p.of("perPixel")), p.of(fmt.Sprintf("eye+%d", 4*axis)))
	}
	p.x, p.y, p.depth = place(0), place(1), f.Sub(place(2), p.of("clearance"))

	right, up := f.Load(f.current("slopeX")), f.Negate(f.current("slopeY"))
	forward := f.Sub(number(1), f.Mul(f.Add(f.Mul(right, u), f.Mul(up, f.uniform("v"))), f.uniform("perspective")))
	length := f.Sqrt(f.Add(f.Add(f.Mul(right, right), f.Mul(up, up)), f.Mul(forward, forward)))
	along := p.turned(2, right, up, forward)
	perAlong := f.Div(number(-1), f.AtLeast(along, f.Mul(length, number(grazing))))
	cos = f.AtLeast(f.Div(along, length), number(0))
	p.slopeX, p.slopeY = f.Mul(p.turned(0, right, up, forward), perAlong), f.Mul(p.turned(1, right, up, forward), perAlong)
	return p, cos
}

// gap is lamp.gap. It also returns how far from the middle the spot is.
func (p *receiver) gap(spot reg.Register, radius vec) (gap, aside vec) {
	scaled := func(name string) vec { return p.Mul(p.Broadcast(simd.At(spot, "spot_"+name)), radius) }
	nearest := func(at vec, name, last string) vec {
		return p.Truncate(p.Add(p.AtMost(p.AtLeast(p.Add(at, scaled(name)), number(0)), p.of(last)), number(0.5)))
	}
	x, y := nearest(p.x, "x", "lastX"), nearest(p.y, "y", "lastY")
	plane := p.Add(p.Add(p.depth, p.Mul(p.Sub(p.ToFloat(x), p.x), p.slopeX)), p.Mul(p.Sub(p.ToFloat(y), p.y), p.slopeY))
	places := op.Mem{Base: simd.Pointer(simd.At(p.lamp, "lamp_depths"))}.Idx(p.AddInt(p.MulInt(y, p.of("width")), x), 4)
	depths := p.Load(number(0))
	if all := p.Compare(depths, simd.Equal, depths); p.Wide {
		asm.VGATHERDPS(places, all, depths)
	} else {
		asm.VGATHERDPS(all, places, depths)
	}
	aside = scaled("radius")
	return p.Sub(p.Sub(plane, p.Mul(depths, p.of("perPixel"))), p.Mul(aside, number(clearanceSlope))), aside
}

func shadow(wide bool) {
	f := stage("shadow", wide)
	f.eachVector(func(_ op.Mem, h vec) {
		p, cos := f.receiver(h)
		disc, gaps, found := simd.Pointer(f.field("disc")), f.Load(number(0)), f.Load(number(0))
		f.eachEntry(simd.At(disc, "disc_probes"), probes, "spot", func(spot reg.Register) {
			gap, aside := p.gap(spot, p.of("widest"))
			covers := f.Compare(f.Mul(gap, number(2*spread)), simd.Greater, aside)
			f.addTo(gaps, f.Where(covers, gap))
			f.addTo(found, f.Where(covers, number(1)))
		})
		f.TestAny(f.Compare(found, simd.Greater, number(0)))
		f.Either("found", func() {
			radius := f.AtMost(f.Add(f.Mul(f.Div(gaps, found), number(spread)), number(1)), p.of("widest"))
			covered := f.Load(number(0))
			f.eachEntry(simd.At(disc, "disc_samples"), samples, "spot", func(spot reg.Register) {
				gap, _ := p.gap(spot, radius)
				f.addTo(covered, f.Clamp(gap, number(0), number(1)))
			})
			lit, light := f.Mul(f.AtMost(f.Add(cos, cos), number(fullest)), number(direct)), f.current("light")
			lost := f.Mul(f.Mul(covered, number(1.0/samples)), f.Div(lit, f.Add(lit, number(1-direct))))
			asm.VMOVUPS(f.Mul(light, f.Sub(number(1), f.Where(f.Compare(found, simd.Greater, number(0)), lost))), light)
		}, nil)
	}, nil)
}
