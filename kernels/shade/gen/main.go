// Command gen writes the AVX2 and AVX-512 stages of package shade. They do the plain Go code's float32 operations in
// the same order, and fuse none. The assembler fills in the places of struct fields, from go_asm.h.
package main

import (
	"log"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

func main() {
	for _, wide := range []bool{false, true} {
		findSlopes(wide)
		occlude(wide)
		shadow(wide)
		blur(wide)
	}
	if err := simd.Generate(); err != nil {
		log.Fatal(err)
	}
}

type vec = simd.Vec

// function is a stage being written. Its argument is a run.
type function struct {
	simd.Emitter
	run   reg.Register
	index reg.Register // of the first lane's pixel
}

func stage(name string, wide bool) *function {
	return &function{Emitter: simd.Begin(name, wide, "func(r *byte)"), run: simd.Argument("r")}
}

func (f *function) field(name string) op.Mem { return simd.At(f.run, "run_"+name) }

// uniform returns a field of the run in every lane.
func (f *function) uniform(name string) vec { return f.Broadcast(f.field(name)) }

// current addresses the current entries at one of the run's cursors.
func (f *function) current(cursor string) op.Mem {
	base, at := simd.Pointer(f.field(cursor+"+cursor_all")), simd.Pointer(f.field(cursor+"+cursor_at"))
	asm.ADDQ(f.index, at)
	asm.LEAQ(op.Mem{Base: base}.Idx(at, 4), base)
	return op.Mem{Base: base}
}

// eachVector emits body for the vectors that have any surface, and otherwise, unless it is nil, for the rest.
func (f *function) eachVector(body func(heights op.Mem, h vec), otherwise func()) {
	index, again := asm.GP64(), f.Label("vector")
	f.index = index
	asm.MOVQ(op.U32(0), index)
	simd.Mark(again)
	heights := f.current("heights")
	h := f.Load(heights)
	f.TestAny(f.Compare(h, simd.Ordered, h))
	f.Either("surface", func() { body(heights, h) }, otherwise)
	asm.ADDQ(op.Imm(uint64(f.Bytes()/4)), index)
	asm.CMPQ(index, f.field("count"))
	asm.JLT(again)
	f.End()
}

// eachEntry emits a loop over an array of structs, which are named as in go_asm.h. body is given the address of each.
func (f *function) eachEntry(first op.Mem, count int, of string, body func(entry reg.Register)) {
	entry, left, again := asm.GP64(), asm.GP64(), f.Label(of)
	asm.LEAQ(first, entry)
	asm.MOVQ(op.U32(uint32(count)), left)
	simd.Mark(again)
	body(entry)
	asm.LEAQ(simd.At(entry, of+"__size"), entry)
	asm.DECQ(left)
	asm.JNZ(again)
}

// divisor returns a height, or 1 in an orthographic view.
func (f *function) divisor(h vec) vec {
	return f.Add(f.Mul(h, f.uniform("perspective")), f.uniform("orthographic"))
}

func (f *function) scale(h vec) vec { return f.Div(f.uniform("perPixel"), f.divisor(h)) }

func (f *function) addTo(sum vec, x op.Op) { asm.VADDPS(x, sum, sum) }

func number(x float32) op.Mem { return simd.Float(x) }

func findSlopes(wide bool) {
	const steepest, cliff = 32, 3
	f := stage("findSlopes", wide)
	f.eachVector(func(heights op.Mem, h vec) {
		scale, up := f.scale(h), simd.Pointer(f.field("down"))
		asm.NEGQ(up)
		slope := func(to string, first, second reg.Register) {
			before, after := f.Mul(f.Sub(h, heights.Idx(first, 4)), scale), f.Mul(f.Sub(heights.Idx(second, 4), h), scale)
			gentler := f.Choose(f.Compare(f.Abs(before), simd.Less, f.Abs(after)), before, after)
			gentler = f.Choose(f.Compare(after, simd.Ordered, after), gentler, before)
			peak := f.Both(f.Compare(before, simd.Greater, number(cliff)), f.Compare(after, simd.Less, number(-cliff)))
			joined := f.Without(f.Compare(gentler, simd.Ordered, gentler), peak)
			asm.VMOVUPS(f.Where(joined, f.Clamp(gentler, number(-steepest), number(steepest))), f.current(to))
		}
		slope("slopeX", simd.Pointer(f.field("left")), simd.Pointer(f.field("right")))
		slope("slopeY", up, simd.Pointer(f.field("down")))
		asm.VMOVUPS(f.Load(number(1)), f.current("light"))
	}, nil)
}

func blur(wide bool) {
	const blurDepth = 3
	steps, shares := []float32{-2, -1, 1, 2}, []float32{0.5, 1, 1, 0.5}
	f := stage("blur", wide)
	f.eachVector(func(heights op.Mem, h vec) {
		from, slope := f.current("from"), f.Load(f.current("slope"))
		sum, weights, scale := f.Load(from), f.Load(number(1)), f.scale(h)
		for n, step := range steps {
			offset := simd.Pointer(f.field("neighbors").Offset(8 * n))
			off := f.Sub(f.Mul(f.Sub(heights.Idx(offset, 4), h), scale), f.Mul(slope, number(step)))
			weight := f.Sub(number(shares[n]), f.Mul(f.Abs(off), number(shares[n]/blurDepth)))
			counts := f.Compare(weight, simd.Greater, number(0))
			// What is not counted may be any bits, and arithmetic on subnormal ones is slow.
			weight = f.Where(counts, weight)
			sum, weights = f.Add(sum, f.Mul(weight, f.Where(counts, from.Idx(offset, 4)))), f.Add(weights, weight)
		}
		mean := f.AtMost(f.Div(sum, weights), number(1))
		asm.VMOVUPS(f.Choose(f.Compare(h, simd.Ordered, h), mean, number(1)), f.current("to"))
	}, func() { asm.VMOVUPS(f.Load(number(1)), f.current("to")) })
}
