package table

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/internal/bulk"
)

var summaryColumns = []string{"min", "max", "mean", "integral"}

// SummaryColumns lists what a summary has for each field.
func SummaryColumns() []string { return slices.Clone(summaryColumns) }

// Summary returns a row for each field, with its name, least and greatest value, mean and integral. The integral is over
// the volume, area or length of the cells that have the most dimensions, or else it is the sum over the particles.
// Where a field has no value at all, its integral is 0 and the rest are NaN.
func Summary(ctx context.Context, s Source, fields []string) (Table, error) {
	totals, err := eachAlone(s, fields, func(some []string) ([]total, error) { return summarize.run(ctx, s, some, false, data.None{}) })
	t := newTable([]string{FieldColumn}, summaryColumns)
	for i, all := range totals {
		if !all.Valid {
			all.Min, all.Max = math.NaN(), math.NaN()
		}
		t.addNamed(fields[i], all.Min, all.Max, min(max(all.mean(), all.Min), all.Max), all.Integral.Value())
	}
	return t, err
}

// weighted is the sums that give a mean.
type weighted struct{ Integral, Measure data.Sum }

func (w weighted) plus(other weighted) weighted {
	return weighted{w.Integral.Plus(other.Integral), w.Measure.Plus(other.Measure)}
}

func (w *weighted) mean() float64 { return w.Integral.Value() / w.Measure.Value() }

type total struct {
	weighted
	extremes
}

func (t total) plus(other total) total {
	return total{t.weighted.plus(other.weighted), t.extremes.plus(other.extremes)}
}

// extremes is the least and the greatest of some values.
type extremes struct {
	Min, Max float64
	Valid    bool
}

func (e extremes) plus(other extremes) extremes {
	if !e.Valid {
		return other
	}
	if other.Valid {
		e.Min, e.Max = min(e.Min, other.Min), max(e.Max, other.Max)
	}
	return e
}

var summarize = newFold("table.summary", func(totals *list[total], _ *data.None, s *data.Samples) {
	held, n := scratch.Get().(*[]float64), len(s.Measures)
	defer scratch.Put(held)
	*held = slices.Grow((*held)[:0], 2*n)
	products, measures := (*held)[:n], (*held)[n:2*n]
	for i, values := range s.Values {
		t := &totals.ready(len(s.Values))[i]
		least, greatest := bulk.Weigh(products, measures, values, s.Measures)
		t.extremes = t.extremes.plus(extremes{least, greatest, least <= greatest})
		t.Integral.AddAll(products)
		t.Measure.AddAll(measures)
	}
})
