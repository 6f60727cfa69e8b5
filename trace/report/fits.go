package report

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func (s *span) fitLine(values []float64) (slope, fit float64) {
	if len(values) < 2 || floats.Min(values) == floats.Max(values) {
		return 0, 0
	}
	ranks := make([]float64, len(values))
	for i, rank := range s.ranks {
		ranks[i] = float64(rank)
	}
	offset, slope := stat.LinearRegression(ranks, values, nil, false)
	return slope, stat.RSquared(ranks, values, nil, offset, slope)
}

// steps is a fit of a few constant levels, whichever ranks are on them.
type steps struct {
	cuts     []float64 // the lowest value of each level but the first
	height   float64   // from the lowest level to the highest
	smallest int       // ranks on a level
	fit      float64
}

// fitSteps makes the cut that explains most, until there are enough levels.
func fitSteps(values []float64, count int) steps {
	levels := [][]float64{slices.Sorted(slices.Values(values))}
	explained := 0.0
	for len(levels) < count {
		best, bestAt, bestGain := 0, 0, 0.0
		for i, level := range levels {
			if at, gain := bestCut(level); gain > bestGain {
				best, bestAt, bestGain = i, at, gain
			}
		}
		if bestGain == 0 {
			return steps{cuts: make([]float64, count)}
		}
		levels, explained = slices.Replace(levels, best, best+1, levels[best][:bestAt], levels[best][bestAt:]), explained+bestGain
	}
	result := steps{
		height: stat.Mean(levels[count-1], nil) - stat.Mean(levels[0], nil), smallest: len(levels[0]),
		fit: explained / (stat.PopVariance(values, nil) * float64(len(values))),
	}
	for _, level := range levels[1:] {
		result.cuts, result.smallest = append(result.cuts, level[0]), min(result.smallest, len(level))
	}
	return result
}

// bestCut returns where to cut sorted values in two, and the sum of squares that the cut explains.
func bestCut(sorted []float64) (at int, gain float64) {
	n, total, below := float64(len(sorted)), floats.Sum(sorted), 0.0
	for i := 1; i < len(sorted); i++ {
		below += sorted[i-1]
		k := float64(i)
		step := (total-below)/(n-k) - below/k
		if g := step * step * k * (n - k) / n; g > gain && sorted[i] > sorted[i-1] {
			at, gain = i, g
		}
	}
	return at, gain
}
