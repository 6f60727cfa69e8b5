package render

import (
	"fmt"
	"math"
	"testing"

	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/scene"
)

func translucent(l Layer, opacity float64) Layer {
	l.Transparency = 1 - opacity
	return l
}

// With a ray at each whole coordinate, every other one runs along edges and faces of cells, triangles and patches.
func TestEachSheetCountsOnceOnEdgesAndFaces(t *testing.T) {
	ramp, planes := func(_, _, z float64) float64 { return z }, evenly(0, 20, 10)
	sources := []Source{rawFile(t, formats.Raw{Dims: [3]int{11, 11, 11}, Spacing: [3]float64{2, 2, 2}}, func(x, y, z float64) float64 { return 20 * z })}
	for _, kind := range solidKinds {
		sources = append(sources, gradedMesh{[3][]float64{planes, planes, planes}, kind, upright, ramp}.source(t))
	}
	camera := fromAbove
	camera.Height = 19
	cases := map[string]struct {
		layer  Layer
		sheets float64
	}{
		"outer faces":                   {Layer{Kind: Surface}, 2},
		"clipped faces":                 {Layer{Kind: Surface, Clip: &Box{Min: Vec3{0, 0, 4}, Max: Vec3{20, 20, 13}}}, 2},
		"a slice between cells":         {Layer{Kind: Slice, Origin: Vec3{10, 10, 10}, Normal: Vec3{0, 0, 1}}, 1},
		"a slice through corners":       {Layer{Kind: Slice, Origin: Vec3{10, 10, 10}, Normal: Vec3{1, 1, 4}}, 1},
		"an isosurface between cells":   {Layer{Kind: Isosurface, Field: "z", Value: 10}, 1},
		"an isosurface through corners": {Layer{Kind: Isosurface, Field: "x + y + 4*z", Value: 60}, 1},
		"a folded isosurface":           {Layer{Kind: Isosurface, Field: "abs(z - 10) + x/8", Value: 5}, 2},
	}
	for _, executors := range []int{1, 8} {
		rt := embedded(t, executors)
		for _, backend := range kernels.Backends() {
			step := open(t, newRenderer(t, rt, string(backend)), sources...)
			for name, c := range cases {
				for source := range sources {
					layer := translucent(c.layer, 0.5)
					layer.Source, layer.Colors = source, white
					t.Run(fmt.Sprint(name, " of ", source, " on ", executors, backend), func(t *testing.T) {
						eachRay(t, step, onBlack(camera, 19, layer), 0.6, func(_, _ Vec3) float64 { return 1 - math.Pow(0.5, c.sheets) })
					})
				}
			}
		}
	}
}

func TestARayMayCrossVeryManySheets(t *testing.T) {
	const count = 300
	var rows [][5]float64
	for i := range count {
		rows = append(rows, [5]float64{float64(i + 1), 10, 10, float64(i*77%count) / 20, float64(i*77%count) / count})
	}
	for _, executors := range []int{1, 11} {
		step := open(t, newRenderer(t, embedded(t, executors), "auto"), dumpFile(t, rows))
		for _, opacity := range []float64{0.004, 0.1, 0.7} {
			red, passed := 0.0, 1.0
			for i := count - 1; i >= 0; i-- {
				red, passed = red+passed*opacity*math.Round(255*float64(i)/count)/255, passed*(1-opacity)
			}
			layer := Layer{Kind: Particles, Field: "q", Radius: 1, Colors: []ColorPoint{{}, {Value: 1, RGB: [3]float64{1, 0, 0}}}}
			scene := sceneOf(fromAbove, translucent(layer, opacity))
			scene.Background = [4]float64{0, 1, 0, 1}
			wantCentre(t, draw(t, step, scene), red, passed, 0, 1)
		}
	}
}

// A sheet of some opacity gives what an opaque one would for that share of the light, and what none would for the rest.
func TestSheetsInAVolumeAreAMixOfOpaqueOnesAndNone(t *testing.T) {
	planes := []float64{0, 0.0005, 0.05, 0.35, 0.6, 1}
	sources := []Source{
		rawFile(t, formats.Raw{Dims: [3]int{9, 9, 9}, Spacing: [3]float64{0.125, 0.125, 0.125}}, waves),
		gradedMesh{[3][]float64{planes, planes, planes}, dataset.Tetrahedron, upright, waves}.source(t),
		amrtest.Source(amrtest.Solids[0]),
	}
	opacities := [2]float64{0.3, 0.6}
	slices := [2]Layer{
		{Kind: Slice, Origin: amrtest.Middle, Normal: Vec3{1, 0.2, 0}, Colors: []ColorPoint{{RGB: [3]float64{0, 1, 0}}}},
		{Kind: Slice, Origin: amrtest.Middle, Normal: Vec3{0, 1, 1}, Colors: []ColorPoint{{RGB: [3]float64{1, 1, 0}}}},
	}
	rt := embedded(t, 3)
	for _, backend := range kernels.Backends() {
		step := open(t, newRenderer(t, rt, string(backend)), sources...)
		for source := range sources {
			volume := Layer{Kind: Volume, Source: source, Field: "z", Extinction: []ExtinctionPoint{{Value: 0, Sigma: 1}, {Value: 1, Sigma: 3}}}
			got := draw(t, step, onBlack(atFocus, 41, translucent(slices[0], opacities[0]), volume, translucent(slices[1], opacities[1])))
			want := make([]float64, len(got.Pix))
			for present := range 4 {
				layers, share := []Layer{volume}, 1.0
				for i, opacity := range opacities {
					if present>>i&1 == 1 {
						layers, share = append(layers, slices[i]), share*opacity
					} else {
						share *= 1 - opacity
					}
				}
				for i, level := range draw(t, step, onBlack(atFocus, 41, layers...)).Pix {
					want[i] += share * float64(level)
				}
			}
			for i, level := range got.Pix {
				if math.Abs(float64(level)-want[i]) > 1.5 {
					save(t, "got", got)
					t.Fatalf("in source %d on %s, byte %d is %d, not %.1f", source, backend, i, level, want[i])
				}
			}
		}
	}
}

func TestEdgesOfAClearSurfaceAreAWireFrame(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 2), "auto"), constant(t))
	box := Layer{Kind: Surface, Colors: white, Edges: &scene.Edges{Angle: 30, Color: [3]float64{1, 1, 1}}}
	got, want := draw(t, step, sceneOf(oblique, translucent(box, 0))), draw(t, step, sceneOf(oblique, Layer{Kind: Outline, Colors: white}))
	if d := meanDifference(got, want); d > 0.1 {
		t.Errorf("they differ from the outline by %.2f/255 in the mean", d)
	}
}

func TestSheetsShowOnlyUpToWhatIsOpaque(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), constant(t))
	slice := func(z, opacity float64, rgb ...float64) Layer {
		return translucent(Layer{Kind: Slice, Origin: Vec3{0, 0, z}, Normal: Vec3{0, 0, 1}, Colors: []ColorPoint{{RGB: [3]float64(rgb)}}}, opacity)
	}
	floor := slice(8, 1, 0, 0, 1)
	wantCentre(t, draw(t, step, sceneOf(fromAbove, slice(3, 0.5, 0, 1, 0), floor, slice(15, 0.25, 1, 0, 0), slice(18, 0, 1, 1, 1))), 0.25, 0, 0.75)
	wantCentre(t, draw(t, step, sceneOf(fromAbove, floor, slice(8, 0.25, 1, 0, 0))), 0.25, 0, 0.75)
	onNothing := sceneOf(fromAbove, slice(8, 0.5, 1, 0, 0), slice(8, 0.5, 0, 1, 0))
	onNothing.Background = [4]float64{}
	wantCentre(t, draw(t, step, onNothing), 2.0/3, 1.0/3, 0, 0.75)

	for want, layers := range map[float64][]Layer{
		8:  {floor, slice(15, 0.3, 1, 0, 0)},
		15: {floor, slice(15, 0.7, 1, 0, 0)},
		12: {slice(12, 0.3, 1, 0, 0), slice(18, 0, 1, 0, 0)},
	} {
		if hit, found, err := step.Pick(t.Context(), sceneOf(fromAbove, layers...), 40, 30); err != nil || !found || math.Abs(hit.At[2]-want) > 1e-3 {
			t.Errorf("a pick finds %v (%v, %v), not the slice at %v", hit.At, found, err, want)
		}
	}
}
