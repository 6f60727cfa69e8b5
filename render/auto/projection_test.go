package auto

import (
	"context"
	"math"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/render"
)

// projectedColumns is a step whose every projection has the values of its column "rays".
type projectedColumns struct{ columns }

func (p projectedColumns) Project(context.Context, render.Scene, int) ([]float64, error) {
	return append([]float64{math.NaN()}, p.columns["rays"]...), nil
}

func TestAProjectionsRangeCoversItsRaysInAllSteps(t *testing.T) {
	step := func(rays ...float64) Step {
		return projectedColumns{columns{"x": {0, 1}, "y": {0, 1}, "z": {0, 1}, "vx": {0, 1}, "Masses": {1, 2}, "rays": rays}}
	}
	data := Data{Sources: []Source{{Header: new(headerOf(dataset.KindParticles, [3]int{}, "vx", "Masses"))}}}
	data.Steps = func(_ context.Context, visit func(Step) error) error {
		_ = visit(step(100, 200, 300)) // it reads nothing that could fail
		return visit(step(250, 400, 500))
	}
	look, err := Complete(t.Context(), Settings{Layers: []Layer{{Kind: render.Projection}}}, data)
	if err != nil {
		t.Fatal(err)
	}
	if l := look.Settings.Layers[0]; l.Field != "Masses" || l.Method != "sum" || *l.Range != [2]float64{100, 500} || look.Bars[0].Title != "Masses per area" {
		t.Errorf("the layer shows the %s of %q over %v, as %q", l.Method, l.Field, *l.Range, look.Bars[0].Title)
	}
}
