package jobs

import (
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// series is a data table whose headers have been read.
type series struct {
	auto.Source
	all    *formats.Series
	chosen []int  // indexes of the steps that the job shows
	given  *Given // unless nil, it has what is read
}

// raw returns what the table says of its files that they do not say of themselves.
func (d dataTable) raw(settings auto.Settings) formats.Raw {
	return formats.Raw{
		Dims: setting.Or(d.Dims, [3]int{}), Type: d.Type, Endian: d.Endian,
		Spacing: setting.Or(d.Spacing, [3]float64{}), Origin: setting.Or(d.Origin, [3]float64{}),
		Kind: settings.DataKind(d.name, d.key == "data"),
	}
}

// opener is [formats.OpenChoice], or what [growing] returns.
type opener func(patterns []string, spec formats.Raw, choice dataset.Choice) (*formats.Series, error)

func (d dataTable) open(open opener, j *Job) (*series, error) {
	if given, ok := j.Given[d.name]; ok {
		return d.openGiven(given, j)
	}
	all, err := open(d.Path, d.raw(j.everyLayer()), d.choice(j))
	if err != nil {
		return nil, err
	}
	return d.seriesOf(all)
}

func (d dataTable) seriesOf(all *formats.Series) (s *series, err error) {
	s = &series{Source: auto.Source{Name: d.name, Header: &all.Header, Field: d.Field}, all: all}
	if s.chosen, err = d.chooseSteps(len(all.Steps)); err != nil {
		return nil, err
	}
	if s.chosen[0] != 0 {
		first, err := all.Steps[s.chosen[0]].Open()
		if err != nil {
			return nil, err
		}
		s.Header = &first.Header
	}
	s.Derived = d.definitions()
	return s, d.checkAgainst(s.Source)
}

func (d dataTable) definitions() (derived []dataset.Definition) {
	for _, name := range slices.Sorted(maps.Keys(d.Derived)) {
		derived = append(derived, dataset.Definition{Name: name, Expression: d.Derived[name]})
	}
	return derived
}

func (d dataTable) chooseSteps(count int) ([]int, error) {
	c := setting.Checker{Table: d.key}
	index := func(key string, step int) int {
		c.Require(step >= -count && step < count, key, "there is no step %d; the data has steps 0 to %d", step, count-1)
		return (step + count) % count
	}
	first, last := index("first", d.First), index("last", setting.Or(d.Last, -1))
	c.Require(first <= last, "first", "step %d comes after the last one, %d", first, last)
	var chosen []int
	for step := first; step <= last && c.Err == nil; step += min(count, setting.Or(d.Stride, 1)) {
		chosen = append(chosen, step)
	}
	return chosen, c.Err
}

func (d dataTable) checkAgainst(source auto.Source) error {
	c := setting.Checker{Table: d.key}
	resolve := func(key, field string) {
		_, err := source.Header.Resolve(dataset.Field{Name: field, Derived: source.Derived})
		c.Fail(key, err)
	}
	for _, definition := range source.Derived {
		resolve("derived."+definition.Name, definition.Expression)
	}
	if d.Field != "" {
		resolve("field", d.Field)
	}
	return c.Err
}

// index returns the place among all the series' steps of the job's n-th. A source of one step stands still.
func (s *series) index(n int) int { return s.chosen[min(n, len(s.chosen)-1)] }

// file returns the job's n-th step, for the renderer.
func (s *series) file(n int) render.Source {
	source := render.Source{File: s.all.Steps[s.index(n)], Derived: s.Derived}
	if s.given != nil {
		source.Provider, source.Key = s.given.Source.Provider, s.given.Source.Key
	}
	return source
}
