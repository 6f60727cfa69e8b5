package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

type triangle mesh.Triangle

// facet is a triangle as the eye sees it. Its edges are in homogeneous
// coordinates, which needs no clipping at the eye's plane. Two triangles compute
// the edge that they share to the same bits but for the sign, and both take a
// pixel that is exactly on it, so nothing slips between them.
type facet struct {
	edges  [3]vec
	depths vec // of the corners
	pixels kernels.Rect
}

// project reports whether the triangle may show in the tile.
func (f *facet) project(c *canvas, t *triangle) bool {
	var corners [3]vec
	for i := range corners {
		corners[i] = c.turn(widen(&t.At[i]).Sub(c.eye))
	}
	f.depths = vec{X: corners[0].Z, Y: corners[1].Z, Z: corners[2].Z}
	if !c.perspective {
		corners[0].Z, corners[1].Z, corners[2].Z = 1, 1, 1
	}
	f.pixels = t.pixels(c, &corners)
	if f.pixels.Empty() || c.hides(f.pixels, float32(min(f.depths.X, f.depths.Y, f.depths.Z)*(1-1e-6))) {
		return false
	}
	f.edges = [3]vec{corners[1].Cross(corners[2]), corners[2].Cross(corners[0]), corners[0].Cross(corners[1])}
	if e := &f.edges; corners[0].Dot(e[0]) < 0 {
		e[0], e[1], e[2] = e[0].Scale(-1), e[1].Scale(-1), e[2].Scale(-1)
	}
	return true
}

// row returns the corners' weights along a row of pixels, as atMiddle + perU·u.
func (f *facet) row(c *canvas, y int) (atMiddle, perU vec) {
	e := &f.edges
	return vec{X: e[0].Y, Y: e[1].Y, Z: e[2].Y}.Scale(c.v(y)).Add(vec{X: e[0].Z, Y: e[1].Z, Z: e[2].Z}), vec{X: e[0].X, Y: e[1].X, Z: e[2].X}
}

func (t *triangle) draw(c *canvas, p *palette) {
	var f facet
	if !f.project(c, t) {
		return
	}
	for y := f.pixels.Y0; y < f.pixels.Y1; y++ {
		atMiddle, perU := f.row(c, y)
		from, to := c.span(f.pixels, atMiddle, perU)
		for x, i := from, c.Rect.Offset(from, y); x < to; x, i = x+1, i+1 {
			u := c.u(x)
			weights := atMiddle.Add(perU.Scale(u))
			if weights.X < 0 || weights.Y < 0 || weights.Z < 0 {
				continue
			}
			weights = weights.Scale(1 / (weights.X + weights.Y + weights.Z))
			if depth := float32(weights.Dot(f.depths)); c.open(i, depth) {
				t.shade(c, p, x, y, depth, weights)
			}
		}
	}
}

func (t *triangle) shade(c *canvas, p *palette, x, y int, depth float32, weights vec) {
	value := blend(t.Value[:], weights.X, weights.Y, weights.Z)
	if math.IsNaN(value) {
		return
	}
	normal := widen(&t.Normal[0]).Scale(weights.X).Add(widen(&t.Normal[1]).Scale(weights.Y)).Add(widen(&t.Normal[2]).Scale(weights.Z))
	_, dir := c.ray(x, y)
	c.offer(c.Rect.Offset(x, y), depth, p.lit(p.color(value), facing(normal, dir, c.light)), t.ID)
}

// drawTriangles is a vector back end's way to draw a leaf. Small triangles share
// vectors, and each of the others is swept row by row.
func (b *batch) drawTriangles(leaf []mesh.Triangle, p *palette) {
	b.shapeCount = copy(b.triangles[:], leaf)
	b.stages.projectTriangles(b)
	b.drain(b.stages.expand, func() {
		b.stages.hitTriangles(b)
		b.offerTriangles(p)
	})
	b.eachOther(func(i int) {
		c, f := &b.canvas, &b.facet
		if !f.project(c, (*triangle)(&leaf[i])) {
			return
		}
		for y := f.pixels.Y0; y < f.pixels.Y1; y++ {
			atMiddle, perU := f.row(c, y)
			from, to := c.span(f.pixels, atMiddle, perU)
			b.list(i, kernels.Rect{X0: from, Y0: y, X1: to, Y1: y + 1}, 0)
		}
		b.drain(b.stages.sweepTriangle, func() { b.offerTriangles(p) })
	})
}

func (b *batch) offerTriangles(p *palette) {
	b.stages.shadeTriangles(b)
	for i := range b.fragments[:b.count] {
		b.ids[i] = b.triangles[b.fragments[i].shape].ID
	}
	b.paintValues(p)
	b.offer(p)
}

// pixels returns those of the tile that may show the triangle, given its
// homogeneous corners.
func (t *triangle) pixels(c *canvas, corners *[3]vec) kernels.Rect {
	if min(corners[0].Z, corners[1].Z, corners[2].Z) <= 1e-6*max(corners[0].Z, corners[1].Z, corners[2].Z, 0) {
		box := around(t.At[:])
		pixels, _ := c.footprint(widen(&box.lo).Sub(c.eye), widen(&box.hi).Sub(c.eye), 0)
		return pixels
	}
	p, q, r := corners[0].Scale(1/corners[0].Z), corners[1].Scale(1/corners[1].Z), corners[2].Scale(1/corners[2].Z)
	left, right, bottom, top := min(p.X, q.X, r.X), max(p.X, q.X, r.X), min(p.Y, q.Y, r.Y), max(p.Y, q.Y, r.Y)
	return c.around((left+right)/2, (bottom+top)/2, (right-left)/2, (top-bottom)/2)
}

// span narrows a wide row of pixels to about those where each part of
// atMiddle + perU·u is positive, so that a long thin shape does not cost its
// whole bounding box.
func (c *canvas) span(pixels kernels.Rect, atMiddle, perU vec) (from, to int) {
	from, to = pixels.X0, pixels.X1
	if to-from < 12 {
		return from, to
	}
	for _, edge := range [3][2]float64{{atMiddle.X, perU.X}, {atMiddle.Y, perU.Y}, {atMiddle.Z, perU.Z}} {
		zero := c.middleX - edge[0]/edge[1]*c.perPixel
		if edge[1] > 0 {
			from = max(from, within(zero-1, c.x0, c.x1))
		} else if edge[1] < 0 {
			to = min(to, within(zero+2, c.x0, c.x1))
		}
	}
	return from, to
}
