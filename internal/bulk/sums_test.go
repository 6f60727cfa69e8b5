package bulk

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSumsAndBitsMatchTheirPlainLoops(t *testing.T) {
	defer func(had bool) { vectors = had }(vectors)
	random, hasVectors := rand.New(rand.NewPCG(2, 2)), vectors
	for trial := range 500 {
		values, weights, narrow := make([]float64, trial%150), make([]float64, trial%150), make([]float32, trial%150)
		for i := range values {
			values[i], weights[i] = random.NormFloat64(), random.Float64()
			if random.IntN(100) == 0 {
				values[i] = math.NaN()
			}
			narrow[i] = float32(values[i])
		}
		results := func() string {
			products, kept, words := slices.Clone(values), slices.Clone(values), []uint64{1, 2, 3, 4}
			least, greatest := Weigh(products, kept, values, weights)
			weighed := fmt.Sprint(least, greatest, products, kept, Exponent(values), Exponent(products))
			sum, left := Peel(products, 0x1.8p20)
			return fmt.Sprint(weighed, sum, left, products, AtLeast(words, narrow, 0.25), words)
		}
		vectors = false
		want := results()
		if vectors = hasVectors; results() != want {
			t.Fatalf("trial %d gives\n%s\nnot\n%s", trial, results(), want)
		}
	}
}
