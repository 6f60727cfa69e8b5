package surface

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// A back end outside this package copies the next four as they lie in memory.

// RGB is a colour.
type RGB = rgb

// Stop is a point of a palette.
type Stop = stop

// Sphere is a particle.
type Sphere struct {
	center mesh.Point
	radius float32
	color  [3]uint8
	id     uint32
}

// SliceAxis is what a block draws of a plane, along one axis.
type SliceAxis = sliceAxis

// Tables is a layer as numbers, for a back end outside this package. At most one of its members is set. Their own
// members mean what their namesakes in the layer do, and must not be changed.
type Tables struct {
	Isosurface *IsosurfaceTables
	Boundary   *BoundaryTables
	Slices     *SliceTables
	Shapes     []ShapeTables
}

// PaletteTables is a [Style] as numbers.
type PaletteTables struct {
	Stops             []Stop
	Start             []int32
	PerStep           float64
	Log, LitLines     bool
	Diffuse, Specular float32
	Layer             uint32
}

// CellTables is the cells of a grid that have something to draw.
type CellTables struct {
	Source
	Palette PaletteTables
	Axes    [3]AxisTables
	Levels  []Level // from the cells up
}

// AxisTables is a lattice along one axis.
type AxisTables struct {
	First, Owned, Whole int
	At, Planes          []float64
	Offsets             []int
}

// Level is one level of a tree of bits.
type Level struct {
	Dims  [3]int
	Masks []uint64
}

// IsosurfaceTables is an isosurface of a grid with three dimensions.
type IsosurfaceTables struct {
	CellTables
	Value   float64
	Color   RGB
	PerSpan [3][][2]float64
}

// BoundaryTables is the outer faces of a grid's cells.
type BoundaryTables struct {
	CellTables
	// Bare has, for the bricks with any, the cells whose lower and upper faces along each axis show. BareAt has each brick's place in it.
	Bare   [][6]uint64
	BareAt []uint32
}

// SliceTables is planes through grids.
type SliceTables struct {
	Palette                PaletteTables
	Pieces                 []SlicePiece
	Tree                   Tree
	HalfOrigin, HalfNormal geom.Vec
}

// SlicePiece is one plane through one block.
type SlicePiece struct {
	Source
	Origin, Normal geom.Vec
	Axes           [3]SliceAxis
	FirstID        uint32
	Halved         bool // only what lies on the side of HalfOrigin that HalfNormal points to is drawn
}

// ShapeKind says what a [ShapeTables] holds.
type ShapeKind int

// These are a [Sphere], a [mesh.Tube], a [mesh.Triangle] and a [mesh.Segment].
const (
	SphereShapes ShapeKind = iota
	TubeShapes
	TriangleShapes
	LineShapes
	ShapeKinds // how many there are
)

// ShapeTables is some shapes of one kind. All styles of the same shapes share the arrays of Shapes and Tree.
type ShapeTables struct {
	Kind      ShapeKind
	Palette   PaletteTables
	Shapes    []byte
	Tree      Tree
	Shifts    []geom.Vec // the shapes are drawn once for each, moved by it
	LineWidth float64
	Halved    bool
}

// Lights returns the way that a view's light shines, in world axes and along right, up and forward.
func Lights(view *kernels.View) (light, turned geom.Vec) {
	c := newCanvas(view, Target{}, kernels.Rect{})
	return c.light.Vec(), c.turnedLight.Vec()
}

// NewTables returns those of a layer.
func NewTables(ctx context.Context, layer Layer, threads int) (t Tables, err error) {
	switch l := layer.(type) {
	case *isosurface:
		t.Isosurface = &IsosurfaceTables{l.tables(l.Source, l.lattice, l.palette), l.value, l.color, l.perSpan}
	case *boundary:
		t.Boundary = l.faceTables()
	case *slice:
		t.Slices, err = sliceTables(ctx, []*slice{l}, nil)
	case *mosaic:
		t.Slices, err = sliceTables(ctx, l.appendLeaves(nil), nil)
	case *halved:
		t.Slices, err = sliceTables(ctx, append([]*slice{l.cut}, l.sides...), l)
	case *spheres:
		return l.tables(ctx, threads)
	case *tubes:
		err = t.add(ctx, ShapeTables{Kind: TubeShapes, Halved: l.halved}, l.palette, unrefined(&l.tree, aroundTube), l.fine, threads)
	case *geometry:
		if err = t.add(ctx, ShapeTables{Kind: TriangleShapes}, l.palette, unrefined(&l.triangles, aroundTriangle), l.fineTriangles, threads); err == nil {
			err = t.add(ctx, ShapeTables{Kind: LineShapes, LineWidth: l.lineWidth}, l.palette, unrefined(&l.segments, aroundSegment), l.fineSegments, threads)
		}
	case shifted:
		return movedTables(ctx, l.layer, []geom.Vec{l.origin}, threads)
	case *repeated:
		return movedTables(ctx, l.Layer, slices.Collect(l.images.shifts(geom.Vec{})), threads)
	}
	return t, err
}

func (p *palette) tables() PaletteTables {
	return PaletteTables{p.stops, p.start, p.perStep, p.log, p.litLines, p.diffuse, p.specular, p.layer}
}

func (t *cellTree) tables(s Source, l *lattice, p *palette) CellTables {
	cells := CellTables{Source: s, Palette: p.tables()}
	for i := range cells.Axes {
		cells.Axes[i] = AxisTables{l.first[i], l.owned[i], l.whole[i], l.at[i], t.planes[i], l.offset[i]}
	}
	for _, level := range t.levels {
		cells.Levels = append(cells.Levels, Level{level.dims, level.dense()})
	}
	return cells
}

func (l *boundary) faceTables() *BoundaryTables {
	exposed := &l.levels[0]
	t := &BoundaryTables{CellTables: l.tables(l.Source, l.lattice, l.palette), BareAt: make([]uint32, exposed.count())}
	exposed.each(func(brick index, cells uint64) {
		var bare [6]uint64
		for face := range bare {
			bare[face] = l.bareCells(brick, cells, face/2, 2*(face%2)-1)
		}
		t.BareAt[exposed.place(brick)], t.Bare = uint32(len(t.Bare)), append(t.Bare, bare)
	})
	return t
}

func (m *mosaic) appendLeaves(leaves []*slice) []*slice {
	if m.leaf != nil {
		return append(leaves, m.leaf)
	}
	return m.halves[1].appendLeaves(m.halves[0].appendLeaves(leaves))
}

// sliceTables returns those of some slices with one palette, or nil if none shows. half, unless nil, has them as its cut and its sides.
func sliceTables(ctx context.Context, all []*slice, half *halved) (_ *SliceTables, err error) {
	var t SliceTables
	var boxes []geom.Box
	for _, l := range all {
		if l != nil && !l.box.Empty() {
			t.Palette, boxes = l.palette.tables(), append(boxes, l.box)
			t.Pieces = append(t.Pieces, SlicePiece{l.Source, l.origin, l.normal, l.axes, l.firstID, half != nil && l != half.cut})
		}
	}
	if len(boxes) == 0 {
		return nil, nil
	}
	if half != nil {
		t.HalfOrigin, t.HalfNormal = half.origin.Vec(), half.normal.Vec()
	}
	t.Tree, err = NewTree(ctx, boxes)
	return &t, err
}

func (l *spheres) tables(ctx context.Context, threads int) (t Tables, err error) {
	all := tree[Sphere]{make([]Sphere, len(l.tree.shapes)), l.tree.nodes}
	err = inRuns(ctx, threads, len(all.shapes), func(from, to int) {
		for i := from; i < to; i++ {
			color := l.tintOf(i)
			all.shapes[i] = Sphere{l.tree.shapes[i], l.radius(i), [3]uint8(color[:]), l.id(i)}
		}
	})
	if err != nil {
		return t, err
	}
	r := unrefined(&all, func(s *Sphere) bounds { return bounds{s.center, s.center}.grown(s.radius) })
	r.drawn = func(i int) bool { return l.tintOf(i)[3] != 0 }
	err = t.add(ctx, ShapeTables{Kind: SphereShapes}, l.palette, r, new(fineTree), threads)
	return t, err
}

// coarseShapes is some shapes as they lie in memory, and what gives them a fine tree.
type coarseShapes struct {
	bytes []byte
	*refiner
}

func unrefined[S any](t *tree[S], boundsOf func(*S) bounds) coarseShapes {
	return coarseShapes{slicex.View[byte](t.shapes), &refiner{coarse: t.nodes, shapes: len(t.shapes), boundsOf: func(i int) bounds { return boundsOf(&t.shapes[i]) }}}
}

// add completes the tables of some shapes and adds them, unless none is drawn.
func (t *Tables) add(ctx context.Context, s ShapeTables, p *palette, shapes coarseShapes, fine *fineTree, threads int) (err error) {
	if len(shapes.bytes) == 0 {
		return nil
	}
	if s.Tree, err = fine.of(ctx, shapes.refiner, threads); len(s.Tree.Nodes) > 0 {
		s.Palette, s.Shapes, s.Shifts = p.tables(), shapes.bytes, make([]geom.Vec, 1)
		t.Shapes = append(t.Shapes, s)
	}
	return err
}

func movedTables(ctx context.Context, shapes Layer, shifts []geom.Vec, threads int) (Tables, error) {
	t, err := NewTables(ctx, shapes, threads)
	for i := range t.Shapes {
		t.Shapes[i].Shifts = shifts
	}
	return t, err
}
