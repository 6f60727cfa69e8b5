package field

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/extract"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/units"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
	"github.com/oriel-hpc/oriel/table"
)

// This file sends tables and extracts to the browser. The paths in their settings are never opened.

// largestTable bounds the bytes of a table of many steps, which is held here until it is whole.
const largestTable = 256 << 20

type tableRequest struct {
	View     View                `json:"view"`
	Table    scene.TableSettings `json:"table"`
	AllSteps bool                `json:"all_steps"`
}

// useTable calls use with a table's rows at the view's step. If the table names no fields, it is given all arrays.
func (f *Field) useTable(ctx context.Context, view View, settings *scene.TableSettings, use func(s *session.OpenStep, source int, rows table.Table, note string)) error {
	if err := settings.Check(0); err != nil {
		return err
	}
	view.Layers = nil
	return f.useSource(ctx, view, settings.Source, func(step *session.OpenStep, index int) error {
		source := step.Sources[index]
		if err := settings.CheckAgainst(0, source.Header, source.Derived); err != nil {
			return err
		}
		if settings.Kind != scene.Scalars {
			settings.Fields = settings.FieldsOf(source.Header, "")
		}
		rows, note, err := step.Table(ctx, settings)
		if err == nil {
			use(step, index, rows, note)
		}
		return err
	})
}

// csv returns the file that a job would write for a table.
func (f *Field) csv(ctx context.Context, q tableRequest) (file []byte, err error) {
	first, last := q.View.Step, q.View.Step
	if q.AllSteps && f.Series != nil {
		first, last = 0, f.Series.Steps()-1
	}
	for q.View.Step = first; q.View.Step <= last && err == nil; q.View.Step++ {
		if len(file) > largestTable {
			return nil, fault.Inputf("the table passes %d MiB; write it with a job's [[table]]", largestTable>>20)
		}
		err = f.useTable(ctx, q.View, &q.Table, func(_ *session.OpenStep, _ int, rows table.Table, _ string) {
			if file == nil {
				file = rows.AppendHeader(nil)
			}
			file = rows.AppendRows(file)
		})
	}
	return file, err
}

// profile is the values along a line, for the page to plot.
type profile struct {
	Step   int     `json:"step"`
	Curves []curve `json:"curves"`
	// Units are those of the distance along the line, if all axes have the same.
	Units string   `json:"units,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

type curve struct {
	Field string `json:"field"`
	Units string `json:"units,omitempty"`
	// Values are evenly spaced from end to end, and nil where the field has none.
	Values []*float64 `json:"values"`
}

// line samples the view's line.
func (f *Field) line(ctx context.Context, view View) (p profile, err error) {
	if view.Line == nil || view.Line.Definition().Kind != scene.Line {
		return p, fault.Inputf("the view has no line")
	}
	err = f.useTable(ctx, view, view.Line, func(step *session.OpenStep, index int, rows table.Table, note string) {
		source := step.Sources[index]
		if lengths := slices.Compact(slices.Clone(source.Header.LengthUnits[:])); len(lengths) == 1 {
			p.Units = units.Pretty(lengths[0])
		}
		if p.Step = step.Moment.Step; note != "" {
			p.Notes = []string{"The line lies outside the data."}
		}
		for _, column := range rows.Columns[len(rows.Columns)-len(view.Line.Fields):] {
			array, _ := source.Header.Resolve(dataset.Field{Name: column.Name, Derived: source.Derived}) // it has been checked
			c := curve{Field: column.Name, Units: units.Pretty(array.Units)}
			for _, value := range column.Numbers {
				c.Values = append(c.Values, finite(value))
			}
			p.Curves = append(p.Curves, c)
		}
	})
	return p, err
}

type extractRequest struct {
	View    View                  `json:"view"`
	Extract scene.ExtractSettings `json:"extract"`
}

// extract writes the file that a job would, as it is made.
func (f *Field) extract(ctx context.Context, q extractRequest, w io.Writer) error {
	if err := q.Extract.Check(0); err != nil {
		return err
	}
	q.View.Layers = nil
	return f.useSource(ctx, q.View, q.Extract.Source, func(step *session.OpenStep, _ int) error {
		request, err := step.Extract(&q.Extract)
		if err == nil {
			err = request.Format.Check()
		}
		if err == nil {
			_, err = extract.Write(ctx, step.Step.Step, request, w)
		}
		return err
	})
}

// formatsFor lists the extensions of the single files that can hold a source, with the one that suits it best first.
func formatsFor(header *dataset.Header) (extensions []string) {
	var best []string
	switch {
	case header.Kind == dataset.KindVolume:
		best = []string{".vti", ".vtr"}
	case header.Kind != dataset.KindParticles && header.Made == nil:
		best = []string{".vtu"}
	}
	for _, extension := range append(best, export.Extensions()...) {
		format, err := export.FormatOf(extension)
		if err == nil && format.Pieces == "" && !slices.Contains(extensions, extension) && new(extract.Request{Format: format}).CheckKind(header) == nil {
			extensions = append(extensions, extension)
		}
	}
	return extensions
}

// tablesOf returns the tables of a view's job, whose files are named after it.
func tablesOf(view View, job string) []scene.TableSettings {
	if view.Line == nil {
		return nil
	}
	line := *view.Line
	line.Path, line.Plot = fmt.Sprint(job, "-line.csv"), ""
	return []scene.TableSettings{line}
}
