package bulk

import (
	"encoding/binary"
	"math"
)

// SwapBytes reverses the bytes of each value of a size.
func SwapBytes(raw []byte, size int) {
	if n := blocks(len(raw) / 4); n > 0 && size > 1 {
		var order [16]byte
		for i := range order {
			order[i] = byte(i ^ (size - 1))
		}
		shuffleBytes(&raw[0], &order, n)
		raw = raw[4*n:]
	}
	for ; size == 2 && len(raw) >= 2; raw = raw[2:] {
		raw[0], raw[1] = raw[1], raw[0]
	}
	for ; size == 4 && len(raw) >= 4; raw = raw[4:] {
		binary.LittleEndian.PutUint32(raw, binary.BigEndian.Uint32(raw))
	}
	for ; size == 8 && len(raw) >= 8; raw = raw[8:] {
		binary.LittleEndian.PutUint64(raw, binary.BigEndian.Uint64(raw))
	}
}

// Blank makes NaN of the values that equal a or b.
func Blank[T float32 | float64](values []T, a, b T) {
	n := blocks(len(values))
	if n > 0 {
		switch first := any(&values[0]).(type) {
		case *float32:
			blankFloat32(first, float32(a), float32(b), n)
		case *float64:
			blankFloat64(first, float64(a), float64(b), n)
		}
	}
	for i := n; i < len(values); i++ {
		if values[i] == a || values[i] == b {
			values[i] = T(math.NaN())
		}
	}
}
