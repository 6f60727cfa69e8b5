package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// doubles returns a table with a float64 for each lane.
func doubles(name string, values ...float64) op.Mem {
	var words []uint32
	for _, v := range values {
		words = append(words, uint32(math.Float64bits(v)), uint32(math.Float64bits(v)>>32))
	}
	return simd.Table(name, words...)
}

// scan fills the patches of a cell's scan: see the type in cells_scan.go.
func scan(wide bool) {
	const width = 4
	f := simd.Begin("scan", wide, "func(s *byte)")
	f.Double = true
	s, patch, rows, columns := simd.Argument("s"), asm.GP64(), asm.GP64(), asm.GP64()
	asm.LEAQ(simd.At(s, "scan_patches"), patch)
	asm.MOVQ(simd.At(s, "scan_rows"), rows)
	y, none := f.Load(doubles("laneRows", 0, 0, 0, 0, 1, 1, 1, 1)), simd.Double(0)
	tangled := f.Compare(y, simd.Less, none)

	nextRow, nextPatch := f.Label("row"), f.Label("patch")
	simd.Mark(nextRow)
	x := f.Load(doubles("laneColumns", 0, 1, 2, 3))
	asm.MOVQ(simd.At(s, "scan_columns"), columns)

	simd.Mark(nextPatch)
	var found [2]simd.Mask
	for turn := range found {
		var carried [3]simd.Vec
		found[turn], carried = scanFacets(&f, simd.At(s, "scan_facets"), simd.At(s, "scan_counts"), turn, x, y, tangled)
		asm.CMPB(simd.At(s, "scan_parallel"), op.Imm(1))
		f.Either("perspective", func() {
			asm.VMOVUPS(f.Div(simd.Double(1), carried[0]), carried[0])
			asm.VMULPD(carried[0], carried[1], carried[1])
		}, nil)
		asm.VMOVUPS(carried[0], simd.At(patch, fmt.Sprintf("patchHits_depth+%d*const_mostLanes", 8*turn)))
		for i, name := range []string{"value", "facing"} {
			at := simd.At(patch, fmt.Sprintf("patchHits_%s+%d*const_mostLanes", name, 4*turn))
			if wide {
				singles := asm.YMM()
				asm.VCVTPD2PS(carried[1+i], singles)
				asm.VMOVUPS(singles, at)
			} else {
				singles := asm.XMM()
				asm.VCVTPD2PSY(carried[1+i], singles)
				asm.VMOVUPS(singles, at)
			}
		}
	}
	asm.MOVQ(f.Bits(f.Both(found[0], found[1])), simd.At(patch, "patchHits_both"))
	asm.LEAQ(simd.At(patch, "patchHits__size"), patch)
	asm.VADDPD(simd.Double(width), x, x)
	asm.DECQ(columns)
	asm.JG(nextPatch)

	asm.VADDPD(simd.Double(float64(f.Bytes()/8/width)), y, y)
	asm.DECQ(rows)
	asm.JG(nextRow)

	f.TestAny(tangled)
	asm.SETNE(simd.At(s, "scan_tangled"))
	f.End()
}

// scanFacets tests some pixels against the triangles of one turn. It returns those that hit one and what that carries
// there, and adds those that hit two to tangled.
func scanFacets(f *simd.Emitter, facets, counts op.Mem, turn int, x, y simd.Vec, tangled simd.Mask) (found simd.Mask, carried [3]simd.Vec) {
	facet, left := asm.GP64(), simd.Pointer(simd.In(counts, fmt.Sprint(8*turn)))
	asm.LEAQ(simd.In(facets, fmt.Sprintf("%d*const_mostFacets*facet__size", turn)), facet)
	found = f.Compare(x, simd.Less, simd.Double(0))
	for i := range carried {
		carried[i] = f.Load(simd.Double(1))
	}
	// linear returns the field at base, plus a and b times those at perA and perB.
	linear := func(base, perA, perB string, a, b simd.Vec) simd.Vec {
		sum := f.Broadcast(simd.At(facet, base))
		asm.VFMADD231PD(f.Broadcast(simd.At(facet, perB)), b, sum)
		asm.VFMADD231PD(f.Broadcast(simd.At(facet, perA)), a, sum)
		return sum
	}

	next := f.Label("facet")
	simd.Mark(next)
	var edges [3]simd.Vec
	for i := range edges {
		edge := fmt.Sprintf("facet_edges+%d*edge__size+edge_", i)
		edges[i] = linear(edge+"base", edge+"perX", edge+"perY", x, y)
	}
	inside := f.Compare(f.AtMost(f.AtMost(edges[2], edges[1]), edges[0]), simd.Greater, simd.Double(0))
	f.Assign(tangled, f.Union(tangled, f.Both(found, inside)))
	f.Assign(found, f.Union(found, inside))
	for i, name := range []string{"depth", "value", "facing"} {
		name = "+carried_" + name
		f.Replace(carried[i], inside, linear("facet_last"+name, "facet_rises"+name, "facet_rises+carried__size"+name, edges[0], edges[1]))
	}
	asm.LEAQ(simd.At(facet, "facet__size"), facet)
	asm.DECQ(left)
	asm.JG(next)
	return found, carried
}
