package surface

import (
	"context"
	"math"
	"sync"

	"github.com/oriel-hpc/oriel/kernels/mesh"
)

const spheresPerLeaf = shapesAtOnce

// Cloud is particles in the order of a tree of boxes, so that neighbours in space are neighbours in memory.
// It is read-only, and serves any number of layers.
type Cloud struct {
	Centres []mesh.Point
	Order   []uint32 // where each of Centres was before they were sorted
	nodes   []node   // without their boxes, which depend on what a layer draws
}

// NewCloud sorts fewer than 2³¹ centres in place, and leaves out those that are not finite. It keeps both slices,
// which are equally long, and takes next to no other memory.
func NewCloud(ctx context.Context, centres []mesh.Point, order []uint32, threads int) (*Cloud, error) {
	kept := 0
	for i, p := range centres {
		if math.Abs(float64(p[0]))+math.Abs(float64(p[1]))+math.Abs(float64(p[2])) < math.MaxFloat32/4 {
			centres[kept], order[kept] = p, uint32(i)
			kept++
		}
	}
	c := &Cloud{Centres: centres[:kept], Order: order[:kept]}
	if kept > 0 {
		c.nodes = c.split(ctx, nil, 0, kept, around(c.Centres), 4*(threads-1))
	}
	return c, ctx.Err()
}

// Bytes returns the memory that the cloud takes beside the slices that it was given.
func (c *Cloud) Bytes() int64 { return sizeOf(c.nodes) }

// split appends the nodes over the centres from up to to, which lie in box. It may start that many more goroutines.
func (c *Cloud) split(ctx context.Context, nodes []node, from, to int, box bounds, helpers int) []node {
	const worthAThread = 1 << 14
	if to-from <= spheresPerLeaf || to-from > worthAThread && ctx.Err() != nil {
		return append(nodes, node{first: uint32(from), count: uint32(to - from)})
	}
	middle, lower, upper := c.halve(from, to, box)
	self := len(nodes)
	nodes = append(nodes, node{})
	if helpers <= 0 || to-from < worthAThread {
		nodes = c.split(ctx, nodes, from, middle, lower, 0)
		nodes[self].first = uint32(len(nodes))
		return c.split(ctx, nodes, middle, to, upper, 0)
	}
	var second []node
	var helper sync.WaitGroup
	helper.Go(func() { second = c.split(ctx, nil, middle, to, upper, (helpers-1)/2) })
	nodes = c.split(ctx, nodes, from, middle, lower, helpers/2)
	helper.Wait()
	nodes[self].first = uint32(len(nodes))
	for _, n := range second {
		if n.count == 0 {
			n.first += nodes[self].first
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// halve parts some centres at the middle of their box's longest side. If that leaves all on one side, it tries
// again with a tight box, so a dense clump beside a far outlier is still taken apart. Centres at one place are
// just halved.
func (c *Cloud) halve(from, to int, box bounds) (middle int, lower, upper bounds) {
	for range 2 {
		axis := box.longestAxis()
		plane := box.lo[axis]/2 + box.hi[axis]/2
		if middle = from + partition(c.Centres[from:to], c.Order[from:to], axis, plane); middle > from && middle < to {
			lower, upper = box, box
			lower.hi[axis], upper.lo[axis] = plane, plane
			return middle, lower, upper
		}
		box = around(c.Centres[from:to])
	}
	return (from + to) / 2, box, box
}

// partition moves the centres below a plane to the front, and counts them. Between the ends it swaps every one,
// since a branch would be mispredicted half of the time.
func partition(centres []mesh.Point, order []uint32, axis int, plane float32) (below int) {
	// Files often hold particles by where they are, so many at each end are on their side already.
	for below < len(centres) && centres[below][axis] < plane {
		below++
	}
	for len(centres) > below && centres[len(centres)-1][axis] >= plane {
		centres = centres[:len(centres)-1]
	}
	order = order[:len(centres)]
	for i := below; i < len(centres); i++ {
		p, q := &centres[i], &centres[below]
		isBelow := bit(p[axis] < plane)
		p[0], p[1], p[2], q[0], q[1], q[2] = q[0], q[1], q[2], p[0], p[1], p[2]
		order[i], order[below] = order[below], order[i]
		below += int(isBelow)
	}
	return below
}
