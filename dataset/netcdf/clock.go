package netcdf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/calendar"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

// clock has the times of a grid's steps, or none.
type clock struct {
	times           []float64
	units, calendar string
}

func (c clock) at(step int) (time float64, ok bool) {
	if step >= len(c.times) {
		return 0, false
	}
	return c.times[step], true
}

// clock finds the times along a dimension. A grid that has none may be of the one time that the file states.
func (s *survey) clock(time nc.Dimension) (clock, error) {
	along := func(v *nc.Variable, dims []nc.Dimension) bool {
		return slices.Equal(dims, []nc.Dimension{time}) || time.Name == "" && len(dims) == 0 && v.Count() > 0
	}
	for _, text := range []*nc.Variable{s.Variable("Times"), s.Variable("xtime")} {
		if text != nil && text.IsText && len(text.Dimensions) > 0 && along(text, text.Dimensions[:len(text.Dimensions)-1]) {
			return s.datesOf(text)
		}
	}
	v := s.coordinateOf(time)
	for _, other := range s.Variables {
		if other.IsNumeric() && s.axes[other] == alongTime && along(other, other.Dimensions) {
			v = cmp.Or(v, other)
		}
	}
	if v == nil || v.Count() > maxSteps {
		return clock{}, nil
	}
	times, err := dataset.ReadColumn[float64](unpack(v, v.Column()), v.Count())
	if slices.ContainsFunc(times, func(t float64) bool { return t-t != 0 }) {
		return clock{}, err
	}
	return clock{times, v.Text("units"), v.Text("calendar")}, err
}

// datesOf reads times that are given as text, as by WRF and MPAS, and counts them from the start of the run.
func (s *survey) datesOf(text *nc.Variable) (clock, error) {
	dates, err := text.Strings()
	if err != nil || len(dates) == 0 {
		return clock{}, err
	}
	c := clock{calendar: cmp.Or(s.Text("config_calendar_type"), "proleptic_gregorian")}
	for _, start := range []string{s.Text("SIMULATION_START_DATE"), s.Text("START_DATE"), s.Text("config_start_time"), dates[0]} {
		c.units = "minutes since " + strings.ReplaceAll(start, "_", " ")
		epoch, ok := calendar.Parse(c.units, c.calendar)
		if !ok {
			continue
		}
		for _, date := range dates {
			time, ok := epoch.Time(date)
			if !ok {
				return clock{}, nil
			}
			c.times = append(c.times, time)
		}
		return c, nil
	}
	return clock{}, nil
}
