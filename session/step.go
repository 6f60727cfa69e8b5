package session

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/render"
)

// OpenStep is a snapshot whose headers have been read. Its Sources have this step's own headers.
// It is safe for concurrent use.
type OpenStep struct {
	Snapshot
	*render.Step
	session *Session
	users   int // guarded by the session's lock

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
	s.Sources = slices.Clone(s.Sources)
	for i := range s.Sources {
		s.Sources[i].Header = s.Header(i)
	}
}

// Retain adds a user to a step that is in use, and returns it. That user must release it too.
func (s *OpenStep) Retain() *OpenStep {
	s.session.update(func() { s.users++ })
	return s
}

// Release ends one use of the step. It does nothing if the step is nil.
func (s *OpenStep) Release() {
	if s != nil {
		s.session.update(func() { s.users-- })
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
	if err != nil && ctx.Err() == nil {
		s.unreadable.Store(true)
	}
	return box, err
}
