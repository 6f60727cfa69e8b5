package field

import (
	"context"
	"image"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/session"
)

// This file serves jobs that have panels. The page edits one panel at a time, as an ordinary view, and keeps the others.

// Panels are those of a figure, with every choice written in.
type Panels struct {
	Layout auto.Layout  `json:"layout"`
	Panels []auto.Panel `json:"panels"`
}

// firstPanels returns the job's figure with its choices made, and the settings of its first picture.
func (f *Field) firstPanels(ctx context.Context) (panels *Panels, first auto.Settings, err error) {
	var look *auto.FigureLook
	err = f.useStep(ctx, 0, func(step *session.OpenStep) (err error) {
		if f.Series == nil {
			frames := session.NewFigure(f.Figure)
			err = frames.Advance(ctx, step)
			look = frames.Look
			return err
		}
		look, err = f.session.CompleteFigure(ctx, f.Figure, session.Survey{Sources: step.Sources, Steps: f.survey(step)}, step.Moment)
		return err
	})
	if err != nil {
		return nil, first, err
	}
	panels, first = &Panels{f.Figure.Layout, look.Written().Panels}, f.Settings
	for i := range slices.Backward(panels.Panels) {
		if p, own := &panels.Panels[i], look.Looks[i]; own != nil {
			p.Layers, p.Keyframes = forPage(own.Settings).Layers, p.Keyframes.Written(own.Scene.Camera).Numbered(f.Figure.Frames)
			first.Camera, first.Layers, first.Keyframes, first.Image.Axes, first.Image.Box = *p.Camera, own.Settings.Layers, p.Keyframes, p.Axes, p.Box
		} else {
			p.Table = new(*p.Table)
			p.Table.Path, p.Table.Plot, p.Table.Always = "", "", false // the view's job writes none of the original's files
		}
	}
	return panels, first, nil
}

// figureOf returns the figure of a view that has panels. Its cameras stand still, unless they are to move as in a job.
func (f *Field) figureOf(view View, moves bool) auto.Figure {
	figure := auto.Figure{Settings: auto.Settings{Image: f.scaled(view).Image}, Layout: view.Figure.Layout, Panels: slices.Clone(view.Figure.Panels), Frames: 1}
	if figure.Image.Axes, figure.Image.Box = "", nil; f.Series != nil {
		figure.Steps = f.Series.Steps()
	}
	for i := range figure.Panels {
		p := &figure.Panels[i]
		if p.Layers = fromPage(auto.Settings{Layers: p.Layers}).Reopened().Layers; !moves {
			p.Keyframes, p.Orbit = nil, nil
		}
	}
	return figure
}

// checkPanels refuses panels that no job could have.
func (f *Field) checkPanels(view View) error {
	figure := f.figureOf(view, false)
	if len(figure.Panels) == 0 {
		return fault.Inputf("the figure has no panel")
	}
	if err := figure.Check(); err != nil {
		return err
	}
	return figure.CheckLengths()
}

// drawFigure draws all panels of a view at its step. Of a running simulation, a plot has only that step.
func (f *Field) drawFigure(ctx context.Context, view View) (page encode.Page, err error) {
	if err := f.checkPanels(view); err != nil {
		return page, err
	}
	figure := f.figureOf(view, false)
	view.Layers = nil // so that all filters are there
	frames := session.NewFigure(figure)
	defer frames.Close()
	err = f.useView(ctx, view, func(step *session.OpenStep) (err error) {
		if f.Series != nil {
			err = frames.Complete(ctx, f.session, session.Survey{Sources: step.Sources, Steps: []int{view.Step}, Through: view.through}, step.Moment)
		} else if err = frames.Record(ctx, step, true); err == nil {
			err = frames.Advance(ctx, step)
		}
		if err == nil {
			err = frames.Load(ctx, step)
		}
		if err == nil {
			page, err = frames.Draw(ctx, step, 0, image.NewNRGBA(image.Rectangle{Max: frames.Size()}))
		}
		return err
	})
	return page, err
}
