package auto

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/render"
)

// Outliers are a few values far from all others, such as a hot voxel. Left in, they would squeeze the rest into
// one bin of the histogram and one colour. They have no say in any choice, but are drawn like the range's end.

// withoutOutliers measures a field again, for as long as its statistics show outliers.
func withoutOutliers(ctx context.Context, step Step, source int, field string, all render.Stats, most int64) (rest render.Stats, err error) {
	const rounds = 4 // each sees what the last had in one bin
	rest = all
	for range rounds {
		lo, hi, found := bulk(rest, most)
		if !found {
			break
		}
		if rest, err = step.StatsWithin(ctx, source, field, lo, hi); err != nil {
			return rest, err
		}
	}
	return rest, nil
}

// mostOutliers is how many of some values may be outliers at each end: too few to make a shape that a picture would show.
// Among few values each is of interest, but one escaped particle hides the others however few they are.
func (s *survey) mostOutliers(field string, count int64) int64 {
	const fewestValues, fewestPositions = 500, 10
	if count < fewestPositions || count < fewestValues && !s.isCoordinate(field) {
		return 0
	}
	return 1 + int64(math.Cbrt(float64(count))/4)
}

// bulk returns the span of all values but the outliers, if there are any. A gap as wide as that span sets them apart.
func bulk(stats render.Stats, most int64) (lo, hi float64, found bool) {
	counts := stats.Histogram
	if stats.Min == stats.Max || stats.Count <= 2*most {
		return 0, 0, false
	}
	first, last := 0, len(counts)-1
	for passed := counts[first]; passed <= most; passed += counts[first] {
		first++
	}
	for passed := counts[last]; passed <= most; passed += counts[last] {
		last--
	}
	for bin := last + 1; bin < len(counts) && bin-last <= last-first+1; bin++ {
		if counts[bin] > 0 {
			last = bin
		}
	}
	for bin := first - 1; bin >= 0 && first-bin <= last-first+1; bin-- {
		if counts[bin] > 0 {
			first = bin
		}
	}
	// Half a bin more keeps values at a bin's edge from being rounded out.
	width := (stats.Max - stats.Min) / float64(len(counts))
	return stats.Min + (float64(first)-0.5)*width, stats.Min + (float64(last)+1.5)*width, first > 0 || last < len(counts)-1
}
