package field

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

// View is all that a picture depends on, in the keys of the job file.
type View struct {
	auto.Settings
	// Filters take the place of the job's, unless they are nil.
	Filters map[string]scene.FilterSettings `json:"filters,omitzero"`
	// Line is the table that the page plots, if any.
	Line *scene.TableSettings `json:"line,omitempty"`
	// Figure is sent only with what is saved. The settings are then those of one of its panels.
	Figure *Panels `json:"figure,omitempty"`
	// DPI, if given, is that of a picture for print. Otherwise the image's dpi and font size are meant for the job's own size.
	DPI *float64 `json:"dpi,omitempty"`
	// Step is a time step of a series. Of a running simulation, it is 0 for the newest, or a ticket from [Field.hold].
	Step int `json:"step"`
}

// scaled returns a view's settings, with text that looks at the view's size as it does in the job's pictures.
func (f *Field) scaled(view View) auto.Settings {
	settings := fromPage(view.Settings)
	if settings.Image.Size != nil {
		settings.Image = settings.Image.ScaledFrom(f.jobSize())
	}
	if view.DPI != nil {
		return settings.Printed(*view.DPI)
	}
	return settings
}

func (f *Field) jobSize() [2]int {
	if len(f.Figure.Panels) > 0 {
		return f.Figure.Pixels()
	}
	return f.Settings.Image.Pixels()
}

// JSON has no infinity, so the page knows an end of a clip or a threshold that has no limit as the largest number.
func forPage(settings auto.Settings) auto.Settings {
	return swapLimits(settings, math.Inf(1), math.MaxFloat64)
}

func fromPage(settings auto.Settings) auto.Settings {
	return swapLimits(settings, math.MaxFloat64, math.Inf(1))
}

func swapLimits(settings auto.Settings, from, to float64) auto.Settings {
	settings.Layers = slices.Clone(settings.Layers)
	for i := range settings.Layers {
		layer := &settings.Layers[i]
		layer.Clip, layer.Threshold = swappedBox(layer.Clip, from, to), swappedRange(layer.Threshold, from, to)
	}
	return settings
}

func swappedBox(box *[2]geom.Vec, from, to float64) *[2]geom.Vec {
	if box != nil {
		box = new(*box)
		swap(box[0][:], from, to)
		swap(box[1][:], from, to)
	}
	return box
}

func swappedRange(ends *[2]float64, from, to float64) *[2]float64 {
	if ends != nil {
		ends = new(*ends)
		swap(ends[:], from, to)
	}
	return ends
}

func swap(limits []float64, from, to float64) {
	for i, limit := range limits {
		if math.Abs(limit) == from {
			limits[i] = math.Copysign(to, limit)
		}
	}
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

// useView calls use with a view's step, which has the filters that its layers and some further sources come from.
func (f *Field) useView(ctx context.Context, view View, use func(*session.OpenStep) error, sources ...string) error {
	if err := f.checkPresets(view); err != nil {
		return err
	}
	return f.useStep(ctx, view.Step, func(step *session.OpenStep) error {
		step, err := view.showing(sources...).through(ctx, step)
		if err != nil {
			return err
		}
		return use(step)
	})
}

// checkPresets keeps the holder of a link from having any file read that the job does not name.
func (f *Field) checkPresets(view View) error {
	named := colormapsOf(f.Settings.Layers, f.Figure.Panels)
	for _, name := range colormapsOf(view.Layers, setting.Or(view.Figure, Panels{}).Panels) {
		if auto.IsPresetFile(name) && !slices.Contains(named, name) {
			return fault.Inputf("the viewer reads only the colour map files that it was started with; give this one to --colormap, or to a job's layer")
		}
	}
	return nil
}

func colormapsOf(layers []auto.Layer, panels []auto.Panel) (names []string) {
	for _, layer := range layers {
		names = append(names, layer.Colormap)
	}
	for _, panel := range panels {
		names = append(names, colormapsOf(panel.Layers, nil)...)
	}
	return names
}

// useSource is [Field.useView] for one source, whose index it passes on. No name stands for the first.
func (f *Field) useSource(ctx context.Context, view View, name string, use func(*session.OpenStep, int) error) error {
	return f.useView(ctx, view, func(step *session.OpenStep) error {
		index, err := session.SourceNamed(step.Sources, name)
		if err != nil {
			return err
		}
		return use(step, index)
	}, name)
}

// shoot calls use with a view's shot. Whatever the view leaves open, or has follow the data, is chosen from its own step.
func (f *Field) shoot(ctx context.Context, view View, use func(session.Shot) error) error {
	return f.useView(ctx, view, func(step *session.OpenStep) error {
		look, err := step.Complete(ctx, f.scaled(view).Reopened())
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
