package surface

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// bounds is a box around shapes.
type bounds struct{ lo, hi mesh.Point }

func boundsOf(points ...mesh.Point) bounds {
	b := bounds{points[0], points[0]}
	for i := range points[1:] {
		b.include(&points[i+1], &points[i+1])
	}
	return b
}

func (b *bounds) include(lo, hi *mesh.Point) {
	for axis := range 3 {
		if lo[axis] < b.lo[axis] {
			b.lo[axis] = lo[axis]
		}
		if hi[axis] > b.hi[axis] {
			b.hi[axis] = hi[axis]
		}
	}
}

// shape is what a tree holds.
type shape interface {
	bounds() bounds
}

// tree is a hierarchy of boxes over shapes, which it keeps in the order of a
// space-filling curve.
type tree[S shape] struct {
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
func newTree[S shape](shapes []S, leafSize int) tree[S] {
	b := treeBuilder{leafSize: leafSize, centres: make([]mesh.Point, len(shapes)), keys: make([]uint64, len(shapes))}
	for i := range shapes {
		box := shapes[i].bounds()
		for axis := range 3 {
			b.centres[i][axis] = box.lo[axis]/2 + box.hi[axis]/2
		}
		b.keys[i] = uint64(i)
	}
	if len(shapes) > 0 {
		b.split(0, len(shapes), true)
	}
	t := tree[S]{make([]S, len(shapes)), b.nodes}
	for i, key := range b.keys {
		t.shapes[i] = shapes[uint32(key)]
	}
	t.fit()
	return t
}

// fit gives the nodes their boxes. Children come after their parents.
func (t *tree[S]) fit() {
	for i := len(t.nodes) - 1; i >= 0; i-- {
		n := &t.nodes[i]
		if n.count == 0 {
			n.bounds = t.nodes[i+1].bounds
			n.include(&t.nodes[n.first].lo, &t.nodes[n.first].hi)
			continue
		}
		n.bounds = t.shapes[n.first].bounds()
		for _, s := range t.shapes[n.first+1 : n.first+n.count] {
			box := s.bounds()
			n.include(&box.lo, &box.hi)
		}
	}
}

// cover returns the pixels within pad of the shapes.
func (t *tree[S]) cover(view *kernels.View, pad float64) kernels.Rect {
	if len(t.nodes) == 0 {
		return kernels.Rect{}
	}
	return cover(view, kernels.Box{Min: t.nodes[0].lo.Vec(), Max: t.nodes[0].hi.Vec()}, pad)
}

// walk calls draw for the shapes that may show in the tile, nearer ones first.
// They may reach pad pixels beyond their boxes, sideways or towards the eye.
func (t *tree[S]) walk(c *canvas, pad float64, draw func(leaf []S)) {
	if len(t.nodes) > 0 {
		t.visit(c, 0, pad, draw)
	}
}

func (t *tree[S]) visit(c *canvas, i uint32, pad float64, draw func(leaf []S)) {
	n := &t.nodes[i]
	pixels, near := c.footprint(widen(n.lo).sub(c.eye), widen(n.hi).sub(c.eye), pad)
	if c.hides(pixels, float32(c.lift(float64(near), pad))) {
		return
	}
	if n.count > 0 {
		draw(t.shapes[n.first : n.first+n.count])
		return
	}
	front, back := i+1, n.first
	if t.nodes[front].middle().sub(t.nodes[back].middle()).dot(c.forward) > 0 {
		front, back = back, front
	}
	t.visit(c, front, pad, draw)
	t.visit(c, back, pad, draw)
}

func (b *bounds) middle() vec { return widen(b.lo).add(widen(b.hi)).scale(0.5) }

// lift moves a depth towards the eye by the width of some pixels there.
func (c *canvas) lift(depth, pixels float64) float64 {
	if c.perspective {
		return depth / (1 + pixels*c.pixel)
	}
	return depth - pixels*c.pixel
}

// codeBits is the bits of each coordinate in a Morton code.
const codeBits = 10

type treeBuilder struct {
	leafSize int
	centres  []mesh.Point
	keys     []uint64 // a Morton code, above the index of a shape
	nodes    []node
}

// split adds the nodes over keys[from:to]. Shapes that share a code get new
// codes within their own box, so a dense clump beside a far outlier is still
// taken apart. If that fails they are at one place, and are just halved.
func (b *treeBuilder) split(from, to int, separable bool) {
	self, keys := len(b.nodes), b.keys[from:to]
	if len(keys) <= b.leafSize {
		b.nodes = append(b.nodes, node{first: uint32(from), count: uint32(len(keys))})
		return
	}
	differing := func() uint32 { return uint32((keys[0] ^ keys[len(keys)-1]) >> 32) }
	if separable && differing() == 0 {
		b.encode(keys)
		sortByCode(keys)
	}
	half := len(keys) / 2
	if separable = differing() != 0; separable {
		bit := 31 + bits.Len32(differing())
		half = sort.Search(len(keys), func(i int) bool { return keys[i]>>bit&1 == 1 })
	}
	b.nodes = append(b.nodes, node{})
	b.split(from, from+half, separable)
	b.nodes[self].first = uint32(len(b.nodes))
	b.split(from+half, to, separable)
}

func (b *treeBuilder) encode(keys []uint64) {
	box := boundsOf(b.centres[uint32(keys[0])])
	for _, key := range keys {
		box.include(&b.centres[uint32(key)], &b.centres[uint32(key)])
	}
	lo := widen(box.lo)
	size := widen(box.hi).sub(lo)
	scale := min((1<<codeBits-0.01)/max(size.x, size.y, size.z), math.MaxFloat64)
	for i, key := range keys {
		p := widen(b.centres[uint32(key)]).sub(lo).scale(scale)
		keys[i] = (spread(p.x)|spread(p.y)<<1|spread(p.z)<<2)<<32 | uint64(uint32(key))
	}
}

// spread puts two zeros between the bits of x's whole part.
func spread(x float64) uint64 {
	n := uint64(uint32(x))
	n = (n | n<<16) & 0x030000ff
	n = (n | n<<8) & 0x0300f00f
	n = (n | n<<4) & 0x030c30c3
	return (n | n<<2) & 0x09249249
}

// sortByCode is a radix sort: on a million keys, a sort by comparison would
// be most of a layer's set-up.
func sortByCode(keys []uint64) {
	const digits = 1 << codeBits
	if len(keys) < digits {
		slices.Sort(keys)
		return
	}
	from, to := keys, make([]uint64, len(keys))
	for shift := 32; shift < 32+3*codeBits; shift += codeBits {
		var next [digits + 1]int
		for _, key := range from {
			next[key>>shift%digits+1]++
		}
		for digit := range digits {
			next[digit+1] += next[digit]
		}
		for _, key := range from {
			to[next[key>>shift%digits]] = key
			next[key>>shift%digits]++
		}
		from, to = to, from
	}
	copy(keys, from)
}
