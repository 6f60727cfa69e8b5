package dataset

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"weak"
)

// PiecesIn returns the pieces whose extents meet a box of points along the file's own axes, in their order.
// It builds an index when it is first called, so the extents must not change after that.
func (d *Data) PiecesIn(box Box) []Piece {
	found := treeOf(d.Pieces, func(p *Piece) Box { return p.Extent }).find(box, nil)
	slices.Sort(found)
	pieces := make([]Piece, len(found))
	for i, number := range found {
		pieces[i] = d.Pieces[number]
	}
	return pieces
}

// trees holds a *boxTree for each long list of pieces or blocks, for as long as that list lives. It is no field of Data,
// so that a Data may be copied while it is being read, and all copies share one tree.
var trees sync.Map

type listKey[T any] struct {
	first weak.Pointer[T]
	count int
}

// treeOf returns the index of a list's boxes, which numbers them from 0.
func treeOf[T any](list []T, box func(*T) Box) *boxTree {
	build := func() *boxTree {
		boxes := make([]numberedBox, len(list))
		for i := range list {
			boxes[i] = numberedBox{box(&list[i]), i}
		}
		return newBoxTree(boxes)
	}
	if len(list) <= leafBoxes {
		return build()
	}
	key := listKey[T]{weak.Make(&list[0]), len(list)}
	tree, found := trees.Load(key)
	if !found {
		tree, _ = trees.LoadOrStore(key, build())
		runtime.AddCleanup(&list[0], func(key listKey[T]) { trees.Delete(key) }, key)
	}
	return tree.(*boxTree)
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

const leafBoxes = 16

func newBoxTree(boxes []numberedBox) *boxTree {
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
	if box.Empty() {
		return found
	}
	return t.search(&box, found)
}

func (t *boxTree) search(box *Box, found []int) []int {
	if !t.bounds.Meets(box) {
		return found
	}
	if t.halves[0] != nil {
		return t.halves[1].search(box, t.halves[0].search(box, found))
	}
	for i := range t.boxes {
		if b := &t.boxes[i]; b.Meets(box) && !b.Empty() {
			found = append(found, b.number)
		}
	}
	return found
}
