package auto

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/render"
)

// inTurn returns the look of each step, and checks that it can be written down.
func inTurn(t *testing.T, layer Layer, steps ...Data) (looks []*Look) {
	t.Helper()
	held := map[int]*Held{}
	for _, data := range steps {
		each := func(ctx context.Context, visit func(int, Step) error) error {
			return data.Steps(ctx, func(step Step) error { return visit(0, step) })
		}
		figure, err := Figure{Settings: Settings{Layers: []Layer{layer}}}.Complete(t.Context(), FigureData{Sources: data.Sources, Steps: each, Held: held})
		if err != nil {
			t.Fatal(err)
		}
		look := figure.First()
		if again := complete(t, look.Settings, data); !reflect.DeepEqual(again, look) {
			t.Fatalf("written down, %+v gives %+v", look, again)
		}
		looks = append(looks, look)
	}
	return looks
}

func between(low, high float64) Data {
	return volumeOf(append(drawn(2000, func(r *rand.Rand) float64 { return low + (high-low)*r.Float64() }), low, high))
}

func TestHeldRangesOnlyWiden(t *testing.T) {
	slice := Layer{Kind: render.Slice}
	for name, c := range map[string]struct {
		layer Layer
		steps []Data
		want  [2]float64
	}{
		"decay":             {slice, []Data{between(0, 1), between(0, 0.01)}, [2]float64{0, 1}},
		"growth":            {slice, []Data{between(1, 2), between(1.5, 8), between(2, 3)}, [2]float64{1, 8}},
		"from rest":         {slice, []Data{between(0, 0), between(0, 0.001), between(0, 0)}, [2]float64{0, 0.001}},
		"from one value":    {slice, []Data{between(300, 300), between(299, 301), between(300, 300)}, [2]float64{299, 301}},
		"one falling value": {slice, []Data{between(5, 5), between(0.05, 0.05)}, [2]float64{0, 5}},
		"about zero":        {slice, []Data{between(-1, 1), between(0, 3)}, [2]float64{-3, 3}},
		"log, then zero":    {Layer{Kind: render.Slice, Log: new(true)}, []Data{between(1, 100), between(0, 0), volumeOf([]float64{math.NaN()})}, [2]float64{1, 100}},
		"given":             {Layer{Range: &[2]float64{0, 2}}, []Data{between(0, 1), between(0, 9)}, [2]float64{0, 2}},
		"following":         {Layer{Kind: render.Slice, Follow: true}, []Data{between(0, 1), between(0, 0.5)}, [2]float64{0, 0.5}},
	} {
		t.Run(name, func(t *testing.T) {
			looks := inTurn(t, c.layer, c.steps...)
			if got := looks[len(looks)-1].Settings.Layers[0].Range; *got != c.want {
				t.Errorf("the range ends as %v, want %v", *got, c.want)
			}
		})
	}
}

func TestHeldLayersStayAsTheyAreWhileAFieldDecays(t *testing.T) {
	for _, kind := range []render.Kind{render.Volume, render.Isosurface, render.Slice} {
		looks := inTurn(t, Layer{Kind: kind}, between(0, 0), between(0, 1), between(0, 0.01))
		for _, look := range looks[1:] {
			if want := complete(t, Settings{Layers: []Layer{{Kind: kind}}}, between(0, 1)); !reflect.DeepEqual(look.Scene, want.Scene) {
				t.Errorf("%s: got %+v, want %+v", kind, look.Settings.Layers, want.Settings.Layers)
			}
		}
	}
}

func TestAHeldLogVolumeOutlastsAStepOfZeros(t *testing.T) {
	looks := inTurn(t, Layer{Log: new(true)}, between(1, 100), between(0, 0))
	if first, next := looks[0].Scene, looks[1].Scene; !reflect.DeepEqual(first, next) {
		t.Errorf("got %+v, want %+v", next, first)
	}
}

func TestHeldParticlesKeepTheirCameraAndCategories(t *testing.T) {
	cloud := func(side float64, types ...float64) Data {
		along := []float64{-side, 0, side}
		return dataOf(headerOf(dataset.KindParticles, [3]int{}, "type"), columns{"x": along, "y": along, "z": along, "type": types})
	}
	looks := inTurn(t, Layer{}, cloud(10, 1, 2, 2), cloud(1, 2, 2, 3), cloud(50, 3, 3, 3))
	if first, shrunk, grown := looks[0].Scene.Camera, looks[1].Scene.Camera, looks[2].Scene.Camera; shrunk != first || grown.Eye.Length() < 2*first.Eye.Length() {
		t.Errorf("the cameras are %v, %v and %v", first, shrunk, grown)
	}
	if got := looks[2].Settings.Layers[0].Categories; !slices.Equal(got, []int{1, 2, 3}) {
		t.Errorf("the categories are %v", got)
	}
}
