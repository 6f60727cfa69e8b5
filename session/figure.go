package session

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/table"
)

// Figure takes the frames of a job from their choices to their shots, be they one picture or several panels.
// It is not safe for concurrent use, and must be closed.
type Figure struct {
	given auto.Figure
	// Look has the choices, once [Figure.Complete] or [Figure.Advance] has made them.
	Look   *auto.FigureLook
	fitted *auto.FigureLook // the same, with the layers that follow the data fitted to the step that was last loaded

	earlier map[int]*auto.Held // the choices for the steps so far, by panel
	held    map[int]*OpenStep  // the steps that panels are held at
	drawn   map[int]drawnPanel // the last pictures of those panels
	plots   map[int]*history   // by panel
	notes   []string
}

// NewFigure returns a figure that has read nothing yet.
func NewFigure(given auto.Figure) *Figure {
	f := &Figure{given: given, earlier: map[int]*auto.Held{}, held: map[int]*OpenStep{}, drawn: map[int]drawnPanel{}, plots: map[int]*history{}}
	for i, p := range given.Panels {
		if p.Table != nil {
			f.plots[i] = &history{settings: p.Table, isComing: given.Steps == 0}
		}
	}
	return f
}

// Complete makes the choices to suit a series, and computes the tables that are plotted. It opens each step once at most.
func (f *Figure) Complete(ctx context.Context, s *Session, survey Survey, moment auto.Moment) (err error) {
	held, surveyed := f.given.HeldSteps(), survey.Steps
	if f.given.IsStill() {
		surveyed = nil
	}
	surveyed = slices.Concat(surveyed, held)
	survey.Steps = f.stepsToOpen(surveyed)
	defer s.describe(ctx, &survey).Release()
	opened := false
	open := func(ctx context.Context, visit func(int, auto.Step) error) error {
		opened = true
		return s.each(ctx, survey, func(index int, step *OpenStep) (err error) {
			if slices.Contains(held, index) {
				f.held[index] = step.Retain()
			}
			if visit != nil && slices.Contains(surveyed, index) {
				err = visit(index, step)
			}
			if err == nil {
				err = f.record(ctx, step, func(panel int) bool { return f.plotsStep(panel, index) })
			}
			return err
		})
	}
	f.Look, err = f.given.Complete(ctx, auto.FigureData{Sources: survey.Sources, Steps: open, Moment: moment})
	if err == nil && !opened {
		survey.Steps = f.stepsToOpen(held)
		err = open(ctx, nil)
	}
	return err
}

// CompleteFigure makes only the choices of [Figure.Complete], and so reads no more steps than those need.
func (s *Session) CompleteFigure(ctx context.Context, given auto.Figure, survey Survey, moment auto.Moment) (*auto.FigureLook, error) {
	f := NewFigure(given)
	defer f.Close()
	clear(f.plots)
	err := f.Complete(ctx, s, survey, moment)
	return f.Look, err
}

// stepsToOpen adds to some steps those that the plots need, and sorts them.
func (f *Figure) stepsToOpen(steps []int) []int {
	steps = slices.Clone(steps)
	for panel := range f.plots {
		for index := range f.given.Steps {
			if f.plotsStep(panel, index) {
				steps = append(steps, index)
			}
		}
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// plotsStep reports whether a panel's plot needs a step's rows, in any frame.
func (f *Figure) plotsStep(panel, index int) bool {
	switch own, isHeld := f.given.StepOf(panel); {
	case f.plots[panel].runsOverTime():
		return true
	case isHeld:
		return index == own
	}
	return !f.given.IsStill() || slices.Contains(f.given.HeldSteps(), index)
}

func (f *Figure) record(ctx context.Context, step *OpenStep, wanted func(panel int) bool) error {
	for panel := range f.given.Panels {
		h := f.plots[panel]
		if h == nil || !wanted(panel) {
			continue
		}
		rows, note, err := step.Table(ctx, h.settings)
		if err != nil {
			return f.given.InPanel(panel, err)
		}
		if h.add(step.Moment.Step, rows); note != "" && !h.hasNoted {
			f.notes, h.hasNoted = append(f.notes, f.given.InPanel(panel, errors.New(note)).Error()), true
		}
	}
	return nil
}

// Record adds a step of data that is still coming to the plots. If it is not drawn, only the tables that always have rows get it.
func (f *Figure) Record(ctx context.Context, step *OpenStep, isDrawn bool) error {
	return f.record(ctx, step, func(panel int) bool { return isDrawn || f.plots[panel].settings.Always })
}

// Rows returns those that a plot has computed for a step of the table that is written to a path.
func (f *Figure) Rows(path string, step int) (rows table.Table, found bool) {
	for _, h := range f.plots {
		if rows, found = h.byStep[step]; found && h.settings.Path == path {
			return table.Table{Columns: slices.Clone(rows.Columns)}, true
		}
	}
	return rows, false
}

// Recall gives the plots of the table at a path the rows that it has, among them those of an earlier run.
func (f *Figure) Recall(path string, read func() (table.Table, error)) (err error) {
	for _, h := range f.plots {
		if h.settings.Path == path && h.runsOverTime() && err == nil {
			h.all, err = read()
		}
	}
	return err
}

// Advance makes the choices for the next step of data that is still coming, as [auto.Held] does.
func (f *Figure) Advance(ctx context.Context, step *OpenStep) error {
	data := f.dataOf(step)
	data.Held = f.earlier
	look, err := f.given.Complete(ctx, data)
	if err == nil {
		f.Look = look
	}
	return err
}

// dataOf returns one step, and those that panels are held at.
func (f *Figure) dataOf(step *OpenStep) auto.FigureData {
	return auto.FigureData{Sources: step.Sources, Moment: step.Moment, Steps: func(_ context.Context, visit func(int, auto.Step) error) (err error) {
		if !f.given.IsStill() {
			err = visit(-1, step)
		}
		for _, index := range f.given.HeldSteps() {
			if err == nil {
				err = visit(index, f.held[index])
			}
		}
		return err
	}}
}

// Notes tell the user what the choices and the plots leave out.
func (f *Figure) Notes() []string { return slices.Concat(f.notes, f.Look.Notes) }

// Load fits the layers that follow the data to a step, and has the executors read and prepare what its pictures need.
func (f *Figure) Load(ctx context.Context, step *OpenStep) (err error) {
	if f.fitted = f.Look; f.Look.Follows() && len(f.earlier) == 0 {
		if f.fitted, err = f.Look.Written().Complete(ctx, f.dataOf(step)); err != nil {
			return err
		}
	}
	for i, look := range f.fitted.Looks {
		if _, isHeld := f.given.StepOf(i); look != nil && !isHeld {
			if err := step.Load(ctx, f.amongPanels(i, look.Scene)); err != nil {
				return f.given.InPanel(i, err)
			}
		}
	}
	return nil
}

// amongPanels returns a panel's scene with the layers of all that show the same step. Panels that differ only in their
// cameras count as one.
func (f *Figure) amongPanels(panel int, scene render.Scene) render.Scene {
	step, isHeld := f.given.StepOf(panel)
	for i, look := range f.fitted.Looks {
		if otherStep, otherIsHeld := f.given.StepOf(i); look == nil || len(f.given.Panels) == 0 || otherStep != step || otherIsHeld != isHeld {
			continue
		}
		at := slices.IndexFunc(scene.Panels, func(layers []render.Layer) bool { return reflect.DeepEqual(layers, look.Scene.Layers) })
		if at < 0 {
			at, scene.Panels = len(scene.Panels), append(scene.Panels, look.Scene.Layers)
		}
		if i == panel {
			scene.Panel = at
		}
	}
	return scene
}

// Prefetch has the executors begin to read what the pictures need of a step.
func (f *Figure) Prefetch(step *OpenStep) {
	var all render.Scene
	for i, look := range f.Look.Looks {
		if _, isHeld := f.given.StepOf(i); look != nil && !isHeld {
			all.Layers = append(all.Layers, look.Scene.Layers...)
		}
	}
	step.Prefetch(all)
}

// Close releases the steps that panels are held at.
func (f *Figure) Close() {
	for _, step := range f.held {
		step.Release()
	}
	clear(f.held)
}
