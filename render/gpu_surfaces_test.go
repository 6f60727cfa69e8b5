package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/cuda/cudatest"
	"github.com/oriel-hpc/oriel/data/amr/amrtest"
)

// steady draws a scene twice on a GPU, compares it with the plain kernels' picture, and returns what the second frame took.
func steady(t *testing.T, onGPU, plain *Step, scene Scene) (done map[string]int) {
	t.Helper()
	draw(t, onGPU, scene)
	want := draw(t, plain, scene)
	return during(t, func() {
		if d := difference(draw(t, onGPU, scene), want); d > tolerance(scene) {
			t.Errorf("the picture differs by %d/255", d)
		}
	})
}

func TestSurfacesStayOnTheGPU(t *testing.T) {
	if cudatest.Rerun(t, "FAKE_CUDA_PTX=1") {
		return
	}
	gpu, plain := newRenderer(t, embedded(t, 1), "cuda"), newRenderer(t, embedded(t, 1), "go")
	sources, adaptive := galleryData(t), amrtest.Source(amrtest.Leaves)
	for _, data := range []struct {
		sources  []Source
		scenes   map[string]Scene
		launched map[string]string // each of these kernels once
	}{
		{sources, gallery(), map[string]string{
			"edges-of-mesh": "drawTriangles drawLines", "bonds-and-images": "drawSpheres drawTubes", "iso-lines": "drawLines",
			"surface-of-grid": "drawBoundary", "sheets-in-volume": "listSheets marchVeiled flattenSheets", "shaded": "findLight darken",
		}},
		{[]Source{adaptive}, leafGallery(), map[string]string{"volume": "marchBricks", "volumes": "marchAnyBricks drawSlice"}},
	} {
		step, reference := open(t, gpu, data.sources...), open(t, plain, data.sources...)
		for name, launched := range data.launched {
			t.Run(name, func(t *testing.T) {
				scene := data.scenes[name]
				scene.Width, scene.Height = 32, 24
				done, picture := steady(t, step, reference, scene), 4*scene.Width*scene.Height
				if done["download"] > picture+picture/8 || slices.ContainsFunc(strings.Fields(launched), func(kernel string) bool { return done[kernel] != 1 }) {
					t.Errorf("a frame of %d bytes took %v", picture, done)
				}
			})
		}
	}
}

func TestOtherColorsKeepTrianglesOnTheGPU(t *testing.T) {
	if cudatest.Rerun(t, "FAKE_CUDA_DEVICES=1") {
		return
	}
	step, scene := open(t, newRenderer(t, embedded(t, 1), "cuda"), galleryData(t)...), gallery()["mesh-isos"]
	first := during(t, func() { draw(t, step, scene) })
	scene.Layers[0].Colors, scene.Layers[1].Colors = white, white
	if again := during(t, func() { draw(t, step, scene) }); again["upload"] > first["upload"]/10 {
		t.Errorf("the first frame took %v, and other colors %v", first, again)
	}
}

// As memory shrinks, arrays give way and come back elsewhere, and then sheets and layers go to the CPU.
func TestAFullGPUNeverChangesSurfaces(t *testing.T) {
	for _, memory := range []int{200_000, 300_000, 600_000} {
		t.Run(fmt.Sprint(memory), func(t *testing.T) {
			if cudatest.Rerun(t, fmt.Sprint("FAKE_CUDA_MEMORY=", memory)) {
				return
			}
			gpu, plain := newRenderer(t, embedded(t, 2), "cuda"), newRenderer(t, embedded(t, 1), "go")
			sources, adaptive := galleryData(t), amrtest.Source(amrtest.Leaves)
			step, reference := open(t, gpu, sources...), open(t, plain, sources...)
			leaves, leafReference := open(t, gpu, adaptive), open(t, plain, adaptive)
			small := func(scene Scene, width int) Scene {
				scene.Width, scene.Height, scene.Shadows = width, 24, false // a shadow map is never so small
				return scene
			}
			for _, name := range []string{"sheets", "sheets-in-volume", "edges-of-mesh"} {
				steady(t, step, reference, small(gallery()[name], 64))
				steady(t, leaves, leafReference, small(leafGallery()["volumes"], 32))
			}
			steady(t, step, reference, small(gallery()["shaded-mixed"], 32))
		})
	}
}
