package gpu

import (
	"cmp"
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
)

// This file loads the layers that are drawn straight from a grid's samples.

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

// source takes the block that gives the colors, which may be nil.
func (l *loader) source(s *surface.Source, colors *kernels.Block) source {
	loaded, grid := source{colors: l.samples(colors)}, &s.Block.Grid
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

func linkSlices(pieces []surface.SlicePiece) *linked[slicePiece] {
	shared := [][]byte{pieces[0].Block.Shared}
	if t := pieces[0].Threshold; t != nil {
		shared = append(shared, t.Block.Shared)
	}
	return newLinked(shared, func(l *loader) []slicePiece {
		table := make([]slicePiece, len(pieces))
		for i := range pieces {
			f := &pieces[i]
			table[i] = slicePiece{
				source: l.source(&f.Source, cmp.Or(f.ColorBy, f.Block)), hidden: laidOut(f.Block, values{load(l, f.Block.Hidden), int32(kernels.Uint8)}),
				origin: f.Origin, normal: f.Normal, axes: f.Axes, firstID: f.FirstID, halved: f.Halved,
			}
		}
		return table
	})
}

func (l *loader) slices(f *surface.SliceTables, pieces *linked[slicePiece]) *sliceParams {
	return &sliceParams{palette: l.palette(&f.Palette), tree: l.tree(&f.Tree), pieces: pieces.load(l), halfOrigin: f.HalfOrigin, halfNormal: f.HalfNormal}
}

// roughPlanes is the planes between a block's cells in single precision, as a cellTree has them.
type roughPlanes struct {
	corner  geom.Vec
	perUnit float64
	planes  [3][]float32
}

func roughen(f *surface.CellTables) (r roughPlanes) {
	var largest float64
	for i, a := range f.Axes {
		r.corner[i], largest = a.Planes[0], max(largest, a.Planes[a.Owned]-a.Planes[0])
	}
	if r.perUnit = 1 / largest; math.IsInf(r.perUnit, 0) {
		r.perUnit = 1
	}
	for i, a := range f.Axes {
		for _, plane := range a.Planes {
			r.planes[i] = append(r.planes[i], float32((plane-r.corner[i])*r.perUnit))
		}
	}
	return r
}

func (l *loader) cells(f *surface.CellTables, rough *roughPlanes) (tree cellTree, axes [3]latticeAxis) {
	if len(f.Levels) > maxLevels {
		l.err = cmp.Or(l.err, errTooDeep)
		return tree, axes
	}
	tree = cellTree{corner: rough.corner, perUnit: rough.perUnit, levelCount: int32(len(f.Levels))}
	for i, a := range f.Axes {
		tree.planes[i], tree.roughPlanes[i] = load(l, a.Planes), load(l, rough.planes[i])
		tree.size[i], tree.cells[i] = rough.planes[i][a.Owned], uint32(a.Owned)
		axes[i] = latticeAxis{at: load(l, a.At), first: int32(a.First), whole: int32(a.Whole)}
	}
	for i, bricks := range f.Levels {
		tree.levels[i] = level{load(l, bricks.Masks), [2]int32{int32(bricks.Dims[0]), int32(bricks.Dims[1])}}
	}
	return tree, axes
}

func (l *loader) isosurface(f *surface.IsosurfaceTables, rough *roughPlanes) *isosurfaceParams {
	p := &isosurfaceParams{palette: l.palette(&f.Palette), value: f.Value, color: f.Color, testsItself: f.Threshold != nil && f.Threshold.Block == f.Block}
	p.tree, p.axes = l.cells(&f.CellTables, rough)
	for i := range p.axes {
		p.axes[i].perSpan, p.axes[i].offsets = ptr[float64](load(l, f.PerSpan[i])), ptr[int64](load(l, f.Axes[i].Offsets))
	}
	p.source, p.values = l.source(&f.Source, f.ColorBy), l.values(f.Block.Values)
	return p
}

func (l *loader) boundary(f *surface.BoundaryTables, rough *roughPlanes) *boundaryParams {
	p := &boundaryParams{palette: l.palette(&f.Palette), bare: ptr[uint64](load(l, f.Bare)), bareAt: load(l, f.BareAt)}
	p.tree, p.axes = l.cells(&f.CellTables, rough)
	for i, points := range f.Block.Dims {
		p.flat[i] = points == 1
	}
	p.colors = l.samples(cmp.Or(f.ColorBy, f.Block))
	return p
}
