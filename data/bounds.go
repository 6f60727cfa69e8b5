package data

import (
	"context"
	"iter"
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// location says where a data set is, in its own coordinates.
type location struct {
	Bounds geom.Box
	Sample []geom.Vec // some of a mesh's points, by which it is split in space
}

func (a location) union(b location) location {
	return location{a.Bounds.Union(b.Bounds), slices.Concat(a.Sample, b.Sample)}
}

// Bounds returns the box around a source's points. It is the zero Box if there are none.
func (s *Step) Bounds(ctx context.Context, source int) (geom.Box, error) {
	if err := s.Check(source); err != nil {
		return geom.Box{}, err
	}
	where, err := s.locateSource(ctx, source)
	if err != nil || where.Bounds.Empty() {
		return geom.Box{}, err
	}
	return where.Bounds, nil
}

// Centre returns the point from which places are counted. Points are held in
// float32, which would blur data that lies far from the origin for its size,
// such as a survey in map coordinates. Other data keeps its own origin.
func (s *Step) Centre(ctx context.Context) (geom.Vec, error) {
	const far = 16
	all := geom.Nowhere
	for _, src := range s.Files().sources {
		where, err := s.locate(ctx, src)
		if err != nil {
			return geom.Vec{}, err
		}
		all = all.Union(where.Bounds)
	}
	if all.Empty() || all.Middle().Length() <= far*all.Diagonal() {
		return geom.Vec{}, nil
	}
	return all.Middle(), nil
}

func (s *Step) locateSource(ctx context.Context, source int) (location, error) {
	if err := s.surveyMade(ctx, source); err != nil {
		return location{}, err
	}
	return s.locate(ctx, s.sources[source])
}

func (s *Step) locate(ctx context.Context, src *source) (location, error) {
	if src.header.HasGrid() {
		lo, hi := src.header.Grid.Bounds()
		return location{Bounds: geom.Box{Min: lo, Max: hi}}, nil
	}
	if src.header.Made != nil {
		return location{src.product.surveyed().Bounds, src.product.surveyed().Sample}, nil
	}
	s.mu.Lock()
	known := src.location
	s.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	query := locating{Set: src.set}
	if HasCells(&src.header) {
		const samplesPerPatch = 64
		weight, err := s.weighCells(ctx, src)
		if err != nil {
			return location{}, err
		}
		query.Every = 1 + src.total.Points/(samplesPerPatch*s.Cluster.patchesFor(weight))
	}
	found, err := locate.Run(ctx, s.Cluster, query)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		src.location = &found
	}
	return found, err
}

type locating struct {
	Set   Set
	Every int // one in so many points is sampled, or none
}

var locate = NewReduction("data.locate", func(ctx *promise.Context, part Part, q locating) (location, error) {
	d, err := readers.Get(ctx, q.Set.At(part))
	if err != nil {
		return location{}, err
	}
	runs := runsOf(&d.Header, dataset.OnPoints, part.share(&d.Header, dataset.OnPoints, q.Set.Provided()), runLength)
	found := make([]location, len(runs))
	err = q.Set.At(part).eachRun(ctx, d, runs, func(i int) (err error) {
		found[i], err = q.read(d, runs[i])
		return err
	})
	all := location{Bounds: geom.Nowhere}
	for _, some := range found {
		all.Bounds, all.Sample = all.Bounds.Union(some.Bounds), append(all.Sample, some.Sample...)
	}
	return all, err
}, location.union)

func (q *locating) read(d *dataset.Data, r run) (found location, err error) {
	var ghosts []dataset.Ghost
	if q.Every == 0 { // a mesh's ghost points may be corners of cells that are drawn
		if ghosts, err = d.ReadGhosts(dataset.OnPoints, r.piece, r.from, r.to); err != nil {
			return found, err
		}
	}
	found.Bounds = geom.Nowhere
	err = d.ReadPoints(r.piece, r.from, r.to, func(first int, xyz []float64) {
		at, count := first-r.from, len(xyz)/3
		if ghosts == nil {
			lo, hi := bulk.Bounds(xyz)
			found.Bounds = found.Bounds.Union(geom.Box{Min: lo, Max: hi})
		}
		for i := 0; i < count && ghosts != nil; i++ {
			if ghosts[at+i] == 0 {
				found.Bounds.Include(geom.Vec(xyz[3*i:]))
			}
		}
		for id := range sampled(span{r.first + at, r.first + at + count}, q.Every) {
			found.Sample = append(found.Sample, geom.Vec(xyz[3*(id-r.first-at):]))
		}
	})
	return found, err
}

// sampled yields one of every so many ids, or none for 0. Which one varies, or it would take only some of the planes of a lattice.
func sampled(ids span, every int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for start := ids.from - ids.from%max(every, 1); every > 0 && start < ids.to; start += every {
			if id := start + scatter(start, every); id >= ids.from && id < ids.to && !yield(id) {
				return
			}
		}
	}
}

// scatter turns an id into a number below n, as if at random.
func scatter(id, n int) int {
	const golden = 0x9e3779b97f4a7c15
	scrambled, low := bits.Mul64(uint64(id), golden)
	whole, _ := bits.Mul64((scrambled^low)*golden, uint64(n))
	return int(whole)
}
