package render

import (
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/cuda/cudatest"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

var onGPU = []kernels.Backend{"cuda"}

func TestGPUGallery(t *testing.T) {
	if cudatest.Rerun(t) {
		return
	}
	sources, counts := galleryData(t), []int{1, 2, 3, 8, 19}
	if cudatest.Real() {
		counts = append(counts, 4, 5, 6, 7)
	}
	want := references(t, sources)
	for _, executors := range counts {
		t.Run(fmt.Sprint(executors, "-ranks"), func(t *testing.T) { compareGallery(t, embedded(t, executors), onGPU, sources, want) })
	}
	t.Run("streamed", func(t *testing.T) { compareGallery(t, tight(t, 2), onGPU, sources, want) })
	if left := must(must(cuda.ForRank(0)).Open()).InUse(); left > 0 {
		t.Errorf("%d arrays are left on the GPU", left)
	}
}

func TestGalleryOnGPUsOverMPI(t *testing.T) {
	for _, way := range []string{"shared", "staged", "aware"} {
		t.Run(way, func(t *testing.T) {
			if !testenv.Rerunning() {
				m := testenv.OpenMPI
				setting := map[string]string{"shared": "ORIEL_TRANSFER=shared", "staged": "ORIEL_TRANSFER=two-sided", "aware": cudatest.AwareMPI(t, m)}[way]
				cudatest.RerunOn(t, m, 3, setting, "FAKE_CUDA_DEVICES=2")
				return
			}
			sources := galleryData(t)
			want := references(t, sources)
			compareGallery(t, start(t, promise.Config{ShareRoot: true}), onGPU, sources, want)
			if done := cudatest.Counts(t); done["context0"] != 2 || done["context1"] != 1 || (done["mpi"] > 0) != (way == "aware") {
				t.Errorf("the driver did %v", done)
			}
		})
	}
}

// during returns what the test driver does while f runs.
func during(t *testing.T, f func()) map[string]int {
	before := cudatest.Counts(t)
	f()
	after := cudatest.Counts(t)
	for what, n := range before {
		after[what] -= n
	}
	maps.DeleteFunc(after, func(what string, n int) bool { return n == 0 || what == "accesses" })
	return after
}

// roomy is 256,000 bytes of values.
func roomy(t *testing.T) Source {
	return rawFile(t, formats.Raw{Dims: [3]int{40, 40, 40}, Spacing: [3]float64{0.5, 0.5, 0.5}}, waves)
}

func fogAndIso(field Field) Scene {
	return sceneOf(oblique, Layer{Kind: Volume, Field: field}, Layer{Kind: Isosurface, Field: field, Value: 0.7, Shade: true})
}

func TestDataAndPicturesStayOnTheGPU(t *testing.T) {
	if cudatest.Rerun(t, "FAKE_CUDA_DEVICES=1") {
		return
	}
	step, scene := open(t, newRenderer(t, embedded(t, 1), "auto"), roomy(t)), fogAndIso("value")
	if loading := during(t, func() { check(t, step.Load(t.Context(), scene)) }); loading["upload"]/256000 != 1 {
		t.Errorf("two layers of one field took %v", loading)
	}
	draw(t, step, scene)
	want := map[string]int{"unpack": 1, "drawIsosurface": 1, "mergeDepths": 1, "marchSimple": 1, "finish": 1, "download": 4 * scene.Width * scene.Height}
	if frame := during(t, func() { draw(t, step, scene) }); !maps.Equal(frame, want) {
		t.Errorf("a steady frame took %v, want %v", frame, want)
	}
	scene.Layers[0].Colors = white
	if recoloured := during(t, func() { draw(t, step, scene) }); recoloured["upload"] > 10000 {
		t.Errorf("other colours took %v", recoloured)
	}
}

func TestTheNextStepIsUploadedAhead(t *testing.T) {
	if cudatest.Rerun(t, "FAKE_CUDA_DEVICES=1") {
		return
	}
	step, scene := open(t, newRenderer(t, embedded(t, 1), "auto"), roomy(t)), fogAndIso("value")
	before := cudatest.Counts(t)["upload"]
	step.Prefetch(scene)
	testenv.Await(t, "the values to be uploaded", func() bool { return cudatest.Counts(t)["upload"]-before >= 256000 })
	if frame := during(t, func() { draw(t, step, scene) }); frame["upload"] >= 256000 {
		t.Errorf("the first frame took %v", frame)
	}
}

// warned starts a runtime whose warnings are returned by closing it.
func warned(t *testing.T, ranks int) (*promise.Runtime, func() []string) {
	var warnings []string
	rt := start(t, promise.Config{Ranks: ranks, Embedded: true, ShareRoot: true, Warn: func(text string) { warnings = append(warnings, text) }})
	return rt, func() []string {
		check(t, rt.Close())
		return warnings
	}
}

func TestAFullGPUNeverChangesThePicture(t *testing.T) {
	for name, c := range map[string]struct {
		memory   int
		overflow bool
	}{"one field at a time": {450000, false}, "no field": {250000, true}} {
		t.Run(name, func(t *testing.T) {
			if cudatest.Rerun(t, fmt.Sprint("FAKE_CUDA_MEMORY=", c.memory)) {
				return
			}
			source, plain := roomy(t), newRenderer(t, embedded(t, 1), "go")
			rt, warnings := warned(t, 1)
			t.Run("frames", func(t *testing.T) {
				step, reference := open(t, newRenderer(t, rt, "cuda"), source), open(t, plain, source)
				for _, field := range []Field{"value", "1 - value", "value"} {
					scene := fogAndIso(field)
					check(t, step.Load(t.Context(), scene))
					done := during(t, func() {
						if d := difference(draw(t, step, scene), draw(t, reference, scene)); d > 1 {
							t.Errorf("%s differs by %d/255", field, d)
						}
					})
					if (done["marchSimple"]+done["drawIsosurface"] < 2) != c.overflow {
						t.Errorf("%s took %v", field, done)
					}
				}
				large := fogAndIso("value")
				large.Width, large.Height = 400, 400
				wantError(t, step.Render(t.Context(), large, image.NewNRGBA(image.Rect(0, 0, 400, 400))), "the picture does not fit on the GPU")
			})
			if said := warnings(); (len(said) == 1 && strings.Contains(said[0], "drawn by the CPU")) != c.overflow {
				t.Errorf("the warnings are %q", said)
			}
		})
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error %q lacks %q", err, part)
	}
}

func TestAutoSaysOnceWhyItLeavesTheGPU(t *testing.T) {
	for setting, reason := range map[string]string{
		"CUDA_VISIBLE_DEVICES=":         "CUDA_ERROR_NO_DEVICE",
		"FAKE_CUDA_WRONG=marchSimple:1": "GPU 0 (oriel test driver, not a GPU) failed the start-up check: pixel",
		"FAKE_CUDA_WRONG=marchSimple:2": "on rank ", // only the second device to be checked
		"FAKE_CUDA_FAULT=drawSpheres:1": "CUDA_ERROR_ILLEGAL_ADDRESS",
		"FAKE_CUDA_MEMORY=1000":         "CUDA_ERROR_OUT_OF_MEMORY",
	} {
		t.Run(setting, func(t *testing.T) {
			if cudatest.Rerun(t, setting, "FAKE_CUDA_DEVICES=2") {
				return
			}
			rt, warnings := warned(t, 3)
			_, err := New(rt, "cuda")
			wantError(t, err, reason)
			r := must(New(rt, "auto"))
			r.ExplainBackend()
			r.ExplainBackend()
			r.Close()
			if said := warnings(); len(said) != 1 || !strings.Contains(said[0], reason) || !slices.Contains(kernels.Backends(), kernels.Backend(r.Backend())) {
				t.Errorf("auto took %s, and said %q", r.Backend(), said)
			}
		})
	}
}

func TestAGPUThatFailsLaterGivesAnError(t *testing.T) {
	if cudatest.Rerun(t, "FAKE_CUDA_FAULT=marchSimple:3") {
		return
	}
	step, scene := open(t, newRenderer(t, embedded(t, 1), "auto"), roomy(t)), fogAndIso("value")
	picture := draw(t, step, scene)
	for range 2 {
		wantError(t, step.Render(t.Context(), scene, picture), "CUDA_ERROR_ILLEGAL_ADDRESS")
	}
}
