package scene

import (
	"context"
	"fmt"

	"github.com/oriel-hpc/oriel/table"
)

// TableKind is a way of turning data into numbers.
type TableKind string

// The kinds of table.
const (
	Summary   TableKind = "summary"
	Histogram TableKind = "histogram"
	Line      TableKind = "line"
	Probe     TableKind = "probe"
	Profile   TableKind = "profile"
	Scalars   TableKind = "scalars"
)

// TableDefinition is all that is particular to a kind of table.
type TableDefinition struct {
	Kind TableKind
	// Keys lists the keys of [TableSettings] that it takes, beyond those of all kinds. It needs those of Needs, and those of
	// ImpliedBy give this kind to a table that names none.
	Keys, Needs, ImpliedBy []string
	// Compute returns one step's rows, and perhaps something to tell the user. It is nil for a simulation's scalars.
	Compute func(ctx context.Context, t *TableSettings, source table.Source, fields []string) (rows table.Table, note string, err error)

	// Lead counts the columns, after the step and the time, that come before those with the fields' values.
	Lead int
	// Across names the column that runs across its plot. It is empty if that is the time.
	Across string
	// Plotted, for a kind with a row for each field, lists the columns that its plot can show, the default first.
	Plotted []string
}

// tableDefinitions has a row for each kind. The first is the default.
var tableDefinitions = []*TableDefinition{
	{Kind: Summary, Keys: []string{"source", "plot_column"}, Compute: summarize, Plotted: []string{"integral", "mean", "min", "max"}},
	{
		Kind: Profile, Keys: []string{"source", "by", "weight", "bins", "range", "log"}, Needs: []string{"by"}, ImpliedBy: []string{"by"},
		Compute: profile, Lead: 4, Across: table.BinMinColumn,
	},
	{
		Kind: Histogram, Keys: []string{"source", "bins", "range", "log", "plot_column"}, ImpliedBy: []string{"bins"},
		Compute: histogram, Across: table.BinMinColumn, Plotted: []string{table.CountColumn, table.MeasureColumn},
	},
	{
		Kind: Line, Keys: []string{"source", "start", "end", "samples"}, ImpliedBy: []string{"start", "end", "samples"},
		Compute: sampleLine, Lead: 4, Across: table.DistanceColumn,
	},
	{Kind: Probe, Keys: []string{"source", "points"}, Needs: []string{"points"}, ImpliedBy: []string{"points"}, Compute: probe, Lead: 3},
	{Kind: Scalars},
}

// TableKindNames lists the kinds of table.
func TableKindNames() (names []string) {
	for _, d := range tableDefinitions {
		names = append(names, string(d.Kind))
	}
	return names
}

func summarize(ctx context.Context, _ *TableSettings, source table.Source, fields []string) (table.Table, string, error) {
	rows, err := table.Summary(ctx, source, fields)
	return rows, "", err
}

func histogram(ctx context.Context, t *TableSettings, source table.Source, fields []string) (table.Table, string, error) {
	rows, err := table.Histogram(ctx, source, fields, t.bins())
	return rows, "", err
}

func profile(ctx context.Context, t *TableSettings, source table.Source, fields []string) (table.Table, string, error) {
	rows, err := table.Profile(ctx, source, t.By, t.bins(), fields, t.Weight)
	return rows, "", err
}

func sampleLine(ctx context.Context, t *TableSettings, source table.Source, fields []string) (rows table.Table, note string, err error) {
	start, end := t.Start, t.End
	if start == nil || end == nil {
		bounds, err := source.Step.Bounds(ctx, source.Index)
		if start, end = &bounds.Min, &bounds.Max; err != nil {
			return rows, "", err
		}
	}
	rows, inside, err := table.Line(ctx, source, fields, *start, *end, t.samples())
	if err == nil && inside == 0 {
		note, err = outside(ctx, source, "the whole line lies")
	}
	return rows, note, err
}

func probe(ctx context.Context, t *TableSettings, source table.Source, fields []string) (rows table.Table, note string, err error) {
	rows, inside, err := table.Probe(ctx, source, fields, t.Points)
	if err == nil && inside < len(t.Points) {
		note, err = outside(ctx, source, fmt.Sprintf("of its %d points, %d lie", len(t.Points), len(t.Points)-inside))
	}
	return rows, note, err
}

func outside(ctx context.Context, source table.Source, what string) (string, error) {
	box, err := source.Step.Bounds(ctx, source.Index)
	return fmt.Sprintf("%s outside the data, which reaches from %.6g to %.6g, so the values there are nan", what, box.Min, box.Max), err
}
