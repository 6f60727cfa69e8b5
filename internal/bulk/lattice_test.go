package bulk

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestALatticeMixesAlongEachAxisInTurn(t *testing.T) {
	if !vectors {
		t.Skip("this processor has no AVX2")
	}
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, 3*4*5*6)
	for i := range values {
		values[i] = random.Float32()
	}
	values[200] = float32(math.NaN())
	// It holds the points from (2, 0, 0) to (5, 4, 5).
	l := Lattice{
		Values: [3][]float32{values, values[1:], values[2:]}, Step: 3, Base: -2, Strides: [3]int{1, 4, 20},
		Start: [4]float64{-1, 0, 0}, PerUnit: [4]float64{1, 2, 1}, From: [4]float64{2}, To: [4]float64{5, 4, 5},
	}
	var mixed func(first, axis int, shares *[3]float64) float64
	mixed = func(first, axis int, shares *[3]float64) float64 {
		if axis < 0 {
			return float64(values[first])
		}
		a, b := mixed(first, axis-1, shares), mixed(first+3*l.Strides[axis], axis-1, shares)
		return a + float64((b-a)*shares[axis])
	}
	for range 50 {
		var places [64][4]float64
		var got, want [3 * len(places)]float64
		var wanted uint64
		for i := range places {
			var shares [3]float64
			first, held := l.Base, true
			for axis := range shares {
				places[i][axis] = l.Start[axis] + (l.From[axis]+float64(random.IntN(28)-2)/5)/l.PerUnit[axis]
				x := (places[i][axis] - l.Start[axis]) * l.PerUnit[axis]
				first, shares[axis], held = first+int(x)*l.Strides[axis], x-math.Floor(x), held && x >= l.From[axis] && x < l.To[axis]
			}
			if !held {
				continue
			}
			if v := [3]float64{mixed(3*first, 2, &shares), mixed(3*first+1, 2, &shares), mixed(3*first+2, 2, &shares)}; !math.IsNaN(v[0] + v[1] + v[2]) {
				*(*[3]float64)(want[3*i:]), wanted = v, wanted|1<<i
			}
		}
		if done := l.Interpolate(got[:], places[:]); done != wanted || got != want || wanted == 0 {
			t.Fatalf("the places %b give %v, and not %b and %v", done, got, wanted, want)
		}
	}
}
