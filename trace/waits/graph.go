package waits

import (
	"runtime/debug"
	"slices"

	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/trace"
)

// A Graph joins each wait to the earlier waits that caused it.
//
// Say A waits for B. Since the two were last in step, B has worked or waited longer than A. As far as B has waited
// longer, it only passes on its latest waits, and their causes are to blame. The rest is B's own doing.
type Graph struct {
	run *Run
	// links has each rank's waits in the order of time, then one for each of meetings, then the dropped ones.
	links    []Link
	first    []int32 // by rank; the last is where the meetings begin
	sources  []source
	order    []int32 // the ranks' links, each after its sources
	meetings []meeting
	routes   Links
}

// A source is the waits of its cause that a link passes on: count links, which end before the one at end.
// Of a meeting, it is those that the mean member waits for.
type source struct {
	end      int32
	count    int32
	indirect float32 // the time passed on, which is all of those waits but for a part of the earliest
	earliest float32 // that part
}

// NewGraph joins the links of all blocks, in the order of their ranks, and uses them up.
func NewGraph(run *Run, blocks []Links, meetings *Meetings, arrivals *Arrivals) *Graph {
	g := &Graph{run: run, first: make([]int32, 1, run.Ranks+1), meetings: meetings.list(arrivals, run)}
	size := len(g.meetings)
	for i := range blocks {
		size += len(blocks[i].Links) + len(blocks[i].Dropped)
	}
	releaseMemory(size)
	g.links = hugepage.Make[Link](size)[:0]
	var dropped []Link
	for i := range blocks {
		g.links, dropped = g.appendLinks(g.links, blocks[i].Links, blocks[i].Routes), g.appendLinks(dropped, blocks[i].Dropped, blocks[i].Routes)
		for _, count := range blocks[i].Counts {
			g.first = append(g.first, g.first[len(g.first)-1]+count)
		}
		blocks[i] = Links{}
	}
	for _, m := range g.meetings {
		route := g.routes.route(Route{Row{m.in, Collective}, m.last.Place})
		g.links = append(g.links, Link{m.last.Time, float32(m.Length), float32(m.Extra), m.last.Rank, route})
	}
	g.links = append(g.links, dropped...)
	releaseMemory(size)
	g.findSources()
	g.sortLinks()
	return g
}

// releaseMemory comes before a large allocation, and after the end of much that the collector would leave for long.
func releaseMemory(links int) {
	if links > 1<<22 {
		debug.FreeOSMemory()
	}
}

func (g *Graph) appendLinks(to, links []Link, routes []Route) []Link {
	index := make([]int32, len(routes))
	for i, route := range routes {
		index[i] = g.routes.route(route)
	}
	for _, link := range links {
		link.Route = index[link.Route]
		to = append(to, link)
	}
	return to
}

func (g *Graph) firstMeeting() int32 { return g.first[g.run.Ranks] }

// A finder searches the links by time. It starts where its last search of the same list ended, which is usually near.
type finder struct {
	*Graph
	nearLink    [256]int32 // by the rank's low bits
	nearMeeting int32
}

// search returns where those of the links [lo, hi) that end before some time end.
func (g *Graph) search(lo, hi, near int32, time int64) int32 {
	for step := int32(1); lo <= near && near < hi; step *= 2 {
		if g.links[near].To < time {
			lo, near = near+1, near+step
		} else {
			hi, near = near, near-step
		}
	}
	for lo < hi {
		if middle := lo + (hi-lo)/2; g.links[middle].To < time {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	return lo
}

// linksBefore returns where a rank's links that end before some time end.
func (f *finder) linksBefore(rank int32, time int64) int32 {
	near := &f.nearLink[uint8(rank)]
	*near = f.search(f.first[rank], f.first[rank+1], min(*near, f.first[rank+1]-1), time)
	return *near
}

// meetingBefore returns the link of the last meeting whose last member came before some time, or nil.
func (f *finder) meetingBefore(time int64) *Link {
	first, end := f.firstMeeting(), f.firstMeeting()+int32(len(f.meetings))
	if f.nearMeeting = f.search(first, end, min(f.nearMeeting, end-1), time); f.nearMeeting == first {
		return nil
	}
	return &f.links[f.nearMeeting-1]
}

// inStepAt is the last time before another at which all ranks were in step, or never.
func (f *finder) inStepAt(time int64) int64 {
	if m := f.meetingBefore(time); m != nil {
		return m.To
	}
	return never
}

func (g *Graph) findSources() {
	g.sources = hugepage.Make[source](len(g.links))
	blocks := BlocksOf(g.run.Ranks)
	parallel.Each(blocks.Len(), func(block int) {
		f := finder{Graph: g}
		for rank := int32(blocks.First(block)); int(rank) < blocks.First(block+1); rank++ {
			for i := g.first[rank]; i < g.first[rank+1]; i++ {
				link := &g.links[i]
				end := f.linksBefore(link.Cause, link.To)
				g.sources[i] = g.latest(end, link.Cause, min(g.waitedLonger(rank, i, end, f.inStepAt(link.To)), link.Length))
			}
		}
	})
	f := finder{Graph: g}
	for i, m := range g.meetings {
		if m.Count == 0 {
			continue
		}
		cause := m.last.Rank
		end, waited := f.linksBefore(cause, m.last.Time), 0.0
		for _, link := range g.links[f.linksBefore(cause, f.inStepAt(m.last.Time)+1):end] {
			waited += float64(link.Length)
		}
		earlier, length := float64(m.Earlier)/float64(m.Count), float64(m.Length)/float64(m.Count)
		g.sources[int(g.firstMeeting())+i] = g.latest(end, cause, float32(min(waited-earlier, length)))
	}
}

// waitedLonger is how much longer than a link's own rank its cause has waited since the two were in step.
// That is since one waited for the other, both for a third, or the given time of a meeting.
func (g *Graph) waitedLonger(rank, link, causeEnd int32, since int64) (longer float32) {
	const farthest = 64 // waits
	cause := g.links[link].Cause
	own, theirs := g.links[g.first[rank]:link], g.links[g.first[cause]:causeEnd]
	none := &Link{To: never, Cause: trace.None}
	for range farthest {
		a, b := none, none
		if len(own) > 0 {
			a = &own[len(own)-1]
		}
		if len(theirs) > 0 {
			b = &theirs[len(theirs)-1]
		}
		switch {
		case max(a.To, b.To) <= since, a.Cause == b.Cause && a.overlaps(b):
			return longer
		case a.To > b.To && a.Cause != cause:
			longer, own = longer-a.Length, own[:len(own)-1]
		case a.To <= b.To && b.Cause != rank:
			longer, theirs = longer+b.Length, theirs[:len(theirs)-1]
		default:
			return longer
		}
	}
	return longer
}

func (l *Link) from() int64 { return l.To - int64(l.Length) }

func (l *Link) overlaps(other *Link) bool { return l.from() < other.To && other.from() < l.To }

// latest picks a rank's latest waits before end, up to some time in all.
func (g *Graph) latest(end, rank int32, time float32) source {
	s := source{end: end}
	for i := end - 1; i >= g.first[rank] && time > 0; i-- {
		s.earliest = min(g.links[i].Length, time)
		s.count, s.indirect, time = s.count+1, s.indirect+s.earliest, time-s.earliest
	}
	return s
}

// sortLinks goes through each rank's links, and turns to its cause's wherever those are not yet listed.
// Sources end earlier than their links, so that never leads in a circle.
func (g *Graph) sortLinks() {
	type goal struct{ rank, end int32 }
	g.order = make([]int32, 0, g.firstMeeting())
	next := slices.Clone(g.first)
	var goals []goal
	for rank := range int32(g.run.Ranks) {
		for goals = append(goals, goal{rank, g.first[rank+1]}); len(goals) > 0; {
			at := goals[len(goals)-1]
			i := next[at.rank]
			if i >= at.end {
				goals = goals[:len(goals)-1]
			} else if s, cause := &g.sources[i], g.links[i].Cause; s.count > 0 && next[cause] < s.end {
				goals = append(goals, goal{cause, s.end})
			} else {
				g.order, next[at.rank] = append(g.order, i), i+1
			}
		}
	}
}

// Untraced is the time in the waits that there was no room for. They are laid on the ranks waited for.
func (g *Graph) Untraced() (time float64) {
	for _, link := range g.links[int(g.firstMeeting())+len(g.meetings):] {
		time += float64(link.Length)
	}
	return time
}
