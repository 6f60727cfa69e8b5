package dataset

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset/internal/formula"
	"github.com/oriel-hpc/oriel/internal/bulk"
)

// stencil takes the first or the second derivative along one axis of a grid.
//
// It uses the parabola through a sample and its two neighbours, which is of second order however they are spaced. At
// the grid's ends it leans inwards, and keeps that order. Beside a missing sample it leans away, with one order less.
type stencil struct {
	grid    *Grid
	on      Association
	axis    int
	second  bool
	samples int // along the axis
	// below and above weigh the neighbours of the samples from the one numbered first on.
	first        int
	below, above []float64
}

// newStencil returns the stencil of a term, for the samples of a box.
func newStencil(grid *Grid, on Association, term formula.Term, box Box) *stencil {
	s := &stencil{grid: grid, on: on, axis: term.Axis, second: term.Kind == formula.Second, samples: grid.Samples(on).Max[term.Axis], first: box.Min[term.Axis]}
	n := box.Dims()[s.axis]
	s.below, s.above = make([]float64, n), make([]float64, n)
	for i := max(s.first, 1); i < min(s.first+n, s.samples-1); i++ {
		s.below[i-s.first], s.above[i-s.first] = s.weights(s.distance(i, -1), s.distance(i, 1))
	}
	return s
}

// distance returns how far along the axis the sample lies that is so many steps from sample i.
func (s *stencil) distance(i, steps int) float64 {
	c := s.grid.Coordinates[s.axis]
	switch {
	case c == nil:
		return float64(steps) * s.grid.Spacing[s.axis]
	case s.on == OnCells:
		return ((c[i+steps] - c[i]) + (c[i+steps+1] - c[i+1])) / 2
	}
	return c[i+steps] - c[i]
}

// weights returns those of the rises to two other samples, at the distances a and b.
func (s *stencil) weights(a, b float64) (ofA, ofB float64) {
	if s.second {
		return 2 / (a * (a - b)), 2 / (b * (b - a))
	}
	return b / (b - a) / a, a / (a - b) / b
}

// row fills dst with the derivatives at a run of samples along x. The first is at start in the grid, and at index among the values.
func (s *stencil) row(dst []float64, start [3]int, values []float64, index, stride int, holes bool) {
	// The samples from one to another of the run have both their neighbours.
	i, from, to := start[s.axis], 0, len(dst)
	switch {
	case s.samples == 1:
		bulk.Difference(dst, values[index:], values[index:]) // 0, unless the value is missing
		return
	case s.axis == 0:
		from, to = max(1-i, 0), min(s.samples-1-i, to)
		if at, weight := index+from, i+from-s.first; from < to {
			bulk.UnevenStencil(dst[from:to], values[at:], values[at-1:], values[at+1:], s.below[weight:], s.above[weight:])
		}
	case i == 0 || i == s.samples-1:
		to = 0
	default:
		bulk.Stencil(dst, values[index:], values[index-stride:], values[index+stride:], s.below[i-s.first], s.above[i-s.first])
	}
	lean := func(n int) {
		if s.axis == 0 {
			i = start[0] + n
		}
		dst[n] = s.leaning(i, values, index+n, stride)
	}
	for n := range from {
		lean(n)
	}
	for n := max(from, to); n < len(dst); n++ {
		lean(n)
	}
	for n := from; holes && n < to; n++ {
		if at := index + n; !finite(dst[n]) && finite(values[at]) && !(finite(values[at-stride]) && finite(values[at+stride])) {
			lean(n)
		}
	}
}

// leaning returns the derivative at sample i, which lacks a neighbour on one side or on both.
func (s *stencil) leaning(i int, values []float64, index, stride int) float64 {
	if !finite(values[index]) {
		return math.NaN()
	}
	has := func(steps int) bool { return i+steps >= 0 && i+steps < s.samples && finite(values[index+steps*stride]) }
	side, most, count := 1, 1, 0
	if !has(side) {
		side = -1
	}
	if s.second {
		most++
	}
	if i == 0 || i == s.samples-1 {
		most++
	}
	var at, rise [3]float64
	for ; count < most && has(side*(count+1)); count++ {
		at[count], rise[count] = s.distance(i, side*(count+1)), values[index+side*(count+1)*stride]-values[index]
	}
	switch {
	case count == 1 && !s.second:
		return rise[0] / at[0]
	case count == 2:
		a, b := s.weights(at[0], at[1])
		return float64(a*rise[0]) + float64(b*rise[1])
	case count == 3:
		var sum float64
		for k, a := range at {
			b, c := at[(k+1)%3], at[(k+2)%3]
			sum -= float64(2 * (b + c) / a / ((a - b) * (a - c)) * rise[k])
		}
		return sum
	}
	return 0
}

// stencilSamples returns those of a grid's samples that the stencils of some reach need for a box.
func stencilSamples(box, whole Box, reach int) Box {
	near := box.Grow(reach, reach)
	for a := 0; a < 3 && reach > 0; a++ {
		if box.Min[a] == 0 {
			near.Max[a] = max(near.Max[a], reach+2)
		}
		if box.Max[a] == whole.Max[a] {
			near.Min[a] = min(near.Min[a], whole.Max[a]-reach-2)
		}
	}
	return near.Intersect(whole)
}
