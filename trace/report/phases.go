package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/oriel-hpc/oriel/internal/parallel"
)

// A round is a stretch in which every rank makes a call: about one iteration, and never part of one.
// Within less than that, a balanced program looks lopsided.
type round struct {
	from, to  int64
	cells     []cell
	outworked float64 // the mean rank's waiting that leads back to markedly longer work
}

func (r *round) duration() float64 { return float64(max(r.to-r.from, 1)) }

func (r *round) extend(next round) {
	r.to, r.outworked = next.to, r.outworked+next.outworked
	for i := range r.cells {
		r.cells[i].add(&next.cells[i])
	}
}

func (r *round) work() (sum float64) {
	for i := range r.cells {
		sum += float64(r.cells[i].work)
	}
	return sum
}

// rounds joins the sample's bins, and uses them up.
func (p *sample) rounds() []round {
	// Ranks that sit out must not stop the count for the others.
	const patience = 6
	var rounds []round
	activeBins, open := make([]int, len(p.ranks)), false
	for i, cells := range p.bins {
		waiting, busy := 0, 0
		for index := range cells {
			if cells[index].calls > 0 {
				activeBins[index]++
			}
			if activeBins[index] == 0 {
				waiting++
			} else if activeBins[index] >= patience {
				busy++
			}
		}
		from := p.from + int64(i)*p.width
		if bin := (round{from, min(from+p.width, p.to), cells, p.outworked[i] / float64(p.run.Ranks)}); open {
			rounds[len(rounds)-1].extend(bin)
		} else {
			rounds = append(rounds, bin)
		}
		if open = waiting > 0 && 2*busy < len(cells); !open {
			clear(activeBins)
		}
	}
	return joinTails(rounds)
}

// joinTails adds a round of hardly any work to the one before, whose closing calls it holds.
func joinTails(rounds []round) []round {
	var joined []round
	mayGrow := false
	for _, r := range rounds {
		if mayGrow && r.work() < joined[len(joined)-1].work()/8 {
			joined[len(joined)-1].extend(r)
			mayGrow = false
		} else {
			joined, mayGrow = append(joined, r), true
		}
	}
	return joined
}

// A segment is the rounds [first, end), which were all given one label.
type segment struct {
	first, end int
	label      label
}

// phases judges the sample, and uses it up. It also returns the share of the work that was spent waiting for a core.
func (p *sample) phases() (phases []*span, preempted float64) {
	if len(p.ranks) == 0 {
		return nil, 0
	}
	rounds := p.rounds()
	whole := newSpan(p, rounds)
	p.whole = whole.total
	return findPhases(p, rounds), whole.preemptedShare()
}

// leastRounds is how many a pattern needs to be believed.
const leastRounds = 5

// labelRounds labels each of a stage's rounds, or each few if there are many, by its neighbourhood.
func labelRounds(p *sample, rounds []round, stage segment) []segment {
	const reach, mostLabels = 2, 256
	stride := (len(rounds) + mostLabels - 1) / mostLabels
	segments := make([]segment, (stage.end-stage.first+stride-1)/stride)
	parallel.Each(len(segments), func(i int) {
		first, end := stage.first+i*stride, min(stage.first+(i+1)*stride, stage.end)
		middle := (first + end - 1) / 2
		segments[i] = segment{first, end, judge(p, rounds[max(middle-reach, stage.first):min(middle+reach+1, stage.end)]).label}
	})
	return joinAlike(segments)
}

// findPhases folds runs of labels too short to trust into their neighbours, and then judges each remaining run as a whole.
func findPhases(p *sample, rounds []round) []*span {
	var segments []segment
	for _, stage := range p.stages(rounds) {
		segments = append(segments, joinStragglers(foldShort(labelRounds(p, rounds, stage), rounds), rounds)...)
	}
	segments = foldShort(segments, rounds)
	for {
		spans := make([]*span, len(segments))
		for i, s := range segments {
			spans[i] = judge(p, rounds[s.first:s.end])
			segments[i].label = spans[i].label
		}
		for i, s := range spans {
			for _, neighbour := range spans[max(i-1, 0):min(i+2, len(spans))] {
				vague := s.pattern == Irregular || s.pattern == neighbour.pattern || s.pattern == Groups && neighbour.cancels
				if (s.pattern == Balanced || s.culprit == 0 && vague) && s.resembles(neighbour) || s.isStreakIn(neighbour) {
					segments[i].label = neighbour.label
				}
			}
			if i > 0 && s.hasLoadsOf(spans[i-1]) {
				segments[i].label = segments[i-1].label
			}
		}
		if segments = joinLoops(joinAlike(segments)); len(segments) == len(spans) {
			return spans
		}
	}
}

// resembles tells whether s has much of the uneven work that other is proven to have. A span that
// is too short or noisy to prove it is then no phase of its own.
func (s *span) resembles(other *span) bool {
	if other.cancels {
		return !slices.Contains(s.suspect, true) && s.outworked/s.sum(net) > other.outworked/other.sum(net)/3
	}
	if floats.Norm(other.excess, math.Inf(1)) <= other.tolerance {
		return false
	}
	return floats.Dot(aboveTypical(column(s.total, net)), other.excess)/s.sum(net) > 0.5*floats.Dot(other.excess, other.excess)/other.sum(net)
}

// isStreakIn tells whether a span's uneven work is no more than chance gives now and then, where work varies as it does
// beside the span. The span's own scatter cannot tell, since the span was picked out for being steady.
func (s *span) isStreakIn(other *span) bool {
	most := floats.Norm(s.excess, math.Inf(1))
	if !other.cancels || s.pattern == Serial || most <= s.tolerance || len(s.rounds) >= len(other.rounds) {
		return false
	}
	variance := 0.0
	for _, r := range other.rounds {
		variance += stat.Variance(column(r.cells, net), nil)
	}
	variance *= float64(len(s.rounds)) / float64(len(other.rounds))
	tries := float64(len(s.ranks) * (len(s.rounds) + len(other.rounds)))
	return most < (math.Sqrt(2*math.Log(tries))+1)*math.Sqrt(variance)
}

// hasLoadsOf tells whether two spans have about the same uneven work, which noise has put under different names.
func (s *span) hasLoadsOf(other *span) bool {
	const alike = 0.4
	var loads [2][]float64
	for i, s := range []*span{s, other} {
		if s.pattern == Serial || floats.Norm(s.excess, math.Inf(1)) <= s.tolerance {
			return false
		}
		loads[i] = column(s.total, net)
		floats.Scale(1/max(floats.Sum(loads[i]), 1), loads[i])
		floats.AddConst(-1/float64(len(s.ranks)), loads[i])
	}
	return floats.Distance(loads[0], loads[1], 2) < alike*max(floats.Norm(loads[0], 2), floats.Norm(loads[1], 2))
}

func joinAlike(segments []segment) []segment {
	joined := segments[:1]
	for _, s := range segments[1:] {
		if last := &joined[len(joined)-1]; last.label == s.label {
			last.end = s.end
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// joinLoops makes one segment of those that come round three times or more, since they are the parts of a loop's body.
func joinLoops(segments []segment) []segment {
	const leastTurns = 3
	for period := 2; period*leastTurns <= len(segments); period++ {
		for first := 0; first+period*leastTurns <= len(segments); first++ {
			end := first + period
			for end < len(segments) && segments[end].label == segments[end-period].label {
				end++
			}
			if end-first >= period*leastTurns {
				segments[first].end = segments[end-1].end
				segments = slices.Delete(segments, first+1, end)
			}
		}
	}
	return segments
}

// shareOf returns the function that gives a segment's share of some quantity.
func shareOf(rounds []round, quantity func(*round) float64) func(segment) float64 {
	before := make([]float64, len(rounds)+1)
	for i := range rounds {
		before[i+1] = before[i] + quantity(&rounds[i])
	}
	return func(s segment) float64 { return (before[s.end] - before[s.first]) / max(before[len(rounds)], 1) }
}

func foldShort(segments []segment, rounds []round) []segment {
	const leastShare, ampleShare = 0.04, 0.3
	time, work := shareOf(rounds, (*round).duration), shareOf(rounds, (*round).work)
	calls := shareOf(rounds, func(r *round) float64 {
		return floats.Sum(column(r.cells, func(c *cell) float32 { return c.calls }))
	})
	// A segment can stand alone from a weight of 1. One in which ranks only wait, as they do while starting, cannot.
	weight := func(s segment) float64 {
		long := max(min(time(s)/leastShare, float64(s.end-s.first)/leastRounds), time(s)/ampleShare)
		return min(long, max(work(s), calls(s)/4)/leastShare)
	}
	for len(segments) > 1 {
		lightest := slices.MinFunc(segments, func(a, b segment) int { return cmp.Compare(weight(a), weight(b)) })
		if weight(lightest) >= 1 {
			break
		}
		i := slices.Index(segments, lightest)
		if i == 0 || i+1 < len(segments) && weight(segments[i+1]) > weight(segments[i-1]) {
			segments[i].label = segments[i+1].label
		} else {
			segments[i].label = segments[i-1].label
		}
		segments = joinAlike(segments)
	}
	return segments
}
