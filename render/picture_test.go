package render

import (
	"image"
	"image/color"
	"math"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/kernels"
)

// fromAbove looks down the z axis at [0, 20]³, with parallel rays.
var fromAbove = Camera{Eye: Vec3{10, 10, 60}, LookAt: Vec3{10, 10, 10}, Up: Vec3{0, 1, 0}, FOV: 30, Orthographic: true}

func constant(t *testing.T) Source {
	return rawFile(t, formats.Raw{Dims: [3]int{5, 6, 11}, Spacing: [3]float64{5, 4, 2}}, func(_, _, _ float64) float64 { return 1 })
}

func wantCentre(t *testing.T, picture *image.NRGBA, rgba ...float64) {
	t.Helper()
	got := picture.Pix[picture.PixOffset(picture.Rect.Dx()/2, picture.Rect.Dy()/2):][:4]
	for c, want := range rgba {
		if math.Abs(float64(got[c])-255*want) > 0.6 {
			t.Errorf("the centre is %v; channel %d should be %.1f", got, c, 255*want)
		}
	}
}

func TestSlabFollowsBeersLaw(t *testing.T) {
	for _, executors := range []int{1, 5} {
		rt := embedded(t, executors)
		for _, backend := range kernels.Backends() {
			step := open(t, newRenderer(t, rt, string(backend)), constant(t))
			for _, sigma := range []float64{0.003, 0.05, 0.2} {
				for _, stepSize := range []float64{1, 0.37, 3} {
					scene := sceneOf(fromAbove, Layer{Kind: Volume, Field: "value", Colors: white, Extinction: []ExtinctionPoint{{Value: 0, Sigma: sigma}}, Step: stepSize})
					opacity := 1 - math.Exp(-sigma*20)
					scene.Background = [4]float64{0, 0, 1, 1}
					wantCentre(t, draw(t, step, scene), opacity, opacity, 1, 1)
					scene.Background = [4]float64{}
					wantCentre(t, draw(t, step, scene), 1, 1, 1, opacity)
				}
			}
		}
	}
}

func TestSurfacesHideOnlyTheVolumeBehindThem(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 7), "auto"), constant(t), dumpFile(t, [][5]float64{{1, 10, 10, 3, 0}}))
	fog := Layer{Kind: Volume, Field: "value", Colors: white, Extinction: []ExtinctionPoint{{Value: 0, Sigma: 0.1}}, Step: 0.01}
	red, blue := []ColorPoint{{RGB: [3]float64{1, 0, 0}}}, []ColorPoint{{RGB: [3]float64{0, 0, 1}}}
	sphere := Layer{Kind: Particles, Source: 1, Radius: 4, Colors: red}
	slice := func(z float64, colors []ColorPoint) Layer {
		return Layer{Kind: Slice, Origin: Vec3{0, 0, z}, Normal: Vec3{0, 0, 1}, Colors: colors}
	}
	through := func(depth float64) float64 { return 1 - math.Exp(-0.1*depth) }
	wantCentre(t, draw(t, step, sceneOf(fromAbove, fog, sphere, slice(5, blue))), 1, through(13), through(13))
	wantCentre(t, draw(t, step, sceneOf(fromAbove, sphere, slice(16, blue), fog)), through(4), through(4), 1)
	wantCentre(t, draw(t, step, sceneOf(fromAbove, slice(5, red), slice(5, blue))), 1, 0, 0)
	wantCentre(t, draw(t, step, sceneOf(fromAbove, slice(5, blue), slice(5, red))), 0, 0, 1)
}

func TestMeshVolumesFollowBeersLaw(t *testing.T) {
	// Only the second mesh is under the picture's centre.
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), meshFile(t, -15), meshFile(t, 0))
	fog := Layer{Kind: Volume, Field: "onCells", Colors: white, Extinction: []ExtinctionPoint{{Value: 0, Sigma: 0.05}}}
	scene := sceneOf(fromAbove, fog, fog)
	scene.Layers[1].Source, scene.Background = 1, [4]float64{3: 1}
	got := float64(draw(t, step, scene).NRGBAAt(scene.Width/2, scene.Height/2).R)
	// Resampling may take up to one sample from the thickness.
	if want := 255 * (1 - math.Exp(-1)); math.Abs(got-want) > 1.5 {
		t.Errorf("the centre is %v, want %.1f", got, want)
	}
}

func TestLogScale(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 2), "auto"), constant(t))
	ramp := func(lo, hi float64) []ColorPoint {
		return []ColorPoint{{Value: lo, RGB: [3]float64{}}, {Value: hi, RGB: [3]float64{1, 1, 1}}}
	}
	for field, colors := range map[Field][]ColorPoint{"value": ramp(0.1, 1000), "1e30*value": ramp(1e29, 1e33), "1e9+x": ramp(1e8, 1e12)} {
		wantCentre(t, draw(t, step, sceneOf(fromAbove, Layer{Kind: Slice, Field: field, Normal: Vec3{0, 0, 1}, Origin: Vec3{0, 0, 5}, Colors: colors, Log: true})), 0.25)
		wantCentre(t, draw(t, step, sceneOf(fromAbove, Layer{Kind: Volume, Field: field, Extinction: []ExtinctionPoint{{Value: 1, Sigma: 9}}, Colors: colors, Log: true})), 0.25)
	}
}

func TestValuesBeyondFloat32LookTheSame(t *testing.T) {
	r := newRenderer(t, embedded(t, 3), "auto")
	// The outlier is at a corner that the clip box leaves out.
	picture := func(offset, factor, outlier float64) *image.NRGBA {
		unit := func(v float64) float64 { return offset + factor*v }
		source := rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}}, func(x, y, z float64) float64 {
			if x+y+z == 0 {
				return outlier
			}
			return unit(waves(x, y, z))
		})
		colors, clip := []ColorPoint{{Value: unit(0), RGB: [3]float64{0, 0, 1}}, {Value: unit(1), RGB: [3]float64{1, 1, 0}}}, &Box{Min: Vec3{0, 0, 4}, Max: Vec3{20, 20, 20}}
		return draw(t, open(t, r, source), sceneOf(oblique,
			Layer{Kind: Volume, Field: "value", Colors: colors, Extinction: []ExtinctionPoint{{Value: unit(0.3), Sigma: 0}, {Value: unit(1), Sigma: 0.2}}, Clip: clip},
			Layer{Kind: Isosurface, Field: "value", Value: unit(0.8), Colors: colors, Clip: clip, Shade: true}))
	}
	want := picture(0, 1, 0)
	for _, c := range [][3]float64{{1e9, 1, 1e9}, {0, 1e-60, 0}, {0, 1, 1e300}, {1e9, 1, 0}, {0, 1, -1e30}} {
		if d := difference(picture(c[0], c[1], c[2]), want); d > 1 {
			t.Errorf("%g + %g·v with an outlier of %g differs by %d/255", c[0], c[1], c[2], d)
		}
	}
}

func TestDataFarFromTheOriginLooksTheSame(t *testing.T) {
	r := newRenderer(t, embedded(t, 3), "auto")
	picture := func(origin float64) *image.NRGBA {
		shift, camera := Vec3{origin, origin, origin}, oblique
		camera.Eye, camera.LookAt = shift.Add(camera.Eye), shift.Add(camera.LookAt)
		step := open(t, r, meshFile(t, origin), rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}, Origin: shift}, waves))
		return draw(t, step, sceneOf(camera,
			Layer{Kind: Surface, Field: "onPoints", Shade: true, Clip: &Box{Min: shift, Max: shift.Add(Vec3{30, 30, 8})}},
			Layer{Kind: Slice, Source: 1, Field: "value", Origin: shift.Add(Vec3{3, 3, 3}), Normal: Vec3{1, 0, 0}},
			Layer{Kind: Volume, Source: 1, Field: "value"}))
	}
	if d := difference(picture(3e8), picture(0)); d > 1 {
		t.Errorf("the pictures differ by %d/255", d)
	}
}

func TestAntiAliasingSoftensEdges(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), dumpFile(t, [][5]float64{{1, 10, 10, 10, 0}}))
	scene := sceneOf(fromAbove, Layer{Kind: Particles, Radius: 8, Colors: white})
	scene.Background, scene.AntiAlias = [4]float64{}, 4
	picture, area, partial := draw(t, step, scene), 0.0, 0
	for i := 0; i < len(picture.Pix); i += 4 {
		p := picture.NRGBAAt(i/4%scene.Width, i/4/scene.Width)
		if area += float64(p.A) / 255; p.A > 0 && p.A < 255 {
			partial++
		}
		if p != (color.NRGBA{}) && p.R != 255 {
			t.Fatalf("the edge has a fringe of %v", p)
		}
	}
	radius := 8 * float64(scene.Height) / (100 * math.Tan(math.Pi/12))
	if want := math.Pi * radius * radius; math.Abs(area/want-1) > 0.002 || partial < 80 {
		t.Errorf("the disc covers %.1f pixels, %d of them in part; want %.1f", area, partial, want)
	}
}

func TestVolumesOnDifferentGridsKeepTheirValues(t *testing.T) {
	fog := func(source int, field Field) Layer {
		return Layer{Kind: Volume, Source: source, Field: field, Step: 0.05}
	}
	unseen := Layer{Kind: Volume, Source: tiny, Field: "value", Extinction: []ExtinctionPoint{{}}}
	for _, ranks := range []int{1, 5} {
		step := open(t, newRenderer(t, embedded(t, ranks), "auto"), galleryData(t)...)
		for _, layer := range []Layer{fog(skewed, "value"), fog(flat, "value"), fog(stretched, "onCells")} {
			alone, beside := draw(t, step, sceneOf(oblique, layer)), draw(t, step, sceneOf(oblique, unseen, layer))
			if d := difference(alone, beside); d > 2 {
				t.Errorf("on %d ranks, source %d changes by %d beside a clear volume", ranks, layer.Source, d)
			}
		}
	}
}

func TestOverlappingVolumesAddTheirExtinction(t *testing.T) {
	inner := rawFile(t, formats.Raw{Dims: [3]int{3, 3, 4}, Spacing: [3]float64{3.3, 3.3, 5}, Origin: [3]float64{7, 7, 12.5}}, waves)
	white := func(source int, sigma float64) Layer {
		return Layer{Kind: Volume, Source: source, Field: "value", Step: 0.02, Colors: []ColorPoint{{RGB: [3]float64{1, 1, 1}}}, Extinction: []ExtinctionPoint{{Sigma: sigma}}}
	}
	scene := sceneOf(fromAbove, white(0, 0.02), white(1, 0.04))
	scene.Background = [4]float64{0, 0, 0, 1}
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}}, waves), inner)
	opacity := 1 - math.Exp(-0.02*20-0.04*15)
	wantCentre(t, draw(t, step, scene), opacity, opacity, opacity, 1)
}
