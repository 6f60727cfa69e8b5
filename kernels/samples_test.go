package kernels

import (
	"math"
	"testing"

	"github.com/x448/float16"
)

// checkEveryValue reads each pattern of bits of a narrow type, in every way.
func checkEveryValue[T Sample](t *testing.T, count int, want func(T) float32) {
	values := make([]T, count)
	for i := range values {
		values[i] = T(i)
	}
	s := SamplesOf(values)
	if !Takes(s.Type) || s.Len() != count {
		t.Fatalf("%d values make %d samples of %q", count, s.Len(), s.Type)
	}
	same := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) || a != a && b != b }
	for _, part := range [][2]int{{0, count}, {3, count - 5}, {count - 7, 7}, {count, 0}} {
		floats := s.Floats(part[0], part[1], make([]float32, 0, 8))
		again := SamplesAs(s.Type, floats)
		for i, v := range values[part[0]:][:part[1]] {
			if v := want(v); !same(floats[i], v) || !same(s.At(part[0]+i), v) || !same(again.At(i), v) {
				t.Fatalf("%s %v is read as %v and %v, and stored as %v", s.Type, v, floats[i], s.At(part[0]+i), again.At(i))
			}
		}
	}
}

func TestSamplesAreWidenedExactly(t *testing.T) {
	checkEveryValue(t, 1<<8, func(v uint8) float32 { return float32(v) })
	checkEveryValue(t, 1<<8, func(v int8) float32 { return float32(v) })
	checkEveryValue(t, 1<<16, func(v uint16) float32 { return float32(v) })
	checkEveryValue(t, 1<<16, func(v int16) float32 { return float32(v) })
	checkEveryValue(t, 1<<16, float16.Float16.Float32)
}

func TestFloat32IsNotCopied(t *testing.T) {
	values := []float32{1, 2, 3}
	if got := SamplesOf(values).Floats(1, 2, nil); len(got) != 2 || &got[0] != &values[1] {
		t.Errorf("got %v at %p", got, got)
	}
}
