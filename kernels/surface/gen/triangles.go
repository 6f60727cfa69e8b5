package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// The layout of a mesh.Triangle.
const (
	pointSize    = 12
	normalsAt    = 3 * pointSize
	valuesAt     = 6 * pointSize
	triangleSize = valuesAt + 16
)

// corners returns the triangles' homogeneous corners, and their depths.
func (f *function) corners(triangles records) (corners [3]triple, depths triple) {
	for i := range corners {
		p := f.seen(f.point(triangles, i*pointSize))
		corners[i] = triple{f.hold(p[0].(vec)), f.hold(p[1].(vec)), f.hold(f.divisor(p[2]))}
		depths[i] = f.hold(p[2].(vec))
	}
	return corners, depths
}

// projectTriangles is triangle.pixels. It leaves out those that are wide, or reach the eye's plane.
func projectTriangles(wide bool) {
	const wideRow = 12 // as in canvas.span
	f := stage("projectTriangles", wide)
	least := func(t triple) vec { return f.AtMost(f.AtMost(t[0], t[1]), t[2]) }
	greatest := func(t triple) vec { return f.AtLeast(f.AtLeast(t[0], t[1]), t[2]) }
	f.project(func(p projection) {
		corners, depths := f.corners(f.inTurn("triangles", triangleSize))
		near := f.hold(f.Mul(least(depths), simd.Double(1-1e-6)))
		divisors := byAxis(func(i int) op.Op { return corners[i][2] })
		afar := f.Compare(least(divisors), simd.Greater, f.Mul(f.AtLeast(greatest(divisors), simd.Double(0)), simd.Double(1e-6)))
		scales := byAxis(func(i int) op.Op { return f.inverse(divisors[i]) })
		extent := func(axis int) (middle, reach op.Op) {
			at := byAxis(func(i int) op.Op { return f.Mul(scales[i], corners[i][axis]) })
			lo, hi := least(at), greatest(at)
			return f.hold(f.Mul(f.Add(lo, hi), simd.Double(0.5))), f.hold(f.Mul(f.Sub(hi, lo), simd.Double(0.5)))
		}
		u, du := extent(0)
		v, dv := extent(1)
		r, live := f.around(u, v, du, dv), f.live("shapeCount")
		small := f.Both(afar, f.Compare(f.Mul(r.width, f.AtMost(r.height, simd.Double(1))), simd.Less, simd.Double(wideRow)))
		p.leave(f.Without(live, small))
		p.list(f.Both(live, small), r, p.numbers(), near)
	})
}

// weigh returns an edge's function at some offsets.
func (f *function) weigh(edge triple, u, v op.Op) vec {
	return f.Add(f.Add(f.Mul(edge[1], v), edge[2]), f.Mul(edge[0], u))
}

// inside picks the lanes with no weight below 0.
func (f *function) inside(weights triple) simd.Mask {
	return f.Compare(f.AtMost(f.AtMost(weights[0], weights[1]), weights[2]), simd.AtLeast, simd.Double(0))
}

// normalise scales weights to a sum of 1.
func (f *function) normalise(weights triple) triple {
	scale := f.inverse(f.Add(f.Add(weights[0], weights[1]), weights[2]))
	return byAxis(func(i int) op.Op { return f.Mul(scale, weights[i]) })
}

func (f *function) keepWeights(mask simd.Mask, kept reg.Register, fragments, depth vec, weights triple) {
	entries := []entry{{"fragments", fragments}, {"depths", depth}}
	for i, weight := range weights {
		entries = append(entries, entry{nth("weights", i, 8), weight})
	}
	f.keep(mask, kept, entries...)
}

// hitTriangles is triangle.draw, as far as the depth, for fragments of any triangles.
func hitTriangles(wide bool) {
	f := stage("hitTriangles", wide)
	f.sift(func(kept reg.Register) {
		corners, depths := f.corners(f.shapesOf(f.shortColumn("open"), 4, "triangles", triangleSize))
		u, v := f.offsets(f.opened())
		var sign vec
		weights := byAxis(func(i int) op.Op {
			edge := f.cross(corners[(i+1)%3], corners[(i+2)%3])
			if i == 0 {
				sign = f.Where(f.negative(f.dot(edge, corners[0])), simd.Long(1<<63))
			}
			return f.Binary(asm.VXORPS, f.weigh(edge, u, v), sign)
		})
		hit := f.Both(f.live("count"), f.inside(weights))
		weights = f.normalise(weights)
		f.keepWeights(hit, kept, f.opened(), f.dot(weights, depths), weights)
	})
	f.End()
}

// sweepTriangle is hitTriangles for footprints that are rows of the batch's facet. It keeps only what may be seen.
func sweepTriangle(wide bool) {
	f := stage("sweepTriangle", wide)
	part := func(name string, first int) triple {
		return byAxis(func(i int) op.Op { return f.hold(f.uniform(fmt.Sprintf("facet+facet_%s+%d", name, 8*(first+i)))) })
	}
	edges, cornerDepths := [3]triple{part("edges", 0), part("edges", 3), part("edges", 6)}, part("depths", 0)
	f.eachFootprint(func(index, kept reg.Register, _ op.LabelRef) {
		first := f.And(f.Broadcast(f.footprint(index, "x")), simd.Long(1<<24-1))
		fragments, depths, left := f.Binary(asm.VPADDQ, first, laneNumbers()), f.depthsOf(index), loadByte(f.footprint(index, "width"))
		again := f.Label("pixels")
		simd.Mark(again)
		u, v := f.offsets(fragments)
		weights := byAxis(func(i int) op.Op { return f.weigh(edges[i], u, v) })
		hit := f.Both(f.firstLanes(left), f.inside(weights))
		weights = f.normalise(weights)
		depth := f.dot(weights, cornerDepths)
		hit = f.Both(hit, f.Compare(f.widen(f.narrow(depth)), simd.AtMost, f.widen(op.Mem{Base: depths})))
		f.keepWeights(hit, kept, fragments, depth, weights)
		asm.VPADDQ(simd.Long(uint64(f.lanes())), fragments, fragments)
		asm.ADDQ(op.Imm(uint64(4*f.lanes())), depths)
		asm.SUBQ(op.Imm(uint64(f.lanes())), left)
		asm.JGT(again)
	})
}

// shadeTriangles is triangle.shade, as far as the value and the cosine.
func shadeTriangles(wide bool) {
	f := stage("shadeTriangles", wide)
	f.eachVector("count", func() {
		triangles := f.shapesOf(f.column("fragments"), 8, "triangles", triangleSize)
		weights := byAxis(func(i int) op.Op { return f.column(nth("weights", i, 8)) })
		values := f.point(triangles, valuesAt)
		level := f.Both(f.Compare(values[0], simd.Equal, values[1]), f.Compare(values[0], simd.Equal, values[2]))
		f.store(f.Choose(level, values[0], f.dot(values, weights)), "values")
		var normal triple
		for corner, weight := range weights {
			for axis, part := range f.point(triangles, normalsAt+corner*pointSize) {
				if term := f.Mul(part, weight); corner == 0 {
					normal[axis] = term
				} else {
					normal[axis] = f.Add(normal[axis], term)
				}
			}
		}
		f.facing(normal)
	})
	f.End()
}
