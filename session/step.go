package session

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
)

// OpenStep is a snapshot whose headers have been read. Its Sources have this step's own headers.
// It is safe for concurrent use.
type OpenStep struct {
	Snapshot
	*render.Step
	session *Session
	users   int // guarded by the session's lock
	// whole is the step itself, or the one that it is a view of. That counts the users and keeps the statistics.
	whole *OpenStep

	opened     chan struct{} // closed once Step or openError is set
	openError  error
	unreadable atomic.Bool

	mu    sync.Mutex
	stats map[statsKey]render.Stats
}

func (s *OpenStep) open() {
	defer close(s.opened)
	defer s.Release()
	if s.Step, s.openError = s.session.renderer.Open(s.session.ctx, s.Data...); s.openError != nil {
		s.unreadable.Store(true)
		return
	}
	if s.openError = s.openFilters(s.session.ctx); s.openError != nil {
		s.unreadable.Store(true)
	}
}

// openFilters adds the filters among the sources to the step, and gives all the sources its own headers.
func (s *OpenStep) openFilters(ctx context.Context) error {
	s.Sources = slices.Clone(s.Sources)
	for i := range s.Sources {
		if f := s.Sources[i].Filter; f != nil {
			view, err := f.Open(ctx, s.Step.Step)
			if err != nil {
				return err
			}
			s.Step = s.View(view)
		}
		s.Sources[i].Header = s.Header(i)
	}
	return nil
}

// WithFilters returns a view of the step with other filters in the place of its own, for settings to be drawn with.
// What has been read is shared, and so is the output of each filter that another view has lately had. The view lasts as
// long as the step is in use, and retaining one retains the other.
func (s *OpenStep) WithFilters(ctx context.Context, filters map[string]scene.FilterSettings, drawn auto.Settings) (_ *OpenStep, err error) {
	view := &OpenStep{Snapshot: s.Snapshot, Step: s.View(s.Files()), session: s.session, whole: s.whole}
	if view.Sources, err = auto.WithFilters(s.Sources, filters); err != nil {
		return nil, err
	}
	_ = drawn.Expect(view.Sources) // what is wrong with them is refused when they are completed
	return view, view.openFilters(ctx)
}

// Retain adds a user to a step that is in use, and returns it. That user must release it too.
func (s *OpenStep) Retain() *OpenStep {
	s.session.update(func() { s.whole.users++ })
	return s
}

// Release ends one use of the step. It does nothing if the step is nil.
func (s *OpenStep) Release() {
	if s != nil {
		s.session.update(func() { s.whole.users-- })
	}
}

func (s *OpenStep) free() {
	if s.Step != nil {
		_ = s.Close() // it frees only memory
	}
	s.release()
}

// Bounds returns the box round a source's points. If they cannot be read, the step is opened afresh for its next user.
func (s *OpenStep) Bounds(ctx context.Context, source int) (render.Box, error) {
	box, err := s.Step.Bounds(ctx, source)
	if err != nil && ctx.Err() == nil && s.Recipe(source) == nil {
		s.whole.unreadable.Store(true)
	}
	return box, err
}
