package trace

import "slices"

// IsInit tells whether a call starts MPI.
func (n *Names) IsInit(c Call) bool {
	return n.Functions[c.Function] == "MPI_Init" || n.Functions[c.Function] == "MPI_Init_thread"
}

// IsFinalize tells whether a call ends MPI.
func (n *Names) IsFinalize(c Call) bool { return n.Functions[c.Function] == "MPI_Finalize" }

// EndsMidway tells whether some rank was still running, or in a call, where the trace ends.
func (t *Trace) EndsMidway() bool {
	return t.Growing || t.endsMidway || slices.ContainsFunc(t.Streams, func(s *Stream) bool { return s.open != nil })
}

// Body returns the times from when the first rank leaves MPI_Init to when the last enters MPI_Finalize.
// In a short run those two take most of the time. Only finished calls count.
func (t *Trace) Body() (from, to int64) {
	t.body.once.Do(func() {
		from, to := t.Duration, int64(0)
		for _, s := range t.Streams {
			if s.calls > 0 {
				from, to = min(from, t.bodyStart(s)), max(to, t.bodyEnd(s))
			}
		}
		t.body.from, t.body.to = from, max(from, to)
	})
	return t.body.from, t.body.to
}

// bodyStart looks past the first call, because some tools record queries such as MPI_Initialized before MPI_Init.
func (t *Trace) bodyStart(s *Stream) int64 {
	const mostQueries = 16
	c := s.Resume(Position{})
	for i := 0; i <= mostQueries && c.Next(); i++ {
		if t.IsInit(c.Call) {
			return c.End
		}
	}
	return s.clock.at(s.first)
}

// bodyEnd likewise allows for queries after MPI_Finalize.
func (t *Trace) bodyEnd(s *Stream) int64 {
	for c := s.Resume(s.marks[max(len(s.marks)-2, 0)]); c.Next(); {
		if t.IsFinalize(c.Call) {
			return c.Start
		}
	}
	return s.clock.at(s.last)
}
