package surface

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/kernels"
)

type boundary struct {
	*cellTree
	Source
	lattice *lattice
	palette *palette
	box     kernels.Box // the clip box
	tests   []cellTest
}

// cellTest passes the cells whose values all lie in a range.
type cellTest struct {
	*lattice
	least, greatest float32
}

// NewBoundary returns a layer of the outer faces of a grid's cells, leaving out
// cells that have a NaN or a value outside the threshold. Where the clip box
// cuts through cells, the cut is capped.
func NewBoundary(ctx context.Context, s Source, style Style, threads int) (Layer, error) {
	palette, err := s.prepare(style)
	if err != nil {
		return nil, err
	}
	if s.Block.Owned.Count() == 0 {
		return &geometry{}, nil
	}
	l := &boundary{Source: s, lattice: newLattice(s.colors()), palette: palette, box: s.clip()}
	l.cellTree = newCellTree(l.lattice, l.box)
	if t := s.Threshold; t != nil {
		l.tests = append(l.tests, cellTest{newLattice(t.Block), float32(t.Min), float32(t.Max)})
	}
	if s.Threshold == nil || s.Threshold.Block != s.colors() {
		l.tests = append(l.tests, cellTest{l.lattice, float32(math.Inf(-1)), float32(math.Inf(1))})
	}
	kept, exposed, inside := newBricks(l.lattice.owned), newBricks(l.lattice.owned), l.lattice.inside(l.box)
	if err := kept.fill(ctx, threads, func(brick [3]int) uint64 { return l.sift(brick, inside(brick)) }); err != nil {
		return nil, err
	}
	if err := exposed.fill(ctx, threads, kept.rim); err != nil {
		return nil, err
	}
	l.grow(exposed)
	return l, nil
}

// sift returns those of a brick's cells that pass the tests.
func (l *boundary) sift(brick [3]int, cells uint64) uint64 {
	for _, t := range l.tests {
		if r := t.valueRange(brick); cells == 0 || r.Max < t.least || r.Min > t.greatest {
			return 0
		}
		all, _ := t.classify(brick, t.least, t.greatest)
		cells &= all
	}
	return cells
}

// rim returns a brick's cells that lack one of their six neighbours.
func (b *bricks) rim(brick [3]int) uint64 {
	own := *b.at(brick)
	buried := own
	for axis := 0; axis < 3 && buried != 0; axis++ {
		beside := func(step int) uint64 {
			other := brick
			if other[axis] += step; other[axis] < 0 || other[axis] >= b.dims[axis] {
				return 0
			}
			return *b.at(other)
		}
		step, first := slabStep(axis), firstSlab[axis]
		last := first << (3 * step)
		buried &= own&^last<<step | beside(-1)&last>>(3*step)
		buried &= own&^first>>step | beside(1)&first<<(3*step)
	}
	return own &^ buried
}

// keeps is sift for one cell, which may be beside the owned ones.
func (l *boundary) keeps(cell [3]int) bool {
	for axis, i := range cell {
		at, global := l.lattice.at[axis], l.lattice.first[axis]+i
		if global < 0 || global >= l.lattice.whole[axis] || !overlaps(at[i+1], at[i+2], l.box.Min[axis], l.box.Max[axis]) {
			return false
		}
	}
	for _, t := range l.tests {
		for n := range 1 + 7*int(bit(!t.constant)) {
			if v := t.value(cell[0]+n&1, cell[1]+n>>1&1, cell[2]+n>>2); !(v >= t.least && v <= t.greatest) {
				return false
			}
		}
	}
	return true
}

func (l *boundary) draw(c canvas) {
	l.walk(&c, func(cell visibleCell) { l.drawCell(&c, &cell) })
}

// faces remembers which of a cell's faces are bare, as pixels ask: for each
// axis the lower and the upper.
type faces [3][2]struct{ known, bare bool }

func (l *boundary) bare(f *faces, cell [3]int, axis int, upper bool) bool {
	face := &f[axis][bit(upper)]
	if !face.known {
		cell[axis] += 2*int(bit(upper)) - 1
		face.known, face.bare = true, !l.keeps(cell)
	}
	return face.bare
}

func (l *boundary) drawCell(c *canvas, cell *visibleCell) {
	var faces faces
	for y := cell.pixels.Y0; y < cell.pixels.Y1; y++ {
		for x, i := cell.pixels.X0, c.Rect.Offset(cell.pixels.X0, y); x < cell.pixels.X1; x, i = x+1, i+1 {
			if c.Depth[i] < cell.near {
				continue
			}
			origin, dir := c.ray(x, y)
			in, out := cell.crossings(origin, dir)
			enter, leave := max(in.x, in.y, in.z), min(out.x, out.y, out.z)
			if enter > leave {
				continue
			}
			// From inside the kept cells, the faces that are seen are those that the ray leaves by.
			depth, crossings, entering := enter, in.array(), true
			for range 2 {
				for axis, d := range dir.array() {
					if crossings[axis] == depth && c.open(i, float32(depth)) && l.bare(&faces, cell.index, axis, (d < 0) == entering) {
						l.shade(c, i, cell.index, axis, depth, origin, dir)
					}
				}
				depth, crossings, entering = leave, out.array(), false
			}
		}
	}
}

// shade offers pixel i a face of a cell that is square to an axis.
func (l *boundary) shade(c *canvas, i int, cell [3]int, axis int, depth float64, origin, dir vec) {
	at := place{cell: l.lattice.global(cell)}
	for a, x := range origin.add(dir.scale(depth)).add(c.eye).array() {
		if from, to := l.lattice.at[a][cell[a]+1], l.lattice.at[a][cell[a]+2]; to > from {
			at.share[a] = min(max((x-from)/(to-from), 0), 1)
		}
	}
	var normal kernels.Vec
	normal[axis] = 1
	color := l.palette.color(at.sample(l.colors()))
	c.offer(i, float32(depth), l.palette.lit(color, facing(vecOf(normal), dir, c.forward)), cellID(at.cell, l.lattice.whole))
}
