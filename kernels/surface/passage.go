package surface

import "github.com/oriel-hpc/oriel/kernels"

// visibleCell is a cell that some pixels may show.
type visibleCell struct {
	index  index // among the owned cells
	lo, hi vec   // of its part in the clip box, from the eye
	pixels kernels.Rect
	near   float32 // no part of it is nearer

	found [passagesAtOnce]passage
}

// passagesAtOnce is more than most cells have.
const passagesAtOnce = 64

// passage is the way of a pixel's ray through a cell, which may be a mere touch.
type passage struct {
	pixel        int
	origin, dir  vec
	enter, leave float64 // depths
}

// eachPassage calls draw, a batch at a time, for the pixels whose rays reach the cell. Which rays those are
// cannot be predicted, so they are collected without a branch.
func (cell *visibleCell) eachPassage(c *canvas, draw func([]passage)) {
	n, r := 0, cell.pixels
	for y := r.Y0; y < r.Y1; y++ {
		for x, i := r.X0, c.Rect.Offset(r.X0, y); x < r.X1; x, i = x+1, i+1 {
			hidden := c.Depth[i]
			if hidden < cell.near {
				continue
			}
			p := &cell.found[n]
			cell.pass(p, c, x, y)
			if n += int(bit(p.enter <= p.leave) & bit(float32(p.enter) <= hidden)); n == passagesAtOnce {
				draw(cell.found[:])
				n = 0
			}
		}
	}
	if n > 0 {
		draw(cell.found[:n])
	}
}

// pass sets p to the way of a pixel's ray through the cell. If it misses, it leaves before it enters.
func (cell *visibleCell) pass(p *passage, c *canvas, x, y int) {
	origin, dir := c.ray(x, y)
	in, out := cell.crossings(origin, dir)
	p.pixel, p.origin, p.dir, p.enter, p.leave = c.Rect.Offset(x, y), origin, dir, max(in.X, in.Y, in.Z), min(out.X, out.Y, out.Z)
}

// crossings returns the depths at which a ray enters and leaves the space
// between the cell's two planes on each axis.
func (cell *visibleCell) crossings(origin, dir vec) (in, out vec) {
	inverse := dir.Inverse()
	in, out = cell.lo.Sub(origin).Mul(inverse), cell.hi.Sub(origin).Mul(inverse)
	if dir.X < 0 {
		in.X, out.X = out.X, in.X
	}
	if dir.Y < 0 {
		in.Y, out.Y = out.Y, in.Y
	}
	if dir.Z < 0 {
		in.Z, out.Z = out.Z, in.Z
	}
	return in, out
}
