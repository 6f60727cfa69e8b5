package auto

import (
	"reflect"
	"testing"

	"github.com/oriel-hpc/oriel/render"
)

func widen(t *testing.T, settings Settings, data Data, how Widening) Layer {
	t.Helper()
	layers, err := Widen(t.Context(), settings, data, how)
	if err != nil {
		t.Fatal(err)
	}
	return layers[0]
}

func TestWideningALayerAgreesWithHoldingIt(t *testing.T) {
	for _, kind := range []render.Kind{render.Volume, render.Slice} {
		for _, next := range []Data{between(0, 0.5), between(0, 3), between(-2, 1)} {
			held := inTurn(t, Layer{Kind: kind}, between(0, 1), next)
			got, want := widen(t, held[0].Settings, next, Widening{}), held[1].Settings.Layers[0]
			if *got.Range != *want.Range || !reflect.DeepEqual(got.Extinction, want.Extinction) {
				t.Errorf("a %s is widened to %v and %v, but held at %v and %v", kind, *got.Range, got.Extinction, *want.Range, want.Extinction)
			}
		}
	}
}

func TestAFixedRangeOnlyHasItsEndsMarked(t *testing.T) {
	settings := complete(t, Settings{Layers: []Layer{{Kind: render.Slice, Range: &[2]float64{0, 1}, Extend: "min"}}}, between(0, 1)).Settings
	for _, c := range []struct {
		data      Data
		keepMarks bool
		want      string
	}{{between(0, 1), false, ""}, {between(0, 2), false, "max"}, {between(0, 2), true, "both"}, {between(0, 1), true, "min"}} {
		if got := widen(t, settings, c.data, Widening{Fixed: true, KeepMarks: c.keepMarks}); *got.Range != [2]float64{0, 1} || got.Extend != c.want {
			t.Errorf("got %v marked %q, want it unchanged and marked %q", *got.Range, got.Extend, c.want)
		}
	}
}

func TestNewCategoriesJoinUntilThereAreTooMany(t *testing.T) {
	settings := complete(t, Settings{Layers: []Layer{{Kind: render.Slice, Colormap: categoriesMap}}}, volumeOf([]float64{1, 2})).Settings
	if got := widen(t, settings, volumeOf([]float64{2, 5}), Widening{}); !reflect.DeepEqual(got.Categories, []int{1, 2, 5}) {
		t.Errorf("the categories are %v", got.Categories)
	}
	var many []float64
	for category := range maxCategories {
		many = append(many, float64(10+category))
	}
	if got := widen(t, settings, volumeOf(many), Widening{}); got.Categories != nil || *got.Range != [2]float64{1, 25} {
		t.Errorf("got the categories %v and the range %v", got.Categories, got.Range)
	}
}
