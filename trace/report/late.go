package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/waits"
	"github.com/oriel-hpc/oriel/trace/work"
)

// A delay is a stretch in which a rank worked on, markedly longer than those that waited for it.
type delay struct {
	rank     int
	from, to int64
	cost     float64
}

// A charge is the waiting that ends in one phase.
type charge struct {
	*span
	suspects   map[int32]bool
	toSuspects float64
	delays     []delay
}

// findDelays traces all waits back at once. It returns the waiting that each rank caused and the delays, and gives
// the sample the cost of those by bin.
func (a *analysis) findDelays(lost float64) (caused []float64, delays []delay) {
	const mostDelays = 1 << 21
	caused, a.sample.outworked = make([]float64, a.run.Ranks), make([]float64, a.sample.count())
	a.graph.NewTracer().Trace(everyRow, func(b *waits.Blame) {
		if caused[b.Rank] += b.Cost; b.ExtraCost > 0 {
			a.sample.outworked[a.sample.bin(b.Time)] += b.ExtraCost
		}
		if b.ExtraWork >= work.ShortestBurst && b.ExtraCost > lost/mostDelays {
			delays = append(delays, delay{int(b.Rank), b.Time - int64(b.ExtraWork), b.Time, b.ExtraCost})
		}
	})
	return caused, joinDelays(delays)
}

func everyRow(waits.Row) bool { return true }

// chargePhases gives each phase its delays, and the waiting that leads back to its suspects.
func (a *analysis) chargePhases(phases []*span, delays []delay) []charge {
	if len(phases) == 0 {
		return nil
	}
	charges, anySuspect := make([]charge, len(phases)), false
	at := func(time int64) *charge {
		return &charges[sort.Search(len(phases)-1, func(i int) bool { return phases[i].to > time })]
	}
	for i, s := range phases {
		charges[i] = charge{span: s, suspects: map[int32]bool{}}
		for _, rank := range s.where(func(i int) bool { return s.suspect[i] }) {
			charges[i].suspects[int32(rank)], anySuspect = true, true
		}
	}
	for _, d := range delays {
		c := at(d.to)
		c.delays = append(c.delays, d)
	}
	if anySuspect {
		a.graph.NewTracer().Trace(everyRow, func(b *waits.Blame) {
			// A group that has finished its own job is not held up by the other.
			c := at(b.Time)
			if b.Time >= 0 && c.suspects[b.Rank] && (c.pattern != Groups || !a.run.IsFinalize(trace.Call{Function: b.In.Function})) {
				c.toSuspects += b.Cost
			}
		})
	}
	return charges
}

// joinDelays makes one of the delays that several ranks saw, and sorts all by rank and time.
func joinDelays(delays []delay) []delay {
	slices.SortFunc(delays, func(a, b delay) int {
		if a.rank != b.rank {
			return a.rank - b.rank
		}
		return cmp.Compare(a.from, b.from)
	})
	joined := delays[:0]
	for _, d := range delays {
		if n := len(joined) - 1; n >= 0 && joined[n].rank == d.rank && joined[n].to >= d.from {
			joined[n].to, joined[n].cost = max(joined[n].to, d.to), joined[n].cost+d.cost
		} else {
			joined = append(joined, d)
		}
	}
	return joined
}

// late returns the phase's late ranks, worst first.
func (c *charge) late() []Late {
	var late []Late
	if len(c.suspects) > 0 {
		late = c.overworked()
	} else if c.pattern != Serial {
		late = c.oftenLast()
	}
	slices.SortFunc(late, worstFirst)
	return late
}

// A record sums up a rank's delays in a phase.
type record struct {
	extra, cost float64
	variance    float64 // of the cost, if delays fall on ranks at random
	blocks      map[int]bool
}

// records returns them by rank, and the cost of all.
func (c *charge) records() (records map[int]record, all float64) {
	records = map[int]record{}
	for _, d := range c.delays {
		r := records[d.rank]
		if r.blocks == nil {
			r.blocks = map[int]bool{}
		}
		r.blocks[sort.Search(len(c.blocks)-1, func(i int) bool { return c.blocks[i].to >= d.to })] = true
		records[d.rank], all = record{r.extra + float64(d.to-d.from), r.cost + d.cost, r.variance + d.cost*d.cost, r.blocks}, all+d.cost
	}
	return records, all
}

// overworked shares out what the suspects cost by their excess of work. Only the last to arrive is ever waited for,
// but without it the next would be.
func (c *charge) overworked() (late []Late) {
	excess, idle, usual := make([]float64, len(c.ranks)), 0.0, 0.0
	records, _ := c.records()
	atSynchronizations, explained := make([]float64, len(c.ranks)), 0.0
	for i, e := range c.excess {
		if c.suspect[i] {
			excess[i], atSynchronizations[i], explained = e, max(e, records[c.ranks[i]].extra), explained+records[c.ranks[i]].cost
		} else {
			idle += c.duration() - float64(c.total[i].outside)
			usual += e / float64(len(c.ranks)-len(c.suspects))
		}
	}
	// The others can gain no more than the difference in work. Any more waiting is a busy machine's doing.
	gain := (floats.Max(excess) - usual) * float64(c.run.Ranks-len(c.suspects))
	if explained > gain { // what a rank has less in one kernel does not make up for what it has more in another
		gain, excess = explained, atSynchronizations
	}
	lost := min(c.toSuspects, gain)
	if !c.run.IsMatched() {
		lost = min(idle*float64(c.stride), gain)
	}
	const leastOfIdle = 0.03 // where nearly all the time is lost to something else, a little more work explains nothing
	if lost < floats.Max(excess)/4 || !c.contended() && lost < leastOfIdle*idle*float64(c.stride) {
		return nil
	}
	all := floats.Sum(excess)
	for i, e := range excess {
		if e > 0 {
			late = append(late, Late{Rank: c.ranks[i], ExtraWork: e / 1e9, Lost: lost * e / all / 1e9})
		}
	}
	return late
}

// oftenLast finds ranks whose work is no more than the others' in all, but markedly more at many synchronizations.
func (c *charge) oftenLast() (late []Late) {
	const leastBlocks, mostOthers, byChance = 3, 0.6, 2.5
	records, all := c.records()
	others, least := float64(c.run.Ranks-1), c.leastExcess(float64(len(c.blocks)))
	for _, rank := range slices.Sorted(maps.Keys(records)) {
		r := records[rank]
		again := len(r.blocks) >= max(leastBlocks, len(c.blocks)*2/3)
		standsOut := r.cost-(all-r.cost)/others > max(byChance*math.Sqrt(r.variance), r.cost/2)
		if again && standsOut && r.extra > least && r.cost >= mostOthers*others*r.extra {
			late = append(late, Late{Rank: rank, ExtraWork: r.extra / 1e9, Lost: min(r.cost, others*r.extra) / 1e9})
		}
	}
	if late != nil && c.pattern == Balanced {
		c.conclude(Irregular, "again and again the others wait for the work of rank %d", late[0].Rank)
	}
	return late
}

// notableDelays leaves out the noise of a balanced phase, but for real stalls.
func notableDelays(charges []charge) []Delay {
	const leastStall, leastStallShare = 20e6, 0.02
	costliest := newBest(MostListed, func(a, b delay) int {
		return cmp.Or(cmp.Compare(b.cost, a.cost), cmp.Compare(a.from, b.from), a.rank-b.rank)
	})
	for _, c := range charges {
		for _, d := range c.delays {
			if c.pattern != Balanced || float64(d.to-d.from) > max(leastStall, leastStallShare*c.duration()) {
				costliest.add(d)
			}
		}
	}
	delays := []Delay{}
	for _, d := range costliest.list() {
		delays = append(delays, Delay{Moment{d.rank, trace.Seconds(d.from), trace.Seconds(d.to)}, d.cost / 1e9})
	}
	slices.SortStableFunc(delays, func(a, b Delay) int { return cmp.Compare(a.Start, b.Start) })
	return delays
}

func worstFirst(a, b Late) int {
	return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(a.Rank, b.Rank))
}
