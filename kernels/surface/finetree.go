package surface

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
)

// Node is a box of a [Tree].
type Node = node

// Tree is a tree of boxes with small leaves, which suits one ray at a time. Its boxes are a little too large, so
// that a ray in single precision misses none.
type Tree struct {
	Nodes []Node
	Order []uint32 // the leaves' runs of this are the indexes of their shapes
	Depth int      // the most nodes above a leaf
}

// NewTree returns a tree with a leaf for each of some boxes.
func NewTree(ctx context.Context, boxes []geom.Box) (Tree, error) {
	indexes := make([]uint32, len(boxes))
	for i := range indexes {
		indexes[i] = uint32(i)
	}
	t, err := newTree(ctx, indexes, func(i *uint32) bounds { return LooseBounds(boxes[*i]) }, 1, 1)
	return Tree{t.nodes, t.shapes, depthOf(t.nodes)}, err
}

// Bounds is the box of a [Node].
type Bounds = bounds

// LooseBounds returns a box as a [Tree] would have it.
func LooseBounds(box geom.Box) (b Bounds) {
	for axis := range 3 {
		b.lo[axis], b.hi[axis] = float32(box.Min[axis]), float32(box.Max[axis])
	}
	return b.loose()
}

// Bounds returns the box around all that the tree has.
func (t *Tree) Bounds() geom.Box { return geom.Box{Min: t.Nodes[0].lo.Vec(), Max: t.Nodes[0].hi.Vec()} }

// loose returns the box with the MARGIN of gpu/c/surface.cuh.
func (b bounds) loose() bounds {
	margin := 0x1p-20 * max(-b.lo[0], -b.lo[1], -b.lo[2], b.hi[0], b.hi[1], b.hi[2])
	for axis := range 3 {
		b.lo[axis], b.hi[axis] = max(b.lo[axis]-margin, -math.MaxFloat32), min(b.hi[axis]+margin, math.MaxFloat32)
	}
	return b
}

func depthOf(nodes []node) int {
	depths := make([]int32, len(nodes)+1)
	for i, n := range nodes {
		if n.count == 0 {
			depths[i+1], depths[n.first] = depths[i]+1, depths[i]+1
		}
	}
	return int(slices.Max(depths))
}

// fineTree is a [Tree] that is made when first needed, and then serves its shapes in every style.
type fineTree struct {
	mu sync.Mutex
	Tree
}

// of returns the tree, which r makes if there is none yet.
func (f *fineTree) of(ctx context.Context, r *refiner, threads int) (Tree, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Nodes == nil {
		if err := r.refine(ctx, threads); err != nil {
			return Tree{}, err
		}
		f.Tree = r.fine
	}
	return f.Tree, nil
}

const shapesPerFineLeaf = 4

// refiner makes a [Tree] from one with large leaves, by halving each of those some more times. A frame of a series
// waits for that, so it sorts nothing again, and takes the leaves in parallel.
type refiner struct {
	coarse   []node
	shapes   int
	boundsOf func(shape int) bounds
	drawn    func(shape int) bool // nil for all

	fine  Tree
	parts []refined // for each coarse node
}

// refined is what a coarse node becomes: a run of fine ones, which is empty if it draws nothing.
type refined struct{ shapes, at, nodes uint32 }

// halfOf returns how many of some shapes go to the first child, which has only full leaves.
func halfOf(shapes uint32) uint32 { return leavesOf(shapes) / 2 * shapesPerFineLeaf }

func leavesOf(shapes uint32) uint32 { return (shapes + shapesPerFineLeaf - 1) / shapesPerFineLeaf }

func (r *refiner) refine(ctx context.Context, threads int) error {
	const nodesAtOnce = 256
	eachLeaf := func(do func(leaf *node, part *refined)) error {
		return parallel.Do(ctx, threads, (len(r.coarse)+nodesAtOnce-1)/nodesAtOnce, func(_, run int) {
			for i := run * nodesAtOnce; i < min((run+1)*nodesAtOnce, len(r.coarse)); i++ {
				if r.coarse[i].count > 0 {
					do(&r.coarse[i], &r.parts[i])
				}
			}
		})
	}
	r.parts = make([]refined, len(r.coarse))
	r.fine = Tree{Order: make([]uint32, r.shapes), Depth: depthOf(r.coarse) + bits.Len(shapesAtOnce/shapesPerFineLeaf-1)}
	if err := eachLeaf(r.listDrawn); err != nil {
		return err
	}
	r.layOut()
	if err := eachLeaf(r.splitLeaf); err != nil {
		return err
	}
	for i, n := range slices.Backward(r.coarse) {
		if n.count == 0 && r.forks(i) {
			r.join(r.parts[i].at, r.parts[n.first].at)
		}
	}
	return nil
}

func (r *refiner) listDrawn(leaf *node, part *refined) {
	for shape := leaf.first; shape < leaf.first+leaf.count; shape++ {
		if r.drawn == nil || r.drawn(int(shape)) {
			r.fine.Order[leaf.first+part.shapes] = shape
			part.shapes++
		}
	}
	part.nodes = max(2*leavesOf(part.shapes), 1) - 1
}

// forks reports whether both children of a coarse node draw something. Otherwise it gives way to the one that does.
func (r *refiner) forks(i int) bool {
	return r.parts[i+1].nodes > 0 && r.parts[r.coarse[i].first].nodes > 0
}

// layOut gives each coarse node its run of fine ones.
func (r *refiner) layOut() {
	for i, n := range slices.Backward(r.coarse) { // children come after their parents
		if n.count == 0 {
			r.parts[i].nodes = uint32(bit(r.forks(i))) + r.parts[i+1].nodes + r.parts[n.first].nodes
		}
	}
	for i, n := range r.coarse {
		if n.count == 0 {
			left := &r.parts[i+1]
			left.at = r.parts[i].at + uint32(bit(r.forks(i)))
			r.parts[n.first].at = left.at + left.nodes
		}
	}
	r.fine.Nodes = make([]node, r.parts[0].nodes)
}

// join makes a fine node the parent of the next and of another.
func (r *refiner) join(at, second uint32) {
	nodes := r.fine.Nodes
	nodes[at] = node{bounds: nodes[at+1].bounds, first: second}
	nodes[at].include(&nodes[second].lo, &nodes[second].hi)
}

// leafShapes is the shapes of one coarse leaf, counted from its first.
type leafShapes struct {
	first uint32
	boxes [shapesAtOnce]bounds
}

func (r *refiner) splitLeaf(leaf *node, part *refined) {
	own := leafShapes{first: leaf.first}
	for _, shape := range r.fine.Order[leaf.first:][:part.shapes] {
		own.boxes[shape-leaf.first] = r.boundsOf(int(shape))
	}
	if part.shapes > 0 {
		r.split(&own, part.at, leaf.first, part.shapes, leaf.bounds)
	}
}

// split writes the nodes over a run of the order, whose shapes lie about some box, by halving that across its longest side.
func (r *refiner) split(own *leafShapes, at, first, count uint32, box bounds) {
	order := r.fine.Order[first:][:count]
	if count <= shapesPerFineLeaf {
		box = own.boxes[order[0]-own.first]
		for _, shape := range order[1:] {
			box.include(&own.boxes[shape-own.first].lo, &own.boxes[shape-own.first].hi)
		}
		r.fine.Nodes[at] = node{box.loose(), first, count}
		return
	}
	axis, half := box.longestAxis(), halfOf(count)
	var middles [shapesAtOnce]float32
	for i, shape := range order { // an insertion sort, which is the quickest for so few
		middle := own.boxes[shape-own.first].lo[axis]/2 + own.boxes[shape-own.first].hi[axis]/2
		for ; i > 0 && middles[i-1] > middle; i-- {
			middles[i], order[i] = middles[i-1], order[i-1]
		}
		middles[i], order[i] = middle, shape
	}
	lower, upper, second := box, box, at+2*leavesOf(half)
	lower.hi[axis], upper.lo[axis] = middles[half], middles[half]
	r.split(own, at+1, first, half, lower)
	r.split(own, second, first+half, count-half, upper)
	r.join(at, second)
}
