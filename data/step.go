package data

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Step is one time step of some data sets, which the executors read as they are
// asked for it, and keep until Close. It is safe for concurrent use.
type Step struct {
	Cluster *Cluster
	ID      StepID
	sources []*source
	recipes []*Recipe // of the last sources
	*stepState
}

// stepState is what all the views of a step share; see [Step.With].
type stepState struct {
	mu       sync.Mutex // guards cuts, products, and what the sources remember
	cuts     map[[3]int][]kd.Cut
	products []*source // the one that was wanted last is last

	dealing sync.Mutex // held while a mesh is dealt out
	dropped atomic.Int64
}

// source is what rank 0 knows of a [Source].
type source struct {
	set     Set
	derived []dataset.Definition
	header  dataset.Header
	total   dataset.Size
	tree    func() (*amr.Tree, error) // of an adaptive grid

	location *location
	weight   atomic.Int64               // of a mesh, once weighCells has found it
	rounded  map[measured]dataset.Range // of the fields that have been read; empty where float32 is exact
	deals    []*deal
	prepared []preparedField // the latest last
	// thinnerThan, unless 0, is a width that some cell has been found to lack.
	thinnerThan float64
	product     *product // nil unless a filter makes it

	crops     []geom.Extent // the boxes of its grid that were first asked for
	readWhole bool
}

var lastStep atomic.Int64

// Open reads the headers of one time step, which has a source for each data set.
func (c *Cluster) Open(ctx context.Context, sources ...Source) (*Step, error) {
	s := &Step{Cluster: c, ID: StepID(lastStep.Add(1)), stepState: &stepState{cuts: map[[3]int][]kd.Cut{}}}
	for _, given := range sources {
		src := &source{derived: given.Derived, rounded: map[measured]dataset.Range{}}
		given.Derived = nil // they travel in fields
		src.set = Set{Step: s.ID, Source: given}
		header, err := describe.Run(ctx, c, src.set)
		if err != nil {
			_ = s.Close() // the first error is the one to act on
			return nil, err
		}
		src.header, src.total = header, header.Total()
		src.tree = sync.OnceValues(func() (*amr.Tree, error) { return amr.NewTree(&src.header) })
		s.sources = append(s.sources, src)
	}
	return s, nil
}

var describe = NewReduction("data.describe", func(ctx *promise.Context, part Part, set Set) (dataset.Header, error) {
	if part.Index > 0 {
		return dataset.Header{}, nil
	}
	d, err := readers.Get(ctx, set.At(part))
	if err != nil {
		return dataset.Header{}, err
	}
	return d.Header, nil
}, func(first, _ dataset.Header) dataset.Header { return first })

// Check refuses the index of a source that the step does not have.
func (s *Step) Check(source int) error {
	if source < 0 || source >= len(s.sources) {
		return fault.Inputf("there is no data set %d; there are %d, counted from 0", source, len(s.sources))
	}
	return nil
}

// SourceCount counts the step's sources, those that are made too.
func (s *Step) SourceCount() int { return len(s.sources) }

// Set returns the name by which the executors know a source.
func (s *Step) Set(source int) Set { return s.sources[source].set }

// Header describes a source.
func (s *Step) Header(source int) *dataset.Header { return &s.sources[source].header }

// Field returns a source's field of that name, in the data's own units.
func (s *Step) Field(source int, name string) dataset.Field {
	return dataset.Field{Name: name, Derived: s.sources[source].derived}
}

// Count returns the number of a source's points or particles, or of an adaptive grid's stored cells. For a source that
// is made it is only about that, and is 0 until its bounds are known.
func (s *Step) Count(source int) int64 {
	src := s.sources[source]
	if src.header.Made != nil {
		return int64(src.product.surveyed().Points)
	}
	if src.header.Kind == dataset.KindAMR {
		return int64(amr.StoredCells(&src.header))
	}
	if src.header.Kind == dataset.KindVolume {
		return int64(src.header.Grid.Samples(dataset.OnPoints).Count())
	}
	return int64(src.total.Points)
}

// Retry calls do again if it fails because patches were taken from under it: by the loss of an executor, or by
// another call that had a mesh dealt out afresh. Grids that filters made can also be taken between calls, so each
// attempt first makes any that are missing.
func (s *Step) Retry(do func() error) error {
	const attempts = 8
	for attempt := 1; ; attempt++ {
		parts, dropped := s.Cluster.Parts(), s.dropped.Load()
		err := s.makeGrids(context.Background())
		if err == nil {
			err = do()
		}
		if err == nil || attempt == attempts || parts == s.Cluster.Parts() && dropped == s.dropped.Load() {
			return err
		}
	}
}

// Close frees all that the executors hold of the step.
func (s *Step) Close() error {
	_, err := closeStep.Run(context.Background(), s.Cluster, s.ID)
	return err
}
