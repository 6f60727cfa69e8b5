package surface

import (
	"context"
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// index names a cell or a brick. Like vec, it is a struct for speed.
type index struct{ i, j, k int }

// child returns the cell of a brick's bit.
func (x index) child(bit int) index {
	return index{x.i*brickSize + bit&3, x.j*brickSize + bit>>2&3, x.k*brickSize + bit>>4}
}

// step returns the neighbour n places along an axis.
func (x index) step(axis, n int) index {
	return index{x.i + n*int(bit(axis == 0)), x.j + n*int(bit(axis == 1)), x.k + n*int(bit(axis == 2))}
}

func (x index) array() [3]int { return [3]int{x.i, x.j, x.k} }

// id numbers a cell of a grid of the given size. It wraps at 2³², which still
// tells apart cells near enough to tie in depth.
func (x index) id(cells *[3]int) uint32 { return uint32((x.k*cells[1]+x.j)*cells[0] + x.i) }

// cellTree holds the cells of a lattice that have something to draw. Each level
// has a bit for each brick of the level below, up to a single brick.
type cellTree struct {
	planes [3][]float64 // between the cells, moved into the clip box
	levels []bricks
	rows   []geom.Box // around what each row along x has, on the second level from the top
}

func newCellTree(l *lattice, clip geom.Box) *cellTree {
	t := &cellTree{}
	for axis, at := range l.at {
		for _, plane := range at[1 : len(at)-1] {
			t.planes[axis] = append(t.planes[axis], min(max(plane, clip.Min[axis]), clip.Max[axis]))
		}
	}
	return t
}

// overlaps reports whether the space between two planes reaches into lo to hi.
func overlaps(from, to, lo, hi float64) bool {
	return lo <= hi && (to > lo && from < hi || from == to && from >= lo && to <= hi)
}

// inside returns a function that gives a brick's owned cells that reach into a box.
func (l *lattice) inside(box geom.Box) func(brick index) uint64 {
	var slabs [3][]uint64
	for axis, at := range l.at {
		slabs[axis] = make([]uint64, l.owned[axis]/brickSize+1)
		for i := range l.owned[axis] {
			if overlaps(at[i+1], at[i+2], box.Min[axis], box.Max[axis]) {
				slabs[axis][i/brickSize] |= firstSlab[axis] << (i % brickSize * slabStep(axis))
			}
		}
	}
	return func(brick index) uint64 { return slabs[0][brick.i] & slabs[1][brick.j] & slabs[2][brick.k] }
}

// grow builds the levels over the given cells.
func (t *cellTree) grow(ctx context.Context, cells bricks, threads int) (err error) {
	t.levels = []bricks{cells}
	for level := cells; level.count() > 1 && err == nil; t.levels = append(t.levels, level) {
		below := level
		level, err = newBricks(ctx, below.dims, threads, below.occupied)
	}
	if err == nil {
		t.findRows()
	}
	return err
}

// box returns the corners of a cell of some level.
func (t *cellTree) box(level int, cell index) (lo, hi vec) {
	shift := 2 * uint(level) & 63
	x, y, z := t.planes[0], t.planes[1], t.planes[2]
	return vec{X: x[cell.i<<shift], Y: y[cell.j<<shift], Z: z[cell.k<<shift]},
		vec{X: x[min((cell.i+1)<<shift, len(x)-1)], Y: y[min((cell.j+1)<<shift, len(y)-1)], Z: z[min((cell.k+1)<<shift, len(z)-1)]}
}

// findRows sets the rows from the levels.
func (t *cellTree) findRows() {
	const side = brickSize * brickSize
	level, rows := max(len(t.levels)-2, 0), slices.Repeat([]geom.Box{geom.Nowhere}, side*side)
	t.levels[level].each(func(brick index, mask uint64) {
		for ; mask != 0; mask &= mask - 1 {
			cell := brick.child(bits.TrailingZeros64(mask))
			lo, hi := t.box(level, cell)
			row := &rows[cell.k*side+cell.j]
			*row = row.Union(geom.Box{Min: lo.Vec(), Max: hi.Vec()})
		}
	})
	t.rows = slices.Clone(slices.DeleteFunc(rows, geom.Box.Empty))
}

// Cover is as tight as the top two levels allow.
func (t *cellTree) Cover(view *kernels.View) (r kernels.Rect) {
	for _, row := range t.rows {
		r = r.Union(view.Cover(row))
	}
	return r
}

// walkBricks calls draw with the cells of each brick that may show in the tile, nearer ones first.
func (t *cellTree) walkBricks(c *canvas, draw func(brick index, cells uint64)) {
	t.visit(c, len(t.levels)-1, index{}, c.mirror(), draw)
}

// mirror returns what [mirrored] needs to put the bits of a brick in order from front to back.
func (c *canvas) mirror() int {
	_, dir := c.ray(int(c.x0+c.x1)/2, int(c.y0+c.y1)/2)
	return int(3*bit(dir.X < 0) | 12*bit(dir.Y < 0) | 48*bit(dir.Z < 0))
}

func (t *cellTree) visit(c *canvas, level int, brick index, mirror int, draw func(index, uint64)) {
	if level == 0 {
		draw(brick, t.levels[0].at(brick))
		return
	}
	for mask := mirrored(t.levels[level].at(brick), mirror); mask != 0; mask &= mask - 1 {
		at := brick.child(bits.TrailingZeros64(mask) ^ mirror)
		if lo, hi := t.box(level, at); !c.hides(c.footprint(lo.Sub(c.eye), hi.Sub(c.eye), 0)) {
			t.visit(c, level-1, at, mirror, draw)
		}
	}
}

// walk sets cell to each that may show in the tile, nearer ones first, and calls draw.
func (t *cellTree) walk(c *canvas, cell *visibleCell, draw func()) {
	mirror := c.mirror()
	t.walkBricks(c, func(brick index, cells uint64) {
		for mask := mirrored(cells, mirror); mask != 0; mask &= mask - 1 {
			t.aim(c, cell, brick.child(bits.TrailingZeros64(mask)^mirror))
			if cell.pixels, cell.near = c.footprint(cell.lo, cell.hi, 0); !c.hides(cell.pixels, cell.near) {
				draw()
			}
		}
	})
}

// aim sets a cell's index and its box.
func (t *cellTree) aim(c *canvas, cell *visibleCell, at index) {
	lo, hi := t.box(0, at)
	cell.index, cell.lo, cell.hi = at, lo.Sub(c.eye), hi.Sub(c.eye)
}

// mirrored moves each bit i of a mask to i^mirror.
func mirrored(mask uint64, mirror int) uint64 {
	for i, low := range &[...]uint64{0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff} {
		if mirror>>i&1 == 1 {
			mask = mask&low<<(1<<i) | mask>>(1<<i)&low
		}
	}
	return mask
}

// Bytes is that of the layers that embed the tree, whose other tables are small.
func (t *cellTree) Bytes() (bytes int64) {
	for _, level := range t.levels {
		bytes += level.bytes()
	}
	return bytes
}
