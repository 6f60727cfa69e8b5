//go:build cgo && linux

package insitu

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// steered is a simulation that notes the changes which each of its ranks sees.
type steered struct {
	address string
	seen    [3][]Change
	step    atomic.Int64
	stop    func()
}

func (s *steered) start(t *testing.T, lastStep int64) {
	s.stop = simulate(s.address, len(s.seen), func(r rank) {
		if err := errors.Join(r.Declare("wall speed", 1, 0, 10), r.DeclareInteger("sweeps", 2, 1, 5)); err != nil {
			t.Error(err)
		}
		for step := range r.steps {
			before := map[string]float64{"wall speed": r.Parameter("wall speed"), "sweeps": r.Parameter("sweeps")}
			if r.BeginStep(step, float64(step)/2) {
				publishPoint(r, float64(step))
			}
			_ = r.PublishScalar("twice", float64(2*step+int64(r.rank)))
			changed := r.EndStep()
			for _, name := range []string{"wall speed", "sweeps"} {
				if now := r.Parameter(name); now != before[name] && changed {
					s.seen[r.rank] = append(s.seen[r.rank], Change{step, name, now})
				}
			}
			if s.step.Store(step); step == lastStep {
				return
			}
		}
	})
	t.Cleanup(s.stop)
}

func (s *steered) awaitProgress(t *testing.T) {
	from := s.step.Load()
	testenv.Await(t, "the simulation to go on", func() bool { return s.step.Load() > from+3 })
}

func attachTo(t *testing.T, s *steered, options Options) *Run {
	options.Address = s.address
	run := Attach(startRuntime(t, 2), options)
	t.Cleanup(func() { _ = run.Close() })
	awaitStatus(t, run, "the parameters", func(s Status) bool { return len(s.Parameters) == 2 })
	return run
}

func steer(t *testing.T, run *Run, index int, value float64) {
	check(t, run.Set(run.Status().Parameters[index].Name, value))
	awaitStatus(t, run, "the change", func(s Status) bool { return s.Parameters[index].Value == value && s.Parameters[index].Pending == nil })
}

func isPaused(s Status) bool { return s.State == Paused }

func TestAllRanksAreSteeredAtTheLoggedStep(t *testing.T) {
	t.Parallel()
	first, path := &steered{address: newAddress()}, filepath.Join(t.TempDir(), "run.steering")
	first.start(t, 0)
	run := attachTo(t, first, Options{Log: path})
	steer(t, run, 0, math.Pi)
	first.awaitProgress(t)
	check(t, run.Close())

	run = attachTo(t, first, Options{}) // this one logs nothing, as if it had died first
	steer(t, run, 1, 5)
	first.awaitProgress(t)
	check(t, run.Close())

	run = attachTo(t, first, Options{Log: path})
	steer(t, run, 0, 0.1)
	for _, bad := range []Change{{0, "wall speed", 10.5}, {0, "wall speed", math.NaN()}, {0, "sweeps", 2.5}, {0, "wall", 1}} {
		if err := run.Set(bad.Parameter, bad.Value); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v gives %v", bad, err)
		}
	}
	run.outbox <- message{Kind: kindSet, Value: 99} // the simulation checks the range itself too
	first.awaitProgress(t)
	first.stop()
	check(t, run.Close())

	log := must(ReadLog(path))
	second := &steered{address: newAddress()}
	replay := attachFirst(t, startRuntime(t, 1), Options{Address: second.address, Replay: log})
	second.start(t, log.Changes[len(log.Changes)-1].Step+5)
	awaitStatus(t, replay, "the end", func(s Status) bool { return s.State == Ended })
	check(t, replay.Close())
	second.stop()
	for i, seen := range append(first.seen[:], second.seen[:]...) {
		if len(seen) != 3 || !slices.Equal(seen, log.Changes) {
			t.Errorf("rank %d of run %d saw %v, and the log has %v", i%3, i/3, seen, log.Changes)
		}
	}
}

func TestAReplayThatCannotBeFollowedFails(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]Change{
		"already past": {0, "sweeps", 3}, "no such parameter": {3, "sweeps", 9}, "ended before": {50, "sweeps", 3},
	} {
		s := &steered{address: newAddress()}
		run := attachFirst(t, startRuntime(t, 1), Options{Address: s.address, Replay: &Log{Changes: []Change{change}}})
		s.start(t, 5)
		awaitStatus(t, run, "the end", func(s Status) bool { return s.State == Ended })
		if s.stop(); len(s.seen[0]) > 0 {
			t.Errorf("%v was applied", s.seen[0])
		}
		if err := run.Close(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v", change, err)
		}
	}
}

func awaitLatest(t *testing.T, run *Run, from int64) (number int64) {
	testenv.Await(t, "a step to look at", func() bool {
		step, ok := run.Latest()
		if ok {
			number = step.Number
			step.Release()
		}
		return ok && number >= from
	})
	return number
}

func TestPauseAndSingleStep(t *testing.T) {
	t.Parallel()
	s := &steered{address: newAddress()}
	s.start(t, 0)
	s.awaitProgress(t)
	run := attachTo(t, s, Options{Unwatched: time.Hour})
	check(t, run.Pause())
	at := awaitStatus(t, run, "the pause", isPaused).Step
	for range 3 {
		if shown := awaitLatest(t, run, at); shown != at || s.step.Load() != at-1 {
			t.Fatalf("paused in step %d, but %d is shown and %d is finished", at, shown, s.step.Load())
		}
		check(t, run.StepOnce())
		at++
		awaitStatus(t, run, "one step", func(s Status) bool { return s.Step >= at && isPaused(s) })
	}
	steer(t, run, 0, 7)
	scalars, _ := run.Scalars(0)
	if all := scalars[0].All; scalars[0].Name != "twice" || all[0].First != 1 || all[0].Min != 2 || all[len(all)-1].Max != float64(2*at) {
		t.Errorf("after %d steps, the scalars are %v", at, scalars)
	}
	check(t, run.Resume())
	s.awaitProgress(t)
	if s.stop(); !slices.Equal(s.seen[2], []Change{{at, "wall speed", 7}}) {
		t.Errorf("a change while paused in step %d was seen as %v", at, s.seen[2])
	}
}

func TestAPauseEndsWhenItsOwnerIsGone(t *testing.T) {
	t.Parallel()
	s := &steered{address: newAddress()}
	s.start(t, 0)
	run := attachTo(t, s, Options{Unwatched: time.Millisecond, Patience: 2 * time.Second})
	for name, leave := range []func(stopWatching func()){
		func(stopWatching func()) { stopWatching() },
		func(func()) { // oriel is stopped: it keeps the connection, and says nothing
			run.mu.Lock()
			defer run.mu.Unlock()
			s.awaitProgress(t)
		},
		func(func()) { check(t, run.Close()) },
	} {
		t.Log("case", name)
		stopWatching := run.Watch()
		awaitStatus(t, run, "the run to go on", func(s Status) bool { return !isPaused(s) })
		check(t, run.Pause())
		awaitStatus(t, run, "the pause", isPaused)
		leave(stopWatching)
		s.awaitProgress(t)
	}
}

func TestLogsOfEveryVersionOpen(t *testing.T) {
	text := string(must(os.ReadFile(testenv.Root("insitu", "testdata", "version1.steering"))))
	want := &Log{"3fa9c2d41b07e655", []Change{{200, "feed", 0.041}, {200, "wall speed", -1.5e-7}, {1340, "feed", 0.30000000000000004}}}
	read := func(text string) (*Log, error) {
		path := filepath.Join(t.TempDir(), "log")
		check(t, os.WriteFile(path, []byte(text), 0o600))
		return ReadLog(path)
	}
	for _, variant := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", " \r\n\r\n"), strings.TrimSpace(strings.ReplaceAll(text, "200 ", "\t200\t"))} {
		if log, err := read(variant); err != nil || !reflect.DeepEqual(log, want) {
			t.Errorf("%q gives %v, %v", variant, log, err)
		}
	}
	for text, want := range map[string]string{
		"": "starts with", "200 feed 1": "starts with", "oriel-steering 2": "newer", text + "9 feed 1": "line 7: step 9 comes after",
		text + "2000 feed 0,5": "line 7", text + "2000 feed NaN": "line 7", text + "2000 1": "line 7",
	} {
		if _, err := read(text); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestAnotherRunsLogIsKept(t *testing.T) {
	dir := t.TempDir()
	for _, run := range []string{"a", "b"} {
		w := logWriter{path: filepath.Join(dir, "job.steering"), run: run, note: t.Logf}
		check(t, errors.Join(w.add(Change{1, run, 2}), w.close()))
	}
	for name, run := range map[string]string{"job.steering": "a", "job-2.steering": "b"} {
		if log := must(ReadLog(filepath.Join(dir, name))); !reflect.DeepEqual(log, &Log{run, []Change{{1, run, 2}}}) {
			t.Errorf("%s holds %v", name, log)
		}
	}
}

func TestARestartedSimulationIsSteeredAndLoggedAfresh(t *testing.T) {
	t.Parallel()
	first, dir := &steered{address: newAddress()}, t.TempDir()
	first.start(t, 0)
	run := attachTo(t, first, Options{Again: true, Log: filepath.Join(dir, "run.steering")})
	steer(t, run, 0, 3)
	first.stop()
	id := awaitStatus(t, run, "the end", func(s Status) bool { return s.State == Ended }).ID

	second := &steered{address: first.address}
	second.start(t, 0)
	status := awaitStatus(t, run, "the restart", func(s Status) bool { return s.ID != id && len(s.Parameters) == 2 })
	if status.Parameters[0].Value != 1 || len(status.Steered) > 0 {
		t.Errorf("the first run shows through in %+v", status)
	}
	steer(t, run, 0, 4)
	second.awaitProgress(t)
	second.stop()
	check(t, run.Close())
	if log := must(ReadLog(filepath.Join(dir, "run-2.steering"))); !slices.Equal(log.Changes, second.seen[0]) ||
		!slices.Equal(run.Status().Steered, []int64{log.Changes[0].Step}) {
		t.Errorf("the second run saw %v; its log has %v, and its status %v", second.seen[0], log.Changes, run.Status().Steered)
	}
}
