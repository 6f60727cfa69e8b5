package report

import (
	"cmp"
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/trace/waits"
)

// A period is the times from the first call at a place to the end of the last.
type period struct{ from, to int64 }

func (p period) join(other period) period {
	return period{min(p.from, other.from), max(p.to, other.to)}
}

// stageEnds returns the times at which the program moves on for good: it never again calls from a place that it has used.
// Patterns are first sought within each stage, so that the end of one loop is not judged with the start of the next.
func (a *analysis) stageEnds() (ends []int64) {
	byPlace := map[waits.Place]period{}
	for _, block := range a.blocks {
		for _, site := range block.sites {
			byPlace[site.place] = site.used.join(cmp.Or(byPlace[site.place], site.used))
		}
	}
	// Some ranks move on a little before the others.
	slack := (a.sample.to - a.sample.from) / 50
	var periods []period
	for _, p := range byPlace {
		if p.to-p.from > 2*slack {
			periods = append(periods, p)
		}
	}
	slices.SortFunc(periods, func(a, b period) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	end := int64(0)
	for i, p := range periods {
		if i > 0 && p.from >= end-slack {
			ends = append(ends, end)
		}
		end = max(end, p.to)
	}
	return ends
}

// stages cuts the rounds at the ends of stages that have enough of them to be judged.
func (p *sample) stages(rounds []round) (stages []segment) {
	first := 0
	for _, time := range p.stageEnds {
		end := sort.Search(len(rounds), func(i int) bool { return rounds[i].from+rounds[i].to > 2*time })
		if end-first >= leastRounds && len(rounds)-end >= leastRounds {
			stages, first = append(stages, segment{first: first, end: end}), end
		}
	}
	return append(stages, segment{first: first, end: len(rounds)})
}

// joinStragglers adds a segment to the one before if some ranks have finished there, and only sit it out.
func joinStragglers(segments []segment, rounds []round) []segment {
	calls := func(s segment, index int) (sum float32) {
		for _, r := range rounds[s.first:s.end] {
			sum += r.cells[index].calls
		}
		return sum
	}
	for i := 1; i < len(segments); i++ {
		finished, busy := false, false
		for index := range rounds[0].cells {
			now := calls(segments[i], index)
			finished, busy = finished || now <= 2 && calls(segments[i-1], index) >= leastRounds, busy || now >= leastRounds
		}
		if finished && busy {
			segments[i-1].end = segments[i].end
			segments = slices.Delete(segments, i, i+1)
			i--
		}
	}
	return segments
}
