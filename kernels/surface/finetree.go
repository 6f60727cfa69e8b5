package surface

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/geom"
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
	return treeOver(ctx, boxes, narrowed, 1, 1)
}

// Bounds is the box of a [Node].
type Bounds = bounds

// LooseBounds returns a box as a [Tree] would have it.
func LooseBounds(box geom.Box) Bounds { return narrowed(&box).loose() }

func narrowed(box *geom.Box) (b bounds) {
	for axis := range 3 {
		b.lo[axis], b.hi[axis] = float32(box.Min[axis]), float32(box.Max[axis])
	}
	return b
}

// Bounds returns the box around all that the tree has.
func (t *Tree) Bounds() geom.Box { return geom.Box{Min: t.Nodes[0].lo.Vec(), Max: t.Nodes[0].hi.Vec()} }

func treeOver[S any](ctx context.Context, shapes []S, boundsOf func(*S) bounds, leafSize, threads int) (Tree, error) {
	indexes := make([]uint32, len(shapes))
	for i := range indexes {
		indexes[i] = uint32(i)
	}
	t, err := newTree(ctx, indexes, func(i *uint32) bounds { return boundsOf(&shapes[*i]).loose() }, leafSize, threads)
	return Tree{t.nodes, t.shapes, t.depth()}, err
}

// loose returns the box with the MARGIN of gpu/c/surface.cuh.
func (b bounds) loose() bounds {
	margin := 0x1p-20 * max(-b.lo[0], -b.lo[1], -b.lo[2], b.hi[0], b.hi[1], b.hi[2])
	for axis := range 3 {
		b.lo[axis], b.hi[axis] = max(b.lo[axis]-margin, -math.MaxFloat32), min(b.hi[axis]+margin, math.MaxFloat32)
	}
	return b
}

func (t *tree[S]) depth() int {
	depths := make([]int32, len(t.nodes)+1)
	for i, n := range t.nodes {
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

const shapesPerFineLeaf = 4

func fineTreeOver[S any](ctx context.Context, kept *fineTree, shapes []S, boundsOf func(*S) bounds, threads int) (Tree, error) {
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if kept.Nodes != nil {
		return kept.Tree, nil
	}
	t, err := treeOver(ctx, shapes, boundsOf, shapesPerFineLeaf, threads)
	if err == nil {
		kept.Tree = t
	}
	return t, err
}
