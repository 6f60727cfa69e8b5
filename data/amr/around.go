package amr

import (
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
)

// Margin returns some rings of leaves around a subtree. A ring is the leaves that touch what is inside it.
func (t *Tree) Margin(n Node, rings int) []Piece {
	if n == None {
		return nil
	}
	return t.around(t.nodes[n].region, rings, t.nodes[n].from, t.nodes[n].to)
}

// Around returns a piece together with some rings of leaves around it.
func (t *Tree) Around(p Piece, rings int) []Piece {
	if rings == 0 {
		return []Piece{p}
	}
	return t.around(t.regionOf(p), rings, 0, 0)
}

// around returns one piece for each brick that the rings of a region reach, in order, except those from one number up to another.
func (t *Tree) around(region geom.Extent, rings, exceptFrom, exceptTo int) (pieces []Piece) {
	reached, front := map[int]geom.Extent{}, []geom.Extent{region}
	for range rings {
		grew := map[int]bool{}
		for _, inside := range front {
			for p := range t.within(inside.Grow(1, 1)) {
				if p.Brick >= exceptFrom && p.Brick < exceptTo {
					continue
				}
				if all := reached[p.Brick].Union(p.Cells); all != reached[p.Brick] {
					reached[p.Brick], grew[p.Brick] = all, true
				}
			}
		}
		front = front[:0]
		for brick := range grew {
			front = append(front, t.regionOf(Piece{brick, reached[brick]}))
		}
	}
	for _, brick := range slices.Sorted(maps.Keys(reached)) {
		pieces = append(pieces, Piece{brick, reached[brick]})
	}
	return pieces
}

// Buried reports whether leaves lie all round a piece, so that it touches neither the domain's faces nor a hole.
func (t *Tree) Buried(p Piece) bool {
	region := t.regionOf(p).Grow(1, 1)
	if region.Intersect(t.nodes[Root].region) != region {
		return false
	}
	for n := range t.ends(Root, func(n *node) bool { return n.region.Meets(&region) }) {
		if n.cells == 0 {
			return false
		}
	}
	return true
}

// octants is the leaves on each side of a place: bit k of an index says that it lies above along axis k. Some may be
// the same leaf. Each is where the next search on its side begins, since places are visited in rows.
type octants struct {
	leaves [8]Leaf
	// missing has a bit for each that is a hole.
	missing uint8
}

// find looks round a place that is counted in halves of the finest cells. A side that is outside the domain takes the
// leaf opposite.
func (o *octants) find(t *Tree, halves [3]int) {
	var sides [3][2]int
	for axis, cells := range t.nodes[Root].region.Max {
		sides[axis] = [2]int{max(halves[axis]-1, 0) >> 1, min(halves[axis]>>1, cells-1)}
	}
	o.missing = 0
	for i := range o.leaves {
		leaf, found := t.locate([3]int{sides[0][i&1], sides[1][i>>1&1], sides[2][i>>2]}, &o.leaves[i].Brick)
		if found {
			o.leaves[i] = leaf
		} else {
			o.missing |= 1 << i
		}
	}
}

// finest returns the leaf of the finest level, and of several such the one with the least id.
func (o *octants) finest(t *Tree) (best Leaf) {
	level := noLevel
	for i, leaf := range o.leaves {
		if own := t.Bricks[leaf.Brick].Level; o.missing>>i&1 == 0 && (own > level || own == level && leaf.Brick < best.Brick) {
			best, level = leaf, own
		}
	}
	return best
}
