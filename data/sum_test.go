package data

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestSumsAreExactInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var halves [2]Sum
		exact, least, span := new(big.Float).SetPrec(2200), random.IntN(2000)-1100, 1+random.IntN(100)
		for range 100 {
			x := math.Ldexp(random.NormFloat64(), least+random.IntN(span))
			halves[random.IntN(2)].Add(x)
			exact.Add(exact, big.NewFloat(x))
		}
		total := halves[0].Plus(halves[1])
		for range 40 { // so that digits carry
			total = total.Plus(total)
		}
		if want, _ := exact.SetMantExp(exact, 40).Float64(); total.Value() != want {
			t.Fatalf("a sum is %v, not %v", total.Value(), want)
		}
	}
	var s Sum
	if s.Add(math.Inf(1)); !math.IsInf(s.Value(), 1) {
		t.Errorf("a sum with an infinite term is %v", s.Value())
	}
}
