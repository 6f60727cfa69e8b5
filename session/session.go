package session

import (
	"context"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/render"
)

// Session opens the time steps of a series on demand, and shares them among their users. It is safe for concurrent use.
type Session struct {
	series Series
	*pool
	isGuest bool // whether the pool is another session's
}

// pool holds the open steps of one session, and of those beside it.
type pool struct {
	renderer *render.Renderer
	keep     int

	ctx        context.Context // of the opening of steps, which goes on if the one who asked for it leaves
	cancel     func()
	background sync.WaitGroup

	mu    sync.Mutex
	steps []*OpenStep // the most recently wanted is last
}

// New returns a session that has read nothing yet. The keep most recently wanted steps stay open while nobody uses
// them, though executors evict their data if memory runs short. With a keep of 0, a step's memory is free by the time
// its last [OpenStep.Release] returns.
func New(renderer *render.Renderer, series Series, keep int) *Session {
	ctx, cancel := context.WithCancel(context.Background())
	return &Session{series: series, pool: &pool{renderer: renderer, keep: keep, ctx: ctx, cancel: cancel}}
}

// Beside returns a session of another series, whose steps count among those that s keeps, and are freed when s closes.
// The keys of the two series' snapshots must differ where their data does.
func (s *Session) Beside(series Series) *Session { return &Session{series, s.pool, true} }

// Acquire returns a step of the series, which the caller must release.
func (s *Session) Acquire(ctx context.Context, index int) (*OpenStep, error) {
	snapshot, err := s.series.Snapshot(ctx, index)
	if err != nil {
		return nil, err
	}
	step := s.share(snapshot)
	select {
	case <-step.opened:
		err = step.openError
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		step.Release()
		return nil, err
	}
	return step, nil
}

// Use calls f with a step of the series, and then releases it.
func (s *Session) Use(ctx context.Context, index int, f func(*OpenStep) error) error {
	step, err := s.Acquire(ctx, index)
	if err != nil {
		return err
	}
	defer step.Release()
	return f(step)
}

// Prefetch returns at once, and has the executors read what a scene needs of a step. Whatever fails will fail again
// when the step is drawn. It is of use only in a session that keeps steps.
func (s *Session) Prefetch(index int, scene render.Scene) {
	s.background.Go(func() {
		_ = s.Use(s.ctx, index, func(step *OpenStep) error { step.Prefetch(scene); return nil })
	})
}

// share adds a user to the step of a snapshot, and begins to open it if it is new.
func (s *Session) share(snapshot Snapshot) (step *OpenStep) {
	s.update(func() {
		if i := slices.IndexFunc(s.steps, func(other *OpenStep) bool { return other.Key == snapshot.Key }); i >= 0 {
			snapshot.release() // the open step holds the same data
			step = s.steps[i]
			s.steps = slices.Delete(s.steps, i, i+1)
		} else {
			step = &OpenStep{Snapshot: snapshot, session: s, opened: make(chan struct{}), users: 1} // opening is a use
			step.whole = step
			s.background.Go(step.open)
		}
		step.users++
		s.steps = append(s.steps, step)
	})
	return step
}

// update makes a change under the lock. It then closes the unused steps that are too old, and those that could
// not be read, since a file may have been half written.
func (s *Session) update(change func()) {
	s.mu.Lock()
	change()
	var dropped []*OpenStep
	keep := s.keep
	for i, step := range slices.Backward(s.steps) {
		if keep--; step.users == 0 && (keep < 0 || step.unreadable.Load()) {
			s.steps, dropped = slices.Delete(s.steps, i, i+1), append(dropped, step)
		}
	}
	s.mu.Unlock()
	for _, step := range dropped {
		if s.keep == 0 {
			step.free()
		} else { // an interactive client must not wait for the executors
			s.background.Go(step.free)
		}
	}
}

// Close frees all steps. Call it once nobody uses any. Closing a session that is beside another does nothing.
func (s *Session) Close() {
	if s.isGuest {
		return
	}
	s.cancel()
	s.background.Wait()
	for _, step := range s.steps {
		step.free()
	}
	s.steps = nil
}
