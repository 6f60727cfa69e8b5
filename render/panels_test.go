package render

import (
	"slices"
	"testing"
)

func TestPanelsTakeTurnsWithoutReadingOrBuildingAgain(t *testing.T) {
	r := newRenderer(t, embedded(t, 2), "auto")
	scenes := []Scene{
		sceneOf(oblique, Layer{Kind: Isosurface, Field: "value", Value: 0.5}),
		sceneOf(fromAbove, Layer{Kind: Slice, Field: "x", Origin: Vec3{0, 0, 3.2}, Normal: Vec3{0, 0, 1}}),
	}
	alone, source := open(t, r, meshFile(t, 0)), meshFile(t, 0)
	step, first := open(t, r, source), []int64{}
	for turn := range 4 {
		scene := scenes[turn%2]
		want := draw(t, alone, scene)
		scene.Panels, scene.Panel = [][]Layer{scenes[0].Layers, scenes[1].Layers}, turn%2
		if difference(draw(t, step, scene), want) > 0 {
			t.Errorf("in turn %d, the panel is not the picture that it is alone", turn)
		}
		d := must(step.plan(t.Context(), &scene))
		if first = append(first, d.Surfaces[0].Serial); first[turn%2] != d.Surfaces[0].Serial || !slices.Contains(d.InUse, first[0]) {
			t.Errorf("the panels have had the serials %v, and %v are in use", first, d.InUse)
		}
		if turn == 0 {
			truncate(t, source, 0)
		}
	}
}
