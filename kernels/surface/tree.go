package surface

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// bounds is a box around shapes.
type bounds struct{ lo, hi mesh.Point }

// ends is a range that grows. It keeps its upper end negated, since min takes half the instructions of max.
type ends struct{ lo, minusHi float32 }

var noEnds = ends{math.MaxFloat32, math.MaxFloat32}

func (e ends) with(lo, hi float32) ends { return ends{min(e.lo, lo), min(e.minusHi, -hi)} }

func (b *bounds) set(x, y, z ends) {
	b.lo[0], b.lo[1], b.lo[2], b.hi[0], b.hi[1], b.hi[2] = x.lo, y.lo, z.lo, -x.minusHi, -y.minusHi, -z.minusHi
}

func around(points []mesh.Point) (b bounds) {
	x, y, z := noEnds, noEnds, noEnds
	for i := range points {
		p := &points[i]
		x, y, z = x.with(p[0], p[0]), y.with(p[1], p[1]), z.with(p[2], p[2])
	}
	b.set(x, y, z)
	return b
}

func (b *bounds) include(lo, hi *mesh.Point) {
	for axis := range 3 {
		b.lo[axis], b.hi[axis] = min(b.lo[axis], lo[axis]), max(b.hi[axis], hi[axis])
	}
}

func (b *bounds) longestAxis() (axis int) {
	for other := range 3 {
		if b.hi[other]-b.lo[other] > b.hi[axis]-b.lo[axis] {
			axis = other
		}
	}
	return axis
}

// tree is a hierarchy of boxes over shapes, which it keeps in the order of a
// space-filling curve.
type tree[S any] struct {
	shapes []S
	nodes  []node // the root, if any, is first
}

type node struct {
	bounds
	// A leaf holds shapes[first:first+count]. Otherwise count is 0, and the
	// children are the next node and nodes[first].
	first, count uint32
}

// newTree copies shapes, of which there are fewer than 2³².
func newTree[S any](ctx context.Context, shapes []S, boundsOf func(*S) bounds, leafSize, threads int) (tree[S], error) {
	if len(shapes) == 0 {
		return tree[S]{}, nil
	}
	b := newTreeBuilder(len(shapes), leafSize)
	defer treeBuilders.Put(b)
	err := inRuns(ctx, threads, len(shapes), func(from, to int) {
		for i := from; i < to; i++ {
			b.boxes[i], b.keys[i] = boundsOf(&shapes[i]), uint64(i)
		}
	})
	if err != nil {
		return tree[S]{}, err
	}
	b.split(0, len(shapes), true)
	t := tree[S]{make([]S, len(shapes)), slices.Clone(b.nodes)}
	err = inRuns(ctx, threads, len(shapes), func(from, to int) {
		for i := from; i < to; i++ {
			t.shapes[i] = shapes[uint32(b.keys[i])]
		}
	})
	if err != nil {
		return tree[S]{}, err
	}
	return t, t.fit(ctx, func(from, to int) bounds { return b.around(b.keys[from:to]) }, threads)
}

func sizeOf[T any](s []T) int64 { return int64(cap(s)) * int64(unsafe.Sizeof(s[0])) }

func (t *tree[S]) bytes() int64 { return sizeOf(t.shapes) + sizeOf(t.nodes) }

// inRuns is parallel.Do for items too small to hand out one by one.
func inRuns(ctx context.Context, threads, n int, do func(from, to int)) error {
	const run = 1 << 12
	return parallel.Do(ctx, threads, (n+run-1)/run, func(_, i int) { do(i*run, min((i+1)*run, n)) })
}

// fit gives the nodes their boxes. A leaf that draws nothing is nowhere.
func (t *tree[S]) fit(ctx context.Context, leafBounds func(from, to int) bounds, threads int) error {
	err := inRuns(ctx, threads, len(t.nodes), func(from, to int) {
		for i := from; i < to; i++ {
			if n := &t.nodes[i]; n.count > 0 {
				n.bounds = leafBounds(int(n.first), int(n.first+n.count))
			}
		}
	})
	for i := len(t.nodes) - 1; i >= 0; i-- { // children come after their parents
		if n := &t.nodes[i]; n.count == 0 {
			n.bounds = t.nodes[i+1].bounds
			n.include(&t.nodes[n.first].lo, &t.nodes[n.first].hi)
		}
	}
	return err
}

// cover returns the pixels within pad of the shapes.
func (t *tree[S]) cover(view *kernels.View, pad float64) kernels.Rect {
	if len(t.nodes) == 0 {
		return kernels.Rect{}
	}
	return cover(view, geom.Box{Min: t.nodes[0].lo.Vec(), Max: t.nodes[0].hi.Vec()}, pad)
}

// walk calls draw for the shapes that may show in the tile, nearer ones first.
// They may reach pad pixels beyond their boxes, sideways or towards the eye.
func (t *tree[S]) walk(c *canvas, pad float64, draw func(first int, leaf []S)) {
	if len(t.nodes) > 0 {
		t.visit(c, 0, pad, draw)
	}
}

// walkAhead is walk without padding. It draws each leaf only when it has found the next, which comes from memory meanwhile.
func (t *tree[S]) walkAhead(c *canvas, draw func(first int, leaf []S)) {
	var first int
	var leaf []S
	t.walk(c, 0, func(nextFirst int, next []S) {
		if prefetch(c, next); leaf != nil {
			draw(first, leaf)
		}
		first, leaf = nextFirst, next
	})
	if leaf != nil {
		draw(first, leaf)
	}
}

func (t *tree[S]) visit(c *canvas, i uint32, pad float64, draw func(first int, leaf []S)) {
	n := &t.nodes[i]
	if n.lo[0] > n.hi[0] {
		return
	}
	pixels, near := c.footprint(widen(&n.lo).Sub(c.eye), widen(&n.hi).Sub(c.eye), pad)
	if c.hides(pixels, float32(c.lift(float64(near), pad))) {
		return
	}
	if n.count > 0 {
		draw(int(n.first), t.shapes[n.first:n.first+n.count])
		return
	}
	front, back := i+1, n.first
	for _, child := range [2]uint32{front, back} {
		if below := &t.nodes[child]; below.count == 0 {
			prefetch(c, t.nodes[below.first:][:1])
		}
	}
	if t.nodes[front].middle().Sub(t.nodes[back].middle()).Dot(c.forward) > 0 {
		front, back = back, front
	}
	t.visit(c, front, pad, draw)
	t.visit(c, back, pad, draw)
}

func (b *bounds) middle() vec { return widen(&b.lo).Add(widen(&b.hi)).Scale(0.5) }

// lift moves a depth towards the eye by the width of some pixels there.
func (c *canvas) lift(depth, pixels float64) float64 {
	if c.perspective {
		return depth / (1 + pixels*c.pixel)
	}
	return depth - pixels*c.pixel
}
