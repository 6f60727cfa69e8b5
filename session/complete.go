package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/render/auto"
)

// Survey says which steps of a series the automatic choices should suit.
type Survey struct {
	// Sources describes the data sets, by the headers of one step.
	Sources []auto.Source
	// Steps are opened one at a time, and not at all if the settings and headers tell enough.
	Steps []int
	// Poses are as in [auto.Data].
	Poses []auto.Pose
	// Through, unless nil, returns the view of a step that is looked at in its place, such as one with other filters.
	// Sources must then be those of such a view.
	Through func(context.Context, *OpenStep) (*OpenStep, error)
	// Visited is called after each step, which is nil if it could not be opened. It may retain the step, so that what
	// has been read serves a picture too. Its result takes the place of err. It may be nil.
	Visited func(index int, step *OpenStep, err error) error
}

// Complete makes the choices that the settings leave open, to suit several steps.
func (s *Session) Complete(ctx context.Context, settings auto.Settings, survey Survey) (*auto.Look, error) {
	defer s.describe(ctx, &survey).Release()
	steps := func(ctx context.Context, visit func(auto.Step) error) error {
		return s.each(ctx, survey, func(_ int, step *OpenStep) error { return visit(step) })
	}
	return auto.Complete(ctx, settings, auto.Data{Sources: survey.Sources, Steps: steps, Poses: survey.Poses})
}

// describe gives a survey the sources of its first step if a filter makes a grid, whose shape is known only once it is open.
// It returns that step for the caller to release, or nil.
func (s *Session) describe(ctx context.Context, survey *Survey) *OpenStep {
	if len(survey.Steps) == 0 || survey.Through != nil || !slices.ContainsFunc(survey.Sources, func(s auto.Source) bool { return s.Filter != nil && s.Header.HasGrid() }) {
		return nil
	}
	first, err := s.Acquire(ctx, survey.Steps[0])
	if err == nil { // or it fails again in its turn
		survey.Sources = first.Sources
	}
	return first
}

// each opens the steps of a survey, one at a time.
func (s *Session) each(ctx context.Context, survey Survey, visit func(index int, step *OpenStep) error) error {
	for _, index := range survey.Steps {
		step, err := s.Acquire(ctx, index)
		seen := step
		if err == nil && survey.Through != nil {
			seen, err = survey.Through(ctx, step)
		}
		if err == nil {
			err = visit(index, seen)
		}
		if survey.Visited != nil {
			err = survey.Visited(index, step, err)
		}
		if step.Release(); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// Alone returns the step as the only data that choices have to suit.
func (s *OpenStep) Alone(poses ...auto.Pose) auto.Data {
	return auto.Data{Sources: s.Sources, Steps: auto.Only(s), Poses: poses}
}

// Complete makes the choices that the settings leave open, to suit this step alone.
func (s *OpenStep) Complete(ctx context.Context, settings auto.Settings, poses ...auto.Pose) (*auto.Look, error) {
	return auto.Complete(ctx, settings, s.Alone(poses...))
}
