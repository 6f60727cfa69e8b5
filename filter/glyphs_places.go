package filter

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// choose gives the arrows their places and values, and returns about how far apart they are.
func (q *quiver) choose(ctx context.Context, m *maker, step *data.Step, onCells bool) (spacing float64, err error) {
	f, h := &m.Chain[0], step.Header(m.From)
	if q.Centre, err = step.Centre(ctx); err != nil {
		return 0, err
	}
	bounds, err := step.Bounds(ctx, m.From)
	if err != nil {
		return 0, err
	}
	places, spacing := f.Seeds, bounds.LatticeSpacing(int64(f.Count))
	switch {
	case len(places) > 0:
		around := geom.Nowhere
		for _, at := range places {
			around.Include(at)
		}
		if around.Diagonal() > 0 {
			spacing = around.LatticeSpacing(int64(len(places)))
		}
	case h.HasGrid():
		places, spacing = gridPlaces(h, onCells, spacing)
	default:
		return q.spread(ctx, step, m.From, bounds, f.Count, onCells)
	}
	values, inside, err := step.SampleFields(ctx, m.From, q.Fields, places)
	if err != nil {
		return 0, err
	}
	for i, at := range places {
		if !inside[i] {
			continue
		}
		q.Places = append(q.Places, at.Sub(q.Centre))
		for k := range values {
			q.Values = append(q.Values, float32(values[k][i]))
		}
	}
	if len(f.Seeds) == 0 {
		return spacing, nil
	}
	return spacing, m.checkMissed(ctx, step, len(places)-len(q.Places), slices.Index(inside, false))
}

// gridPlaces returns those of a grid's points or cell centres that are about some way apart, and how far they truly
// are. An adaptive grid may be finer anywhere, so it gets a lattice of its own.
func gridPlaces(h *dataset.Header, onCells bool, spacing float64) (places []geom.Vec, apart float64) {
	var along [3][]float64
	lo, hi := h.Grid.Bounds()
	apart = math.Inf(1)
	for axis, points := range h.Grid.Dims {
		side, samples := hi[axis]-lo[axis], points
		at := func(i int) float64 { return h.Grid.Position(axis, i) }
		switch count := int(side/spacing+0.5) + 1; {
		case points == 1:
		case h.Kind == dataset.KindAMR:
			samples, at = count, func(i int) float64 { return lo[axis] + side*(float64(i)+0.5)/float64(count) }
		case onCells:
			samples, at = points-1, func(i int) float64 { return (h.Grid.Position(axis, i) + h.Grid.Position(axis, i+1)) / 2 }
		}
		stride := 1
		if points > 1 && h.Kind != dataset.KindAMR {
			stride = max(int(spacing*float64(points-1)/side+0.5), 1)
		}
		for i := (samples - 1) % stride / 2; i < samples; i += stride {
			along[axis] = append(along[axis], at(i))
		}
		if n := len(along[axis]); n > 1 {
			apart = min(apart, (along[axis][n-1]-along[axis][0])/float64(n-1))
		}
	}
	for p := range (geom.Extent{Max: [3]int{len(along[0]), len(along[1]), len(along[2])}}).All() {
		places = append(places, geom.Vec{along[0][p[0]], along[1][p[1]], along[2][p[2]]})
	}
	if math.IsInf(apart, 1) {
		apart = spacing
	}
	return places, apart
}

// spread chooses, in each cube of a lattice, the point or cell centre that is nearest to its middle. Sheets, lines
// and clusters fill few cubes, so those shrink until about so many are filled.
func (q *quiver) spread(ctx context.Context, step *data.Step, source int, bounds geom.Box, count int, onCells bool) (spacing float64, err error) {
	const tries = 5
	s := spreading{Fields: q.Fields, OnCells: onCells, Corner: bounds.Min.Sub(q.Centre), Spacing: bounds.LatticeSpacing(int64(count))}
	if s.Sweep, err = step.Sweep(ctx, source, q.Fields, 0); err != nil {
		return 0, err
	}
	most := step.Count(source)
	if onCells {
		most = int64(step.Size(source).Cells)
	}
	if s.All = most <= int64(count); s.All {
		s.Spacing = bounds.LatticeSpacing(most)
	}
	var chosen map[geom.Vec]candidate
	for try := 1; ; try++ {
		if chosen, err = chooseSpread.Run(ctx, step.Cluster, s); err != nil {
			return 0, err
		}
		if s.All || try == tries || len(chosen) == 0 || 3*len(chosen) >= 2*count {
			break
		}
		s.Spacing *= max(math.Sqrt(float64(len(chosen))/float64(count)), 0.25)
	}
	for _, c := range slices.SortedFunc(maps.Values(chosen), candidate.compare) {
		q.Places, q.Values = append(q.Places, c.At), append(q.Values, c.Values...)
	}
	return s.Spacing, nil
}

type spreading struct {
	Sweep        data.Sweep
	Fields       []dataset.Field
	OnCells, All bool
	Corner       geom.Vec
	Spacing      float64
}

// candidate is a place for an arrow.
type candidate struct {
	Distance float64 // from the middle of its cube
	ID       int64
	At       geom.Vec
	Values   []float32
}

func (a candidate) compare(b candidate) int {
	return cmp.Or(cmp.Compare(a.ID, b.ID), slices.Compare(a.At[:], b.At[:]))
}

func (a candidate) beats(b candidate) bool {
	return a.Distance < b.Distance || a.Distance == b.Distance && a.compare(b) < 0
}

// offerAll adds to some candidates, by the middles of their cubes, those of some others that are better.
func offerAll(chosen, more map[geom.Vec]candidate) map[geom.Vec]candidate {
	for cube, c := range more {
		if other, taken := chosen[cube]; !taken || c.beats(other) {
			chosen[cube] = c
		}
	}
	return chosen
}

var chooseSpread = data.NewReduction("filter.spread", func(ctx *promise.Context, part data.Part, s spreading) (map[geom.Vec]candidate, error) {
	var mu sync.Mutex
	all := map[geom.Vec]candidate{}
	return all, s.Sweep.Each(ctx, part, data.Everything, func(cells *data.Cells) error {
		some := s.chooseAmong(cells.Only(s.Fields))
		mu.Lock()
		defer mu.Unlock()
		offerAll(all, some)
		return nil
	})
}, func(a, b map[geom.Vec]candidate) map[geom.Vec]candidate {
	return offerAll(offerAll(map[geom.Vec]candidate{}, a), b)
})

func (s *spreading) chooseAmong(c *data.Cells) map[geom.Vec]candidate {
	chosen, seen := map[geom.Vec]candidate{}, make([]bool, len(c.Points)/3)
	// offer puts forward the mean of some of a cell's points.
	offer := func(cell int, points []int32) {
		own := candidate{ID: c.IDs[cell]}
		for _, point := range points {
			own.At = own.At.Add(mesh.Point(c.Points[3*int(point):]).Vec())
		}
		own.At = own.At.Scale(1 / float64(len(points)))
		cube := own.At
		for axis := 0; axis < 3 && !s.All; axis++ {
			cube[axis] = s.Corner[axis] + float64(math.Round((cube[axis]-s.Corner[axis])/s.Spacing)*s.Spacing)
		}
		own.Distance = own.At.Sub(cube).Length()
		if other, taken := chosen[cube]; taken && !own.beats(other) {
			return
		}
		for _, f := range c.Values {
			var sum float64
			for _, point := range points {
				if f.OnCells {
					point = int32(cell)
				}
				sum += float64(f.Values[point])
			}
			own.Values = append(own.Values, float32(sum/float64(len(points))))
		}
		chosen[cube] = own
	}
	for cell, owned := range c.Owned {
		corners := c.Corners(cell)
		if owned && s.OnCells {
			offer(cell, corners)
		}
		for i := 0; i < len(corners) && owned && !s.OnCells; i++ {
			if !seen[corners[i]] {
				seen[corners[i]] = true
				offer(cell, corners[i:i+1])
			}
		}
	}
	return chosen
}
