package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/oriel-hpc/oriel/trace"
)

// goodFit is the share of the variance (R²) that a fit must explain.
const goodFit = 0.8

// judge finds the pattern of some rounds. The tests go from the most specific to the least.
func judge(p *sample, rounds []round) *span {
	s := newSpan(p, rounds)
	if s.verdict = s.weighStragglers(); s.suspect == nil {
		s.verdict = s.weighWork()
	}
	for _, test := range []func() bool{
		s.isChain, s.takesTurns, s.hasUnevenWork, s.differsInFunctions, s.differsInPace,
		s.isUnevenAtSynchronizations, s.differsInBursts, s.hasGrowingDelay,
	} {
		if test() {
			return s
		}
	}
	s.conclude(Balanced, "no rank works markedly longer or shorter than the others")
	if s.waitingShare() > 0.75 {
		s.reason += "; the time goes to communication itself, or to waiting for a core"
	}
	return s
}

func (s *span) conclude(pattern Pattern, format string, args ...any) bool {
	s.pattern, s.reason = pattern, fmt.Sprintf(format, args...)
	return true
}

func (s *span) leastGroup() int { return max(2, len(s.ranks)/8) }

// where lists the ranks whose indices pass a test.
func (s *span) where(test func(index int) bool) []int {
	var ranks []int
	for i, rank := range s.ranks {
		if test(i) {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// isChain looks for ranks that do much of their work between receiving a message and passing one on.
func (s *span) isChain() bool {
	n := len(s.ranks)
	links := len(s.where(func(i int) bool { return s.total[i].relays > 0 }))
	// The chain may take much of the work, or little of it but much of the time.
	ofWork, ofTime := 0.0, 0.0
	for _, block := range s.blocks {
		relayed := floats.Sum(column(block.cells, func(c *cell) float32 { return c.relayWork }))
		ofWork += relayed / max(s.sum(byClock), 1)
		ofTime += min(1, relayed/max(block.work(), 1)) * block.duration() / s.duration()
	}
	share := min(max(ofWork, ofTime), 1)
	onlyMessages := s.sum(func(c *cell) float32 { return c.bursts }) < s.sum(func(c *cell) float32 { return c.relays })/10
	switch {
	case n < 3 || 2*links < n-2 || s.waitingShare() < 0.2: // the stages of a full pipeline work at once
		return false
	case share >= 0.25:
		return s.conclude(Serial, "%d of %d ranks wait for a message, work, and pass one on; that is about %.0f%% of the work", links, n, 100*share)
	case onlyMessages && 2*links > n && links >= n-2:
		return s.conclude(Serial, "a message is passed from rank to rank through %d of %d", links, n)
	}
	return false
}

// takesTurns looks for rounds in which one rank does all the work, and another in the next.
// A round may hold the end of one turn and the next.
func (s *span) takesTurns() bool {
	all, alone := s.sum(byClock), 0.0
	for _, r := range s.rounds {
		if working := len(s.where(func(i int) bool { return r.cells[i].bursts > 0 })); working <= min(2, len(s.ranks)/2) {
			alone += floats.Sum(column(r.cells, func(c *cell) float32 { return c.burstWork }))
		}
	}
	return len(s.ranks) >= 3 && alone > 0.7*all && floats.Max(column(s.total, byClock)) < 0.4*all &&
		s.conclude(Serial, "the ranks take turns: %.0f%% of the work is done by one at a time", 100*min(alone/all, 1))
}

// hasUnevenWork fits a line and steps to the ranks' work, if it is not flat.
func (s *span) hasUnevenWork() bool {
	if floats.Norm(s.excess, math.Inf(1)) <= s.tolerance {
		return false
	}
	slope, lineFit := s.fitLine(s.excess)
	two, three := fitSteps(s.excess, 2), fitSteps(s.excess, 3)
	heavy := s.where(func(i int) bool { return s.excess[i] >= two.cuts[0] })
	late := s.where(func(i int) bool { return s.excess[i] > s.tolerance })
	switch {
	case len(s.ranks) >= 3 && lineFit >= goodFit && lineFit > two.fit:
		return s.conclude(Slanted, "work changes by %s from the first rank to the last (a line, R² %.2f)",
			trace.FormatTime(math.Abs(slope)*float64(s.ranks[len(s.ranks)-1]-s.ranks[0])), lineFit)
	case len(late) > 0 && len(heavy) < s.leastGroup():
		if worst := floats.MaxIdx(s.excess); s.suspect[worst] {
			s.culprit = 1 + s.ranks[worst]
		}
		return s.conclude(Irregular, "up to %s more work than the others on %s", trace.FormatTime(floats.Max(s.excess)), trace.NameRanks(late))
	case two.fit >= goodFit:
		return s.conclude(Groups, "%s more work on %s than on the others (two levels, R² %.2f)", trace.FormatTime(two.height), trace.NameRanks(heavy), two.fit)
	case three.fit >= 0.96 && three.smallest >= s.leastGroup():
		return s.conclude(Groups, "three levels of work (R² %.2f), the highest on %s", three.fit,
			trace.NameRanks(s.where(func(i int) bool { return s.excess[i] >= three.cuts[1] })))
	}
	return s.differsInFunctions() || s.conclude(Irregular, "work is uneven, and fits neither a line (R² %.2f) nor two groups (R² %.2f)", lineFit, two.fit)
}

// differsInFunctions looks for a function that is in use all along, and that a group of ranks hardly ever calls.
func (s *span) differsInFunctions() bool {
	for bit, function := range s.telling {
		calls := func(c cell) bool { return c.functions&(1<<bit) != 0 }
		inUse := 0
		for _, block := range s.blocks {
			if slices.ContainsFunc(block.cells, calls) {
				inUse++
			}
		}
		users := s.where(func(i int) bool {
			blocks := 0
			for _, block := range s.blocks {
				if calls(block.cells[i]) {
					blocks++
				}
			}
			return blocks > inUse/6
		})
		if 2*inUse > len(s.blocks) && min(len(users), len(s.ranks)-len(users)) >= s.leastGroup() {
			return s.conclude(Groups, "%s call %s, and the others do not", trace.NameRanks(users), trace.Printable(s.run.Functions[function]))
		}
	}
	return false
}

// differsInPace looks for equally busy groups, one of which goes through its iterations faster. Counting calls
// is not enough, since the ranks on a domain's edge make fewer.
func (s *span) differsInPace() bool {
	const leastRatio = 1.4
	calls := column(s.total, func(c *cell) float32 { return c.calls })
	steps := fitSteps(calls, 2)
	if steps.fit < 0.9 || steps.smallest < s.leastGroup() {
		return false
	}
	isFast := func(i int) bool { return calls[i] >= steps.cuts[0] }
	ratio := func(field func(*cell) float32) float64 {
		var fast, slow []float64
		for i, value := range column(s.total, field) {
			if isFast(i) {
				fast = append(fast, value)
			} else {
				slow = append(slow, value)
			}
		}
		const edges = 2 // calls that fall on one side of the span's ends or the other
		return median(fast) / (median(slow) + edges)
	}
	callRatio := ratio(func(c *cell) float32 { return c.calls })
	iterationRatio := max(ratio(func(c *cell) float32 { return c.bursts }), ratio(func(c *cell) float32 { return c.collectives }))
	return min(callRatio, iterationRatio) >= leastRatio &&
		s.conclude(Groups, "%s make %.1f times as many calls as the others (two levels, R² %.2f)", trace.NameRanks(s.where(isFast)), callRatio, steps.fit)
}

// differsInBursts looks for equally busy groups, one of which works longer between its calls.
func (s *span) differsInBursts() bool {
	const leastBursts = 2
	leastRatio := 1.5
	if s.contended() { // cores that share their caches or their units differ in speed
		leastRatio = 2
	}
	longer, lengths := s.burstSurplus(leastBursts)
	if longer == nil {
		return false
	}
	steps := fitSteps(longer, 2)
	ratio := 1 + steps.height/floats.Min(lengths)
	matters := steps.height*floats.Min(column(s.total, func(c *cell) float32 { return c.bursts })) > max(5e6, 0.02*s.durationAlone())
	return steps.fit >= 0.9 && steps.smallest >= s.leastGroup() && ratio >= leastRatio && matters &&
		s.conclude(Groups, "%s work %.1f times as long between calls as the others (two levels, R² %.2f)",
			trace.NameRanks(s.where(func(i int) bool { return longer[i] >= steps.cuts[0] })), ratio, steps.fit)
}

// hasGrowingDelay looks for messages that take longer and longer along the ranks, though work is even.
func (s *span) hasGrowingDelay() bool {
	const leastRanks = 8 // fewer fall on a line by chance
	slope, fit := s.fitLine(column(s.total, func(c *cell) float32 { return c.messageWait }))
	change := math.Abs(slope) * float64(s.ranks[len(s.ranks)-1]-s.ranks[0])
	return len(s.ranks) >= leastRanks && !s.contended() && fit >= 0.9 && change > 0.15*s.duration() &&
		s.conclude(Slanted, "the wait for messages changes by %s from the first rank to the last (a line, R² %.2f)", trace.FormatTime(change), fit)
}

// isUnevenAtSynchronizations looks for imbalances that cancel in the totals, be they regular or random. It goes by what each wait was for.
func (s *span) isUnevenAtSynchronizations() bool {
	leastShare := 0.2
	if s.contended() {
		leastShare = 0.3
	}
	shares := make([]float64, len(s.blocks))
	// The mean is taken without the last to arrive, which does not wait.
	scale := float64(len(s.ranks)) * float64(s.run.Ranks) / float64(max(s.run.Ranks-1, 1))
	for i, block := range s.blocks {
		shares[i] = block.outworked * scale / (floats.Sum(column(block.cells, net)) + 1)
	}
	s.cancels = len(shares) >= 3 && median(shares) > leastShare && s.outworked > s.leastExcess(float64(len(shares)))
	return s.cancels &&
		s.conclude(Irregular, "the work is even in all, but not between synchronisations: a rank waits %s for others that have more just then", trace.FormatTime(s.outworked))
}
