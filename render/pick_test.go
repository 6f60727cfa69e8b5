package render

import (
	"fmt"
	"math"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset/formats"
)

func TestPick(t *testing.T) {
	// A cube of side 20 whose value is z/20, and what the middle pixel shows from straight above (7, 12).
	cube := rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}}, func(_, _, z float64) float64 { return z })
	fog := func(sigma float64) Layer {
		return Layer{Kind: Volume, Field: "value", Step: 0.05, Extinction: []ExtinctionPoint{{Value: 0, Sigma: sigma}}}
	}
	floor := Layer{Kind: Slice, Field: "value", Origin: Vec3{0, 0, 4}, Normal: Vec3{0, 0, 1}}
	triangles := file(t, "sheet.vtk", "# vtk DataFile Version 3.0\nsheet\nASCII\nDATASET POLYDATA\nPOINTS 4 float\n0 0 3 20 0 3 20 20 3 0 20 3\n"+
		"POLYGONS 2 8\n3 0 1 2\n3 0 2 3\nCELL_DATA 2\nSCALARS c float\nLOOKUP_TABLE default\n5 6\nPOINT_DATA 4\nSCALARS p float\nLOOKUP_TABLE default\n1 2 3 4\n")
	cases := []struct {
		name     string
		source   Source
		layers   []Layer
		layer    int
		z, value float64
	}{
		{"nearest of two surfaces", cube, []Layer{floor, {Kind: Isosurface, Field: "value", Value: 0.6}}, 1, 12, 0.6},
		{"the data's edge", cube, []Layer{{Kind: Surface, Field: "value"}}, 0, 20, 1},
		{"dense fog before a slice", cube, []Layer{floor, fog(1)}, 1, 20 - math.Ln2, 1 - math.Ln2/20},
		{"slice through thin fog", cube, []Layer{floor, fog(0.01)}, 0, 4, 0.2},
		{"thin fog alone", cube, []Layer{fog(0.001)}, 0, 10.05, 0.5},
		{"particle", dumpFile(t, [][5]float64{{1, 7, 12, 2, 0.25}, {2, 7, 12, 9, 0.75}}), []Layer{{Kind: Particles, Field: "q", Radius: 1}}, 0, 10, 0.75},
		{"polygon's cell", triangles, []Layer{{Kind: Surface, Field: "c"}}, 0, 3, 6},
		{"within a polygon", triangles, []Layer{{Kind: Surface, Field: "p"}}, 0, 3, 2.45},
	}
	above := Camera{Eye: Vec3{7, 12, 90}, LookAt: Vec3{7, 12, 0}, Up: Vec3{0, 1, 0}, FOV: 40}
	for _, executors := range []int{1, 5} {
		r := newRenderer(t, embedded(t, executors), "auto")
		for _, c := range cases {
			t.Run(fmt.Sprint(c.name, " on ", executors), func(t *testing.T) {
				step, scene := open(t, r, c.source), sceneOf(above, c.layers...)
				hit, found, err := step.Pick(t.Context(), scene, scene.Width/2, scene.Height/2)
				check(t, err)
				if !found || hit.Layer != c.layer || hit.At.Sub(Vec3{7, 12, c.z}).Length() > 0.1 {
					t.Fatalf("picked %+v (%v), want layer %d at z = %g", hit, found, c.layer, c.z)
				}
				value, inside, err := step.ProbeHit(t.Context(), 0, c.layers[c.layer].Field, hit)
				if err != nil || !inside || math.Abs(value-c.value) > 0.01 {
					t.Errorf("the value there is %g (%v, %v), want %g", value, inside, err, c.value)
				}
				hit.At[2] += 50
				if value, inside, _ := step.ProbeHit(t.Context(), 0, "", hit); inside && data.HasCells(step.Header(0)) {
					t.Errorf("far from the mesh, the value is %g", value)
				}
				if hit, found, err := step.Pick(t.Context(), scene, 0, 0); found || err != nil {
					t.Errorf("the background gave %+v, %v", hit, err)
				}
			})
		}
	}
}

// Every pixel's colour says which value was drawn there, so the probe must give a value of that colour.
func TestTheProbeReadsWhatIsDrawn(t *testing.T) {
	grey := []ColorPoint{{Value: 0}, {Value: 1, RGB: [3]float64{1, 1, 1}}}
	kept := &Threshold{Min: 0.45, Max: 1}
	layers := map[string]Layer{
		"thresholded cells":       {Kind: Surface, Source: stretched, Field: "onCells", Threshold: kept},
		"thresholded points":      {Kind: Surface, Source: holed, Field: "value", Threshold: kept},
		"slice between cells":     {Kind: Slice, Source: stretched, Field: "onCells", Origin: Vec3{0, 0, 7.5}, Normal: Vec3{0, 0, 1}},
		"thresholded mesh":        {Kind: Surface, Source: bent, Field: "onCells", Threshold: kept},
		"mesh by points":          {Kind: Surface, Source: bent, Field: "onPoints", Threshold: kept},
		"slice between its cells": {Kind: Slice, Source: bent, Field: "onCells", Origin: Vec3{0, 0, 10}, Normal: Vec3{0, 0, 1}},
		"its points":              {Kind: Particles, Source: bent, Field: "onPoints", Radius: 2.5, Threshold: kept},
		"thresholded atoms":       {Kind: Particles, Source: dump, Field: "q", Radius: 3, Threshold: kept},
	}
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), galleryData(t)...)
	for name, layer := range layers {
		layer.Colors = grey
		scene, hits := sceneOf(oblique, layer), 0
		picture := draw(t, step, scene)
		for i := 0; i < scene.Width*scene.Height; i += 29 {
			x, y := i%scene.Width, i/scene.Width
			hit, found, err := step.Pick(t.Context(), scene, x, y)
			if check(t, err); !found {
				continue
			}
			hits++
			value, inside, err := step.ProbeHit(t.Context(), layer.Source, layer.Field, hit)
			if drawn := float64(picture.NRGBAAt(x, y).R) / 255; err != nil || !inside || !(math.Abs(value-drawn) < 1.0/255) {
				t.Errorf("%s: pixel (%d, %d) shows %.3f, and the probe reads %.3f (%v, %v)", name, x, y, drawn, value, inside, err)
			}
		}
		if hits < 10 {
			t.Errorf("%s: only %d pixels were probed", name, hits)
		}
	}
}

// A line is drawn some pixels wide, so its hit lies off it, and may lie off a small patch altogether.
func TestTheProbeOfALineDoesNotDependOnItsPatch(t *testing.T) {
	lines := file(t, "lines.vtk", "# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\nPOINTS 6 float\n0 0 0 0.1 0 0 7 12 3 7.1 12 3 20 20 20 20.1 20 20\n"+
		"LINES 3 9\n2 0 1\n2 2 3\n2 4 5\nCELL_DATA 3\nSCALARS c float\nLOOKUP_TABLE default\n4 5 6\n")
	for _, executors := range []int{1, 5} {
		step := open(t, newRenderer(t, embedded(t, executors), "auto"), lines)
		for z, want := range map[float64]bool{3.2: true, 15: false} {
			value, inside, err := step.ProbeHit(t.Context(), 0, "c", Hit{At: Vec3{7.05, 12, z}, ID: 1})
			if err != nil || inside != want || inside && value != 5 {
				t.Errorf("on %d executors, the value at z = %g is %g (%v, %v)", executors, z, value, inside, err)
			}
		}
	}
}
