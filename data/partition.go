package data

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// partition divides space among the patches of a mesh, by a tree of planes. Patch i belongs to part i modulo their number.
type partition struct {
	Nodes []plane
	Root  int32
	// ByBounds says that a patch has the solids whose boxes reach its region, and that a part's patches are a subtree.
	ByBounds bool
	// Cells holds each patch's cells of a grid, if the partition follows one.
	Cells []geom.Extent
}

func (p *partition) clone() partition {
	return partition{slices.Clone(p.Nodes), p.Root, p.ByBounds, slices.Clone(p.Cells)}
}

// plane is a node of a partition. A child that is negative is the complement of a patch's number.
type plane struct {
	Axis     int32
	Children [2]int32 // below and above
	// The lower side reaches up to Top, and the upper side down to Bottom. They overlap if the partition follows a grid.
	Top, Bottom float32
}

// patchesAt fills patches with those that hold some places. In most meshes a place is in the same region as the one
// before it, which is quick to test.
func (p *partition) patchesAt(patches []int32, places []mesh.Point) {
	const stretch, tolerated = 512, 64 // misses in each
	var lo, hi mesh.Point
	var patch int32
	for i, misses := 0, 0; i < len(places); i++ {
		if i%stretch == 0 {
			misses = 0
		}
		if at := &places[i]; !inRegion(at, &lo, &hi) {
			if misses++; misses > tolerated {
				end := min((i/stretch+4)*stretch, len(places))
				p.patchesOfScattered(patches[i:end], places[i:end])
				i = end - 1
				continue
			}
			patch, lo, hi = p.regionAt(at)
		}
		patches[i] = patch
	}
}

func inRegion(at, lo, hi *mesh.Point) bool {
	return at[0] > lo[0] && at[0] <= hi[0] && at[1] > lo[1] && at[1] <= hi[1] && at[2] > lo[2] && at[2] <= hi[2]
}

// regionAt returns the patch that holds a place. It also holds all that are above lo and not above hi.
func (p *partition) regionAt(place *mesh.Point) (patch int32, lo, hi mesh.Point) {
	lo, hi = mesh.Point{AnyRange.Min, AnyRange.Min, AnyRange.Min}, mesh.Point{AnyRange.Max, AnyRange.Max, AnyRange.Max}
	node := p.Root
	for node >= 0 {
		if n := &p.Nodes[node]; place[n.Axis] > n.Top {
			node, lo[n.Axis] = n.Children[1], max(lo[n.Axis], n.Top)
		} else {
			node, hi[n.Axis] = n.Children[0], min(hi[n.Axis], n.Top)
		}
	}
	return ^node, lo, hi
}

// patchesOfScattered is patchesAt for places in any order. Many go down the tree abreast, since each step of one has
// to wait for the step before.
func (p *partition) patchesOfScattered(patches []int32, places []mesh.Point) {
	const abreast = 64
	for first := 0; first < len(places); first += abreast {
		some := places[first:min(first+abreast, len(places))]
		nodes := patches[first:][:len(some)]
		for i := range nodes {
			nodes[i] = p.Root
		}
		for all := p.Root; all >= 0; {
			all = -1
			for i, node := range nodes {
				if node >= 0 {
					n := &p.Nodes[node]
					side := 0 // an index, since a branch would be mispredicted for points in random order
					if some[i][n.Axis] > n.Top {
						side = 1
					}
					nodes[i] = n.Children[side]
					all &= nodes[i]
				}
			}
		}
		for i := range nodes {
			nodes[i] = ^nodes[i]
		}
	}
}

// reached appends the patches under a node that a box reaches.
func (p *partition) reached(patches []int32, node int32, lo, hi *mesh.Point) []int32 {
	for node >= 0 {
		switch n := &p.Nodes[node]; {
		case hi[n.Axis] < n.Bottom:
			node = n.Children[0]
		case lo[n.Axis] > n.Top:
			node = n.Children[1]
		default:
			patches, node = p.reached(patches, n.Children[0], lo, hi), n.Children[1]
		}
	}
	return append(patches, ^node)
}

func (p *partition) add(n plane) int32 {
	p.Nodes = append(p.Nodes, n)
	return int32(len(p.Nodes) - 1)
}

// partitionPoints gives each patch an equal share of a sample of points, counted from a centre. It halves some groups
// as binary swap does, and then the patches of each. With one group, neighbours go to different parts, so that a small
// region keeps many busy. With a group for each part, that part's patches fill a box.
func partitionPoints(sample []geom.Vec, centre geom.Vec, groups, each int) (p partition) {
	var divide func(g kd.Group, points []geom.Vec) int32
	divide = func(g kd.Group, points []geom.Vec) int32 {
		if g.Len() == 1 {
			return ^int32(g.From%each*groups + g.From/each)
		}
		lower, upper := g.Halves()
		if g.Len() > each {
			first, _ := kd.Group{From: g.From / each, To: g.To / each}.Halves()
			lower.To, upper.From = first.To*each, first.To*each
		}
		if len(points) == 0 {
			return p.add(plane{0, [2]int32{divide(lower, nil), divide(upper, nil)}, math.MaxFloat32, math.MaxFloat32})
		}
		box := geom.Nowhere
		for _, point := range points {
			box.Include(point)
		}
		size := box.Size()
		axis := slices.Index(size[:], slices.Max(size[:]))
		slices.SortFunc(points, func(a, b geom.Vec) int { return cmp.Compare(a[axis], b[axis]) })
		middle := len(points) * lower.Len() / g.Len()
		at := points[max(middle-1, 0)][axis]
		for middle < len(points) && points[middle][axis] <= at {
			middle++
		}
		top := float32(at - centre[axis])
		return p.add(plane{int32(axis), [2]int32{divide(lower, points[:middle]), divide(upper, points[middle:])}, top, top})
	}
	p.Root = divide(kd.Group{To: groups * each}, slices.Clone(sample))
	return p
}

// partitionGrid cuts each part's box of a grid into patches. Each reaches as far as the samples that it stores.
func partitionGrid(grid *geom.Grid, split kd.Split, parts, patchesEach int) (p partition) {
	p.ByBounds, p.Cells = true, make([]geom.Extent, parts*patchesEach)
	node := func(cut kd.Cut, lower, upper int32) int32 {
		axis, at, last := int(cut.Axis), int(cut.Plane), grid.Cells()[cut.Axis]
		// One more cell on each side is for rounding.
		return p.add(plane{cut.Axis, [2]int32{lower, upper}, float32(grid.Plane(axis, min(at+2, last))), float32(grid.Plane(axis, max(at-2, 0)))})
	}
	var amongPatches func(part int, g kd.Group, cells geom.Extent) int32
	amongPatches = func(part int, g kd.Group, cells geom.Extent) int32 {
		if g.Len() == 1 {
			p.Cells[g.From*parts+part] = cells
			return ^int32(g.From*parts + part)
		}
		cut := kd.EvenCut(g, cells)
		lower, upper := g.Halves()
		below, above := cut.Sides(cells)
		return node(cut, amongPatches(part, lower, below), amongPatches(part, upper, above))
	}
	var amongParts func(g kd.Group, cells geom.Extent) int32
	amongParts = func(g kd.Group, cells geom.Extent) int32 {
		if g.Len() == 1 {
			return amongPatches(g.From, kd.Group{To: patchesEach}, cells)
		}
		cut := split.Cut(g, cells)
		lower, upper := g.Halves()
		below, above := cut.Sides(cells)
		return node(cut, amongParts(lower, below), amongParts(upper, above))
	}
	p.Root = amongParts(kd.Group{To: parts}, geom.Extent{Max: grid.Cells()})
	return p
}
