package insitu

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// joinGrids returns the grid that holds all blocks, and places them in it. Blocks mostly name that grid
// themselves, but each may also have one of its own, as Blueprint's domains do, if their points line up.
func joinGrids(blocks []*block) (g dataset.Grid, err error) {
	listed := func(axis int) bool {
		return slices.ContainsFunc(blocks, func(b *block) bool { return b.axes[axis] != nil })
	}
	for axis := range 3 {
		join := joinUniform
		if listed(axis) {
			join = joinListed
		}
		if !join(&g, axis, blocks) {
			return g, fmt.Errorf("its blocks do not lie on one grid along %c, nor on the levels of an adaptive one; publish them as different data sets", "xyz"[axis])
		}
	}
	if err := dataset.CheckDims(g.Dims); err != nil {
		return g, err
	}
	if listed(0) || listed(1) || listed(2) {
		for axis, points := range g.Dims {
			for i := len(g.Coordinates[axis]); i < points; i++ {
				g.Coordinates[axis] = append(g.Coordinates[axis], g.Origin[axis]+float64(i)*g.Spacing[axis])
			}
		}
	}
	return g, nil
}

// slack is how far from its place a point may be, in spacings. It allows for origins held in float32.
const slack = 0.01

func joinUniform(g *dataset.Grid, axis int, blocks []*block) bool {
	lowest := slices.MinFunc(blocks, func(a, b *block) int { return cmp.Compare(a.Origin[axis], b.Origin[axis]) })
	origin, spacing := lowest.Origin[axis], lowest.Spacing[axis]
	g.Origin[axis], g.Spacing[axis] = origin, spacing
	for _, b := range blocks {
		shift := (b.Origin[axis] - origin) / spacing
		drift := (b.Spacing[axis]/spacing - 1) * float64(b.Points[axis]-1)
		if !(shift < dataset.MaxPiece) || math.Abs(shift-math.Round(shift)) > slack || math.Abs(drift) > slack {
			return false
		}
		first := int(math.Round(shift))
		b.start[axis] = first + int(b.Start[axis])
		g.Dims[axis] = max(g.Dims[axis], first+int(b.Points[axis]))
	}
	return true
}

func joinListed(g *dataset.Grid, axis int, blocks []*block) bool {
	var all, joined []float64
	closest := math.Inf(1)
	for _, b := range blocks {
		own := b.axes[axis]
		if own == nil {
			return false
		}
		all = append(all, own...)
		for i := 1; i < len(own); i++ {
			closest = min(closest, own[i]-own[i-1])
		}
	}
	near := slack * finite(closest)
	slices.Sort(all)
	for _, x := range all {
		if len(joined) == 0 || x-joined[len(joined)-1] > near {
			joined = append(joined, x)
		}
	}
	find := func(x float64) int {
		i, _ := slices.BinarySearch(joined, x-near)
		return i
	}
	for _, b := range blocks {
		own := b.axes[axis]
		if b.start[axis] = find(own[0]); find(own[len(own)-1]) != b.start[axis]+len(own)-1 {
			return false
		}
	}
	g.Dims[axis], g.Coordinates[axis] = len(joined), joined
	return true
}
