package data

import (
	"sync/atomic"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

type weight struct {
	Step  StepID
	Index int
}

func (w weight) Owner() StepID { return w.Step }

const weightBytes = 1 << 20

var built, alive, mostAlive atomic.Int64

func (weight) Close() error {
	alive.Add(-1)
	return nil
}

var weights = NewCache("test.weight", func(ctx *promise.Context, w weight) (weight, error) {
	err := ctx.Reserve(weightBytes)
	built.Add(1)
	mostAlive.Store(max(mostAlive.Load(), alive.Add(1)))
	return w, err
})

// passThrough streams so many weights, and answers with the sum of their indices.
var passThrough = NewReduction("test.pass", func(ctx *promise.Context, _ Part, last weight) (sum int, err error) {
	var loads []Load[weight]
	for i := range last.Index {
		loads = append(loads, Load[weight]{Bytes: weightBytes, Get: func(ctx *promise.Context) (weight, error) { return weights.Get(ctx, weight{last.Step, i}) }})
	}
	err = Each(ctx, loads, func(w weight) error {
		sum += w.Index
		return nil
	})
	return sum, err
}, func(a, b int) int { return a + b })

func TestAStreamKeepsToTheBudgetAndKeepsWhatFits(t *testing.T) {
	const budget = 16
	c := newCluster(t, 1, budget*weightBytes)
	for _, count := range []int{10, 100} {
		step := must(c.Open(t.Context()))
		pass := func() (builds int64) {
			before := built.Load()
			if sum := must(passThrough.Run(t.Context(), c, weight{step.ID, count})); sum != count*(count-1)/2 {
				t.Errorf("%d weights add up to %d", count, sum)
			}
			return built.Load() - before
		}
		if first, second := pass(), pass(); first != int64(count) || second > int64(max(count-budget/2, 0)) || mostAlive.Load() > budget {
			t.Errorf("two passes through %d weights built %d and %d, with %d alive at once", count, first, second, mostAlive.Load())
		}
		must(0, step.Close())
		testenv.Await(t, "the closed step's weights to go", func() bool { return alive.Load() == 0 })
	}
}
