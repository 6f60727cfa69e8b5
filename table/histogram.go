package table

import (
	"context"

	"github.com/oriel-hpc/oriel/data"
)

// Histogram returns a row for each field and bin, with the field's name, the bin's ends, how many samples have a value
// in it, and the volume, area or length that those stand for.
func Histogram(ctx context.Context, s Source, fields []string, bins Bins) (Table, error) {
	type histogram struct {
		edges
		contents list[content]
	}
	all, err := eachAlone(s, fields, func(some []string) (found []histogram, err error) {
		ends, err := bins.edgesFor(ctx, s, some)
		if err != nil {
			return nil, err
		}
		contents, err := count.run(ctx, s, some, true, ends)
		for i := range some {
			found = append(found, histogram{ends[i], contents.ready(len(some) * bins.Count)[i*bins.Count:][:bins.Count]})
		}
		return found, err
	})
	t := newTable([]string{FieldColumn, BinMinColumn, BinMaxColumn, CountColumn, MeasureColumn})
	for i, h := range all {
		for bin, c := range h.contents {
			t.addNamed(fields[i], h.Ends[bin], h.Ends[bin+1], float64(c.Count), c.Measure.Value())
		}
	}
	return t, err
}

var count = newFold("table.histogram", func(contents *list[content], ends *[]edges, s *data.Samples) {
	bins := len((*ends)[0].Ends) - 1
	for n, values := range s.Values {
		own, e := contents.ready(len(s.Values) * bins)[n*bins:], &(*ends)[n]
		for i, v := range values {
			if bin := e.find(v); bin >= 0 {
				own[bin].add(s, i)
			}
		}
	}
})
