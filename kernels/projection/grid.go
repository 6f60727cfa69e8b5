package projection

import (
	"context"
	"math"
	"sort"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
)

// tileSize is small enough that a tile's rays find each other's samples in the cache.
const tileSize = 16

// AddBlocks adds the cells that some blocks own. A ray visits every cell that it crosses, so none is too thin to count.
// Values on points are taken in the middle of its way through a cell, or for the greatest, where it enters and leaves.
// Those of an evenly spaced grid are taken plane by plane, and its cells slab by slab.
func (s *Setup) AddBlocks(ctx context.Context, dst Rays, blocks []*kernels.Block, backend kernels.Backend, threads int) error {
	var cover kernels.Rect
	grids := make([]grid, len(blocks))
	for i, b := range blocks {
		grids[i] = s.newGrid(b)
		grids[i].vector = hasVectorLoop(b, backend)
		cover = cover.Union(grids[i].cover)
	}
	return kernels.Tiles(ctx, threads, cover.Intersect(dst.Rect), tileSize, tileSize, func(_ int, tile kernels.Rect) {
		l, p := new(line), new(planeRun) // they escape, so all rays share them
		for i := range grids {
			g := &grids[i]
			r := g.cover.Intersect(tile)
			for y := r.Y0; y < r.Y1; y++ {
				for x := r.X0; x < r.X1; x++ {
					*l = s.line(x, y)
					if from, to := l.within(&g.box, 0, math.Inf(1)); g.byPlanes {
						g.crossByPlanes(l, p, from, to, &dst.Rays[dst.Rect.Offset(x, y)])
					} else if from < to {
						g.walk(g, l, from, to, &dst.Rays[dst.Rect.Offset(x, y)])
					}
				}
			}
		}
	})
}

// grid is a block, ready for rays.
type grid struct {
	*kernels.Block
	adder
	box     geom.Box // that counts
	cover   kernels.Rect
	strides [3]int
	// planes has those of the owned cells along each axis, and perWidth the inverses of the cells' widths.
	planes, perWidth [3][]float64
	walk             func(g *grid, l *line, from, to float64, r *Ray)

	// bounds is the whole grid's box, and whole the part of that which counts.
	bounds, whole    geom.Box
	byPlanes, vector bool
	addPlanes        func(*planeRun)
}

func (s *Setup) newGrid(b *kernels.Block) grid {
	if b.Owned.Empty() {
		return grid{}
	}
	g := grid{Block: b, adder: s.adder(), box: b.Box(b.Owned).Intersect(s.Clip), strides: b.Strides()}
	if g.cover = s.View.Cover(g.box); g.cover.Empty() {
		return g
	}
	g.bounds, g.whole, g.byPlanes = b.Bounds(), b.Bounds().Intersect(s.Clip), s.WholeGrid && takesPlanes(&b.Grid)
	for axis := range 3 {
		for i := b.Owned.Min[axis]; i <= b.Owned.Max[axis]; i++ {
			g.planes[axis] = append(g.planes[axis], b.Plane(axis, i))
		}
		for i, plane := range g.planes[axis][1:] {
			g.perWidth[axis] = append(g.perWidth[axis], 1/(plane-g.planes[axis][i]))
		}
	}
	switch b.Values.Type {
	case dataset.Uint8:
		use(&g, b.Values.Bytes)
	case dataset.Int8:
		use(&g, slicex.View[int8](b.Values.Bytes))
	case dataset.Uint16:
		use(&g, slicex.View[uint16](b.Values.Bytes))
	case dataset.Int16:
		use(&g, slicex.View[int16](b.Values.Bytes))
	case dataset.Float32:
		use(&g, slicex.View[float32](b.Values.Bytes))
	default:
		use(&g, b.Values.Floats(0, b.Values.Len(), make([]float32, b.Values.Len())))
	}
	return g
}

func use[T sample](g *grid, values []T) {
	hidden := g.Hidden
	g.walk, g.addPlanes = walker(values), func(p *planeRun) { addPlanes(p, values, hidden) }
	if g.CellData {
		g.addPlanes = func(p *planeRun) { addSlabs(p, values, hidden) }
	}
}

type sample interface {
	uint8 | int8 | uint16 | int16 | float32
}

// crossing is a ray's progress along one axis of a grid.
type crossing struct {
	planes, perWidth []float64
	origin, way      float64
	perWay           float64
	cell, step, far  int // far is 1 if the ray leaves a cell by its upper plane
	stride           int // of a step, among the values
	exit             float64
	// The ray is start + t·rate of the way across the cell at depth t.
	start, rate float64
}

// begin finds the cell that a ray is in just beyond a depth.
func (c *crossing) begin(g *grid, l *line, axis int, depth float64) {
	*c = crossing{planes: g.planes[axis], perWidth: g.perWidth[axis], origin: l.origin[axis], way: l.way[axis], perWay: l.perWay[axis]}
	inner := c.planes[1 : len(c.planes)-1]
	guess := int(min(max((c.origin+depth*c.way-c.planes[0])*c.perWidth[0], 0), float64(len(inner))))
	switch {
	case c.way > 0:
		c.step, c.far, c.cell = 1, 1, search(len(inner), guess, func(i int) bool { return l.depthAt(axis, inner[i]) > depth })
	case c.way < 0:
		c.step, c.cell = -1, search(len(inner), guess, func(i int) bool { return l.depthAt(axis, inner[i]) <= depth })
	default:
		c.cell = search(len(inner), guess, func(i int) bool { return inner[i] > c.origin })
	}
	c.stride = c.step * g.strides[axis]
	if c.enter(); c.way == 0 {
		c.exit = math.Inf(1)
	}
}

// search is [sort.Search], but tries a guess first.
func search(n, guess int, beyond func(int) bool) int {
	if uint(guess) <= uint(n) && (guess == n || beyond(guess)) && (guess == 0 || !beyond(guess-1)) {
		return guess
	}
	return sort.Search(n, beyond)
}

func (c *crossing) enter() {
	perWidth := c.perWidth[c.cell]
	c.exit, c.start, c.rate = (c.planes[c.cell+c.far]-c.origin)*c.perWay, (c.origin-c.planes[c.cell])*perWidth, c.way*perWidth
}

func (c *crossing) shareAt(depth float64) float64 { return c.start + float64(depth*c.rate) }

func mix(a, b, share float64) float64 { return a + float64((b-a)*share) }

// interpolate returns the value at some shares of the way across the cell whose first corner v begins with.
func interpolate[T sample](v []T, strides *[3]int, a, b, c float64) float64 {
	dx, dy, far := strides[0], strides[1], v[strides[2]:]
	front := mix(mix(float64(v[0]), float64(v[dx]), a), mix(float64(v[dy]), float64(v[dx+dy]), a), b)
	return mix(front, mix(mix(float64(far[0]), float64(far[dx]), a), mix(float64(far[dy]), float64(far[dx+dy]), a), b), c)
}

// raiseInCell gives a ray the values where it enters and leaves a cell. Most cells have no corner above what it has
// already. Those values are held to the corners' greatest, so that passing such a cell over changes no bit.
func raiseInCell[T sample](g *grid, r *Ray, v []T, axes *[3]crossing, from, to float64) {
	dx, dy, far, known := g.strides[0], g.strides[1], v[g.strides[2]:], r.greatest()
	most := float64(max(v[0], v[dx], v[dy], v[dx+dy], far[0], far[dx], far[dy], far[dx+dy]))
	if r.Weight > 0 && most <= known {
		return
	}
	for _, depth := range [2]float64{from, to} {
		g.add(r, min(interpolate(v, &g.strides, axes[0].shareAt(depth), axes[1].shareAt(depth), axes[2].shareAt(depth)), most), 1)
	}
}

func walker[T sample](values []T) func(g *grid, l *line, from, to float64, r *Ray) {
	return func(g *grid, l *line, from, to float64, total *Ray) {
		var axes [3]crossing
		for axis := range axes {
			axes[axis].begin(g, l, axis, from)
		}
		x, y, z, r := &axes[0], &axes[1], &axes[2], *total
		at := g.Offset(g.Owned.Min[0]+x.cell, g.Owned.Min[1]+y.cell, g.Owned.Min[2]+z.cell)
		for {
			next := x
			if y.exit < next.exit {
				next = y
			}
			if z.exit < next.exit {
				next = z
			}
			exit := next.exit
			if exit > to {
				exit = to
			}
			switch weight := (exit - from) * l.length; {
			case !(weight > 0), len(g.Hidden) > 0 && g.Hidden[at] != 0:
			case g.CellData:
				g.add(&r, float64(values[at]), weight)
			case g.greatest:
				raiseInCell(g, &r, values[at:], &axes, from, exit)
			default:
				depth := (from + exit) / 2
				g.add(&r, interpolate(values[at:], &g.strides, x.shareAt(depth), y.shareAt(depth), z.shareAt(depth)), weight)
			}
			if exit >= to {
				*total = r
				return
			}
			from, at, next.cell = exit, at+next.stride, next.cell+next.step
			next.enter()
		}
	}
}
