//go:build cgo && linux

package insitu

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// publishStep makes one step, and reports whether it was wanted.
func publishStep(r rank, step int64) bool {
	defer r.EndStep()
	wanted := r.BeginStep(step, 0)
	if wanted {
		publishPoint(r, float64(step))
	}
	return wanted
}

func expectLatest(t *testing.T, run *Run, want int64) {
	t.Helper()
	awaitStatus(t, run, "the end", func(s Status) bool { return s.State == Ended })
	step, ok := run.Latest()
	if !ok {
		t.Fatal("the run has no step to show")
	}
	if step.Release(); step.Number != want {
		t.Errorf("the run ends on step %d, not %d", step.Number, want)
	}
	check(t, run.Close())
}

func TestTheDeclaredLastStepAloneIsWantedOfAnUnwatchedRun(t *testing.T) {
	t.Parallel()
	address := newAddress()
	run := attachFirst(t, startRuntime(t, 1), Options{Address: address})
	defer simulate(address, 2, func(r rank) {
		r.DeclareLastStep(500)
		for step := int64(1); step <= 500; step++ {
			if wanted := publishStep(r, step); wanted != (step == 500) {
				t.Errorf("step %d is wanted: %v", step, wanted)
			}
		}
	})()
	expectLatest(t, run, 500)
}

func TestALastStepIsNotWantedWithoutOriel(t *testing.T) {
	t.Parallel()
	simulate(newAddress(), 2, func(r rank) {
		if r.DeclareLastStep(1); publishStep(r, 1) {
			t.Error("the step is wanted")
		}
	})()
}

func TestALastStepThatIsDeclaredAfterwardsIsDueOnce(t *testing.T) {
	t.Parallel()
	for last, want := range map[int64][]int64{20: {10, 20}, 23: {10, 20, 23}, 27: {10, 20}} {
		address := newAddress()
		run := attachFirst(t, startRuntime(t, 1), Options{Address: address, Every: 10, Last: new(int64(25))})
		stop := simulate(address, 2, func(r rank) {
			for step := range last {
				publishStep(r, step+1)
			}
			r.DeclareLastStep(last)
			publishStep(r, last)
		})
		if taken := takeDue(t, run); !slices.Equal(taken, want) {
			t.Errorf("of %d steps, %v were due", last, taken)
		}
		stop()
		check(t, run.Close())
	}
}

// The viewer is still busy with an earlier step when the run ends.
func TestAWatchedRunEndsOnItsLastStepUndeclared(t *testing.T) {
	t.Parallel()
	address := newAddress()
	run := attachFirst(t, startRuntime(t, 1), Options{Address: address})
	defer run.Watch()()
	var busy atomic.Bool
	var last atomic.Int64
	stop := simulate(address, 1, func(r rank) {
		for left := 4; left > 0; time.Sleep(50 * time.Millisecond) { // the work of a step, beside which a copy is cheap
			if publishStep(r, last.Add(1)); busy.Load() {
				left--
			}
		}
	})
	awaitLatest(t, run, awaitLatest(t, run, 0)+1)
	busy.Store(true)
	testenv.Await(t, "the end", func() bool { return run.Status().State == Ended })
	stop()
	expectLatest(t, run, last.Load())
}

func TestAnUnwatchedRunEndsOnItsLatestCopyUndeclared(t *testing.T) {
	t.Parallel()
	address := newAddress()
	run := attachFirst(t, startRuntime(t, 1), Options{Address: address, Again: true})
	const steps = 200000
	var latest, copies atomic.Int64
	simulate(address, 2, func(r rank) {
		for step := int64(1); step <= steps; step++ { // with no work in them, so that few copies can be afforded
			if publishStep(r, step) && r.rank == 0 {
				latest.Store(step)
				copies.Add(1)
			}
		}
	})()
	if copies.Load() < 2 || copies.Load() > steps/2 {
		t.Errorf("%d of %d steps were copied", copies.Load(), steps)
	}
	if got := awaitLatest(t, run, 0); got != latest.Load() {
		t.Errorf("the run ends on step %d, not %d", got, latest.Load())
	}
	check(t, run.Close())
}
