package field

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/session"
)

// View is all that a picture depends on, in the keys of the job file.
type View struct {
	auto.Settings
	// Step is a time step of a series. Of a running simulation, it is 0 for the newest, or a ticket from [Field.hold].
	Step int `json:"step"`
}

// JSON has no infinity, so the page knows an end of a clip or a threshold that has no limit as the largest number.
func forPage(settings auto.Settings) auto.Settings {
	return swapLimits(settings, math.Inf(1), math.MaxFloat64)
}

func fromPage(settings auto.Settings) auto.Settings {
	return swapLimits(settings, math.MaxFloat64, math.Inf(1))
}

func swapLimits(settings auto.Settings, from, to float64) auto.Settings {
	swap := func(limits []float64) {
		for i, limit := range limits {
			if math.Abs(limit) == from {
				limits[i] = math.Copysign(to, limit)
			}
		}
	}
	settings.Layers = slices.Clone(settings.Layers)
	for i := range settings.Layers {
		layer := &settings.Layers[i]
		if layer.Clip != nil {
			layer.Clip = new(*layer.Clip)
			swap(layer.Clip[0][:])
			swap(layer.Clip[1][:])
		}
		if layer.Threshold != nil {
			layer.Threshold = new(*layer.Threshold)
			swap(layer.Threshold[:])
		}
	}
	return settings
}

// useStep calls use with the step that a [View.Step] means. It may wait for a running simulation's first.
func (f *Field) useStep(ctx context.Context, index int, use func(*session.OpenStep) error) error {
	if f.run == nil || index == session.Newest {
		return f.session.Use(ctx, index, use)
	}
	step, err := f.held.acquire(index)
	if err != nil {
		return err
	}
	defer step.Release()
	return use(step)
}

// shoot calls use with a view's shot. Whatever the view leaves open, or has follow the data, is chosen from its own step.
func (f *Field) shoot(ctx context.Context, view View, use func(session.Shot) error) error {
	return f.useStep(ctx, view.Step, func(step *session.OpenStep) error {
		look, err := step.Complete(ctx, fromPage(view.Settings).Reopened())
		if err != nil {
			return err
		}
		shot, err := step.Shoot(ctx, look, auto.Pose{})
		if err != nil {
			return err
		}
		return use(shot)
	})
}
