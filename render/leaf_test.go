package render

import (
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/cuda/cudatest"
	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

var (
	unitCube = Box{Max: Vec3{1, 1, 1}}
	// atFocus looks at the sphere where it passes through all the levels.
	atFocus = Camera{Eye: Vec3{2.3, 1.6, 2.1}, LookAt: amrtest.Middle, Up: Vec3{0, 0, 1}, FOV: 34}
	grey    = []ColorPoint{{Value: 1}, {Value: 6.5, RGB: [3]float64{1, 1, 1}}}
)

func eachSolid(t *testing.T, test func(t *testing.T, name string, step *Step)) {
	r := newRenderer(t, embedded(t, 3), "auto")
	for _, name := range amrtest.Solids {
		t.Run(name, func(t *testing.T) { test(t, name, open(t, r, amrtest.Source(name))) })
	}
}

func onBlack(camera Camera, size int, layers ...Layer) Scene {
	scene := sceneOf(camera, layers...)
	scene.Width, scene.Height, scene.Background = size, size, [4]float64{0, 0, 0, 1}
	return scene
}

// eachRay draws a scene, and fails unless each pixel's red is what its ray should give, from 0 to 1. NaN stands for any.
func eachRay(t *testing.T, step *Step, scene Scene, tolerance float64, want func(origin, direction Vec3) float64) {
	t.Helper()
	picture, view := draw(t, step, scene), must(kernels.NewView(scene.Camera, scene.Width, scene.Height))
	save(t, "rays", picture)
	wrong, worst, lit := 0, 0.0, 0
	for i := range scene.Width * scene.Height {
		origin, direction := view.Ray(i%scene.Width, i/scene.Width)
		expected := 255 * want(origin, direction.Unit())
		if miss := math.Abs(float64(picture.Pix[4*i]) - expected); miss > tolerance {
			wrong, worst = wrong+1, max(worst, miss)
		}
		if expected > 0 {
			lit++
		}
	}
	if wrong > 0 || lit < scene.Width*scene.Height/20 {
		t.Errorf("from %v, %d pixels are wrong by up to %.1f/255, and %d should be lit", scene.Camera.Eye, wrong, worst, lit)
	}
}

// chord returns the distances along a ray between which it is in a box.
func chord(box Box, origin, direction Vec3) (from, to float64) {
	to = math.Inf(1)
	for axis := range 3 {
		a, b := (box.Min[axis]-origin[axis])/direction[axis], (box.Max[axis]-origin[axis])/direction[axis]
		from, to = max(from, min(a, b)), min(to, max(a, b))
	}
	return from, max(from, to)
}

func fog(field Field, sigma float64) Layer {
	return Layer{Kind: Volume, Field: field, Colors: white, Extinction: []ExtinctionPoint{{Value: 0, Sigma: 0}, {Value: 0.5, Sigma: sigma}}}
}

func TestUniformFogOnLevelsFollowsBeersLaw(t *testing.T) {
	above := Camera{Eye: Vec3{0.5, 0.5, 3}, LookAt: amrtest.Middle, Up: Vec3{0, 1, 0}, FOV: 30}
	parallel := func(height float64) Camera {
		c := above
		c.Orthographic, c.Height = true, height
		return c
	}
	inside := Camera{Eye: amrtest.Focus, LookAt: Vec3{0, 0.2, 0.1}, Up: Vec3{0, 0, 1}, FOV: 100}
	eachSolid(t, func(t *testing.T, _ string, step *Step) {
		// With an odd size, and with these heights, whole rows of rays run along the faces between levels.
		for _, camera := range []Camera{atFocus, above, inside, parallel(75.0 / 80), parallel(75.0 / 96), parallel(75.0 / 112)} {
			for i, clip := range []Box{unitCube, {Min: Vec3{0.1, 0.21, 0.3}, Max: Vec3{0.73, 0.9, 0.74}}} {
				layer := fog([]Field{"one", "1 + 0*rp"}[i], 1.5)
				layer.Clip, layer.Step, layer.Shade = &clip, []float64{1, 2.3}[i], i == 0
				eachRay(t, step, onBlack(camera, 75, layer), 0.6, func(origin, direction Vec3) float64 {
					from, to := chord(clip, origin, direction)
					if math.Abs(origin[0]-clip.Min[0])*math.Abs(origin[1]-clip.Max[1]) < 1e-9 { // the ray is in the clip box's face
						return math.NaN()
					}
					return 1 - math.Exp(-1.5*(to-from))
				})
			}
		}
	})
}

func TestRaysSampleEachLevelAsFinelyAsItsCells(t *testing.T) {
	const level = 20
	step, cell := open(t, newRenderer(t, embedded(t, 2), "auto"), amrtest.Source(amrtest.Deep)), 1.0/(16<<level)
	// A sheet that is one cell of that level thick, seen from a few cells away.
	z := (math.Floor(amrtest.Focus[2]/cell) - 6) * cell
	layer := fog(fmt.Sprintf("level == %d and z > %.17g and z < %.17g", level, z, z+cell), 1/cell)
	camera := Camera{Eye: amrtest.Focus.Sub(Vec3{0, 0, 20 * cell}), LookAt: amrtest.Focus, Up: Vec3{0, 1, 0}, FOV: 10}
	layer.Step = 0.02
	eachRay(t, step, onBlack(camera, 16, layer), 3, func(_, direction Vec3) float64 { return 1 - math.Exp(-1/direction[2]) })
}

// onSphere returns where a ray meets the sphere, and the cosine there. It is NaN near the silhouette, and 0 beyond that.
func onSphere(origin, direction Vec3) (at Vec3, cosine float64) {
	along := amrtest.Middle.Sub(origin).Dot(direction)
	switch off := origin.Add(direction.Scale(along)).Sub(amrtest.Middle).Length() / amrtest.Radius; {
	case off > 1.03:
		return at, 0
	case off > 0.9:
		return at, math.NaN()
	default:
		cosine = math.Sqrt(1 - off*off)
		return origin.Add(direction.Scale(along - cosine*amrtest.Radius)), cosine
	}
}

func TestSphereOnLevelsHasNoCrackAndNoStepInItsShading(t *testing.T) {
	camera := atFocus
	camera.Orthographic, camera.Height = true, 0.75
	eachSolid(t, func(t *testing.T, _ string, step *Step) {
		// Through a crack, a ray would meet the far side, which is as bright. So that is cut away.
		front := &Box{Min: Vec3{0.3, 0.25, 0.3}, Max: Vec3{1, 1, 1}}
		for field, tolerance := range map[Field]float64{"r": 6, "rp": 6} {
			layer := Layer{Kind: Isosurface, Field: field, Value: amrtest.Radius, Colors: white, Shade: true, Matte: true, Clip: front}
			eachRay(t, step, onBlack(camera, 300, layer), tolerance, func(origin, direction Vec3) float64 {
				if at, cosine := onSphere(origin, direction); cosine == 0 || front.Grow(Vec3{-0.02, -0.02, -0.02}).Touches(Box{Min: at, Max: at}) {
					return cosine
				}
				return math.NaN()
			})
		}
	})
}

func TestShadingOfAVolumeIsEvenAcrossLevels(t *testing.T) {
	camera := atFocus
	camera.Orthographic, camera.Height = true, 1.2
	eachSolid(t, func(t *testing.T, _ string, step *Step) {
		for _, field := range []Field{"linear", "linearp"} {
			layer := fog(field, 2)
			layer.Shade = true
			eachRay(t, step, onBlack(camera, 90, layer), 0.7, func(origin, direction Vec3) float64 {
				from, to := chord(unitCube, origin, direction)
				return (1 - math.Exp(-2*(to-from))) * (0.3 + 0.7*math.Abs(direction.Dot(Vec3{2, 3, 0.5}.Unit())))
			})
		}
	})
}

// leafAt returns the level and the centre of the finest cell that holds a point, by a search of all the blocks.
func leafAt(name string, p Vec3) (level int, centre Vec3) {
	d := amrtest.Grid(name)
	for _, b := range d.AMR.Blocks {
		var cell [3]int
		var middle Vec3
		for axis, side := range d.AMR.Levels[b.Level].Spacing {
			if d.Grid.Dims[axis] > 1 {
				cell[axis] = int(min(max(p[axis], 0), 1-1e-15) / side)
				middle[axis] = (float64(cell[axis]) + 0.5) * side
			}
		}
		if !b.Cells.Intersect(geom.Extent{Min: cell, Max: cell}.Grow(0, 1)).Empty() {
			level, centre = b.Level, middle
		}
	}
	return level, centre
}

func TestSlicesAndSurfacesShowTheFinestLevel(t *testing.T) {
	shade := func(name string, field Field, at Vec3) float64 {
		if field == "linear" {
			_, at = leafAt(name, at)
		}
		return (amrtest.Linear(at) - 1) / 5.5
	}
	slice := func(t *testing.T, step *Step, name string, layer Layer) {
		eachRay(t, step, onBlack(atFocus, 64, layer), 0.6, func(origin, direction Vec3) float64 {
			at := origin.Add(direction.Scale(layer.Origin.Sub(origin).Dot(layer.Normal) / direction.Dot(layer.Normal)))
			if layer.Normal == (Vec3{0, 0, 1}) {
				at[2] = layer.Origin[2]
			}
			if !unitCube.Touches(Box{Min: at, Max: at}) {
				return 0
			}
			return shade(name, layer.Field, at)
		})
	}
	eachSolid(t, func(t *testing.T, name string, step *Step) {
		for _, field := range []Field{"linear", "linearp"} {
			for _, plane := range [][2]Vec3{{amrtest.Focus, {1, 2, 3}}, {amrtest.Focus, {0, 0, 1}}, {{0, 0, 0.75}, {0, 0, 1}}, {{0, 0, 1}, {0, 0, 1}}} {
				slice(t, step, name, Layer{Kind: Slice, Field: field, Colors: grey, Origin: plane[0], Normal: plane[1]})
			}
		}
		clip := Box{Min: Vec3{0, 0, 0}, Max: Vec3{amrtest.Focus[0], 1, amrtest.Focus[2]}}
		eachRay(t, step, onBlack(atFocus, 64, Layer{Kind: Surface, Field: "linear", Colors: grey, Clip: &clip}), 0.6, func(origin, direction Vec3) float64 {
			if from, to := chord(clip, origin, direction); from < to {
				return shade(name, "linear", origin.Add(direction.Scale(from+1e-9)))
			}
			return 0
		})
		// From inside, only the domain's own faces show.
		inside := Camera{Eye: amrtest.Focus, LookAt: Vec3{0, 0.2, 0.1}, Up: Vec3{0, 0, 1}, FOV: 100}
		eachRay(t, step, onBlack(inside, 64, Layer{Kind: Surface, Field: "linearp", Colors: grey}), 0.6, func(origin, direction Vec3) float64 {
			_, to := chord(unitCube, origin, direction)
			return shade(name, "linearp", origin.Add(direction.Scale(to)))
		})
	})
	flat := open(t, newRenderer(t, embedded(t, 2), "auto"), amrtest.Source(amrtest.Flat))
	for _, kind := range []Kind{Slice, Surface} {
		slice(t, flat, amrtest.Flat, Layer{Kind: kind, Field: "linear", Colors: grey, Normal: Vec3{0, 0, 1}})
	}
}

func TestThresholdBaresTheFacesOfTheLeavesThatPass(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 2), "auto"), amrtest.Source(amrtest.Nested))
	fine := Box{Min: Vec3{7.0 / 16, 6.0 / 16, 7.0 / 16}, Max: Vec3{15.0 / 16, 14.0 / 16, 15.0 / 16}}
	passes := &Threshold{Field: "level", Min: 1, Max: 9}
	eachRay(t, step, onBlack(atFocus, 64, Layer{Kind: Surface, Colors: white, Threshold: passes}), 0, func(origin, direction Vec3) float64 {
		from, to := chord(fine, origin, direction)
		return math.Ceil(to - from)
	})
	layer := fog("one", 2)
	layer.Threshold = passes
	eachRay(t, step, onBlack(atFocus, 64, layer), 0.6, func(origin, direction Vec3) float64 {
		from, to := chord(fine, origin, direction)
		return 1 - math.Exp(-2*(to-from))
	})
}

func TestContourLinesAndBoxesOfAFlatGrid(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 2), "auto"), amrtest.Source(amrtest.Flat))
	const size = 200
	above := Camera{Eye: Vec3{0.5, 0.5, 3}, LookAt: Vec3{0.5, 0.5, 0}, Up: Vec3{0, 1, 0}, Orthographic: true, Height: 1}
	band := func(distance float64) float64 {
		if pixels := distance * size; pixels < 6 {
			return 1
		} else if pixels < 8 {
			return math.NaN()
		}
		return 0
	}
	for _, field := range []Field{"r", "rp"} {
		circle := Layer{Kind: Isosurface, Field: field, Value: amrtest.Radius, Colors: white, LineWidth: 14}
		eachRay(t, step, onBlack(above, size, circle), 0, func(origin, _ Vec3) float64 {
			return band(math.Abs(math.Hypot(origin[0]-0.5, origin[1]-0.5) - amrtest.Radius))
		})
	}
	// Level 1 has four blocks, which meet at (11/16, 10/16).
	boxes := Layer{Kind: Boxes, Colors: []ColorPoint{{}, {Value: 2, RGB: [3]float64{1, 1, 1}}}, LineWidth: 14, Threshold: &Threshold{Min: 1, Max: 1}}
	eachRay(t, step, onBlack(above, size, boxes), 0.6, func(origin, _ Vec3) float64 {
		x, y := math.Abs(origin[0]-11.0/16), math.Abs(origin[1]-10.0/16)
		if min(x, y) > 0.25 {
			return math.NaN()
		}
		return band(max(min(x, y, math.Abs(x-0.25), math.Abs(y-0.25)), max(x, y)-0.25)) / 2 * (1 + 0*math.Sqrt(0.25-max(x, y)))
	})
}

func leafGallery() map[string]Scene {
	ball := Layer{Kind: Isosurface, Field: "r", Value: amrtest.Radius, ColorBy: "linear / 6", Shade: true, Threshold: &Threshold{Field: "y", Min: 0.3, Max: 1}}
	cloud := Layer{Kind: Volume, Field: "1 - r", Shade: true, Extinction: []ExtinctionPoint{{Value: 0.55}, {Value: 0.8, Sigma: 20}}}
	cut := Layer{Kind: Slice, Field: "r", Origin: amrtest.Focus, Normal: Vec3{1, 0.2, 0}}
	return map[string]Scene{
		"volume":  sceneOf(atFocus, cloud),
		"volumes": sceneOf(atFocus, cloud, Layer{Kind: Volume, Field: "rp", Shade: true, Step: 0.7}, cut),
		"ball":    sceneOf(atFocus, ball, Layer{Kind: Boxes}, Layer{Kind: Outline}),
		"cells": sceneOf(atFocus, cut, Layer{Kind: Surface, Field: "linear / 6", Shade: true, Threshold: &Threshold{Field: "r", Min: 0, Max: 0.3}},
			Layer{Kind: Isosurface, Field: "rp", Value: amrtest.Radius, Shade: true, Clip: &Box{Min: Vec3{0, 0, 0.6}, Max: Vec3{1, 1, 1}}}),
	}
}

// compareLeafGallery checks that each of some renderers draws what one executor does with the plain kernels.
func compareLeafGallery(t *testing.T, names []string, renderers map[string]*Renderer) {
	plain := newRenderer(t, embedded(t, 1), "go")
	for _, name := range names {
		want, step := map[string]*image.NRGBA{}, open(t, plain, amrtest.Source(name))
		for title, scene := range leafGallery() {
			want[title] = draw(t, step, scene)
			save(t, name+"-"+title, want[title])
		}
		for way, r := range renderers {
			step := must(r.Open(t.Context(), amrtest.Source(name)))
			for title, scene := range leafGallery() {
				if d := difference(draw(t, step, scene), want[title]); d > tolerance(scene) {
					t.Errorf("%s of the %s grid differs by %d/255 on %s", title, name, d, way)
				}
			}
			check(t, step.Close())
		}
	}
}

func TestAdaptivePictureDoesNotDependOnRanksOrBudget(t *testing.T) {
	backends := kernels.Backends()
	compareLeafGallery(t, []string{amrtest.Flat, amrtest.Nested, amrtest.Leaves}, map[string]*Renderer{
		"a tight budget": newRenderer(t, tight(t, 3), "auto"),
		"13 executors":   newRenderer(t, embedded(t, 13), string(backends[len(backends)/2])),
	})
}

func TestGPUAdaptiveGallery(t *testing.T) {
	if cudatest.Rerun(t) {
		return
	}
	names := []string{amrtest.Leaves, amrtest.Deep}
	if cudatest.Real() {
		names = append(names, amrtest.Nested, amrtest.Flat)
	}
	compareLeafGallery(t, names, map[string]*Renderer{"a GPU": newRenderer(t, embedded(t, 2), "cuda")})
	if left := must(must(cuda.ForRank(0)).Open()).InUse(); left > 0 {
		t.Errorf("%d arrays are left on the GPU", left)
	}
}

func TestStatsAndProbesSeeOnlyLeaves(t *testing.T) {
	eachSolid(t, func(t *testing.T, name string, step *Step) {
		stats := must(step.Stats(t.Context(), 0, "r"))
		if want := amrtest.Grid(name).AMR.LeafCells(); stats.Count != int64(want) || stats.Min <= 0 || stats.Max > math.Sqrt(0.75) {
			t.Errorf("%d values from %g to %g; want the %d leaves'", stats.Count, stats.Min, stats.Max, want)
		}
		for _, at := range []Vec3{amrtest.Focus, {0.01, 0.9, 0.3}, {0.75, 0.625, 0.75}, {1, 1, 1}, amrtest.Focus.Add(Vec3{0.05, 0.01, 0})} {
			level, centre := leafAt(name, at)
			for field, want := range map[string]float64{"level": float64(level), "linear": amrtest.Linear(centre), "linearp": amrtest.Linear(at)} {
				if got, inside, err := step.Probe(t.Context(), 0, field, at); err != nil || !inside || math.Abs(got-want) > 1e-5 {
					t.Errorf("%s at %v is %g (%v, %v), not %g", field, at, got, inside, err, want)
				}
			}
		}
		if _, inside, err := step.Probe(t.Context(), 0, "r", Vec3{0.5, 1.01, 0.5}); inside || err != nil {
			t.Errorf("a point outside is inside, or fails: %v", err)
		}
		layer := fog("linear", 1)
		layer.Extinction = []ExtinctionPoint{{Value: 5.5}, {Value: 6, Sigma: 1}}
		if box, found, err := step.Visible(t.Context(), layer); !found || box.Max != unitCube.Max || math.Abs(box.Min[0]-0.5) > 0.13 || math.Abs(box.Min[1]-2.0/3) > 0.13 {
			t.Errorf("what shows is in %v (%v)", box, err)
		}
	})
}

func TestPickFindsTheLeafThatShows(t *testing.T) {
	at := Vec3{0.71, 0.67, 0.75}
	above := Camera{Eye: at.Add(Vec3{0, 0, 3}), LookAt: at, Up: Vec3{0, 1, 0}, FOV: 30}
	eachSolid(t, func(t *testing.T, name string, step *Step) {
		// A slice between two cells shows the upper one, and a face the one that it belongs to.
		for side, layer := range map[float64]Layer{
			1e-9:  {Kind: Slice, Field: "linear", Origin: at, Normal: Vec3{0, 0, 1}},
			-1e-9: {Kind: Surface, Field: "linear", Threshold: &Threshold{Field: "z", Min: 0, Max: 0.75}},
			1e-4:  {Kind: Volume, Field: "z < 0.75", Extinction: []ExtinctionPoint{{}, {Value: 1, Sigma: 1e3}}, Step: 0.01},
		} {
			if layer.Kind == Volume {
				side = -math.Ln2 / 1e3
			}
			scene := sceneOf(above, layer)
			hit, found, err := step.Pick(t.Context(), scene, scene.Width/2, scene.Height/2)
			if err != nil || !found || hit.At.Sub(at).Length() > 2e-3 {
				t.Fatalf("the %s is hit at %v (%v)", layer.Kind, hit.At, err)
			}
			_, centre := leafAt(name, at.Add(Vec3{0, 0, side}))
			if value, _, err := step.ProbeHit(t.Context(), 0, "linear", hit); err != nil || math.Abs(value-amrtest.Linear(centre)) > 1e-5 {
				t.Errorf("the %s shows %g (%v), not %g", layer.Kind, value, err, amrtest.Linear(centre))
			}
		}
	})
}

func TestExecutorsReadOnlyTheBlocksThatTheyDraw(t *testing.T) {
	const executors = 4
	r, h := newRenderer(t, embedded(t, executors), "auto"), amrtest.Grid(amrtest.Leaves).AMR
	reads := func(layer Layer) (all []amrtest.Read) {
		step := open(t, r, amrtest.Source(amrtest.Leaves))
		amrtest.TakeReads()
		draw(t, step, sceneOf(atFocus, layer))
		all, layer.Colors = amrtest.TakeReads(), grey
		if draw(t, step, sceneOf(oblique, layer)); len(amrtest.TakeReads()) > 0 {
			t.Errorf("the %s is read again for other colours", layer.Kind)
		}
		return all
	}
	var each [executors]int
	for _, read := range reads(fog("r", 1)) {
		each[read.Part]++
	}
	if most := slices.Max(each[:]); each[0]+each[1]+each[2]+each[3] > len(h.Blocks)*11/10 || most > len(h.Blocks)/3 {
		t.Errorf("the executors read %v of %d blocks", each, len(h.Blocks))
	}
	for _, normal := range []Vec3{{1, 0, 0}, {1, 2, 3}} {
		for _, read := range reads(Layer{Kind: Slice, Field: "r", Origin: amrtest.Focus, Normal: normal}) {
			b := h.Blocks[read.Block]
			box := (&geom.Grid{Spacing: h.Levels[b.Level].Spacing}).Box(b.Cells)
			if off := math.Abs(box.Middle().Sub(amrtest.Focus).Dot(normal)); off > 0.501*box.Size().Dot(normal) {
				t.Errorf("a slice across %v reads %v, which it misses", normal, b)
			}
		}
	}
}

func TestAVolumeOfOtherCellsBesideAnAdaptiveOneIsRefused(t *testing.T) {
	r := newRenderer(t, start(t, promise.Config{Ranks: 1, Embedded: true, ShareRoot: true}), "auto")
	step, second := open(t, r, amrtest.Source(amrtest.Nested), amrtest.Source(amrtest.Nested), constant(t)), fog("one", 1)
	second.Source = 1
	eachRay(t, step, onBlack(atFocus, 32, fog("one", 1), second), 0.6, func(origin, direction Vec3) float64 {
		from, to := chord(unitCube, origin, direction)
		return 1 - math.Exp(-2*(to-from))
	})
	second.Source, second.Field = 2, "value"
	if err := step.Load(t.Context(), sceneOf(atFocus, fog("one", 1), second)); err == nil || !strings.Contains(err.Error(), "layer 2 is one of data with other cells") {
		t.Errorf("got %v", err)
	}
}

func TestVisibleBoundsAnIsosurfaceOnLevels(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), amrtest.Source(amrtest.Nested))
	for _, field := range []string{"(x - 0.5)^2 + (y - 0.5)^2 + (z - 0.5)^2 - 0.04", "0.04 - (x - 0.5)^2 - (y - 0.5)^2 - (z - 0.5)^2"} {
		box, found, err := step.Visible(t.Context(), Layer{Kind: Isosurface, Field: field})
		if err != nil || !found || box.Middle().Sub(Vec3{0.5, 0.5, 0.5}).Length() > 0.07 || math.Abs(box.Diagonal()-0.4*math.Sqrt(3)) > 0.15 {
			t.Errorf("the sphere of %s is in %v: %v, %v", field, box, found, err)
		}
	}
}
