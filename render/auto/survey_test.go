package auto

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/colormap"
)

func TestALongSeriesKeepsItsQuantilesInBoundedMemory(t *testing.T) {
	const steps = 600
	for name, c := range map[string]struct {
		value func(r *rand.Rand, progress float64) float64
		log   bool
	}{
		"steady":   {value: func(r *rand.Rand, _ float64) float64 { return 1e9 + r.NormFloat64() }},
		"drifting": {value: func(r *rand.Rand, progress float64) float64 { return 100*progress + r.Float64() }},
		"constant": {value: func(_ *rand.Rand, progress float64) float64 { return progress }},
		"growing":  {value: func(r *rand.Rand, progress float64) float64 { return math.Pow(2*r.Float64()-1, 9) * (1 + 50*progress) }},
		"decaying": {value: func(r *rand.Rand, progress float64) float64 { return (1 + r.Float64()) * math.Pow(10, -12*progress) }, log: true},
	} {
		var d distribution
		var all []float64
		random := rand.New(rand.NewPCG(5, 6))
		for step := range steps {
			values := make([]float64, 40)
			for i := range values {
				values[i] = c.value(random, float64(step)/steps)
			}
			stats, _ := columns{"v": values}.StatsWithin(t.Context(), 0, "v", math.Inf(-1), math.Inf(1))
			d, all = d.with(stats), append(all, values...)
		}
		slices.Sort(all)
		scale, _ := d.extent(c.log)
		if len(d.tallies) > maxTallies || scale != (colormap.Scale{Min: all[0], Max: all[len(all)-1], Log: c.log}) {
			t.Errorf("%s: %d tallies cover %v", name, len(d.tallies), scale)
		}
		for _, share := range []float64{0.005, 0.1, 0.5, 0.9, 0.995} {
			if got, want := d.over(scale, fineBins).quantile(share), scale.Position(all[int(share*float64(len(all)))]); math.Abs(got-want) > 2.0/fineBins {
				t.Errorf("%s: the quantile %v is at %v, want %v", name, share, got, want)
			}
		}
	}
}

func TestALongSeriesKeepsEveryCategory(t *testing.T) {
	steps := slices.Repeat([][]float64{{1, 2}}, 3*maxTallies)
	steps[1], steps[2*maxTallies] = []float64{1, 7}, []float64{40}
	layer := complete(t, Settings{Layers: []Layer{{Kind: render.Slice, Colormap: categoriesMap}}}, volumeOf(steps...)).Settings.Layers[0]
	if !slices.Equal(layer.Categories, []int{1, 2, 7, 40}) {
		t.Errorf("the categories are %v", layer.Categories)
	}
}

// cloud is particles in the unit cube, and one more at each x given.
func cloud(count int, more ...float64) columns {
	step := columns{}
	for axis, name := range coordinates {
		step[name] = drawn(count+axis, (*rand.Rand).Float64)[:count]
	}
	for _, x := range more {
		step["x"], step["y"], step["z"] = append(step["x"], x), append(step["y"], 0.5), append(step["z"], 0.5)
	}
	return step
}

func TestAnEscapedParticleLeavesThePictureAsItWas(t *testing.T) {
	header := headerOf(dataset.KindParticles, [3]int{})
	for _, count := range []int{30, 5000} {
		for _, settings := range []Settings{{}, {Layers: []Layer{{Radius: "0.01", Color: &[3]float64{1, 1, 1}}}}} {
			clean := complete(t, settings, dataOf(header, cloud(count)))
			for _, far := range []float64{20, -1e4, 1e30} {
				got, err := Complete(t.Context(), settings, dataOf(header, cloud(count), cloud(count, far)))
				if err != nil {
					t.Fatal(err)
				}
				if got.Scene.Camera.Eye.Sub(clean.Scene.Camera.Eye).Length() > 0.05 || math.Abs(got.Scene.Layers[0].Radius/clean.Scene.Layers[0].Radius-1) > 0.1 ||
					len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "leaves out") {
					t.Errorf("%d particles and one at %v: got %+v and %q, want %+v", count, far, got.Scene.Camera, got.Notes, clean.Scene.Camera)
				}
			}
		}
	}
	if near := complete(t, Settings{}, dataOf(header, cloud(30, 3.5))); near.Scene.Camera.LookAt[0] < 1.5 {
		t.Errorf("a particle that is only a little apart is not framed: %+v", near.Scene.Camera)
	}
}

// inCell is particles in a simulation cell.
type inCell struct {
	columns
	cell dataset.SimulationCell
}

func (s inCell) Header(int) *dataset.Header {
	return &dataset.Header{Kind: dataset.KindParticles, Cell: &s.cell}
}

func TestCameraAndAxesShowTheSimulationCell(t *testing.T) {
	step := inCell{cloud(100), dataset.SimulationCell{Origin: [3]float64{-1, -2, 0}, Edges: [3][3]float64{{6, 0, 0}, {4, 5, 0}, {-2, 1, 7}}}}
	look := complete(t, Settings{}, Data{Sources: []Source{{Header: step.Header(0)}}, Steps: Only(step)})
	view, err := kernels.NewView(look.Scene.Camera, defaultSide, defaultSide)
	for i := range 8 {
		if x, y, _ := view.Project(step.cell.Corner(i)); err != nil || min(x, y) < 0 || max(x, y) > defaultSide {
			t.Errorf("corner %d is at (%v, %v), %v", i, x, y, err)
		}
	}
	var moment Moment
	if err := moment.Locate(t.Context(), step, 0); err != nil || !reflect.DeepEqual(look.Overlay(look.Scene.Camera, moment).Cell, &step.cell) {
		t.Errorf("the axes do not mark the cell: %v", err)
	}
}

func TestAStepNumberIsNotLabelledAsATime(t *testing.T) {
	for moment, want := range map[Moment]string{
		{Time: 12000001, HasTime: true, TimeIsStep: true}: "step 12000001", {Time: 2.5, HasTime: true}: "t = 2.5", {Step: 3, Steps: 5}: "step 3",
	} {
		if got := moment.label(nil); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCharactersThatNoFontHasAreNamed(t *testing.T) {
	look, err := Complete(t.Context(), Settings{Image: Image{Title: "∇·u 温"}}, volumeOf([]float64{1, 2}))
	if err != nil || len(look.Notes) != 1 || !strings.Contains(look.Notes[0], `"温"`) {
		t.Errorf("got %q, %v", look.Notes, err)
	}
}
