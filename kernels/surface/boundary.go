package surface

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/geom"
)

type boundary struct {
	*cellTree
	Source
	lattice *lattice
	palette *palette
	box     geom.Box // the clip box
	tests   []cellTest
	kept    bricks // the owned cells that pass them
}

// cellTest passes the cells whose values all lie in a range.
type cellTest struct {
	*lattice
	least, greatest float32
}

// sift returns those of some cells of a brick that pass.
func (t *cellTest) sift(brick index, cells uint64) uint64 {
	if r := t.valueRange(brick); cells == 0 || r.Max < t.least || r.Min > t.greatest {
		return 0
	}
	all, _ := t.classify(brick, t.least, t.greatest)
	return cells & all
}

// NewBoundary returns a layer of the outer faces of a grid's cells, leaving out
// cells that are hidden, or have a NaN or a value outside the threshold. Where
// the clip box cuts through cells, the cut is capped.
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
	if len(s.Block.Hidden) > 0 {
		l.tests = append(l.tests, newLattice(s.Block).unhidden())
	}
	inside := l.lattice.inside(l.box)
	l.kept, err = newBricks(ctx, l.lattice.owned, threads, func(brick index) uint64 { return l.sift(brick, inside(brick)) })
	if err != nil {
		return nil, err
	}
	exposed, err := newBricks(ctx, l.lattice.owned, threads, l.kept.rim)
	if err != nil {
		return nil, err
	}
	return l, l.grow(ctx, exposed, threads)
}

// sift returns those of a brick's cells that pass the tests.
func (l *boundary) sift(brick index, cells uint64) uint64 {
	for _, t := range l.tests {
		cells = t.sift(brick, cells)
	}
	return cells
}

// rim returns a brick's cells that lack one of their six neighbours.
func (b *bricks) rim(brick index) uint64 {
	own := b.at(brick)
	buried := own
	for axis := 0; axis < 3 && buried != 0; axis++ {
		buried &= b.beside(brick, axis, -1) & b.beside(brick, axis, 1)
	}
	return own &^ buried
}

// beside returns those of a brick's cells whose neighbour, a step of 1 or -1 along an axis, has its bit set.
func (b *bricks) beside(brick index, axis, step int) uint64 {
	own, other := b.at(brick), uint64(0)
	if next := brick.step(axis, step); uint(next.array()[axis]) < uint(b.dims[axis]) {
		other = b.at(next)
	}
	shift, first := slabStep(axis), firstSlab[axis]
	if last := first << (3 * shift); step < 0 {
		return own&^last<<shift | other&last>>(3*shift)
	}
	return own&^first>>shift | other&first<<(3*shift)
}

// keeps is sift for one cell, which may be beside the owned ones.
func (l *boundary) keeps(cell index) bool {
	for axis, i := range cell.array() {
		at, global := l.lattice.at[axis], l.lattice.first[axis]+i
		if global < 0 || global >= l.lattice.whole[axis] || !overlaps(at[i+1], at[i+2], l.box.Min[axis], l.box.Max[axis]) {
			return false
		}
	}
	for _, t := range l.tests {
		for n := range 1 + 7*int(bit(!t.constant)) {
			if v := t.value(index{cell.i + n&1, cell.j + n>>1&1, cell.k + n>>2}); !(v >= t.least && v <= t.greatest) {
				return false
			}
		}
	}
	return true
}

func (l *boundary) Bytes() int64 { return l.cellTree.Bytes() + l.kept.bytes() }

func (l *boundary) draw(c canvas) {
	if c.batch != nil {
		l.walkBricks(&c, func(brick index, cells uint64) { l.drawBrick(c.batch, brick, cells) })
		return
	}
	var cell visibleCell
	l.walk(&c, &cell, func() {
		cell.eachPassage(&c, func(passages []passage) { l.drawFaces(&c, &cell, passages) })
	})
}

// faces remembers which of a cell's faces are bare, as pixels ask: for each
// axis the lower and the upper.
type faces [3][2]struct{ known, bare bool }

func (l *boundary) bare(f *faces, cell index, axis int, upper bool) bool {
	face := &f[axis][bit(upper)]
	if !face.known {
		face.known, face.bare = true, !l.keeps(cell.step(axis, 2*int(bit(upper))-1))
	}
	return face.bare
}

func (l *boundary) drawFaces(c *canvas, cell *visibleCell, passages []passage) {
	var faces faces
	for i := range passages {
		p := &passages[i]
		in, out := cell.crossings(p.origin, p.dir)
		try := func(depth float64, crossings vec, entering bool) {
			if !c.open(p.pixel, float32(depth)) {
				return
			}
			for axis := range 3 {
				if crossings.Along(axis) == depth && l.bare(&faces, cell.index, axis, (p.dir.Along(axis) < 0) == entering) {
					l.shade(c, p, cell.index, axis, depth)
				}
			}
		}
		try(p.enter, in, true)
		try(p.leave, out, false) // what is seen from among the kept cells
	}
}

// shade offers a passage's pixel a face of a cell that is square to an axis.
func (l *boundary) shade(c *canvas, ray *passage, cell index, axis int, depth float64) {
	p, grid := ray.origin.Add(ray.dir.Scale(depth)).Add(c.eye), &l.Block.Grid
	lo, hi := l.lattice.corner(cell), l.lattice.corner(index{cell.i + 1, cell.j + 1, cell.k + 1})
	share := func(axis int, x, from, to float64) float64 {
		if grid.Dims[axis] == 1 || x <= from {
			return 0
		}
		return min((x-from)/(to-from), 1)
	}
	at := place{l.lattice.global(cell), vec{X: share(0, p.X, lo.X, hi.X), Y: share(1, p.Y, lo.Y, hi.Y), Z: share(2, p.Z, lo.Z, hi.Z)}}
	cos := math.Copysign(1, ray.dir.Along(axis)) * c.light.Along(axis)
	c.offer(ray.pixel, float32(depth), l.palette.lit(l.palette.color(at.sample(l.colors())), cos), at.cell.id(&l.lattice.whole))
}
