package surface

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/internal/spare"
)

// codeBits is the most bits of each coordinate in a Morton code. Codes are short, so that one pass sorts them.
const codeBits = 5

// treeBuilder orders shapes by the Morton codes of their centres, and splits
// them into nodes where those codes part.
type treeBuilder struct {
	leafSize int
	boxes    []bounds
	keys     []uint64 // a Morton code, above the index of a shape
	nodes    []node
	spare    []uint64
	starts   [1<<(3*codeBits) + 1]uint32
}

var treeBuilders spare.Pool[treeBuilder]

// newTreeBuilder returns one from the pool, with room for the boxes and keys of some shapes.
func newTreeBuilder(shapes, leafSize int) *treeBuilder {
	b := treeBuilders.Get()
	b.leafSize, b.nodes = leafSize, b.nodes[:0]
	b.boxes = slices.Grow(b.boxes[:0], shapes)[:shapes]
	b.keys, b.spare = slices.Grow(b.keys[:0], shapes)[:shapes], slices.Grow(b.spare[:0], shapes)[:shapes]
	return b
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
		b.sort(keys)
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

// around returns the box around some shapes.
func (b *treeBuilder) around(keys []uint64) (all bounds) {
	x, y, z := noEnds, noEnds, noEnds
	for _, key := range keys {
		box := &b.boxes[uint32(key)]
		x, y, z = x.with(box.lo[0], box.hi[0]), y.with(box.lo[1], box.hi[1]), z.with(box.lo[2], box.hi[2])
	}
	all.set(x, y, z)
	return all
}

// centre returns twice the centre of a shape.
func (b *treeBuilder) centre(key uint64) vec {
	box := &b.boxes[uint32(key)]
	return widen(&box.lo).Add(widen(&box.hi))
}

// sort gives some shapes codes within the cube around their centres, and orders them by counting. There are about
// as many codes as shapes.
func (b *treeBuilder) sort(keys []uint64) {
	lo := b.centre(keys[0])
	hi := lo
	for _, key := range keys {
		if p := b.centre(key); p.X < lo.X || p.Y < lo.Y || p.Z < lo.Z || p.X > hi.X || p.Y > hi.Y || p.Z > hi.Z {
			lo, hi = vec{X: min(lo.X, p.X), Y: min(lo.Y, p.Y), Z: min(lo.Z, p.Z)}, vec{X: max(hi.X, p.X), Y: max(hi.Y, p.Y), Z: max(hi.Z, p.Z)}
		}
	}
	perAxis, size := min((bits.Len(uint(len(keys)))+1)/3, codeBits), hi.Sub(lo)
	scale := min((float64(int(1)<<perAxis)-0.01)/max(size.X, size.Y, size.Z), math.MaxFloat64)
	coded, starts := b.spare[:len(keys)], b.starts[:1<<(3*perAxis)+1]
	clear(starts)
	for i, key := range keys {
		p := b.centre(key).Sub(lo).Scale(scale)
		code := spread(p.X) | spread(p.Y)<<1 | spread(p.Z)<<2
		coded[i] = code<<32 | uint64(uint32(key))
		starts[code+1]++
	}
	for code := 1; code < len(starts); code++ {
		starts[code] += starts[code-1]
	}
	for _, key := range coded {
		keys[starts[key>>32]] = key
		starts[key>>32]++
	}
}

// spread puts two zeros between the bits of x's whole part, which has at most codeBits. A NaN, from a shape that
// is not finite, gives 0.
func spread(x float64) uint64 {
	if !(x >= 0) {
		return 0
	}
	return uint64(spreadBits[int(x)&(len(spreadBits)-1)])
}

var spreadBits = func() (table [1 << codeBits]uint16) {
	for n := range table {
		table[n] = table[n/2]<<3 | uint16(n&1)
	}
	return table
}()
