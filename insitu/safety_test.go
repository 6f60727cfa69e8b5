//go:build cgo && linux

package insitu

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestOnlyTheOwnerWithTheTokenGetsIn(t *testing.T) {
	t.Parallel()
	s := &steered{address: newAddress()}
	s.start(t, 0)
	run := attachTo(t, s, Options{})
	a := must(readAddress(s.address))
	socket := strings.TrimPrefix(a.root.Address, "unix ")
	for _, path := range []string{s.address, socket, filepath.Dir(socket)} {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, mode)
		}
	}

	wrong := newAddress()
	text := strings.Replace(string(must(os.ReadFile(s.address))), a.root.Token[:halfToken], strings.Repeat("0", halfToken), 1)
	check(t, os.WriteFile(wrong, []byte(text), 0o600))
	other := Attach(startRuntime(t, 1), Options{Address: wrong})
	if waited, closed := other.Ready(t.Context()), other.Close(); !errors.Is(waited, fault.ErrInput) || !errors.Is(closed, fault.ErrInput) {
		t.Errorf("a wrong token gives %v and %v", waited, closed)
	}
	steer(t, run, 0, 4)

	s.stop()
	for _, path := range []string{s.address, filepath.Dir(socket)} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is left behind", path)
		}
	}
}

func TestBadShapesAreRefusedAndChangeNothing(t *testing.T) {
	t.Parallel()
	address := newAddress()
	run := attachFirst(t, startRuntime(t, 1), Options{Address: address, Every: 1})
	stop := simulate(address, 1, func(r rank) {
		grid, whole := oriel.Grid{Points: [3]int{2, 2, 2}}, oriel.Block{Size: [3]int{2, 2, 2}}
		values, corners := oriel.Values("f", make([]float32, 8)), oriel.Vectors("", make([]float32, 9), 3)
		cells := values
		cells.OnCells = true
		triangle := func(shape uint8, connectivity, offsets []int32) error {
			return r.PublishMesh("bad", oriel.Mesh{Points: 3, Cells: 1, Positions: corners, Connectivity: connectivity, Offsets: offsets, Shapes: []uint8{shape}})
		}
		early := r.PublishBlock("bad", grid, whole, values)
		r.BeginStep(1, 0)
		for want, err := range map[string]error{
			"between oriel_begin_step": early,
			"2 points from 1 along y":  r.PublishBlock("bad", grid, oriel.Block{Start: [3]int{0, 1, 0}, Size: whole.Size}, values),
			"2 cells from 0 along x":   r.PublishBlock("bad", grid, whole, cells),
			"0 points along z":         r.PublishBlock("bad", oriel.Grid{Points: [3]int{2, 2}}, whole, values),
			"too few":                  r.PublishBlock("bad", grid, oriel.Block{Size: whole.Size, GhostsAfter: [3]int{1}}, values),
			"ghost layers":             r.PublishBlock("bad", grid, oriel.Block{Size: whole.Size, GhostsBefore: [3]int{-1}}, values),
			"do not rise":              r.PublishBlock("bad", oriel.Grid{Points: grid.Points, Coordinates: [3][]float64{{1, 1}}}, whole, values),
			"name of a data set":       r.PublishBlock("two\nlines", grid, whole, values),
			"need 2 or 3":              r.PublishParticles("bad", 8, values),
			"two fields named":         r.PublishParticles("bad", 3, corners, values, values),
			"not among its 3":          triangle(5, []int32{0, 1, 3}, nil),
			"its connectivity has 2":   triangle(5, []int32{0, 1}, nil),
			"has 2 corners":            triangle(5, []int32{0, 1, 2}, []int32{0, 2}),
			"does not draw":            triangle(41, []int32{0, 1, 2}, nil),
			"do not fit its offsets":   triangle(42, []int32{2, 3, 0, 1, 2}, []int32{0, 5}),
			"uses a point":             triangle(42, []int32{1, 3, 0, 1, 3}, []int32{0, 5}),
			"not in a finite range":    r.Declare("p", 3, 0, 1),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		publishPoint(r, 1)
		r.EndStep()
	})
	defer stop()
	step := must(run.Next(t.Context()))
	defer step.Release()
	if len(step.Sets) != 1 || step.Sets[0].Name != "line" {
		t.Errorf("the step holds %v", step.Sets)
	}
	check(t, run.Close())
}

// outcome runs a simulation of five steps, all of them due, and returns what oriel says at the end.
func outcome(t *testing.T, options Options, body func(rank, int64)) error {
	options.Address, options.Every = newAddress(), 1
	run := attachFirst(t, startRuntime(t, 2), options)
	stop := simulate(options.Address, 2, func(r rank) {
		for step := int64(1); step <= 5; step++ {
			body(r, step)
		}
	})
	if options.Patience > 0 {
		stop() // oriel takes nothing until the simulation is over
	}
	takeDue(t, run)
	stop()
	return run.Close()
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestADueStepWaitsOnlySoLongAndIsNamed(t *testing.T) {
	t.Parallel()
	expectError(t, outcome(t, Options{Patience: time.Second}, func(r rank, step int64) {
		if r.BeginStep(step, 0) {
			publishPoint(r, 0)
		}
		r.EndStep()
	}), " to 5")
}

func TestRanksThatContradictEachOtherAreNamed(t *testing.T) {
	t.Parallel()
	expectError(t, outcome(t, Options{}, func(r rank, step int64) {
		r.BeginStep(step, 0)
		grid := oriel.Grid{Points: [3]int{9, 1, 1}}
		if step == 3 {
			grid.Spacing[0] = float64(1 + r.rank)
		}
		_ = r.PublishBlock("line", grid, oriel.Block{Size: [3]int{1, 1, 1}}, oriel.Values("x", []float32{1}))
		r.EndStep()
	}), "missed 1 due step (3): the data set line: its blocks do not lie on one grid along x")
	expectError(t, outcome(t, Options{}, func(r rank, step int64) {
		r.BeginStep(step+int64(r.rank), 0)
		r.EndStep()
	}), "broke")
}

// It sets a variable, so it does not run beside the others.
func TestAStepTooLargeForOneRankIsDroppedWhole(t *testing.T) {
	t.Setenv("ORIEL_BUFFER_MIB", "1")
	expectError(t, outcome(t, Options{}, func(r rank, step int64) {
		r.BeginStep(step, 0)
		size := [3]int{1, 1, 1}
		if step == 2 && r.rank == 1 {
			size[0] = 1 << 18
		}
		_ = r.PublishBlock("line", oriel.Grid{Points: size}, oriel.Block{Size: size}, oriel.Values("x", make([]float32, size[0])))
		r.EndStep()
	}), "missed 1 due step (2): rank 1: it does not fit the simulation's buffer")
}

func TestAViewerThatStallsCostsNoCopies(t *testing.T) {
	t.Parallel()
	var copies, steps atomic.Int64
	address := newAddress()
	defer simulate(address, 2, func(r rank) {
		for step := range r.steps {
			if r.BeginStep(step, 0) {
				copies.Add(1)
				publishPoint(r, 0)
			}
			r.EndStep()
			steps.Store(step)
		}
	})()
	run := Attach(startRuntime(t, 1), Options{Address: address})
	later := func() {
		from := steps.Load()
		testenv.Await(t, "more steps", func() bool { return steps.Load() > from+100 })
	}
	awaitStatus(t, run, "the attachment", func(s Status) bool { return s.Step > 0 })
	if later(); copies.Load() != 0 {
		t.Errorf("%d copies with nobody watching", copies.Load())
	}
	defer run.Watch()()
	testenv.Await(t, "a copy", func() bool { return copies.Load() >= 2 })
	if later(); copies.Load() != 2 {
		t.Errorf("%d copies on two ranks, for a viewer that took none", copies.Load())
	}
	awaitLatest(t, run, awaitLatest(t, run, 0)+1)
	check(t, run.Close())
}

// A transfer is far larger than a socket's buffer, so one that is not read stands still in the middle.
func TestATransferThatStallsHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	const count = 4 << 20
	var steps atomic.Int64
	address := newAddress()
	defer simulate(address, 1, func(r rank) {
		size, values := [3]int{count, 1, 1}, oriel.Values("x", make([]uint8, count))
		for step := range r.steps {
			if r.BeginStep(step, 0) {
				_ = r.PublishBlock("line", oriel.Grid{Points: size}, oriel.Block{Size: size}, values)
			}
			r.EndStep()
			steps.Store(step)
		}
	})()
	testenv.Await(t, "the simulation", func() bool { return steps.Load() > 0 })
	root := must(readAddress(address)).root
	control := must(root.control(t.Context()))
	check(t, writeRecord(control.conn, message{Kind: kindAttach, Step: 1, High: math.Inf(1), Value: 60}))
	var m message
	for m.Kind != kindOffer {
		check(t, readRecord(control.in, &m))
	}
	once := [3]int64{1, 1, 1}
	data := must(root.dial(t.Context(), forData))
	defer data.close()
	for _, outside := range []request{{Entry: 1, Run: 1, Count: once}, {Offset: 1, Run: count, Count: once}, {Run: 1, Count: [3]int64{2, 1, 1}, Stride: [3]int64{count}}} {
		outside.Serial = m.Index
		if _, err := data.ask(outside); !errors.Is(err, errProtocol) {
			t.Errorf("%+v gives %v", outside, err)
		}
	}
	must(data.ask(request{Serial: m.Index, Run: count, Count: once}))
	control.close()

	run := Attach(startRuntime(t, 1), Options{Address: address, Every: 1})
	for range 3 {
		must(run.Next(t.Context())).Release()
	}
	check(t, run.Close())
	if n, _ := io.Copy(io.Discard, io.LimitReader(data.in, count)); n == count {
		t.Error("the old transfer went on from a slot that holds another step")
	}
}

// It looks at what the whole process stores, so it does not run beside the others.
func TestReleasedStepsAreFreed(t *testing.T) {
	address := newAddress()
	rt := startRuntime(t, 3)
	before := lastKey.Load()
	run := attachFirst(t, rt, Options{Address: address, Every: 2, First: 3, Last: new(int64(8))})
	defer simulate(address, 2, func(r rank) {
		for step := range r.steps {
			if r.BeginStep(step, 0) {
				publishPoint(r, 0)
			}
			r.EndStep()
		}
	})()
	taken := takeDue(t, run)
	if check(t, run.Close()); numbers(taken...) != "4 6 8\n" {
		t.Errorf("the due steps were %v", taken)
	}
	testenv.Await(t, "the steps to be freed", func() bool {
		stored.Lock()
		defer stored.Unlock()
		for key := range stored.steps {
			if key > before {
				return false
			}
		}
		return true
	})
}

func TestMemoryIsPreparedForAViewerAndForDueSteps(t *testing.T) {
	t.Parallel()
	size, values := [3]int{2 << 20, 1, 1}, oriel.Values("x", slices.Repeat([]float32{7}, 2<<20))
	for name, options := range map[string]Options{"viewer": {}, "files": {Every: 5, Last: new(int64(10))}} {
		options.Address = newAddress()
		s := newStage(t, 1)
		run := attachFirst(t, s.rt, options)
		var wanted []int64
		stop := simulate(options.Address, 1, func(r rank) {
			for step := range r.steps {
				if r.BeginStep(step, 0) {
					wanted = append(wanted, step)
					_ = r.PublishBlock("line", oriel.Grid{Points: size}, oriel.Block{Size: size}, values)
				}
				r.EndStep()
			}
		})
		var first *Step
		if options.Every > 0 {
			first = must(run.Next(t.Context()))
			must(run.Next(t.Context())).Release()
		} else {
			defer run.Watch()()
			testenv.Await(t, "a step", func() (ok bool) { first, ok = run.Latest(); return ok })
		}
		data := must(s.renderer.Open(t.Context(), first.Sets[0].Source))
		if stats := must(data.Stats(t.Context(), 0, "x")); stats.Min != 7 || stats.Max != 7 {
			t.Errorf("%s: the values go from %g to %g", name, stats.Min, stats.Max)
		}
		check(t, data.Close())
		first.Release()
		stop()
		if problem := run.Status().Problem; problem != "" || options.Every > 0 && !slices.Equal(wanted, []int64{1, 5, 10}) {
			t.Errorf("%s: the wanted steps are %v (%s)", name, wanted, problem)
		}
		check(t, run.Close())
	}
}

func TestAStepThatComesAgainIsNotDueAgain(t *testing.T) {
	t.Parallel()
	address := newAddress()
	run := attachFirst(t, startRuntime(t, 1), Options{Address: address, Every: 1})
	defer simulate(address, 2, func(r rank) {
		for _, step := range []int64{1, 2, 3, 1, 2, 4} {
			r.BeginStep(step, 0)
			r.EndStep()
		}
	})()
	taken := takeDue(t, run)
	if check(t, run.Close()); !slices.Equal(taken, []int64{1, 2, 3, 4}) {
		t.Errorf("the due steps were %v", taken)
	}
}
