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

// passage is visibleCell.pass, and what it finds on each axis.
type passage struct {
	enter, leave vec
	in, out, dir triple
}

func (f *function) pass(fragments vec) (p passage) {
	u, v := f.offsets(fragments)
	for axis := range 3 {
		origin, dir := f.ray(u, v, axis)
		s, pace := f.slabs(fragments, axis), f.inverse(dir)
		lo, hi := f.Mul(f.Sub(s.get("lo"), origin), pace), f.Mul(f.Sub(s.get("hi"), origin), pace)
		in, out := f.AtMost(lo, hi), f.AtLeast(lo, hi)
		if axis == 0 {
			p.enter, p.leave = in, out
		} else {
			p.enter, p.leave = f.AtLeast(p.enter, in), f.AtMost(p.leave, out)
		}
		p.in[axis], p.out[axis], p.dir[axis] = in, out, dir
	}
	return p
}

// passCells keeps the rays that do more than touch their cells.
func passCells(wide bool) {
	f := stage("passCells", wide)
	f.sift(func(kept reg.Register) {
		fragments := f.opened()
		p := f.pass(fragments)
		through := f.Both(f.live("count"), f.Compare(p.enter, simd.Less, p.leave))
		f.keep(through, kept, entry{"fragments", fragments}, entry{"enters", p.enter}, entry{"leaves", p.leave})
	})
	f.End()
}

// touchCells keeps the rays that enter or leave their cells by bare faces, with those faces.
func touchCells(wide bool) {
	const entered, left = 1 << 32, 1 << 40 // the first bits of a fragment's sets of faces
	f := stage("touchCells", wide)
	f.sift(func(kept reg.Register) {
		p := f.pass(f.opened())
		met := f.Load(simd.Long(0))
		for axis := range 3 {
			falls := f.negative(p.dir[axis])
			face := func(at op.Op, depth vec, ifFalls, ifRises uint64) vec {
				return f.Where(f.Compare(at, simd.Equal, depth), f.Choose(falls, simd.Long(ifFalls<<(2*axis)), simd.Long(ifRises<<(2*axis))))
			}
			met = f.Or(met, f.Or(face(p.in[axis], p.enter, 2*entered, entered), face(p.out[axis], p.leave, left, 2*left)))
		}
		bare, _ := f.pair(f.shapesOf(f.shortColumn("open"), 4, "bare", 8), 0)
		met = f.And(met, bare)
		some := f.Compare(f.Or(met, simd.Double(1)), simd.Greater, simd.Double(1))
		touches := f.Both(f.Both(f.live("count"), some), f.Compare(p.enter, simd.AtMost, p.leave))
		f.keep(touches, kept, entry{"passages", f.Or(f.opened(), met)}, entry{"enters", p.enter}, entry{"leaves", p.leave})
	})
	f.End()
}

// shareCells is boundary.shade, as far as the shares.
func shareCells(wide bool) {
	f := stage("shareCells", wide)
	f.eachVector("count", func() {
		fragments := f.Load(f.column("fragments"))
		u, v := f.offsets(fragments)
		for axis := range 3 {
			s, at := f.slabs(fragments, axis), f.inWorld(u, v, axis)
			from := s.get("from")
			share := f.AtMost(f.Div(f.Sub(at, from), f.Sub(s.get("to"), from)), simd.Double(1))
			f.store(f.Where(f.Compare(at, simd.Greater, from), share), nth("shares", axis, 8))
		}
	})
	f.End()
}
