package gpu

import (
	"context"
	"math/rand/v2"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/internal/trial"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// This file has the start-up check's trials of surfaces, their sheets and their shade. All lie about [0, 10]³.

func trialStyle(top float64) surface.Style {
	return surface.Style{Layer: 1, Colors: trialColors(top), Light: surface.Light{Diffuse: 0.7, Specular: 0.2}, LineWidth: 1.5, LitLines: true}
}

var trialLight = geom.Vec{-1, -2, -3}.Unit()

func (c *comparison) trialSurfaces(of string, view *kernels.View, points, cells *kernels.Block) {
	ctx, top := context.Background(), trial.Scale(points.Values.Type)
	style, from := trialStyle(top), surface.Source{Block: points}
	c.surfaces("an isosurface"+of, view, c.layer(surface.NewIsosurface(ctx, surface.Source{Block: points, ColorBy: cells}, 0.6*top, style, 1)))
	c.surfaces("a slice"+of, view, c.layer(surface.NewSlice(from, geom.Vec{5, 5, 5}, geom.Vec{1, 0.3, 0.2}, style)))
	c.surfaces("the outer faces"+of, view, c.layer(surface.NewBoundary(ctx, from, style, 1)))
}

// trialShapeLayers returns a layer of each surface.ShapeKind.
func (c *comparison) trialShapeLayers(random *rand.Rand) []surface.Layer {
	ctx, style := context.Background(), trialStyle(1)
	point := func() mesh.Point {
		return mesh.Point{10 * random.Float32(), 10 * random.Float32(), 10 * random.Float32()}
	}
	particles := surface.Particles{Radius: 1.1}
	var tubes []mesh.Tube
	var triangles, lines mesh.Geometry
	for id := range uint32(12) {
		center, value := point(), random.Float32()
		line := mesh.Segment{At: [2]mesh.Point{point(), point()}, Value: [2]float32{value, 0.5}, ID: id}
		particles.XYZ, particles.Values = append(particles.XYZ, center[:]...), append(particles.Values, value)
		tubes, lines.Segments = append(tubes, mesh.Tube{Segment: line, Radius: 0.6}), append(lines.Segments, line)
		triangles.Triangles = append(triangles.Triangles, mesh.Triangle{
			At: [3]mesh.Point{point(), point(), point()}, Normal: [3]mesh.Point{point(), point(), point()}, Value: [3]float32{value, 0, 1}, ID: id,
		})
	}
	return []surface.Layer{
		c.layer(surface.NewSpheres(ctx, particles, style, 1)), c.layer(surface.NewTubes(ctx, tubes, false, style, 1)),
		c.layer(surface.NewGeometry(ctx, triangles, style, 1)), c.layer(surface.NewGeometry(ctx, lines, style, 1)),
	}
}

func (c *comparison) trialShapes(view kernels.View, random *rand.Rand) {
	view.Light = trialLight
	for kind, layer := range c.trialShapeLayers(random) {
		c.surfaces([...]string{"some spheres", "some tubes", "some triangles", "some lines"}[kind], &view, layer)
	}
}

func (c *comparison) trialSheets(view kernels.View, random *rand.Rand) {
	view.Width = 2*runLength - 3
	c.translucent("some translucent shapes", &view, sheets.Opacities{1: 0.4}, trialDepths(view.Rect()), c.trialShapeLayers(random)...)
}

// trialVeiled marches a grid, and two bricks with one layer and with two, among translucent shapes.
func (c *comparison) trialVeiled(view *kernels.View, random *rand.Rand, grid geom.Grid) {
	among := surroundings{sheets: c.sheetsByGo(view, sheets.Opacities{1: 0.4}, kernels.Depths{}, c.trialShapeLayers(random))}
	front := c.trialBlock(grid, dataset.Float32)
	grid.Origin[0] -= 10
	back := c.trialBlock(grid, dataset.Float32)
	order := func(*kernels.View) []int { return []int{1, 0} }
	c.volumes("a volume among sheets", trialVolumes(true, front), view, among)
	c.bricks("two bricks", [][]volume.Layer{trialVolumes(true, back), trialVolumes(true, front)}, order, view, among)
	c.bricks("two bricks of two volumes", [][]volume.Layer{trialVolumes(false, back, back), trialVolumes(false, front, front)}, order, view, among)
}

func (c *comparison) trialShade(view kernels.View, random *rand.Rand) {
	view.Light = trialLight
	s, layers := shade.Scene{View: view, Lit: [256]bool{1: true}}, c.trialShapeLayers(random)
	s.Surroundings.View = shade.SurroundingsView(&view)
	s.Shadows.View, _ = shade.ShadowView(&view, geom.Box{Max: geom.Vec{10, 10, 10}}, 24)
	if c.err == nil {
		c.shaded("the shade", &s, view.Rect(), func(v *kernels.View) composite.Planes { return c.drawnByGo(v, layers) })
	}
}
