package field

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// idleSteps is how many steps of a series stay loaded while no frame uses them: enough for a few viewers,
// or for stepping back and forth. Executors evict their data sooner if memory runs short.
const idleSteps = 4

// snapshot is one time step of all data sets, not yet opened.
type snapshot struct {
	key     any // equal for two snapshots only if their data is the same
	files   []render.Source
	sources []auto.Source
	moment  auto.Moment
	free    func() // gives the data back to a running simulation
}

// step is an opened snapshot, shared by all viewers.
type step struct {
	snapshot
	*render.Step
	ready chan struct{} // closed once Step or err is set
	err   error
	users int
	// ticket, unless it is 0, names the step of a simulation; see [Field.hold].
	ticket int

	mu    sync.Mutex
	stats map[statsKey]render.Stats
}

// steps opens time steps on demand, and keeps the latest few.
type steps struct {
	config *Config
	ctx    context.Context
	cancel func()
	work   sync.WaitGroup

	mu      sync.Mutex
	held    []*step // the most recently wanted is last
	tickets int
}

func newSteps(config *Config) *steps {
	ctx, cancel := context.WithCancel(context.Background())
	return &steps{config: config, ctx: ctx, cancel: cancel}
}

// use calls f with the step that a [View.Step] means. It may wait for a running simulation's first.
func (c *steps) use(ctx context.Context, index int, f func(*step) error) error {
	s, err := c.find(ctx, index)
	if err != nil {
		return err
	}
	defer c.release(s)
	select {
	case <-s.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.err != nil {
		return s.err
	}
	return f(s)
}

// find acquires a step.
func (c *steps) find(ctx context.Context, index int) (_ *step, err error) {
	wanted := snapshot{free: func() {}}
	switch series := c.config.Series; {
	case series != nil:
		rewrites := series.Rewrites()
		wanted.files, wanted.sources, wanted.moment, err = series.Step(index)
		wanted.key = fmt.Sprint(index, rewrites, wanted.files)
	case index != 0:
		return c.redeem(index)
	default:
		wanted, err = c.config.awaitSnapshot(ctx)
	}
	if err != nil {
		return nil, err
	}
	return c.acquire(wanted), nil
}

func (c *steps) acquire(wanted snapshot) *step {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &step{snapshot: wanted, ready: make(chan struct{})}
	if i := slices.IndexFunc(c.held, func(other *step) bool { return other.key == s.key }); i >= 0 {
		s.free()
		s = c.held[i]
		c.held = slices.Delete(c.held, i, i+1)
	} else {
		s.users++ // opening is a use, which goes on if the viewer that asked for it leaves
		c.work.Go(func() { c.open(s) })
	}
	s.users++
	c.held = append(c.held, s)
	c.trim()
	return s
}

func (c *steps) open(s *step) {
	defer c.release(s)
	defer close(s.ready)
	if s.Step, s.err = c.config.Renderer.Open(c.ctx, s.files...); s.err != nil {
		return
	}
	s.sources = slices.Clone(s.sources)
	for i := range s.sources {
		s.sources[i].Header = s.Header(i)
	}
	s.err = s.moment.Locate(c.ctx, s.Step)
}

func (c *steps) release(s *step) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.users--
	c.trim()
}

// trim drops the idle steps that are too old, and those that failed, since a file may have been half written.
func (c *steps) trim() {
	keep := idleSteps
	if c.config.Run != nil {
		keep = 1
	}
	for i, s := range slices.Backward(c.held) {
		if keep--; s.users == 0 && (keep < 0 || s.err != nil) {
			c.held = slices.Delete(c.held, i, i+1)
			c.work.Go(s.close)
		}
	}
}

// prefetch has the executors read a step of a series in the background.
func (c *steps) prefetch(index int, scene render.Scene) {
	c.work.Go(func() {
		_ = c.use(c.ctx, index, func(s *step) error { s.Prefetch(scene); return nil }) // it fails again when it is shown
	})
}

func (c *steps) close() {
	c.cancel()
	c.work.Wait()
	for _, s := range c.held {
		s.close()
	}
	c.held = nil
}

func (s *step) extents(ctx context.Context) (all []Extent, err error) {
	for i := range s.sources {
		box, err := s.Bounds(ctx, i)
		if err != nil {
			return nil, err
		}
		all = append(all, Extent{s.Count(i), [2]render.Vec3{box.Min, box.Max}})
	}
	return all, nil
}

func (s *step) close() {
	if s.Step != nil {
		_ = s.Close() // it frees only memory
	}
	s.free()
}
