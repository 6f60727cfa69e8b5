// Command gen writes the AVX2 and AVX-512 loops that sample a tetrahedron. They do for four or eight points of a row
// what fillPlain does for one, with the same operations in the same order.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of a tetrahedron, in bytes: five ramps, of which the last gives the value, and then the rest.
const (
	ramps, rampSize = 5, 32
	x, y, z, start  = 0, 8, 16, 24
	origin          = ramps * rampSize
	least, greatest = origin + 24, origin + 28
)

func main() {
	fill("fillAVX2", false)
	fill("fillAVX512", true)
	asm.Generate()
}

// The registers are named, since the allocator would reach for the upper sixteen, which AVX2 lacks.
var registers = []reg.VecPhysical{
	reg.Z0, reg.Z1, reg.Z2, reg.Z3, reg.Z4, reg.Z5, reg.Z6, reg.Z7, reg.Z8, reg.Z9, reg.Z10, reg.Z11, reg.Z12, reg.Z13, reg.Z14, reg.Z15,
}

func fill(name string, wide bool) {
	asm.TEXT(name, asm.NOSPLIT, "func(t *byte, dst *float32, xs, ys, zs *float64, columns, rows, layers, perRow, perLayer int)")
	argument := func(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }
	t, dst, xs, ys, zs := argument("t"), argument("dst"), argument("xs"), argument("ys"), argument("zs")
	columns, perRow := argument("columns"), argument("perRow")
	field := func(offset int) op.Mem { return op.Mem{Base: t, Disp: offset} }

	// Each register is seen as a lane of float64 for each point, or of float32.
	lanes, doubles, singles := uint64(4), make([]reg.Register, len(registers)), make([]reg.Register, len(registers))
	for i, r := range registers {
		if doubles[i], singles[i] = r.AsY(), r.AsX(); wide {
			lanes, doubles[i], singles[i] = 8, r, r.AsY()
		}
	}
	inLayer, perY, originY, along, term, outside := doubles[:ramps], doubles[ramps:2*ramps], doubles[12], doubles[13], doubles[14], doubles[15]
	lo, hi, upper, value, keep := singles[10], singles[11], singles[13], singles[14], singles[15]
	inBox, chosen := reg.K1, reg.K2
	for i := range ramps {
		asm.VBROADCASTSD(field(i*rampSize+y), perY[i])
	}
	asm.VBROADCASTSS(field(least), lo)
	asm.VBROADCASTSS(field(greatest), hi)
	asm.VBROADCASTSD(field(origin+y), originY)

	asm.Label("column")
	if wide {
		count, mask := asm.GP64(), asm.GP64()
		asm.MOVQ(op.U32(lanes), count)
		asm.CMPQ(columns, count)
		asm.CMOVQLT(columns, count)
		asm.MOVQ(op.U32(0xff), mask)
		asm.BZHIQ(count, mask, mask)
		asm.KMOVB(mask.As32(), inBox)
	}
	layer, atZ, layers := asm.GP64(), asm.GP64(), argument("layers")
	asm.MOVQ(dst, layer)
	asm.MOVQ(zs, atZ)

	asm.Label("layer")
	fromOrigin := func(axis int) {
		asm.VBROADCASTSD(field(origin+axis), term)
		asm.VSUBPD(term, along, along)
	}
	if wide {
		asm.VMOVUPD_Z(op.Mem{Base: xs}, inBox, along)
	} else {
		asm.VMOVUPD(op.Mem{Base: xs}, along)
	}
	fromOrigin(x)
	for i, sum := range inLayer {
		asm.VBROADCASTSD(field(i*rampSize+x), sum)
		asm.VMULPD(along, sum, sum)
		asm.VBROADCASTSD(field(i*rampSize+start), term)
		asm.VADDPD(term, sum, sum)
	}
	asm.VBROADCASTSD(op.Mem{Base: atZ}, along)
	fromOrigin(z)
	for i, sum := range inLayer {
		asm.VBROADCASTSD(field(i*rampSize+z), term)
		asm.VMULPD(along, term, term)
		asm.VADDPD(term, sum, sum)
	}
	row, atY, rows := asm.GP64(), asm.GP64(), argument("rows")
	asm.MOVQ(layer, row)
	asm.MOVQ(ys, atY)

	asm.Label("row")
	asm.VBROADCASTSD(op.Mem{Base: atY}, along)
	asm.VSUBPD(originY, along, along)
	evaluate := func(i int, into reg.Register) {
		asm.VMULPD(along, perY[i], into)
		asm.VADDPD(into, inLayer[i], into)
	}
	// A weight is never -0, since its start is not. So its sign says whether it is below 0.
	evaluate(0, outside)
	for i := 1; i < ramps-1; i++ {
		evaluate(i, term)
		asm.VORPD(term, outside, outside)
	}
	evaluate(ramps-1, term)
	if wide {
		asm.VCVTPD2PS(term, value)
	} else {
		asm.VCVTPD2PSY(term, value)
	}
	asm.VMAXPS(value, lo, value)
	asm.VMINPS(value, hi, value)
	if samples := (op.Mem{Base: row}); wide {
		asm.VPMOVQ2M(outside, chosen)
		asm.KANDNB(inBox, chosen, chosen)
		asm.VMOVUPS(value, chosen, samples)
	} else {
		asm.VEXTRACTF128(op.Imm(1), outside, upper)
		asm.VSHUFPS(op.Imm(0xdd), upper, keep, keep) // the high half of each lane, with its sign
		asm.VBLENDVPS(keep, samples, value, value)
		asm.VMOVUPS(value, samples)
	}
	next := func(label string, samples, stride, coordinate, count reg.Register) {
		asm.LEAQ(op.Mem{Base: samples, Index: stride, Scale: 4}, samples)
		asm.ADDQ(op.Imm(8), coordinate)
		asm.DECQ(count)
		asm.JG(op.LabelRef(label))
	}
	next("row", row, perRow, atY, rows)
	next("layer", layer, argument("perLayer"), atZ, layers)

	asm.ADDQ(op.Imm(4*lanes), dst)
	asm.ADDQ(op.Imm(8*lanes), xs)
	asm.SUBQ(op.Imm(lanes), columns)
	asm.JG(op.LabelRef("column"))
	asm.VZEROUPPER()
	asm.RET()
}
