package surface

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// Verify draws a few tiny scenes, which between them use each of a back end's
// loops, and reports any difference from the plain back end's pictures.
func Verify(backend kernels.Backend) error {
	if backend == kernels.Go {
		return nil
	}
	ctx := context.Background()
	for _, trial := range trials {
		layer, err := trial.build(ctx)
		if err != nil {
			return err
		}
		for _, camera := range trialCameras {
			view, err := kernels.NewView(camera, 15, 10)
			if err != nil {
				return err
			}
			if same, err := drawsAlike(ctx, backend, &view, layer); err != nil {
				return err
			} else if !same {
				return fmt.Errorf("the %s back end draws its trial %s wrongly on this processor", backend, trial.name)
			}
		}
	}
	return nil
}

func drawsAlike(ctx context.Context, backend kernels.Backend, view *kernels.View, layer Layer) (bool, error) {
	var pictures [2]Target
	for i, b := range []kernels.Backend{kernels.Go, backend} {
		area := view.Rect().Area()
		pictures[i] = Target{view.Rect(), make([]float32, area), make([]uint32, area), make([]uint32, area)}
		if err := Draw(ctx, b, view, 1, pictures[i], layer); err != nil {
			return false, err
		}
	}
	want, got := &pictures[0], &pictures[1]
	return slices.Equal(want.Depth, got.Depth) && slices.Equal(want.Color, got.Color) && slices.Equal(want.ID, got.ID), nil
}

// trialCameras look from afar, and from among the shapes.
var trialCameras = []kernels.Camera{
	{Eye: geom.Vec{11, 9, 8}, LookAt: geom.Vec{2, 2, 2}, Up: geom.Vec{0, 0, 1}, FOV: 18},
	{Eye: geom.Vec{1, 1.5, 2.2}, LookAt: geom.Vec{3, 4, 3}, Up: geom.Vec{0, 0, 1}, Orthographic: true, Height: 4},
}

var trials = []struct {
	name  string
	build func(context.Context) (Layer, error)
}{
	{"spheres", trialSpheres},
	{"tubes", trialTubes},
	{"triangles", trialTriangles},
	{"isosurface", onTrialGrid(func(ctx context.Context, s Source) (Layer, error) { return NewIsosurface(ctx, s, 0.75, trialStyle, 1) })},
	{"outer faces", onTrialGrid(func(ctx context.Context, s Source) (Layer, error) { return NewBoundary(ctx, s, trialStyle, 1) })},
	{"slice", onTrialGrid(func(_ context.Context, s Source) (Layer, error) {
		return NewSlice(s, geom.Vec{2, 2.5, 2}, geom.Vec{0, 1, 0}, trialStyle)
	})},
}

var trialStyle = Style{
	Layer: 3, Light: Light{Diffuse: 0.7, Specular: 0.2},
	Colors: []volume.ColorPoint{{Value: 0.1, B: 1}, {Value: 0.5, R: 1, G: 1, B: 0.5}, {Value: 0.9, R: 1}},
}

// scatter returns the nth of a sequence that is spread evenly from 0 to 1.
func scatter(n int) float32 { return float32(math.Mod(float64(n*n)*math.Phi, 1)) }

func scatterPoint(n int) mesh.Point {
	return mesh.Point{4 * scatter(3*n), 4 * scatter(3*n+1), 4 * scatter(3*n+2)}
}

func trialSpheres(ctx context.Context) (Layer, error) {
	var p Particles
	for i := range 70 {
		at := scatterPoint(i)
		p.XYZ, p.Values = append(p.XYZ, at[:]...), append(p.Values, scatter(i))
		p.Radii = append(p.Radii, 0.1+scatter(i+7)*scatter(i+9))
	}
	return NewSpheres(ctx, p, trialStyle, 1)
}

func trialTubes(ctx context.Context) (Layer, error) {
	all := make([]mesh.Tube, 20)
	for i := range all {
		all[i].Segment = mesh.Segment{At: [2]mesh.Point{scatterPoint(i), scatterPoint(i + i%4)}, Value: [2]float32{scatter(i), scatter(i + 1)}, ID: uint32(i)}
		all[i].Radius = 0.1 + scatter(i+7)/4
	}
	return NewTubes(ctx, all, false, trialStyle, 1)
}

func trialTriangles(ctx context.Context) (Layer, error) {
	g := mesh.Geometry{Triangles: make([]mesh.Triangle, 20)}
	for i := range g.Triangles {
		t := &g.Triangles[i]
		t.ID = uint32(i)
		for corner := range 3 {
			t.At[corner], t.Normal[corner], t.Value[corner] = scatterPoint(3*i+corner), scatterPoint(i+corner), scatter(i+corner)
		}
	}
	return NewGeometry(ctx, g, trialStyle, 1)
}

// onTrialGrid builds a layer of a small grid, some of whose values are exactly those of the isosurface.
func onTrialGrid(build func(context.Context, Source) (Layer, error)) func(context.Context) (Layer, error) {
	return func(ctx context.Context) (Layer, error) {
		grid := geom.Grid{Dims: [3]int{5, 5, 5}, Spacing: geom.Vec{1, 1, 1}}
		all := geom.Extent{Max: grid.Cells()}
		values := make([]float32, grid.Stored(all).Count())
		for i := range values {
			values[i] = float32(int(16*scatter(i))) / 16
		}
		block, err := kernels.NewBlock(ctx, grid, all, kernels.SamplesOf(values), 1)
		if err != nil {
			return nil, err
		}
		return build(ctx, Source{Block: block})
	}
}
