package bench

import (
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// PlotEfficiency draws the curve from which METG is read.
func PlotEfficiency(path string, curve []EfficiencyPoint) error {
	var points plotter.XYs
	for _, point := range curve {
		points = append(points, plotter.XY{X: point.GranularityUS, Y: 100 * point.Efficiency})
	}
	return savePlot(path, "A stencil of plain tasks on two ranks", "task granularity (µs)", "share of peak speed (%)", points)
}

// PlotScale draws how a frame's costs grow with the ranks.
func PlotScale(path string, sweep []Scale) error {
	var messages, hops plotter.XYs
	for _, s := range sweep {
		messages = append(messages, plotter.XY{X: float64(s.Ranks), Y: float64(s.RootMessages)})
		hops = append(hops, plotter.XY{X: float64(s.Ranks), Y: float64(s.CriticalPathHops)})
	}
	return savePlot(path, "One replayed frame, simulated", "ranks", "", "messages at rank 0", messages, "hops on the critical path", hops)
}

func savePlot(path, title, xLabel, yLabel string, series ...any) error {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, xLabel, yLabel
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(powersOfTwo)
	p.Legend.Top, p.Legend.Left = true, true
	p.Add(plotter.NewGrid())
	if err := plotutil.AddLinePoints(p, series...); err != nil {
		return err
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = p.X.Min/1.3, p.X.Max*1.3, 0, p.Y.Max*1.1
	picture, err := p.WriterTo(18*vg.Centimeter, 11*vg.Centimeter, strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if err != nil {
		return fault.Inputf("%s: a plot is a .png, .svg or .pdf file", path)
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := picture.WriteTo(w)
		return err
	})
}

func powersOfTwo(low, high float64) (ticks []plot.Tick) {
	for value := math.Exp2(math.Ceil(math.Log2(low))); value <= high; value *= 2 {
		ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'f', -1, 64)})
	}
	return ticks
}
