package render

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Step is one time step of some data sets, which the executors read as scenes
// ask for it, and keep until Close. It is safe for concurrent use.
type Step struct {
	r       *Renderer
	id      stepID
	sources []*source

	mu sync.Mutex // guards what the sources remember
}

// source is what rank 0 knows of a [Source].
type source struct {
	input   input
	derived []dataset.Definition
	header  dataset.Header
	total   dataset.Size

	extent  *extent
	rounded map[Field]dataset.Range // of the fields that have been read; empty where float32 is exact
}

func (s *source) field(name Field) dataset.Field {
	return dataset.Field{Name: name, Derived: s.derived}
}

var lastStep atomic.Int64

// Open reads the headers of one time step, which has a source for each data set.
func (r *Renderer) Open(ctx context.Context, sources ...Source) (*Step, error) {
	s := &Step{r: r, id: stepID(lastStep.Add(1))}
	for _, given := range sources {
		src := &source{derived: given.Derived, rounded: map[Field]dataset.Range{}}
		given.Derived = nil // they travel in fields
		src.input = input{Step: s.id, Source: given}
		header, err := describe.run(ctx, r, src.input)
		if err != nil {
			_ = s.Close() // the first error is the one to act on
			return nil, err
		}
		src.header, src.total = header, header.Total()
		s.sources = append(s.sources, src)
	}
	return s, nil
}

var describe = newSurvey("render.describe", func(ctx *promise.Context, part Part, in input) (dataset.Header, error) {
	if part.Index > 0 {
		return dataset.Header{}, nil
	}
	d, err := opened.Get(ctx, in.at(part))
	if err != nil {
		return dataset.Header{}, err
	}
	return d.Header, nil
}, func(first, _ dataset.Header) dataset.Header { return first })

func (s *Step) source(index int) (*source, error) {
	if index < 0 || index >= len(s.sources) {
		return nil, fault.Inputf("there is no data set %d; there are %d, counted from 0", index, len(s.sources))
	}
	return s.sources[index], nil
}

// Header describes a source.
func (s *Step) Header(source int) *dataset.Header { return &s.sources[source].header }

// Count returns the number of a source's points or particles.
func (s *Step) Count(source int) int64 {
	src := s.sources[source]
	if src.header.Kind == dataset.KindVolume {
		return int64(src.header.Grid.Samples(dataset.OnPoints).Count())
	}
	return int64(src.total.Points)
}

// Load reads and prepares what a scene's layers need, so that [Step.Render] has only to draw.
func (s *Step) Load(ctx context.Context, scene Scene) error {
	all, err := s.plan(ctx, &scene)
	if err != nil {
		return err
	}
	if _, err := recorded(s.r, all.modes(), all.modes().graph); err != nil {
		return err
	}
	overflow, err := prepare.run(ctx, s.r, drawing{Step: s.id, Backend: s.r.backend, Plans: all})
	if overflow {
		s.r.warnOfOverflow()
	}
	return err
}

// Close frees all that the executors hold of the step.
func (s *Step) Close() error {
	_, err := closeStep.run(context.Background(), s.r, s.id)
	return err
}
