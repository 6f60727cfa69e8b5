//go:build cgo && linux

package insitu

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/cuda/cudatest"
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
)

// twoSteps runs a simulation that publishes the same from the host and then from the GPU. It has ended when they are returned.
func (s stage) twoSteps(t *testing.T, address string, simulation *exec.Cmd) (onHost, onGPU *Step) {
	run := attachFirst(t, s.rt, Options{Address: address, Every: 1})
	wait := testenv.Start(t, simulation)
	onHost, first := run.Next(t.Context())
	onGPU, second := run.Next(t.Context())
	if result := wait(); result.Status != 0 || result.Stderr != "" {
		t.Fatalf("the simulation gave %+v", result)
	}
	check(t, errors.Join(first, second, run.Close()))
	t.Cleanup(func() {
		onHost.Release()
		onGPU.Release()
		key, _ := keyOf(onGPU.Sets[0])
		testenv.Await(t, "the executors to forget the step", func() bool {
			stored.Lock()
			defer stored.Unlock()
			return stored.steps[key] == nil
		})
	})
	return onHost, onGPU
}

func keyOf(set Set) (step int64, index int) {
	must(fmt.Sscan(set.Source.Key, &step, &index))
	return step, index
}

// heldBytes returns every column that the executors hold of a set.
func heldBytes(set Set) (columns [][]byte) {
	key, index := keyOf(set)
	stored.Lock()
	defer stored.Unlock()
	for part, parts := 0, stored.steps[key]; part < len(parts); part++ {
		for _, piece := range parts[data.Part{Index: part, Of: len(parts)}].sets[index].Pieces {
			content, err := piece.Load()
			if errors.Is(err, errElsewhere) {
				continue
			}
			for _, c := range append(slices.Clip(content.Columns), content.Points) {
				if c.Open != nil {
					columns = append(columns, must(io.ReadAll(io.NewSectionReader(must(c.Open()), 0, math.MaxInt32))))
				}
			}
		}
	}
	return columns
}

// observe returns what pictures and questions show of a set's field f.
func (s stage) observe(t *testing.T, set Set) map[string]any {
	ctx, step, seen := t.Context(), must(s.renderer.Open(t.Context(), set.Source)), map[string]any{"header": set.Header}
	defer step.Close()
	stats := must(step.Stats(ctx, 0, "f"))
	layers := []render.Layer{{Kind: render.Slice, Origin: render.Vec3{3, 3, 3}, Normal: render.Vec3{1, 0.4, 0.2}}, {Kind: render.Isosurface, Value: (stats.Min + stats.Max) / 2}}
	switch set.Header.Kind {
	case dataset.KindVolume:
		field := must(step.Reading(ctx, 0, "f", dataset.Range{}))
		seen["within"], seen["outside"] = must(step.StatsWithin(ctx, 0, "f", 10.5, 80)), must(step.Outside(ctx, 0, field, 0.5, 95.5))
		seen["samples"] = fmt.Sprint(must(step.SampleAsDrawn(ctx, 0, "f", dataset.Range{}, []render.Vec3{{2, 3, 4}, {2.3, 3, 4.7}, {7.1, 5.2, 0.9}, {10, 8, 9}, {-1, 0, 0}})))
		layers = append(layers, render.Layer{Kind: render.Volume}, render.Layer{Kind: render.Volume, Field: "f / 2"}, render.Layer{Kind: render.Surface})
	case dataset.KindParticles:
		layers = []render.Layer{{Kind: render.Particles, Radius: 0.5}}
	}
	seen["stats"] = stats
	for _, layer := range layers {
		if layer.Field == "" {
			layer.Field = "f"
		}
		scene, picture := sceneOf(10, layer), image.NewNRGBA(image.Rect(0, 0, 32, 24))
		scene.Width, scene.Height = 32, 24
		if check(t, step.Render(ctx, scene, picture)); slices.Max(picture.Pix) == 0 {
			t.Errorf("the %s of %s shows nothing", layer.Kind, set.Name)
		}
		seen[fmt.Sprint(layer.Kind, " of ", layer.Field)] = picture.Pix
	}
	seen["bytes"] = heldBytes(set)
	return seen
}

func (s stage) expectAlike(t *testing.T, onHost, onGPU *Step, sets int) {
	if len(onHost.Sets) != sets || len(onGPU.Sets) != sets || onHost.WithinGPU != 0 {
		t.Fatalf("the steps are %+v and %+v", onHost, onGPU)
	}
	for i, set := range onHost.Sets {
		got := s.observe(t, onGPU.Sets[i])
		for what, want := range s.observe(t, set) {
			if !reflect.DeepEqual(got[what], want) {
				t.Errorf("%s: the %s is %.300s, and from the host %.300s", set.Name, what, fmt.Sprint(got[what]), fmt.Sprint(want))
			}
		}
	}
}

func TestGPUMemoryGivesWhatHostMemoryDoes(t *testing.T) {
	if t.Parallel(); cudatest.Rerun(t) {
		return
	}
	for name, c := range map[string]struct {
		backend   string
		executors int
		env       string
		direct    bool
	}{
		"one executor":    {"cuda", 1, "", true},
		"three executors": {"cuda", 3, "", true},
		"a CPU back end":  {"go", 2, "", false},
		"no room":         {"go", 1, "ORIEL_GPU_BUFFER_MIB=0", false},
	} {
		t.Run(name, func(t *testing.T) {
			s, address := stageOn(t, c.backend, c.executors), newAddress()
			onHost, onGPU := s.twoSteps(t, address, gpuSimulation(t, "everything", address, strings.Fields(c.env)...))
			if s.expectAlike(t, onHost, onGPU, len(arrangers)+5); (onGPU.WithinGPU > 0) != c.direct {
				t.Errorf("%d bytes stayed on the GPU", onGPU.WithinGPU)
			}
		})
	}
	if cudatest.Real() { // other tests share the process
		return
	}
	if left, counts := must(must(cuda.ForRank(0)).Open()).InUse(), cudatest.Counts(t); left > 0 || counts["opened"] != counts["closed"] {
		t.Errorf("%d arrays are left on the GPU, whose driver did %v", left, counts)
	}
}

func TestGPULargeArraysArriveWholeByEveryWay(t *testing.T) {
	if t.Parallel(); cudatest.Rerun(t) {
		return
	}
	for way, c := range map[string]struct {
		backend   string
		executors int
		env       []string
	}{"shared": {"cuda", 1, nil}, "staged": {"go", 3, nil}, "copied at once": {"go", 1, []string{"ORIEL_GPU_BUFFER_MIB=0"}}} {
		address := newAddress()
		onHost, onGPU := stageOn(t, c.backend, c.executors).twoSteps(t, address, gpuSimulation(t, "large", address, c.env...))
		want := heldBytes(onHost.Sets[0])
		for reading := range 4 { // what is read often is kept on the host
			_, before := copies(t)
			if !reflect.DeepEqual(heldBytes(onGPU.Sets[0]), want) || len(want) != c.executors {
				t.Errorf("%s, reading %d differs", way, reading)
			}
			if _, after := copies(t); reading == 3 && after > before {
				t.Errorf("%s, the last reading downloaded %d bytes", way, after-before)
			}
		}
	}
}

func TestMemoryOfAGPUThatCannotBeSharedIsStaged(t *testing.T) {
	for name, c := range map[string]struct {
		oriel, simulation []string
		direct            bool
	}{
		"another GPU":             {[]string{"FAKE_CUDA_DEVICES=2"}, []string{"CUDA_VISIBLE_DEVICES=1"}, false},
		"no IPC":                  {[]string{"FAKE_CUDA_NO_IPC=1"}, nil, false},
		"a simulation's full GPU": {[]string{"FAKE_CUDA_DEVICES=1"}, []string{"FAKE_CUDA_MEMORY=4000000"}, false},
		"the kernels' PTX":        {[]string{"FAKE_CUDA_PTX=1"}, nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			if t.Parallel(); cudatest.Rerun(t, c.oriel...) {
				return
			}
			s, address := stageOn(t, "cuda", 1), newAddress()
			onHost, onGPU := s.twoSteps(t, address, gpuSimulation(t, "everything", address, c.simulation...))
			if s.expectAlike(t, onHost, onGPU, len(arrangers)+5); (onGPU.WithinGPU > 0) != c.direct {
				t.Errorf("%d bytes stayed on the GPU", onGPU.WithinGPU)
			}
		})
	}
}

// copies returns the bytes that all processes have copied between the test driver's GPU and the host.
func copies(t *testing.T) (up, down int) {
	if cudatest.Real() {
		return 0, 0
	}
	counts := cudatest.Counts(t)
	return counts["upload"], counts["download"]
}

// defaultPicture leaves all but the kind of layer to oriel.
func (s stage) defaultPicture(t *testing.T, set Set, kind render.Kind) []byte {
	step := must(s.renderer.Open(t.Context(), set.Source))
	defer step.Close()
	settings := auto.Settings{Layers: []auto.Layer{{Kind: kind}}}
	settings.Image.Size = &[2]int{48, 40}
	look := must(auto.Complete(t.Context(), settings, auto.Data{Sources: []auto.Source{{Header: set.Header}}, Steps: auto.Only(step)}))
	picture := image.NewNRGBA(image.Rect(0, 0, 48, 40))
	if check(t, step.Render(t.Context(), look.Scene, picture)); len(slices.Compact(slicex.View[uint32](slices.Clone(picture.Pix)))) < 50 {
		t.Errorf("the %s of %s shows next to nothing", kind, set.Name)
	}
	return picture.Pix
}

func TestGPUDefaultPicturesNeedNoFieldOnTheHost(t *testing.T) {
	if t.Parallel(); cudatest.Rerun(t) {
		return
	}
	const samples = blobSide * blobSide * blobSide
	s, address := stageOn(t, "cuda", 2), newAddress()
	_, before := copies(t)
	onHost, onGPU := s.twoSteps(t, address, gpuSimulation(t, "blobs", address))
	if _, after := copies(t); after > before || onGPU.WithinGPU < samples*(4+8+12) {
		t.Errorf("%d bytes stayed on the GPU, and %d were downloaded", onGPU.WithinGPU, after-before)
	}
	for i, set := range onGPU.Sets {
		for _, kind := range []render.Kind{render.Volume, render.Isosurface, render.Slice} {
			want := s.defaultPicture(t, onHost.Sets[i], kind)
			upBefore, downBefore := copies(t)
			if !bytes.Equal(s.defaultPicture(t, set, kind), want) {
				t.Errorf("the %s of %s differs from that of the host's memory", kind, set.Name)
			}
			// The macrocells, the tables that are made of them and the picture do pass, and a field would take 4 bytes a sample.
			up, down := copies(t)
			if max(up-upBefore, down-downBefore) > samples {
				t.Errorf("the %s of %s took %d bytes up and %d down", kind, set.Name, up-upBefore, down-downBefore)
			}
		}
	}
	cpu := stage{s.rt, must(render.New(s.rt, "go"))}
	defer cpu.renderer.Close()
	for _, kind := range []render.Kind{render.Volume, render.Isosurface, render.Slice} {
		if !bytes.Equal(cpu.defaultPicture(t, onGPU.Sets[0], kind), cpu.defaultPicture(t, onHost.Sets[0], kind)) {
			t.Errorf("the CPU's %s differs from that of the host's memory", kind)
		}
	}
}

func TestGPUGridOfTwoDimensions(t *testing.T) {
	if t.Parallel(); cudatest.Rerun(t) {
		return
	}
	s, address := stageOn(t, "cuda", 2), newAddress()
	onHost, onGPU := s.twoSteps(t, address, gpuSimulation(t, "plate", address))
	for _, kind := range []render.Kind{render.Slice, render.Isosurface} {
		if !bytes.Equal(s.defaultPicture(t, onGPU.Sets[0], kind), s.defaultPicture(t, onHost.Sets[0], kind)) || onGPU.WithinGPU == 0 {
			t.Errorf("the %s differs from that of the host's memory, or only %d bytes stayed on the GPU", kind, onGPU.WithinGPU)
		}
	}
}

// Each scene has a step of its own, so that none finds the values on the host already.
func TestGPUValuesComeToTheHostForWhatNeedsThem(t *testing.T) {
	if t.Parallel(); cudatest.Rerun(t) {
		return
	}
	s, address := stageOn(t, "cuda", 1), newAddress()
	onHost, onGPU := s.twoSteps(t, address, gpuSimulation(t, "everything", address))
	volume, iso := render.Layer{Kind: render.Volume, Field: "f"}, render.Layer{Kind: render.Isosurface, Field: "f", Value: 50}
	slice, tested := render.Layer{Kind: render.Slice, Field: "f", Origin: render.Vec3{3, 3, 3}, Normal: render.Vec3{1, 0, 0}}, &scene.Threshold{Field: "f", Min: 20, Max: 90}
	change := func(l render.Layer, how func(*render.Layer)) render.Layer {
		how(&l)
		return l
	}
	for i, layers := range [][]render.Layer{
		{volume, change(iso, func(l *render.Layer) { l.Transparency = 0.5 })},
		{change(slice, func(l *render.Layer) { l.Transparency = 0.5 })},
		{change(slice, func(l *render.Layer) { l.Edges = new(scene.Edges) })},
		{change(slice, func(l *render.Layer) { l.Threshold = tested })},
		{change(iso, func(l *render.Layer) { l.ColorBy = "f * x" })},
		{change(iso, func(l *render.Layer) { l.Field, l.ColorBy = "f + x", "f" })},
		{change(iso, func(l *render.Layer) { l.Kind, l.Threshold = render.Surface, tested })},
		{change(volume, func(l *render.Layer) { l.Kind = render.Projection })},
		{change(volume, func(l *render.Layer) { l.Field = "mag(grad(f))" })},
		slices.Repeat([]render.Layer{volume}, 8),
		{iso, slice},
	} {
		scene := sceneOf(10, layers...)
		scene.Width, scene.Height, scene.Shadows = 32, 24, i == 10
		got := draw(t, s.renderer, onGPU.Sets[0].Source, scene).Pix
		if want := draw(t, s.renderer, onHost.Sets[0].Source, scene).Pix; !bytes.Equal(got, want) || slices.Max(want) == 0 {
			t.Errorf("scene %d is blank, or differs from that of the host's memory", i)
		}
	}
	var probed [2]any
	for i, step := range []*Step{onHost, onGPU} {
		open := must(s.renderer.Open(t.Context(), step.Sets[0].Source))
		values, _, err := open.Sample(t.Context(), 0, []string{"f", "f"}, []render.Vec3{{2.5, 3, 4}})
		probed[i] = values
		check(t, errors.Join(err, open.Close()))
	}
	if !reflect.DeepEqual(probed[0], probed[1]) {
		t.Errorf("the probes give %v", probed)
	}
}

func TestASimulationsStepsSpillFromAFullGPU(t *testing.T) {
	for _, memory := range []int{1_000_000, 2_500_000, 5_000_000} {
		t.Run(fmt.Sprint(memory), func(t *testing.T) {
			if t.Parallel(); cudatest.Rerun(t, fmt.Sprint("FAKE_CUDA_MEMORY=", memory)) {
				return
			}
			s, address := stageOn(t, "cuda", 1), newAddress()
			onHost, onGPU := s.twoSteps(t, address, gpuSimulation(t, "blobs", address, "FAKE_CUDA_MEMORY=1000000000"))
			for i, set := range onGPU.Sets {
				if !bytes.Equal(s.defaultPicture(t, set, render.Volume), s.defaultPicture(t, onHost.Sets[i], render.Volume)) {
					t.Errorf("%s differs from that of the host's memory", set.Name)
				}
			}
		})
	}
}

func TestAnUnwatchedStepCostsTheGPUNothing(t *testing.T) {
	if t.Parallel(); cudatest.Rerun(t, "FAKE_CUDA_DEVICES=1") {
		return
	}
	s, address := stageOn(t, "go", 1), newAddress()
	wait := testenv.Start(t, gpuSimulation(t, "endless", address))
	run := Attach(s.rt, Options{Address: address})
	defer run.Close()
	awaitStatus(t, run, "some steps", func(s Status) bool { return s.Step > 20 })
	// The simulation itself has made two allocations.
	if counts := cudatest.Counts(t); counts["alloc"] != 2 || counts["synchronize"]+counts["download"]+counts["gather"] > 0 {
		t.Errorf("the driver did %v", counts)
	}
	check(t, run.Set("stop", 1))
	if result := wait(); result.Status != 0 {
		t.Errorf("got %+v", result)
	}
}

func (s stage) expectSevens(t *testing.T, step *Step) {
	t.Helper()
	defer step.Release()
	open := must(s.renderer.Open(t.Context(), step.Sets[0].Source))
	defer open.Close()
	if stats := must(open.Stats(t.Context(), 0, "f")); stats.Count != 1000 || stats.Min != 7 || stats.Max != 7 || step.WithinGPU != 4000 {
		t.Errorf("step %d has %d values from %v to %v, of which %d bytes stayed on the GPU", step.Number, stats.Count, stats.Min, stats.Max, step.WithinGPU)
	}
}

// openLoan opens the snapshot of the step at which a simulation stands.
func openLoan(t testing.TB, address string, serial int64) (card *cuda.Context, values uint64) {
	l := must(must(readAddressFile(address)).root.dial(t.Context(), forData))
	defer l.close()
	loans := must(askList[loan](l, request{Serial: serial, Entry: entryLoans}))
	card = must(must(cuda.ForRank(0)).Open())
	return card, must(card.OpenShared(loans[0].Handle)) + uint64(loans[0].Offset)
}

func TestGPUKilledProcessesHarmNobody(t *testing.T) {
	if held := strings.Fields(os.Getenv("ORIEL_TEST_LOAN")); len(held) > 0 {
		var serial int64
		must(fmt.Sscan(held[1], &serial))
		openLoan(t, held[0], serial)
		check(t, must(os.FindProcess(os.Getpid())).Kill())
		select {}
	} else if t.Parallel(); cudatest.Rerun(t) {
		return
	}
	s, address := stageOn(t, "cuda", 1), newAddress()
	run := attachFirst(t, s.rt, Options{Address: address, Paused: true})
	defer run.Close()
	simulation := gpuSimulation(t, "endless", address)
	wait := testenv.Start(t, simulation)
	check(t, run.Ready(t.Context()))
	first := must(run.Fetch(t.Context()))

	client := testenv.Command(t, must(os.Executable()), "-test.run=^"+t.Name()+"$")
	client.Env = append(client.Env, fmt.Sprint("ORIEL_TEST_LOAN=", address, " ", first.serial))
	if result := testenv.Run(t, client); client.ProcessState.Exited() {
		t.Fatalf("the client was not killed with the snapshot open: %+v", result)
	}
	check(t, run.Advance(t.Context(), 1))
	second := must(run.Fetch(t.Context()))

	card, values := openLoan(t, address, second.serial)
	check(t, simulation.Process.Kill())
	wait()
	got := make([]float32, 1000)
	if check(t, errors.Join(card.Download(slicex.View[byte](got), values), card.CloseShared(values))); slices.Min(got) != 7 || second.Number <= first.Number {
		t.Errorf("step %d of the killed simulation has %v", second.Number, got[:9])
	}
	s.expectSevens(t, first)
	s.expectSevens(t, second)
}

func TestGPUSimulationSurvivesAShortArrayAndAReset(t *testing.T) {
	if t.Parallel(); cudatest.Rerun(t) {
		return
	}
	s, address := stageOn(t, "cuda", 1), newAddress()
	run := attachFirst(t, s.rt, Options{Address: address, Paused: true})
	defer run.Close()
	wait := testenv.Start(t, gpuSimulation(t, "careless", address))
	check(t, run.Ready(t.Context()))
	for range 2 {
		check(t, run.Advance(t.Context(), 1))
		s.expectSevens(t, must(run.Fetch(t.Context())))
	}
	check(t, run.Resume())
	if result := wait(); result.Status != 0 || !strings.Contains(result.Stdout, "f of cube reaches beyond its GPU memory") {
		t.Errorf("got %+v", result)
	}
}
