package waits

import "slices"

// A Blame is waiting that began with one late arrival.
type Blame struct {
	Rank int32
	Time int64 // of the arrival, or less than 0 for the sum of some short waits
	Route
	Cost     float64 // the wait for that arrival, and all that was passed on from there
	Indirect float64 // the part of Cost that was passed on
	// ExtraWork is how much longer the rank had just worked than those that waited, and ExtraCost the part of Cost due to that.
	ExtraWork, ExtraCost float64
}

// A Tracer traces waits back to their causes. It is not safe for concurrent use, but a graph may have several.
type Tracer struct {
	g      *Graph
	passed []float32 // by link: how much of later waits it is to blame for
}

// NewTracer returns a tracer.
func (g *Graph) NewTracer() *Tracer { return &Tracer{g, make([]float32, g.firstMeeting())} }

// Size is the number of links, which sets the time that a [Tracer.Trace] takes.
func (g *Graph) Size() int { return len(g.links) }

// Trace divides the waits of the wanted rows among the arrivals that caused them, always in the same order.
func (t *Tracer) Trace(wanted func(Row) bool, blame func(*Blame)) {
	g := t.g
	counted := make([]bool, len(g.routes.Routes))
	for i, route := range g.routes.Routes {
		counted[i] = wanted(route.Row)
	}
	var b Blame
	settle := func(i int32, passed float32) {
		link, s := &g.links[i], &g.sources[i]
		load := passed
		if counted[link.Route] {
			load += link.Length
		}
		if load <= 0 {
			return
		}
		members, extraWork := float32(1), link.Extra
		if m := int(i - g.firstMeeting()); m >= 0 && m < len(g.meetings) {
			members, extraWork = float32(g.meetings[m].Count), float32(g.meetings[m].MostExtra)
		}
		t.passOn(s, members*load/link.Length)
		if direct := link.Length - members*s.indirect; direct > 0 {
			share := float64(direct / link.Length)
			b = Blame{Rank: link.Cause, Time: link.To, Route: g.routes.Routes[link.Route], Cost: float64(load) * share, Indirect: float64(passed) * share}
			b.ExtraWork, b.ExtraCost = float64(min(extraWork, direct)), b.Cost*float64(min(link.Extra/direct, 1))
			blame(&b)
		}
	}
	for i := g.firstMeeting(); int(i) < len(g.links); i++ {
		settle(i, 0)
	}
	for _, i := range slices.Backward(g.order) {
		passed := t.passed[i]
		t.passed[i] = 0
		settle(i, passed)
	}
}

// passOn loads a link's sources, each by its part of the time passed on.
func (t *Tracer) passOn(s *source, weight float32) {
	if s.count == 0 {
		return
	}
	first := s.end - s.count
	t.passed[first] += weight * s.earliest
	for i := first + 1; i < s.end; i++ {
		t.passed[i] += weight * t.g.links[i].Length
	}
}

// EachDirect lays each wait on the rank waited for, without tracing it back.
func (g *Graph) EachDirect(blame func(*Blame)) {
	var b Blame
	for _, link := range g.links {
		if link.Length > 0 {
			b = Blame{Rank: link.Cause, Time: link.To, Route: g.routes.Routes[link.Route], Cost: float64(link.Length)}
			blame(&b)
		}
	}
}
