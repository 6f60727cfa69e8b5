package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unique"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
)

type surfaceKernels struct {
	isosurface cuda.Kernel[isosurfaceParams]
	boundary   cuda.Kernel[boundaryParams]
	slice      cuda.Kernel[sliceParams]
	shapes     [surface.ShapeKinds]cuda.Kernel[shapesParams]
}

func (k *surfaceKernels) find(m cuda.Module) error {
	return cmp.Or(
		k.isosurface.Find(m, "drawIsosurface"), k.boundary.Find(m, "drawBoundary"), k.slice.Find(m, "drawSlice"),
		k.shapes[surface.SphereShapes].Find(m, "drawSpheres"), k.shapes[surface.TubeShapes].Find(m, "drawTubes"),
		k.shapes[surface.TriangleShapes].Find(m, "drawTriangles"), k.shapes[surface.LineShapes].Find(m, "drawLines"))
}

// Surface is a patch of a layer, made ready for many frames. It serves one batch at a time.
type Surface struct {
	tables surface.Tables
	rough  roughPlanes
	slices *linked[slicePiece]
	colors colorKey // of its shapes
}

// colorKey is the same for the many patches that have the same colors.
type colorKey = unique.Handle[string]

// NewSurface prepares a layer.
func NewSurface(ctx context.Context, layer surface.Layer, threads int) (*Surface, error) {
	t, err := surface.NewTables(ctx, layer, threads)
	s := &Surface{tables: t}
	switch {
	case err != nil:
		return nil, err
	case t.Isosurface != nil:
		s.rough = roughen(&t.Isosurface.CellTables)
	case t.Boundary != nil:
		s.rough = roughen(&t.Boundary.CellTables)
	case t.Slices != nil:
		s.slices = linkSlices(t.Slices.Pieces)
	case len(t.Shapes) > 0:
		s.colors = unique.Make(string(slicex.View[byte](t.Shapes[0].Palette.Stops)))
	}
	return s, nil
}

// Batch gathers the patches that are drawn into one tile. All shapes of a kind take one launch.
type Batch struct {
	kernels *surfaceKernels
	scratch loader
	view    *kernels.View
	camera  camera
	pile    *Pile

	passes   []Pass
	shapes   [surface.ShapeKinds]shapeBatch
	palettes map[colorKey]palette
}

type shapeBatch struct {
	sets      []shapeSet
	boxes     []geom.Box
	cover     kernels.Rect
	lineWidth float64
}

// NewBatch returns an empty batch. Its passes add to a tile of [Hits], as [surface.Add] would, or else are for pile.
func (k *Kernels) NewBatch(scratch Memory, view *kernels.View, pile *Pile) *Batch {
	return &Batch{kernels: &k.surfaces, scratch: loader{memory: scratch}, view: view, camera: cameraOf(view), pile: pile, palettes: map[colorKey]palette{}}
}

func cameraOf(view *kernels.View) camera {
	c := camera{
		eye: view.Eye, right: view.Right, up: view.Up, forward: view.Forward, perspective: !view.Orthographic,
		pixel: view.PixelSize, middleX: float64(view.Width-1) / 2, middleY: float64(view.Height-1) / 2, unlitShift: uint32(view.UnlitShift),
	}
	c.light, c.turnedLight = surface.Lights(view)
	return c
}

var errTooDeep = fmt.Errorf("a layer's tree is too deep: %w", errors.ErrUnsupported)

// Add takes a patch that lies within cover, unless it fails. One whose tree is too deep gives [errors.ErrUnsupported].
// Of shapes, memory gets only the arrays that all their styles share.
func (b *Batch) Add(memory Memory, s *Surface, cover kernels.Rect) error {
	l, t := &loader{memory: memory}, &s.tables
	var pass Pass
	switch {
	case t.Isosurface != nil:
		p := l.isosurface(t.Isosurface, &s.rough)
		p.camera, pass = b.camera, b.pile.into(&p.pile, newPass(b.kernels.isosurface, p, &p.target, cover))
	case t.Boundary != nil:
		p := l.boundary(t.Boundary, &s.rough)
		p.camera, pass = b.camera, b.pile.into(&p.pile, newPass(b.kernels.boundary, p, &p.target, cover))
	case t.Slices != nil:
		p := l.slices(t.Slices, s.slices)
		p.camera, pass = b.camera, b.pile.into(&p.pile, newPass(b.kernels.slice, p, &p.target, cover))
	default:
		return b.addShapes(l, s, cover)
	}
	if l.err == nil {
		b.passes = append(b.passes, pass)
	}
	return l.err
}

func (b *Batch) addShapes(l *loader, s *Surface, cover kernels.Rect) error {
	var sets [surface.ShapeKinds]shapeSet
	for i := range s.tables.Shapes {
		t := &s.tables.Shapes[i]
		sets[t.Kind] = shapeSet{
			palette: b.sharedPalette(s.colors, &t.Palette), tree: l.tree(&t.Tree), shapes: load(l, t.Shapes),
			lineWidth: t.LineWidth, halved: t.Halved, litLines: t.Palette.LitLines,
		}
	}
	if err := cmp.Or(l.err, b.scratch.err); err != nil {
		return err
	}
	for i := range s.tables.Shapes {
		t := &s.tables.Shapes[i]
		all, set := &b.shapes[t.Kind], sets[t.Kind]
		all.cover, all.lineWidth = all.cover.Union(cover), max(all.lineWidth, t.LineWidth)
		for _, set.shift = range t.Shifts {
			all.sets, all.boxes = append(all.sets, set), append(all.boxes, t.Tree.Bounds().From(set.shift.Scale(-1)))
		}
	}
	return nil
}

// sharedPalette uploads each color map once for the batch, and not once for each patch.
func (b *Batch) sharedPalette(key colorKey, t *surface.PaletteTables) palette {
	first, known := b.palettes[key]
	if !known {
		first = b.scratch.palette(t)
		b.palettes[key] = first
	}
	return paletteAt(first.stops, first.start, t)
}

// Passes returns those that draw all that has been added.
func (b *Batch) Passes(ctx context.Context) ([]Pass, error) {
	passes := b.passes
	for kind, all := range b.shapes {
		if len(all.sets) == 0 || b.view.NoLines && surface.ShapeKind(kind) == surface.LineShapes {
			continue
		}
		tree, err := surface.NewTree(ctx, all.boxes)
		if err != nil {
			return nil, err
		}
		p := &shapesParams{camera: b.camera, tree: b.scratch.tree(&tree), sets: load(&b.scratch, all.sets), reach: float32(surface.DotWidth * all.lineWidth / 2)}
		passes = append(passes, b.pile.into(&p.pile, newPass(b.kernels.shapes[kind], p, &p.target, all.cover)))
	}
	return passes, b.scratch.err
}

func (l *loader) tree(t *surface.Tree) boxTree {
	if t.Depth > maxTreeDepth {
		l.err = cmp.Or(l.err, errTooDeep)
	}
	return boxTree{load(l, t.Nodes), load(l, t.Order)}
}

func (l *loader) palette(p *surface.PaletteTables) palette {
	return paletteAt(load(l, p.Stops), load(l, p.Start), p)
}

func paletteAt(stops ptr[surface.Stop], start ptr[int32], p *surface.PaletteTables) palette {
	return palette{
		stops: stops, start: start, perStep: p.PerStep, last: int32(len(p.Stops) - 1),
		diffuse: p.Diffuse, specular: p.Specular, layer: p.Layer, log: p.Log,
	}
}
