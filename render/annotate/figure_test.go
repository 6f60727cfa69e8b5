package annotate

import (
	"image"
	"testing"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/colormap"
)

func TestAPanelsLinesStayInIt(t *testing.T) {
	area := image.Rect(200, 100, 400, 300)
	closeUp := Overlay{Box: &render.Box{Max: render.Vec3{1, 1, 1}}, Camera: &render.Camera{Eye: render.Vec3{5, 4, 3}, Up: render.Vec3{0, 0, 1}, FOV: 9}}
	shapes := Sketch(image.Pt(600, 400), Figure{Em: 10, Panels: []Panel{{Area: area, Overlay: closeUp}}})
	cut := 0
	for _, s := range shapes {
		if around := enclose(s.Points...); !around.In(area.Inset(-1)) {
			t.Errorf("%+v leaves the panel", s)
		} else if !around.In(area.Inset(1)) {
			cut++
		}
	}
	if cut == 0 {
		t.Error("no line reaches the panel's edge")
	}
}

func TestANarrowBarStillTellsItsScale(t *testing.T) {
	s := newSheet(NewCanvas(image.NewNRGBA(image.Rect(0, 0, 1, 1))), 20, [4]float64{})
	if got := labels(s.barTicks(colormap.Scale{Min: -4.5e10, Max: 4.5e10}, 200)); got != "−4×10¹⁰ 4×10¹⁰" {
		t.Errorf("the labels are %q", got)
	}
}
