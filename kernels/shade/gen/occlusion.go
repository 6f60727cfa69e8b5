package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// These are as in package shade. An immediate operand cannot be taken from go_asm.h by name.
const (
	directions, nearSteps, farSteps = 8, 5, 7
	flatness, rounding              = 0.25, 0x1p-21
)

func (f *function) elevation(rise vec, distance op.Op) vec {
	return f.Div(rise, f.Add(f.Abs(rise), distance))
}

func occlude(wide bool) {
	f := stage("occlude", wide)
	f.eachVector(func(heights op.Mem, h vec) {
		scale, slopeX, slopeY := f.scale(h), f.Load(f.current("slopeX")), f.Load(f.current("slopeY"))
		level := f.Add(f.Mul(f.Abs(f.Mul(h, scale)), number(rounding)), number(flatness))
		lost, all, surroundings := f.Load(number(0)), f.Load(number(0)), f.current("surroundings")
		along := func(x, y op.Mem) vec { return f.Add(f.Mul(slopeX, f.Broadcast(x)), f.Mul(slopeY, f.Broadcast(y))) }
		f.eachEntry(op.Mem{Base: simd.Pointer(f.field("horizons"))}, directions, "walk", func(walk reg.Register) {
			slope := along(simd.At(walk, "walk_x"), simd.At(walk, "walk_y"))
			ground := f.elevation(slope, number(1))
			horizon := ground
			for n := range nearSteps + farSteps {
				of := func(name string) op.Mem {
					return simd.At(walk, fmt.Sprintf("walk_steps+%d*step__size+step_%s", n, name))
				}
				offset, from := asm.GP64(), heights
				if asm.MOVLQSX(of("offset"), offset); n >= nearSteps {
					from = surroundings
				}
				rise := f.Add(f.Mul(f.Sub(from.Idx(offset, 4), h), scale), f.Sub(along(of("backX"), of("backY")), level))
				seen := f.elevation(rise, f.Broadcast(of("distance")))
				highest := f.Add(horizon, f.Mul(f.Sub(number(1), seen), f.Broadcast(of("thickness"))))
				horizon = f.AtLeast(f.AtMost(highest, seen), horizon)
			}
			sky := f.Sub(number(1), ground)
			share := f.Div(f.Sub(horizon, ground), sky)
			weight := f.AtLeast(f.Sub(number(1), f.Mul(f.Mul(sky, number(math.Pi/2)), slope)), number(0))
			f.addTo(lost, f.Mul(f.Mul(f.Mul(share, share), f.Sub(number(3), f.Add(share, share))), weight))
			f.addTo(all, weight)
		})
		asm.VMOVUPS(f.Sub(number(1), f.Div(lost, all)), f.current("light"))
	}, nil)
}
