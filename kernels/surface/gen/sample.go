package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// part returns one axis of a vec of the batch, in every lane.
func (f *function) part(name string, axis int) vec {
	return f.uniform(fmt.Sprintf("%s+%d", name, 8*axis))
}

// inWorld returns where the current fragments are along an axis.
func (f *function) inWorld(u, v vec, axis int) vec {
	origin, dir := f.ray(u, v, axis)
	return f.Add(f.mulAdd(dir, f.column("depths"), origin), f.viewPart("eye", axis))
}

// locatePoints finds where the fragments are in the world, and is Grid.Locate for uniform axes.
func locatePoints(wide bool) {
	f := stage("locatePoints", wide)
	f.eachVector("count", func() {
		u, v := f.offsets(f.Load(f.column("fragments")))
		for axis := range 3 {
			at := f.inWorld(u, v, axis)
			f.store(at, nth("points", axis, 8))
			f.store(f.Div(f.Sub(at, f.part("gridCorner", axis)), f.part("gridSpacing", axis)), nth("shares", axis, 8))
		}
	})
	f.End()
}

// placePoints is placeAt. It takes the coordinates from where it leaves the shares.
func placePoints(wide bool) {
	f := stage("placePoints", wide)
	f.eachVector("count", func() {
		for axis := range 3 {
			shares, last := nth("shares", axis, 8), f.part("gridLast", axis)
			at := f.Clamp(f.column(shares), simd.Double(0), last)
			cell := f.AtLeast(f.AtMost(f.Round(at, simd.Down), f.Sub(last, simd.Double(1))), simd.Double(0))
			asm.VMOVUPS(f.whole(cell), f.shortColumn(nth("cells", axis, 4)))
			f.store(f.Sub(at, cell), shares)
		}
	})
	f.End()
}

// interpolate is place.sample, given the eight corners of each fragment's cell.
func interpolate(wide bool) {
	f := stage("interpolate", wide)
	all := simd.Pointer(f.field("samples"))
	f.eachVector("count", func() {
		const cellSize = 8 * 4
		first := asm.GP64()
		asm.IMUL3Q(op.Imm(cellSize), f.index, first)
		var cells records
		for lane := range f.lanes() {
			cells = append(cells, op.Mem{Base: all, Disp: lane * cellSize}.Idx(first, 1))
		}
		between := func(a, b vec, axis int) vec {
			share := f.column(nth("shares", axis, 8))
			a = f.Choose(f.Compare(share, simd.Equal, simd.Double(1)), b, a)
			return f.lerp(a, f.Choose(f.Compare(share, simd.Equal, simd.Double(0)), a, b), share)
		}
		face := func(offset int) vec {
			c := f.floats(cells, offset)
			return between(between(f.widen(c[0]), f.widen(c[1]), 0), between(f.widen(c[2]), f.widen(c[3]), 0), 1)
		}
		f.store(between(face(0), face(cellSize/2), 2), "values")
	})
	f.End()
}

// hitPlane is slice.draw, as far as the depth and the cosine.
func hitPlane(wide bool) {
	f := stage("hitPlane", wide)
	normal := byAxis(func(axis int) op.Op { return f.part("plane+plane_normal", axis) })
	f.eachVector("count", func() {
		fragments := f.opened()
		f.store(fragments, "fragments")
		u, v := f.offsets(fragments)
		var origin, dir triple
		for axis := range 3 {
			origin[axis], dir[axis] = f.ray(u, v, axis)
		}
		f.store(f.Div(f.Sub(f.uniform("plane+plane_distance"), f.dot(origin, normal)), f.dot(dir, normal)), "depths")
		f.facing(normal)
	})
	f.End()
}

// ownPlane is slice.coordinate.
func ownPlane(wide bool) {
	f := stage("ownPlane", wide)
	f.sift(func(kept reg.Register) {
		owned := f.live("count")
		entries := []entry{{"fragments", f.column("fragments")}, {"depths", f.column("depths")}, {"cosines", f.column("cosines")}}
		for axis := range 3 {
			of := func(name string) string {
				return fmt.Sprintf("plane+plane_axes+%d*sliceAxis__size+sliceAxis_%s", axis, name)
			}
			at, x := f.Load(f.column(nth("shares", axis, 8))), f.column(nth("points", axis, 8))
			asm.CMPB(f.field(of("square")), op.Imm(0))
			f.Either("square", func() { asm.VBROADCASTSD(f.field(of("level")), at) }, func() {
				inBlock := f.Both(f.Compare(at, simd.AtLeast, f.uniform(of("from"))), f.Compare(at, simd.Less, f.uniform(of("to"))))
				inBox := f.Both(f.Compare(x, simd.AtLeast, f.uniform(of("clipFrom"))), f.Compare(x, simd.AtMost, f.uniform(of("clipTo"))))
				f.Assign(owned, f.Both(owned, f.Both(inBlock, inBox)))
			})
			entries = append(entries, entry{nth("shares", axis, 8), at})
		}
		f.keep(owned, kept, entries...)
	})
	f.End()
}
