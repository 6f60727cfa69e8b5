package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// These are the batch's constants. An immediate operand cannot be taken from go_asm.h by name.
const (
	tileStride      = 144
	fragmentsAtOnce = 256
)

// rowsBelow addresses the depths some rows below a pointer.
func rowsBelow(depths reg.Register, rows int) op.Mem {
	return op.Mem{Base: depths, Disp: 4 * rows * tileStride}
}

// hides is canvas.hides, for a rectangle that is not empty. It reads whole vectors.
func hides(wide bool) {
	f := &function{Emitter: simd.Begin("hides", wide, "func(first *float32, width, height int, depth float32) bool")}
	column, width, height := simd.Argument("first"), simd.Argument("width"), simd.Argument("height")
	given, _ := asm.Param("depth").Resolve()
	result, _ := asm.ReturnIndex(0).Resolve()
	depth, strip, row, open := f.Broadcast(given.Addr), f.Label("strip"), f.Label("row"), f.Label("open")
	asm.MOVB(op.Imm(0), result.Addr)

	simd.Mark(strip)
	depths, left, inside := asm.GP64(), asm.GP64(), asm.GP64()
	asm.MOVQ(column, depths)
	asm.MOVQ(height, left)
	asm.MOVQ(op.U32(0xffff), inside)
	asm.BZHIQ(width, inside, inside)
	simd.Mark(row)
	asm.TESTQ(f.Bits(f.Compare(depth, simd.AtMost, op.Mem{Base: depths})), inside)
	asm.JNZ(open)
	asm.LEAQ(rowsBelow(depths, 1), depths)
	asm.DECQ(left)
	asm.JNZ(row)
	asm.ADDQ(op.Imm(uint64(f.Bytes())), column)
	asm.SUBQ(op.Imm(uint64(f.lanes())), width)
	asm.JGT(strip)

	asm.MOVB(op.Imm(1), result.Addr)
	simd.Mark(open)
	f.End()
}

// footprint addresses a field of one of the batch's footprints.
func (f *function) footprint(index reg.Register, name string) op.Mem {
	return f.field("footprints+footprint_"+name).Idx(index, 8)
}

func loadByte(m op.Mem) reg.GPVirtual {
	r := asm.GP64()
	asm.MOVBQZX(m, r)
	return r
}

// depthsOf returns the address of the depth of a footprint's first pixel.
func (f *function) depthsOf(index reg.Register) reg.GPVirtual {
	depths := asm.GP64()
	asm.IMUL3Q(op.U32(tileStride), loadByte(f.footprint(index, "y")), depths)
	asm.ADDQ(loadByte(f.footprint(index, "x")), depths)
	asm.LEAQ(f.field("depth").Idx(depths, 4), depths)
	return depths
}

// eachFootprint emits body for the footprints that are left, until it has counted enough fragments. The
// body may stop partway through one, by a jump to the label that it is given.
func (f *function) eachFootprint(body func(index, count reg.Register, full op.LabelRef)) {
	index, count, again, full := simd.Pointer(f.field("nextFootprint")), zeroed(), f.Label("footprint"), f.Label("full")
	simd.Mark(again)
	body(index, count, full)
	asm.INCQ(index)
	asm.CMPQ(count, op.U32(fragmentsAtOnce))
	asm.JGE(full)
	asm.CMPQ(index, f.field("footprintCount"))
	asm.JLT(again)
	simd.Mark(full)
	asm.MOVQ(index, f.field("nextFootprint"))
	asm.MOVQ(count, f.field("count"))
	f.End()
}

// expand lists the pixels of footprints that hold nothing nearer. It takes 4 by 4 at a time, which
// is all of a small one, so that no branch depends on its size or on what is hidden.
func expand(wide bool) {
	f := stage("expand", wide)
	f.Double = false
	f.eachFootprint(func(index, count reg.Register, full op.LabelRef) {
		near, rounded := f.Vector(), asm.XMM()
		asm.VMOVSD(f.field("nears").Idx(index, 8), rounded)
		asm.VCVTSD2SS(rounded, rounded, rounded)
		asm.VBROADCASTSS(rounded, near)
		first, depths := f.Broadcast(f.footprint(index, "x")), f.depthsOf(index)
		height := loadByte(f.footprint(index, "height"))
		band, square, done := f.Label("band"), f.Label("square"), f.Label("done")

		simd.Mark(band)
		rows, at, corner := asm.GP64(), asm.GP64(), f.Load(first)
		asm.MOVQ(op.U32(4), rows)
		asm.CMPQ(height, rows)
		asm.CMOVQLT(height, rows)
		asm.SHLQ(op.Imm(2), rows)
		asm.MOVQ(depths, at)
		width := loadByte(f.footprint(index, "width"))

		simd.Mark(square)
		inside := asm.GP64()
		asm.MOVQ(op.U32(0xf), inside)
		asm.BZHIQ(width, inside, inside)
		asm.IMUL3Q(op.U32(0x1111), inside, inside)
		asm.BZHIQ(rows, inside, inside)
		f.listSquare(at, near, corner, inside, count)
		asm.VPADDD(simd.Integer(4), corner, corner)
		asm.ADDQ(op.Imm(4*4), at)
		asm.SUBQ(op.Imm(4), width)
		asm.JGT(square)

		asm.SUBQ(op.Imm(4), height)
		asm.JLE(done)
		asm.VPADDD(simd.Integer(4<<8), first, first)
		asm.LEAQ(rowsBelow(depths, 4), depths)
		asm.CMPQ(count, op.U32(fragmentsAtOnce))
		asm.JLT(band)
		asm.VMOVD(first.AsX(), f.footprint(index, "x"))
		asm.MOVB(height.As8(), f.footprint(index, "height"))
		asm.JMP(full)
		simd.Mark(done)
	})
}

// listSquare appends those of 4 by 4 pixels that have a bit in inside and are no nearer than near.
func (f *function) listSquare(at reg.Register, near, corner vec, inside reg.GPVirtual, count reg.Register) {
	var steps []uint32
	for n := range uint32(16) {
		steps = append(steps, n%4|n/4<<8)
	}
	rows := f.lanes() / 4
	for top := 0; top < 4; top += rows {
		depths := f.Vector()
		if f.Wide {
			asm.VBROADCASTF32X4(rowsBelow(at, 0), depths)
			for row := 1; row < rows; row++ {
				asm.VINSERTF32X4(op.Imm(uint64(row)), rowsBelow(at, row), depths, depths)
			}
		} else {
			asm.VBROADCASTF128(rowsBelow(at, top), depths)
			asm.VINSERTF128(op.Imm(1), rowsBelow(at, top+1), depths, depths)
		}
		open := f.Bits(f.Compare(near, simd.AtMost, depths))
		asm.ANDQ(inside, open)
		fragments := f.AddInt(corner, simd.Table("square", steps...).Offset(16*top))
		if f.Wide {
			mask := asm.K()
			asm.KMOVW(open.As32(), mask)
			asm.VPCOMPRESSD(fragments, mask, fragments)
		} else {
			fragments = f.Binary(asm.VPERMPS, f.gathering(open), fragments)
			asm.SHRQ(op.Imm(8), inside)
		}
		asm.VMOVUPS(fragments, f.field("open").Idx(count, 4))
		asm.POPCNTQ(open, open)
		asm.ADDQ(open, count)
	}
}

// sift emits body for the batch's fragments, of which it keeps some.
func (f *function) sift(body func(kept reg.Register)) {
	kept := zeroed()
	f.eachVector("count", func() { body(kept) })
	asm.MOVQ(kept, f.field("count"))
}

// opened returns the current ones of the fragments that expand listed.
func (f *function) opened() vec { return f.Do(asm.VPMOVZXDQ, f.shortColumn("open")) }

// prefetch asks for some bytes to be brought into the cache.
func prefetch(wide bool) {
	f := simd.Begin("prefetch", wide, "func(first *byte, bytes int)")
	line, left, again := simd.Argument("first"), simd.Argument("bytes"), f.Label("line")
	simd.Mark(again)
	asm.PREFETCHT0(op.Mem{Base: line})
	asm.ADDQ(op.Imm(64), line)
	asm.SUBQ(op.Imm(64), left)
	asm.JGE(again)
	asm.RET()
}
