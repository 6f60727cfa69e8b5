package report

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A span is some consecutive rounds, with the statistics that patterns are told by.
type span struct {
	*sample
	label
	reason    string
	from, to  int64
	rounds    []round
	blocks    []round // a few of about equal length; what most of them show is no accident
	total     []cell
	outworked float64
	cancels   bool // its imbalance shows at each synchronization, and not in the totals

	verdict
}

// A label tells phases apart. A phase that one rank holds up ends when another takes over.
type label struct {
	pattern Pattern
	culprit int // 1 + a rank, or 0
}

const mostBlocks = 9

func newSpan(p *sample, rounds []round) *span {
	s := &span{sample: p, rounds: rounds, from: rounds[0].from, to: rounds[len(rounds)-1].to, total: make([]cell, len(p.ranks))}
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
		s.outworked += block.outworked
	}
	return s
}

func (s *span) duration() float64 { return float64(max(s.to-s.from, 1)) }

// durationAlone is about how long the span would have lasted had each rank had a core.
func (s *span) durationAlone() float64 { return s.duration() * (1 - s.preemptedShare()) }

func column(cells []cell, field func(*cell) float32) []float64 {
	values := make([]float64, len(cells))
	for i := range cells {
		values[i] = float64(field(&cells[i]))
	}
	return values
}

func byClock(c *cell) float32 { return c.work }
func outside(c *cell) float32 { return c.outside }
func net(c *cell) float32     { return c.net }

func (s *span) sum(field func(*cell) float32) float64 { return floats.Sum(column(s.total, field)) }

func (s *span) waitingShare() float64 {
	return max(0, 1-s.sum(outside)/(s.duration()*float64(len(s.ranks))))
}

func (s *span) preemptedShare() float64 {
	return s.sum(func(c *cell) float32 { return c.preempted }) / max(s.sum(outside), 1)
}

// burstsOf returns the mean length of a rank's bursts in each round that has some, by both measures.
func (s *span) burstsOf(index int) (clock, net []float64) {
	for _, r := range s.rounds {
		if c := &r.cells[index]; c.bursts > 0 {
			clock, net = append(clock, float64(c.burstWork/c.bursts)), append(net, float64(c.burstNet/c.bursts))
		}
	}
	return clock, net
}

// contended tells whether ranks had to share cores.
func (s *span) contended() bool { return s.preemptedShare() > 0.1 }

// median is the lower one, so that in two equal groups the typical rank is of the lighter.
func median(values []float64) float64 { return quantile(0.5, values) }

func quantile(p float64, values []float64) float64 {
	return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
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

// burstSurplus returns how much longer than the typical rank's each rank's median burst is, and its net length.
// Both are nil if some rank has bursts in too few rounds.
func (s *span) burstSurplus(least int) (longer, lengths []float64) {
	clocks, lengths := make([]float64, len(s.ranks)), make([]float64, len(s.ranks))
	for i := range s.ranks {
		clock, net := s.burstsOf(i)
		if len(clock) < least {
			return nil, nil
		}
		clocks[i], lengths[i] = median(clock), median(net)
	}
	return surplus(clocks, lengths), lengths
}
