package surface

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// dotWidth is the width of a dot, in line widths.
const dotWidth = 3

type geometry struct {
	triangles tree[triangle]
	segments  tree[segment]
	palette   *palette
	lineWidth float64
}

// NewGeometry returns a layer of triangles, lines and dots, which must be at
// finite places. Lines and dots are not lit. It keeps none of g's slices.
func NewGeometry(g mesh.Geometry, style Style) (Layer, error) {
	palette, err := newPalette(style)
	if err != nil {
		return nil, err
	}
	if most := max(len(g.Triangles), len(g.Segments)); most > math.MaxInt32 {
		return nil, fault.Inputf("one rank has %d triangles or lines, and the limit is %d; use more ranks", most, math.MaxInt32)
	}
	triangles, segments := make([]triangle, len(g.Triangles)), make([]segment, len(g.Segments))
	for i := range triangles {
		triangles[i] = triangle(g.Triangles[i])
	}
	for i := range segments {
		segments[i] = segment(g.Segments[i])
	}
	return &geometry{newTree(triangles, 8), newTree(segments, 8), palette, max(style.LineWidth, 1)}, nil
}

func (l *geometry) Cover(view *kernels.View) kernels.Rect {
	return l.triangles.cover(view, 0).Union(l.segments.cover(view, dotWidth*l.lineWidth))
}

func (l *geometry) draw(c canvas) {
	l.triangles.walk(&c, 0, func(leaf []triangle) {
		for i := range leaf {
			leaf[i].draw(&c, l.palette)
		}
	})
	l.segments.walk(&c, dotWidth*l.lineWidth+1, func(leaf []segment) {
		for i := range leaf {
			leaf[i].draw(&c, l.palette, l.lineWidth)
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
		sum += weight * float64(values[i])
	}
	return sum
}
