package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

type triangle mesh.Triangle

// draw tests pixels against the triangle's edges in homogeneous coordinates,
// which needs no clipping at the eye's plane. Two triangles compute the edge
// that they share to the same bits but for the sign, and both take a pixel
// that is exactly on it, so nothing slips between them.
func (t *triangle) draw(c *canvas, p *palette) {
	var corners [3]vec
	for i := range corners {
		corners[i] = c.turn(widen(&t.At[i]).sub(c.eye))
	}
	depths := vec{corners[0].z, corners[1].z, corners[2].z}
	if !c.perspective {
		corners[0].z, corners[1].z, corners[2].z = 1, 1, 1
	}
	pixels := t.pixels(c, &corners)
	if pixels.Empty() {
		return
	}
	edges := [3]vec{corners[1].cross(corners[2]), corners[2].cross(corners[0]), corners[0].cross(corners[1])}
	if corners[0].dot(edges[0]) < 0 {
		edges = [3]vec{edges[0].scale(-1), edges[1].scale(-1), edges[2].scale(-1)}
	}
	perU := vec{edges[0].x, edges[1].x, edges[2].x}
	for y := pixels.Y0; y < pixels.Y1; y++ {
		v := c.v(y)
		atMiddle := vec{edges[0].y*v + edges[0].z, edges[1].y*v + edges[1].z, edges[2].y*v + edges[2].z}
		from, to := c.span(pixels, atMiddle, perU)
		for x, i := from, c.Rect.Offset(from, y); x < to; x, i = x+1, i+1 {
			u := c.u(x)
			weights := atMiddle.add(perU.scale(u))
			if weights.x < 0 || weights.y < 0 || weights.z < 0 {
				continue
			}
			weights = weights.scale(1 / (weights.x + weights.y + weights.z))
			if depth := float32(weights.dot(depths)); c.open(i, depth) {
				t.shade(c, p, x, y, depth, weights)
			}
		}
	}
}

func (t *triangle) shade(c *canvas, p *palette, x, y int, depth float32, weights vec) {
	value := blend(t.Value[:], weights.x, weights.y, weights.z)
	if math.IsNaN(value) {
		return
	}
	normal := widen(&t.Normal[0]).scale(weights.x).add(widen(&t.Normal[1]).scale(weights.y)).add(widen(&t.Normal[2]).scale(weights.z))
	_, dir := c.ray(x, y)
	c.offer(c.Rect.Offset(x, y), depth, p.lit(p.color(value), facing(normal, dir, c.forward)), t.ID)
}

// pixels returns those of the tile that may show the triangle, given its
// homogeneous corners.
func (t *triangle) pixels(c *canvas, corners *[3]vec) kernels.Rect {
	if min(corners[0].z, corners[1].z, corners[2].z) <= 1e-6*max(corners[0].z, corners[1].z, corners[2].z, 0) {
		box := around(t.At[:])
		pixels, _ := c.footprint(widen(&box.lo).sub(c.eye), widen(&box.hi).sub(c.eye), 0)
		return pixels
	}
	p, q, r := corners[0].scale(1/corners[0].z), corners[1].scale(1/corners[1].z), corners[2].scale(1/corners[2].z)
	left, right, bottom, top := min(p.x, q.x, r.x), max(p.x, q.x, r.x), min(p.y, q.y, r.y), max(p.y, q.y, r.y)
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
	for _, edge := range [3][2]float64{{atMiddle.x, perU.x}, {atMiddle.y, perU.y}, {atMiddle.z, perU.z}} {
		zero := c.middleX - edge[0]/edge[1]*c.perPixel
		if edge[1] > 0 {
			from = max(from, within(zero-1, c.x0, c.x1))
		} else if edge[1] < 0 {
			to = min(to, within(zero+2, c.x0, c.x1))
		}
	}
	return from, to
}
