package surface

import (
	"context"
	"math/bits"

	"github.com/oriel-hpc/oriel/kernels"
)

// brickSize is the edge of a brick, whose cells fit the bits of a uint64: cell
// (i, j, k) is bit i + 4j + 16k.
const brickSize = 4

// firstSlab holds, for each axis, the bits of a brick's first layer of cells.
var firstSlab = [3]uint64{0x1111111111111111, 0x000f000f000f000f, 0x000000000000ffff}

// slabStep is how many bits apart neighbours along an axis are.
func slabStep(axis int) int { return 1 << (2 * axis) }

// bricks is a bit for each cell of a box.
type bricks struct {
	dims  [3]int
	masks []uint64 // x fastest
}

func newBricks(cells [3]int) bricks {
	var b bricks
	for axis, n := range cells {
		b.dims[axis] = (n + brickSize - 1) / brickSize
	}
	b.masks = make([]uint64, b.dims[0]*b.dims[1]*b.dims[2])
	return b
}

func (b *bricks) at(brick [3]int) *uint64 {
	return &b.masks[(brick[2]*b.dims[1]+brick[1])*b.dims[0]+brick[0]]
}

// fill sets every brick's mask.
func (b *bricks) fill(ctx context.Context, threads int, mask func(brick [3]int) uint64) error {
	return kernels.Parallel(ctx, threads, b.dims[2]*b.dims[1], func(_, row int) {
		for i := range b.dims[0] {
			// Memory that stays zero and unwritten costs nothing.
			if m := mask([3]int{i, row % b.dims[1], row / b.dims[1]}); m != 0 {
				b.masks[row*b.dims[0]+i] = m
			}
		}
	})
}

// each calls do for the bricks with any bit set.
func (b *bricks) each(do func(brick [3]int, mask uint64)) {
	for i, mask := range b.masks {
		if mask != 0 {
			do([3]int{i % b.dims[0], i / b.dims[0] % b.dims[1], i / b.dims[0] / b.dims[1]}, mask)
		}
	}
}

// child returns the cell of a brick's bit.
func child(brick [3]int, index int) [3]int {
	return [3]int{brick[0]*brickSize + index&3, brick[1]*brickSize + index>>2&3, brick[2]*brickSize + index>>4}
}

// cellTree holds the cells of a lattice that have something to draw. Each level
// has a bit for each brick of the level below, up to a single brick.
type cellTree struct {
	planes [3][]float64 // between the cells, moved into the clip box
	levels []bricks
}

func newCellTree(l *lattice, clip kernels.Box) *cellTree {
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
func (l *lattice) inside(box kernels.Box) func(brick [3]int) uint64 {
	var slabs [3][]uint64
	for axis, at := range l.at {
		slabs[axis] = make([]uint64, l.owned[axis]/brickSize+1)
		for i := range l.owned[axis] {
			if overlaps(at[i+1], at[i+2], box.Min[axis], box.Max[axis]) {
				slabs[axis][i/brickSize] |= firstSlab[axis] << (i % brickSize * slabStep(axis))
			}
		}
	}
	return func(brick [3]int) uint64 { return slabs[0][brick[0]] & slabs[1][brick[1]] & slabs[2][brick[2]] }
}

// grow builds the levels over the given cells.
func (t *cellTree) grow(cells bricks) {
	t.levels = []bricks{cells}
	for below := cells; len(below.masks) > 1; {
		level := newBricks(below.dims)
		below.each(func(b [3]int, _ uint64) {
			*level.at([3]int{b[0] / brickSize, b[1] / brickSize, b[2] / brickSize}) |= 1 << (b[0]&3 | b[1]&3<<2 | b[2]&3<<4)
		})
		t.levels, below = append(t.levels, level), level
	}
}

// box returns the corners of a cell of some level.
func (t *cellTree) box(level int, cell [3]int) (lo, hi vec) {
	shift := 2 * uint(level) & 63
	x, y, z := t.planes[0], t.planes[1], t.planes[2]
	return vec{x[cell[0]<<shift], y[cell[1]<<shift], z[cell[2]<<shift]},
		vec{x[min((cell[0]+1)<<shift, len(x)-1)], y[min((cell[1]+1)<<shift, len(y)-1)], z[min((cell[2]+1)<<shift, len(z)-1)]}
}

// Cover is as tight as the top two levels allow.
func (t *cellTree) Cover(view *kernels.View) kernels.Rect {
	var r kernels.Rect
	level := max(len(t.levels)-2, 0)
	t.levels[level].each(func(brick [3]int, mask uint64) {
		for ; mask != 0; mask &= mask - 1 {
			lo, hi := t.box(level, child(brick, bits.TrailingZeros64(mask)))
			box := kernels.Box{Min: lo.array(), Max: hi.array()}
			r = r.Union(view.Cover(box))
		}
	})
	return r
}

// visibleCell is a cell that some pixels may show.
type visibleCell struct {
	index  [3]int // among the owned cells
	lo, hi vec    // of its part in the clip box, from the eye
	pixels kernels.Rect
	near   float32 // no part of it is nearer
}

// walk calls draw for the cells that may show in the tile, nearer ones first.
func (t *cellTree) walk(c *canvas, draw func(visibleCell)) {
	_, dir := c.ray(int(c.x0+c.x1)/2, int(c.y0+c.y1)/2)
	mirror := int(3*bit(dir.x < 0) | 12*bit(dir.y < 0) | 48*bit(dir.z < 0))
	t.visit(c, len(t.levels)-1, [3]int{}, mirror, draw)
}

func (t *cellTree) visit(c *canvas, level int, brick [3]int, mirror int, draw func(visibleCell)) {
	for mask := mirrored(*t.levels[level].at(brick), mirror); mask != 0; mask &= mask - 1 {
		cell := child(brick, bits.TrailingZeros64(mask)^mirror)
		lo, hi := t.box(level, cell)
		lo, hi = lo.sub(c.eye), hi.sub(c.eye)
		switch pixels, near := c.footprint(lo, hi, 0); {
		case c.hides(pixels, near):
		case level == 0:
			draw(visibleCell{cell, lo, hi, pixels, near})
		default:
			t.visit(c, level-1, cell, mirror, draw)
		}
	}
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

// crossings returns the depths at which a ray enters and leaves the space
// between the cell's two planes on each axis.
func (cell *visibleCell) crossings(origin, dir vec) (in, out vec) {
	inverse := dir.inverse()
	in, out = cell.lo.sub(origin).mul(inverse), cell.hi.sub(origin).mul(inverse)
	if dir.x < 0 {
		in.x, out.x = out.x, in.x
	}
	if dir.y < 0 {
		in.y, out.y = out.y, in.y
	}
	if dir.z < 0 {
		in.z, out.z = out.z, in.z
	}
	return in, out
}
