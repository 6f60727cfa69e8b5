package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	sliceBytes, corners = 24, 8
	toNext, toPrevious  = 0b00_11_10_01, 0b10_01_00_11
)

// triple is the x, y and z of something at four corners.
type triple [3]op.Op

// face is what is known at a face's corners, on the stack: the cross products of their edges, and how they are weighted.
type face struct {
	duals         [3]triple
	scale, weight op.Op
}

// addHexahedra writes the loop that adds the gradients at the corners of hexahedra. Its twin is addSolidCorner.
//
// A vector holds the four corners of one face, first the bottom and then the top. The other ends of their edges are
// that vector turned either way, and the opposite face.
func addHexahedra() {
	begin("addHexahedraAVX2", "(sums, points *float64, places, connectivity *int32, fields *[]float64, fieldCount, cells int, flattest float64, byVolume bool) int")
	reserveSpills()
	connectivity, done := argument("connectivity"), asm.GP64()
	one, sign, flattest := constant(0x3ff0_0000_0000_0000), constant(1<<63), asm.YMM()
	asm.VBROADCASTSD(address("flattest"), flattest)
	limit := spill(flattest)
	asm.XORQ(done, done)

	asm.Label("cell")
	var ends [2]triple
	points := argument("points")
	for axis := range 3 {
		for side := range ends {
			ends[side][axis] = spill(gather(op.Mem{Base: points, Disp: 8 * axis}, connectivity, side, true))
		}
	}
	faces := [2]face{measure("bottom", ends[0], ends[1], one, sign, limit), measure("top", ends[1], ends[0], one, sign, limit)}
	addFields(faces, connectivity)
	asm.ADDQ(op.U8(4*corners), connectivity)
	asm.INCQ(done)
	asm.CMPQ(done, address("cells"))
	asm.JLT(op.LabelRef("cell"))

	asm.Label("end")
	asm.Store(done, asm.ReturnIndex(0))
	end()
}

func dot(a, b triple) op.Op {
	return plus(plus(times(a[0], b[0]), times(a[1], b[1])), times(a[2], b[2]))
}

func cross(a, b triple) (product triple) {
	for i := range product {
		j, k := (i+1)%3, (i+2)%3
		product[i] = spill(minus(times(a[j], b[k]), times(a[k], b[j])))
	}
	return product
}

// cornerOf returns the number of one of the cell's points.
func cornerOf(connectivity reg.Register, corner int) reg.Register {
	index := asm.GP64()
	asm.MOVLQSX(op.Mem{Base: connectivity, Disp: 4 * corner}, index)
	return index
}

// gather returns the values at the corners of a face. Each point has one, or three if tripled.
func gather(values op.Mem, connectivity reg.Register, side int, tripled bool) op.Op {
	halves := [2]reg.VecVirtual{asm.YMM(), asm.YMM()}
	for i := range 4 {
		at, half := values, halves[i/2].AsX()
		if at.Index, at.Scale = cornerOf(connectivity, 4*side+i), 8; tripled {
			asm.LEAQ(op.Mem{Base: at.Index, Index: at.Index, Scale: 2}, at.Index)
		}
		if i%2 == 0 {
			asm.VMOVSD(at, half)
		} else {
			asm.VMOVHPD(at, half, half)
		}
	}
	asm.VINSERTF128(op.U8(1), halves[1].AsX(), halves[0], halves[0])
	return halves[0]
}

// rises returns how much some values rise along the three edges of a face's corners.
func rises(own, opposite op.Op) triple {
	own = load(own)
	turned := func(order op.U8) op.Op {
		v := asm.YMM()
		asm.VPERMPD(order, own, v)
		return minus(v, own)
	}
	return triple{turned(toNext), turned(toPrevious), minus(opposite, own)}
}

// measure ends the loop if a corner of the face is flat.
func measure(name string, own, opposite triple, one, sign, flattest op.Op) (f face) {
	var a, b, c triple
	for axis := range 3 {
		r := rises(own[axis], opposite[axis])
		a[axis], b[axis], c[axis] = r[0], r[1], r[2]
	}
	f.duals = [3]triple{cross(b, c), cross(c, a), cross(a, b)}
	least := times(times(times(flattest, dot(a, a)), dot(b, b)), dot(c, c))
	volume, sound, lanes := dot(a, f.duals[0]), asm.YMM(), asm.GP32()
	const greater = 0x1e
	asm.VCMPPD(op.U8(greater), least, times(volume, volume), sound)
	asm.VMOVMSKPD(sound, lanes)
	asm.CMPL(lanes, op.U8(0b1111))
	asm.JNE(op.LabelRef("end"))

	f.scale, f.weight = spill(apply(asm.VDIVPD, one, volume)), spill(load(one))
	asm.CMPB(address("byVolume"), op.U8(0))
	asm.JEQ(op.LabelRef(name + "Weighed"))
	asm.VMOVUPD(apply(asm.VORPD, apply(asm.VANDPD, volume, sign), one), f.scale)
	asm.VMOVUPD(apply(asm.VANDNPD, sign, volume), f.weight)
	asm.Label(name + "Weighed")
	return f
}

// addFields adds each field's gradient and its weight to the sums of the cell's places.
func addFields(faces [2]face, connectivity reg.Register) {
	sums, fields, places, count, left := argument("sums"), argument("fields"), argument("places"), argument("fieldCount"), argument("fieldCount")
	offsets := asm.AllocLocal(8 * corners) // of the places' sums
	for corner := range corners {
		index := cornerOf(connectivity, corner)
		asm.MOVLQSX(op.Mem{Base: places, Index: index, Scale: 4}, index)
		asm.IMULQ(count, index)
		asm.SHLQ(op.U8(5), index)
		asm.MOVQ(index, offsets.Offset(8*corner))
	}
	asm.Label("field")
	values := asm.GP64()
	asm.MOVQ(op.Mem{Base: fields}, values)
	ends := [2]op.Op{gather(op.Mem{Base: values}, connectivity, 0, false), gather(op.Mem{Base: values}, connectivity, 1, false)}
	for side, f := range faces {
		for i, row := range transposed(gradient(f, rises(ends[side], ends[1-side]))) {
			offset := asm.GP64()
			asm.MOVQ(offsets.Offset(8*(4*side+i)), offset)
			sum := op.Mem{Base: sums, Index: offset, Scale: 1}
			asm.VMOVUPD(plus(row, sum), sum)
		}
	}
	asm.ADDQ(op.U8(sliceBytes), fields)
	asm.ADDQ(op.U8(vectorBytes), sums)
	asm.DECQ(left)
	asm.JNE(op.LabelRef("field"))
}

// gradient returns its x, y and z, and its weight. All are 0 where it is not finite.
func gradient(f face, r triple) (columns [4]op.Op) {
	r = triple{times(r[0], f.scale), times(r[1], f.scale), times(r[2], f.scale)}
	for axis := range 3 {
		columns[axis] = dot(r, triple{f.duals[0][axis], f.duals[1][axis], f.duals[2][axis]})
	}
	const ordered = 0x07
	zero, finite := minus(columns[0], columns[0]), asm.YMM()
	asm.VCMPPD(op.U8(ordered), zero, zero, finite)
	columns[3] = f.weight
	for i, column := range columns {
		columns[i] = apply(asm.VANDPD, finite, column)
	}
	return columns
}

func transposed(columns [4]op.Op) (rows [4]op.Op) {
	for odd, unpack := range []func(...op.Op){asm.VUNPCKLPD, asm.VUNPCKHPD} {
		first, second := asm.YMM(), asm.YMM()
		unpack(columns[1], columns[0], first)
		unpack(columns[3], columns[2], second)
		rows[odd], rows[2+odd] = asm.YMM(), asm.YMM()
		asm.VPERM2F128(op.U8(0x20), second, first, rows[odd])
		asm.VPERM2F128(op.U8(0x31), second, first, rows[2+odd])
	}
	return rows
}
