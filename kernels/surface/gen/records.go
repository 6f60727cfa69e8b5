package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// records is the address of a struct for each lane. They are read 16 bytes at a
// time and transposed, which is quicker than the gather instructions.
type records []op.Mem

// inTurn returns the current entries of an array of the batch, whose entries have so many bytes.
func (f *function) inTurn(array string, size int) (r records) {
	first := asm.GP64()
	asm.IMUL3Q(op.Imm(uint64(size)), f.index, first)
	for lane := range f.lanes() {
		r = append(r, f.field(array).Idx(first, 1).Offset(lane*size))
	}
	return r
}

// shapesOf returns the entries of an array that some fragments name, which lie step bytes apart.
func (f *function) shapesOf(fragments op.Mem, step int, array string, size int) (r records) {
	const shapeByte = 2
	for lane := range f.lanes() {
		shape, scale := asm.GP64(), uint8(8)
		asm.MOVBQZX(fragments.Offset(lane*step+shapeByte), shape)
		if size != 8 {
			asm.IMUL3Q(op.Imm(uint64(size)), shape, shape)
			scale = 1
		}
		r = append(r, f.field(array).Idx(shape, scale))
	}
	return r
}

// pair returns the two float64 values at an offset in each record.
func (f *function) pair(r records, offset int) (first, second vec) {
	var halves [2]vec // of the even lanes and the odd ones
	for lane, m := range r {
		half, from := &halves[lane%2], m.Offset(offset)
		switch {
		case lane < 2 && f.Wide:
			*half = f.Do(asm.VBROADCASTF32X4, from)
		case lane < 2:
			*half = f.Vector()
			asm.VBROADCASTF128(from, *half)
		case f.Wide:
			asm.VINSERTF32X4(op.Imm(uint64(lane/2)), from, *half, *half)
		default:
			asm.VINSERTF128(op.Imm(1), from, *half, *half)
		}
	}
	return f.Binary(asm.VUNPCKLPD, halves[0], halves[1]), f.Binary(asm.VUNPCKHPD, halves[0], halves[1])
}

// floats returns the four float32 values at an offset in each record, in registers of half the size.
func (f *function) floats(r records, offset int) [4]op.Op {
	first, second := f.pair(r, offset)
	first, second = f.unzip(first), f.unzip(second)
	return [4]op.Op{f.lowerHalf(first), f.upperHalf(first), f.lowerHalf(second), f.upperHalf(second)}
}

// point returns the first three of those as float64.
func (f *function) point(r records, offset int) triple {
	xy, z := f.pair(r, offset)
	xy, z = f.unzip(xy), f.unzip(z)
	return triple{f.widen(f.lowerHalf(xy)), f.widen(f.upperHalf(xy)), f.widen(f.lowerHalf(z))}
}

// unzip puts the even 32-bit words before the odd ones.
func (f *function) unzip(v vec) vec {
	order := simd.Table("unzip8", 0, 2, 4, 6, 1, 3, 5, 7)
	if f.Wide {
		order = simd.Table("unzip16", 0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15)
	}
	return f.Binary(asm.VPERMPS, order, v)
}

func (f *function) lowerHalf(v vec) op.Op {
	if f.Wide {
		return v.AsY()
	}
	return v.AsX()
}

func (f *function) upperHalf(v vec) op.Op {
	half := f.half()
	if f.Wide {
		asm.VEXTRACTF32X8(op.Imm(1), v, half)
	} else {
		asm.VEXTRACTF128(op.Imm(1), v, half)
	}
	return half
}

// half returns a register with 32 bits for each lane.
func (f *function) half() vec {
	if f.Wide {
		return asm.YMM()
	}
	return asm.XMM()
}

// widen turns float32 values into float64.
func (f *function) widen(half op.Op) vec { return f.Do(asm.VCVTPS2PD, half) }

// narrow turns float64 values into float32.
func (f *function) narrow(x op.Op) vec {
	half := f.half()
	if f.Wide {
		asm.VCVTPD2PS(x, half)
	} else {
		asm.VCVTPD2PSY(x, half)
	}
	return half
}

// whole turns float64 values into int32, without their fractions.
func (f *function) whole(x op.Op) vec {
	half := f.half()
	if f.Wide {
		asm.VCVTTPD2DQ(x, half)
	} else {
		asm.VCVTTPD2DQY(x, half)
	}
	return half
}
