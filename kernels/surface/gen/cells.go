package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// slabs says which of the brick's four layers of cells each lane is in, along an axis.
type slabs struct {
	*function
	axis  int
	order vec // for VPERMPS
}

func (f *function) slabs(fragments op.Op, axis int) slabs {
	both := f.Do(asm.VPSHUFD, op.Imm(0xa0), fragments)
	twice := f.And(f.ShiftRight(both, uint64(15+3*axis)), simd.Integer(6))
	return slabs{f, axis, f.Or(twice, simd.Long(1<<32))}
}

// get looks up one of the brick's tables.
func (s slabs) get(table string) vec {
	return s.Binary(asm.VPERMPS, s.order, s.field(fmt.Sprintf("brick+brick_axes+%d*brickAxis__size+brickAxis_%s", s.axis, table)))
}

// projectCells is canvas.footprint, for cells that are well in front of the eye.
func projectCells(wide bool) {
	f := stage("projectCells", wide)
	f.project(func(p projection) {
		var half, middle triple
		for axis := range 3 {
			s := f.slabs(f.column("fragments"), axis)
			lo := s.get("lo")
			half[axis] = f.Mul(f.Sub(s.get("hi"), lo), simd.Double(0.5))
			middle[axis] = f.Add(lo, half[axis])
		}
		middle = f.turn(middle)
		reach := f.along(half, "forwardSize")
		near := f.Sub(middle[2], reach)
		bound := f.hold(f.Sub(near, f.Mul(f.Add(reach, f.Abs(near)), simd.Double(1e-6))))
		shrink, scale := f.inverse(f.divisor(middle[2])), f.inverse(f.divisor(near))
		u, v := f.Mul(shrink, middle[0]), f.Mul(shrink, middle[1])
		extent := func(side string, at vec) vec {
			tilt := f.inPerspective(at)
			return f.Mul(scale, f.sumOf(func(i int) vec {
				return f.Mul(f.Abs(f.Sub(f.viewPart(side, i), f.Mul(f.viewPart("forward", i), tilt))), half[i])
			}))
		}
		r := f.around(u, v, extent("right", u), extent("up", v))
		p.list(f.live("shapeCount"), r, f.ShiftRight(f.Load(f.column("fragments")), 16), bound)
	})
}

// passCells is visibleCell.eachPassage. It keeps the rays that do more than touch their cells.
func passCells(wide bool) {
	f := stage("passCells", wide)
	f.sift(func(kept reg.Register) {
		fragments := f.opened()
		u, v := f.offsets(fragments)
		var enter, leave vec
		for axis := range 3 {
			origin, dir := f.ray(u, v, axis)
			s, pace := f.slabs(fragments, axis), f.inverse(dir)
			lo, hi := f.Mul(f.Sub(s.get("lo"), origin), pace), f.Mul(f.Sub(s.get("hi"), origin), pace)
			if in, out := f.AtMost(lo, hi), f.AtLeast(lo, hi); axis == 0 {
				enter, leave = in, out
			} else {
				enter, leave = f.AtLeast(enter, in), f.AtMost(leave, out)
			}
		}
		through := f.Both(f.live("count"), f.Compare(enter, simd.Less, leave))
		f.keep(through, kept, entry{"fragments", fragments}, entry{"enters", enter}, entry{"leaves", leave})
	})
	f.End()
}
