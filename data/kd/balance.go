package kd

import (
	"cmp"
	"math"

	"github.com/oriel-hpc/oriel/geom"
)

// Load is the cost of some cells, spread evenly over them.
type Load struct {
	Cells geom.Extent
	Cost  float64
}

// Balance says how to place the planes of a split by cost.
type Balance struct {
	Cells [3]int
	Parts int
	// MostCells is as many as a part has memory for.
	MostCells int
	// Width is, for each axis, how wide a cell looks. Cuts go across what looks widest, since parts that lie
	// one behind another would each take the same rays.
	Width [3]float64
}

// Cuts returns planes that give every part about the same cost.
func (b Balance) Cuts(loads []Load) []Cut {
	cuts := make([]Cut, b.Parts-1)
	var divide func(g Group, cells geom.Extent, loads []Load)
	divide = func(g Group, cells geom.Extent, loads []Load) {
		if g.Len() == 1 {
			return
		}
		cut := b.cut(g, cells, loads)
		cuts[g.index()] = cut
		lower, upper := g.Halves()
		below, above := cut.Sides(cells)
		divide(lower, below, clip(loads, below))
		divide(upper, above, clip(loads, above))
	}
	divide(Group{0, b.Parts}, geom.Extent{Max: b.Cells}, loads)
	return cuts
}

func clip(loads []Load, cells geom.Extent) (inside []Load) {
	for _, l := range loads {
		if some := l.Cells.Intersect(cells); some.Count() > 0 && l.Cost > 0 {
			inside = append(inside, Load{some, l.Cost * float64(some.Count()) / float64(l.Cells.Count())})
		}
	}
	return inside
}

func (b Balance) cut(g Group, cells geom.Extent, loads []Load) Cut {
	lower, upper := g.Halves()
	best, bestScore := EvenCut(g, cells), 0.0
	for axis, layers := range cells.Dims() {
		if layers < 2 || len(loads) == 0 {
			continue
		}
		costs := profile(loads, cells, axis)
		perLayer := cells.Count() / layers
		most := min(lower.Len()*b.MostCells/perLayer, layers-1)
		least := max(layers-upper.Len()*b.MostCells/perLayer, 1)
		plane, miss := costs.quantile(float64(lower.Len())/float64(g.Len()), min(least, most), max(least, most))
		// A plane that misses its share by a tenth is no better than an exact one across half the width.
		if score := costs.spread() * b.Width[axis] / (1 + 10*miss); score > bestScore {
			best, bestScore = Cut{int32(axis), int32(cells.Min[axis] + min(plane, layers))}, score
		}
	}
	return best
}

// shares is the share of a cost that lies in each layer of cells.
type shares []float64

func profile(loads []Load, cells geom.Extent, axis int) shares {
	steps, total := make(shares, cells.Dims()[axis]+1), 0.0
	for _, l := range loads {
		perLayer := l.Cost / float64(l.Cells.Dims()[axis])
		steps[l.Cells.Min[axis]-cells.Min[axis]] += perLayer
		steps[l.Cells.Max[axis]-cells.Min[axis]] -= perLayer
		total += l.Cost
	}
	level := 0.0
	for i, step := range steps {
		level += step
		steps[i] = max(level, 0) / total
	}
	return steps[:len(steps)-1]
}

// quantile returns the plane from least to most that has nearest to a share below it, and by how much it misses.
func (s shares) quantile(share float64, least, most int) (plane int, miss float64) {
	below, miss := 0.0, math.Inf(1)
	for at := 0; at <= min(most, len(s)); at++ {
		if gap := math.Abs(below-share) / min(share, 1-share); at >= least && gap < miss {
			plane, miss = at, gap
		}
		if at < len(s) {
			below += s[at]
		}
	}
	return plane, miss
}

// spread returns the standard deviation of where the cost lies, in layers.
func (s shares) spread() float64 {
	var mean, square float64
	for i, share := range s {
		mean, square = mean+share*float64(i), square+share*float64(i)*float64(i)
	}
	return math.Sqrt(max(square-mean*mean, 0) + 1.0/12)
}

// Scaled returns those of some loads that cost anything, in proportion, so that they add up to a total. A total of 0
// leaves their costs as they are.
func Scaled(loads []Load, total float64) (scaled []Load) {
	sum := totalOf(loads)
	for _, l := range loads {
		if l.Cost > 0 {
			scaled = append(scaled, Load{l.Cells, l.Cost * cmp.Or(total, sum) / sum})
		}
	}
	return scaled
}

func totalOf(loads []Load) (sum float64) {
	for _, l := range loads {
		sum += l.Cost
	}
	return sum
}

// Busiest returns the greatest cost that any part has of some loads.
func (s Split) Busiest(loads []Load) float64 {
	var busiest func(g Group, cells geom.Extent, loads []Load) float64
	busiest = func(g Group, cells geom.Extent, loads []Load) float64 {
		if g.Len() == 1 || len(loads) == 0 {
			return totalOf(loads)
		}
		lower, upper := g.Halves()
		below, above := s.Cut(g, cells).Sides(cells)
		return max(busiest(lower, below, clip(loads, below)), busiest(upper, above, clip(loads, above)))
	}
	return busiest(Group{0, s.parts}, geom.Extent{Max: s.cells}, loads)
}
