package surface

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// A back end outside this package copies the next five as they lie in memory.

// RGB is a colour.
type RGB = rgb

// Stop is a point of a palette.
type Stop = stop

// Sphere is a particle.
type Sphere struct {
	centre mesh.Point
	radius float32
	color  [3]uint8
	id     uint32
}

// Node is a box of a tree.
type Node = node

// SliceAxis is what a block draws of a plane, along one axis.
type SliceAxis = sliceAxis

// PaletteTables is a [Style] as numbers.
type PaletteTables struct {
	Stops             []Stop
	Start             []int32
	PerStep           float64
	Log               bool
	Diffuse, Specular float32
	Layer             uint32
}

// IsosurfaceTables is an isosurface of a grid with three dimensions.
type IsosurfaceTables struct {
	Source
	Palette PaletteTables
	Value   float64
	Color   RGB
	Axes    [3]AxisTables
	Levels  []Level // from the cells up
}

// AxisTables is an isosurface's lattice along one axis.
type AxisTables struct {
	First, Owned, Whole int
	At, Planes          []float64
	Offsets             []int
	PerSpan             [][2]float64
}

// Level is one level of an isosurface's tree of bits.
type Level struct {
	Dims  [3]int
	Masks []uint64
}

// SliceTables is a slice of a grid.
type SliceTables struct {
	Source
	Palette        PaletteTables
	Origin, Normal geom.Vec
	Axes           [3]SliceAxis
}

// SphereTables is spheres in a tree with small leaves, which suits one ray at a time.
type SphereTables struct {
	Palette PaletteTables
	Spheres []Sphere
	Nodes   []Node
	Depth   int // the most nodes above a leaf
}

// Tables returns a layer as a *[IsosurfaceTables], *[SliceTables] or *[SphereTables], for a back end outside this
// package, or else nil. Members mean what their namesakes in the layer do, and must not be changed.
func Tables(ctx context.Context, layer Layer, threads int) (any, error) {
	switch l := layer.(type) {
	case *isosurface:
		return l.tables(), nil
	case *slice:
		return &SliceTables{l.Source, l.palette.tables(), l.origin, l.normal, l.axes}, nil
	case *spheres:
		return l.tables(ctx, threads)
	}
	return nil, nil
}

func (p *palette) tables() PaletteTables {
	return PaletteTables{p.stops, p.start, p.perStep, p.log, p.diffuse, p.specular, p.layer}
}

func (l *isosurface) tables() *IsosurfaceTables {
	f, lattice := &IsosurfaceTables{Source: l.Source, Palette: l.palette.tables(), Value: l.value, Color: l.color}, l.lattice
	for i := range f.Axes {
		f.Axes[i] = AxisTables{lattice.first[i], lattice.owned[i], lattice.whole[i], lattice.at[i], l.planes[i], lattice.offset[i], l.perSpan[i]}
	}
	for _, level := range l.levels {
		f.Levels = append(f.Levels, Level{level.dims, level.dense()})
	}
	return f
}

func (l *spheres) tables(ctx context.Context, threads int) (*SphereTables, error) {
	const leafSize = 4
	var shown []Sphere
	for i, centre := range l.tree.shapes {
		if t := l.tintOf(i); t[3] != 0 {
			shown = append(shown, Sphere{centre, l.radius(i), [3]uint8(t[:]), l.id(i)})
		}
	}
	fine, err := newTree(ctx, shown, func(s *Sphere) bounds { return bounds{s.centre, s.centre}.grown(s.radius) }, leafSize, threads)
	return &SphereTables{l.palette.tables(), fine.shapes, fine.nodes, fine.depth()}, err
}

func (t *tree[S]) depth() int {
	depths := make([]int32, len(t.nodes)+1)
	for i, n := range t.nodes {
		if n.count == 0 {
			depths[i+1], depths[n.first] = depths[i]+1, depths[i]+1
		}
	}
	return int(slices.Max(depths))
}
