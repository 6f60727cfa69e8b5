package bulk

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// results runs every pass on n values, of which one is odd. The slices that are written have a guard at their end.
func results(seed uint64, n int) string {
	random := rand.New(rand.NewPCG(seed, uint64(n)))
	wholes, reals := make([]int64, n), make([]float64, n)
	for i := range n {
		wholes[i], reals[i] = 5+random.Int64N(1<<30), 100*random.NormFloat64()
	}
	wholes[random.IntN(n)] = []int64{5, 4, 1<<31 + 4, 1<<31 + 5, 1 << 40, math.MinInt64}[seed%6]
	reals[random.IntN(n)] = []float64{0, math.NaN(), math.Inf(1), math.Inf(-1), 1e300}[seed%5]

	indices, singles, doubles := make([]int32, n+1), make([]float32, n+1), make([]float64, n+1)
	fit := Narrow(indices[:n], wholes, 5)
	Subtract(indices[:n], 1<<29)
	least, greatest := Extremes(indices[:n])
	small, halves := make([]int32, n+1), make([]uint16, n+1)
	for i := range n {
		small[i] = random.Int32N(1 << 16)
	}
	Halve(halves, small[:n])
	FromHalves(small[:n], halves, -7)
	Relative(singles[:n], reals, [3]float64{1, -20, 0.3})
	Widen(doubles[:n], singles)
	lo, hi := Bounds(reals)
	lo32, hi32 := Bounds(singles[:n])
	marks := make([]uint8, 3)
	if last := n - RowLength; last >= 0 {
		MarkRows(marks, singles[:n], []int{last, random.IntN(last + 1)}, singles[0], float32(math.Inf(1)))
	}
	raw := fmt.Append(nil, wholes)
	SwapBytes(raw[:len(raw)/8*8], 1<<(seed%4))
	Blank(singles[:n], singles[0], singles[n/2])
	Blank(doubles[:n], doubles[n/3], doubles[n-1])
	return fmt.Sprintf("%x %x ", marks, raw) + fmt.Sprint(fit, indices, small, halves, least, greatest, singles, doubles, Finite(reals), Finite(singles), lo, hi, lo32, hi32)
}

func TestVectorsGiveWhatPlainLoopsDo(t *testing.T) {
	if !vectors {
		t.Skip("this processor has no AVX2")
	}
	defer func() { vectors = true }()
	for n := 1; n < 4*block; n++ {
		for seed := range uint64(30) {
			vectors = true
			got := results(seed, n)
			if vectors = false; got != results(seed, n) {
				t.Fatalf("%d values of seed %d give\n%s, not\n%s", n, seed, got, results(seed, n))
			}
		}
	}
}

func TestKnownResults(t *testing.T) {
	xyz := slices.Repeat([]float64{1, 2, 3, math.NaN(), -2, 9}, 9)
	if lo, hi := Bounds(xyz); lo != [3]float64{1, -2, 3} || hi != [3]float64{1, 2, 9} || Finite(xyz) || !Finite(xyz[:3]) {
		t.Errorf("the bounds are %v to %v", lo, hi)
	}
	indices := make([]int32, 2)
	if !Narrow(indices, []int64{1, 1 << 31}, 1) || indices[1] != math.MaxInt32 || Narrow(indices, []int64{0, 1}, 1) || Narrow(indices, []int64{0, 1 << 31}, 0) {
		t.Error("Narrow misjudges the ends of the range")
	}
}
