package auto

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
)

// columns is a time step held in memory.
type columns map[string][]float64

func (c columns) Count(int) int64 { return int64(len(c["x"])) }

func (c columns) Header(int) *dataset.Header {
	return new(headerOf(dataset.KindParticles, [3]int{}, slices.Collect(maps.Keys(c))...))
}

func (c columns) Bounds(context.Context, int) (box render.Box, _ error) {
	for axis, name := range coordinates {
		box.Min[axis], box.Max[axis] = slices.Min(c[name]), slices.Max(c[name])
	}
	return box, nil
}

func (columns) Project(context.Context, render.Scene, int) ([]float64, error) { return nil, nil }

func (c columns) SingleLayer(context.Context, int) (int, error) { return -1, nil }

func (c columns) SampleAsDrawn(_ context.Context, _ int, _ render.Field, _ dataset.Range, points []render.Vec3) ([]float64, error) {
	return make([]float64, len(points)), nil
}

func (c columns) StatsWithin(_ context.Context, _ int, field render.Field, lo, hi float64) (render.Stats, error) {
	values := slices.DeleteFunc(slices.Clone(c[field]), func(v float64) bool { return !(v >= lo && v <= hi) })
	if len(values) == 0 {
		return render.Stats{}, nil
	}
	s := render.Stats{Count: int64(len(values)), Min: slices.Min(values), Max: slices.Max(values), Histogram: make([]int64, render.HistogramBins)}
	for _, v := range values {
		if v > 0 && (s.MinPositive == 0 || v < s.MinPositive) {
			s.MinPositive = v
		}
		s.Histogram[min(render.HistogramBins-1, int((v-s.Min)/max(s.Max-s.Min, 1e-300)*render.HistogramBins))]++
	}
	return s, nil
}

func drawn(n int, value func(*rand.Rand) float64) []float64 {
	random, values := rand.New(rand.NewPCG(uint64(n), 1)), make([]float64, n)
	for i := range values {
		values[i] = value(random)
	}
	return values
}

func dataOf(header dataset.Header, steps ...columns) Data {
	return Data{Sources: []Source{{Header: &header}}, Steps: func(_ context.Context, visit func(Step) error) error {
		for _, step := range steps {
			if err := visit(step); err != nil {
				return err
			}
		}
		return nil
	}}
}

func headerOf(kind dataset.Kind, dims [3]int, arrays ...string) dataset.Header {
	h := dataset.Header{Kind: kind, Grid: dataset.Grid{Dims: dims, Spacing: [3]float64{1, 1, 1}}}
	for _, name := range arrays {
		h.Arrays = append(h.Arrays, dataset.Array{Name: name, Association: dataset.OnPoints, Type: dataset.Float32, Components: 1})
	}
	return h
}

func volumeOf(steps ...[]float64) Data {
	var all []columns
	for _, values := range steps {
		all = append(all, columns{"v": values})
	}
	return dataOf(headerOf(dataset.KindVolume, [3]int{50, 50, 50}, "v"), all...)
}

// complete also checks that the choices, once written down, give the same look without the data.
func complete(t *testing.T, settings Settings, data Data) *Look {
	t.Helper()
	look, err := Complete(t.Context(), settings, data)
	if err != nil {
		t.Fatal(err)
	}
	data.Steps = nil
	if again, err := Complete(t.Context(), look.Settings, data); err != nil || !reflect.DeepEqual(look, again) {
		t.Fatalf("completing again gives %+v, %v; want %+v", again, err, look)
	}
	return look
}

// blob is noise round 100, with one value in twenty some way off.
func blob(offset float64) []float64 {
	return drawn(20000, func(r *rand.Rand) float64 {
		if r.IntN(20) == 0 {
			return 100 + offset*r.Float64()
		}
		return 100 + r.NormFloat64()
	})
}

func TestVolumesHideTheirBackground(t *testing.T) {
	for name, c := range map[string]struct {
		values        []float64
		hidden, shown []float64
		colormap      string
		log           bool
	}{
		"dense blob": {blob(80), []float64{98, 101}, []float64{120, 170}, "plasma", false},
		"void":       {blob(-80), []float64{99, 102}, []float64{30, 80}, "plasma_r", false},
		"signed": {drawn(20000, func(r *rand.Rand) float64 { return math.Pow(2*r.Float64()-1, 9) }),
			[]float64{0}, []float64{-0.8, 0.8}, "coolwarm", false},
		"mask":        {drawn(1000, func(r *rand.Rand) float64 { return float64(min(1, r.IntN(3))) }), []float64{0}, []float64{1}, "plasma", false},
		"fluctuating": {drawn(20000, func(r *rand.Rand) float64 { return 300 + r.NormFloat64() }), []float64{300}, []float64{297, 303}, "coolwarm", false},
		"uniform":     {[]float64{-3, -3}, nil, []float64{-3}, "", false},
		"decades":     {drawn(20000, func(r *rand.Rand) float64 { return math.Exp(2.5 * r.NormFloat64()) }), []float64{0.01}, []float64{1000}, "plasma", true},
	} {
		layer := complete(t, Settings{}, volumeOf(c.values)).Settings.Layers[0]
		clear := func(value float64) bool { return interpolate(layer.Extinction, value) == 0 }
		if slices.ContainsFunc(c.shown, clear) || len(slices.DeleteFunc(c.hidden, clear)) > 0 ||
			c.colormap != "" && layer.Colormap != c.colormap || setting.Or(layer.Log, false) != c.log {
			t.Errorf("%s: got %s over %v, log %v, with extinction %v", name, layer.Colormap, *layer.Range, setting.Or(layer.Log, false), layer.Extinction)
		}
	}
}

func TestRangeCoversAllStepsButNotAStrayValue(t *testing.T) {
	slice := Settings{Layers: []Layer{{Kind: render.Slice}}}
	even := drawn(5000, (*rand.Rand).Float64)
	if layer := complete(t, slice, volumeOf([]float64{2, 3}, nil, []float64{1, 7})).Settings.Layers[0]; *layer.Range != [2]float64{1, 7} || layer.Extend != "" {
		t.Errorf("got %v, %q", *layer.Range, layer.Extend)
	}
	if layer := complete(t, slice, volumeOf(append(even, -100))).Settings.Layers[0]; layer.Range[0] < -0.2 || layer.Extend != "min" {
		t.Errorf("got %v, %q", *layer.Range, layer.Extend)
	}
}

func TestStraysChangeNothingButTheArrows(t *testing.T) {
	for _, kind := range []render.Kind{render.Volume, render.Slice, render.Isosurface} {
		settings := Settings{Layers: []Layer{{Kind: kind}}}
		clean := complete(t, settings, volumeOf(blob(80)))
		for _, outliers := range [][]float64{{300}, {1e6}, {-1e4}, {3e38, 1e20, 1e9, -5e7, 1000}} {
			got := complete(t, settings, volumeOf(append(blob(80), outliers...)))
			if !reflect.DeepEqual(got.Scene, clean.Scene) {
				t.Errorf("%s with %v: got\n%+v, want\n%+v", kind, outliers, got.Settings.Layers[0], clean.Settings.Layers[0])
			}
			for _, bar := range got.Bars {
				if slices.Max(outliers) > 100 && !bar.Above || slices.Min(outliers) < 100 && !bar.Below {
					t.Errorf("%s with %v: the bar lacks an arrow", kind, outliers)
				}
			}
		}
	}
}

func TestALonePointShowsUnlessOtherStepsHaveMore(t *testing.T) {
	blast := append(slices.Repeat([]float64{100}, 9999), 1e9)
	if layer := complete(t, Settings{}, volumeOf(blast)).Settings.Layers[0]; interpolate(layer.Extinction, 1e9) == 0 || interpolate(layer.Extinction, 100) > 0 {
		t.Errorf("alone, the extinction is %v", layer.Extinction)
	}
	if layer := complete(t, Settings{}, volumeOf(blast, blob(80))).Settings.Layers[0]; layer.Range[1] > 180 || layer.Extend != "max" {
		t.Errorf("in a series, got %v, %q", *layer.Range, layer.Extend)
	}
}

func TestFewParticlesGetTheirOwnSpacing(t *testing.T) {
	for name, step := range map[string]columns{
		"pair":  {"x": {0, 1.2}, "y": {0, 0}, "z": {0, 0}},
		"chain": {"x": {0, 1.2, 2.4, 3.6}, "y": {0, 0.001, 0, 0.002}, "z": {0.001, 0, 0, 0}},
		"sheet": {"x": {0, 1.2, 0, 1.2}, "y": {0, 0, 1.2, 1.2}, "z": {0, 0.001, 0, 0.002}},
	} {
		if radius := complete(t, Settings{}, dataOf(headerOf(dataset.KindParticles, [3]int{}), step)).Scene.Layers[0].Radius; math.Abs(radius-0.48) > 0.01 {
			t.Errorf("a %s 1.2 apart has the radius %v", name, radius)
		}
	}
}

func TestCategoricalPresetColorsEachCategoryInTurn(t *testing.T) {
	preset := filepath.Join(t.TempDir(), "types.json")
	if err := os.WriteFile(preset, []byte(`{"IndexedColors": [1,0,0, 0,1,0, 0,0,1, 1,1,1, 0,0,0]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	types := append(slices.Repeat([]float64{1, 2}, 500), 40)
	colors := complete(t, Settings{Layers: []Layer{{Kind: render.Slice, Colormap: preset}}}, volumeOf(types)).Scene.Layers[0].Colors
	for value, want := range map[float64][3]float64{1: {1, 0, 0}, 2: {0, 1, 0}, 40: {0, 0, 1}} {
		if got := render.ColorAt(colors, value, false); got != want {
			t.Errorf("%v is %v, want %v", value, got, want)
		}
	}
}

func TestAnyValuesGiveAValidLook(t *testing.T) {
	pool := []float64{0, 0, 1, -1, 1 + 1e-12, 1e-40, 3e38, -3e38, 1e300, 255, 1e9, 1e9 + 1, math.NaN()}
	kinds := []render.Kind{render.Volume, render.Slice, render.Isosurface, render.Surface}
	random := rand.New(rand.NewPCG(7, 7))
	for trial := range 1500 {
		var values []float64
		for range random.IntN(4) {
			values = append(values, slices.Repeat([]float64{pool[random.IntN(len(pool))]}, 1+random.IntN(2)*400)...)
		}
		layer := Layer{Kind: kinds[trial%len(kinds)]}
		if trial%3 == 0 && slices.ContainsFunc(values, func(v float64) bool { return v > 0 }) {
			layer.Log = new(true)
		}
		t.Log(layer.Kind, layer.Log != nil, slices.Compact(slices.Clone(values)))
		complete(t, Settings{Layers: []Layer{layer}}, volumeOf(values))
	}
}

func TestCameraKeepsTheDataInViewAndFillsThePicture(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 200 {
		header := headerOf(dataset.KindVolume, [3]int{1 + random.IntN(3)*20, 1 + random.IntN(90), 2 + random.IntN(30)}, "v")
		header.Grid.Origin = [3]float64{1e6 * random.NormFloat64(), 0, -5}
		data := dataOf(header, columns{"v": {0, 1}})
		for turn := range 1 + trial%2*7 {
			data.Poses = append(data.Poses, Pose{Turn: 45 * float64(turn)})
		}
		pixels := [2]int{200 + random.IntN(900), 200 + random.IntN(900)}
		camera := complete(t, Settings{Camera: Camera{Orthographic: new(trial%3 == 0)}, Image: Image{Size: &pixels}}, data).Scene.Camera
		var box render.Box
		box.Min, box.Max = header.Grid.Bounds()
		farthest := 0.0 // from the picture's centre, with 1 at its edge
		for _, pose := range data.Poses {
			view, err := kernels.NewView(pose.Apply(camera), pixels[0], pixels[1])
			for i := range 8 {
				x, y, depth := view.Project(box.Corner(i))
				if farthest = max(farthest, math.Abs(2*x/float64(pixels[0])-1), math.Abs(2*y/float64(pixels[1])-1)); err != nil || depth <= 0 {
					t.Fatalf("trial %d: depth %v, %v", trial, depth, err)
				}
			}
		}
		if farthest > 1 || farthest < 0.5 { // in a small picture, the coordinates take much of the room
			t.Errorf("trial %d: a grid of %v reaches %.2f of a picture of %v", trial, header.Grid.Dims, farthest, pixels)
		}
	}
}

func TestFlatGridIsSeenFaceOn(t *testing.T) {
	scene := complete(t, Settings{}, dataOf(headerOf(dataset.KindVolume, [3]int{9, 9, 1}, "v"), columns{"v": {0, 1}})).Scene
	sight := scene.Camera.Eye.Sub(scene.Camera.LookAt).Unit()
	if scene.Layers[0].Kind != render.Slice || sight != unit(2) || scene.Camera.Up != unit(1) || !scene.Camera.Orthographic {
		t.Errorf("got %s from %+v", scene.Layers[0].Kind, scene.Camera)
	}
}

func TestParticlesTakeAMeaningfulFieldAndRadius(t *testing.T) {
	step := columns{"type": {1, 1}, "id": {1, 2}, "q": {0.5, 0.7}}
	for axis, name := range coordinates {
		step[name] = drawn(1000+axis, func(r *rand.Rand) float64 { return 10 * r.Float64() })
	}
	data := dataOf(headerOf(dataset.KindParticles, [3]int{}, "id", "q", "type"), step)
	if layer := complete(t, Settings{}, data).Scene.Layers[0]; layer.Field != "q" || math.Abs(layer.Radius-4.0/9) > 0.03 {
		t.Errorf("got field %q and radius %v", layer.Field, layer.Radius)
	}
	later := maps.Clone(step)
	delete(later, "q")
	if layer := complete(t, Settings{}, dataOf(*data.Sources[0].Header, step, later)).Scene.Layers[0]; layer.Field != "type" {
		t.Errorf("got field %q, which a later step lacks", layer.Field)
	}
	step["type"] = []float64{1, 8, 8}
	data.Sources[0].Header.Arrays[2].Labels = strings.Fields("H He Li Be B C N O")
	if legend := complete(t, Settings{}, data).Bars[0].Categories; len(legend) != 2 || legend[0].Label != "H" || legend[1].Label != "O" {
		t.Errorf("got the legend %v", legend)
	}
}

func TestMeshIsNotColoredByItsNormals(t *testing.T) {
	data := dataOf(headerOf(dataset.KindMesh, [3]int{}, "Normals", "TCoords", "p"), columns{"x": {0, 1}, "y": {0, 1}, "z": {0, 1}, "p": {1, 2}})
	if field := complete(t, Settings{}, data).Scene.Layers[0].Field; field != "p" {
		t.Errorf("got the field %q", field)
	}
}

func TestTransparentPictureIsAnnotatedForItsPaper(t *testing.T) {
	for paper, light := range map[*[3]float64]bool{nil: false, {0, 0, 0.2}: true} {
		look := complete(t, Settings{Image: Image{Transparent: true, Background: paper}}, volumeOf([]float64{1, 2}))
		if ink := annotate.Ink(look.Overlay(look.Scene.Camera, Moment{}).Background); ink.G > 127 != light {
			t.Errorf("on %v, the ink is %v", paper, ink)
		}
	}
}

func TestThinGridIsNotFaint(t *testing.T) {
	data := volumeOf([]float64{1, 1})
	data.Sources[0].Header.Grid.Spacing = [3]float64{1e4, 1e4, 1}
	if depth := 49 * complete(t, Settings{}, data).Scene.Layers[0].Extinction[0].Sigma; math.Abs(depth-opticalDepth/3) > 0.01 {
		t.Errorf("straight across, the optical depth is %v", depth)
	}
}
