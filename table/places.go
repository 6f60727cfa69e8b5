package table

import (
	"context"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// DistanceColumn is the name of a line's first column.
const DistanceColumn = "distance"

var placeColumns = []string{"x", "y", "z"}

// Probe returns a row for each place, with its coordinates and the fields' values there, which are NaN outside the data.
// It also counts the places that are inside.
func Probe(ctx context.Context, s Source, fields []string, places []geom.Vec) (t Table, inside int, err error) {
	values, lows, found, err := s.Step.SampleWithLowBits(ctx, s.Index, fields, places)
	if err != nil {
		return t, 0, err
	}
	t = newTable(placeColumns, fields)
	for i, at := range places {
		row := at[:]
		for _, field := range values {
			row = append(row, field[i])
		}
		if t.add(row...); found[i] {
			inside++
		}
	}
	for k := range lows {
		t.Columns[len(placeColumns)+k].spellOut(lows[k])
	}
	return t, inside, nil
}

// spellOut gives the column's large numbers their digits, given their [dataset.LowBits].
func (c *Column) spellOut(lows []float64) {
	for row, low := range lows {
		switch x := c.Numbers[row]; {
		case x >= dataset.LeastRounded:
			c.setDigits(row, strconv.FormatUint(dataset.WholeBits(x, low), 10))
		case x <= -dataset.LeastRounded:
			c.setDigits(row, strconv.FormatInt(int64(dataset.WholeBits(x, low)), 10))
		}
	}
}

// Line is [Probe] at two or more evenly spaced places, after a column for their distance from the start.
func Line(ctx context.Context, s Source, fields []string, start, end geom.Vec, samples int) (t Table, inside int, err error) {
	places, distances := make([]geom.Vec, samples), make([]float64, samples)
	way, last := end.Sub(start), float64(samples-1)
	for i := range places {
		for axis := range way {
			places[i][axis] = start[axis] + way[axis]*float64(i)/last
		}
		distances[i] = way.Length() * float64(i) / last
	}
	places[samples-1] = end
	t, inside, err = Probe(ctx, s, fields, places)
	return Table{append([]Column{{Name: DistanceColumn, Numbers: distances}}, t.Columns...)}, inside, err
}
