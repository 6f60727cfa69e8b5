package dataset

import (
	"math"
	"slices"
	"testing"
)

// The checks take several values at a time, so a bad one is tried in every place.
func TestChecksFindABadValueAnywhere(t *testing.T) {
	const n, points = 53, 1000
	for at := -1; at < n; at++ {
		for _, bad := range []int64{-1, math.MinInt32, math.MaxInt32 + 1, math.MaxInt32, 1 << 32, math.MinInt64, points} {
			stored, indices, narrowed := slices.Repeat([]int64{points - 1}, n), slices.Repeat([]int32{points - 1}, n), make([]int32, n)
			if at >= 0 {
				stored[at], indices[at] = bad, int32(max(min(bad, math.MaxInt32), math.MinInt32))
			}
			if got := firstOutside(indices, points); got != at {
				t.Errorf("the point %d at %d is found at %d", bad, at, got)
			}
			if got := narrow(narrowed, indices, 1); (got >= 0) != (at >= 0 && bad < 0) || got < 0 && narrowed[n-1] != indices[n-1]-1 {
				t.Errorf("narrowing %d at %d from 32 bits gives %d and %v", bad, at, got, narrowed)
			}
			got := narrow(narrowed, stored, 0)
			if fits := at < 0 || bad == points || bad == math.MaxInt32; fits && (got >= 0 || !slices.Equal(narrowed, indices)) || !fits && got != at {
				t.Errorf("narrowing %d at %d gives %d and %v", bad, at, got, narrowed)
			}
		}
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			values := slices.Repeat([]float64{math.MaxFloat64}, n) // whose sum is not finite
			if at >= 0 {
				values[at] = bad
			}
			if got := firstNotFinite(values); got != at {
				t.Errorf("%g at %d is found at %d", bad, at, got)
			}
			for i := range values {
				if i != at {
					values[i] = 1
				}
			}
			if got := firstNotFinite(values); got != at {
				t.Errorf("%g at %d among small values is found at %d", bad, at, got)
			}
		}
	}
}
