package trace

// IsInit tells whether a call starts MPI.
func (n *Names) IsInit(c Call) bool { return roleOf(n.Functions[c.Function]) == initRole }

// IsFinalize tells whether a call ends MPI.
func (n *Names) IsFinalize(c Call) bool { return roleOf(n.Functions[c.Function]) == finalizeRole }

// StartsOrEndsMPI tells whether a function is MPI_Init or MPI_Finalize, which in a short run outweigh the rest.
func StartsOrEndsMPI(function string) bool {
	return roleOf(function) == initRole || roleOf(function) == finalizeRole
}

// EndsMidway tells whether some rank was still running, or in a call, where the trace ends.
func (t *Trace) EndsMidway() bool { return t.Growing || t.endsMidway }

// Body returns the times from when the first rank leaves MPI_Init to when the last enters MPI_Finalize.
// In a short run those two take most of the time. Only finished calls count.
func (t *Trace) Body() (from, to int64) { return t.bodyFrom, max(t.bodyFrom, t.bodyTo) }

// noteRole is for the stream's latest call. MPI_Init need not be the first, because some tools record queries
// such as MPI_Initialized before it.
func (s *Stream) noteRole(r role, start int64) {
	const mostQueries = 16
	switch {
	case r == initRole && !s.hasInit && s.calls <= mostQueries+1:
		s.hasInit, s.initEnd = true, s.last
	case r == finalizeRole && !s.hasFinalize:
		s.hasFinalize, s.finalizeStart = true, start
	}
}

func (s *Stream) body() (from, to int64) {
	from, to = s.first, s.last
	if s.hasInit {
		from = s.initEnd
	}
	if s.hasFinalize {
		to = s.finalizeStart
	}
	return s.clock.at(from), s.clock.at(to)
}
