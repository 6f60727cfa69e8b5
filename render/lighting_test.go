package render

import (
	"image"
	"math"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/scene"
)

func lit(scene Scene, light Vec3) Scene {
	scene.AmbientOcclusion, scene.Shadows, scene.Light = true, true, light
	return scene
}

func whitePlane(origin, normal Vec3) Layer {
	return Layer{Kind: Slice, Origin: origin, Normal: normal, Colors: white, Shade: true, Matte: true}
}

// levelAt returns the red of the pixel that shows a place, from 0 to 1.
func levelAt(picture *image.NRGBA, scene Scene, at Vec3) float64 {
	view := must(kernels.NewView(scene.Camera, scene.Width, scene.Height))
	x, y, _ := view.Project(at)
	return float64(picture.NRGBAAt(int(x), int(y)).R) / 255
}

// withoutEffects returns the scene with the same light, but no occlusion or shadows.
func withoutEffects(scene Scene) Scene {
	scene.AmbientOcclusion, scene.Shadows = false, false
	return scene
}

func TestWhatIsFlatOrConvexIsNotDarkened(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 2), "auto"), constant(t), dumpFile(t, [][5]float64{{1, 10, 10, 10, 0}}))
	parallel, grazing := oblique, Camera{Eye: Vec3{40, 25, 16}, LookAt: oblique.LookAt, Up: oblique.Up, FOV: 50}
	parallel.Orthographic = true
	for name, layer := range map[string]Layer{
		"plane":  whitePlane(Vec3{10, 10, 10}, Vec3{0.1, 0, 1}),
		"box":    {Kind: Surface, Colors: white, Shade: true},
		"sphere": {Kind: Particles, Source: 1, Radius: 9, Colors: white, Shade: true},
	} {
		for _, camera := range []Camera{oblique, parallel, grazing} {
			plain := onBlack(camera, 160, layer)
			plain.Light = Vec3{2, 1, 3}
			got, want := draw(t, step, lit(plain, plain.Light)), draw(t, step, plain)
			darkened := 0
			for i := range got.Pix {
				darkened += bit(int(want.Pix[i])-int(got.Pix[i]) > 3)
			}
			if darkened/3 > 25 { // a few at corners and silhouettes
				save(t, name, got)
				t.Errorf("%d pixels of a %s seen from %v are darkened", darkened/3, name, camera.Eye)
			}
		}
	}
}

func TestACreaseLosesHalfOfItsSky(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), constant(t))
	for _, eye := range []Vec3{{40, 10, 40}, {50, 25, 25}, {20, 0, 50}} {
		camera := Camera{Eye: eye, LookAt: Vec3{2, 10, 2}, Up: Vec3{0, 0, 1}, FOV: 30}
		scene := onBlack(camera, 400, whitePlane(Vec3{0, 0, 2}, Vec3{0, 0, 1}), whitePlane(Vec3{2, 0, 0}, Vec3{1, 0, 0}))
		scene.AmbientOcclusion = true
		picture := draw(t, step, scene)
		save(t, "crease", picture)
		plain := draw(t, step, withoutEffects(scene))
		share := func(x float64) float64 {
			return levelAt(picture, scene, Vec3{x, 10, 2}) / levelAt(plain, scene, Vec3{x, 10, 2})
		}
		near, between, far := share(2.4), share(4), share(12)
		if near < 0.45 || near > 0.72 || between <= near || between > 0.97 || far < 0.995 {
			t.Errorf("from %v the floor has %.2f, %.2f and %.2f of its light, going away from the wall", eye, near, between, far)
		}
	}
}

func TestAShadowFallsAwayFromTheLightAndSoftensWithDistance(t *testing.T) {
	floor := rawFile(t, formats.Raw{Dims: [3]int{2, 2, 2}, Spacing: [3]float64{20, 20, 1}}, waves)
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), floor, dumpFile(t, [][5]float64{{1, 8, 5, 3, 0}, {2, 2, 15, 9, 0}}))
	scene := onBlack(fromAbove, 400, whitePlane(Vec3{}, Vec3{0, 0, 1}), Layer{Kind: Particles, Source: 1, Radius: 1.5, Colors: white})
	scene.Shadows, scene.Light = true, Vec3{-1, 0, 1}
	picture := draw(t, step, scene)
	save(t, "shadows", picture)
	full := levelAt(draw(t, step, withoutEffects(scene)), scene, Vec3{11, 5, 0})
	share := func(x, y float64) float64 { return levelAt(picture, scene, Vec3{x, y, 0}) / full }
	var blurs [2]int
	for i, y := range []float64{5, 15} {
		middle := share(11, y)
		if before := share(5, y); middle > 0.65 || before != 1 {
			t.Errorf("sphere %d leaves %.2f of the light in its shadow, and %.2f beside it", i, middle, before)
		}
		if edge := share(11, y+1.5); math.Abs(edge-(1+middle)/2) > 0.12 {
			t.Errorf("the edge of shadow %d has %.2f of the light", i, edge)
		}
		for aside := 0.0; aside < 4; aside += 0.05 {
			level := share(11, y+aside)
			blurs[i] += bit(level > middle+0.03 && level < 0.97)
		}
	}
	if 2*blurs[1] < 3*blurs[0] {
		t.Errorf("the edges of the near and the far shadow are %v wide", blurs)
	}
}

func TestWhatIsUnlitKeepsItsColours(t *testing.T) {
	red, green := []ColorPoint{{RGB: [3]float64{1, 0, 0}}}, []ColorPoint{{RGB: [3]float64{0, 1, 0}}}
	floor := Layer{Kind: Slice, Origin: Vec3{0, 0, 2}, Normal: Vec3{0, 0, 1}, Colors: green}
	edged := Layer{Kind: Surface, Source: 2, Colors: red, Shade: true, Matte: true, Edges: &scene.Edges{Color: green[0].RGB}}
	balls := Layer{Kind: Particles, Source: 1, Radius: 4, Colors: red, Shade: true, Matte: true}
	for _, executors := range []int{1, 11} {
		atoms := dumpFile(t, [][5]float64{{1, 8, 10, 5, 0}, {2, 13, 10, 5, 0}, {3, 10, 10, 22, 0}})
		step := open(t, newRenderer(t, embedded(t, executors), "auto"), constant(t), atoms, meshFile(t, 0))
		for name, layers := range map[string][]Layer{"a slice": {floor, balls}, "the lines of a lit layer": {balls, edged}} {
			shaded := lit(onBlack(oblique, 160, layers...), Vec3{1, 1, 3})
			got, want := draw(t, step, shaded), draw(t, step, withoutEffects(shaded))
			var unlit, changed, darkened int
			for i := 0; i < len(want.Pix); i += 4 {
				unlit, changed = unlit+bit(want.Pix[i+1] == 255), changed+bit(got.Pix[i+1] != want.Pix[i+1])
				darkened += bit(got.Pix[i] < want.Pix[i])
			}
			if unlit < 100 || changed > 0 || darkened < 100 {
				t.Errorf("on %d executors, %d of the %d pixels of %s change, and %d lit ones are darkened", executors, changed, unlit, name, darkened)
			}
		}
	}
}

func TestTheLightsDirectionShadesEveryKindOfSurface(t *testing.T) {
	light := Vec3{1, -2, 2}
	for _, backend := range kernels.Backends() {
		step := open(t, newRenderer(t, embedded(t, 1), string(backend)), constant(t), meshFile(t, 0), dumpFile(t, [][5]float64{{1, 10, 10, 10, 0}}))
		for _, layer := range []Layer{
			{Kind: Surface}, {Kind: Surface, Source: 1}, {Kind: Particles, Source: 2, Radius: 3},
			{Kind: Isosurface, Field: "z", Value: 7}, {Kind: Slice, Origin: Vec3{0, 0, 7}, Normal: Vec3{0, 0, -1}},
		} {
			layer.Colors, layer.Shade, layer.Matte = white, true, true
			scene := sceneOf(fromAbove, layer)
			scene.Light = light
			wantCentre(t, draw(t, step, scene), 2.0/3)
		}
	}
}

func TestShadeHasNoSeamBetweenBandsOrStrips(t *testing.T) {
	sources, scene := galleryData(t), gallery()["shaded"]
	scene.Width, scene.Height, scene.AntiAlias = 900, 501, 2
	want := draw(t, open(t, newRenderer(t, embedded(t, 1), "auto"), sources...), scene)
	for name, rt := range map[string]*promise.Runtime{"a small budget": tight(t, 2), "many executors": embedded(t, 11)} {
		step := open(t, newRenderer(t, rt, "auto"), sources...)
		frame := must(step.frame(t.Context(), &scene))
		if bands, _ := step.bands(&frame); bands < 2 || difference(draw(t, step, scene), want) > 0 {
			t.Errorf("with %s, a picture in %d bands differs", name, bands)
		}
	}
}
