package auto

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render/colormap"
)

// histogram holds the share of a field's values in equal steps along a scale.
type histogram struct {
	scale  colormap.Scale
	shares []float64
}

// spread adds weight evenly over the bins between two values.
func (h histogram) spread(from, to, weight float64) {
	place := func(value float64) float64 {
		return float64(len(h.shares)) * min(1-1e-9, h.scale.Position(max(value, h.scale.Min)))
	}
	lo, hi := place(from), place(to)
	if math.IsNaN(lo) { // the scale has no width
		lo = 0
	}
	if !(hi > lo) {
		h.shares[max(0, int(lo))] += weight
		return
	}
	for bin := int(lo); bin <= int(hi); bin++ {
		h.shares[bin] += weight * (min(hi, float64(bin+1)) - max(lo, float64(bin))) / (hi - lo)
	}
}

func (h histogram) normalised() histogram {
	if total := sum(h.shares); total > 0 {
		for i := range h.shares {
			h.shares[i] /= total
		}
	}
	return h
}

// quantile returns the position, from 0 to 1, below which a share of the values lie.
func (h histogram) quantile(share float64) float64 {
	for i, here := range h.shares {
		if here > 0 && share <= here {
			return (float64(i) + share/here) / float64(len(h.shares))
		}
		share -= here
	}
	return 1
}

func (h histogram) centre(bin int) float64 { return (float64(bin) + 0.5) / float64(len(h.shares)) }

func (h histogram) peak() int { return slices.Index(h.shares, slices.Max(h.shares)) }

// knee returns the bin where a peak's flank, towards one side (1 or -1), turns into a tail:
// the one farthest below the line from the peak to the histogram's end.
func (h histogram) knee(peak, side int) int {
	end := max(0, side) * (len(h.shares) - 1)
	knee, deepest := peak, 0.0
	for bin := peak; bin != end; bin += side {
		if depth := h.shares[peak]*float64(end-bin)/float64(end-peak) - h.shares[bin]; depth > deepest {
			knee, deepest = bin, depth
		}
	}
	return knee
}

// split returns the position that best parts the values in two classes, by Otsu's method.
// Where a gap makes many as good, it is the middle one.
func (h histogram) split() float64 {
	var mean, below, moment, best float64
	for i, share := range h.shares {
		mean += share * h.centre(i)
	}
	first, last := len(h.shares)/2, len(h.shares)/2
	for i, share := range h.shares {
		below, moment = below+share, moment+share*h.centre(i)
		gap := mean*below - moment
		switch variance := gap * gap / (below*(1-below) + 1e-12); {
		case variance > best:
			first, last, best = i+1, i+1, variance
		case variance == best && best > 0:
			last = i + 1
		}
	}
	return float64(first+last) / float64(2*len(h.shares))
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// rounded keeps four digits, so that a saved job is easy to read and edit.
func rounded(value float64) float64 { return roundedFor(value, value) }

// roundedFor rounds a value to a thousandth of size, or finer.
func roundedFor(value, size float64) float64 {
	digits := 3 - int(math.Floor(math.Log10(math.Abs(size))))
	if size == 0 || digits > 22 || digits < -22 { // powers of ten are exact up to here
		return value
	}
	if digits < 0 {
		return math.Round(value/math.Pow10(-digits)) * math.Pow10(-digits)
	}
	return math.Round(value*math.Pow10(digits)) / math.Pow10(digits)
}
