package main

import (
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// projectSpheres is disc.project. It leaves out the spheres that are close to the eye's plane.
func projectSpheres(wide bool) {
	f := stage("projectSpheres", wide)
	f.project(func(p projection) {
		centre, radius := f.seen(f.point(f.inTurn("centres", pointSize), 0)), f.Load(f.column("radii"))
		near := f.hold(f.Sub(centre[2], f.Mul(radius, simd.Double(1+1e-6))))
		divisor, front := f.divisor(centre[2]), f.inPerspective(radius)
		drawn := f.Both(f.live("shapeCount"), f.Compare(radius, simd.Greater, simd.Double(0)))
		afar := f.Compare(divisor, simd.Greater, f.Add(front, front))
		p.leave(f.Without(drawn, afar))
		drawn = f.Both(drawn, afar)
		scale, size := f.inverse(divisor), f.Div(radius, f.Sub(divisor, front))
		u, v := f.Mul(scale, centre[0]), f.Mul(scale, centre[1])
		reach := func(at vec) vec {
			return f.Mul(size, f.Add(f.Mul(f.inPerspective(f.Mul(at, at)), simd.Double(0.5)), simd.Double(1)))
		}
		p.list(drawn, f.around(u, v, reach(u), reach(v)), p.numbers(), near)
	})
}

// hitSpheres is spheres.plot, as far as the depth and the cosine.
func hitSpheres(wide bool) {
	f := stage("hitSpheres", wide)
	f.sift(func(kept reg.Register) {
		centre := f.seen(f.point(f.shapesOf(f.shortColumn("open"), 4, "centres", pointSize), 0))
		radius, _ := f.pair(f.shapesOf(f.shortColumn("open"), 4, "radii", 8), 0)
		fragments := f.opened()
		u, v := f.offsets(fragments)
		divisor := f.divisor(centre[2])
		dx, dy := f.Sub(f.Mul(u, divisor), centre[0]), f.Sub(f.Mul(v, divisor), centre[1])
		u, v = f.inPerspective(u), f.inPerspective(v)
		a, b := f.Add(f.Add(f.Mul(u, u), simd.Double(1)), f.Mul(v, v)), f.Add(f.Mul(dx, u), f.Mul(dy, v))
		square := f.Sub(f.Mul(b, b), f.Mul(a, f.Sub(f.Add(f.Mul(dx, dx), f.Mul(dy, dy)), f.Mul(radius, radius))))
		hit := f.Both(f.live("count"), f.Compare(square, simd.AtLeast, simd.Double(0)))
		root := f.Sqrt(square)
		t := f.Div(f.Sub(f.Negate(b), root), a)
		cut := f.Both(hit, f.Compare(f.Add(t, centre[2]), simd.AtMost, simd.Double(0)))
		f.TestAny(cut)
		f.Either("cut", func() { f.Replace(t, cut, f.Div(f.Sub(root, b), a)) }, nil)
		outwards := f.along(triple{f.mulAdd(t, u, dx), f.mulAdd(t, v, dy), t}, "turnedLight")
		towards := f.Choose(cut, outwards, f.Negate(outwards))
		f.keep(hit, kept, entry{"fragments", fragments}, entry{"depths", f.Add(t, centre[2])}, entry{"cosines", f.Div(towards, radius)})
	})
	f.End()
}
