//go:build cgo && linux

package insitu

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func multiples(every, last int64) (steps []int64) {
	for step := every; step <= last; step += every {
		steps = append(steps, step)
	}
	return steps
}

// valueIn returns the value that a field has throughout a step's first set.
func (s stage) valueIn(t *testing.T, step *Step, field string) float64 {
	t.Helper()
	data := must(s.renderer.Open(t.Context(), step.Sets[0].Source))
	defer data.Close()
	stats := must(data.Stats(t.Context(), 0, field))
	if stats.Min != stats.Max {
		t.Errorf("at step %d, %s goes from %g to %g", step.Number, field, stats.Min, stats.Max)
	}
	return stats.Min
}

func TestEachJobGetsItsOwnStepsAndEachIsCopiedOnce(t *testing.T) {
	t.Parallel()
	const last = 60
	address := newAddress()
	var jobs sync.WaitGroup
	for i, every := range []int64{2, 3, 3, 10} {
		s := newStage(t, i+1)
		run := attachFirst(t, s.rt, Options{Address: address, Every: every})
		jobs.Go(func() {
			var taken []int64
			for step, err := run.Next(t.Context()); err == nil; step, err = run.Next(t.Context()) {
				taken = append(taken, int64(s.valueIn(t, step, "x")))
				step.Release()
			}
			if err := run.Close(); err != nil || !slices.Equal(taken, multiples(every, last)) {
				t.Errorf("with every = %d, the data was that of the steps %v (%v)", every, taken, err)
			}
		})
	}
	simulate(address, 3, func(r rank) {
		for step := int64(1); step <= last; step++ {
			if wanted := publishStep(r, step); wanted != (step%2 == 0 || step%3 == 0) && step > 1 { // the first is measured
				t.Errorf("step %d is wanted: %v", step, wanted)
			}
		}
	})()
	jobs.Wait()
}

func TestManyClientsComeAndGo(t *testing.T) {
	t.Parallel()
	s, rt := &steered{address: newAddress()}, startRuntime(t, 2)
	s.start(t, 0)
	var runs []*Run
	for range 48 {
		runs = append(runs, Attach(rt, Options{Address: s.address}))
	}
	awaitStatus(t, runs[0], "all clients", func(s Status) bool { return s.Clients == len(runs) })
	var scripts sync.WaitGroup
	for _, run := range runs[1:] {
		scripts.Go(func() {
			err := run.Ready(t.Context())
			if err == nil {
				must(run.Fetch(t.Context())).Release()
			}
			if err := errors.Join(err, run.Close()); err != nil {
				t.Error(err)
			}
		})
	}
	scripts.Wait()
	awaitStatus(t, runs[0], "the others to leave", func(s Status) bool { return s.Clients == 1 })
	check(t, runs[0].Close())
}

// It sets a variable, so it does not run beside the others. In the small buffer, the clients share two slots.
func TestAStalledClientIsWaitedForOnceAndCostsOthersNothing(t *testing.T) {
	for _, buffer := range []string{"4096", "1"} {
		t.Setenv("ORIEL_BUFFER_MIB", buffer)
		const last, count = 200, 400 << 10
		address := newAddress()
		stalled := attachFirst(t, startRuntime(t, 1), Options{Address: address, Every: 1, Patience: time.Second})
		job := attachFirst(t, startRuntime(t, 1), Options{Address: address, Every: 1})
		stop := simulate(address, 1, func(r rank) {
			size, values := [3]int{count, 1, 1}, oriel.Values("x", make([]uint8, count))
			for step := int64(1); step <= last; step++ {
				r.BeginStep(step, 0)
				_ = r.PublishBlock("line", oriel.Grid{Points: size}, oriel.Block{Size: size}, values)
				r.EndStep()
			}
		})
		taken := takeDue(t, job) // a wait at every step would take minutes
		if err := job.Close(); err != nil || !slices.Equal(taken, multiples(1, last)) {
			t.Errorf("the other job got %v (%v)", taken, err)
		}
		stop()
		takeDue(t, stalled)
		expectError(t, stalled.Close(), " to 200)")
	}
}

func TestClientsShareSteeringAndItsLog(t *testing.T) {
	t.Parallel()
	s, path := &steered{address: newAddress()}, filepath.Join(t.TempDir(), "run.steering")
	s.start(t, 0)
	runs := []*Run{attachTo(t, s, Options{Log: path}), attachTo(t, s, Options{Log: path}), attachTo(t, s, Options{Log: path})}
	var made []Change
	for i := range 9 {
		value := float64(i + 2)
		made = append(made, Change{must(runs[i%3].Steer(t.Context(), "wall speed", value)), "wall speed", value})
		for _, run := range runs {
			must(run.Await(t.Context(), func(s Status) bool { return s.Parameters[0].Value == value }))
		}
		if s.awaitProgress(t); i == 4 {
			file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
			must(file.WriteString("# the user's remark\n"))
			check(t, file.Close())
		}
	}
	s.stop()
	if logged := must(ReadLog(path)).Changes; !slices.Equal(logged, made) || !slices.Equal(s.seen[1], made) {
		t.Errorf("the changes were %v, the log has %v, and a rank saw %v", made, logged, s.seen[1])
	}
	if logs := must(filepath.Glob(filepath.Join(filepath.Dir(path), "*"))); len(logs) != 1 || !strings.Contains(string(must(os.ReadFile(path))), "# the user's remark\n") {
		t.Errorf("the logs are %v, or the remark is gone", logs)
	}
}

func TestThePauseIsSharedAndOutlastsNoneWhoAskedForIt(t *testing.T) {
	t.Parallel()
	s := &steered{address: newAddress()}
	s.start(t, 0)
	a, b := attachTo(t, s, Options{Unwatched: time.Hour}), attachTo(t, s, Options{Unwatched: time.Hour})
	check(t, a.PauseAndWait(t.Context()))
	at := awaitStatus(t, b, "the other's pause", isPaused).Step

	late := attachTo(t, s, Options{})
	defer late.Watch()()
	if shown := awaitLatest(t, late, 0); shown != at {
		t.Errorf("a viewer that comes to a pause at step %d sees step %d", at, shown)
	}
	check(t, b.Advance(t.Context(), 3))
	for _, run := range []*Run{a, b, b} {
		step := must(run.Fetch(t.Context()))
		if step.Release(); step.Number != at+3 {
			t.Errorf("three steps from %d is %d", at, step.Number)
		}
	}

	check(t, late.Resume())
	s.awaitProgress(t)
	awaitStatus(t, a, "the end of its pause", func(s Status) bool { return s.State == Running && !s.Pausing })

	check(t, errors.Join(a.PauseAndWait(t.Context()), b.PauseAndWait(t.Context()), a.Close()))
	if status := awaitStatus(t, late, "one to leave", func(s Status) bool { return s.Clients == 2 }); !isPaused(status) {
		t.Error("the pause has ended, although one who asked for it is still there")
	}
	check(t, b.Close())
	s.awaitProgress(t)
}

// integrator is a simulation whose state shows exactly when each change acted: it adds up its rate.
func integrator(t *testing.T, address string, last int64, copies *atomic.Int64) {
	t.Cleanup(simulate(address, 2, func(r rank) {
		_ = r.Declare("rate", 0, -1000, 1000)
		var sum float64
		for step := range r.steps {
			if sum += r.Parameter("rate"); r.BeginStep(step, float64(step)/4) {
				copies.Add(1)
				publishPoint(r, sum)
				block := oriel.Block{Start: [3]int{r.rank}, Size: [3]int{1, 1, 1}}
				_ = r.PublishBlock("line", oriel.Grid{Points: [3]int{r.size, 1, 1}}, block, oriel.Values("step", []int64{step}))
			}
			_ = r.PublishScalar("sum", sum)
			if r.EndStep(); step == last {
				return
			}
		}
	}))
}

func TestAControlLoopActsOnTheVeryNextStep(t *testing.T) {
	t.Parallel()
	for _, scalarsOnly := range []bool{false, true} {
		var copies atomic.Int64
		address, s := newAddress(), newStage(t, 2)
		run := attachFirst(t, s.rt, Options{Address: address, Paused: true})
		integrator(t, address, 30, &copies)
		check(t, errors.Join(run.Ready(t.Context()), run.awaitPause(t.Context())))
		sub := must(run.Subscribe(Subscription{Lockstep: true, ScalarsOnly: scalarsOnly}))
		check(t, run.Resume())
		for number := int64(1); number <= 30; number++ {
			step := must(sub.Next(t.Context()))
			// The rate is chosen so that the sum will be the square of the step.
			if want := float64(number * number * flag(number > 1)); step.Number != number || step.Scalars["sum"] != want || !scalarsOnly && s.valueIn(t, step, "x") != want {
				t.Fatalf("step %d comes as step %d, with %v", number, step.Number, step.Scalars)
			}
			if at := must(run.Steer(t.Context(), "rate", float64((number+1)*(number+1))-step.Scalars["sum"])); at != number {
				t.Errorf("a change at step %d was made at step %d", number, at)
			}
			if again, err := run.Fetch(t.Context()); scalarsOnly != errors.Is(err, fault.ErrInput) || err == nil && again.Number != number {
				t.Fatalf("at step %d, Fetch gives %v, %v", number, again, err)
			} else if err == nil {
				again.Release()
			}
			step.Release()
		}
		if _, err := sub.Next(t.Context()); !errors.Is(err, io.EOF) || scalarsOnly && copies.Load() != 2 {
			t.Errorf("the end is %v, after %d copies", err, copies.Load())
		}
		if series := run.Samples()[0]; !slices.Equal(series.Steps, multiples(1, 30)) || series.Times[29] != 7.5 || run.LatestScalars()["sum"] != 900 {
			t.Errorf("the scalars are %v", series)
		}
		check(t, run.Close())
	}
}

func TestAScriptThatStallsInLockstepIsLeftBehindAndTold(t *testing.T) {
	t.Parallel()
	s := &steered{address: newAddress()}
	s.start(t, 0)
	run := attachTo(t, s, Options{Patience: 2 * time.Second})
	sub := must(run.Subscribe(Subscription{Lockstep: true}))
	first := must(sub.Next(t.Context()))
	first.Release()
	s.awaitProgress(t)
	if _, err := sub.Next(t.Context()); !errors.Is(err, ErrMissed) {
		t.Fatalf("after the stall comes %v", err)
	}
	later := must(sub.Next(t.Context()))
	if later.Release(); later.Number <= first.Number+3 {
		t.Errorf("step %d follows step %d", later.Number, first.Number)
	}
	sub.Close()
	s.awaitProgress(t)
}

// The simulation is held up by the script's own subscription, so each of these calls could wait for itself.
func TestASubscriberCanSteerFetchAndPauseBetweenItsSteps(t *testing.T) {
	t.Parallel()
	address, s := newAddress(), newStage(t, 1)
	integrator(t, address, 0, new(atomic.Int64))
	run := Attach(s.rt, Options{Address: address, Patience: time.Hour})
	check(t, run.Ready(t.Context()))
	first := run.Status().Step + 300
	sub := must(run.Subscribe(Subscription{Every: 1, First: first, Last: new(first + 1000), Fields: []string{"step"}}))
	step := must(sub.Next(t.Context()))
	if step.Release(); len(step.Sets[0].Header.Arrays) != 1 {
		t.Errorf("the step has %v", step.Sets[0].Header.Arrays)
	}
	testenv.Await(t, "the simulation to be held up", func() bool { return run.Status().Step >= step.Number+5 })
	at := must(run.Steer(t.Context(), "rate", 1))
	fetched := must(run.Fetch(t.Context(), "x"))
	if sum := s.valueIn(t, fetched, "x"); fetched.Number <= at || sum != float64(fetched.Number-at) {
		t.Errorf("after a change at step %d, step %d has %g", at, fetched.Number, sum)
	}
	fetched.Release()
	check(t, errors.Join(run.PauseAndWait(t.Context()), run.Resume()))
	for number := step.Number + 1; number < step.Number+40; number++ {
		next := must(sub.Next(t.Context()))
		if got := s.valueIn(t, next, "step"); got != float64(number) {
			t.Fatalf("step %g comes in the place of %d", got, number)
		}
		next.Release()
	}
	sub.Close()

	for _, every := range []int64{0, 1} {
		last := run.Status().Step + 100
		sub = must(run.Subscribe(Subscription{Every: every, Last: &last}))
		var err error
		for step, err = sub.Next(t.Context()); err == nil && step.Number <= last; step, err = sub.Next(t.Context()) {
			step.Release()
		}
		if sub.Close(); !errors.Is(err, io.EOF) {
			t.Errorf("with every = %d, the steps up to %d end with %v", every, last, err)
		}
	}
	check(t, run.Close())
}

func TestALockedParameterRefusesChangesWithItsReason(t *testing.T) {
	t.Parallel()
	address, why := newAddress(), strings.Repeat("the heater is off, ", 10)+"really"
	run := attachFirst(t, startRuntime(t, 1), Options{Address: address, Paused: true})
	defer simulate(address, 2, func(r rank) {
		_ = r.Declare("heat", 1, 0, 2)
		for step := range r.steps {
			switch step {
			case 2:
				_ = errors.Join(r.Redeclare("heat", 5, 0, 9), r.Lock("heat", why))
			case 3:
				_ = r.Lock("heat", "")
			}
			publishStep(r, step)
		}
	})()
	defer run.Close()
	check(t, errors.Join(run.Ready(t.Context()), run.awaitPause(t.Context()), run.Advance(t.Context(), 1)))
	if p := run.Status().Parameters[0]; p != (Parameter{Name: "heat", Value: 5, Max: 9, Locked: why}) {
		t.Errorf("the parameter is %+v", p)
	}
	expectError(t, run.Set("heat", 3), why)
	run.update(func() { run.status.Parameters[0].Locked = "" }) // as if the news were still on its way
	_, err := run.Steer(t.Context(), "heat", 3)
	expectError(t, err, "heat was not set")
	check(t, run.Advance(t.Context(), 1))
	if at := must(run.Steer(t.Context(), "heat", 8)); at != 3 || run.Status().Parameters[0].Value != 8 {
		t.Errorf("once unlocked, it is %+v after step %d", run.Status().Parameters[0], at)
	}
}

func TestOthersCannotSteerOrReplayDuringAReplay(t *testing.T) {
	t.Parallel()
	s := &steered{address: newAddress()}
	s.start(t, 0)
	attachTo(t, s, Options{Replay: &Log{Changes: []Change{{math.MaxInt32, "sweeps", 3}}}})
	other := attachTo(t, s, Options{})
	check(t, other.Ready(t.Context()))
	expectError(t, other.Set("sweeps", 4), "being replayed")
	rival := attachTo(t, s, Options{Replay: &Log{Changes: []Change{{math.MaxInt32, "sweeps", 4}}}})
	expectError(t, rival.Close(), "another steering log")
}

func TestCallsFailOnceTheSimulationIsOver(t *testing.T) {
	t.Parallel()
	s := &steered{address: newAddress()}
	s.start(t, 0)
	run := attachTo(t, s, Options{})
	s.stop()
	_, awaited := run.Await(context.Background(), isPaused)
	_, fetched := run.Fetch(t.Context())
	_, steered := run.Steer(t.Context(), "sweeps", 3)
	for _, err := range []error{awaited, fetched, steered, run.PauseAndWait(t.Context())} {
		if !errors.Is(err, ErrOver) {
			t.Errorf("got %v", err)
		}
	}
}

// It sets a variable, so it does not run beside the others.
func TestASimulationIsFoundByItsJob(t *testing.T) {
	t.Setenv("SLURM_JOB_ID", "4242")
	s := &steered{address: newAddress()}
	s.start(t, 0)
	s.awaitProgress(t)
	if path, _ := AddressOfJob(filepath.Dir(s.address), "4242"); path != s.address {
		t.Errorf("the job's address is %q", path)
	}
	if path, ok := AddressOfJob(filepath.Dir(s.address), "424"); ok {
		t.Errorf("another job's address is %q", path)
	}
}
