package report

import (
	"cmp"
	"maps"
	"runtime"
	"slices"

	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/waits"
)

// waitRows sums up the waits by kind and location, worst first, without their causes.
func (a *analysis) waitRows() (list []Wait, rows []waits.Row) {
	sums := map[waits.Row]*Wait{}
	for _, block := range a.blocks {
		for _, site := range block.sites {
			for kind, t := range site.waits {
				if t.count == 0 {
					continue
				}
				row := waits.Row{In: site.place, Kind: waits.Kind(kind)}
				if sums[row] == nil {
					sums[row] = &Wait{Kind: row.Kind.String(), Location: a.locate(row.In), Longest: Moment{Rank: trace.None}}
				}
				w, longest := sums[row], Moment{int(t.longest.Rank), trace.Seconds(t.longest.From), trace.Seconds(t.longest.To)}
				if w.Count, w.Lost = w.Count+t.count, w.Lost+trace.Seconds(t.lost); longest.End-longest.Start >= w.Longest.End-w.Longest.Start {
					w.Longest = longest
				}
			}
		}
	}
	rows = slices.SortedFunc(maps.Keys(sums), func(x, y waits.Row) int {
		return cmp.Or(cmp.Compare(sums[y].Lost, sums[x].Lost), a.run.Compare(x.In, y.In), cmp.Compare(x.Kind, y.Kind))
	})
	list = make([]Wait, len(rows))
	for i, row := range rows {
		list[i] = *sums[row]
	}
	return list, rows
}

// findCauses traces each row back by itself. That takes a walk over the graph for each, so where that is very
// large, the least rows name the ranks that they waited for.
func (a *analysis) findCauses(list []Wait, rows []waits.Row) {
	const mostSteps, mostLarge, leastOfWorst = 1 << 26, 12, 0.01
	traced := min(len(rows), mostSteps/max(a.graph.Size(), 1))
	for traced < min(len(rows), mostLarge) && list[traced].Lost >= leastOfWorst*list[0].Lost {
		traced++
	}
	threads := min(traced, runtime.GOMAXPROCS(0), 8) // each needs a number for every link
	parallel.Each(threads, func(thread int) {
		tracer, sum := a.graph.NewTracer(), causeSum{byRank: make([]float64, a.run.Ranks)}
		for i := thread; i < traced && a.ctx.Err() == nil; i += threads {
			tracer.Trace(func(row waits.Row) bool { return row == rows[i] }, sum.add)
			sum.take(a, &list[i])
		}
	})
	if traced < len(rows) {
		a.nameAwaited(list[traced:], rows[traced:])
	}
}

func (a *analysis) nameAwaited(list []Wait, rows []waits.Row) {
	type key struct {
		waits.Route
		rank int32
	}
	blames, index := map[waits.Row][]waits.Blame{}, map[key]int{}
	for _, row := range rows {
		blames[row] = nil
	}
	a.graph.EachDirect(func(row waits.Row) bool { _, wanted := blames[row]; return wanted }, func(b *waits.Blame) {
		if i, known := index[key{b.Route, b.Rank}]; known {
			blames[b.Row][i].Cost += b.Cost
		} else {
			index[key{b.Route, b.Rank}], blames[b.Row] = len(blames[b.Row]), append(blames[b.Row], *b)
		}
	})
	sum := causeSum{byRank: make([]float64, a.run.Ranks)}
	for i, row := range rows {
		for _, b := range blames[row] {
			sum.add(&b)
		}
		sum.take(a, &list[i])
	}
}

// A causeSum adds up the blames for one row.
type causeSum struct {
	byRank   []float64
	ranks    []int // that have some
	byPlace  map[waits.Place]*float64
	place    waits.Place // the latest
	atPlace  *float64
	indirect float64
}

func (s *causeSum) add(b *waits.Blame) {
	if s.byRank[b.Rank] == 0 {
		s.ranks = append(s.ranks, int(b.Rank))
	}
	if s.atPlace == nil || s.place != b.CauseIn {
		if s.byPlace == nil {
			s.byPlace = map[waits.Place]*float64{}
		}
		if s.byPlace[b.CauseIn] == nil {
			s.byPlace[b.CauseIn] = new(float64)
		}
		s.place, s.atPlace = b.CauseIn, s.byPlace[b.CauseIn]
	}
	s.byRank[b.Rank], *s.atPlace, s.indirect = s.byRank[b.Rank]+b.Cost, *s.atPlace+b.Cost, s.indirect+b.Indirect
}

// take gives a row its causes, and starts afresh.
func (s *causeSum) take(a *analysis, w *Wait) {
	const mostCauses, leastOfWorst = 32, 0.05
	worst := newBest(mostCauses, largestFirst)
	for _, rank := range s.ranks {
		worst.add(RankTime{rank, s.byRank[rank] / 1e9})
		s.byRank[rank] = 0
	}
	w.CausedBy, w.Causes, w.Indirect = []int{}, []RankTime{}, s.indirect/1e9
	for _, cause := range worst.list() {
		if len(w.Causes) == 0 || cause.Seconds >= leastOfWorst*w.Causes[0].Seconds {
			w.CausedBy, w.Causes = append(w.CausedBy, cause.Rank), append(w.Causes, cause)
		}
	}
	if len(s.byPlace) > 0 {
		w.Before = a.locate(slices.MinFunc(slices.Collect(maps.Keys(s.byPlace)), func(x, y waits.Place) int {
			return cmp.Or(cmp.Compare(*s.byPlace[y], *s.byPlace[x]), a.run.Compare(x, y))
		}))
	}
	*s = causeSum{byRank: s.byRank, ranks: s.ranks[:0]}
}

func largestFirst(a, b RankTime) int { return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), a.Rank-b.Rank) }
