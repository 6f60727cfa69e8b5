//go:build cgo && linux

package insitu

import (
	"context"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Simulations in this process write their address files into its folder.
func TestMain(m *testing.M) {
	if name := os.Getenv(simulationVariable); name != "" {
		runGPUSimulation(name, os.Getenv("ORIEL_ADDRESS"))
		return
	}
	promise.Main(func() int {
		dir := must(os.MkdirTemp("", "insitu"))
		defer os.RemoveAll(dir)
		if err := os.Chdir(dir); err != nil {
			panic(err)
		}
		return m.Run()
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type failer interface {
	Helper()
	Fatal(...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// meeting makes goroutines the ranks of a simulation.
type meeting struct {
	size    int
	mu      sync.Mutex
	waiting [][]byte
	over    chan struct{}
}

type member struct {
	*meeting
	rank int
}

func (m member) Rank() int { return m.rank }
func (m member) Size() int { return m.size }

func (m member) Combine(bytes []byte) error {
	m.mu.Lock()
	over := m.over
	if m.waiting = append(m.waiting, bytes); len(m.waiting) == m.size {
		for _, other := range m.waiting {
			for i := range other {
				bytes[i] |= other[i]
			}
		}
		for _, other := range m.waiting {
			copy(other, bytes)
		}
		close(over)
		m.waiting, m.over = nil, make(chan struct{})
	}
	m.mu.Unlock()
	<-over
	return nil
}

// rank is what the body of a test's simulation works with.
type rank struct {
	*oriel.Simulation
	member
	stopping *atomic.Bool
}

// steps yields 1, 2, 3... until the test stops the simulation.
func (r rank) steps(yield func(int64) bool) {
	for step := int64(1); ; step++ {
		stop := []byte{byte(flag(r.stopping.Load()))}
		if _ = r.Combine(stop); stop[0] != 0 || !yield(step) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

var lastSimulation atomic.Int64

func newAddress() string {
	return must(filepath.Abs(fmt.Sprintf("sim%d.oriel", lastSimulation.Add(1))))
}

// simulate runs body on each rank. stop ends their steps, and waits for them.
func simulate(address string, ranks int, body func(rank)) (stop func()) {
	group, stopping := &meeting{size: ranks, over: make(chan struct{})}, new(atomic.Bool)
	var running sync.WaitGroup
	for i := range ranks {
		running.Go(func() {
			m := member{group, i}
			sim := oriel.Start(filepath.Base(address[:len(address)-len(".oriel")]), m)
			defer sim.Stop()
			body(rank{sim, m, stopping})
		})
	}
	return func() {
		stopping.Store(true)
		running.Wait()
	}
}

// attachFirst returns once a simulation that starts would wait for the run.
func attachFirst(t testing.TB, rt *promise.Runtime, options Options) *Run {
	waiting := func() int { return len(must(filepath.Glob(options.Address + ".wanted*"))) }
	before := max(waiting(), 1)
	run := Attach(rt, options)
	testenv.Await(t, "oriel to wait", func() bool { return waiting() > before })
	return run
}

func startRuntime(t testing.TB, executors int) *promise.Runtime {
	rt := must(promise.Start(promise.Config{Ranks: executors, ShareRoot: true, Embedded: true, Threads: 1}))
	t.Cleanup(func() { check(t, rt.Close()) })
	return rt
}

func awaitStatus(t *testing.T, run *Run, what string, holds func(Status) bool) (status Status) {
	t.Helper()
	testenv.Await(t, what, func() bool {
		status = run.Status()
		return holds(status)
	})
	return status
}

func draw(t failer, r *render.Renderer, source render.Source, scene render.Scene) *image.NRGBA {
	t.Helper()
	step, err := r.Open(context.Background(), source)
	check(t, err)
	defer step.Close()
	picture := image.NewNRGBA(image.Rect(0, 0, scene.Width, scene.Height))
	check(t, step.Render(context.Background(), scene, picture))
	return picture
}

// publishPoint publishes the least that makes a data set.
func publishPoint(r rank, value float64) {
	block := oriel.Block{Start: [3]int{r.rank}, Size: [3]int{1, 1, 1}}
	if err := r.PublishBlock("line", oriel.Grid{Points: [3]int{r.size, 1, 1}}, block, oriel.Values("x", []float64{value})); err != nil {
		panic(err)
	}
}

// takeDue returns the numbers of all due steps.
func takeDue(t *testing.T, run *Run) (taken []int64) {
	for step, err := run.Next(t.Context()); err == nil; step, err = run.Next(t.Context()) {
		taken = append(taken, step.Number)
		step.Release()
	}
	return taken
}
