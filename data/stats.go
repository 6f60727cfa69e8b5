package data

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Stats describes a field over a whole data set, whatever the number of ranks. It ignores NaN and infinities.
type Stats struct {
	Count       int64 // of finite values; when it is 0, so is everything else
	Min, Max    float64
	MinPositive float64 // 0 if no value is positive
	// Histogram has [HistogramBins] equal bins from Min to Max.
	Histogram []int64
}

// HistogramBins is the length of a histogram.
const HistogramBins = 1024

// Stats measures a field of a source. What it reads serves later frames too.
func (s *Step) Stats(ctx context.Context, source int, field string) (Stats, error) {
	return s.StatsWithin(ctx, source, field, math.Inf(-1), math.Inf(1))
}

// StatsWithin is Stats of the values from lo to hi alone.
func (s *Step) StatsWithin(ctx context.Context, source int, field string, lo, hi float64) (Stats, error) {
	query, err := s.namedQuery(ctx, source, field)
	if err != nil {
		return Stats{}, err
	}
	stats, err := s.measure(ctx, newBand(query, lo, hi))
	if err != nil || stats.Count == 0 || math.IsInf(lo, -1) && math.IsInf(hi, 1) {
		return stats, err
	}
	// The values outside may have set a scale on which float32 cannot tell those inside apart.
	rescale, finer, err := s.closerScale(ctx, source, query.Field, dataset.Range{Min: stats.Min, Max: stats.Max, Valid: true})
	if !finer {
		return stats, err
	}
	query.Field.Rescale = rescale
	again, err := s.measure(ctx, newBand(query, lo, hi))
	if again.Count != stats.Count { // some have passed float32's limit
		return stats, err
	}
	return again, err
}

func (s *Step) measure(ctx context.Context, wanted band) (Stats, error) {
	sum, err := summarize.Run(ctx, s.Cluster, wanted)
	if err != nil || sum.Count == 0 {
		return Stats{}, err
	}
	rescale := wanted.Query.Field.Rescale
	stats := Stats{Count: sum.Count, Min: rescale.Undo(float64(sum.Min)), Max: rescale.Undo(float64(sum.Max))}
	// A range that is rescaled by an offset lies on one side of zero.
	if stats.Min > 0 {
		stats.MinPositive = stats.Min
	} else if stats.Max > 0 {
		stats.MinPositive = rescale.Undo(float64(sum.MinPositive))
	}
	stats.Histogram, err = histogram.Run(ctx, s.Cluster, band{wanted.Query, sum.Min, sum.Max})
	return stats, err
}

// band is the values of a field from Min to Max, which are finite, in the units in which the field is read.
type band struct {
	Query    fieldQuery
	Min, Max float32
}

func newBand(query fieldQuery, lo, hi float64) band {
	read := func(v float64) float32 {
		return float32(min(max(query.Field.Rescale.Apply(v), -math.MaxFloat32), math.MaxFloat32))
	}
	return band{query, read(lo), read(hi)}
}

type summary struct {
	Count                 int64
	Min, Max, MinPositive float32
}

func noValues() summary { return summary{0, math.MaxFloat32, -math.MaxFloat32, math.MaxFloat32} }

func (b *band) summarize(s summary, values []float32) summary {
	lo, hi := b.Min, b.Max
	for _, v := range values {
		if !(v >= lo && v <= hi) {
			continue
		}
		s.Count++
		if v < s.Min {
			s.Min = v
		}
		if v > s.Max {
			s.Max = v
		}
		if v < s.MinPositive && v > 0 {
			s.MinPositive = v
		}
	}
	return s
}

func (s summary) union(t summary) summary {
	return summary{s.Count + t.Count, min(s.Min, t.Min), max(s.Max, t.Max), min(s.MinPositive, t.MinPositive)}
}

var summarize = NewReduction("data.summarize", func(ctx *promise.Context, part Part, b band) (summary, error) {
	return fold(ctx, part, &b.Query, noValues, b.summarize, summary.union)
}, summary.union)

func (b *band) count(counts []int64, values []float32) []int64 {
	lo, hi, perUnit := b.Min, b.Max, 0.0
	if hi > lo {
		perUnit = HistogramBins / (float64(hi) - float64(lo))
	}
	for _, v := range values {
		if v >= lo && v <= hi {
			counts[min(int((float64(v)-float64(lo))*perUnit), HistogramBins-1)]++
		}
	}
	return counts
}

func addCounts(a, b []int64) []int64 {
	sum := slices.Clone(a)
	for i := range sum {
		sum[i] += b[i]
	}
	return sum
}

var histogram = NewReduction("data.histogram", func(ctx *promise.Context, part Part, b band) ([]int64, error) {
	noCounts := func() []int64 { return make([]int64, HistogramBins) }
	return fold(ctx, part, &b.Query, noCounts, b.count, addCounts)
}, addCounts)
