package render

import (
	"context"
	"errors"
	"image"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// meshInFog returns a mesh and a grid, and a scene with the volumes of both. The mesh is resampled to that small grid.
func meshInFog(t *testing.T, field Field) ([]Source, Scene) {
	sources := []Source{meshFile(t, 0), rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}}, waves)}
	return sources, sceneOf(oblique, Layer{Kind: Volume, Field: field}, Layer{Kind: Volume, Source: 1, Field: "x/40"})
}

func TestAFrameKeepsItsPlanesWhenAnotherMovesThem(t *testing.T) {
	sources, scene := meshInFog(t, "onPoints")
	step := open(t, newRenderer(t, embedded(t, 2), "auto"), sources...)
	want, frame := draw(t, step, scene), must(step.frame(t.Context(), &scene))
	check(t, step.Move(&frame.Drawing.Volumes[0].Grid, []kd.Cut{{Axis: 0, Plane: 4}}))
	check(t, step.dealMeshes(t.Context(), &frame.Drawing, drawing{}))
	got := image.NewNRGBA(want.Rect)
	if check(t, step.drawBands(t.Context(), frame, got)); difference(got, want) > 1 {
		t.Errorf("the picture differs by %d/255", difference(got, want))
	}
}

func TestAMeshThatIsDealtAgainLeavesNoSamplesBehind(t *testing.T) {
	rt := embedded(t, 2)
	sources, scene := meshInFog(t, "onPoints + 0")
	step := open(t, newRenderer(t, rt, "auto"), sources...)
	needs := func() int64 { return total(t, rt, func(u promise.Usage) int64 { return int64(u.Needs) }) }
	draw(t, step, scene)
	first := needs()
	for range 3 {
		scene.Layers[0].Field += " + 0"
		draw(t, step, scene)
	}
	testenv.Await(t, "the executors to hold no more than at first", func() bool { return needs() <= first })
}

func TestFramesPicksStatsAndMovesCanOverlap(t *testing.T) {
	sources, fog := meshInFog(t, "onPoints")
	scenes := []Scene{
		fog,
		sceneOf(oblique, Layer{Kind: Slice, Field: "onPoints", Origin: Vec3{10, 10, 10}, Normal: Vec3{1, 0.2, 0}}),
		sceneOf(oblique, Layer{Kind: Isosurface, Field: "onCells", Value: 0.5, Shade: true}),
		sceneOf(oblique, Layer{Kind: Particles, Field: "onPoints", Radius: 1}, Layer{Kind: Isosurface, Source: 1, Field: "value", Value: 0.5}),
	}
	alone := open(t, newRenderer(t, embedded(t, 1), "auto"), sources...)
	grid := must(alone.frame(t.Context(), &fog)).Drawing.Volumes[0].Grid
	for _, rt := range []*promise.Runtime{embedded(t, 3), tight(t, 3)} {
		step := open(t, newRenderer(t, rt, "auto"), sources...)
		var users sync.WaitGroup
		for i, scene := range scenes {
			want, stats := draw(t, alone, scene), must(alone.Stats(t.Context(), 0, scene.Layers[0].Field))
			users.Go(func() {
				got := image.NewNRGBA(want.Rect)
				for turn := range 4 {
					soon, cancel := context.WithTimeout(t.Context(), time.Duration(i+turn)*time.Millisecond)
					if _, _, err := step.Pick(soon, scene, 40, 30); err != nil && !errors.Is(err, context.DeadlineExceeded) {
						t.Errorf("a pick in scene %d gave %v", i, err)
					}
					cancel()
					if err := step.Render(t.Context(), scene, got); err != nil || difference(got, want) > tolerance(scene) {
						t.Errorf("scene %d differs by %d/255, with error %v", i, difference(got, want), err)
					}
					if again, err := step.Stats(t.Context(), 0, scene.Layers[0].Field); err != nil || !reflect.DeepEqual(again, stats) {
						t.Errorf("the statistics of scene %d differ, with error %v", i, err)
					}
					if i > 0 && turn == i {
						if err := step.Move(&grid, []kd.Cut{{Axis: 0, Plane: int32(4 * i)}, {Axis: 1, Plane: 9}}); err != nil {
							t.Error(err)
						}
					}
				}
			})
		}
		users.Wait()
	}
}
