package gpu

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/kernels/surface"
)

// layerMaker returns some random layers in the box of a grid.
type layerMaker func(scenes, geom.Grid) []surface.Layer

func (s scenes) litView(g *geom.Grid) kernels.View {
	view := s.view(g)
	view.Light, view.UnlitShift, view.NoLines = pick(s, geom.Vec{}, s.direction()), pick[uint8](s, 0, 0, 3, 254), s.oneIn(20)
	return view
}

func matchGo(t *testing.T, seeds int, layers layerMaker) {
	eachSeed(t, seeds, func(c *comparison, s scenes) {
		grid := s.grid()
		view := s.litView(&grid)
		c.surfaces("the layers", &view, layers(s, grid)...)
	})
}

func TestGPUIsosurfacesMatchGo(t *testing.T) { matchGo(t, 300, scenes.isosurfaces) }
func TestGPUOuterFacesMatchGo(t *testing.T)  { matchGo(t, 150, scenes.outerFaces) }
func TestGPUSlicesMatchGo(t *testing.T)      { matchGo(t, 200, scenes.slices) }
func TestGPUSpheresMatchGo(t *testing.T)     { matchGo(t, 100, scenes.spheres) }
func TestGPUTubesMatchGo(t *testing.T)       { matchGo(t, 60, scenes.tubes) }
func TestGPUTrianglesMatchGo(t *testing.T)   { matchGo(t, 100, scenes.triangles) }
func TestGPULinesMatchGo(t *testing.T)       { matchGo(t, 60, scenes.lines) }

// Rays find their way in float32, which must lose no cell or shape where it is too coarse to tell them apart.
func TestGPUSurfacesMatchGoAtAnyScale(t *testing.T) {
	eachSeed(t, 100, func(c *comparison, s scenes) {
		grid := s.grid()
		layers, scale, offset := scenes.anyLayers, 1.0, pick(s, 0, 3e4)
		if s.oneIn(2) { // shapes have sizes of their own, and places in float32
			layers, scale, offset = pick(s, scenes.isosurfaces, scenes.outerFaces, scenes.slices), pick(s, 1e-25, 1, 1e25), pick(s, 0, 1e9)
		}
		for axis := range 3 {
			grid.Dims[axis], grid.Coordinates[axis] = max(grid.Dims[axis], 2), nil
			grid.Origin[axis], grid.Spacing[axis] = scale*(grid.Origin[axis]+offset), scale*grid.Spacing[axis]
		}
		view := s.litView(&grid)
		if back := pick(s, 0, 1e5); back > 0 { // through a long lens
			if view.Eye = view.Eye.Sub(view.Forward.Scale(back * grid.Bounds().Diagonal())); !view.Orthographic {
				view.PixelSize = 0.5 / back / float64(view.Height)
			}
		}
		c.surfaces("the layers", &view, layers(s, grid)...)
	})
}

func TestGPUContourLinesMatchGo(t *testing.T) {
	eachSeed(t, 40, func(c *comparison, s scenes) {
		grid, flat := s.grid(), s.IntN(3)
		grid.Dims[flat], grid.Coordinates[flat] = 1, nil
		view := s.litView(&grid)
		c.surfaces("the contour lines", &view, s.isosurfaces(grid)...)
	})
}

func (s scenes) anyLayers(g geom.Grid) []surface.Layer {
	return pick[layerMaker](s, scenes.isosurfaces, scenes.outerFaces, scenes.slices, scenes.spheres, scenes.tubes, scenes.triangles, scenes.lines)(s, g)
}

func TestGPUSheetsMatchGo(t *testing.T) {
	eachSeed(t, 40, func(c *comparison, s scenes) {
		grid := s.grid()
		view := s.litView(&grid)
		view.UnlitShift = 0
		var far kernels.Depths
		if s.oneIn(2) {
			far = kernels.Depths{Rect: view.Rect(), Z: c.drawnByGo(&view, s.slices(grid)).Depth}
		}
		c.sheets.perPixel.Store(0) // so that the pile has to grow
		c.translucent("the sheets", &view, s.opacities(), far, slices.Concat(s.anyLayers(grid), s.anyLayers(grid))...)
	})
}

func (s scenes) opacities() sheets.Opacities {
	return sheets.Opacities{pick[float32](s, 0.02, 0.3), pick[float32](s, 0.3, 0.7), pick[float32](s, 0.5, 0.999)}
}

func TestGPUShadeMatchesGo(t *testing.T) {
	eachSeed(t, 40, func(c *comparison, s scenes) {
		grid := s.grid()
		scene := shade.Scene{View: s.view(&grid), Lit: [256]bool{true, true, s.oneIn(2)}}
		view, layers := &scene.View, slices.Concat(s.spheres(grid), s.slices(grid))
		if view.Light = s.direction(); !s.oneIn(4) {
			scene.Surroundings.View = shade.SurroundingsView(view)
		}
		if shadows, found := shade.ShadowView(view, grid.Bounds(), 48); found && !s.oneIn(4) {
			scene.Shadows.View = shadows
		}
		rows := view.Rect()
		rows.Y0, rows.Y1 = pick(s, 0, 3), rows.Y1-pick(s, 0, 2)
		c.shaded("the shade", &scene, rows, func(v *kernels.View) composite.Planes { return c.drawnByGo(v, layers) })
	})
}

func (s scenes) isosurfaces(g geom.Grid) []surface.Layer {
	source := s.source(g)
	return []surface.Layer{
		must(surface.NewIsosurface(context.Background(), source, s.top*pick(s, 0.5, 0.25, s.Float64()), s.lineStyle(), 1)),
		must(surface.NewIsosurface(context.Background(), source, s.top/2, s.lineStyle(), 1)),
	}
}

func (s scenes) outerFaces(g geom.Grid) []surface.Layer {
	return []surface.Layer{must(surface.NewBoundary(context.Background(), s.source(g), s.style(), 1))}
}

// slices has a plain one, and one of many blocks or the surface of half of the grid.
func (s scenes) slices(g geom.Grid) []surface.Layer {
	normal := func() geom.Vec { return pick(s, geom.Vec{0, 0, 1}, geom.Vec{-1, 0, 0}, s.direction()) }
	source := s.source(g)
	layers := []surface.Layer{must(surface.NewSlice(source, s.within(&g), normal(), s.style()))}
	if s.oneIn(2) {
		return append(layers, must(surface.NewHalved(source, s.within(&g), s.direction(), s.style())))
	}
	var pieces []surface.Sliced
	for from, cells := 0, g.Cells(); from < cells[0]; from += 3 {
		owned := geom.Extent{Min: [3]int{from}, Max: [3]int{min(from+3, cells[0]), cells[1], cells[2]}}
		pieces = append(pieces, surface.Sliced{Source: surface.Source{Block: s.block(g, owned), Clip: source.Clip}, FirstID: s.Uint32()})
	}
	return append(layers, must(surface.NewSlices(pieces, s.within(&g), normal(), s.style())))
}

func narrowed(p geom.Vec) mesh.Point { return mesh.Point{float32(p[0]), float32(p[1]), float32(p[2])} }

func (s scenes) value() float32 {
	return float32(s.top * pick(s, 0.5, s.Float64(), s.Float64(), s.Float64(), pick(s, 0.1, 0.2, 0.3, math.NaN())))
}

func (s scenes) lineStyle() surface.Style {
	style := s.style()
	style.LineWidth, style.LitLines = pick(s, 1, 1.7, 4), s.oneIn(2)
	return style
}

// patches returns a few layers, some with periodic images.
func (s scenes) patches(g geom.Grid, patch func(count int) (surface.Layer, error)) (layers []surface.Layer) {
	for range pick(s, 1, 1, 5) {
		var images surface.Images
		if size := g.Bounds().Size(); s.oneIn(4) {
			images = surface.Images{Counts: [3]int{2, 1, 3}, Edges: [3]geom.Vec{{size[0], 1, 0}, {}, {0, 0, -size[2]}}}
		}
		layers = append(layers, must(images.Repeat(patch(pick(s, 0, 1, 5, 50, 50, 400)))))
	}
	return layers
}

func (s scenes) spheres(g geom.Grid) []surface.Layer {
	return s.patches(g, func(count int) (surface.Layer, error) {
		first := s.Uint32() / 2
		p := surface.Particles{ID: func(i uint32) uint32 { return first + i }, Clip: s.clip(&g)}
		for range count {
			center := narrowed(s.within(&g))
			p.XYZ, p.Radii, p.Values = append(p.XYZ, center[:]...), append(p.Radii, pick[float32](s, 0.01, 0.5, 1, 4)), append(p.Values, s.value())
		}
		return surface.NewSpheres(context.Background(), p, s.style(), 1)
	})
}

// near returns a place that is at another, along an axis from it, close by, or anywhere.
func (s scenes) near(g *geom.Grid, p geom.Vec) mesh.Point {
	along := p
	along[s.IntN(3)] += 3
	return narrowed(pick(s, pick(s, p, s.within(g)), along, p.Add(s.direction().Scale(2)), p.Add(s.direction().Scale(5))))
}

func (s scenes) segment(g *geom.Grid) mesh.Segment {
	p := s.within(g)
	return mesh.Segment{At: [2]mesh.Point{narrowed(p), s.near(g, p)}, Value: [2]float32{s.value(), s.value()}, ID: s.Uint32N(20)}
}

func (s scenes) tubes(g geom.Grid) []surface.Layer {
	return s.patches(g, func(count int) (surface.Layer, error) {
		tubes := make([]mesh.Tube, count)
		for i := range tubes {
			tubes[i] = mesh.Tube{Segment: s.segment(&g), Radius: pick[float32](s, 0.05, 0.5, 2)}
		}
		return surface.NewTubes(context.Background(), tubes, s.oneIn(2), s.style(), 1)
	})
}

func (s scenes) lines(g geom.Grid) []surface.Layer {
	return s.patches(g, func(count int) (surface.Layer, error) {
		lines := make([]mesh.Segment, count)
		for i := range lines {
			lines[i] = s.segment(&g)
		}
		return surface.NewGeometry(context.Background(), mesh.Geometry{Segments: lines}, s.lineStyle(), 1)
	})
}

// triangles come in pairs with a common edge. Many lie in the grid's planes, and so are seen edge on.
func (s scenes) triangles(g geom.Grid) []surface.Layer {
	return s.patches(g, func(count int) (surface.Layer, error) {
		triangles := make([]mesh.Triangle, 2*count)
		for i := range triangles {
			t, p := &triangles[i], s.within(&g)
			if t.ID, t.At = s.Uint32N(20), [3]mesh.Point{narrowed(p), s.near(&g, p), s.near(&g, p)}; i%2 == 1 {
				t.At = [3]mesh.Point{triangles[i-1].At[1], triangles[i-1].At[0], s.near(&g, triangles[i-1].At[0].Vec())}
			}
			for corner := range 3 {
				t.Normal[corner], t.Value[corner] = narrowed(s.direction()), s.value()
			}
		}
		return surface.NewGeometry(context.Background(), mesh.Geometry{Triangles: triangles}, s.style(), 1)
	})
}
