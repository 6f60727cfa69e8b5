package data

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Sample returns the value of each of some fields at each of some points, and whether each point is inside the data.
// Values outside are NaN. Those on points are interpolated, those on cells are constant in each, and particles give
// the nearest one's.
func (s *Step) Sample(ctx context.Context, source int, names []string, points []geom.Vec) (values [][]float64, inside []bool, err error) {
	values, _, inside, err = s.SampleWithLowBits(ctx, source, names, points)
	return values, inside, err
}

// SampleWithLowBits is Sample, and also returns the values of each field's [Step.LowBits], which are nil if it has none.
func (s *Step) SampleWithLowBits(ctx context.Context, source int, names []string, points []geom.Vec) (values, lows [][]float64, inside []bool, err error) {
	if err := s.Check(source); err != nil {
		return nil, nil, nil, err
	}
	sums, lowOf := make([][]dataset.Field, len(names)), map[int]int{}
	for k, name := range names {
		f, err := s.Reading(ctx, source, cmp.Or(name, "value"), dataset.Range{})
		if err != nil {
			return nil, nil, nil, err
		}
		sums[k] = append([]dataset.Field{f}, s.Rests(source, f)...)
		if low, err := s.LowBits(ctx, source, f); err != nil {
			return nil, nil, nil, err
		} else if low != nil {
			lowOf[k], sums = len(sums), append(sums, low)
		}
	}
	if values, inside, err = s.sampleExactly(ctx, source, sums, points); err != nil {
		return nil, nil, nil, err
	}
	lows = make([][]float64, len(names))
	for k, place := range lowOf {
		lows[k] = values[place]
	}
	return values[:len(names)], lows, inside, nil
}

func (s *Step) sampleExactly(ctx context.Context, source int, sums [][]dataset.Field, points []geom.Vec) (values [][]float64, inside []bool, err error) {
	if h := s.Header(source); HasCells(h) && h.Made == nil && slices.ContainsFunc(sums, func(fields []dataset.Field) bool { return len(fields) > 1 }) {
		return s.sampleFinely(ctx, source, sums, points)
	}
	return s.sampleSums(ctx, source, sums, points, points)
}

// sampleSums is sampleFields for fields that are each followed by their rests.
func (s *Step) sampleSums(ctx context.Context, source int, sums [][]dataset.Field, points, near []geom.Vec) (values [][]float64, inside []bool, err error) {
	parts, inside, err := s.sampleFields(ctx, source, slices.Concat(sums...), points, near)
	for k := 0; k < len(sums) && err == nil; k++ {
		for i := range points {
			sum := 0.0
			for _, part := range slices.Backward(parts[:len(sums[k])]) {
				sum += part[i]
			}
			parts[0][i] = sums[k][0].Rescale.Undo(sum)
		}
		values, parts = append(values, parts[0]), parts[len(sums[k]):]
	}
	return values, inside, err
}

// sampleFinely is sampleSums on a mesh whose points may have more digits than are held. The weights of the rounded points
// belong to a place a little off, so it finds that place, and asks again as far to the other side.
func (s *Step) sampleFinely(ctx context.Context, source int, sums [][]dataset.Field, points []geom.Vec) (values [][]float64, inside []bool, err error) {
	coordinates, err := s.Coordinates(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	all := slices.Concat(sums, coordinates)
	if values, inside, err = s.sampleSums(ctx, source, all, points, points); err != nil || coordinates == nil {
		return values, inside, err
	}
	aims := slices.Clone(points)
	for i := range aims {
		for axis := 0; axis < 3 && inside[i]; axis++ {
			aims[i][axis] += points[i][axis] - values[len(sums)+axis][i]
		}
	}
	better, found, err := s.sampleSums(ctx, source, all, aims, points)
	for i := 0; i < len(points) && err == nil; i++ {
		for k := 0; k < len(sums) && found[i] && inside[i]; k++ {
			values[k][i] = better[k][i]
		}
	}
	return values[:len(sums)], inside, err
}

// SampleAsDrawn is Sample for one field in single precision, which reads no more than a picture of some of its values does.
func (s *Step) SampleAsDrawn(ctx context.Context, source int, name string, shown dataset.Range, points []geom.Vec) ([]float64, error) {
	f, err := s.Reading(ctx, source, name, shown)
	if err != nil {
		return nil, err
	}
	values, _, err := s.sampleSums(ctx, source, [][]dataset.Field{{f}}, points, points)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

// SampleFields is Sample in the units in which the fields are read.
func (s *Step) SampleFields(ctx context.Context, source int, fields []dataset.Field, points []geom.Vec) (values [][]float64, inside []bool, err error) {
	return s.sampleFields(ctx, source, fields, points, points)
}

// sampleFields reads what is round some places, which are within rounding of the points.
func (s *Step) sampleFields(ctx context.Context, source int, fields []dataset.Field, points, near []geom.Vec) (values [][]float64, inside []bool, err error) {
	for _, at := range points {
		if length := at.Length(); math.IsNaN(length) || math.IsInf(length, 0) {
			return nil, nil, fault.Inputf("cannot probe at %v; the point must be finite", at)
		}
	}
	read := fields
	if len(read) == 0 {
		read = []dataset.Field{s.Field(source, "0")}
	}
	var found []sampledPoints
	err = s.Retry(func() (err error) {
		q := sampling{Points: points, Space: Space{Fields: read}}
		if h := s.Header(source); h.HasGrid() || HasCells(h) {
			q.Space, q.Crop, err = s.spaceNear(ctx, source, read, near)
		} else {
			q.Particles = new(Sweep)
			*q.Particles, err = s.Sweep(ctx, source, read, 0)
		}
		if err == nil {
			found, err = samplePoints.Run(ctx, s.Cluster, q)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	values, inside = make([][]float64, len(fields)), make([]bool, len(points))
	for k := range values {
		values[k] = slices.Repeat([]float64{math.NaN()}, len(points))
	}
	for _, some := range found {
		for n, i := range some.Indices {
			inside[i] = true
			for k := range values {
				values[k][i] = some.Values[n*len(read)+k]
			}
		}
	}
	return values, inside, nil
}

type sampling struct {
	Points    []geom.Vec
	Space     Space
	Crop      *geom.Extent
	Particles *Sweep
}

// sampledPoints is the values at some of the points, a row for each.
type sampledPoints struct {
	Indices []int32
	Values  []float64
	Nearest []probed // of particles, which answer all the points
}

var samplePoints = NewReduction("data.sample", func(ctx *promise.Context, part Part, q sampling) (all []sampledPoints, err error) {
	if q.Particles != nil {
		return q.nearestParticles(ctx, part)
	}
	homes, err := q.Space.Open(ctx, part)
	if err != nil {
		return nil, err
	}
	if grid, is := homes.layout.(*gridSpace); is {
		if grid.picks = len(grid.fields) == 1 && !grid.Flowing && isFewOf(len(q.Points), geom.Extent{Max: grid.grid.Cells()}); q.Crop != nil {
			grid.own.Crop(*q.Crop)
		}
	}
	own := slices.DeleteFunc(countTo(len(q.Points)), func(i int32) bool { return homes.PartOf(q.Points[i]) != part.Index })
	var mu sync.Mutex
	var found sampledPoints
	count := len(q.Space.Fields)
	err = homes.Visit(ctx, own, 1024, func(i int32) geom.Vec { return q.Points[i] }, func(s Sampler, items []int32) error {
		places, values := make([]Place, len(items)), make([]float64, count*len(items))
		for n, i := range items {
			places[n] = Place{At: q.Points[i], Near: -1}
		}
		s.Sample(places, 0, count, values)
		mu.Lock()
		defer mu.Unlock()
		for n, i := range items {
			if places[n].Outcome == Found {
				found.Indices, found.Values = append(found.Indices, i), append(found.Values, values[n*count:][:count]...)
			}
		}
		return nil
	})
	return []sampledPoints{found}, err
}, func(a, b []sampledPoints) []sampledPoints {
	if len(a) == 0 || len(b) == 0 || a[0].Nearest == nil {
		return slices.Concat(a, b)
	}
	best := sampledPoints{slices.Clone(a[0].Indices), slices.Clone(a[0].Values), slices.Clone(a[0].Nearest)}
	count := len(best.Values) / len(best.Nearest)
	for i, other := range b[0].Nearest {
		best.offer(i, other, b[0].Values[i*count:][:count])
	}
	return []sampledPoints{best}
})

// offer gives the i-th point a particle's values, if that is the nearest so far.
func (s *sampledPoints) offer(i int, particle probed, values []float64) {
	if s.Nearest[i] = s.Nearest[i].orBetter(particle); s.Nearest[i] == particle {
		copy(s.Values[i*len(values):], values)
	}
}

func (q *sampling) nearestParticles(ctx *promise.Context, part Part) ([]sampledPoints, error) {
	var mu sync.Mutex
	row := make([]float64, len(q.Space.Fields))
	best := sampledPoints{countTo(len(q.Points)), make([]float64, len(row)*len(q.Points)), make([]probed, len(q.Points))}
	err := q.Particles.Each(ctx, part, Everything, func(swept *Cells) error {
		c := swept.Only(q.Space.Fields)
		mu.Lock()
		nearest := slices.Clone(best.Nearest)
		mu.Unlock()
		cells := c.nearestCells(q.Points, q.Particles.Centre, nearest)
		mu.Lock()
		defer mu.Unlock()
		for i, cell := range cells {
			if cell < 0 {
				continue
			}
			for k, f := range c.Values {
				row[k] = float64(f.Values[c.Connectivity[cell]])
			}
			best.offer(i, nearest[i], row)
		}
		return nil
	})
	if err != nil || len(q.Points) == 0 || !best.Nearest[0].Found {
		return nil, err
	}
	return []sampledPoints{best}, nil
}

// nearestCells improves on the nearest particles to some points, and returns those of its own that did so, or -1.
func (c *Cells) nearestCells(points []geom.Vec, centre geom.Vec, nearest []probed) []int32 {
	// Sorting along the longest side takes as long as looking at all the particles this many times.
	const worthSorting = 32
	order, cells := countTo(len(c.Types)), slices.Repeat([]int32{-1}, len(points))
	lo, hi := boundsOf(slicex.View[mesh.Point](c.Points))
	size := hi.Vec().Sub(lo.Vec())
	axis, sorted := max(slices.Index(size[:], slices.Max(size[:])), 0), len(points) > worthSorting
	along := func(cell int32) float64 { return float64(c.Points[3*int(c.Connectivity[cell])+axis]) }
	if sorted {
		slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(along(a), along(b)) })
	}
	for i, at := range points {
		at, start := at.Sub(centre), 0
		if sorted {
			start = sort.Search(len(order), func(n int) bool { return along(order[n]) >= at[axis] })
		}
		try := func(cell int32) (further bool) {
			particle := probed{Found: true, Distance: c.point(c.Connectivity[cell]).Vec().Sub(at).Length(), ID: c.IDs[cell]}
			if best := &nearest[i]; (!best.Found || particle.Distance <= best.Distance) && best.orBetter(particle) == particle {
				*best, cells[i] = particle, cell
			}
			return !sorted || math.Abs(along(cell)-at[axis]) <= nearest[i].Distance
		}
		for n := start; n < len(order) && try(order[n]); {
			n++
		}
		for n := start - 1; n >= 0 && try(order[n]); {
			n--
		}
	}
	return cells
}
