package tracepanel

import (
	"cmp"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/tracefile"
)

// A source gives the latest snapshot of a trace to all of a panel's browsers.
type source struct {
	mu       sync.Mutex
	trace    *trace.Trace    // nil until a recording has started
	follower *trace.Follower // nil while the trace is finished
	due      time.Time       // when to look again

	analyzing sync.Mutex
	analyzed  atomic.Pointer[analysis]
}

func openSource(path string, wait bool) (*source, error) {
	t, err := tracefile.Open(path)
	switch {
	case err == nil && !t.Growing:
		return &source{trace: t}, nil
	case err == nil:
		return &source{follower: trace.Follow(t.Path)}, t.Close()
	case wait && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, trace.ErrNotStarted)):
		return &source{follower: trace.Follow(path)}, nil
	}
	return nil, err
}

// analysis returns the latest report that is done, without waiting for one that is not.
func (s *source) analysis() *analysis { return cmp.Or(s.analyzed.Load(), &analysis{}) }

// latest returns nil while there is nothing to show.
func (s *source) latest() *trace.Trace {
	s.mu.Lock()
	defer s.mu.Unlock()
	if began := time.Now(); began.After(s.due) {
		s.look()
		// Looking at thousands of files must not keep a shared file system busy.
		s.due = time.Now().Add(max(200*time.Millisecond, 4*time.Since(began)))
	}
	return s.trace
}

func (s *source) look() {
	if s.follower == nil {
		if !s.trace.Replaced() {
			return
		}
		s.follower = trace.Follow(s.trace.Path)
	}
	if t, err := s.follower.Snapshot(); err == nil {
		if s.trace = t; len(t.Problems) == 0 {
			s.follower = nil
		}
	}
}
