package surface

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// halved is the surface of what a plane leaves of a grid: a slice, and a part of each of the six sides.
type halved struct {
	cut   *slice // nil if it misses the block
	sides []*slice
	// What is left lies on the side of origin that normal points to.
	origin, normal vec
}

// NewHalved returns a layer of the outer surface of the part of a grid that lies on the side of a plane that its normal points to.
// The grid has no holes.
func NewHalved(s Source, origin, normal geom.Vec, style Style) (Layer, error) {
	palette, err := s.prepare(style)
	if err != nil {
		return nil, err
	}
	cut, err := newSlice(s, origin, normal, palette)
	l, bounds := &halved{origin: vecOf(origin), normal: vecOf(normal)}, s.Block.Bounds()
	l.cut, _ = cut.(*slice)
	for side := 0; side < 6 && err == nil; side++ {
		var outwards geom.Vec
		var layer Layer
		outwards[side/2] = 1
		layer, err = newSlice(s, [2]geom.Vec{bounds.Min, bounds.Max}[side%2], outwards, palette)
		if own, shows := layer.(*slice); shows {
			l.sides = append(l.sides, own)
		}
	}
	return l, err
}

func (l *halved) Cover(view *kernels.View) (cover kernels.Rect) {
	if l.cut != nil {
		cover = l.cut.Cover(view)
	}
	for _, side := range l.sides {
		cover = cover.Union(side.Cover(view))
	}
	return cover
}

func (l *halved) Bytes() int64 { return 0 }

func (l *halved) draw(c canvas) {
	if l.cut != nil {
		l.cut.draw(c)
	}
	for _, side := range l.sides {
		if pixels := side.Cover(c.view).Intersect(c.tile()); !pixels.Empty() {
			l.drawSide(&c, side, pixels)
		}
	}
}

// drawSide draws those of some pixels whose rays meet a side in the part that is left.
func (l *halved) drawSide(c *canvas, side *slice, pixels kernels.Rect) {
	const left, gone, behind = 1, 2, 4
	across := vecOf(side.normal)
	distance, shift := vecOf(side.origin).Sub(c.eye).Dot(across), c.eye.Sub(l.origin)
	meets := func(x, y int) int {
		origin, dir := c.ray(x, y)
		switch depth := (distance - origin.Dot(across)) / dir.Dot(across); {
		case !(depth > 0):
			return behind
		case origin.Add(dir.Scale(depth)).Add(shift).Dot(l.normal) >= 0:
			return left
		}
		return gone
	}
	// Each of the three is convex in the picture.
	switch meets(pixels.X0, pixels.Y0) | meets(pixels.X1-1, pixels.Y0) | meets(pixels.X0, pixels.Y1-1) | meets(pixels.X1-1, pixels.Y1-1) {
	case left:
		side.drawPixels(c, pixels)
		return
	case gone, behind:
		return
	}
	for y := pixels.Y0; y < pixels.Y1; y++ {
		for to := pixels.X0; to < pixels.X1; to++ {
			from := to
			for to < pixels.X1 && meets(to, y) == left {
				to++
			}
			if from < to {
				side.drawPixels(c, kernels.Rect{X0: from, Y0: y, X1: to, Y1: y + 1})
			}
		}
	}
}
