package data

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAddAllIsAddOfEach(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 2000 {
		var each, all Sum
		values, least, spread := make([]float64, random.IntN(200)), random.IntN(2100)-1080, 1+random.IntN(1<<random.IntN(11))
		for i := range values {
			if values[i] = math.Ldexp(random.NormFloat64(), min(least+random.IntN(spread), 1020)); trial%100 == 0 && i == 7 {
				values[i] = math.Inf(1)
			}
			each.Add(-values[i])
		}
		all.AddAll(values)
		if difference := all.Plus(each).Value(); difference != 0 && (all.Value() != math.Inf(1) || each.Value() != math.Inf(-1)) {
			t.Fatalf("trial %d: the sums differ by %v", trial, difference)
		}
	}
}
