package field

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/session"
)

// A choice for a series reads as many of its steps as hold surveyPoints between them, within these bounds.
const (
	surveyPoints                = 1 << 24
	leastSurveyed, mostSurveyed = 3, 256
)

// survey picks the steps of a series that a choice should suit, going by the size of one of them.
func (f *Field) survey(like *session.OpenStep) []int {
	points := int64(1)
	for source := range like.Sources {
		points += like.Count(source)
	}
	return f.Series.Survey(int(min(max(surveyPoints/points, leastSurveyed), mostSurveyed)))
}

type completeRequest struct {
	View View `json:"view"`
	// AllSteps has the choices suit a whole series, and not only the view's own step.
	AllSteps bool        `json:"all_steps"`
	poses    []auto.Pose // that a chosen camera must suit
}

// completed is a view with every choice made, and with notes on what those leave out.
type completed struct {
	View
	Notes []string `json:"notes,omitempty"`
}

// complete makes the choices that a view leaves open.
func (f *Field) complete(ctx context.Context, q completeRequest) (answer completed, err error) {
	err = f.useView(ctx, q.View, func(own *session.OpenStep) (err error) {
		var look *auto.Look
		if settings := f.scaled(q.View); q.AllSteps && f.Series != nil {
			survey := f.surveyEndingAt(q.View.showing(), own)
			survey.Poses = q.poses
			look, err = f.session.Complete(ctx, settings, survey)
		} else {
			look, err = own.Complete(ctx, settings, q.poses...)
		}
		if err == nil {
			answer = completed{View{Settings: forPage(look.Settings), Step: q.View.Step}, sentences(look.Notes)}
			answer.Image.FontSize, answer.Image.DPI = q.View.Image.FontSize, q.View.Image.DPI
			answer.Keyframes = answer.Keyframes.Written(look.Scene.Camera)
		}
		return err
	})
	return answer, err
}

// surveyEndingAt visits the step on show last, so that executors that are short of memory still hold it afterwards.
func (f *Field) surveyEndingAt(view View, own *session.OpenStep) session.Survey {
	shown := view.Step
	others := slices.DeleteFunc(f.survey(own), func(index int) bool { return index == shown })
	return session.Survey{Sources: own.Sources, Steps: append(others, shown), Through: view.through, Visited: func(index int, _ *session.OpenStep, err error) error {
		if index != shown {
			return nil // it may still be being written, and a bad step says so when it is shown
		}
		return err
	}}
}

type widenRequest struct {
	View View `json:"view"`
	// Fixed is as in [auto.Widening].
	Fixed bool `json:"fixed"`
}

// widen adapts a view's layers to its step, which may have outgrown the values that they were chosen for.
func (f *Field) widen(ctx context.Context, q widenRequest) (layers []auto.Layer, err error) {
	how := auto.Widening{Fixed: q.Fixed, KeepMarks: f.Series != nil && f.Series.Steps() > 1}
	err = f.useView(ctx, q.View, func(step *session.OpenStep) (err error) {
		layers, err = auto.Widen(ctx, f.scaled(q.View), step.Alone(), how)
		return err
	})
	return forPage(auto.Settings{Layers: layers}).Layers, err
}
