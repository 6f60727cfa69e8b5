package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// Gathers are written out as single loads. The gather instructions are slower
// than that on AMD processors, and on Intel's with the microcode for Downfall.

// prepareGathers must come before the first gather of a function.
func (f *function) prepareGathers() { f.prepareMerges(1) }

// prepareMerges sets the masks that each pick one of four runs of so many elements.
func (f *function) prepareMerges(run int) {
	for i := 1; i < 4 && f.Wide; i++ {
		bits := asm.GP32()
		f.merges[i] = asm.K()
		asm.MOVL(op.U32((1<<run-1)<<(run*i)), bits)
		asm.KMOVW(bits, f.merges[i])
	}
}

// broadcasts fill a vector with copies of so many bytes.
var broadcasts = map[int]instruction{1: asm.VPBROADCASTB, 2: asm.VPBROADCASTW, 4: asm.VBROADCASTSS, 8: asm.VBROADCASTSD, 16: asm.VBROADCASTF32X4}

// quads loads, from each array, the bytes that four lanes point to. Indices
// count items of the given size. Fewer than 4 bytes go in the low end of a 32-bit
// word, whose other bits are arbitrary, so that nothing past an array is read.
func (f *function) quads(arrays []op.Mem, indices op.Mem, size, bytes int, lanes [4]int) []vec {
	broadcast, bits := broadcasts[bytes], 1<<(bytes/4)-1
	quads := make([]vec, len(arrays))
	for place, lane := range lanes {
		index := asm.GP64()
		asm.MOVLQSX(indices.Offset(4*lane), index)
		for i, array := range arrays {
			switch from := array.Idx(index, uint8(size)); {
			case place == 0:
				quads[i] = f.Vector()
				broadcast(from, quads[i])
			case bytes == 1:
				asm.VPINSRB(op.Imm(uint64(4*place)), from, quads[i].AsX(), quads[i].AsX())
			case bytes == 2:
				asm.VPINSRW(op.Imm(uint64(2*place)), from, quads[i].AsX(), quads[i].AsX())
			case f.Wide:
				broadcast(from, f.merges[place], quads[i].AsY())
			default:
				loaded := asm.YMM()
				broadcast(from, loaded)
				asm.VPBLENDD(op.Imm(uint64(bits<<(place*bytes/4))), loaded, quads[i], quads[i])
			}
		}
	}
	return quads
}

// gather returns array[index] for the indices at a place in memory.
func (f *function) gather(array reg.Register, indices op.Mem) vec {
	return f.gatherEach([]op.Mem{{Base: array}}, indices, 4, 4)[0]
}

// gatherEach is gather for several arrays, of items of any size, and up to 4 bytes from each place.
func (f *function) gatherEach(arrays []op.Mem, indices op.Mem, size, bytes int) []vec {
	quads := func(first int) []vec {
		return f.quads(arrays, indices, size, bytes, [4]int{first, first + 1, first + 2, first + 3})
	}
	values := quads(0)
	for place := 1; place < 2 || f.Wide && place < 4; place++ {
		for i, quad := range quads(4 * place) {
			if f.Wide {
				asm.VINSERTF32X4(op.Imm(uint64(place)), quad.AsX(), values[i], values[i])
			} else {
				asm.VINSERTF128(op.Imm(1), quad.AsX(), values[i], values[i])
			}
		}
	}
	return values
}

// gatherPairs returns array[index] and array[index+1] for each array in turn.
func (f *function) gatherPairs(arrays []op.Mem, indices op.Mem) []vec {
	// VSHUFPS takes two lanes from one source and the next two from the other.
	source := func(first int) []vec {
		pairs := f.quads(arrays, indices, 4, 8, [4]int{first, first + 1, first + 4, first + 5})
		if f.Wide {
			for i, upper := range f.quads(arrays, indices, 4, 8, [4]int{first + 8, first + 9, first + 12, first + 13}) {
				pairs[i] = f.Do(asm.VINSERTF64X4, op.Imm(1), upper.AsY(), pairs[i])
			}
		}
		return pairs
	}
	var values []vec
	a, b := source(0), source(2)
	for i := range arrays {
		values = append(values, f.Do(asm.VSHUFPS, op.Imm(0x88), b[i], a[i]), f.Do(asm.VSHUFPS, op.Imm(0xdd), b[i], a[i]))
	}
	return values
}

// binIndex is Bins.index.
func (f *function) binIndex(bins op.Mem, x vec) vec {
	bias := f.Broadcast(simd.In(bins, "Bins_Bias"))
	mapped := simd.FMAOver(f.Sub(x, f.Broadcast(simd.In(bins, "Bins_Min"))), f.Broadcast(simd.In(bins, "Bins_Scale")), bias)
	return f.Binary(asm.VPSRLVD, f.SubInt(mapped, bias), f.Broadcast(simd.In(bins, "Bins_Shift")))
}

// find is Ruler.find. It returns the knots' indices, and their values.
func (f *function) find(ruler op.Mem, x vec) (index, knot vec) {
	probe := f.spill(f.binIndex(simd.In(ruler, "Ruler_Bins"), x))
	index = f.gather(simd.Pointer(simd.In(ruler, "Ruler_Start")), probe)
	knots, stride := simd.Pointer(simd.In(ruler, "Ruler_Knots")), f.Broadcast(simd.In(ruler, "Ruler_Reach"))
	left, again := asm.GP32(), f.Label("search")
	asm.MOVL(simd.In(ruler, "Ruler_Reach"), left)
	simd.Mark(again)
	asm.VMOVUPS(f.AddInt(index, stride), probe)
	f.AddWhere(f.Compare(x, simd.AtLeast, f.gather(knots, probe)), index, stride)
	asm.VPSRLD(op.Imm(1), stride, stride)
	asm.SHRL(op.Imm(1), left)
	asm.JNZ(again)
	asm.VMOVUPS(index, probe)
	return index, f.gather(knots, probe)
}
