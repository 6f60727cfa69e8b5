package surface

import (
	"context"
	"math"
	"math/bits"

	"github.com/oriel-hpc/oriel/internal/parallel"
)

// brickSize is the edge of a brick, whose cells fit the bits of a uint64: cell
// (i, j, k) is bit i + 4j + 16k.
const brickSize = 4

// firstSlab holds, for each axis, the bits of a brick's first layer of cells.
var firstSlab = [3]uint64{0x1111111111111111, 0x000f000f000f000f, 0x000000000000ffff}

// slabStep is how many bits apart neighbours along an axis are.
func slabStep(axis int) int { return 1 << (2 * axis) }

// bricks is a bit for each cell of a box. Bricks that are empty or full take
// next to no memory, so its size follows the area of a surface.
type bricks struct {
	dims [3]int
	runs []brickRun
}

const runLength = 64

// brickRun is some bricks in a row, counted with x fastest.
type brickRun struct {
	full, mixed uint64   // a bit for each brick that has all its cells, or only some
	masks       []uint64 // of the mixed ones
}

// bricksOf returns the bricks that cover some cells, without their masks.
func bricksOf(cells [3]int) (b bricks) {
	for axis, n := range cells {
		b.dims[axis] = (n + brickSize - 1) / brickSize
	}
	return b
}

// newBricks returns the bricks that cover some cells, with the masks that a function gives them.
func newBricks(ctx context.Context, cells [3]int, threads int, mask func(brick index) uint64) (bricks, error) {
	b := bricksOf(cells)
	b.runs = make([]brickRun, (b.count()+runLength-1)/runLength)
	err := parallel.Do(ctx, threads, len(b.runs), func(_, i int) {
		var run brickRun
		masks, brick := make([]uint64, 0, runLength), b.brick(i*runLength)
		for n := range min(b.count()-i*runLength, runLength) {
			if m := mask(brick); m == math.MaxUint64 {
				run.full |= 1 << n
			} else if m != 0 {
				run.mixed, masks = run.mixed|1<<n, append(masks, m)
			}
			if brick.i++; brick.i == b.dims[0] {
				brick = b.brick(i*runLength + n + 1)
			}
		}
		b.runs[i] = brickRun{run.full, run.mixed, append([]uint64(nil), masks...)}
	})
	return b, err
}

func (b *bricks) count() int { return b.dims[0] * b.dims[1] * b.dims[2] }

func (b *bricks) bytes() int64 {
	bytes := sizeOf(b.runs)
	for i := range b.runs {
		bytes += sizeOf(b.runs[i].masks)
	}
	return bytes
}

// brick returns the n-th brick.
func (b *bricks) brick(n int) index {
	return index{n % b.dims[0], n / b.dims[0] % b.dims[1], n / b.dims[0] / b.dims[1]}
}

// place is the inverse of brick.
func (b *bricks) place(brick index) uint {
	return uint((brick.k*b.dims[1]+brick.j)*b.dims[0] + brick.i)
}

// at returns a brick's mask.
func (b *bricks) at(brick index) uint64 {
	n := b.place(brick)
	return b.runs[n/runLength].at(n % runLength)
}

func (r *brickRun) at(n uint) uint64 {
	if r.mixed>>n&1 == 0 {
		return -(r.full >> n & 1)
	}
	return r.masks[bits.OnesCount64(r.mixed&(1<<n-1))]
}

// each calls do for the bricks with any bit set.
func (b *bricks) each(do func(brick index, mask uint64)) {
	for i := range b.runs {
		run := &b.runs[i]
		for left := run.full | run.mixed; left != 0; left &= left - 1 {
			n := bits.TrailingZeros64(left)
			do(b.brick(i*runLength+n), run.at(uint(n)))
		}
	}
}

// dense returns the mask of every brick, x fastest.
func (b *bricks) dense() []uint64 {
	masks := make([]uint64, b.count())
	b.each(func(brick index, mask uint64) { masks[b.place(brick)] = mask })
	return masks
}

// occupied takes these bricks for the cells of a coarser level, and returns
// those of one of its bricks that have any bit set.
func (b *bricks) occupied(coarse index) (mask uint64) {
	for n := range 64 {
		if x := coarse.child(n); x.i < b.dims[0] && x.j < b.dims[1] && x.k < b.dims[2] {
			place := b.place(x)
			run := &b.runs[place/runLength]
			mask |= (run.full | run.mixed) >> (place % runLength) & 1 << n
		}
	}
	return mask
}
