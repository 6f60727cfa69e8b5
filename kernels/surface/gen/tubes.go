package main

import (
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// A mesh.Tube has its two ends first, and its radius last.
const tubeSize = 2*pointSize + 16

func (f *function) radiusOf(tubes records) vec { return f.widen(f.floats(tubes, tubeSize-16)[3]) }

// projectTubes lists the pixels round the spheres at both ends, as projectSpheres finds those. It leaves out the tubes
// that are close to the eye's plane.
func projectTubes(wide bool) {
	f := stage("projectTubes", wide)
	f.project(func(p projection) {
		tubes := f.inTurn("tubes", tubeSize)
		radius := f.hold(f.radiusOf(tubes))
		var lo, hi [2][2]op.Op // by axis and end
		var depths [2]op.Op
		for end := range 2 {
			centre := f.seen(f.point(tubes, end*pointSize))
			divisor := f.divisor(centre[2])
			scale, size := f.inverse(divisor), f.Div(radius, f.Sub(divisor, f.inPerspective(radius)))
			for axis := range 2 {
				at := f.Mul(scale, centre[axis])
				reach := f.Mul(size, f.Add(f.Mul(f.inPerspective(f.Mul(at, at)), simd.Double(0.5)), simd.Double(1)))
				lo[axis][end], hi[axis][end] = f.hold(f.Sub(at, reach)), f.hold(f.Add(at, reach))
			}
			depths[end] = f.hold(f.InRegister(centre[2]))
		}
		nearest, front := f.AtMost(depths[0], depths[1]), f.inPerspective(radius)
		near := f.hold(f.Sub(nearest, f.Mul(radius, simd.Double(1+1e-6))))
		live, afar := f.live("shapeCount"), f.Compare(f.divisor(nearest), simd.Greater, f.Add(front, front))
		p.leave(f.Without(live, afar))
		span := func(axis int) (middle, half vec) {
			from, to := f.AtMost(lo[axis][0], lo[axis][1]), f.AtLeast(hi[axis][0], hi[axis][1])
			return f.Mul(f.Add(from, to), simd.Double(0.5)), f.Mul(f.Sub(to, from), simd.Double(0.5))
		}
		drawn := f.Both(live, afar)
		u, du := span(0)
		v, dv := span(1)
		p.list(drawn, f.around(u, v, du, dv), p.numbers(), near)
	})
}

// hitTubes is canvas.meetTube. It leaves how far along its tube each fragment lies in the values.
func hitTubes(wide bool) {
	f := stage("hitTubes", wide)
	f.sift(func(kept reg.Register) {
		tubes := f.shapesOf(f.shortColumn("open"), 4, "tubes", tubeSize)
		radius := f.hold(f.radiusOf(tubes))
		start := f.seen(f.point(tubes, 0))
		start = byAxis(func(i int) op.Op { return f.hold(f.InRegister(start[i])) })
		end := f.seen(f.point(tubes, pointSize))
		axis := byAxis(func(i int) op.Op { return f.Sub(end[i], start[i]) })
		u, v := f.offsets(f.opened())
		divisor := f.divisor(start[2])
		dx, dy := f.Sub(f.Mul(u, divisor), start[0]), f.Sub(f.Mul(v, divisor), start[1])
		u, v = f.inPerspective(u), f.inPerspective(v)
		lit := func(way triple) op.Op { return f.hold(f.along(way, "turnedLight")) }
		al, dl, ol := lit(axis), lit(triple{u, v, f.InRegister(simd.Double(1))}), lit(triple{dx, dy, f.InRegister(simd.Double(0))})
		sum := func(a, b, c, d op.Op) vec { return f.Add(f.Mul(a, b), f.Mul(c, d)) }
		difference := func(a, b, c, d op.Op) vec { return f.Sub(f.Mul(a, b), f.Mul(c, d)) }
		aa, ad, ao := f.dot(axis, axis), f.Add(sum(axis[0], u, axis[1], v), axis[2]), sum(axis[0], dx, axis[1], dy)
		dd, do := f.Add(f.Add(f.Mul(u, u), simd.Double(1)), f.Mul(v, v)), sum(dx, u, dy, v)
		oo := f.Sub(sum(dx, dx, dy, dy), f.Mul(radius, radius))
		a, b := difference(aa, f.Add(dd, simd.Double(1e-12)), ad, ad), difference(aa, do, ao, ad)
		square := difference(b, b, a, difference(aa, oo, ao, ao))
		hit := f.Without(f.live("count"), f.negative(square))
		along := f.Div(f.Add(ao, f.Mul(f.Div(f.Sub(f.Negate(b), f.Sqrt(square)), a), ad)), aa)
		along = f.Clamp(along, simd.Double(0), simd.Double(1))
		b = f.Sub(do, f.Mul(along, ad))
		square = difference(b, b, dd, f.Add(oo, f.Mul(along, f.Sub(f.Mul(along, aa), f.Add(ao, ao)))))
		hit = f.Both(hit, f.Compare(square, simd.AtLeast, simd.Double(0)))
		t := f.Div(f.Sub(f.Negate(b), f.Sqrt(square)), dd)
		cos := f.Div(f.Sub(difference(along, al, t, dl), ol), radius)
		f.keep(hit, kept, entry{"fragments", f.opened()}, entry{"depths", f.Add(t, start[2])}, entry{"cosines", cos}, entry{"values", along})
	})
	f.End()
}
