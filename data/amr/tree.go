package amr

import (
	"iter"
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/geom"
)

// Tree is the bricks of an adaptive grid, as the leaves of a k-d tree. It is read-only.
type Tree struct {
	// Bricks is in the order of the tree, so those of a subtree are consecutive.
	Bricks []Brick

	nodes  []node
	origin geom.Vec
	levels []level
	flat   [3]bool
}

// Brick is a box of leaves of one level.
type Brick struct {
	Level int
	Cells geom.Extent // counted as on its level
	// FirstID is the id of its first cell. Ids count through the bricks, x fastest in each.
	FirstID int64

	region geom.Extent
}

type level struct {
	spacing geom.Vec
	scale   [3]int // the cells of the finest level along one of its own
}

// Node names a subtree.
type Node int

// Root is the whole tree, and None is the part of an executor that has no bricks.
const (
	Root Node = 0
	None Node = -1
)

// node is a region. Unless it is a brick or a hole, a plane cuts it, and the lower half is the next node.
type node struct {
	region      geom.Extent
	axis, plane int
	upper       Node // Root if there are no halves
	from, to    int  // its bricks
	cells       int
}

// Leaf is one cell of a brick, counted as on its level.
type Leaf struct {
	Brick int
	Cell  [3]int
}

// Piece is some cells of a brick.
type Piece struct {
	Brick int
	Cells geom.Extent
}

// Halves returns the two sides of a subtree, unless it is a single brick or a hole.
func (t *Tree) Halves(n Node) (lower, upper Node, found bool) {
	if n == None || t.nodes[n].upper == Root {
		return None, None, false
	}
	return n + 1, t.nodes[n].upper, true
}

// Span returns the numbers of a subtree's bricks.
func (t *Tree) Span(n Node) (from, to int) {
	if n == None {
		return 0, 0
	}
	return t.nodes[n].from, t.nodes[n].to
}

// Pieces returns each of a subtree's bricks whole.
func (t *Tree) Pieces(n Node) []Piece {
	from, to := t.Span(n)
	pieces := make([]Piece, to-from)
	for i := range pieces {
		pieces[i] = Piece{from + i, t.Bricks[from+i].Cells}
	}
	return pieces
}

// Solid reports whether the grid has three dimensions.
func (t *Tree) Solid() bool { return t.flat == [3]bool{} }

// Spacing returns the size of a level's cells.
func (t *Tree) Spacing(level int) geom.Vec { return t.levels[level].spacing }

func (t *Tree) scaleOf(brick int) *[3]int { return &t.levels[t.Bricks[brick].Level].scale }

// place returns a coordinate, counted from a centre, of a position that is counted in halves of the finest cells.
// Every level so gets the same bits for one place.
func (t *Tree) place(axis, halves int, centre *geom.Vec) float64 {
	if t.flat[axis] {
		halves = 0
	}
	return t.origin[axis] - centre[axis] + float64(float64(halves)*t.levels[len(t.levels)-1].spacing[axis]/2)
}

func (t *Tree) boxOf(region geom.Extent, centre geom.Vec) (box geom.Box) {
	for axis := range 3 {
		box.Min[axis], box.Max[axis] = t.place(axis, 2*region.Min[axis], &centre), t.place(axis, 2*region.Max[axis], &centre)
	}
	return box
}

// Box returns the space that a piece fills, counted from a centre.
func (t *Tree) Box(p Piece, centre geom.Vec) geom.Box { return t.boxOf(t.regionOf(p), centre) }

// Reach returns a box, counted from a centre, round a subtree and the leaves that touch it.
func (t *Tree) Reach(n Node, centre geom.Vec) geom.Box {
	return t.boxOf(t.nodes[n].region, centre).Grow(t.levels[0].spacing)
}

// Grid returns some cells of a level as a grid of their own, counted from a centre. Kernels place samples in single
// precision, which is enough within a brick however deep its level is.
func (t *Tree) Grid(level int, cells geom.Extent, onPoints bool, centre geom.Vec) geom.Grid {
	grid := geom.Grid{Dims: t.Samples(cells, true).Dims(), CellData: !onPoints, Spacing: t.levels[level].spacing}
	for axis, scale := range t.levels[level].scale {
		grid.Origin[axis] = t.place(axis, 2*scale*cells.Min[axis], &centre)
	}
	return grid
}

// Samples returns the samples of some cells: themselves, or else their corners.
func (t *Tree) Samples(cells geom.Extent, onPoints bool) geom.Extent {
	if onPoints {
		return t.grown(cells, 0, 1)
	}
	return cells
}

// grown is [geom.Extent.Grow] along the axes that are not flat.
func (t *Tree) grown(e geom.Extent, below, above int) geom.Extent {
	for axis, flat := range t.flat {
		if !flat {
			e.Min[axis], e.Max[axis] = e.Min[axis]-below, e.Max[axis]+above
		}
	}
	return e
}

func (t *Tree) regionOf(p Piece) geom.Extent { return refined(p.Cells, t.scaleOf(p.Brick)) }

// Piece returns the leaf as a piece of one cell.
func (l Leaf) Piece() Piece { return Piece{l.Brick, geom.Extent{Min: l.Cell, Max: l.Cell}.Grow(0, 1)} }

func refined(cells geom.Extent, scale *[3]int) geom.Extent {
	for axis, by := range scale {
		cells.Min[axis], cells.Max[axis] = cells.Min[axis]*by, cells.Max[axis]*by
	}
	return cells
}

// coarsened returns the cells of a level that meet a region, which lies in the domain.
func coarsened(region geom.Extent, scale *[3]int) geom.Extent {
	for axis, by := range scale {
		region.Min[axis], region.Max[axis] = region.Min[axis]/by, (region.Max[axis]+by-1)/by
	}
	return region
}

// locate returns the leaf that holds a cell of the finest level. It first tries the brick of the last such search.
func (t *Tree) locate(p [3]int, last *int) (leaf Leaf, found bool) {
	if !t.Bricks[*last].region.Holds(&p) {
		n := &t.nodes[Root]
		if !n.region.Holds(&p) {
			return leaf, false
		}
		for at := Root; n.upper != Root; n = &t.nodes[at] {
			if at++; p[n.axis] >= n.plane {
				at = n.upper
			}
		}
		if n.from == n.to {
			return leaf, false
		}
		*last = n.from
	}
	scale := t.scaleOf(*last)
	return Leaf{*last, [3]int{p[0] / scale[0], p[1] / scale[1], p[2] / scale[2]}}, true
}

// finest returns a coordinate in units of the finest cells.
func (t *Tree) finest(axis int, x float64) float64 {
	if x = (x - t.origin[axis]) / t.levels[len(t.levels)-1].spacing[axis]; t.flat[axis] {
		return x + 0.5
	}
	return x
}

// LeafAt returns the leaf that holds a point. On a face between two, that is the upper one.
func (t *Tree) LeafAt(p geom.Vec) (leaf Leaf, found bool) {
	var cell [3]int
	for axis, cells := range t.nodes[Root].region.Max {
		const rounding = 1e-12
		x := t.finest(axis, p[axis])
		if !(x >= -rounding*float64(cells) && x <= (1+rounding)*float64(cells)) {
			return leaf, false
		}
		cell[axis] = min(max(int(x), 0), cells-1)
	}
	return t.locate(cell, new(int))
}

// ID returns a leaf's place among all the leaves.
func (t *Tree) ID(l Leaf) int64 {
	b := &t.Bricks[l.Brick]
	return b.FirstID + int64(b.Cells.Index(l.Cell))
}

// LeafNear returns the leaf whose id ends in some 32 bits, if it holds a point or is next to it.
func (t *Tree) LeafNear(p geom.Vec, low uint32) (leaf Leaf, found bool) {
	for id := int64(low); id < int64(t.nodes[Root].cells); id += 1 << 32 {
		brick := sort.Search(len(t.Bricks), func(i int) bool { return t.Bricks[i].FirstID > id }) - 1
		leaf = t.leafIn(brick, int(id-t.Bricks[brick].FirstID))
		if t.Box(leaf.Piece(), geom.Vec{}).Grow(t.Spacing(t.Bricks[brick].Level)).Touches(geom.Box{Min: p, Max: p}) {
			return leaf, true
		}
	}
	return leaf, false
}

// leafIn returns the i-th leaf of a brick.
func (t *Tree) leafIn(brick, i int) Leaf {
	first, dims := t.Bricks[brick].Cells.Min, t.Bricks[brick].Cells.Dims()
	return Leaf{brick, [3]int{first[0] + i%dims[0], first[1] + i/dims[0]%dims[1], first[2] + i/dims[0]/dims[1]}}
}

// SharesOf returns how far across a leaf, from 0 to 1 along each axis, its nearest place to a point is.
func (t *Tree) SharesOf(l Leaf, p geom.Vec) (shares geom.Vec) {
	for axis, scale := range t.scaleOf(l.Brick) {
		shares[axis] = min(max(t.finest(axis, p[axis])/float64(scale)-float64(l.Cell[axis]), 0), 1)
	}
	return shares
}

// ends yields the bricks and holes of a subtree, as far as wanted accepts them and all that are above them.
func (t *Tree) ends(top Node, wanted func(*node) bool) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		var room [64]Node
		for stack := append(room[:0], top); len(stack) > 0 && top != None; {
			at := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			switch n := &t.nodes[at]; {
			case !wanted(n):
			case n.upper != Root:
				stack = append(stack, n.upper, at+1)
			case !yield(n):
				return
			}
		}
	}
}

// Meeting returns the leaves that meet some cells of a level, a piece for each brick.
func (t *Tree) Meeting(level int, cells geom.Extent) []Piece {
	return slices.Collect(t.within(refined(cells, &t.levels[level].scale)))
}

// within yields the leaves that meet a region.
func (t *Tree) within(region geom.Extent) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		for n := range t.ends(Root, func(n *node) bool { return n.cells > 0 && n.region.Meets(&region) }) {
			if !yield(Piece{n.from, coarsened(region.Intersect(n.region), t.scaleOf(n.from))}) {
				return
			}
		}
	}
}
