package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/sheets"
)

// canvas is one tile of a target, with its view in the form that the loops use.
// Places are measured from the eye, which keeps precision far from the origin.
// Picture offsets u and v are those of kernels.View.Offsets.
type canvas struct {
	Target
	batch                   *batch            // nil on the plain back end
	sheets                  *sheets.Collector // nil unless the layers are translucent
	view                    *kernels.View
	eye, right, up, forward vec
	forwardSize             vec // forward without its signs
	light, turnedLight      vec // the way that it shines, in world axes and along right, up and forward
	perspective             bool

	pixel, perPixel  float64 // View.PixelSize and its inverse
	middleX, middleY float64 // the picture's centre, with pixel centres at whole numbers
	x0, y0, x1, y1   float64 // the tile
}

func newCanvas(view *kernels.View, dst Target, tile kernels.Rect) canvas {
	c := canvas{
		Target: dst, view: view, perspective: !view.Orthographic,
		eye: vecOf(view.Eye), right: vecOf(view.Right), up: vecOf(view.Up), forward: vecOf(view.Forward),
		forwardSize: vecOf(view.Forward).Abs(),
		pixel:       view.PixelSize, perPixel: 1 / view.PixelSize,
		middleX: float64(view.Width-1) / 2, middleY: float64(view.Height-1) / 2,
		x0: float64(tile.X0), y0: float64(tile.Y0), x1: float64(tile.X1), y1: float64(tile.Y1),
	}
	if c.light, c.turnedLight = c.forward, (vec{Z: 1}); view.Light != (geom.Vec{}) {
		c.light, c.turnedLight = vecOf(view.Light), c.turn(vecOf(view.Light))
	}
	return c
}

func (c *canvas) tile() kernels.Rect {
	return kernels.Rect{X0: int(c.x0), Y0: int(c.y0), X1: int(c.x1), Y1: int(c.y1)}
}

func (c *canvas) u(x int) float64 { return float64((float64(x) - c.middleX) * c.pixel) }
func (c *canvas) v(y int) float64 { return float64((c.middleY - float64(y)) * c.pixel) }

// turn gives a world direction along right, up and forward.
func (c *canvas) turn(d vec) vec { return vec{X: d.Dot(c.right), Y: d.Dot(c.up), Z: d.Dot(c.forward)} }

// ray returns a pixel's ray, in world axes. No part of dir is zero, so that a
// ray in the plane between two cells is in just one of them.
func (c *canvas) ray(x, y int) (origin, dir vec) {
	const nudge = 1e-100
	across := c.right.Scale(c.u(x)).Add(c.up.Scale(c.v(y)))
	origin, dir = across, c.forward
	if c.perspective {
		origin, dir = vec{}, dir.Add(across)
	}
	return origin, vec{X: dir.X + nudge, Y: dir.Y + nudge, Z: dir.Z + nudge}
}

// around returns the tile's pixels within du and dv of the offsets u and v.
func (c *canvas) around(u, v, du, dv float64) kernels.Rect {
	const doubt = 1e-3 // pixels; far above any rounding
	x, y := c.middleX+1+u*c.perPixel, c.middleY+1-v*c.perPixel
	dx, dy := du*c.perPixel+doubt, dv*c.perPixel+doubt
	return kernels.Rect{
		X0: within(x-dx, c.x0, c.x1), Y0: within(y-dy, c.y0, c.y1),
		X1: within(x+dx, c.x0, c.x1), Y1: within(y+dy, c.y0, c.y1),
	}
}

func within(x, lo, hi float64) int {
	switch {
	case x > hi:
		return int(hi)
	case x > lo:
		return int(x)
	}
	return int(lo)
}

// footprint returns the tile's pixels that can see a box or come within pad
// pixels of it, and a depth that nothing in the box is nearer than.
func (c *canvas) footprint(lo, hi vec, pad float64) (kernels.Rect, float32) {
	half := hi.Sub(lo).Scale(0.5)
	middle := c.turn(lo.Add(half))
	reach := half.Dot(c.forwardSize)
	near := middle.Z - reach
	bound := float32(near - 1e-6*(reach+math.Abs(near)))
	right, up, scale := c.right, c.up, 1.0
	switch {
	case middle.Z+reach < 0:
		return kernels.Rect{}, bound
	case !c.perspective:
	case near <= reach: // too close for the estimate below to be tight
		view := *c.view
		view.Eye = geom.Vec{}
		return cover(&view, geom.Box{Min: lo.Vec(), Max: hi.Vec()}, pad).Intersect(c.tile()), bound
	default:
		middle, scale = middle.Scale(1/middle.Z), 1/near
		right, up = right.Sub(c.forward.Scale(middle.X)), up.Sub(c.forward.Scale(middle.Y))
	}
	pad *= c.pixel
	return c.around(middle.X, middle.Y, half.Dot(right.Abs())*scale+pad, half.Dot(up.Abs())*scale+pad), bound
}

// cover is View.Cover for what reaches pad pixels beyond a box.
func cover(view *kernels.View, box geom.Box, pad float64) kernels.Rect {
	n, wider := int(math.Ceil(pad)), *view
	wider.Width, wider.Height = view.Width+2*n, view.Height+2*n
	r := wider.Cover(box)
	if r.Empty() {
		return r
	}
	r.X0, r.Y0 = r.X0-2*n, r.Y0-2*n
	return r.Intersect(view.Rect())
}

// facing returns the cosine between the light and a normal of any length,
// once that is turned to face the ray along dir.
func facing(normal, dir, light vec) float64 {
	cos := normal.Dot(light) / math.Sqrt(normal.Dot(normal))
	switch {
	case math.IsNaN(cos):
		return 1
	case normal.Dot(dir) < 0:
		return -cos
	}
	return cos
}
