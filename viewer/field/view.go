package field

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/auto"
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

// shot is a view with every choice made, and the step that it shows.
type shot struct {
	*auto.Look
	step *step
}

// shoot calls use with a view's shot. Whatever the view leaves open, or has follow the data, is chosen from its own step.
func (f *Field) shoot(ctx context.Context, view View, use func(shot) error) error {
	return f.steps.use(ctx, view.Step, func(s *step) error {
		look, err := auto.Complete(ctx, fromPage(view.Settings).Reopened(), auto.Data{Sources: s.sources, Steps: auto.Only(s)})
		if err != nil {
			return err
		}
		return use(shot{look, s})
	})
}

// draw renders a scene, which is the shot's or a cheaper one. It reuses the pixels of canvas if they are enough.
func (s shot) draw(ctx context.Context, scene render.Scene, canvas *image.NRGBA) error {
	size := 4 * scene.Width * scene.Height
	if cap(canvas.Pix) < size {
		canvas.Pix = make([]byte, size)
	}
	*canvas = image.NRGBA{Pix: canvas.Pix[:size], Stride: 4 * scene.Width, Rect: image.Rect(0, 0, scene.Width, scene.Height)}
	return s.step.Render(ctx, scene, canvas)
}

func (s shot) overlay() annotate.Overlay { return s.Overlay(s.Scene.Camera, s.step.moment) }
