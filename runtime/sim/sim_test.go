package sim

import (
	"flag"
	"math/bits"
	"runtime/debug"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed")
	scale     = flag.Float64("scale", 1, "how many times the usual number of seeds to try")
)

func trials(t *testing.T, count int, faults bool) {
	var checked, lost int
	for seed := *firstSeed; seed < *firstSeed+uint64(*scale*float64(count)); seed++ {
		func() {
			defer func() {
				if problem := recover(); problem != nil {
					t.Fatalf("-seed %d: %v\n%s", seed, problem, debug.Stack())
				}
			}()
			tr := runTrial(seed, faults)
			checked, lost = checked+tr.checked, lost+tr.lost
		}()
	}
	t.Logf("%d results checked, %d of them ErrLost", checked, lost)
	if checked == 0 || lost > checked/4 {
		t.Errorf("too few results had values to compare")
	}
}

func TestRandomProgramsMatchSequentialEvaluation(t *testing.T) { trials(t, 2000, false) }

func TestLostRanksGiveRightValuesOrErrLost(t *testing.T) { trials(t, 10_000, true) }

type part = promise.Promise[[]byte]

var (
	halve = promise.Register("halve", func(*promise.Context, []part) ([][]byte, error) { return nil, nil })
	join  = promise.Register("join", func(*promise.Context, []part) ([]byte, error) { return nil, nil })
)

// butterfly has the shape of binary swap, followed by a binary gather.
func butterfly(g *promise.Graph, _ promise.Promise[int]) part {
	ranks := g.Executors()
	inputs := make([][]part, len(ranks))
	for bit := 1; bit < len(ranks); bit *= 2 {
		next := make([][]part, len(ranks))
		for _, rank := range ranks {
			halves := promise.Parts(g, halve, inputs[rank], 2, promise.On(rank))
			next[rank], next[rank^bit] = append(next[rank], halves[0]), append(next[rank^bit], halves[1])
		}
		inputs = next
	}
	for bit := 1; bit < len(ranks); bit *= 2 {
		for rank := bit; rank < len(ranks); rank += 2 * bit {
			inputs[rank-bit] = append(inputs[rank-bit], promise.Exec(g, join, inputs[rank], promise.On(rank)))
		}
	}
	return promise.Exec(g, join, inputs[0], promise.On(0))
}

func TestReplayCostsRankZeroLogarithmicallyManyMessages(t *testing.T) {
	// Two ranks: a replay down and back, a half each way and the join's input, and the end of those three loans.
	if cost, err := Replay(2, butterfly); err != nil || cost != (Cost{Tasks: 4, Messages: 8, RootMessages: 8, CriticalPathHops: 2}) {
		t.Errorf("two ranks cost %+v, %v", cost, err)
	}
	for _, ranks := range []int{16, 128, 1024} {
		cost, err := Replay(ranks, butterfly)
		rounds := bits.Len(uint(ranks)) - 1
		if err != nil || cost.RootMessages != 6*rounds+16 || cost.CriticalPathHops > 3*rounds || cost.Tasks != ranks*(rounds+1) {
			t.Errorf("%d ranks cost %+v, %v", ranks, cost, err)
		}
	}
}
