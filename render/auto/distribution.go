package auto

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/colormap"
)

const (
	// maxTallies bounds the memory of a survey, however many steps it sees. One tally would not do, since steps
	// whose values differ by decades each need bins of their own.
	maxTallies = 32
	// mergedBins leaves a merged tally as fine as a step's, though its ends are rounded outwards.
	mergedBins = 4 * render.HistogramBins
)

// distribution is what the survey saw of one field. Its copies are independent of each other.
type distribution struct {
	tallies []tally
	// categories holds the values, for as long as they are a few whole numbers.
	categories []int
	continuous bool
}

// tally counts the values of one step, or of several whose ranges are alike.
type tally struct {
	least, greatest, leastPositive float64
	// counts are of equal bins from one end of span to the other.
	span   colormap.Scale
	counts []float64
}

// with returns the distribution that also has a step's values.
func (d distribution) with(stats render.Stats) distribution {
	if stats.Count == 0 {
		return d
	}
	d.noteCategories(stats)
	t := tally{stats.Min, stats.Max, stats.MinPositive, colormap.Scale{Min: stats.Min, Max: stats.Max}, make([]float64, len(stats.Histogram))}
	for bin, count := range stats.Histogram {
		t.counts[bin] = float64(count)
	}
	if d.tallies = append(slices.Clip(d.tallies), t); len(d.tallies) > maxTallies {
		a, b := mostAlike(d.tallies)
		d.tallies[a] = d.tallies[a].merge(d.tallies[b])
		d.tallies = slices.Delete(d.tallies, b, b+1)
	}
	return d
}

// mostAlike returns the two tallies whose bins would widen least if they were merged.
func mostAlike(tallies []tally) (a, b int) {
	best := math.Inf(1)
	for i, t := range tallies {
		for k, u := range tallies[:i] {
			// A constant step has no width, so it counts as a little of its value.
			narrower := max(min(t.halfWidth(), u.halfWidth()), 1e-6*min(math.Abs(t.least), math.Abs(u.least)), math.SmallestNonzeroFloat64)
			if widening := (max(t.greatest, u.greatest)/2 - min(t.least, u.least)/2) / narrower; widening < best || b == 0 {
				a, b, best = k, i, widening
			}
		}
	}
	return a, b
}

// halfWidth does not overflow, as the whole width could.
func (t tally) halfWidth() float64 { return t.greatest/2 - t.least/2 }

// merge counts the values of both in bins that are multiples of a power of two. Such bins lie wholly within those of any
// later merge, so values do not drift, however often they are merged.
func (t tally) merge(u tally) tally {
	m := tally{least: min(t.least, u.least), greatest: max(t.greatest, u.greatest), leastPositive: min(t.leastPositive, u.leastPositive)}
	if m.leastPositive == 0 {
		m.leastPositive = max(t.leastPositive, u.leastPositive)
	}
	_, exponent := math.Frexp(m.halfWidth() / (mergedBins/2 - 1))
	width := math.Ldexp(1, exponent)
	m.span.Min = math.Floor(m.least/width) * width
	if m.span.Max = m.span.Min + width*mergedBins; m.least == m.greatest || math.IsInf(m.span.Max-m.span.Min, 0) || !(m.span.Max > m.span.Min) {
		m.span = colormap.Scale{Min: m.least, Max: m.greatest}
	}
	h := histogram{m.span, make([]float64, mergedBins)}
	t.addTo(h)
	u.addTo(h)
	m.counts = h.shares
	return m
}

func (t tally) addTo(h histogram) {
	edge := func(bin int) float64 {
		return min(max(t.span.Value(float64(bin)/float64(len(t.counts))), t.least), t.greatest)
	}
	for bin, count := range t.counts {
		if count > 0 {
			h.spread(edge(bin), edge(bin+1), count)
		}
	}
}

// extent returns the least and greatest value; with log, of the positive ones. It reports false if there is none.
func (d distribution) extent(log bool) (colormap.Scale, bool) {
	scale := colormap.Scale{Min: math.Inf(1), Max: math.Inf(-1), Log: log}
	for _, t := range d.tallies {
		if !log {
			scale.Min, scale.Max = min(scale.Min, t.least), max(scale.Max, t.greatest)
		} else if t.leastPositive > 0 {
			scale.Min, scale.Max = min(scale.Min, t.leastPositive), max(scale.Max, t.greatest)
		}
	}
	return scale, scale.Min <= scale.Max
}

// over bins the values along a scale that is not empty. Values beyond it count for the end bins.
func (d distribution) over(scale colormap.Scale, bins int) histogram {
	h := histogram{scale, make([]float64, bins)}
	for _, t := range d.tallies {
		t.addTo(h)
	}
	return h.normalised()
}
