package render

import (
	"fmt"
	"image"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/scene"
)

// The gallery's data sets, which all lie about [0, 20]³.
const (
	cube = iota
	skewed
	holed
	tiny
	flat
	stretched
	bent
	dump
	pair
)

func galleryData(t *testing.T) []Source {
	return []Source{
		cube:   rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}}, waves),
		skewed: rawFile(t, formats.Raw{Dims: [3]int{37, 13, 7}, Spacing: [3]float64{0.55, 1.7, 3.1}, Origin: [3]float64{-0.3, 1.1, 0.7}}, waves),
		holed: rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}}, func(x, y, z float64) float64 {
			if math.Hypot(x-0.5, y-0.5) < 0.2 || math.Sin(1000*(x+3*y+7*z)) > 0.99 {
				return math.NaN()
			}
			return waves(x, y, z)
		}),
		tiny:      rawFile(t, formats.Raw{Dims: [3]int{2, 2, 3}, Spacing: [3]float64{20, 20, 10}}, waves),
		flat:      rawFile(t, formats.Raw{Dims: [3]int{21, 21, 1}, Origin: [3]float64{0, 0, 10}}, waves),
		stretched: stretchedFile(t),
		bent:      meshFile(t, 0),
		dump:      dumpFile(t, atoms()),
		pair:      dumpFile(t, [][5]float64{{1, 5, 5, 10, 0}, {2, 12, 14, 10, 1}}),
	}
}

func gallery() map[string]Scene {
	var (
		z        = Vec3{0, 0, 1}
		centre   = Vec3{10, 10, 10}
		inside   = Camera{Eye: Vec3{8.2, 11.3, 9.1}, LookAt: Vec3{20, 3, 14}, Up: z, FOV: 100}
		atCorner = Camera{Eye: centre, LookAt: Vec3{0, 0, 3}, Up: z, FOV: 120}    // where eight blocks meet
		onAxis   = Camera{Eye: Vec3{10, -40, 10}, LookAt: centre, Up: z, FOV: 30} // in two planes between blocks
		parallel = Camera{Eye: Vec3{60, 10, 10}, LookAt: centre, Up: z, FOV: 30, Orthographic: true}
		behind   = Camera{Eye: Vec3{-25, -20, -18}, LookAt: centre, Up: z, FOV: 36, Orthographic: true}
		clip     = &Box{Min: Vec3{2.5, -5, 3}, Max: Vec3{15, 13.3, 40}}
		fog      = func(source int) Layer { return Layer{Kind: Volume, Source: source, Field: "value"} }
		iso      = func(source int, f Field) Layer {
			return Layer{Kind: Isosurface, Source: source, Field: f, Value: 0.7, Shade: true}
		}
		slice = func(source int, normal Vec3) Layer {
			return Layer{Kind: Slice, Source: source, Field: "value", Origin: centre, Normal: normal}
		}
		spheres = Layer{Kind: Particles, Source: dump, Field: "q", Radius: 1.1, Shade: true}
		outline = Layer{Kind: Outline, Colors: white}
	)
	everything := sceneOf(oblique, fog(cube), iso(skewed, "value"), slice(bent, Vec3{1, 0.2, 0}), spheres, outline)
	smooth := everything
	smooth.AntiAlias, smooth.Background = 2, [4]float64{}
	wisp := sceneOf(oblique, Layer{Kind: Volume, Field: "value", Extinction: []ExtinctionPoint{{Value: 0.4, Sigma: 0}, {Value: 1, Sigma: 0.03}}})
	wisp.Background = [4]float64{}
	sliver := everything
	sliver.Height = 3
	scenes := map[string]Scene{
		"volume":                  sceneOf(oblique, fog(cube)),
		"volume-faint-clear":      wisp,
		"volume-from-inside":      sceneOf(inside, fog(cube)),
		"volume-from-a-corner":    sceneOf(atCorner, fog(cube)),
		"volume-along-faces":      sceneOf(onAxis, fog(cube)),
		"volume-parallel":         sceneOf(parallel, fog(cube)),
		"volume-from-behind":      sceneOf(behind, fog(skewed)),
		"volume-skewed-shaded":    sceneOf(oblique, Layer{Kind: Volume, Source: skewed, Field: "value", Shade: true, Step: 0.7}),
		"volume-with-nan":         sceneOf(oblique, Layer{Kind: Volume, Source: holed, Field: "value", Shade: true}),
		"volume-of-two-cells":     sceneOf(oblique, Layer{Kind: Volume, Source: tiny, Field: "value", Step: 0.1}),
		"volume-flat":             sceneOf(oblique, fog(flat)),
		"volume-stretched-cells":  sceneOf(oblique, Layer{Kind: Volume, Source: stretched, Field: "onCells"}),
		"volume-clipped-masked":   sceneOf(oblique, Layer{Kind: Volume, Field: "value", Clip: clip, Threshold: &Threshold{Field: "x + z", Min: 12, Max: math.Inf(1)}}),
		"volumes-interleaved":     sceneOf(oblique, fog(cube), Layer{Kind: Volume, Field: "z/20", Colors: white, Threshold: &Threshold{Min: 0.5, Max: 0.7}}),
		"volume-of-mesh-and-grid": sceneOf(oblique, Layer{Kind: Volume, Source: bent, Field: "onPoints"}, Layer{Kind: Volume, Field: "x/40"}),
		"iso":                     sceneOf(oblique, Layer{Kind: Isosurface, Field: "value", Value: 0.5, ColorBy: "z/20", Shade: true}),
		"iso-with-nan":            sceneOf(inside, iso(holed, "value")),
		"iso-of-cells":            sceneOf(onAxis, iso(stretched, "onCells")),
		"iso-lines":               sceneOf(oblique, slice(flat, z), Layer{Kind: Isosurface, Source: flat, Field: "value", Value: 0.6, Colors: white}),
		"slices-on-faces":         sceneOf(oblique, slice(cube, z), slice(cube, Vec3{1, 0, 0}), slice(tiny, z)),
		"surface-of-grid":         sceneOf(oblique, Layer{Kind: Surface, Source: skewed, Clip: clip, Shade: true, Threshold: &Threshold{Field: "value", Min: 0.3, Max: 1}}),
		"mesh-surface":            sceneOf(oblique, Layer{Kind: Surface, Source: bent, Field: "onCells", Shade: true, Threshold: &Threshold{Field: "onPoints", Min: 0.15, Max: 1}}),
		"mesh-isos":               sceneOf(oblique, iso(bent, "onPoints"), Layer{Kind: Isosurface, Source: bent, Field: "onCells", Value: 0.4, Shade: true}),
		"mesh-points":             sceneOf(behind, Layer{Kind: Particles, Source: bent, Field: "onPoints", Radius: 0.8, Clip: clip, Shade: true}),
		"particles":               sceneOf(oblique, spheres),
		"particles-from-inside":   sceneOf(inside, spheres),
		"bonds-and-images":        sceneOf(oblique, Layer{Kind: Particles, Source: dump, Field: "q", RadiusBy: "0.2 + q / 2", Bonds: &scene.Bonds{Cutoff: 2.5, Radius: 0.15}, Replicate: &[3]int{2, 1, 1}, Clip: clip, Shade: true}),
		"edges-of-mesh":           sceneOf(oblique, Layer{Kind: Surface, Source: bent, Field: "onCells", Edges: &scene.Edges{}, Clip: clip}),
		"edges-of-features":       sceneOf(oblique, Layer{Kind: Surface, Source: skewed, Edges: &scene.Edges{Angle: 30}, Transparency: 1, Threshold: &Threshold{Field: "value", Min: 0.3, Max: 1}}),
		"edges-of-slices":         sceneOf(oblique, Layer{Kind: Slice, Field: "value", Origin: centre, Normal: z, Edges: &scene.Edges{}}, Layer{Kind: Slice, Source: bent, Field: "onPoints", Origin: centre, Normal: Vec3{1, 0.2, 0}, Edges: &scene.Edges{}}),
		"two-particles":           sceneOf(oblique, Layer{Kind: Particles, Source: pair, Field: "q", Radius: 5, Shade: true}),
		"mixed":                   everything,
		"mixed-smooth-clear":      smooth,
		"mixed-in-three-rows":     sliver,
		"mixed-slice-on-a-face":   sceneOf(parallel, fog(cube), slice(cube, Vec3{1, 0, 0})),
	}
	cutAway := Layer{Kind: Surface, Source: bent, Field: "onCells", Shade: true, Threshold: &Threshold{Field: "onPoints", Min: 0.25, Max: 1}}
	thinned := func(l Layer) Layer { return translucent(l, 0.4) }
	maps.Copy(scenes, map[string]Scene{
		"sheets":             sceneOf(oblique, thinned(iso(skewed, "value")), thinned(cutAway), translucent(spheres, 0.9), slice(cube, z), thinned(outline)),
		"sheets-along-faces": sceneOf(parallel, thinned(iso(cube, "value")), thinned(Layer{Kind: Surface, Field: "value"}), thinned(slice(bent, Vec3{1, 0, 0}))),
		"sheets-in-volume":   sceneOf(inside, fog(cube), thinned(iso(skewed, "value")), thinned(cutAway), spheres),
		"shaded":             lit(sceneOf(oblique, iso(skewed, "value"), spheres, slice(bent, z), outline), Vec3{}),
		"shaded-mixed":       lit(sceneOf(behind, fog(cube), cutAway, thinned(spheres)), Vec3{-1, 0, -2}),
	})
	return scenes
}

// references draws the gallery on one rank with the plain kernels.
func references(t *testing.T, sources []Source) map[string]*image.NRGBA {
	step, pictures := open(t, newRenderer(t, embedded(t, 1), "go"), sources...), map[string]*image.NRGBA{}
	for name, scene := range gallery() {
		picture := draw(t, step, scene)
		save(t, name, picture)
		scene.Layers = nil
		if difference(picture, draw(t, step, scene)) < 30 {
			t.Errorf("%s shows next to nothing", name)
		}
		pictures[name] = picture
	}
	return pictures
}

// tolerance returns by how many 255ths two pictures of a scene may differ.
func tolerance(scene Scene) int {
	return bit(slices.ContainsFunc(scene.Layers, func(l Layer) bool { return l.Kind == Volume }))
}

func compareGallery(t *testing.T, rt *promise.Runtime, backends []kernels.Backend, sources []Source, want map[string]*image.NRGBA) {
	for _, backend := range backends {
		step := open(t, newRenderer(t, rt, string(backend)), sources...)
		for name, scene := range gallery() {
			if got := draw(t, step, scene); difference(got, want[name]) > tolerance(scene) {
				save(t, fmt.Sprint(name, "-", backend), got)
				t.Errorf("%s on %s differs from one rank's by %d/255", name, backend, difference(got, want[name]))
			}
		}
	}
}

func TestPictureDoesNotDependOnRanks(t *testing.T) {
	sources := galleryData(t)
	want := references(t, sources)
	for _, executors := range []int{1, 2, 3, 5, 7, 8} {
		t.Run(fmt.Sprint(executors), func(t *testing.T) { compareGallery(t, embedded(t, executors), kernels.Backends(), sources, want) })
	}
	t.Run("a tree of gathers", func(t *testing.T) { compareGallery(t, embedded(t, 22), kernels.Backends()[:1], sources, want) })
}

func TestPictureDoesNotDependOnRanksOverMPI(t *testing.T) {
	for _, c := range []struct {
		mpi       testenv.MPI
		ranks     int
		shareRoot bool
	}{
		{testenv.OpenMPI, 1, true}, {testenv.OpenMPI, 2, true}, {testenv.OpenMPI, 3, true}, {testenv.OpenMPI, 5, false},
		{testenv.OpenMPI, 7, true}, {testenv.OpenMPI, 8, true}, {testenv.MPICH, 3, false},
	} {
		t.Run(fmt.Sprint(c.mpi, "-", c.ranks), func(t *testing.T) {
			if c.mpi.Rerun(t, c.ranks) {
				return
			}
			sources := galleryData(t)
			want := references(t, sources)
			rt := start(t, promise.Config{ShareRoot: c.shareRoot})
			if rt.Ranks() != c.ranks || (c.ranks > 1 && rt.Transport() != "mpi") {
				t.Fatalf("running on %d ranks over %s", rt.Ranks(), rt.Transport())
			}
			compareGallery(t, rt, kernels.Backends(), sources, want)
		})
	}
}
