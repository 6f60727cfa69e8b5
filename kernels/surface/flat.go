package surface

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
)

// A back end outside this package copies the next five as they lie in memory.

// RGB is a colour.
type RGB = rgb

// Stop is a point of a palette.
type Stop = stop

// Sphere is a particle.
type Sphere = sphere

// Node is a box of a tree.
type Node = node

// SliceAxis is what a block draws of a plane, along one axis.
type SliceAxis = sliceAxis

// FlatPalette is a [Style] as numbers.
type FlatPalette struct {
	Stops             []Stop
	Start             []int32
	PerStep           float64
	Log               bool
	Diffuse, Specular float32
	Layer             uint32
}

// FlatIsosurface is an isosurface of a grid that is not flat.
type FlatIsosurface struct {
	Source
	Palette FlatPalette
	Value   float64
	Color   RGB
	Axes    [3]FlatAxis
	Levels  []FlatLevel // from the cells up
}

// FlatAxis is an isosurface's lattice along one axis.
type FlatAxis struct {
	First, Owned, Whole int
	At, Planes          []float64
	Offsets             []int
	PerSpan             [][2]float64
}

// FlatLevel is one level of an isosurface's tree of bits.
type FlatLevel struct {
	Dims  [3]int
	Masks []uint64
}

// FlatSlice is a slice of a grid.
type FlatSlice struct {
	Source
	Palette        FlatPalette
	Origin, Normal kernels.Vec
	Axes           [3]SliceAxis
}

// FlatSpheres is spheres in a tree with small leaves, which suits one ray at a time.
type FlatSpheres struct {
	Palette FlatPalette
	Spheres []Sphere
	Nodes   []Node
	Depth   int // the most nodes above a leaf
}

// Flatten returns a layer as a *[FlatIsosurface], *[FlatSlice] or *[FlatSpheres], for a back end outside this
// package, or else nil. Members mean what their namesakes in the layer do, and must not be changed.
func Flatten(ctx context.Context, layer Layer, threads int) (any, error) {
	switch l := layer.(type) {
	case *isosurface:
		return l.flatten(), nil
	case *slice:
		return &FlatSlice{l.Source, l.palette.flatten(), l.origin, l.normal, l.axes}, nil
	case *spheres:
		const leafSize = 4
		fine, err := newTree(ctx, l.tree.shapes, (*sphere).bounds, leafSize, threads)
		return &FlatSpheres{l.palette.flatten(), fine.shapes, fine.nodes, fine.depth()}, err
	}
	return nil, nil
}

func (p *palette) flatten() FlatPalette {
	return FlatPalette{p.stops, p.start, p.perStep, p.log, p.diffuse, p.specular, p.layer}
}

func (l *isosurface) flatten() *FlatIsosurface {
	f, lattice := &FlatIsosurface{Source: l.Source, Palette: l.palette.flatten(), Value: l.value, Color: l.color}, l.lattice
	for i := range f.Axes {
		f.Axes[i] = FlatAxis{lattice.first[i], lattice.owned[i], lattice.whole[i], lattice.at[i], l.planes[i], lattice.offset[i], l.perSpan[i]}
	}
	for _, level := range l.levels {
		f.Levels = append(f.Levels, FlatLevel{level.dims, level.masks})
	}
	return f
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
