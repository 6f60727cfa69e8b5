package render

import (
	"context"
	"math"
	"sync"

	"github.com/oriel-hpc/oriel/data"
)

// Step is one time step of some data sets, of which it draws scenes. It is safe for concurrent use.
type Step struct {
	*data.Step
	*stepDrawing
}

// stepDrawing is what the views of a step share.
type stepDrawing struct {
	r        *Renderer
	serials  panelSerials
	balancer balancer
	// valueRanges has the least and greatest value of each valueBand that has been projected.
	valueRanges sync.Map
}

// Open reads the headers of one time step, which has a source for each data set.
func (r *Renderer) Open(ctx context.Context, sources ...Source) (*Step, error) {
	step, err := r.cluster.Open(ctx, sources...)
	if err != nil {
		return nil, err
	}
	return &Step{Step: step, stepDrawing: &stepDrawing{r: r}}, nil
}

// Load reads and prepares what a scene's layers need, as far as the budget holds it, so that [Step.Render] has only to draw.
func (s *Step) Load(ctx context.Context, scene Scene) error {
	return s.Retry(func() error {
		d, err := s.plan(ctx, &scene)
		if err != nil {
			return err
		}
		if _, err := data.Record(s.Cluster, d.modes(), d.modes().graph); err != nil {
			return err
		}
		overflow, err := prepare.Run(ctx, s.Cluster, d)
		if overflow {
			s.r.warnOfOverflow()
		}
		return err
	})
}

// Visible returns a box round the cells of a grid that a volume layer's extinction shows, or that an isosurface passes
// between. It finds none if the layer hides no values, or all.
func (s *Step) Visible(ctx context.Context, layer Layer) (box Box, found bool, err error) {
	lo, hi, hides := layer.Hidden()
	if layer.Kind.IsContour() {
		lo, hi, hides = math.Inf(-1), layer.Value, true
	}
	if err := s.Check(layer.Source); err != nil || !hides {
		return box, false, err
	}
	field, err := s.Reading(ctx, layer.Source, layer.Field, layer.Interest(layer.Field))
	if err != nil {
		return box, false, err
	}
	box, err = s.Outside(ctx, layer.Source, field, lo, hi)
	if layer.Kind.IsContour() && err == nil {
		var below Box
		below, err = s.Outside(ctx, layer.Source, field, layer.Value, math.Inf(1))
		box = box.Intersect(below)
	}
	return box, err == nil && !box.Empty(), err
}
