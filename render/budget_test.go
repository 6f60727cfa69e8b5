package render

import (
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// tight returns a runtime in which the gallery's grids and particles are cut into many patches, and its mesh spills.
func tight(t *testing.T, executors int) *promise.Runtime {
	return start(t, promise.Config{Ranks: executors, Embedded: true, ShareRoot: true, Memory: 3 << 10, SpillDir: t.TempDir()})
}

func TestPictureDoesNotDependOnTheBudget(t *testing.T) {
	sources := galleryData(t)
	want := references(t, sources)
	for _, executors := range []int{1, 3} {
		t.Run(fmt.Sprint(executors), func(t *testing.T) { compareGallery(t, tight(t, executors), kernels.Backends()[:1], sources, want) })
	}
}

func TestAPictureInBandsIsTheSame(t *testing.T) {
	sources, scene := galleryData(t), gallery()["mixed"]
	scene.Width, scene.Height, scene.AntiAlias = 1000, 701, 2
	scene.Layers[0].Step = 4
	ample := open(t, newRenderer(t, embedded(t, 1), "auto"), sources...)
	want := draw(t, ample, scene)
	for name, rt := range map[string]*promise.Runtime{"a small budget": tight(t, 2), "many executors": embedded(t, 5)} {
		step := open(t, newRenderer(t, rt, "auto"), sources...)
		frame := must(step.frame(t.Context(), &scene))
		inside := image.NewNRGBA(image.Rect(0, 0, 1100, 800)).SubImage(want.Rect.Add(image.Pt(7, 9))).(*image.NRGBA)
		check(t, step.Render(t.Context(), scene, inside))
		got := image.NewNRGBA(want.Rect)
		for y := range scene.Height {
			copy(got.Pix[y*got.Stride:][:got.Stride], inside.Pix[y*inside.Stride:])
		}
		if bands, _ := step.bands(&frame); bands < 2 || difference(got, want) > 1 {
			t.Errorf("with %s, a picture in %d bands differs by %d/255", name, bands, difference(got, want))
		}
	}
}

func meanDifference(a, b *image.NRGBA) (mean float64) {
	for i := range a.Pix {
		mean += math.Abs(float64(a.Pix[i])-float64(b.Pix[i])) / float64(len(a.Pix))
	}
	return mean
}

func TestDraftsOfLargeDataLookAlikeAndReadNothing(t *testing.T) {
	rt := start(t, promise.Config{Ranks: 2, Embedded: true, ShareRoot: true, Memory: 4 << 20, SpillDir: t.TempDir()})
	for name, c := range map[string]struct {
		source Source
		layer  Layer
	}{
		"volume":     {largeGrid(t), Layer{Kind: Volume, Field: "value"}},
		"isosurface": {largeGrid(t), Layer{Kind: Isosurface, Field: "value", Value: 0.6, Shade: true}},
		"particles":  {largeCloud(t), Layer{Kind: Particles, Field: "z/20", Radius: 0.15}},
		"mesh":       {shuffledMesh(t, 45, 1), Layer{Kind: Surface, Field: "onPoints"}},
	} {
		step, scene := must(newRenderer(t, rt, "auto").Open(t.Context(), c.source)), sceneOf(oblique, c.layer)
		draft := scene
		draft.Draft = true
		coarse, exact := draw(t, step, draft), draw(t, step, scene)
		save(t, name, coarse)
		if d := meanDifference(coarse, exact); d == 0 || d > 4 {
			t.Errorf("a draft of the %s differs by %.2f/255 on average", name, d)
		}
		removeFiles(t, c.source)
		draft.Camera.Eye[2] -= 3
		draw(t, step, draft)
		check(t, step.Close())
	}
}

func TestALargeFullFrameLeavesTheDraftsCopyInMemory(t *testing.T) {
	source := rawFile(t, formats.Raw{Dims: [3]int{201, 201, 201}, Spacing: [3]float64{0.1, 0.1, 0.1}}, func(x, y, z float64) float64 { return x + y + z })
	rt := start(t, promise.Config{Ranks: 1, Embedded: true, ShareRoot: true, Memory: 24 << 20, SpillDir: t.TempDir()})
	step := open(t, newRenderer(t, rt, "auto"), source)
	full := sceneOf(oblique, Layer{Kind: Isosurface, Field: "value", Value: 1.5})
	draft := full
	draft.Draft, full.Width, full.Height = true, 1600, 1200
	want := draw(t, step, draft)
	draw(t, step, full)
	truncate(t, source, 0)
	if d := difference(draw(t, step, draft), want); d > 0 {
		t.Errorf("the second draft differs by %d/255", d)
	}
}

func TestStreamedPatchesThatCannotShowAreNotReadAgain(t *testing.T) {
	source := rawFile(t, formats.Raw{Dims: [3]int{41, 41, 401}, Spacing: [3]float64{0.5, 0.5, 0.05}}, func(_, _, z float64) float64 { return z })
	rt := start(t, promise.Config{Ranks: 1, Embedded: true, ShareRoot: true, Memory: 700 << 10, SpillDir: t.TempDir()})
	step := open(t, newRenderer(t, rt, "auto"), source)
	scene := sceneOf(oblique,
		Layer{Kind: Volume, Field: "value", Extinction: []ExtinctionPoint{{Value: 0, Sigma: 1}, {Value: 0.2, Sigma: 0}}},
		Layer{Kind: Isosurface, Field: "value", Value: 0.25},
		Layer{Kind: Slice, Field: "value", Origin: Vec3{0, 0, 6}, Normal: Vec3{0, 0, 1}})
	want := draw(t, step, scene)
	truncate(t, source, 8*41*41*150)
	if got := draw(t, step, scene); difference(got, want) > 1 {
		t.Errorf("without the patches that do not show, the picture differs by %d/255", difference(got, want))
	}
}

func TestAFirstSliceReadsOnlyTheCellsBesideIt(t *testing.T) {
	r := newRenderer(t, embedded(t, 3), "auto")
	source := Source{Provider: "waves", Key: "single"}
	at := func(z float64) Scene {
		return sceneOf(oblique, Layer{Kind: Slice, Field: "value", Origin: Vec3{0, 0, z}, Normal: Vec3{0, 0, -2}}, Layer{Kind: Outline})
	}
	whole := open(t, r, source)
	must(whole.Stats(t.Context(), 0, "value"))
	for _, z := range []float64{0, 7, 13.5, 20, 21} {
		step := open(t, r, source)
		bytes := func(scene Scene) int64 {
			before := bytesRead.Load()
			if d := difference(draw(t, step, scene), draw(t, whole, scene)); d > 0 {
				t.Errorf("the slice at %v differs by %d/255", z, d)
			}
			return bytesRead.Load() - before
		}
		if first, second, third := bytes(at(z)), bytes(at(3)), bytes(at(17)); first > 4*21*21*21*2/3 || second == 0 && third == 0 || first+second+third > 2*4*21*21*21 {
			t.Errorf("three slices read %d, %d and %d bytes", first, second, third)
		}
	}
}

// moveByEstimate moves the planes as Render would, but by estimates alone, so that no clock decides.
func moveByEstimate(t *testing.T, step *Step, scene Scene) (gain float64) {
	frame := must(step.frame(t.Context(), &scene))
	grid := step.movableGrid(&frame.Drawing)
	if grid == nil {
		return 1
	}
	cuts, gain := step.betterCuts(&frame, grid, must(weigh.Run(t.Context(), step.Cluster, weighing{frame, *grid})).Loads)
	check(t, step.Move(grid, cuts))
	return gain
}

func TestPictureDoesNotDependOnPlacement(t *testing.T) {
	sources := galleryData(t)
	want := references(t, sources)
	for _, executors := range []int{2, 11} {
		step, moved := open(t, newRenderer(t, embedded(t, executors), "auto"), sources...), 0
		for name, scene := range gallery() {
			if moveByEstimate(t, step, scene) > 1.05 {
				moved++
			}
			if d := difference(draw(t, step, scene), want[name]); d > tolerance(scene) {
				t.Errorf("%s on %d executors differs by %d/255", name, executors, d)
			}
		}
		if moved < 5 {
			t.Errorf("on %d executors, only %d scenes moved any work", executors, moved)
		}
	}
}

func TestWorkMovesToWhatIsVisible(t *testing.T) {
	corner := geom.Extent{Max: [3]int{24, 24, 24}}
	inCorner := func(x, y, z float64) float64 { return float64(bit(max(x, y, z) < 0.37)) }
	zoomed := Camera{Eye: Vec3{12, 12, 500}, LookAt: Vec3{12, 12, 0}, Up: Vec3{0, 1, 0}, Orthographic: true, Height: 20}
	whole := Camera{Eye: Vec3{190, 150, 130}, LookAt: Vec3{32, 32, 32}, Up: Vec3{0, 0, 1}, FOV: 30}
	for name, c := range map[string]struct {
		values  field
		camera  Camera
		visible geom.Extent
	}{
		"a corner":     {inCorner, whole, corner},
		"a close view": {func(_, _, _ float64) float64 { return 1 }, zoomed, geom.Extent{Max: [3]int{26, 22, 64}}},
	} {
		step := open(t, newRenderer(t, embedded(t, 4), "auto"), rawFile(t, formats.Raw{Dims: [3]int{65, 65, 65}}, c.values))
		moveByEstimate(t, step, sceneOf(c.camera, Layer{Kind: Volume, Field: "value"}))
		grid, shares := data.GridOf(step.Header(0).Grid, ""), make([]float64, 4)
		for i := range shares {
			shares[i] = 4 * float64(Part{Index: i, Of: 4}.Cells(&grid, step.Cuts(&grid)).Intersect(c.visible).Count()) / float64(c.visible.Count())
		}
		if slices.Max(shares) > 1.35 {
			t.Errorf("of %s, the executors have %.2f times their share", name, shares)
		}
	}
}

func TestWorkStaysWhereItIsIfNothingShows(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), rawFile(t, formats.Raw{Dims: [3]int{9, 9, 9}}, waves))
	if gain := moveByEstimate(t, step, sceneOf(oblique, Layer{Kind: Isosurface, Field: "value", Value: 7})); gain != 1 {
		t.Errorf("a move would gain %v", gain)
	}
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
