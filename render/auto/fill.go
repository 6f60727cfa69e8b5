package auto

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/typeset"
)

// fillValues are what netCDF, CMIP, GrADS, GIS and Fortran programs write where they have no value, with either sign.
var fillValues = []float64{
	999, 999.9, 9999, 9999.9, 32767, 32768, 99999, 999999, 9.99e8, math.MaxInt32, math.MaxUint32, 1e15, math.MaxInt64,
	1e20, 1e30, 1e33, 9.99e33, 1e34, 1e35, 1e36, 9.96921e36, 1e37, 1e38, 1.70141e38, math.MaxFloat32,
	1e99, 1e100, 1e300, math.MaxFloat64,
}

const (
	// leastPositiveFill is the smallest fill value that may be positive. One below it is too often a real measure, or a sensor's limit.
	leastPositiveFill = 2e9
	// alwaysFill is the size beyond which any value may be one, since nothing is measured so near to overflow.
	alwaysFill = 1e300
)

// mask is a field with NaN in place of its fill values.
type mask struct {
	field string
	// fills holds a negative one, a positive one, or both.
	fills []float64
	// label names them for the colour bar.
	label string
}

// operand returns a field as it is written within an expression. If the field is the length of a vector, it also returns
// the length of one whose components are all 1.
func (s *survey) operand(header *dataset.Header, field string) (operand string, unit float64) {
	array := header.ArrayOf(field)
	switch {
	case array >= 0 && header.Arrays[array].Components > 1:
		return "mag(" + strconv.Quote(field) + ")", math.Sqrt(float64(header.Arrays[array].Components))
	case array >= 0 || slices.ContainsFunc(s.Derived, func(d dataset.Definition) bool { return d.Name == field }):
		return strconv.Quote(field), 1
	}
	return "(" + field + ")", 1
}

// fillsAtEnds returns the fill values that are a step's least or greatest value.
func fillsAtEnds(stats render.Stats, unit float64) (fills []float64) {
	for _, end := range slices.Compact([]float64{stats.Min, stats.Max}) {
		fill := math.Abs(end)
		known := slices.IndexFunc(fillValues, func(value float64) bool { return isFill(fill, value*unit) })
		if known >= 0 {
			fill = fillValues[known] * unit
		}
		outermost := end < 0 && end == stats.Min || end == stats.Max && (end > leastPositiveFill || unit > 1)
		if outermost && (known >= 0 || fill > alwaysFill) {
			fills = append(fills, math.Copysign(fill, end))
		}
	}
	return fills
}

func isFill(value, fill float64) bool { return math.Abs(value/fill-1) < 1e-6 }

func newMask(operand string, unit float64, fills []float64) mask {
	var tests, names []string
	for _, fill := range fills {
		test, name := "<", fmt.Sprintf("%.6g", fill/unit)
		if fill < 0 {
			test = ">"
		} else if unit > 1 { // a vector's length does not tell the sign
			name = "±" + name
		}
		tests, names = append(tests, fmt.Sprintf("%s %s %.7g", operand, test, fill*(1-1e-5))), append(names, name)
	}
	return mask{fmt.Sprintf("%s ? %s : nan", strings.Join(tests, " and "), operand), fills, strings.Join(names, " and ")}
}

// overflowMask returns the mask of a vector that is filled with a value so large that its length overflows.
// The statistics of the length do not show such values, other than by counting too few.
func overflowMask(header *dataset.Header, field string, counted int64, measure func(string) (render.Stats, error)) (m mask, found bool, err error) {
	const overflows = 1e154
	array := header.Arrays[header.ArrayOf(field)]
	tuples := header.Total().Of(array.Association)
	if header.Kind == dataset.KindVolume {
		tuples = header.Grid.Samples(array.Association).Count()
	}
	if array.Type != dataset.Float64 || counted == int64(tuples) {
		return m, false, nil
	}
	first, err := measure(dataset.Component(field, 0))
	for _, fill := range fillsAtEnds(first, 1) {
		if math.Abs(fill) > overflows {
			m = newMask("mag("+strconv.Quote(field)+")", 1, []float64{overflows})
			m.label = fmt.Sprintf("%.6g", fill)
			return m, true, err
		}
	}
	return m, false, err
}

// withoutFill returns a field's statistics, without its fill values if it has any.
func (s *survey) withoutFill(ctx context.Context, step Step, source int, field string) (stats render.Stats, fills []float64, err error) {
	measure := func(field string) (render.Stats, error) {
		return step.StatsWithin(ctx, source, field, math.Inf(-1), math.Inf(1))
	}
	if m, masked := s.masks[field]; masked {
		stats, err = measure(m.field)
		return stats, nil, err
	}
	if stats, err = measure(field); err != nil || stats.Count == 0 || s.isCoordinate(field) {
		return stats, nil, err
	}
	operand, unit := s.operand(step.Header(source), field)
	if unit > 1 {
		if m, found, err := overflowMask(step.Header(source), field, stats.Count, measure); found || err != nil {
			s.adopt(field, m)
			return stats, nil, err
		}
	}
	fills = fillsAtEnds(stats, unit)
	for _, suspects := range [][]float64{fills, fills[len(fills)/2:], fills[:len(fills)/2]} {
		if len(suspects) == 0 {
			continue
		}
		m := newMask(operand, unit, suspects)
		rest, err := measure(m.field)
		if err != nil {
			return stats, nil, err
		}
		if !slices.ContainsFunc(suspects, func(fill float64) bool { return !standsApart(fill, rest) }) {
			s.adopt(field, m)
			return rest, nil, nil
		}
		if len(fills) == 1 {
			break
		}
	}
	return stats, fills, nil
}

// standsApart reports whether a suspected fill value is not one of the data's own. Values close to it make it one, and
// two levels are a mask or two materials, but no measure is the greatest number that a type can hold.
func standsApart(fill float64, rest render.Stats) bool {
	if rest.Min == rest.Max {
		return math.Abs(fill) >= math.MaxFloat32
	}
	return min(math.Abs(rest.Min-fill), math.Abs(rest.Max-fill)) > 3*(rest.Max-rest.Min)
}

// suspectedFill is what the survey would have seen of a field, if a value that has been an end of its range is a fill value.
type suspectedFill struct {
	fill        float64
	all, values distribution
}

// noteSuspectedFills follows the suspects that a step has left unproven. Call it before the step joins the field's distributions.
func (s *survey) noteSuspectedFills(field string, suspects []float64, all, values render.Stats) {
	for _, fill := range suspects {
		if !slices.ContainsFunc(s.suspectedFills[field], func(d suspectedFill) bool { return d.fill == fill }) {
			s.suspectedFills[field] = append(s.suspectedFills[field], suspectedFill{fill, s.all[field], s.values[field]})
		}
	}
	for i, d := range s.suspectedFills[field] {
		all, values := all, values
		if slices.Contains(suspects, d.fill) {
			all = otherLevel(all, d.fill)
			values = all
		}
		s.suspectedFills[field][i] = suspectedFill{d.fill, d.all.with(all), d.values.with(values)}
	}
}

// adopt masks a field from now on, and takes its fill value out of the earlier steps too.
func (s *survey) adopt(field string, m mask) {
	for _, d := range s.suspectedFills[field] {
		if slices.Contains(m.fills, d.fill) {
			s.all[field], s.values[field] = d.all, d.values
		}
	}
	s.masks[field], s.suspectedFills[field] = m, nil
}

// otherLevel takes the fill value out of a step in which it could not be told from data: one with a
// single other value, such as an ocean at rest beside its land, or with none.
func otherLevel(stats render.Stats, fill float64) render.Stats {
	value, count := stats.Min, stats.Histogram[0]
	if isFill(value, fill) {
		value, count = stats.Max, stats.Histogram[render.HistogramBins-1]
	}
	if isFill(value, fill) {
		return render.Stats{}
	}
	histogram := make([]int64, render.HistogramBins)
	histogram[0] = count
	return render.Stats{Count: count, Min: value, Max: value, MinPositive: max(value, 0), Histogram: histogram}
}

// hideFills leaves the fill values out of the fields from which the layer's look is chosen, and says so on its bar.
func (d *layerDraft) hideFills() {
	hide := func(field *string) {
		m, masked := d.data.masks[*field]
		if !masked {
			return
		}
		if d.Label == "" && d.Kind == render.Projection {
			d.Label = typeset.Escape(fmt.Sprintf("%s (without %s)", d.projectionTitle(), m.label))
		} else if d.Label == "" && *field == d.ColorField() {
			d.Label = typeset.Escape(fmt.Sprintf("%s (without %s)", d.title(*field), m.label))
		}
		d.data.all[m.field], d.data.values[m.field], *field = d.data.all[*field], d.data.values[*field], m.field
	}
	choosesColors := d.Color == nil && d.Colors == nil && d.Range == nil
	if choosesColors {
		hide(&d.ColorBy)
	}
	if choosesColors && d.ColorBy == "" || d.choosesExtinction() || d.choosesValue() {
		hide(&d.Field)
	}
}
