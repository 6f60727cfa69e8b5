package data

import (
	"math"
	"testing"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/sim"
)

// Simulated executors report as real ones do: their true total, spread over their boxes by an estimate that knows
// only how much of each is visible. The true cost also grows threefold across the feature.
func TestManyExecutorsShareASmallFeature(t *testing.T) {
	const parts, cells, middle = 4096, 2048, 700.0
	radius := cells * math.Cbrt(3/(50*4*math.Pi)) // a ball of 1/50 of the box
	costs := func(box geom.Extent) (visible, actual float64) {
		const looks = 3
		var lo, hi, nearest geom.Vec
		for axis := range 3 {
			lo[axis], hi[axis] = max(float64(box.Min[axis])-middle, -radius), min(float64(box.Max[axis])-middle, radius)
			nearest[axis] = max(lo[axis], -hi[axis], 0)
		}
		if nearest.Length() >= radius {
			return 0, 0
		}
		for i := range looks * looks { // each look is a line along x, which is integrated exactly
			y, z := lo[1]+(float64(i%looks)+0.5)/looks*(hi[1]-lo[1]), lo[2]+(float64(i/looks)+0.5)/looks*(hi[2]-lo[2])
			reach := math.Sqrt(max(radius*radius-y*y-z*z, 0))
			from, to := max(lo[0], -reach), min(hi[0], reach)
			volume := max(to-from, 0) * (hi[1] - lo[1]) * (hi[2] - lo[2]) / (looks * looks)
			visible, actual = visible+volume, actual+volume*(2+(from+to)/2/radius)
		}
		return visible + 1e-9, actual
	}
	balance, cuts := kd.Balance{Cells: [3]int{cells, cells, cells}, Parts: parts, MostCells: cells * cells * cells, Width: [3]float64{1, 1, 1}}, []kd.Cut(nil)
	var ratios []float64
	for range 3 {
		var loads []kd.Load
		var busiest, total float64
		for part := range parts {
			own := Loads(kd.NewSplit(balance.Cells, parts, cuts).Extent(part), parts, func(box geom.Extent) float64 {
				visible, _ := costs(box)
				return visible
			})
			var time float64
			for _, l := range own {
				_, actual := costs(l.Cells)
				time += actual
			}
			loads, busiest, total = append(loads, kd.Scaled(own, time)...), max(busiest, time), total+time
		}
		if ratios = append(ratios, busiest*parts/total); len(ratios) < 3 {
			cuts = balance.Cuts(loads)
		}
	}
	t.Logf("before each move, the busiest has %.2f times the mean", ratios)
	if ratios[0] < 40 || ratios[2] > 1.3 {
		t.Errorf("before each move, the busiest has %.2f times the mean", ratios)
	}
}

func TestRankZeroHandlesFewMessagesOfAReductionOrAnExchange(t *testing.T) {
	for name, cost := range map[string]func(ranks int) sim.Cost{
		"a reduction": func(ranks int) sim.Cost { return must(sim.Replay(ranks, findCapacity.Graph)) },
		"an exchange": func(ranks int) sim.Cost { return must(sim.Replay(ranks, post.graph)) },
	} {
		if few, many := cost(64).RootMessages, cost(1024).RootMessages; many > 3*few {
			t.Errorf("rank 0 handles %d messages of %s on 64 ranks, and %d on 1024", few, name, many)
		}
	}
}
