package report

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/waits"
)

// followPath walks the critical path, fills in what r says of it, and returns each rank's time on it.
func (a *analysis) followPath(r *Report) (onPath []float64) {
	const mostSegments = 1 << 21
	onPath, last := make([]float64, a.run.Ranks), trace.None
	for rank := range a.ranks {
		if a.ranks[rank].Active && (last == trace.None || a.ranks[rank].Ended > a.ranks[last].Ended) {
			last = rank
		}
	}
	if last == trace.None || a.run.OfTasks {
		return onPath
	}
	chains := chainFinder{holds: make([]bool, a.run.Ranks), found: map[string]*Chain{}}
	for hop := range a.graph.CriticalPath(last, a.ranks[last].Ended, func(rank int) int64 { return a.ranks[rank].Began }) {
		onPath[hop.Rank] += float64(hop.To - hop.From)
		chains.add(hop)
		if n := len(r.Path); n > 0 && r.Path[n-1].Rank == hop.Rank && r.Path[n-1].From == hop.To {
			r.Path[n-1].From = hop.From
		} else if hop.To-hop.From > a.run.Duration/mostSegments {
			r.Path = append(r.Path, hop.Segment)
		}
	}
	slices.Reverse(r.Path)
	longest := newBest(MostListed, largestFirst)
	for rank, time := range onPath {
		if time > 0 {
			longest.add(RankTime{rank, time / 1e9})
			r.PathSeconds += time / 1e9
		}
	}
	r.CriticalPath, r.Chains = append(r.CriticalPath, longest.list()...), chains.costliest()
	return onPath
}

// A chainFinder cuts the critical path into chains, going backwards. One ends where all ranks meet, or where a rank comes again.
type chainFinder struct {
	open    Chain             // with its ranks from the last to the first
	longest int64             // of its segments
	holds   []bool            // by rank: it is in open
	found   map[string]*Chain // by their ranks
}

func (f *chainFinder) add(hop waits.Hop) {
	if f.holds[hop.Rank] {
		f.close()
	}
	c := &f.open
	if len(c.Ranks) == 0 {
		c.End = trace.Seconds(hop.To)
	}
	c.Ranks, c.Start, c.Lost, f.holds[hop.Rank] = append(c.Ranks, hop.Rank), trace.Seconds(hop.From), c.Lost+trace.Seconds(hop.Waited), true
	if f.longest = max(f.longest, hop.To-hop.From); hop.Waited == 0 {
		f.close()
	}
}

func (f *chainFinder) close() {
	const leastRanks, mostKinds = 3, 1 << 16
	c, longest := f.open, trace.Seconds(f.longest)
	f.open, f.longest = Chain{Ranks: c.Ranks[:0]}, 0
	for _, rank := range c.Ranks {
		f.holds[rank] = false
	}
	// Where one rank has nearly all of the time, the others only begin and end its stretch.
	if c.Length = len(c.Ranks); c.Length < leastRanks || longest > 0.9*(c.End-c.Start) {
		return
	}
	slices.Reverse(c.Ranks)
	c.Ranks = c.Ranks[:min(c.Length, MostListed)]
	key := string(binary.AppendUvarint(slices.Clip(slicex.View[byte](c.Ranks)), uint64(c.Length)))
	if later := f.found[key]; later != nil {
		later.Start, later.Count, later.Lost = c.Start, later.Count+1, later.Lost+c.Lost
	} else if len(f.found) < mostKinds {
		kept := c
		kept.Ranks, kept.Count = slices.Clone(c.Ranks), 1
		f.found[key] = &kept
	}
}

func (f *chainFinder) costliest() []Chain {
	const most = 16
	chains := newBest(most, func(a, b Chain) int { return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(a.Start, b.Start)) })
	for c := range maps.Values(f.found) {
		chains.add(*c)
	}
	return append([]Chain{}, chains.list()...)
}
