package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A verdict says which ranks have more work than the typical rank.
type verdict struct {
	excess    []float64 // each rank's lasting surplus
	tolerance float64   // an excess below this may be noise, or does not matter
	suspect   []bool    // the excess is real, and the rank is not merely catching up
}

// An estimate is the excess by one measure of work.
type estimate struct {
	excess  []float64
	err     float64   // the standard error
	blocks  float64   // in effect: one that holds nearly all the work makes the others count for little
	overall []float64 // the surplus in the whole run
}

func aboveTypical(values []float64) []float64 {
	floats.AddConst(-median(values), values)
	return values
}

// estimateBy takes each rank's median surplus over the blocks, and their scatter as the noise.
func (s *span) estimateBy(measure func(*cell) float32) estimate {
	n, blocks := len(s.ranks), len(s.blocks)
	// A block's surplus counts as a share of its work, and not of its time, which load stretches at random.
	shares, weights, allWork := make([][]float64, blocks), make([]float64, blocks), s.sum(net)
	for b, block := range s.blocks {
		weights[b] = floats.Sum(column(block.cells, net)) + 1
		shares[b] = aboveTypical(column(block.cells, measure))
		floats.Scale(allWork/weights[b], shares[b])
	}
	e := estimate{excess: make([]float64, n), overall: aboveTypical(column(s.whole, measure))}
	e.blocks = math.Pow(floats.Sum(weights), 2) / floats.Dot(weights, weights)
	scatter, own, ownWeights := 0.0, make([]float64, blocks), make([]float64, blocks)
	for i := range n {
		for b := range own {
			own[b] = shares[b][i]
		}
		copy(ownWeights, weights)
		stat.SortWeighted(own, ownWeights)
		// Where the weight divides about evenly, the smaller claim holds.
		e.excess[i] = agreed(stat.Quantile(0.45, stat.Empirical, own, ownWeights), stat.Quantile(0.55, stat.Empirical, own, ownWeights))
		for b, share := range own {
			scatter += ownWeights[b] * math.Abs(share-e.excess[i])
		}
	}
	// The standard error of a median is 1.25 σ/√blocks, and σ is 1.25 mean deviations.
	e.err = 1.25 * 1.25 * scatter / floats.Sum(weights) / float64(n) * math.Sqrt(e.blocks) / max(e.blocks-1, 1)
	return e
}

// weighWork believes the steadier measure of work, as far as the other does not contradict it. Where the other
// proves a rank's excess, the steadier need only bear it out.
func (s *span) weighWork() verdict {
	steady, other := s.estimateBy(net), s.estimateBy(byClock)
	if other.err < steady.err {
		steady, other = other, steady
	}
	n, least := len(s.ranks), s.leastExcess(steady.blocks)
	// Chance has a try for each rank, and for each stretch of the run that could have been this span.
	tries := float64(n) * max(float64(s.sample.to-s.sample.from)/s.duration(), 1)
	byChance := math.Sqrt(2*math.Log(tries)) + 2 // standard errors
	proof, support := max(byChance*steady.err, least), max(2*steady.err, least)

	v := verdict{excess: make([]float64, n), tolerance: proof, suspect: make([]bool, n)}
	overallWork := floats.Sum(column(s.whole, net)) / float64(n)
	clockSurplus, netSurplus := aboveTypical(column(s.total, byClock)), aboveTypical(column(s.total, net))
	for i, e := range steady.excess {
		if e = agreed(e, other.excess[i]+math.Copysign(2*other.err, e)); e*other.overall[i] < 0 && e*other.excess[i] <= 0 {
			continue
		}
		borneOut := e > support && other.excess[i] > byChance*other.err
		if borneOut {
			v.tolerance = support
		}
		// A block with most of the work stands for the others too, but a rank has no more than it has.
		if most := max(clockSurplus[i], netSurplus[i]); most > 0 {
			e = min(e, most)
		}
		v.excess[i] = e
		v.suspect[i] = (e > proof || borneOut) && steady.overall[i] > max(e/2, overallWork/10) && other.overall[i] > 0
	}
	return v
}

// weighStragglers is for ranks that go at their own pace, so that some finish long before the others. At any moment
// those that work are equally busy, so only the totals and the lengths of the bursts show who has more to do.
// The verdict is empty if that is not the case.
func (s *span) weighStragglers() verdict {
	const markedly = 0.5
	late := s.blocks[len(s.blocks)*2/3:]
	finished := s.where(func(i int) bool {
		return s.total[i].calls >= leastRounds && !slices.ContainsFunc(late, func(b round) bool { return b.cells[i].bursts > 0 })
	})
	if len(s.blocks) < 3 || finished == nil {
		return verdict{}
	}
	longer, lengths := s.burstSurplus(2)
	if longer == nil {
		return verdict{}
	}
	v := verdict{excess: surplus(column(s.total, byClock), column(s.total, net)), tolerance: s.leastExcess(1), suspect: make([]bool, len(s.ranks))}
	for i, least := 0, markedly*median(lengths); i < len(s.ranks); i++ {
		v.suspect[i] = v.excess[i] > v.tolerance && longer[i] > least && s.total[i].bursts >= leastRounds
	}
	if !slices.Contains(v.suspect, true) {
		return verdict{}
	}
	return v
}

// leastExcess is the smallest that matters, however precisely it is measured.
func (s *span) leastExcess(blocks float64) float64 {
	leastShare, leastTime := 0.15, 1e6
	switch {
	case blocks < 3: // too little repeats for noise to be measured
		leastShare, leastTime = 0.5, 20e6
	case s.contended():
		leastShare = 0.35
	}
	return max(leastShare*s.sum(net)/float64(len(s.ranks)), leastTime, 0.005*s.duration())
}
