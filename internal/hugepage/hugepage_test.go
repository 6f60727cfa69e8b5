package hugepage

import (
	"slices"
	"testing"
	"unsafe"
)

func TestArraysAreZeroedWritableAndAligned(t *testing.T) {
	for _, n := range []int{0, 5, Size / 4, 3*Size/4 + 1} {
		f, err := New[float32](n)
		if err != nil || len(f.Values) != n || slices.ContainsFunc(f.Values, func(v float32) bool { return v != 0 }) {
			t.Fatalf("%d values: got %d, error %v, or not all zero", n, len(f.Values), err)
		}
		for i := range f.Values {
			f.Values[i] = 1
		}
		if 4*n >= Size && uintptr(unsafe.Pointer(&f.Values[0]))%Size != 0 {
			t.Errorf("%d values do not start on a huge page", n)
		}
		if err := f.Free(); err != nil {
			t.Error(err)
		}
	}
}

func TestTooMuchIsAnError(t *testing.T) {
	if _, err := New[float32](1 << 58); err == nil {
		t.Error("an exbibyte was allocated")
	}
}
