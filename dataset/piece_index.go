package dataset

import (
	"cmp"
	"slices"
)

// PiecesIn returns the pieces whose extents meet a box of points along the file's own axes, in their order.
// It builds an index when it is first called, so the extents must not change after that.
func (d *Data) PiecesIn(box Box) []Piece {
	found := d.pieceTree().find(box, nil)
	slices.Sort(found)
	pieces := make([]Piece, len(found))
	for i, number := range found {
		pieces[i] = d.Pieces[number]
	}
	return pieces
}

func (d *Data) pieceTree() *boxTree {
	if tree := d.tree.Load(); tree != nil && len(tree.boxes) == len(d.Pieces) {
		return tree
	}
	boxes := make([]numberedBox, len(d.Pieces))
	for i, piece := range d.Pieces {
		boxes[i] = numberedBox{piece.Extent, i}
	}
	tree := newBoxTree(boxes)
	d.tree.Store(tree)
	return tree
}

type numberedBox struct {
	Box
	number int
}

// boxTree is a hierarchy of bounding boxes. Without it, reading each of many pieces would take quadratic time.
type boxTree struct {
	bounds Box
	boxes  []numberedBox
	// halves share the boxes, and are nil in a leaf.
	halves [2]*boxTree
}

func newBoxTree(boxes []numberedBox) *boxTree {
	const leafBoxes = 16
	t := &boxTree{boxes: boxes}
	for _, b := range boxes {
		t.bounds = t.bounds.Union(b.Box)
	}
	if len(boxes) <= leafBoxes {
		return t
	}
	// The boxes are halved along the axis on which their corners lie farthest apart.
	var corners Box
	for _, b := range boxes {
		corners = corners.Union(unitBox(b.Min))
	}
	spread := corners.Dims()
	axis := slices.Index(spread[:], slices.Max(spread[:]))
	slices.SortFunc(boxes, func(a, b numberedBox) int { return cmp.Compare(a.Min[axis], b.Min[axis]) })
	t.halves = [2]*boxTree{newBoxTree(boxes[:len(boxes)/2]), newBoxTree(boxes[len(boxes)/2:])}
	return t
}

// find appends the numbers of the boxes that meet a box.
func (t *boxTree) find(box Box, found []int) []int {
	if t.bounds.Intersect(box).Count() == 0 {
		return found
	}
	if t.halves[0] != nil {
		return t.halves[1].find(box, t.halves[0].find(box, found))
	}
	for _, b := range t.boxes {
		if b.Intersect(box).Count() > 0 {
			found = append(found, b.number)
		}
	}
	return found
}
