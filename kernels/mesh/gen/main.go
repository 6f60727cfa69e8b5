// Command gen writes the AVX2 loop that samples a tetrahedron. It does for four points of a row what fillPlain does
// for one, with the same operations in the same order.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of a tetrahedron, in bytes: five ramps, of which the last gives the value, and then the rest.
const (
	ramps, rampSize        = 5, 32
	slopeX, slopeY, slopeZ = 0, 8, 16
	start                  = 24
	origin                 = ramps * rampSize
	least, greatest        = origin + 24, origin + 28
)

// Predicates of VCMPPS and VCMPPD.
const ordered = 0x07

func main() {
	asm.TEXT("fillAVX2", asm.NOSPLIT, "func(t *byte, dst *float32, xs, ys, zs *float64, columns, rows, layers, perRow, perLayer int)")
	argument := func(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }
	t, dst, xs, ys, zs := argument("t"), argument("dst"), argument("xs"), argument("ys"), argument("zs")
	columns, perRow := argument("columns"), argument("perRow")
	field := func(offset int) op.Mem { return op.Mem{Base: t, Disp: offset} }

	// The registers are named here, since the allocator would reach for the upper sixteen, which AVX2 lacks.
	inLayer := [ramps]reg.Register{reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4}
	perY := [ramps]reg.Register{reg.Y5, reg.Y6, reg.Y7, reg.Y8, reg.Y9}
	lo, hi, originY, along, term, outside := reg.X10, reg.X11, reg.Y12, reg.Y13, reg.Y14, reg.Y15
	for i := range ramps {
		asm.VBROADCASTSD(field(i*rampSize+slopeY), perY[i])
	}
	asm.VBROADCASTSS(field(least), lo)
	asm.VBROADCASTSS(field(greatest), hi)
	asm.VBROADCASTSD(field(origin+slopeY), originY)

	asm.Label("column")
	layer, z, layers := asm.GP64(), asm.GP64(), argument("layers")
	asm.MOVQ(dst, layer)
	asm.MOVQ(zs, z)

	asm.Label("layer")
	measure := func(axis int) {
		asm.VBROADCASTSD(field(origin+axis), term)
		asm.VSUBPD(term, along, along)
	}
	asm.VMOVUPD(op.Mem{Base: xs}, along)
	measure(slopeX)
	for i, sum := range inLayer {
		asm.VBROADCASTSD(field(i*rampSize+slopeX), sum)
		asm.VMULPD(along, sum, sum)
		asm.VBROADCASTSD(field(i*rampSize+start), term)
		asm.VADDPD(term, sum, sum)
	}
	asm.VBROADCASTSD(op.Mem{Base: z}, along)
	measure(slopeZ)
	for i, sum := range inLayer {
		asm.VBROADCASTSD(field(i*rampSize+slopeZ), term)
		asm.VMULPD(along, term, term)
		asm.VADDPD(term, sum, sum)
	}
	row, y, rows := asm.GP64(), asm.GP64(), argument("rows")
	asm.MOVQ(layer, row)
	asm.MOVQ(ys, y)

	asm.Label("row")
	asm.VBROADCASTSD(op.Mem{Base: y}, along)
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
	value, old, keep := term.AsX(), along.AsX(), outside.AsX()
	asm.VCVTPD2PSY(term, value)
	asm.VMAXPS(value, lo, value)
	asm.VMINPS(value, hi, value)
	asm.VEXTRACTF128(op.Imm(1), outside, old)
	asm.VSHUFPS(op.Imm(0xdd), old, keep, keep) // the upper half of each lane, with its sign
	asm.VMOVUPS(op.Mem{Base: row}, old)
	asm.VBLENDVPS(keep, old, value, value)
	asm.VCMPPS(op.Imm(ordered), old, old, keep)
	asm.VBLENDVPS(keep, old, value, value)
	asm.VMOVUPS(value, op.Mem{Base: row})
	next := func(label string, samples, stride, coordinate, count reg.Register) {
		asm.LEAQ(op.Mem{Base: samples, Index: stride, Scale: 4}, samples)
		asm.ADDQ(op.Imm(8), coordinate)
		asm.DECQ(count)
		asm.JG(op.LabelRef(label))
	}
	next("row", row, perRow, y, rows)
	next("layer", layer, argument("perLayer"), z, layers)

	asm.ADDQ(op.Imm(4*4), dst)
	asm.ADDQ(op.Imm(4*8), xs)
	asm.SUBQ(op.Imm(4), columns)
	asm.JG(op.LabelRef("column"))
	asm.VZEROUPPER()
	asm.RET()
	asm.Generate()
}
