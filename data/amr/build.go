package amr

import (
	"math"
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// NewTree cuts an adaptive grid into bricks.
func NewTree(h *dataset.Header) (*Tree, error) {
	t, finest := &Tree{origin: h.Grid.Origin}, len(h.AMR.Levels)-1
	for axis, points := range h.Grid.Dims {
		t.flat[axis] = points == 1
	}
	for i, l := range h.AMR.Levels {
		t.levels = append(t.levels, level{l.Spacing, h.AMR.Ratio(i, finest)})
	}
	blocks := make([]block, len(h.AMR.Blocks))
	for i, b := range h.AMR.Blocks {
		blocks[i] = block{b.Level, refined(b.Cells, &t.levels[b.Level].scale)}
	}
	// Rays are slowed by every face between bricks, but executors and streamed patches are made of whole ones.
	const wanted, smallest, largest = 64, 16 * 16 * 16, 64 * 64 * 64
	b := builder{Tree: t, mostCells: float64(min(max(StoredCells(h)/wanted, smallest), largest))}
	t.nodes, t.Bricks = make([]node, 0, 2*len(blocks)), make([]Brick, 0, len(blocks))
	b.divide(refined(h.Grid.Samples(dataset.OnCells), &t.levels[0].scale), noLevel, blocks)
	var id int64
	for i := range t.Bricks {
		brick := &t.Bricks[i]
		if refined(brick.Cells, t.scaleOf(i)) != brick.region {
			return nil, fault.Inputf("a finer block covers only part of a cell of level %d, near the cell %d; blocks must end on the faces of the cells that they cover", brick.Level, brick.Cells.Min)
		}
		brick.FirstID, id = id, id+int64(brick.Cells.Count())
	}
	return t, nil
}

// StoredCells counts the cells of all the blocks of an adaptive grid, covered or not.
func StoredCells(h *dataset.Header) (cells int) {
	for _, b := range h.AMR.Blocks {
		cells += b.Cells.Count()
	}
	return cells
}

// block is what a region has of one of the file's blocks.
type block struct {
	level  int
	region geom.Extent
}

const noLevel = -1

type builder struct {
	*Tree
	mostCells float64 // of a brick
	// stack holds the blocks of the regions that are being divided, and loads is scratch space.
	stack []block
	loads []load
}

// divide adds the subtree of a region. base is the finest level that is known to fill it, and blocks, coarsest first,
// are those of finer levels in it. It cuts until one block fills each region, and joins bricks again on its way back.
func (b *builder) divide(region geom.Extent, base int, blocks []block) {
	for _, own := range blocks {
		if own.region == region {
			base = own.level
		}
	}
	blocks = slices.DeleteFunc(blocks, func(own block) bool { return own.level <= base })
	if len(blocks) == 0 && b.cellsIn(block{base, region}) <= b.mostCells {
		b.addEnd(region, base)
		return
	}
	at, first := len(b.nodes), len(b.Bricks)
	axis, plane := b.bestPlane(region, base, blocks)
	below, above := region, region
	below.Max[axis], above.Min[axis] = plane, plane
	b.nodes = append(b.nodes, node{})
	b.divideHalf(below, base, blocks)
	upper := len(b.nodes)
	b.divideHalf(above, base, blocks)

	cells := b.nodes[at+1].cells + b.nodes[upper].cells
	b.nodes[at] = node{region, axis, plane, Node(upper), first, len(b.Bricks), cells}
	if both := b.Bricks[first:]; len(b.nodes) == at+3 && len(both) == 2 && both[0].Level == both[1].Level && float64(cells) <= b.mostCells {
		b.nodes, b.Bricks = b.nodes[:at], b.Bricks[:first]
		b.addEnd(region, both[0].Level)
	}
}

// addEnd adds a brick, or with no level a hole.
func (b *builder) addEnd(region geom.Extent, level int) {
	n := node{region: region, from: len(b.Bricks)}
	if level != noLevel {
		cells := coarsened(region, &b.levels[level].scale)
		b.Bricks, n.cells = append(b.Bricks, Brick{Level: level, Cells: cells, region: region}), cells.Count()
	}
	n.to = len(b.Bricks)
	b.nodes = append(b.nodes, n)
}

// divideHalf is divide for a part of the region that some blocks are in.
func (b *builder) divideHalf(region geom.Extent, base int, blocks []block) {
	first := len(b.stack)
	for i := range blocks {
		if blocks[i].region.Meets(&region) {
			b.stack = append(b.stack, block{blocks[i].level, blocks[i].region.Intersect(region)})
		}
	}
	b.divide(region, base, b.stack[first:])
	b.stack = b.stack[:first]
}

func (b *builder) cellsIn(own block) float64 {
	if own.level == noLevel {
		return 0
	}
	dims, scale := own.region.Dims(), &b.levels[own.level].scale
	return float64(dims[0]) / float64(scale[0]) * float64(dims[1]) / float64(scale[1]) * float64(dims[2]) / float64(scale[2])
}

// load is some cells that lie evenly between two planes of an axis.
type load struct {
	from, to int
	cells    float64
}

// weigh returns how many cells lie below a plane, and how many are in the loads that it passes through.
func weigh(loads []load, plane int) (below, crossed float64) {
	for _, l := range loads {
		if plane >= l.to {
			below += l.cells
		} else if plane > l.from {
			below, crossed = below+float64(l.cells*float64(plane-l.from)/float64(l.to-l.from)), crossed+l.cells
		}
	}
	return below, crossed
}

// bestPlane chooses where to cut a region. It prefers a plane that halves the cells, so that executors get equal
// parts, and that passes through few blocks, so that few are read by two. It cuts no cell if it can help it.
func (b *builder) bestPlane(region geom.Extent, base int, blocks []block) (bestAxis, best int) {
	const forBalance, forCrossing, forShape, forNoFace, forCutCells = 2, 0.15, 0.3, 0.05, 100
	coarsest := base
	if base == noLevel {
		coarsest = blocks[0].level
	}
	b.loads = slices.Grow(b.loads[:0], len(blocks)+1)[:len(blocks)+1]
	loads, total, all := b.loads, 0.0, &b.loads[len(blocks)]
	for i := range blocks {
		loads[i].cells = b.cellsIn(blocks[i])
		total += loads[i].cells
	}
	all.cells = b.cellsIn(block{base, region})
	total += all.cells
	sides, least := b.boxOf(region, geom.Vec{}).Size(), math.Inf(1)
	for axis, unit := range b.levels[coarsest].scale {
		for i := range blocks {
			loads[i].from, loads[i].to = blocks[i].region.Min[axis], blocks[i].region.Max[axis]
		}
		from, to := region.Min[axis], region.Max[axis]
		all.from, all.to = from, to
		offer := func(plane int, cost float64) {
			if plane <= from || plane >= to {
				return
			}
			below, crossed := weigh(loads, plane)
			cost += float64(forBalance*math.Abs(below/total-0.5)) + float64(forCrossing*crossed/total) - float64(forShape*sides[axis]/slices.Max(sides[:]))
			if plane%unit != 0 {
				cost += forCutCells
			}
			if cost < least {
				bestAxis, best, least = axis, plane, cost
			}
		}
		middle := unit * (from/unit + sort.Search((to-from)/unit, func(i int) bool {
			below, _ := weigh(loads, unit*(from/unit+i))
			return below >= total/2
		}))
		for _, face := range facesAround(blocks, axis, middle, from, to) {
			offer(face, 0)
		}
		if total > b.mostCells {
			offer(middle, forNoFace)
			offer(middle-unit, forNoFace)
		}
	}
	return bestAxis, best
}

// facesAround returns the faces of the coarsest blocks that are nearest to a plane on each side, between two limits.
// Where there is none, it returns that limit.
func facesAround(blocks []block, axis, plane, from, to int) [2]int {
	nearest := [2]int{from, to}
	for i := 0; i < len(blocks) && blocks[i].level == blocks[0].level; i++ {
		for _, face := range [2]int{blocks[i].region.Min[axis], blocks[i].region.Max[axis]} {
			if face < plane {
				nearest[0] = max(nearest[0], face)
			} else if face > from {
				nearest[1] = min(nearest[1], face)
			}
		}
	}
	return nearest
}

// Part returns the subtree of one of so many executors.
func (t *Tree) Part(index, of int) Node {
	n, _ := t.descend(index, of, kd.Eye{})
	return n
}

// Place returns how many executors' parts come before one, in an order in which every ray from an eye meets them.
func (t *Tree) Place(index, of int, eye kd.Eye) int {
	_, place := t.descend(index, of, eye)
	return place
}

// descend halves the executors as binary swap does, and the tree with them. The larger half takes the more cells.
func (t *Tree) descend(index, of int, eye kd.Eye) (n Node, place int) {
	for g := (kd.Group{To: of}); g.Len() > 1; {
		light, heavy, lightBehind := None, n, false
		if lower, upper, found := t.Halves(n); found {
			light, heavy, lightBehind = lower, upper, t.upperFirst(n, eye)
			if t.nodes[lower].cells > t.nodes[upper].cells {
				light, heavy, lightBehind = upper, lower, !lightBehind
			}
			if t.nodes[light].cells == 0 {
				n = heavy
				continue
			}
		}
		own, other := g.Halves()
		behind := lightBehind
		if n = light; index >= own.To {
			own, other, n, behind = other, own, heavy, !behind
		}
		if g = own; behind {
			place += other.Len()
		}
	}
	return n, place
}
