package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/waits"
	"github.com/oriel-hpc/oriel/trace/work"
)

// A tally is a Usage in whole nanoseconds.
type tally struct {
	calls, time, lost int64
	bytes             uint64
}

func (t *tally) add(other tally) {
	*t = tally{t.calls + other.calls, t.time + other.time, t.lost + other.lost, t.bytes + other.bytes}
}

func (t tally) usage() Usage {
	return Usage{t.calls, trace.Seconds(t.time), trace.Seconds(t.lost), t.bytes}
}

func (u *Usage) add(other Usage) {
	*u = Usage{u.Calls + other.Calls, u.Seconds + other.Seconds, u.Lost + other.Lost, u.Bytes + other.Bytes}
}

// A siteTally is the calls of a block of ranks at one place.
type siteTally struct {
	tally
	place             waits.Place
	shortest, longest int64 // call
	used              period
	callers           int
	least             int64 // time of a rank
	byRank            []RankUsage
	waits             [waits.Kinds]waitTally
}

type waitTally struct {
	count, lost int64
	longest     waits.Wait
}

// A usageWriter tallies one rank after another by place.
type usageWriter struct {
	listed int // ranks at each place
	sites  []*openSite
	index  map[waits.Place]*openSite
	recent [256]*openSite // by a hash of the place, which is quicker than index
	called []*openSite    // by the present rank
	// Spans nest and threads overlap, but a moment counts once for each function, and once for the rank.
	inFunction map[int32]*work.Cover
	inAny      work.Cover
	busy       int64
}

type openSite struct {
	siteTally
	rank     tally
	function *work.Cover
	slowest  *best[RankUsage]
}

// listedAtSites is how many ranks the profile lists for each site.
func listedAtSites(ranks int) int {
	const few = 32
	if ranks > MostListed {
		return few
	}
	return MostListed
}

func mostTimeFirst(a, b RankUsage) int {
	return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), a.Rank-b.Rank)
}

func newUsageWriter(ranks int) *usageWriter {
	return emptyUsageWriter(listedAtSites(ranks))
}

func emptyUsageWriter(listed int) *usageWriter {
	return &usageWriter{listed: listed, index: map[waits.Place]*openSite{}, inFunction: map[int32]*work.Cover{}}
}

func (w *usageWriter) site(place waits.Place) *openSite {
	recent := &w.recent[uint8(place.Function*37+place.Site)]
	if *recent == nil || (*recent).place != place {
		if *recent = w.index[place]; *recent == nil {
			*recent = &openSite{siteTally: siteTally{place: place, shortest: math.MaxInt64, least: math.MaxInt64, used: period{from: math.MaxInt64}}, slowest: newBest(w.listed, mostTimeFirst)}
			(*recent).function = cmp.Or(w.inFunction[place.Function], new(work.Cover))
			w.inFunction[place.Function] = (*recent).function
			w.index[place], w.sites = *recent, append(w.sites, *recent)
		}
	}
	return *recent
}

func (w *usageWriter) addCall(v *waits.Visit) {
	s, time := w.site(waits.Place{Function: v.Function, Site: v.Site}), v.Duration()
	if v.Unfinished {
		time = 0
	}
	if s.rank.calls == 0 {
		w.called = append(w.called, s)
	}
	s.rank.calls, s.rank.time = s.rank.calls+1, s.rank.time+s.function.Extend(v.Start, v.Start+time)
	w.busy += w.inAny.Extend(v.Start, v.Start+time)
	s.shortest, s.longest = min(s.shortest, time), max(s.longest, time)
	s.used = s.used.join(period{v.Start, v.End})
	for i := range v.Ops {
		s.rank.bytes += v.Ops[i].Bytes
	}
}

func (w *usageWriter) addWait(wait *waits.Wait) {
	s := w.site(wait.In)
	t := &s.waits[wait.Kind]
	s.rank.lost, t.count, t.lost = s.rank.lost+wait.Length(), t.count+1, t.lost+wait.Length()
	if wait.Length() > t.longest.Length() {
		t.longest = *wait
	}
}

// endRank returns the sums of the rank whose calls and waits have been added.
func (w *usageWriter) endRank(rank int) (all tally) {
	for _, s := range w.called {
		all.add(s.rank)
		s.add(s.rank)
		s.slowest.add(RankUsage{rank, s.rank.usage()})
		s.callers, s.least, s.rank, *s.function = s.callers+1, min(s.least, s.rank.time), tally{}, 0
	}
	all.time = w.busy
	w.called, w.inAny, w.busy = w.called[:0], 0, 0
	return all
}

// take returns the tallies of a block, and starts afresh.
func (w *usageWriter) take() (sites []siteTally) {
	for _, s := range w.sites {
		s.byRank = s.slowest.list()
		sites = append(sites, s.siteTally)
	}
	*w = *emptyUsageWriter(w.listed)
	return sites
}

func (a *analysis) locate(p waits.Place) Location {
	site := a.run.Sites[p.Site]
	return Location{a.run.Functions[p.Function], site.Place(), site.Function, p}
}

func (a *analysis) siteProfiles() []SiteProfile {
	sites, index := []SiteProfile{}, map[waits.Place]int{}
	var slowest []*best[RankUsage]
	for _, block := range a.blocks {
		for _, t := range block.sites {
			i, known := index[t.place]
			if !known {
				i, index[t.place] = len(sites), len(sites)
				sites = append(sites, SiteProfile{Location: a.locate(t.place), Shortest: math.Inf(1), Least: math.Inf(1)})
				slowest = append(slowest, newBest(listedAtSites(a.run.Ranks), mostTimeFirst))
			}
			s := &sites[i]
			s.add(t.usage())
			s.Shortest, s.Longest = min(s.Shortest, trace.Seconds(t.shortest)), max(s.Longest, trace.Seconds(t.longest))
			s.Callers, s.Least = s.Callers+t.callers, min(s.Least, trace.Seconds(t.least))
			for _, u := range t.byRank {
				slowest[i].add(u)
			}
		}
	}
	for i := range sites {
		sites[i].ByRank = slowest[i].list()
	}
	slices.SortFunc(sites, func(x, y SiteProfile) int {
		return cmp.Or(cmp.Compare(y.Seconds, x.Seconds), a.run.Compare(x.Place, y.Place))
	})
	return sites
}

func functionProfiles(sites []SiteProfile) []FunctionProfile {
	functions, index := []FunctionProfile{}, map[string]int{}
	for _, s := range sites {
		if _, known := index[s.Function]; !known {
			index[s.Function], functions = len(functions), append(functions, FunctionProfile{Function: s.Function})
		}
		functions[index[s.Function]].add(s.Usage)
	}
	slices.SortStableFunc(functions, func(x, y FunctionProfile) int { return cmp.Compare(y.Seconds, x.Seconds) })
	return functions
}

// rankProfiles takes, by rank, the waiting caused and the time on the critical path.
func (a *analysis) rankProfiles(caused, onPath []float64) []RankProfile {
	listed := newBest(MostListed, func(x, y int) int { return cmp.Or(cmp.Compare(caused[y], caused[x]), x-y) })
	for rank := range a.ranks {
		listed.add(rank)
	}
	profiles, size := []RankProfile{}, waits.BlocksOf(a.run.Ranks).Size
	for _, rank := range slices.Sorted(slices.Values(listed.list())) {
		totals, calls := &a.ranks[rank], a.blocks[rank/size].ranks[rank%size]
		profiles = append(profiles, RankProfile{rank, totals.host, calls.usage(), trace.Seconds(totals.Work), caused[rank] / 1e9, onPath[rank] / 1e9})
	}
	return profiles
}
