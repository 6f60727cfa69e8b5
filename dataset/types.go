package dataset

import (
	"reflect"

	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/x448/float16"
)

// Type is the numeric type in which values are stored.
type Type string

// The numeric types.
const (
	Int8    Type = "int8"
	Uint8   Type = "uint8"
	Int16   Type = "int16"
	Uint16  Type = "uint16"
	Int32   Type = "int32"
	Uint32  Type = "uint32"
	Int64   Type = "int64"
	Uint64  Type = "uint64"
	Float16 Type = "float16"
	Float32 Type = "float32"
	Float64 Type = "float64"
)

// Size returns the bytes of one value, or 0 if t is not a type.
func (t Type) Size() int {
	switch t {
	case Int8, Uint8:
		return 1
	case Int16, Uint16, Float16:
		return 2
	case Int32, Uint32, Float32:
		return 4
	case Int64, Uint64, Float64:
		return 8
	}
	return 0
}

// FitsFloat32 reports whether float32 holds every value of the type exactly.
func (t Type) FitsFloat32() bool { return t.Size() <= 2 || t == Float32 }

// FitsFloat64 reports whether float64 holds every value of the type exactly.
func (t Type) FitsFloat64() bool { return t != Int64 && t != Uint64 }

// IsWhole reports whether the type's values are whole numbers.
func (t Type) IsWhole() bool { return t != Float16 && t != Float32 && t != Float64 }

// Number is the Go types that values can have.
type Number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

func typeOf[T Number]() Type { return Type(reflect.TypeFor[T]().Name()) }

// Decode fills dst with the values that some bytes of a column hold. It may change the bytes.
func Decode[T Number](dst []T, raw []byte, c Column) {
	if c.BigEndian {
		bulk.SwapBytes(raw, c.Type.Size())
	}
	decode(dst, raw, c.Type, 1)
}

// decode fills dst with every stride-th value of raw.
func decode[T Number](dst []T, raw []byte, t Type, stride int) {
	switch t {
	case Int8:
		convert(dst, slicex.View[int8](raw), stride)
	case Uint8:
		convert(dst, raw, stride)
	case Int16:
		convert(dst, slicex.View[int16](raw), stride)
	case Uint16:
		convert(dst, slicex.View[uint16](raw), stride)
	case Int32:
		convert(dst, slicex.View[int32](raw), stride)
	case Uint32:
		convert(dst, slicex.View[uint32](raw), stride)
	case Int64:
		convert(dst, slicex.View[int64](raw), stride)
	case Uint64:
		convert(dst, slicex.View[uint64](raw), stride)
	case Float16:
		halves := slicex.View[uint16](raw)
		for i := range dst {
			dst[i] = T(float16.Frombits(halves[i*stride]).Float32())
		}
	case Float32:
		convert(dst, slicex.View[float32](raw), stride)
	case Float64:
		convert(dst, slicex.View[float64](raw), stride)
	}
}

func convert[To, From Number](dst []To, src []From, stride int) {
	wide, isWide := any(dst).([]float64)
	singles, fromSingles := any(src).([]float32)
	if isWide && fromSingles && stride == 3 {
		bulk.WidenThirds(wide, singles)
		return
	}
	if narrow, isNarrow := any(dst).([]float32); isNarrow && fromSingles && stride == 3 {
		bulk.Thirds(narrow, singles)
		return
	}
	if stride > 1 {
		for i := range dst {
			dst[i] = To(src[i*stride])
		}
		return
	}
	if same, ok := any(src).([]To); ok {
		copy(dst, same)
		return
	}
	if isWide && fromSingles {
		bulk.Widen(wide, singles)
		return
	}
	if narrow, ok := any(dst).([]float32); ok {
		if doubles, ok := any(src).([]float64); ok {
			bulk.Round(narrow, doubles)
			return
		}
	}
	for ; len(dst) >= 4 && len(src) >= 4; dst, src = dst[4:], src[4:] {
		dst[0], dst[1], dst[2], dst[3] = To(src[0]), To(src[1]), To(src[2]), To(src[3])
	}
	for i, v := range src[:len(dst)] {
		dst[i] = To(v)
	}
}
