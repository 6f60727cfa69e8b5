package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/kernels"
)

// lattice is a block's cells as tables along each axis, so that uniform and
// rectilinear grids, and the edges of both, need no cases of their own.
type lattice struct {
	block  *kernels.Block
	values kernels.Decoder
	macro  *kernels.Macrocells // nil unless they bound the values of these cells
	first  [3]int              // the index in the whole lattice of the first owned cell
	owned  [3]int              // cells
	whole  [3]int              // cells
	// Entry i+1 of the tables is for the plane where owned cell i begins. They have
	// one plane to spare at each end, which is repeated at the grid's edge.
	at     [3][]float64 // world coordinate
	offset [3][]int     // share of the index into the block's values
	// constant is whether each cell has one value, at its first corner's offset.
	constant bool
}

// newLattice returns the block's own cells. A grid's one flat axis, if it has
// just one, gets no thickness.
func newLattice(b *kernels.Block) *lattice {
	l := &lattice{block: b, values: b.Values.Decoder(), macro: &b.Macro, first: b.Owned.Min, owned: b.Owned.Dims(), whole: b.Cells(), constant: b.CellData}
	for axis := range 3 {
		l.fill(axis, func(plane int) (float64, int) {
			if flat, ok := flatAxis(&b.Grid); ok && flat == axis {
				return cellMiddle(b, axis, 0), 0
			}
			return b.Plane(axis, plane), plane
		})
	}
	return l
}

// newSmoothLattice returns cells with a value at each corner. For cell data
// those corners are the centres of the block's cells, and the grid's edges.
func newSmoothLattice(b *kernels.Block) *lattice {
	l := newLattice(b)
	if l.constant = false; b.CellData {
		l.macro = nil
	}
	for axis, cells := range b.Cells() {
		if !b.CellData || b.Dims[axis] == 1 {
			continue
		}
		l.whole[axis]++
		if b.Owned.Max[axis] == cells {
			l.owned[axis]++
		}
		l.fill(axis, func(plane int) (float64, int) {
			if plane == 0 || plane > cells {
				return b.Plane(axis, min(plane, cells)), plane - 1
			}
			return cellMiddle(b, axis, plane-1), plane - 1
		})
	}
	return l
}

// fill makes an axis's tables from each plane's coordinate and sample.
func (l *lattice) fill(axis int, describe func(plane int) (at float64, sample int)) {
	stored, stride := &l.block.Stored, l.block.Strides()[axis]
	l.at[axis], l.offset[axis] = make([]float64, l.owned[axis]+3), make([]int, l.owned[axis]+3)
	for i := range l.at[axis] {
		at, sample := describe(min(max(l.first[axis]+i-1, 0), l.whole[axis]))
		sample = min(max(sample, stored.Min[axis]), stored.Max[axis]-1)
		l.at[axis][i], l.offset[axis][i] = at, (sample-stored.Min[axis])*stride
	}
}

func cellMiddle(b *kernels.Block, axis, cell int) float64 {
	return (b.Plane(axis, cell) + b.Plane(axis, cell+1)) / 2
}

// flatAxis returns the axis with a single point, if there is exactly one.
func flatAxis(g *geom.Grid) (axis int, ok bool) {
	count := 0
	for a, points := range g.Dims {
		if points == 1 {
			axis, count = a, count+1
		}
	}
	return axis, count == 1
}

// value returns the value at the first corner of an owned cell, or of one beside them.
func (l *lattice) value(x index) float32 {
	return l.values.At(l.offset[0][x.i+1] + l.offset[1][x.j+1] + l.offset[2][x.k+1])
}

// corner returns where that corner is.
func (l *lattice) corner(x index) vec {
	return vec{X: l.at[0][x.i+1], Y: l.at[1][x.j+1], Z: l.at[2][x.k+1]}
}

// global returns an owned cell's index in the whole lattice.
func (l *lattice) global(x index) index {
	return index{l.first[0] + x.i, l.first[1] + x.j, l.first[2] + x.k}
}

// valueRange returns bounds on a brick's values.
func (l *lattice) valueRange(brick index) kernels.Range {
	const perBrick = kernels.MacroSize / brickSize // bricks must tile macrocells
	if l.macro == nil {
		return kernels.Range{Min: float32(math.Inf(-1)), Max: float32(math.Inf(1))}
	}
	return l.macro.At(brick.i/perBrick, brick.j/perBrick, brick.k/perBrick)
}

// classify returns the cells of a brick that have all their values from least
// to greatest, and those that have some. Bits past the owned cells are arbitrary.
func (l *lattice) classify(brick index, least, greatest float32) (all, some uint64) {
	const side = brickSize + 1
	var rows [side * side]uint8
	l.markCorners(&rows, brick, least, greatest)
	// For each plane of corners, a bit for each square whose four corners are all
	// in range, or some are. Constant cells have only their first corner.
	var allOf, someOf [side]uint64
	for k := range side {
		var left, right uint64
		for j := range side {
			row := uint64(rows[k*side+j]) & (1<<side - 1)
			left, right = left|row&15<<(4*j), right|row>>1<<(4*j)
		}
		allOf[k], someOf[k] = left&0xffff, left&0xffff
		if !l.constant {
			both, either := left&right, left|right
			allOf[k], someOf[k] = both&(both>>4)&0xffff, (either|either>>4)&0xffff
		}
	}
	for k := range brickSize {
		above := k + int(bit(!l.constant))
		all |= allOf[k] & allOf[above] << (16 * k)
		some |= (someOf[k] | someOf[above]) << (16 * k)
	}
	return all, some
}

// markCorners gives each row of a brick's corners along x a bit for each value from least to greatest.
func (l *lattice) markCorners(rows *[(brickSize + 1) * (brickSize + 1)]uint8, brick index, least, greatest float32) {
	const side = brickSize + 1
	var offsets [3][side]int
	for axis, i := range brick.array() {
		all := l.offset[axis][i*brickSize+1:]
		for n := range side {
			offsets[axis][n] = all[min(n, len(all)-1)]
		}
	}
	var starts [len(rows)]int
	for k, z := range offsets[2] {
		for j, y := range offsets[1] {
			starts[k*side+j] = offsets[0][0] + y + z
		}
	}
	x, floats := &offsets[0], l.values.InPlace()
	if x[side-1] == x[0]+side-1 && starts[len(starts)-1]+bulk.RowLength <= len(floats) {
		bulk.MarkRows(rows[:], floats, starts[:], least, greatest)
		return
	}
	// The samples are of another type, or repeat at the block's edge.
	for n, start := range starts {
		var row uint64
		for i := range x {
			v := l.values.At(start + x[i] - x[0])
			row |= bit(v >= least) & bit(v <= greatest) << i
		}
		rows[n] = uint8(row)
	}
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
