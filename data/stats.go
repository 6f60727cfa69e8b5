package data

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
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
func (s *Step) StatsWithin(ctx context.Context, source int, field string, lo, hi float64) (stats Stats, err error) {
	err = s.Retry(func() (err error) {
		stats, err = s.statsWithin(ctx, source, field, lo, hi)
		return err
	})
	return stats, err
}

func (s *Step) statsWithin(ctx context.Context, source int, field string, lo, hi float64) (Stats, error) {
	query, err := s.namedQuery(ctx, source, field)
	if err != nil {
		return Stats{}, err
	}
	measure := s.measure
	if r := s.Recipe(source); r != nil && r.Masked != nil {
		return s.StatsWithin(ctx, r.From, r.Masked(query.Field.Name), lo, hi)
	} else if s.Header(source).Made != nil {
		measure = func(ctx context.Context, wanted band) (Stats, error) { return s.measureMade(ctx, source, wanted) }
	}
	stats, err := measure(ctx, newBand(query, lo, hi))
	if err != nil || stats.Count == 0 || math.IsInf(lo, -1) && math.IsInf(hi, 1) {
		return stats, err
	}
	// The values outside may have set a scale on which float32 cannot tell those inside apart.
	rescale, finer, err := s.closerScale(ctx, source, query.Field, dataset.Range{Min: stats.Min, Max: stats.Max, Valid: true})
	if !finer {
		return stats, err
	}
	query.Field.Rescale = rescale
	again, err := measure(ctx, newBand(query, lo, hi))
	if again.Count != stats.Count { // some have passed float32's limit
		return stats, err
	}
	return again, err
}

// measure takes two passes: one for the range, which a grid's blocks mostly know already, and one for the histogram.
func (s *Step) measure(ctx context.Context, wanted band) (Stats, error) {
	extent, err := measureRange.Run(ctx, s.Cluster, wanted)
	if err != nil || extent.Min > extent.Max {
		return Stats{}, err
	}
	counted, err := histogram.Run(ctx, s.Cluster, band{wanted.Query, extent.Min, extent.Max})
	if err != nil {
		return Stats{}, err
	}
	rescale := wanted.Query.Field.Rescale
	stats := Stats{Min: rescale.Undo(float64(extent.Min)), Max: rescale.Undo(float64(extent.Max)), Histogram: counted.Bins}
	for _, count := range counted.Bins {
		stats.Count += count
	}
	// A range that is rescaled by an offset lies on one side of zero.
	if stats.Min > 0 {
		stats.MinPositive = stats.Min
	} else if stats.Max > 0 {
		stats.MinPositive = rescale.Undo(math.Float64frombits(counted.BelowMinPositive + 1))
	}
	return stats, nil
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

func (b *band) includes(values kernels.Range) bool { return values.Min >= b.Min && values.Max <= b.Max }

func (b *band) stretch(r kernels.Range, values []float32) kernels.Range {
	lo, hi := b.Min, b.Max
	for _, v := range values {
		if v < r.Min && v >= lo && v <= hi {
			r.Min = v
		}
		if v > r.Max && v >= lo && v <= hi {
			r.Max = v
		}
	}
	return r
}

func joinRanges(a, b kernels.Range) kernels.Range {
	return kernels.Range{Min: min(a.Min, b.Min), Max: max(a.Max, b.Max)}
}

var measureRange = NewReduction("data.range", func(ctx *promise.Context, part Part, b band) (kernels.Range, error) {
	// A block's range includes its ghosts, which are values of other blocks and so change nothing in the end.
	known := func(block *Block) (kernels.Range, bool, error) {
		if r := rangeOf(block.samples); b.includes(r) {
			return r, true, nil
		}
		s, done, err := block.surveyOnGPU(ctx, &b, 0)
		if !s.Within.Valid {
			return noRange, done, err
		}
		return kernels.Range{Min: float32(s.Within.Min), Max: float32(s.Within.Max)}, done, err
	}
	return fold(ctx, part, &b.Query, func() kernels.Range { return noRange }, known, b.stretch, joinRanges)
}, joinRanges)

// tally is the histogram of some values.
type tally struct {
	Bins []int64
	// BelowMinPositive is 1 less than the bits of the least positive value. In that form zeros and negative
	// values are greater than all positive ones, so finding it takes no branch.
	BelowMinPositive uint64
}

func newTally() tally { return tally{make([]int64, HistogramBins), math.MaxUint64} }

func (t tally) join(other tally) tally {
	t = tally{slices.Clone(t.Bins), min(t.BelowMinPositive, other.BelowMinPositive)}
	for i := range t.Bins {
		t.Bins[i] += other.Bins[i]
	}
	return t
}

// count adds each of some values to a tally so many times.
func (b *band) count(t tally, values []float32, times int64) tally {
	lo, hi, perUnit := float64(b.Min), float64(b.Max), 0.0
	if hi > lo {
		perUnit = HistogramBins / (hi - lo)
	}
	bins, least := (*[HistogramBins]int64)(t.Bins), t.BelowMinPositive
	for _, value := range values {
		// Only the widened value is used. Keeping both makes each conversion wait for the last, at twice the cost.
		if v := float64(value); v >= lo && v <= hi {
			bins[min(uint(int((v-lo)*perUnit)), HistogramBins-1)] += times
			least = min(least, math.Float64bits(v)-1)
		}
	}
	return tally{t.Bins, least}
}

var histogram = NewReduction("data.histogram", func(ctx *promise.Context, part Part, b band) (tally, error) {
	ofBlock := func(block *Block) (t tally, done bool, err error) {
		if s, done, err := block.surveyOnGPU(ctx, &b, HistogramBins); done || err != nil {
			return tally{s.Bins, s.BelowMinPositive}, done, err
		}
		if block.samples.Values.Type.Size() > 1 {
			return t, false, nil
		}
		counts, err := block.countBytes(ctx)
		t = newTally()
		for level, count := range counts {
			if count > 0 {
				value := kernels.Samples{Type: block.samples.Values.Type, Bytes: []byte{byte(level)}}.At(0)
				t = b.count(t, []float32{value}, count)
			}
		}
		return t, true, err
	}
	once := func(t tally, values []float32) tally { return b.count(t, values, 1) }
	return fold(ctx, part, &b.Query, newTally, ofBlock, once, tally.join)
}, tally.join)
