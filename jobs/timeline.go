package jobs

import (
	"cmp"
	"context"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/session"
)

// timeline is the time steps that a job shows of its files, counted from 0.
type timeline struct {
	series []*series     // [data] first
	clock  *series       // the one whose steps and times the frames follow
	all    []auto.Source // those, and then the filters
	// isGrowing says that more steps are awaited, so that even the only one is labelled.
	isGrowing bool
}

// openTimeline reads the headers of the job's data, and checks the layers against them.
func (j *Job) openTimeline(open opener) (*timeline, error) {
	t := new(timeline)
	for _, table := range j.dataTables() {
		s, err := table.open(open, j)
		if err != nil {
			return nil, err
		}
		if t.clock == nil || t.steps() == 1 && len(s.chosen) > 1 {
			t.clock = s
		}
		c := setting.Checker{Table: table.key}
		c.Require(len(s.chosen) == 1 || len(s.chosen) == t.steps(), "path",
			"it has %d time steps where %q has %d; sources must have the same number, or one", len(s.chosen), t.clock.Name, t.steps())
		if c.Err != nil {
			return nil, c.Err
		}
		t.series = append(t.series, s)
	}
	return t, t.describe(j)
}

// describe lists the job's sources, and checks its filters and layers against them.
func (t *timeline) describe(j *Job) (err error) {
	var read []auto.Source
	for _, s := range t.series {
		read = append(read, s.Source)
	}
	t.all, err = j.withFilters(read)
	return err
}

func (t *timeline) steps() int { return len(t.clock.chosen) }

// sources describes the data sets for package auto.
func (t *timeline) sources() []auto.Source { return t.all }

// notes says what had to be guessed or left out in reading the files.
func (t *timeline) notes() (notes []string) {
	for _, s := range t.series {
		notes = append(notes, s.all.Notes...)
	}
	return notes
}

// unfinished says why the end of a series has been left out, if one has.
func (t *timeline) unfinished() (err error) {
	for _, s := range t.series {
		err = cmp.Or(err, s.all.Unfinished)
	}
	return err
}

// files returns the data sets at a step, for the renderer.
func (t *timeline) files(step int) (files []render.Source) {
	for _, s := range t.series {
		files = append(files, s.file(step))
	}
	return files
}

// moment describes a step for its label.
func (t *timeline) moment(step int) auto.Moment {
	if live, ok := t.clock.given.moment(); ok {
		return live
	}
	at := t.clock.file(step).File
	steps := len(t.clock.all.Steps)
	if t.isGrowing {
		steps++
	}
	return auto.Moment{
		Step: t.clock.index(step), Steps: steps, Time: at.Time, HasTime: at.HasTime, TimeIsStep: at.TimeIsStep,
		TimeUnits: t.clock.Header.TimeUnits, Calendar: t.clock.Header.Calendar,
	}
}

// Snapshot makes a timeline a [session.Series].
func (t *timeline) Snapshot(_ context.Context, step int) (session.Snapshot, error) {
	if step < 0 || step >= t.steps() {
		return session.Snapshot{}, fault.Inputf("there is no step %d; the data has steps 0 to %d", step, t.steps()-1)
	}
	return session.Snapshot{Key: step, Data: t.files(step), Sources: t.sources(), Moment: t.moment(step)}, nil
}
