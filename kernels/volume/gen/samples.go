package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// format is a way to load a field's values. Signed and unsigned integers share
// one: both are loaded as signed, and the field's mask undoes that.
type format struct {
	size int  // of a value, in bytes
	half bool // float16
}

var (
	float32s = format{size: 4}
	int8s    = format{size: 1}
	int16s   = format{size: 2}
	float16s = format{size: 2, half: true}
)

// samples writes the loads of values in one format.
type samples struct {
	*function
	format
}

// eachFormat emits body once for each format, of which the field's runs.
func (f *function) eachFormat(body func(samples)) {
	slots := f.slots
	emit := func(format format) func() {
		return func() {
			f.slots = slots
			body(samples{f, format})
		}
	}
	unlessSize := func(format format, then func()) {
		asm.CMPQ(simd.At(f.field, "Field_vector+vectorField_size"), op.Imm(uint64(format.size)))
		f.Either("other", then, emit(format))
	}
	unlessSize(float32s, func() {
		unlessSize(int8s, func() { f.ifSet("vector+vectorField_half", emit(float16s), emit(int16s)) })
	})
}

// base returns the address that the packet's offsets count from.
func (v samples) base() reg.Register {
	return v.beyond(simd.Pointer(simd.At(v.field, "Field_vector+vectorField_values")), simd.At(v.packet, "packet_base"))
}

// index addresses the value that is some places past an address.
func (v samples) index(address, places reg.Register) op.Mem {
	return op.Mem{Base: address}.Idx(places, uint8(v.size))
}

// beyond returns an address that is some values past another.
func (v samples) beyond(address reg.Register, count op.Mem) reg.Register {
	r := simd.Pointer(count)
	asm.LEAQ(v.index(address, r), r)
	return r
}

// edges returns the addresses of the four edges along x of the cell at offset 0.
func (v samples) edges() []op.Mem {
	y, z := v.axis(1, "Stride"), v.axis(2, "Stride")
	lower := v.base()
	upper := v.beyond(lower, z)
	return []op.Mem{{Base: lower}, {Base: v.beyond(lower, y)}, {Base: upper}, {Base: v.beyond(upper, y)}}
}

// prefetch asks for the value at an offset from the packet's ahead.
func (v samples) prefetch(ahead reg.Register, offset op.Mem) {
	places := asm.GP64()
	asm.MOVLQSX(offset, places)
	asm.PREFETCHT1(v.index(ahead, places))
}

// prefetchSome is prefetch for every other ray of every other row.
func (v samples) prefetchSome(ahead reg.Register, s step) {
	for _, lane := range []int{0, 2, 8, 10} {
		if v.Wide || lane < 8 {
			v.prefetch(ahead, s.lanes("offset", 0).Offset(4*lane))
		}
	}
}

// singles returns array[index] for each array in turn.
func (v samples) singles(arrays []op.Mem, indices op.Mem) []vec {
	values := v.gatherEach(arrays, indices, v.size, v.size)
	for i := 0; i < len(values) && v.format != float32s; i++ {
		values[i] = v.unpack(values[i], 0)
	}
	return values
}

// pairs returns array[index] and array[index+1] for each array in turn.
func (v samples) pairs(arrays []op.Mem, indices op.Mem) (values []vec) {
	if v.format == float32s {
		return v.gatherPairs(arrays, indices)
	}
	for _, both := range v.gatherEach(arrays, indices, v.size, 2*v.size) {
		values = append(values, v.unpack(both, 0), v.unpack(both, 1))
	}
	return values
}

// unpack converts the i-th of the narrow values in each lane.
func (v samples) unpack(packed vec, i int) vec {
	bits := uint64(8 * v.size)
	if above := 32 - bits*uint64(i+1); above > 0 {
		packed = v.ShiftLeft(packed, above)
	}
	signed := v.Do(asm.VPSRAD, op.Imm(32-bits), packed)
	if v.format != float16s {
		return v.fromSigned(signed)
	}
	if v.Wide {
		halves := asm.YMM()
		asm.VPMOVDW(signed, halves)
		return v.Do(asm.VCVTPH2PS, halves)
	}
	halves := asm.XMM()
	asm.VEXTRACTI128(op.Imm(1), signed, halves)
	asm.VPACKSSDW(halves, signed.AsX(), halves)
	return v.Do(asm.VCVTPH2PS, halves)
}

// widen converts sixteen narrow values that lie side by side.
func (v samples) widen(packed vec) vec {
	switch v.format {
	case int8s:
		return v.fromSigned(v.Do(asm.VPMOVSXBD, packed.AsX()))
	case int16s:
		return v.fromSigned(v.Do(asm.VPMOVSXWD, packed.AsY()))
	}
	return v.Do(asm.VCVTPH2PS, packed.AsY())
}

// fromSigned converts integers that were extended as though they were signed.
func (v samples) fromSigned(x vec) vec {
	return v.ToFloat(v.And(x, simd.At(v.field, "Field_vector+vectorField_mask")))
}

// tameIfHuge bounds some values in place, if the field needs it.
func (v samples) tameIfHuge(values []vec) []vec {
	if v.format == int8s || v.format == int16s {
		return values
	}
	v.ifSet("Huge", func() {
		for _, value := range values {
			v.tame(value)
		}
	}, nil)
	return values
}
