package surface

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// DotWidth is the width of a dot, in line widths.
const DotWidth = 3

type geometry struct {
	triangles tree[mesh.Triangle]
	segments  tree[mesh.Segment]
	palette   *palette
	lineWidth float64
	borrowed  bool // the shapes are counted as another layer's

	fineTriangles, fineSegments *fineTree
}

// NewGeometry returns a layer of triangles, lines and dots, which must be at
// finite places. Dots are not lit, and lines only if the style says so. It keeps none of g's slices.
func NewGeometry(ctx context.Context, g mesh.Geometry, style Style, threads int) (Layer, error) {
	palette, err := newPalette(style)
	if err != nil {
		return nil, err
	}
	if most := max(len(g.Triangles), len(g.Segments)); most > math.MaxInt32 {
		return nil, fault.Inputf("one rank has %d triangles or lines, and the limit is %d; use more ranks", most, math.MaxInt32)
	}
	triangles, err := newTree(ctx, g.Triangles, aroundTriangle, shapesAtOnce, threads)
	if err != nil {
		return nil, err
	}
	segments, err := newTree(ctx, g.Segments, aroundSegment, 8, threads)
	return &geometry{triangles, segments, palette, max(style.LineWidth, 1), false, new(fineTree), new(fineTree)}, err
}

func aroundTriangle(t *mesh.Triangle) bounds { return around(t.At[:]) }
func aroundSegment(s *mesh.Segment) bounds   { return around(s.At[:]) }

// Restyled returns a layer that [NewGeometry] or [NewTubes] made, in another style. The two share their shapes.
func Restyled(shapes Layer, style Style) (Layer, error) {
	if l, ok := shapes.(*tubes); ok {
		return l.restyled(style)
	}
	l := *shapes.(*geometry)
	palette, err := newPalette(style)
	l.palette, l.lineWidth, l.borrowed = palette, max(style.LineWidth, 1), true
	return &l, err
}

// Reach returns a rectangle that holds every pixel that a layer within a box can draw in this style.
func (s *Style) Reach(view *kernels.View, box geom.Box) kernels.Rect {
	return cover(view, box, DotWidth*max(s.LineWidth, 1))
}

func (l *geometry) Cover(view *kernels.View) kernels.Rect {
	return l.triangles.cover(view, 0).Union(l.segments.cover(view, DotWidth*l.lineWidth))
}

func (l *geometry) Bytes() int64 {
	if l.borrowed {
		return sizeOf(l.palette.stops) + sizeOf(l.palette.start)
	}
	return l.triangles.bytes() + l.segments.bytes()
}

func (l *geometry) draw(c canvas) {
	l.triangles.walkAhead(&c, func(_ int, leaf []mesh.Triangle) {
		if c.batch != nil {
			c.batch.drawTriangles(leaf, l.palette)
			return
		}
		for i := range leaf {
			(*triangle)(&leaf[i]).draw(&c, l.palette)
		}
	})
	if c.view.NoLines {
		return
	}
	l.segments.walk(&c, DotWidth*l.lineWidth+1, func(_ int, leaf []mesh.Segment) {
		for i := range leaf {
			(*segment)(&leaf[i]).draw(&c, l.palette, l.lineWidth)
		}
	})
}

// blend returns the mean of values by weights that sum to 1. Where the values
// are equal it is exactly that value.
func blend(values []float32, weights ...float64) float64 {
	if !slices.ContainsFunc(values[1:], func(v float32) bool { return v != values[0] }) {
		return float64(values[0])
	}
	var sum float64
	for i, weight := range weights {
		sum += times(weight, float64(values[i]))
	}
	return sum
}
