package gpu

import (
	"context"
	"errors"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
)

// Surface is an opaque layer, made ready for many frames.
type Surface struct {
	layer  surface.Layer
	tables any
}

// NewSurface prepares a layer, whether or not it has a kernel.
func NewSurface(ctx context.Context, layer surface.Layer, threads int) (Surface, error) {
	tables, err := surface.Tables(ctx, layer, threads)
	return Surface{layer, tables}, err
}

// Draw returns the pass that adds a layer to a tile of [Hits], as [surface.Draw] would.
// A layer without a kernel, or a light that is not at the eye, gives [errors.ErrUnsupported].
func (k *Kernels) Draw(memory Memory, s Surface, view *kernels.View) (Pass, error) {
	if view.Light != [3]float64{} {
		return nil, errors.ErrUnsupported
	}
	l, cover := &loader{memory: memory}, s.layer.Cover(view)
	switch f := s.tables.(type) {
	case *surface.IsosurfaceTables:
		if len(f.Levels) <= maxLevels {
			p := l.isosurface(f, view)
			return newPass(k.isosurface, p, &p.target, cover), l.err
		}
	case *surface.SliceTables:
		p := &sliceParams{camera: cameraOf(view), palette: l.palette(&f.Palette), source: l.source(&f.Source), origin: f.Origin, normal: f.Normal, axes: f.Axes}
		p.hidden = laidOut(f.Block, values{load(l, f.Block.Hidden), int32(kernels.Uint8)})
		if f.ColorBy == nil {
			p.source.colors = l.samples(f.Block)
		}
		return newPass(k.slice, p, &p.target, cover), l.err
	case *surface.SphereTables:
		if f.Depth <= maxTreeDepth {
			p := &spheresParams{camera: cameraOf(view), palette: l.palette(&f.Palette), spheres: load(l, f.Spheres), nodes: load(l, f.Nodes)}
			return newPass(k.spheres, p, &p.target, cover), l.err
		}
	}
	return nil, errors.ErrUnsupported
}

func cameraOf(v *kernels.View) camera {
	return camera{
		eye: v.Eye, right: v.Right, up: v.Up, forward: v.Forward, perspective: !v.Orthographic,
		pixel: v.PixelSize, middleX: float64(v.Width-1) / 2, middleY: float64(v.Height-1) / 2,
	}
}

func (l *loader) palette(p *surface.PaletteTables) palette {
	return palette{
		stops: load(l, p.Stops), start: load(l, p.Start), perStep: p.PerStep, last: int32(len(p.Stops) - 1),
		diffuse: p.Diffuse, specular: p.Specular, layer: p.Layer, log: p.Log,
	}
}

func (l *loader) samples(b *kernels.Block) samples {
	if b == nil {
		return samples{}
	}
	return laidOut(b, l.values(b.Values))
}

// laidOut describes an array that has an entry for each of a block's samples.
func laidOut(b *kernels.Block, array values) samples {
	size := b.Stored.Dims()
	return samples{array, int64(b.Offset(0, 0, 0)), int64(size[0]), int64(size[0] * size[1]), b.CellData}
}

func (l *loader) source(s *surface.Source) source {
	loaded, grid := source{colors: l.samples(s.ColorBy)}, &s.Block.Grid
	if t := s.Threshold; t != nil {
		loaded.tested, loaded.least, loaded.greatest = l.samples(t.Block), float32(t.Min), float32(t.Max)
	}
	for i := range loaded.axes {
		loaded.axes[i] = gridAxis{first: grid.Plane(i, 0), spacing: grid.Spacing[i], points: int32(grid.Dims[i])}
		if !grid.Uniform(i) {
			loaded.axes[i].coords = load(l, grid.Coordinates[i])
		}
	}
	return loaded
}

func (l *loader) isosurface(f *surface.IsosurfaceTables, view *kernels.View) *isosurfaceParams {
	p := &isosurfaceParams{
		camera: cameraOf(view), palette: l.palette(&f.Palette), source: l.source(&f.Source),
		value: f.Value, color: f.Color, testsItself: f.Threshold != nil && f.Threshold.Block == f.Block, levelCount: int32(len(f.Levels)),
	}
	for i, a := range f.Axes {
		p.axes[i] = latticeAxis{
			at: load(l, a.At), planes: load(l, a.Planes), perSpan: ptr[float64](load(l, a.PerSpan)), offsets: ptr[int64](load(l, a.Offsets)),
			first: int32(a.First), cells: int32(a.Owned), whole: int32(a.Whole),
		}
	}
	for i, bricks := range f.Levels {
		p.levels[i] = level{load(l, bricks.Masks), [2]int32{int32(bricks.Dims[0]), int32(bricks.Dims[1])}}
	}
	p.values = l.values(f.Block.Values)
	return p
}
