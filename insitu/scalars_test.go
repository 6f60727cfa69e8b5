package insitu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAScalarsHistoryKeepsEveryExtremeAndGap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := &session{Run: &Run{changed: make(chan struct{})}, scalars: map[string]float64{}}
	values := map[int64]float64{}
	var followed []Interval // by a reader that takes only the changes
	var cursor int64
	for step := int64(-300); step < 80000; step += 1 + random.Int64N(2) {
		if values[step] = random.NormFloat64(); random.IntN(500) == 0 || step > 9000 && step < 9500 {
			values[step] = math.NaN()
		}
		s.sampled("e", step, 0, values[step])
		if random.IntN(300) == 0 || step >= 79990 {
			var changes []Scalar
			changes, cursor = s.Scalars(cursor)
			news := changes[0].All
			followed = append(slices.DeleteFunc(followed, func(v Interval) bool { return v.First >= news[0].First }), news...)
		}
	}
	whole, _ := s.Scalars(0)
	if all := whole[0].All; !slices.Equal(all, followed) || len(all) > mostIntervals || len(all) < mostIntervals/2 || len(whole[0].Recent) != recentSteps {
		t.Fatalf("%d intervals, %d of them followed, and %d recent steps", len(all), len(followed), len(whole[0].Recent))
	}
	for _, got := range followed {
		want := Interval{got.First, got.Last, math.Inf(1), math.Inf(-1), false}
		for step := got.First; step <= got.Last; step++ {
			if value, published := values[step]; math.IsNaN(value) {
				want.Gap = true
			} else if published {
				want.Min, want.Max = min(want.Min, value), max(want.Max, value)
			}
			delete(values, step)
		}
		if got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	if len(values) > 0 {
		t.Errorf("%d steps are in no interval", len(values))
	}

	s.sampled("e", 100, 0, 0)
	if back, _ := s.Scalars(0); len(back[0].Recent) != 1 || back[0].All[len(back[0].All)-1].Last != 100 {
		t.Errorf("after going back to step 100, the history is %v", back[0].All)
	}
}
