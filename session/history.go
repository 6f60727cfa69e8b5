package session

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/table"
)

// history is the rows of a table that a panel plots.
type history struct {
	settings *scene.TableSettings
	// isComing says that steps come one at a time. Only the latest is then in byStep.
	isComing, hasNoted bool

	byStep map[int]table.Table
	all    table.Table // if the plot runs over time
	// reach has, for each chart of a plot that does not, the corners of a box round the curves of all steps.
	reach [][]annotate.Point
}

func (h *history) runsOverTime() bool { return h.settings.Definition().Across == "" }

// add takes a step's rows. They replace those of that step and of later ones, which a simulation that goes back makes again.
func (h *history) add(step int, rows table.Table) {
	if h.byStep == nil || h.isComing {
		h.byStep = map[int]table.Table{}
	}
	if h.byStep[step] = rows; h.runsOverTime() {
		kept, _ := slices.BinarySearch(h.all.Column(table.StepColumn).Numbers, float64(step))
		h.all = h.all.Head(kept).Then(rows)
		return
	}
	for i, chart := range Plot(h.settings, rows).Charts {
		if i == len(h.reach) {
			h.reach = append(h.reach, nil)
		}
		for _, curve := range chart.Curves {
			h.reach[i] = extremes(slices.Concat(h.reach[i], curve.Points))
		}
	}
}

// extremes returns points that reach as far as some do, on linear and on logarithmic axes.
func extremes(points []annotate.Point) (corners []annotate.Point) {
	for _, above := range []float64{math.Inf(-1), 0} {
		low, high := annotate.Point{X: math.Inf(1), Y: math.Inf(1)}, annotate.Point{X: math.Inf(-1), Y: math.Inf(-1)}
		for _, p := range points {
			if p.X > above && !math.IsInf(p.X, 0) {
				low.X, high.X = min(low.X, p.X), max(high.X, p.X)
			}
			if p.Y > above && !math.IsInf(p.Y, 0) {
				low.Y, high.Y = min(low.Y, p.Y), max(high.Y, p.Y)
			}
		}
		corners = append(corners, low, high)
	}
	return corners
}

// plot returns the curves over time with a mark at each of some moments, or else the curves of those moments.
func (h *history) plot(moments []auto.Moment) *annotate.Plot {
	var rows table.Table
	var marks []float64
	for _, moment := range moments {
		rows, marks = rows.Then(h.byStep[moment.Step]), append(marks, moment.Time)
	}
	if h.runsOverTime() {
		plot := Plot(h.settings, h.all)
		plot.Marks = marks
		return plot
	}
	plot := Plot(h.settings, rows)
	for i := range min(len(plot.Charts), len(h.reach)) {
		plot.Charts[i].Reach = h.reach[i]
	}
	return plot
}
