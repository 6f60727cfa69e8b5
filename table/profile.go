package table

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
)

// Profile returns a row for each bin of the field by, with the bin's ends, its samples as in a [Histogram], and each
// field's mean over them. Samples count by their measure, times the field weight unless that is empty.
func Profile(ctx context.Context, s Source, by string, bins Bins, fields []string, weight string) (Table, error) {
	sampled := slices.Concat([]string{by}, fields)
	if weight != "" {
		sampled = append(sampled, weight)
	}
	if err := s.check(sampled...); err != nil {
		return Table{}, err
	}
	// The range is that of the samples which are binned, and one field on cells makes those the cells.
	ranged := []string{by}
	if i := slices.IndexFunc(sampled, s.onCells); i > 0 {
		ranged = append(ranged, sampled[i])
	}
	ends, err := bins.edgesFor(ctx, s, ranged)
	if err != nil {
		return Table{}, err
	}
	all, err := average.run(ctx, s, sampled, true, averaging{ends[0], len(fields)})
	t, means := newTable([]string{BinMinColumn, BinMaxColumn, CountColumn, MeasureColumn}, fields), all.Means.ready(bins.Count*len(fields))
	for bin, c := range all.Contents.ready(bins.Count) {
		row := []float64{ends[0].Ends[bin], ends[0].Ends[bin+1], float64(c.Count), c.Measure.Value()}
		for n := range fields {
			row = append(row, means[bin*len(fields)+n].mean())
		}
		t.add(row...)
	}
	return t, err
}

// averaging asks for the means of so many fields. They come after the one that is binned, and before any weight.
type averaging struct {
	Edges  edges
	Fields int
}

type profile struct {
	Contents list[content]
	Means    list[weighted] // for each bin and field
}

func (p profile) plus(other profile) profile {
	return profile{p.Contents.plus(other.Contents), p.Means.plus(other.Means)}
}

var average = newFold("table.profile", func(p *profile, q *averaging, s *data.Samples) {
	bins := len(q.Edges.Ends) - 1
	contents, means := p.Contents.ready(bins), p.Means.ready(bins*q.Fields)
	for i, v := range s.Values[0] {
		bin, weight := q.Edges.find(v), s.Measures[i]
		if bin < 0 {
			continue
		}
		if contents[bin].add(s, i); len(s.Values) > 1+q.Fields {
			weight *= s.Values[1+q.Fields][i]
		}
		for n := 0; n < q.Fields && weight != 0; n++ {
			if term := weight * s.Values[1+n][i]; !math.IsNaN(term) {
				means[bin*q.Fields+n].Integral.Add(term)
				means[bin*q.Fields+n].Measure.Add(weight)
			}
		}
	}
})
