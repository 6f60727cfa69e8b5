package auto

import (
	"cmp"
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/scene"
)

// Data is what a picture is of.
type Data struct {
	// Sources are in the order given to the renderer. Layers that name no source show the first.
	Sources []Source
	// Steps calls visit with each time step that the choices should suit.
	// Complete calls it once, or not at all if the settings and headers tell enough.
	Steps func(ctx context.Context, visit func(Step) error) error
	// Poses are the ways in which the camera will be turned; it must keep the data in view in all of them.
	Poses []Pose
}

// Only is the [Data.Steps] of choices that need suit just one time step.
func Only(step Step) func(context.Context, func(Step) error) error {
	return func(_ context.Context, visit func(Step) error) error { return visit(step) }
}

// Source is one data set.
type Source struct {
	Name    string
	Header  *dataset.Header // describes its first step
	Derived []dataset.Definition
	Field   string // is shown by the layers that name none, and may be left open
	// Filter, unless nil, makes it from another source.
	Filter *scene.Filter
	// streamlines says that it is those, or what is left of them.
	streamlines bool
	level       string // a field that has one value all over it, if any
}

// Step is one time step of all sources, such as a *render.Step.
type Step interface {
	Bounds(ctx context.Context, source int) (render.Box, error)
	Count(source int) int64
	Header(source int) *dataset.Header
	Project(ctx context.Context, scene render.Scene, layer int) ([]float64, error)
	SampleAsDrawn(ctx context.Context, source int, field render.Field, shown dataset.Range, points []render.Vec3) ([]float64, error)
	SingleLayer(ctx context.Context, source int) (axis int, err error)
	StatsWithin(ctx context.Context, source int, field render.Field, lo, hi float64) (render.Stats, error)
}

func (s Source) resolve(field string) (dataset.Array, error) {
	return s.Header.Resolve(dataset.Field{Name: field, Derived: s.Derived})
}

// survey is what was seen of one source over all steps. Ask first, then run it, then read it.
type survey struct {
	Source
	wantsBounds bool
	fields      []string
	spare       []string // fields that are only candidates, and drop out if a step lacks them
	projections []surveyedProjection
	transects   map[string]*transects // has an entry for each field that needs them
	visits      int

	bounds         render.Box
	withEscaped    *render.Box // the bounds of all particles, if some lie far outside those
	cell           *render.Box // encloses the simulation cells, if there are any
	count          int64
	across         *render.Vec3 // the axis along which it is one cell thick, if any
	levels         int          // of an adaptive grid
	all            map[string]distribution
	values         map[string]distribution    // the same as all, but without outliers
	masks          map[string]mask            // has an entry for each field with a fill value
	suspectedFills map[string][]suspectedFill // has an entry for each field that may have one
}

func newSurvey(source Source) *survey {
	s := &survey{Source: source, transects: map[string]*transects{}, all: map[string]distribution{}, values: map[string]distribution{}, masks: map[string]mask{}, suspectedFills: map[string][]suspectedFill{}}
	if s.noteLevels(source.Header); source.Header.HasGrid() {
		s.bounds.Min, s.bounds.Max = source.Header.Grid.Bounds()
	}
	return s
}

func (s *survey) noteLevels(h *dataset.Header) {
	if h.Kind == dataset.KindAMR {
		s.levels = max(s.levels, len(h.AMR.Levels))
	}
}

func (s *survey) ask(fields ...string) {
	for _, field := range fields {
		if field != "" {
			s.fields = append(s.fields, field)
		}
	}
}

// askTransects is for a field that is asked for too.
func (s *survey) askTransects(field string) *transects {
	if s.Header.Kind == dataset.KindVolume && s.transects[field] == nil {
		s.transects[field] = new(transects)
	}
	return s.transects[field]
}

func (s *survey) isWanted() bool { return s.wantsBounds || len(s.fields)+len(s.spare) > 0 }

func runSurveys(ctx context.Context, data Data, surveys []*survey) error {
	if !slices.ContainsFunc(surveys, (*survey).isWanted) {
		return nil
	}
	err := data.Steps(ctx, func(step Step) error { return visitSources(ctx, step, surveys) })
	for _, s := range surveys {
		s.conclude()
	}
	return err
}

// visitSources takes one survey for each of the step's sources.
func visitSources(ctx context.Context, step Step, surveys []*survey) error {
	for source, s := range surveys {
		if err := s.visit(ctx, step, source); err != nil {
			return err
		}
	}
	return nil
}

// conclude follows the last visit.
func (s *survey) conclude() {
	s.leaveOutEscaped()
	for field := range s.values {
		escaped := s.withEscaped != nil && s.isCoordinate(field)
		if !s.varies(field) && !escaped { // the outliers are all that there is to see
			s.values[field] = s.all[field]
		}
	}
}

func (s *survey) visit(ctx context.Context, step Step, source int) error {
	s.spare = slices.DeleteFunc(s.spare, func(field string) bool {
		_, err := step.Header(source).Resolve(dataset.Field{Name: field})
		if err != nil {
			delete(s.all, field)
			delete(s.values, field)
		}
		return err != nil
	})
	for _, field := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.fields, s.spare)))) {
		if err := s.measure(ctx, step, source, field); err != nil {
			return err
		}
	}
	for _, p := range s.projections {
		if err := s.measureProjection(ctx, step, p); err != nil {
			return err
		}
	}
	s.visits++
	for field, t := range s.transects {
		array, _ := s.resolve(field) // it has been measured
		// Fields change their character slowly, so ever fewer steps are looked at.
		if s.visits&(s.visits-1) == 0 && step.Header(source).Kind == dataset.KindVolume {
			bulk, _ := s.values[field].extent(false)
			if err := t.measure(ctx, step, source, cmp.Or(s.masks[field].field, field), array.Association, bulk); err != nil {
				return err
			}
		}
	}
	s.noteLevels(step.Header(source))
	if cell := step.Header(source).Cell; cell != nil {
		var box render.Box
		box.Min, box.Max = cell.Bounds()
		s.cell = new(box.Union(setting.Or(s.cell, box)))
	}
	if !s.wantsBounds || s.Header.Made == nil && step.Count(source) == 0 { // a filter's output is counted as it is located
		return nil
	}
	bounds, err := step.Bounds(ctx, source)
	if err != nil || step.Count(source) == 0 {
		return err
	}
	if s.count > 0 {
		bounds = bounds.Union(s.bounds)
	} else if axis, err := step.SingleLayer(ctx, source); err != nil {
		return err
	} else if axis >= 0 {
		s.across = new(unit(axis))
	}
	s.bounds, s.count = bounds, max(s.count, step.Count(source))
	return nil
}

func (s *survey) measure(ctx context.Context, step Step, source int, field string) error {
	all, suspects, err := s.withoutFill(ctx, step, source, field)
	if err != nil {
		return err
	}
	rest, err := withoutOutliers(ctx, step, source, cmp.Or(s.masks[field].field, field), all, s.mostOutliers(field, all.Count))
	s.noteSuspectedFills(field, suspects, all, rest)
	s.all[field], s.values[field] = s.all[field].with(all), s.values[field].with(rest)
	return err
}

// isCoordinate reports whether a field is x, y or z of the positions, and not an array of that name.
func (s *survey) isCoordinate(field string) bool {
	return slices.Contains(coordinates[:], field) && s.Header.ArrayOf(field) < 0
}

func (s *survey) varies(field string) bool {
	extent, _ := s.values[field].extent(false)
	return extent.Min < extent.Max
}

func size(b render.Box) render.Vec3 { return b.Max.Sub(b.Min) }

func centre(b render.Box) render.Vec3 { return b.Min.Add(b.Max).Scale(0.5) }

// flatAxis returns the one axis along which a box has no thickness, or -1.
func flatAxis(b render.Box) int {
	sides := size(b)
	for axis := 2; axis >= 0; axis-- {
		if sides[axis] <= 1e-6*sides.Length() {
			return axis
		}
	}
	return -1
}

// thinAxis returns the axis along which a box is under half as long as along the others, or -1.
func thinAxis(b render.Box) int {
	sides := size(b)
	axis := slices.Index(sides[:], slices.Min(sides[:]))
	if axis < 0 || sides[axis] > min(sides[(axis+1)%3], sides[(axis+2)%3])/2 {
		return -1
	}
	return axis
}

func unit(axis int) (v render.Vec3) {
	v[axis] = 1
	return v
}
