package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// levelWindow fills the brick's window from its samples, and notes whether all are finite.
func levelWindow(wide bool) {
	const side = 7
	f := stage("levelWindow", wide)
	samples, level := simd.Pointer(f.field("samples")), f.uniform("brick+brick_level")
	finite, again := f.Compare(level, simd.Equal, level), f.Label("plane")
	f.index = zeroed()
	simd.Mark(again)
	var sum vec
	for n := 0; n < 8*side; n += f.lanes() {
		v := f.Sub(f.widen(op.Mem{Base: samples, Disp: 4 * n}.Idx(f.index, 4)), level)
		asm.VMOVUPS(v, f.column("window").Offset(8*n))
		if n > 0 {
			v = f.Add(sum, v)
		}
		sum = v
	}
	f.Assign(finite, f.Both(finite, f.Compare(f.Sub(sum, sum), simd.Equal, simd.Double(0))))
	asm.ADDQ(op.Imm(64), f.index)
	asm.CMPQ(f.index, op.U32(64*side))
	asm.JLT(again)
	asm.CMPQ(f.Bits(finite), op.U32(1<<f.lanes()-1))
	asm.SETEQ(f.field("brick+brick_finite"))
	f.End()
}

// cellsOf returns the places in the window of the current fragments' cells.
func (f *function) cellsOf() records { return f.shapesOf(f.column("fragments"), 8, "window", 8) }

// neighbours returns the values at point (i, j, k) and the next along x, counted from the cells' first corners.
func (f *function) neighbours(cells records, i, j, k int) (first, second vec) {
	return f.pair(cells, 8*(i+1+8*(j+1)+64*(k+1)))
}

// nudged returns the values at the cells' corners, as isosurface.load moves them.
func (f *function) nudged() (v [8]op.Op) {
	cells := f.cellsOf()
	var sums [4]vec
	var least vec
	for n := range sums {
		a, b := f.neighbours(cells, 0, n&1, n>>1)
		v[2*n], v[2*n+1] = f.hold(a), f.hold(b)
		a, b = f.Mul(a, a), f.Mul(b, b)
		sums[n], a = f.Add(a, b), f.AtMost(a, b)
		if n > 0 {
			a = f.AtMost(a, least)
		}
		least = a
	}
	square := f.Add(f.Add(sums[0], sums[1]), f.Add(sums[2], sums[3]))
	limit := f.Mul(square, simd.Double(1e-18))
	f.TestAny(f.Compare(least, simd.Less, limit))
	f.Either("nudge", func() {
		hair := f.Mul(f.Sqrt(square), simd.Double(1e-9))
		for _, value := range v {
			moved := f.Choose(f.negative(value), f.Negate(hair), hair)
			asm.VMOVUPS(f.Choose(f.Compare(f.Mul(value, value), simd.Less, limit), moved, value), value)
		}
	}, nil)
	return v
}

// cubic is its namesake's coefficients.
type cubic [4]op.Op

func (f *function) mulAdd(a, b, c op.Op) vec { return f.Add(f.Mul(a, b), c) }

func (f *function) valueAt(c cubic, s vec) vec {
	return f.mulAdd(s, f.mulAdd(s, f.mulAdd(s, c[3], c[2]), c[1]), c[0])
}

func (f *function) valueAtOne(c cubic) vec { return f.Add(f.Add(f.Add(c[2], c[3]), c[1]), c[0]) }

// share returns how far into its cell, along an axis, a ray is at a depth.
func (f *function) share(s slabs, origin, dir vec, depth op.Op) vec {
	return f.Mul(f.Sub(f.mulAdd(dir, depth, origin), s.get("corner")), s.get("perSize"))
}

// fieldAlong is trilinear.set and trilinear.along.
func (f *function) fieldAlong(v [8]op.Op, p, d triple) (c cubic) {
	x, y, z, top := f.Sub(v[1], v[0]), f.Sub(v[2], v[0]), f.Sub(v[4], v[0]), f.Sub(v[5], v[4])
	fxy, fxz, fyz := f.Sub(f.Sub(v[3], v[2]), x), f.Sub(top, x), f.Sub(f.Sub(v[6], v[4]), y)
	xyz := f.Sub(f.Sub(f.Sub(v[7], v[6]), top), fxy)
	xy, xz, yz := f.mulAdd(xyz, p[2], fxy), f.mulAdd(xyz, p[1], fxz), f.mulAdd(xyz, p[0], fyz)
	c[3] = f.hold(f.Mul(f.Mul(f.Mul(xyz, d[0]), d[1]), d[2]))
	c[2] = f.hold(f.Add(f.Mul(f.Mul(xy, d[0]), d[1]), f.Mul(f.mulAdd(xz, d[0], f.Mul(yz, d[1])), d[2])))
	y = f.mulAdd(fyz, p[2], y)
	slope := triple{f.mulAdd(xy, p[1], f.mulAdd(fxz, p[2], x)), f.mulAdd(xy, p[0], y), f.mulAdd(xz, p[0], f.mulAdd(fyz, p[1], z))}
	c[1] = f.dot(slope, d)
	c[0] = f.mulAdd(slope[0], p[0], f.mulAdd(y, p[1], f.mulAdd(z, p[2], v[0])))
	return c
}

// fitCubics is the first half of isosurface.drawCell. It keeps the passages with one
// crossing, and sets aside those that may have more.
func fitCubics(wide bool) {
	f := stage("fitCubics", wide)
	tangled := zeroed()
	f.sift(func(kept reg.Register) {
		corners, fragments := f.nudged(), f.column("fragments")
		u, v := f.offsets(f.Load(fragments))
		length := f.Sub(f.column("leaves"), f.column("enters"))
		var from, way triple
		for axis := range 3 {
			origin, dir := f.ray(u, v, axis)
			s := f.slabs(fragments, axis)
			from[axis], way[axis] = f.hold(f.share(s, origin, dir, f.column("enters"))), f.spill(f.Mul(f.Mul(dir, length), s.get("perSize")))
		}
		c := f.fieldAlong(corners, from, way)
		thrice := f.Mul(c[0], simd.Double(3))
		second, third := f.negative(f.Add(thrice, c[1])), f.negative(f.Add(f.Add(thrice, f.Add(c[1], c[1])), c[2]))
		early, middle, late := f.Differ(f.negative(c[0]), second), f.Differ(second, third), f.Differ(third, f.negative(f.valueAtOne(c)))
		either := f.Union(early, middle)
		many, some := f.Union(f.Both(early, middle), f.Both(either, late)), f.Union(either, late)
		live := f.live("count")
		f.keep(f.Both(live, many), tangled, entry{"passages", fragments})
		entries := []entry{{"fragments", fragments}, {"enters", f.column("enters")}, {"leaves", f.column("leaves")}}
		for i, coefficient := range c {
			entries = append(entries, entry{nth("cubics", i, 8), coefficient})
		}
		f.keep(f.Both(live, f.Without(some, many)), kept, entries...)
	})
	asm.MOVQ(tangled, f.field("passageCount"))
	f.End()
}

// findRoots is cubic.root from 0 to 1, as a depth.
func findRoots(wide bool) {
	f := stage("findRoots", wide)
	f.eachVector("count", func() {
		var c cubic
		for i := range c {
			c[i] = f.column(nth("cubics", i, 8))
		}
		s, lo, hi := f.Div(c[0], f.Sub(c[0], f.valueAtOne(c))), f.Load(simd.Double(0)), f.Load(simd.Double(1))
		pending, falls := f.live("count"), f.negative(c[0])
		left, again, done := asm.GP64(), f.Label("newton"), f.Label("found")
		asm.MOVQ(op.U32(32), left)
		simd.Mark(again)
		value := f.valueAt(c, s)
		slope := f.mulAdd(s, f.mulAdd(f.Mul(s, simd.Double(3)), c[3], f.Add(c[2], c[2])), c[1])
		next := f.Sub(s, f.Div(value, slope))
		found := f.Both(f.Compare(next, simd.AtLeast, lo), f.Compare(next, simd.AtMost, hi))
		found = f.Both(found, f.Compare(f.Abs(f.Sub(next, s)), simd.Less, simd.Double(1e-3)))
		past := f.Differ(f.negative(value), falls)
		asm.VMOVUPS(f.Choose(past, lo, s), lo)
		f.Replace(hi, past, s)
		inside := f.Both(f.Compare(next, simd.Greater, lo), f.Compare(next, simd.Less, hi))
		f.Replace(s, pending, f.Choose(f.Union(found, inside), next, f.Mul(f.Add(lo, hi), simd.Double(0.5))))
		f.Assign(pending, f.Without(pending, found))
		f.TestAny(pending)
		asm.JZ(done)
		asm.DECQ(left)
		asm.JNZ(again)
		simd.Mark(done)
		f.store(f.lerp(f.column("enters"), f.column("leaves"), s), "depths")
	})
	f.End()
}

func (f *function) lerp(a, b, t op.Op) vec { return f.mulAdd(f.Sub(b, a), t, a) }

// shadeCells is isosurface.loadGradients and isoCell.gradient, as far as the cosine.
func shadeCells(wide bool) {
	f := stage("shadeCells", wide)
	f.eachVector("count", func() {
		cells, fragments := f.cellsOf(), f.column("fragments")
		u, v := f.offsets(f.Load(fragments))
		at := byAxis(func(axis int) op.Op {
			origin, dir := f.ray(u, v, axis)
			return f.hold(f.share(f.slabs(fragments, axis), origin, dir, f.column("depths")))
		})
		var own [4][2]op.Op // the corners, in rows along x
		f.facing(byAxis(func(axis int) op.Op {
			s := f.slabs(fragments, axis)
			perSpan := [2]vec{s.get("perSpan"), s.get("perSpan+32")}
			row := func(j, k int) vec {
				inner, outer, per := own[j+2*k], [2]vec{}, perSpan
				switch axis {
				case 0:
					var first, second vec
					outer[0], first = f.neighbours(cells, -1, j, k)
					second, outer[1] = f.neighbours(cells, 1, j, k)
					own[j+2*k], inner = [2]op.Op{f.hold(first), f.hold(second)}, [2]op.Op{second, first}
				case 1:
					outer[0], outer[1] = f.neighbours(cells, 0, 3*j-1, k)
					inner, per = own[1-j+2*k], [2]vec{perSpan[j], perSpan[j]}
				case 2:
					outer[0], outer[1] = f.neighbours(cells, 0, j, 3*k-1)
					inner, per = own[j+2*(1-k)], [2]vec{perSpan[k], perSpan[k]}
				}
				return f.lerp(f.Mul(f.Sub(inner[0], outer[0]), per[0]), f.Mul(f.Sub(inner[1], outer[1]), per[1]), at[0])
			}
			return f.hold(f.lerp(f.lerp(row(0, 0), row(1, 0), at[1]), f.lerp(row(0, 1), row(1, 1), at[1]), at[2]))
		}))
	})
	f.End()
}
