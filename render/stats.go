package render

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Stats measures a field of a source. What it reads serves later frames too.
func (s *Step) Stats(ctx context.Context, source int, field Field) (Stats, error) {
	key, err := s.fieldKey(ctx, source, field)
	if err != nil {
		return Stats{}, err
	}
	sum, err := summarize.run(ctx, s.r, key)
	if err != nil || sum.Count == 0 {
		return Stats{}, err
	}
	rescale := key.Field.Rescale
	stats := Stats{Count: sum.Count, Min: rescale.Undo(float64(sum.Min)), Max: rescale.Undo(float64(sum.Max))}
	// A range that is rescaled by an offset lies on one side of zero.
	if stats.Min > 0 {
		stats.MinPositive = stats.Min
	} else if stats.Max > 0 {
		stats.MinPositive = rescale.Undo(float64(sum.MinPositive))
	}
	stats.Histogram, err = histogram.run(ctx, s.r, binning{key, sum.Min, sum.Max})
	return stats, err
}

func (s *Step) fieldKey(ctx context.Context, source int, field Field) (fieldKey, error) {
	src, err := s.source(source)
	if err != nil {
		return fieldKey{}, err
	}
	if field == "" {
		field = "value"
	}
	f, err := s.reading(ctx, src, field, dataset.Range{})
	return fieldKey{src.input, f}, err
}

// fold passes the part's values of a field to add, in rows, on the task's threads. It returns each thread's result.
func fold[T any](ctx *promise.Context, k fieldKey, start func() T, add func(T, []float32) T) ([]T, error) {
	const rowsPerItem = 256
	values, err := k.read(ctx)
	if err != nil {
		return nil, err
	}
	rows, results := slices.Collect(values.rows), make([]T, max(ctx.Threads(), 1))
	for i := range results {
		results[i] = start()
	}
	return results, kernels.Parallel(ctx, len(results), (len(rows)+rowsPerItem-1)/rowsPerItem, func(worker, i int) {
		result := results[worker]
		for _, row := range rows[i*rowsPerItem : min((i+1)*rowsPerItem, len(rows))] {
			result = add(result, row)
		}
		results[worker] = result
	})
}

type summary struct {
	Count                 int64
	Min, Max, MinPositive float32
}

func noValues() summary { return summary{0, math.MaxFloat32, -math.MaxFloat32, math.MaxFloat32} }

func (s summary) include(values []float32) summary {
	for _, v := range values {
		if v-v != 0 { // NaN or infinite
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

var summarize = newSurvey("render.summarize", func(ctx *promise.Context, part Part, k fieldKey) (summary, error) {
	results, err := fold(ctx, k.at(part), noValues, summary.include)
	sum := noValues()
	for _, result := range results {
		sum = sum.union(result)
	}
	return sum, err
}, summary.union)

type binning struct {
	Key      fieldKey
	Min, Max float32
}

func (b *binning) count(counts []int64, values []float32) []int64 {
	lo, perUnit := float64(b.Min), 0.0
	if b.Max > b.Min {
		perUnit = HistogramBins / (float64(b.Max) - lo)
	}
	for _, v := range values {
		if v-v == 0 {
			counts[min(int((float64(v)-lo)*perUnit), HistogramBins-1)]++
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

var histogram = newSurvey("render.histogram", func(ctx *promise.Context, part Part, b binning) ([]int64, error) {
	noCounts := func() []int64 { return make([]int64, HistogramBins) }
	results, err := fold(ctx, b.Key.at(part), noCounts, b.count)
	sum := noCounts()
	for _, result := range results {
		sum = addCounts(sum, result)
	}
	return sum, err
}, addCounts)
