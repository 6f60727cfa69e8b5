package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/filter"
)

func largeMeshFile(t *testing.T) Source {
	const side = 43
	text := new(strings.Builder)
	fmt.Fprintf(text, "# vtk DataFile Version 3.0\n\nASCII\nDATASET STRUCTURED_GRID\nDIMENSIONS %d %[1]d %[1]d\nPOINTS %d float\n", side, side*side*side)
	for i := range side * side * side {
		fmt.Fprintln(text, i%side, i/side%side, i/side/side)
	}
	return file(t, "large.vtk", text.String())
}

// A clip by the plane's own expression is made cell by cell.
func TestAHalvedSolidLooksLikeItsCells(t *testing.T) {
	one, several := newRenderer(t, embedded(t, 1), ""), newRenderer(t, embedded(t, 3), "")
	for _, source := range []Source{largeMeshFile(t), rawFile(t, formats.Raw{Dims: [3]int{130, 130, 130}}, waves)} {
		clipped := func(r *Renderer, f filter.Filter) *Step {
			step := open(t, r, source)
			return step.View(must(filter.Derive(t.Context(), step.Step, filter.Source{Chain: []filter.Filter{f}})))
		}
		plane := filter.Filter{Kind: filter.ClipPlane, Origin: Vec3{20, 30, 25.5}, Normal: Vec3{1, 2, 1}, Invert: true}
		byField := filter.Filter{Kind: filter.ClipField, Value: -105.5}
		byField.Field.Name = "-x - 2*y - z"
		layer := Layer{Kind: Surface, Source: 1, Field: "x - z", Shade: true, Colors: []ColorPoint{{Value: -50, RGB: [3]float64{1, 0, 0}}, {Value: 50, RGB: [3]float64{0, 1, 1}}}}
		scene, step := sceneOf(Camera{Eye: Vec3{190, -60, 130}, LookAt: Vec3{25, 20, 25}, Up: Vec3{0, 0, 1}, FOV: 30}, layer), clipped(one, plane)
		if !step.fused(scene.Layers)[0].Halved {
			t.Fatal("the clip's cells are made")
		}
		got, want := draw(t, step, scene), draw(t, clipped(one, byField), scene)
		differing, covered := 0, 0
		for i := 0; i < len(got.Pix); i += 4 {
			if a, b := int(got.Pix[i])+int(got.Pix[i+1]), int(want.Pix[i])+int(want.Pix[i+1]); max(a-b, b-a) > 8 {
				differing++
			}
			if got.Pix[i] != got.Pix[0] {
				covered++
			}
		}
		if covered < 500 || differing > covered/50 {
			t.Errorf("%s: %d of %d pixels differ", step.Header(0).Kind, differing, covered)
		}
		if difference(got, draw(t, clipped(several, plane), scene)) != 0 {
			t.Errorf("%s: it depends on the executors", step.Header(0).Kind)
		}
	}
}
