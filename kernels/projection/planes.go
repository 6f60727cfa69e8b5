package projection

import (
	"math"
	"sort"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// This file takes a ray through an evenly spaced grid of points plane by plane, which is many times faster than cell by cell
// (Joseph, 1982). The planes are those across the axis along which the ray passes the most cells. Its value on each stands
// for half a cell to either side, so every point still counts and a linear field is exact. Only the two ends are walked.

// planeRun is a ray's way through some planes. On plane k it is at Start + k·Rate along the other two axes, in cells.
type planeRun struct {
	Start, Rate [2]float32
	Last        [2]float32 // cell
	// The sample (k, i, j) is at Base + k·Strides[0] + i·Strides[1] + j·Strides[2].
	Base       int
	Strides    [3]int
	First, End int
	Most       float32 // magnitude that counts
	Scale      float64 // from a value to units
	// Whole and Fine are the digits of the sum, as in a [Ray]. Count and Greatest are of the values that went into it.
	Whole, Fine int64
	Count       int
	Greatest    float32

	// These are for slabs of cells. length is the ray's in each.
	exits
	ray    *Ray
	adder  *adder
	length float64
}

// Adding one of these and taking it away again rounds to a multiple of 8 whole units, or of one fine unit. Sums of such
// numbers are exact in float64, so they do not depend on how the planes are shared among lanes or blocks.
const wholeRounder, fineRounder = 3 << 54, 3 << 15

// at returns the cell that the ray is in along an axis of a plane, and how far across.
func (p *planeRun) at(axis, plane int) (cell int, share float32) {
	x := float32(float32(plane)*p.Rate[axis]) + p.Start[axis]
	cell = min(max(int(x), 0), int(p.Last[axis]))
	return cell, x - float32(cell)
}

func mix32(a, b, share float32) float32 { return a + float32((b-a)*share) }

// addPlanes adds the run's planes. It defines what the vector loop does.
func addPlanes[T sample](p *planeRun, values []T, hidden []uint8) {
	for k := p.First; k < p.End; k++ {
		i, a := p.at(0, k)
		j, b := p.at(1, k)
		at := p.Base + k*p.Strides[0] + i*p.Strides[1] + j*p.Strides[2]
		near, far := values[at:], values[at+p.Strides[2]:]
		value := mix32(mix32(float32(near[0]), float32(near[p.Strides[1]]), a), mix32(float32(far[0]), float32(far[p.Strides[1]]), a), b)
		if p.counts(value) && (len(hidden) == 0 || hidden[at] == 0) {
			p.add(value, value)
		}
	}
}

func (p *planeRun) counts(value float32) bool { return value >= -p.Most && value <= p.Most }

// add adds the value of one plane or slab, and the greatest that went into it.
func (p *planeRun) add(value, greatest float32) {
	units := float64(float64(value) * p.Scale)
	whole := float64(units+wholeRounder) - wholeRounder
	p.Whole, p.Fine = p.Whole+int64(whole), p.Fine+int64((float64(units-whole+fineRounder)-fineRounder)*fineUnits)
	p.Count, p.Greatest = p.Count+1, max(p.Greatest, greatest)
}

// takesPlanes reports whether the rays of a whole grid go plane by plane.
func takesPlanes(g *geom.Grid) bool {
	return g.Uniform(0) && g.Uniform(1) && g.Uniform(2) && min(g.Dims[0], g.Dims[1], g.Dims[2]) > 1
}

// crossByPlanes is walk for a grid that takes planes. The depths are those at which the ray is in the block, if it is.
// p is room to work in.
func (g *grid) crossByPlanes(l *line, p *planeRun, from, to float64, r *Ray) {
	const fewest = 3 // so that no plane has over a third of a ray's weight
	enter, leave := l.within(&g.whole, 0, math.Inf(1))
	if enter >= leave {
		return
	}
	var starts, rates geom.Vec
	across := 0
	for axis := range rates {
		starts[axis], rates[axis] = (l.origin[axis]-g.bounds.Min[axis])/g.Spacing[axis], l.way[axis]/g.Spacing[axis]
		if math.Abs(rates[axis]) > math.Abs(rates[across]) {
			across = axis
		}
	}
	a, b := starts[across]+float64(enter*rates[across]), starts[across]+float64(leave*rates[across])
	before, after := 0.5, 0.5 // how far each plane's share of the ray reaches
	if g.CellData {
		before, after = 0, 1
	}
	first, last := math.Ceil(min(a, b)+before), math.Floor(max(a, b)-after)
	walk := func(start, end float64) {
		if start, end = max(from, start), min(to, end); start < end {
			g.walk(g, l, start, end, r)
		}
	}
	if !(last-first+1 >= fewest) {
		walk(from, to)
		return
	}
	a, b = (first-before-starts[across])/rates[across], (last+after-starts[across])/rates[across]
	walk(from, min(a, b))
	walk(max(a, b), to)

	length := l.length / math.Abs(rates[across])
	weight := length * g.perWeight
	*p = planeRun{
		Base: g.Offset(0, 0, 0), First: max(int(first), g.Owned.Min[across]), End: min(int(last)+1, g.Owned.Max[across]),
		Most: float32(min(leeway/g.perValue, math.MaxFloat32)), Scale: g.perValue * weight, Greatest: float32(math.Inf(-1)),
		ray: r, adder: &g.adder, length: length,
	}
	p.Strides[0] = g.strides[across]
	for n, axis := range [2]int{(across + 1) % 3, (across + 2) % 3} {
		rate := rates[axis] / rates[across]
		p.Start[n], p.Rate[n], p.Last[n], p.Strides[n+1] = float32(starts[axis]-float64(rate*starts[across])), float32(rate), float32(g.Dims[axis]-2), g.strides[axis]
		p.keepWithin(n, g.Owned.Min[axis], g.Owned.Max[axis])
	}
	if g.CellData {
		p.findExits()
	}
	if g.vector {
		g.addQuickly(p)
	}
	switch g.addPlanes(p); {
	case p.Count == 0:
	case g.greatest:
		r.raise(float64(p.Greatest))
	default:
		r.Whole, r.Fine, r.Weight = r.Whole+p.Whole, r.Fine+p.Fine, r.Weight+int64(p.Count)*(int64(weight)+1)
	}
}

// keepWithin leaves the planes on which the ray is in the cells [lo, hi) along an axis.
func (p *planeRun) keepWithin(axis, lo, hi int) {
	if p.First >= p.End || lo == 0 && hi > int(p.Last[axis]) {
		return
	}
	passes := func(bound int) int {
		return p.First + sort.Search(p.End-p.First, func(i int) bool {
			cell, _ := p.at(axis, p.First+i)
			return cell >= bound == (p.Rate[axis] >= 0)
		})
	}
	a, b := passes(lo), passes(hi)
	p.First, p.End = min(a, b), max(a, b)
}

// hasVectorLoop reports whether addQuickly can be used on a block.
func hasVectorLoop(b *kernels.Block, backend kernels.Backend) bool {
	const mostPlanes = 1 << 15 // whose fine units a lane can add up exactly
	return backend != kernels.Go && len(b.Hidden) == 0 && len(b.Values.Bytes) < math.MaxInt32 && max(b.Dims[0], b.Dims[1], b.Dims[2]) < mostPlanes
}
