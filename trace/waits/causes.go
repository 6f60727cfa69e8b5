package waits

import "github.com/oriel-hpc/oriel/internal/hugepage"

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

	counted []bool // by route
	blame   func(*Blame)
	latest  Blame
}

// NewTracer returns a tracer.
func (g *Graph) NewTracer() *Tracer {
	return &Tracer{g: g, passed: hugepage.Make[float32](int(g.firstMeeting()))}
}

// Size is the number of links, which sets the time that a [Tracer.Trace] takes.
func (g *Graph) Size() int { return len(g.links) }

// A node is a link with all that tracing needs of it.
type node struct {
	Link
	source
	index int32
}

// Trace divides the waits of the wanted rows among the arrivals that caused them, always in the same order.
func (t *Tracer) Trace(wanted func(Row) bool, blame func(*Blame)) {
	g := t.g
	t.blame, t.counted = blame, g.routesOf(wanted)
	for i := g.firstMeeting(); int(i) < len(g.links); i++ {
		n, members, extraWork := node{Link: g.links[i], source: g.sources[i]}, float32(1), g.links[i].Extra
		if m := int(i - g.firstMeeting()); m < len(g.meetings) {
			members, extraWork = float32(g.meetings[m].Count), float32(g.meetings[m].MostExtra)
		}
		t.settle(&n, 0, members, extraWork)
	}
	// The links of a chain lie far apart in memory. Fetching a batch first lets those loads overlap.
	var batch [256]node
	for end := len(g.order); end > 0; end -= len(batch) {
		nodes := batch[:min(end, len(batch))]
		for k := range nodes {
			i := g.order[end-1-k]
			nodes[k].Link, nodes[k].source, nodes[k].index = g.links[i], g.sources[i], i
		}
		for k := range nodes {
			n := &nodes[k]
			passed := t.passed[n.index]
			t.passed[n.index] = 0
			t.settle(n, passed, 1, n.Extra)
		}
	}
}

// settle divides the load of a link that some members waited in between its sources and its cause.
func (t *Tracer) settle(n *node, passed, members, extraWork float32) {
	load := passed
	if t.counted[n.Route] {
		load += n.Length
	}
	if load <= 0 {
		return
	}
	t.passOn(&n.source, members*load/n.Length)
	if direct := n.Length - members*n.indirect; direct > 0 {
		b, share := &t.latest, float64(direct/n.Length)
		b.Rank, b.Time, b.Route, b.Cost, b.Indirect = n.Cause, n.To, t.g.routes.Routes[n.Route], float64(load)*share, float64(passed)*share
		b.ExtraWork, b.ExtraCost = float64(min(extraWork, direct)), b.Cost*float64(min(n.Extra/direct, 1))
		t.blame(b)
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

// EachDirect lays each wait of the wanted rows on the rank waited for, without tracing it back.
func (g *Graph) EachDirect(wanted func(Row) bool, blame func(*Blame)) {
	var b Blame
	counted := g.routesOf(wanted)
	for _, link := range g.links {
		if counted[link.Route] && link.Length > 0 {
			b = Blame{Rank: link.Cause, Time: link.To, Route: g.routes.Routes[link.Route], Cost: float64(link.Length)}
			blame(&b)
		}
	}
}

func (g *Graph) routesOf(wanted func(Row) bool) (counted []bool) {
	for _, route := range g.routes.Routes {
		counted = append(counted, wanted(route.Row))
	}
	return counted
}
