// Package report explains a trace: where the time went, who caused the waiting, and which pattern each phase has.
//
// A [Team] makes two passes over the calls, block by block, and [Conduct] draws the conclusions. Costs and causes come
// from the wait states of package waits. Patterns and late ranks are judged by work, the time between a rank's calls,
// because waiting swells on a busy machine, while work stays with the rank that has too much of it.
package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/waits"
	"github.com/oriel-hpc/oriel/trace/work"
)

// mostLinks is how many waits outside meetings are traced back. Each takes about 50 bytes.
const mostLinks = 1 << 25

// Analyze reports on t, on all cores.
func Analyze(t *trace.Trace) Report {
	r, _ := AnalyzeContext(context.Background(), t) // only the context can fail
	return r
}

// AnalyzeContext is Analyze, unless ctx ends first.
func AnalyzeContext(ctx context.Context, t *trace.Trace) (Report, error) {
	return Conduct(ctx, t, &alone{Share: NewShare(t, 0, waits.BlocksOf(t.Ranks).Len(), runtime.GOMAXPROCS(0))})
}

// Detail returns the messages that have an end among the ranks [first, end), in the order of their sending, and
// those ranks' waits, by rank and time. t must be the whole trace that r is about.
func (r *Report) Detail(t *trace.Trace, first, end int) ([]waits.Message, []waits.Wait) {
	return waits.NewRun(t).Inspect(first, end, r.arrivals)
}

// An analysis is what the passes over a trace have found.
type analysis struct {
	ctx    context.Context
	run    *waits.Run
	ranks  []rankTotals
	plan   Plan
	sample *sample
	blocks []measuredBlock
	graph  *waits.Graph
}

// Conduct reports on a trace whose calls a team has. t need have no streams. The report is the same for any team.
func Conduct(ctx context.Context, t *trace.Trace, team Team) (Report, error) {
	a := &analysis{ctx: ctx, run: waits.NewRun(t)}
	if err := a.post(team); err != nil {
		return Report{}, err
	}
	if err := a.measure(team); err != nil {
		return Report{}, err
	}
	r := Report{
		Ranks: t.Ranks, Seconds: trace.Seconds(t.Duration), Synthetic: t.Synthetic, CriticalPath: []RankTime{}, Chains: []Chain{},
		Problems: a.problems(), Notes: append([]string{}, t.Notes...), arrivals: &a.plan.arrivals,
	}
	r.Unfinished, r.Notes = a.unfinished(), append(r.Notes, a.noteOnPolling()...)
	r.Incomplete = len(r.Problems) > 0
	a.explain(&r)
	return r, ctx.Err()
}

// post makes the first pass. If that shows work that runs until deadlines, it is made again with their true lengths.
func (a *analysis) post(team Team) error {
	posted, err := team.Post(a.ctx, nil)
	if err != nil {
		return err
	}
	var contention work.Contention
	for _, p := range posted {
		for i := range p.ranks {
			contention.Waited, contention.Overruns = contention.Waited+p.ranks[i].Waited, contention.Overruns+p.ranks[i].Overruns
		}
	}
	if contention.SuggestsDeadlines(a.run.Ranks) {
		all, err := team.Bursts(a.ctx)
		if err != nil {
			return err
		}
		a.plan.deadlines = work.FindDeadlines(all)
		if posted, err = team.Post(a.ctx, a.plan.deadlines); err != nil {
			return err
		}
	}
	a.ranks, a.plan.arrivals = posted[0].ranks, posted[0].arrivals
	for _, p := range posted[1:] {
		a.ranks = append(a.ranks, p.ranks...)
		a.plan.arrivals.Join(&p.arrivals)
	}
	a.plan.arrivals.Seal()
	return nil
}

func (a *analysis) measure(team Team) error {
	calls := int64(1)
	for i := range a.ranks {
		calls += a.ranks[i].Calls
	}
	a.sample = chooseSample(a.run, a.ranks)
	a.plan.bins, a.plan.sample, a.plan.linkShare = a.sample.binning, a.sample.ranks, mostLinks/float64(calls)
	measured, err := team.Measure(a.ctx, &a.plan)
	if err != nil {
		return err
	}
	a.blocks = measured[0].blocks
	for _, m := range measured[1:] {
		a.blocks = append(a.blocks, m.blocks...)
		measured[0].meetings.Join(&m.meetings)
	}
	var cells [][]cell
	var links []waits.Links
	for i := range a.blocks {
		b := &a.blocks[i]
		cells, links = append(cells, b.cells...), append(links, b.links)
		b.cells, b.links = nil, waits.Links{}
	}
	a.sample.fill(cells)
	a.sample.stageEnds = a.stageEnds()
	a.graph = waits.NewGraph(a.run, links, &measured[0].meetings, &a.plan.arrivals)
	return nil
}

// problems adds to the trace's own the loss that a file may not state: ranks of an MPI program that have no calls.
func (a *analysis) problems() []string {
	var silent []int
	for rank := range a.ranks {
		if !a.ranks[rank].Active {
			silent = append(silent, rank)
		}
	}
	if len(a.run.Problems) == 0 && len(silent) > 0 && !a.run.OfTasks {
		return []string{trace.NameRanks(silent) + ": all calls are missing"}
	}
	return append([]string{}, a.run.Problems...)
}

// unfinished lists the calls that never returned, by location.
func (a *analysis) unfinished() []Unfinished {
	list, index := []Unfinished{}, map[waits.Place]int{}
	for rank := range a.ranks {
		r := &a.ranks[rank]
		if r.Blocked == 0 {
			continue
		}
		if _, known := index[r.BlockedIn]; !known {
			index[r.BlockedIn], list = len(list), append(list, Unfinished{Location: a.locate(r.BlockedIn)})
		}
		u := &list[index[r.BlockedIn]]
		if u.Count, u.Seconds = u.Count+1, u.Seconds+trace.Seconds(r.Blocked); len(u.Ranks) < MostListed {
			u.Ranks = append(u.Ranks, rank)
		}
	}
	slices.SortStableFunc(list, func(x, y Unfinished) int { return cmp.Compare(y.Seconds, x.Seconds) })
	return list
}

// noteOnPolling warns of rests between polls, since a trace cannot tell a busy loop from work, and only a recording tells of sleep.
func (a *analysis) noteOnPolling() []string {
	var rests, all float64
	for i := range a.ranks {
		rests, all = rests+float64(a.ranks[i].BetweenPolls), all+float64(a.ranks[i].Work)
	}
	if rests <= 0.1*all {
		return nil
	}
	return []string{fmt.Sprintf("%s between polls in vain count as work, also on the critical path; "+
		"if the ranks only pass the time there, that is more waiting than the report shows", trace.FormatTime(rests))}
}

func (a *analysis) explain(r *Report) {
	var rows []waits.Row
	r.Waits, rows = a.waitRows()
	for _, w := range r.Waits {
		r.Lost += w.Lost
	}
	var onPath []float64
	var aside sync.WaitGroup
	aside.Go(func() { a.findCauses(r.Waits, rows) })
	aside.Go(func() { onPath = a.followPath(r) })
	if untraced := a.graph.Untraced() / 1e9; untraced > 0.01*r.Lost {
		r.Notes = append(r.Notes, fmt.Sprintf("there are too many waits to trace them all back: the shortest, %.0f%% of the time lost, "+
			"are laid on the ranks waited for, and the critical path passes over them", 100*untraced/r.Lost))
	}
	if a.sample.stride > 1 {
		r.Notes = append(r.Notes, fmt.Sprintf("patterns are judged by one rank in %d, and those with most work; costs and causes count all", a.sample.stride))
	}
	caused, delays := a.findDelays(r.Lost * 1e9)
	var phases []*span
	phases, r.Preempted = a.sample.phases()
	charges := a.chargePhases(phases, delays)
	a.addPhases(r, charges)
	r.Delays = notableDelays(charges)
	sites := a.siteProfiles()
	aside.Wait()
	r.Profile = Profile{sites, functionProfiles(sites), a.rankProfiles(caused, onPath)}
}

func (a *analysis) addPhases(r *Report, charges []charge) {
	r.Phases, r.LateRanks = []Phase{}, []int{}
	byRank, unmatched := map[int]Late{}, 0.0
	for i := range charges {
		c := &charges[i]
		lateRanks, toLate := []int{}, 0.0
		for _, late := range c.late() {
			lateRanks, toLate = append(lateRanks, late.Rank), toLate+late.Lost
			byRank[late.Rank] = Late{late.Rank, a.ranks[late.Rank].host, byRank[late.Rank].ExtraWork + late.ExtraWork, byRank[late.Rank].Lost + late.Lost}
		}
		if r.Incomplete && c.pattern == Balanced {
			c.reason = "as far as this incomplete trace shows, " + c.reason
		}
		lost := a.lostIn(c.span, i == len(charges)-1)
		if !a.run.IsMatched() && toLate > lost { // the work shows more waiting than the matching can
			lost, unmatched = toLate, unmatched+toLate-lost
		}
		r.Phases = append(r.Phases, Phase{trace.Seconds(c.from), trace.Seconds(c.to), c.pattern, c.reason, c.waitingShare(), lost, lateRanks})
	}
	// MPI_Init and MPI_Finalize belong to no pattern, and go with their neighbours. A deadlock or a lost stretch does not.
	if len(r.Phases) > 0 {
		if r.Phases[0].Start = 0; !a.sample.endsEarly {
			r.Phases[len(r.Phases)-1].End = r.Seconds
		}
	}
	r.Lost, r.Late = r.Lost+unmatched, slices.AppendSeq([]Late{}, maps.Values(byRank))
	slices.SortFunc(r.Late, worstFirst)
	for _, late := range r.Late {
		r.LateRanks = append(r.LateRanks, late.Rank)
	}
}

// lostIn sums the waits that end in a phase.
func (a *analysis) lostIn(s *span, isLast bool) (lost float64) {
	first, end := s.bin(s.from), s.bin(s.to)
	if isLast {
		end = s.count()
	}
	for _, b := range a.blocks {
		for _, time := range b.lostByBin[first:end] {
			lost += trace.Seconds(time)
		}
	}
	return lost
}
