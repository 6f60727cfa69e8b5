package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A span is some consecutive rounds, with the statistics that patterns are told by.
type span struct {
	*profile
	label
	reason   string
	from, to int64
	rounds   []round
	blocks   []round // a few of about equal length; what most of them show is no accident
	total    []cell

	excess    []float64 // each rank's lasting surplus of work over the typical rank's
	tolerance float64   // an excess below this may be noise, or does not matter
}

// A label tells phases apart. A phase that one rank holds up ends when another takes over.
type label struct {
	pattern Pattern
	culprit int // 1 + a rank, or 0
}

const mostBlocks = 9

func newSpan(p *profile, rounds []round) *span {
	s := &span{profile: p, rounds: rounds, from: rounds[0].from, to: rounds[len(rounds)-1].to, total: make([]cell, len(p.ranks))}
	previous := -1
	for i, r := range rounds {
		block := i
		if len(rounds) > mostBlocks {
			block = int(float64(r.from-s.from) / s.duration() * mostBlocks)
		}
		if block != previous {
			s.blocks = append(s.blocks, round{from: r.from, cells: make([]cell, len(p.ranks))})
		}
		s.blocks[len(s.blocks)-1].extend(r)
		previous = block
	}
	for _, block := range s.blocks {
		(&round{cells: s.total}).extend(block)
	}
	return s
}

func (s *span) duration() float64 { return float64(max(s.to-s.from, 1)) }

func column(cells []cell, field func(*cell) float32) []float64 {
	values := make([]float64, len(cells))
	for i := range cells {
		values[i] = float64(field(&cells[i]))
	}
	return values
}

func work(c *cell) float32 { return c.work }
func net(c *cell) float32  { return c.net }

func (s *span) sum(field func(*cell) float32) float64 { return floats.Sum(column(s.total, field)) }

func (s *span) waitingShare() float64 {
	return max(0, 1-s.sum(work)/(s.duration()*float64(len(s.ranks))))
}

func (s *span) preemptedShare() float64 { return max(0, s.sum(work)-s.sum(net)) / max(s.sum(work), 1) }

// contended tells whether ranks had to share cores.
func (s *span) contended() bool { return s.preemptedShare() > 0.1 }

// median is the lower one, so that in two equal groups the typical rank is of the lighter.
func median(values []float64) float64 {
	return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// agreed is the difference that both of two measures show.
func agreed(a, b float64) float64 { return max(min(a, b), 0) + min(max(a, b), 0) }

// surplus is how much more than the typical rank each rank has, by both measures of work.
func surplus(work, net []float64) []float64 {
	typicalWork, typicalNet := median(work), median(net)
	result := make([]float64, len(work))
	for i := range result {
		result[i] = agreed(work[i]-typicalWork, net[i]-typicalNet)
	}
	return result
}

func workSurplus(cells []cell) []float64 { return surplus(column(cells, work), column(cells, net)) }

// measureExcess takes each rank's median surplus over the blocks, and their scatter as the noise.
func (s *span) measureExcess() {
	n, blocks := len(s.ranks), len(s.blocks)
	rates := make([][]float64, blocks)
	for b := range rates {
		rates[b] = workSurplus(s.blocks[b].cells)
		floats.Scale(s.duration()/s.blocks[b].duration(), rates[b])
	}
	s.excess = make([]float64, n)
	scatter, own := 0.0, make([]float64, blocks)
	for i := range n {
		for b := range own {
			own[b] = rates[b][i]
		}
		slices.Sort(own)
		s.excess[i] = agreed(own[(blocks-1)/2], own[blocks/2])
		for _, rate := range own {
			scatter += math.Abs(rate - s.excess[i])
		}
	}
	// The standard error of a median is 1.25 σ/√blocks, and σ is 1.25 mean deviations.
	standardError := 1.25 * 1.25 * scatter / float64(n*max(blocks-1, 1)) / math.Sqrt(float64(blocks))
	// Chance has a try for each rank, and for each stretch of the run that could have been this span.
	tries := float64(n) * max(float64(s.profile.to-s.profile.from)/s.duration(), 1)
	largestByChance := math.Sqrt(2*math.Log(tries)) + 2

	leastShare, leastTime := 0.15, 1e6
	switch {
	case blocks < 3:
		leastShare, leastTime = 0.5, 20e6
	case s.contended():
		leastShare = 0.35
	}
	s.tolerance = max(largestByChance*standardError, leastShare*s.sum(net)/float64(n), leastTime, 0.005*s.duration())
}
