package session

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/extract"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/table"
)

// SourceNamed returns the index of the source that a table or an extract names. No name stands for the first.
func SourceNamed(sources []auto.Source, name string) (int, error) {
	var names []string
	for i, source := range sources {
		if name == "" || source.Name == name {
			return i, nil
		}
		names = append(names, source.Name)
	}
	return 0, fault.Inputf("there is no source %q; the sources are %q", cmp.Or(name, scene.MainSource), names)
}

// Table computes a table's rows for the step, which begin with its number and its time. note may have something to tell the user.
func (s *OpenStep) Table(ctx context.Context, settings *scene.TableSettings) (rows table.Table, note string, err error) {
	if compute := settings.Definition().Compute; compute == nil {
		rows, note, err = s.scalars(settings.Fields)
	} else if index, unknown := SourceNamed(s.Sources, settings.Source); unknown != nil {
		err = unknown
	} else {
		source := s.Sources[index]
		rows, note, err = compute(ctx, settings, table.Source{Step: s.Step.Step, Index: index}, settings.FieldsOf(source.Header, source.Field))
	}
	return rows.At(int64(s.Moment.Step), s.Moment.Time), note, err
}

// scalars returns a row of what the simulation has published: the named scalars, or else all.
func (s *OpenStep) scalars(names []string) (row table.Table, note string, err error) {
	if s.Live == nil {
		return row, "", fault.Inputf("only a running simulation has scalars")
	}
	published := slices.Sorted(maps.Keys(s.Live.Scalars))
	if names == nil {
		names = published
	}
	values := make([]float64, len(names))
	for i, name := range names {
		var found bool
		if values[i], found = s.Live.Scalars[name]; !found {
			values[i] = math.NaN()
			note = "the simulation has published no scalar " + name + " yet, only: " + cmp.Or(strings.Join(published, ", "), "none")
		}
	}
	return table.Row(names, values), note, nil
}

// Extract returns the request for an extract of the step, which [extract.Write] or [extract.Save] carries out.
func (s *OpenStep) Extract(settings *scene.ExtractSettings) (r extract.Request, err error) {
	index, err := SourceNamed(s.Sources, settings.Source)
	if err != nil {
		return r, err
	}
	r, err = settings.Request(s.Sources[index].Header, s.Sources[index].Field)
	r.Source, r.Moment = index, export.Moment{Time: s.Moment.Time, HasTime: s.Moment.HasTime}
	return r, err
}
