package render

import (
	"context"
	"errors"
	"image"
	"math"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// reads counts how often the provider "waves" has had its values read.
var reads, bytesRead atomic.Int64

type countedBytes struct{ dataset.Bytes }

func (c countedBytes) ReadAt(p []byte, offset int64) (int, error) {
	bytesRead.Add(int64(len(p)))
	return c.Bytes.ReadAt(p, offset)
}

func init() {
	RegisterProvider("waves", func(_ *promise.Context, precision string, part Part) (*dataset.Data, error) {
		grid := dataset.Grid{Dims: [3]int{21, 21, 21}, Spacing: [3]float64{1, 1, 1}}
		box, whole := part.Points(grid), sample(grid.Dims, waves)
		var values []float64
		for i, v := range whole {
			at := [3]int{i % 21, i / 21 % 21, i / 21 / 21}
			if box.Intersect(dataset.Box{Min: at, Max: [3]int{at[0] + 1, at[1] + 1, at[2] + 1}}).Count() > 0 {
				values = append(values, v)
			}
		}
		held := dataset.Memory(values, 1)
		if precision == "single" {
			held = dataset.Memory(must(dataset.ReadColumn[float32](held, len(values))), 1)
		}
		counted := held
		counted.Open = func() (dataset.Bytes, error) {
			reads.Add(1)
			return countedBytes{must(held.Open())}, nil
		}
		d := dataset.NewVolume(grid, []dataset.Array{held.Describe("waves", dataset.OnPoints)}, []dataset.Column{counted})
		d.Pieces[0].Extent = box
		return d, nil
	})
	// The atoms are held backwards.
	RegisterProvider("atoms", func(*promise.Context, string, Part) (*dataset.Data, error) {
		var xyz, ids, charges []float64
		for _, row := range slices.Backward(atoms()) {
			xyz, ids, charges = append(xyz, row[1:4]...), append(ids, row[0]), append(charges, row[4])
		}
		content := &dataset.Content{Points: dataset.Memory(xyz, 3), Columns: []dataset.Column{dataset.Memory(ids, 1), dataset.Memory(charges, 1)}}
		arrays := []dataset.Array{content.Columns[0].Describe("id", dataset.OnPoints), content.Columns[1].Describe("q", dataset.OnPoints)}
		return dataset.NewPointSet(dataset.Size{Points: len(ids)}, arrays, content), nil
	})
}

func TestDataInMemoryLooksLikeTheFile(t *testing.T) {
	r := newRenderer(t, embedded(t, 5), "auto")
	scene := sceneOf(oblique, Layer{Kind: Volume, Field: "value", Shade: true}, Layer{Kind: Particles, Source: 1, Field: "q", Radius: 1.2})
	files := open(t, r, rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}}, waves), dumpFile(t, atoms()))
	memory := open(t, r, Source{Provider: "waves"}, Source{Provider: "atoms"})
	if d := difference(draw(t, memory, scene), draw(t, files, scene)); d != 0 || memory.Count(1) != 150 {
		t.Errorf("the pictures differ by %d/255, with %d atoms", d, memory.Count(1))
	}
}

func TestChangesOfLookReadNothing(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), Source{Provider: "waves"})
	scene := sceneOf(oblique, Layer{Kind: Volume, Field: "value"}, Layer{Kind: Isosurface, Field: "value", Value: 0.8})
	check(t, step.Load(t.Context(), scene))
	before, last := reads.Load(), draw(t, step, scene)
	for i, change := range []func(){
		func() { scene.Camera = fromAbove },
		func() { scene.Layers[0].Colors = white },
		func() { scene.Layers[0].Extinction = []ExtinctionPoint{{Value: 0, Sigma: 0.01}} },
		func() { scene.Layers[0].Extinction[0].Sigma = 0.05 },
		func() { scene.Layers[1].Value = 0.3 },
		func() { scene.Layers[0].Threshold = &Threshold{Min: 0.6, Max: 1} },
		func() { scene.Layers[1].Clip = &Box{Max: Vec3{9, 9, 9}} },
		func() { scene.Layers = scene.Layers[:1] },
	} {
		change()
		picture := draw(t, step, scene)
		if difference(picture, last) < 10 {
			t.Errorf("change %d does not show", i)
		}
		last = picture
	}
	scene.Width = 200
	draw(t, step, scene)
	must(step.Stats(t.Context(), 0, "value"))
	if n := reads.Load() - before; n != 0 {
		t.Errorf("the data was read %d more times", n)
	}
}

func TestPrefetchReadsAhead(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 2), "auto"), Source{Provider: "waves"})
	scene, before := sceneOf(oblique, Layer{Kind: Volume, Field: "value"}), reads.Load()
	step.Prefetch(scene)
	testenv.Await(t, "both parts to be read", func() bool { return reads.Load() == before+2 })
	if draw(t, step, scene); reads.Load() != before+2 {
		t.Error("the frame read the data again")
	}
}

func total(t *testing.T, rt *promise.Runtime, of func(promise.Usage) int64) (sum int64) {
	for _, usage := range must(rt.Usage(t.Context())) {
		sum += of(usage)
	}
	return sum
}

func TestClosedStepsLeaveNothing(t *testing.T) {
	rt := embedded(t, 3)
	r, sources := newRenderer(t, rt, "auto"), galleryData(t)
	held := func(u promise.Usage) int64 { return int64(u.Needs) + u.Arrays }
	for _, use := range []func(*Step, Scene){func(s *Step, scene Scene) { draw(t, s, scene) }, (*Step).Prefetch} {
		step := must(r.Open(t.Context(), sources...))
		for _, scene := range gallery() {
			use(step, scene)
		}
		if total(t, rt, held) == 0 {
			t.Fatal("an open step holds nothing")
		}
		check(t, step.Close())
		testenv.Await(t, "the executors to hold nothing", func() bool { return total(t, rt, held) == 0 })
	}
}

func TestAnOrbitReusesItsArrays(t *testing.T) {
	rt := embedded(t, 4)
	step := open(t, newRenderer(t, rt, "auto"), Source{Provider: "waves"})
	scene := sceneOf(oblique, Layer{Kind: Volume, Field: "value"}, Layer{Kind: Isosurface, Field: "value", Value: 0.7})
	scene.Width, scene.Height = 200, 150
	const frames = 30
	orbit := func(start float64) int64 {
		for frame := range frames {
			sin, cos := math.Sincos(start + 2*math.Pi*float64(frame)/frames)
			scene.Camera.Eye = Vec3{10 + 45*cos, 10 + 45*sin, 30}
			draw(t, step, scene)
		}
		return total(t, rt, func(u promise.Usage) int64 { return u.Allocations })
	}
	// A frame takes about a hundred arrays. How long each lives depends on timing, so the pool may still grow a little.
	if warm := orbit(0); orbit(0.1)-warm > frames {
		t.Error("a second orbit still allocates arrays in every frame")
	}
}

func TestSteadyFramesAllocateNoPixels(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 4), "auto"), Source{Provider: "waves"})
	scene := sceneOf(oblique, Layer{Kind: Volume, Field: "value"}, Layer{Kind: Outline})
	garbage := func(side int) uint64 {
		scene.Width, scene.Height = side, side
		picture, least := draw(t, step, scene), uint64(math.MaxUint64)
		for range 8 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			check(t, step.Render(t.Context(), scene, picture))
			runtime.ReadMemStats(&after)
			least = min(least, after.TotalAlloc-before.TotalAlloc)
		}
		return least
	}
	// What is left is the runtime's notes on each task. One plane of one part's picture would be more than the slack.
	const slack = 300_000
	if small, large := garbage(100), garbage(900); large > small+slack {
		t.Errorf("a small frame allocates %d bytes, and a large one %d", small, large)
	}
}

func TestFramesCanBeCancelledAndOverlap(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 3), "go"), Source{Provider: "waves"})
	scene := sceneOf(oblique, Layer{Kind: Volume, Field: "value"})
	want := draw(t, step, scene)

	endless := sceneOf(oblique, Layer{Kind: Volume, Field: "value", Step: 0.01})
	endless.Width, endless.Height = 4000, 4000 // minutes of work
	ctx, cancel := context.WithCancel(t.Context())
	var frames sync.WaitGroup
	frames.Go(func() {
		if err := step.Render(ctx, endless, image.NewNRGBA(image.Rect(0, 0, 4000, 4000))); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled frame gave %v", err)
		}
	})
	testenv.Await(t, "the frame to begin", func() bool {
		stacks := make([]byte, 1<<20)
		return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), ".March(")
	})
	cancel()
	for range 4 {
		frames.Go(func() {
			got := image.NewNRGBA(want.Rect)
			if err := step.Render(t.Context(), scene, got); err != nil || difference(got, want) != 0 {
				t.Errorf("a later frame differs by %d/255, with error %v", difference(got, want), err)
			}
		})
	}
	frames.Wait()
}

func TestStatsBoundsAndProbesDoNotDependOnRanks(t *testing.T) {
	type measured struct {
		Stats  Stats
		Bounds Box
		Probes []float64
	}
	sources := galleryData(t)
	fields := map[int]Field{skewed: "value - 0.5", holed: "", tiny: "", flat: "", stretched: "onCells", bent: "onPoints", dump: "q", pair: "q"}
	var want map[int]measured
	for _, executors := range []int{1, 3, 8, 11} {
		step, got := open(t, newRenderer(t, embedded(t, executors), "auto"), sources...), map[int]measured{}
		for source, field := range fields {
			m := measured{Stats: must(step.Stats(t.Context(), source, field)), Bounds: must(step.Bounds(t.Context(), source))}
			for _, at := range []Vec3{{10, 3, 10}, {3.3, 17.1, 10.2}, {20, 20, 20}, {-4, 0, 0}} {
				value, inside, err := step.Probe(t.Context(), source, field, at)
				if check(t, err); inside && !math.IsNaN(value) {
					m.Probes = append(m.Probes, value)
				}
			}
			got[source] = m
		}
		if want == nil {
			want = got
		}
		for source := range fields {
			if !reflect.DeepEqual(got[source], want[source]) || len(got[source].Probes) == 0 {
				t.Errorf("data set %d on %d executors gives\n%v, and on one\n%v", source, executors, got[source], want[source])
			}
		}
	}
}

func TestStatsAndProbesAreRight(t *testing.T) {
	ramp := rawFile(t, formats.Raw{Dims: [3]int{5, 4, 3}}, func(x, y, z float64) float64 {
		if x+y+z == 0 {
			return math.Inf(1)
		}
		return 8*x - 3
	})
	step := open(t, newRenderer(t, embedded(t, 5), "auto"), ramp, dumpFile(t, [][5]float64{{1, 5, 5, 10, 7}, {2, 12, 14, 9, 8}}), meshFile(t, 0))
	want := Stats{Count: 59, Min: -3, Max: 5, MinPositive: 1, Histogram: make([]int64, HistogramBins)}
	want.Histogram[0], want.Histogram[256], want.Histogram[512], want.Histogram[768], want.Histogram[1023] = 11, 12, 12, 12, 12
	if got := must(step.Stats(t.Context(), 0, "value")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if got := must(step.StatsWithin(t.Context(), 0, "value", -2, 3)); got.Count != 36 || got.Min != -1 || got.Max != 3 || got.Histogram[512] != 12 {
		t.Errorf("from -2 to 3, got %v", got)
	}
	if got := must(step.Stats(t.Context(), 0, "1e12 + x")); got.Min != 1e12 || got.Max != 1e12+4 || got.MinPositive != 1e12 {
		t.Errorf("an offset field runs from %v to %v", got.Min, got.Max)
	}
	for field, want := range map[Field][2]float64{"x > 3 ? 1e200 : x": {0, 3}, "x > 3 ? -1e45 : x - 1": {-1, 2}, "x > 3 ? -1e6 : 1e9 + x": {1e9, 1e9 + 3}} {
		if got := must(step.StatsWithin(t.Context(), 0, field, -5, 1e40)); got.Min != want[0] || got.Max != want[1] || got.Count != 48 {
			t.Errorf("%s runs from %v to %v without its far values, want %v", field, got.Min, got.Max, want)
		}
	}
	if got := must(step.Bounds(t.Context(), 1)); got != (Box{Min: Vec3{5, 5, 9}, Max: Vec3{12, 14, 10}}) {
		t.Errorf("the particles' bounds are %v", got)
	}
	for _, c := range []struct {
		source int
		field  Field
		at     Vec3
		want   float64
	}{{0, "value", Vec3{2.25, 1.5, 2}, 1.5}, {1, "q", Vec3{11, 11, 11}, 8}, {2, "x + 2*z", Vec3{9, 9, 4}, 17}} {
		if got, inside, err := step.Probe(t.Context(), c.source, c.field, c.at); err != nil || !inside || math.Abs(got-c.want) > 1e-4 {
			t.Errorf("probing %q at %v gives %v, %v, %v; want %v", c.field, c.at, got, inside, err, c.want)
		}
	}
}

func TestBadScenesAreNamed(t *testing.T) {
	rt := embedded(t, 3)
	step := open(t, newRenderer(t, rt, "auto"), galleryData(t)...)
	layer := func(l ...Layer) Scene { return sceneOf(oblique, l...) }
	picture := func(change func(*Scene)) Scene { s := layer(); change(&s); return s }
	for want, scene := range map[string]Scene{
		"layer.field: field \"nope\"":    layer(Layer{Kind: Outline}, Layer{Kind: Volume, Field: "nope"}),
		"particles data cannot be drawn": layer(Layer{Kind: Volume, Source: dump, Field: "q"}),
		"\"fog\" is not known":           layer(Layer{Kind: "fog"}),
		"no data set 99":                 layer(Layer{Kind: Outline, Source: 99}),
		"needs a field":                  layer(Layer{Kind: Isosurface}),
		"radius: 0 is not above 0":       layer(Layer{Kind: Particles, Source: dump}),
		"particles need one on points":   layer(Layer{Kind: Particles, Source: bent, Field: "onCells", Radius: 1}),
		"normal":                         layer(Layer{Kind: Slice}),
		"with log = true":                layer(Layer{Kind: Surface, Log: true}),
		"low corner, then":               layer(Layer{Kind: Surface, Clip: &Box{Min: Vec3{1, 1, 1}}}),
		"least value to keep":            layer(Layer{Kind: Surface, Threshold: &Threshold{Field: "value", Min: 2, Max: 1}}),
		"needs both on the same":         layer(Layer{Kind: Volume, Source: stretched, Field: "onPoints", Threshold: &Threshold{Field: "onCells", Min: 0, Max: 1}}),
		"1e-09 is not from 0.01":         layer(Layer{Kind: Volume, Field: "value", Step: 1e-9}),
		"lower the size":                 picture(func(s *Scene) { s.Width, s.AntiAlias = 16000, 3 }),
		"background":                     picture(func(s *Scene) { s.Background[1] = 255 }),
		"choose another up":              picture(func(s *Scene) { s.Camera.Up = Vec3{} }),
	} {
		err := step.Render(t.Context(), scene, image.NewNRGBA(image.Rect(0, 0, scene.Width, scene.Height)))
		if !errors.Is(err, fault.ErrInput) || strings.Count(err.Error(), want) < 1 || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line of bad input with %q", err, want)
		}
	}
	if _, err := New(rt, "avx3"); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "avx2") {
		t.Errorf("an unknown back end gives %v", err)
	}
}

func TestAFileCutShortAfterOpeningIsOneError(t *testing.T) {
	source := rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}}, waves)
	step := open(t, newRenderer(t, embedded(t, 4), "auto"), source)
	check(t, os.Truncate(source.File.Paths[0], 30000))
	err := step.Load(t.Context(), sceneOf(oblique, Layer{Kind: Volume, Field: "value"}))
	if !errors.Is(err, fault.ErrInput) || strings.Count(err.Error(), "volume.raw") != 1 {
		t.Errorf("got %v", err)
	}
}
