package surface

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// codeBits is the bits of each coordinate in a Morton code.
const codeBits = 10

// treeBuilder orders shapes by the Morton codes of their centres, and splits
// them into nodes where those codes part.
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
	box := nowhere
	for _, key := range keys {
		box.include(&b.centres[uint32(key)], &b.centres[uint32(key)])
	}
	lo := widen(&box.lo)
	size := widen(&box.hi).sub(lo)
	scale := min((1<<codeBits-0.01)/max(size.x, size.y, size.z), math.MaxFloat64)
	for i, key := range keys {
		p := widen(&b.centres[uint32(key)]).sub(lo).scale(scale)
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
