package bulk

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// arithmeticResults runs every loop on n values, of which a few are odd. The slices that are written have a guard at their end.
func arithmeticResults(seed uint64, n int) (text string) {
	random := rand.New(rand.NewPCG(seed, uint64(n)))
	var in [5][]float64
	for k := range in {
		for range n {
			in[k] = append(in[k], random.NormFloat64())
		}
		in[k][random.IntN(n)] = []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e300}[random.IntN(6)]
	}
	thirds, singles := make([]float32, 3*n-2), make([]float32, n+1)
	for i := range thirds {
		thirds[i] = random.Float32()
	}
	for _, fill := range []func([]float64){
		func(dst []float64) { Sum(dst, in[0], in[1]) },
		func(dst []float64) { Difference(dst, in[0], in[1]) },
		func(dst []float64) { Product(dst, in[0], in[1]) },
		func(dst []float64) { Quotient(dst, in[0], in[1]) },
		func(dst []float64) { Root(dst, in[0]) },
		func(dst []float64) { Stencil(dst, in[0], in[1], in[2], -0.3, 0.7) },
		func(dst []float64) { UnevenStencil(dst, in[0], in[1], in[2], in[3], in[4]) },
		func(dst []float64) { WidenThirds(dst, thirds) },
		func(dst []float64) {
			singles := make([]float32, len(dst))
			Thirds(singles, thirds)
			Widen(dst, singles)
		},
	} {
		dst := make([]float64, n+1)
		fill(dst[:n])
		text += fmt.Sprintln(dst)
	}
	Round(singles[:n], in[0])
	least, greatest := FiniteRange(in[0])
	return fmt.Sprint(text, singles, least, greatest)
}

func TestVectorArithmeticGivesWhatPlainLoopsDo(t *testing.T) {
	if !vectors {
		t.Skip("this processor has no AVX2")
	}
	defer func() { vectors = true }()
	for n := 1; n < 4*group; n++ {
		for seed := range uint64(20) {
			vectors = true
			got := arithmeticResults(seed, n)
			if vectors = false; got != arithmeticResults(seed, n) {
				t.Fatalf("%d values of seed %d give\n%s, not\n%s", n, seed, got, arithmeticResults(seed, n))
			}
		}
	}
}
