package session

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/typeset"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/table"
)

// A plot shows so many fields, and of each so many steps or places.
const mostCharts, mostCurves = 12, 6

// Plot returns the plot of a table's rows, of any number of steps. It has a chart for each field. A table that runs along a line
// or over bins has a curve for each of a few steps, and the others run over time.
func Plot(settings *scene.TableSettings, rows table.Table) *annotate.Plot {
	p := plotter{TableSettings: settings, kind: settings.Definition(), rows: rows, Plot: &annotate.Plot{Title: settings.Title}}
	across := cmp.Or(settings.By, p.kind.Across, table.TimeColumn)
	if p.kind.Kind == scene.Histogram {
		across = "value"
	}
	p.Plot.Label, p.Plot.Log = cmp.Or(settings.XLabel, typeset.Escape(across)), settings.Log
	all := make([]int, rows.Rows())
	for i := range all {
		all[i] = i
	}
	if fields := rows.Column(table.FieldColumn).Texts; p.kind.Plotted != nil {
		shown := cmp.Or(settings.PlotColumn, p.kind.Plotted[0])
		for _, some := range groups(all, func(row int) string { return fields[row] }) {
			p.addChart(shown+" of "+fields[some[0]], rows.Column(shown).Numbers, some)
		}
		return p.Plot
	}
	const stepAndTime = 2
	for _, column := range rows.Columns[min(stepAndTime+p.kind.Lead, len(rows.Columns)):] {
		p.addChart(column.Name, column.Numbers, all)
	}
	return p.Plot
}

// groups sorts some rows by a key, in the order in which the keys first come.
func groups[K comparable](rows []int, key func(row int) K) (all [][]int) {
	places := map[K]int{}
	for _, row := range rows {
		i, known := places[key(row)]
		if !known {
			i, places[key(row)], all = len(all), len(all), append(all, nil)
		}
		all[i] = append(all[i], row)
	}
	return all
}

type plotter struct {
	*scene.TableSettings
	kind *scene.TableDefinition
	rows table.Table
	Plot *annotate.Plot
}

func (p *plotter) addChart(label string, values []float64, rows []int) {
	if len(p.Plot.Charts) == mostCharts {
		return
	}
	chart, namer := annotate.Chart{Label: typeset.Escape(label), FromZero: p.kind.Kind == scene.Histogram, Log: p.YLog}, p.namer()
	if i := len(p.Plot.Charts); i < len(p.YLabels) {
		chart.Label = p.YLabels[i]
	}
	curves := groups(rows, namer)
	for i := range min(len(curves), mostCurves) {
		some := curves[i*(len(curves)-1)/max(min(len(curves), mostCurves)-1, 1)]
		chart.Curves = append(chart.Curves, annotate.Curve{Label: namer(some[0]), Points: p.points(values, some)})
	}
	p.Plot.Charts = append(p.Plot.Charts, chart)
}

// namer returns the way to name the curve that a row is on.
func (p *plotter) namer() func(row int) string {
	column := func(name string) []float64 { return p.rows.Column(name).Numbers }
	switch steps, times, x, y, z := column(table.StepColumn), column(table.TimeColumn), column("x"), column("y"), column("z"); {
	case p.kind.Kind == scene.Probe:
		return func(row int) string { return fmt.Sprintf("(%.6g, %.6g, %.6g)", x[row], y[row], z[row]) }
	case p.kind.Across == "":
		return func(int) string { return "" }
	case slices.Equal(steps, times) || len(slices.Compact(slices.Clone(times))) < len(slices.Compact(slices.Clone(steps))):
		return func(row int) string { return "step " + annotate.Number(steps[row]) }
	default:
		return func(row int) string { return "t = " + annotate.Number(times[row]) }
	}
}

// points puts a profile's values in the middles of their bins, and draws a histogram as stairs.
func (p *plotter) points(values []float64, rows []int) (points []annotate.Point) {
	across, ends := p.rows.Column(cmp.Or(p.kind.Across, table.TimeColumn)).Numbers, p.rows.Column(table.BinMaxColumn).Numbers
	for _, row := range rows {
		at := annotate.Point{X: across[row], Y: values[row]}
		switch {
		case p.kind.Kind == scene.Histogram:
			points, at.X = append(points, at), ends[row]
		case p.kind.Kind == scene.Profile && p.Log:
			at.X = math.Sqrt(at.X) * math.Sqrt(ends[row])
		case p.kind.Kind == scene.Profile:
			at.X = at.X/2 + ends[row]/2
		}
		points = append(points, at)
	}
	return points
}
