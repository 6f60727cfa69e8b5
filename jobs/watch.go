package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

const (
	// settle is how long the files of a last step must have been left alone, before it is taken for whole.
	settle = time.Second
	// watchPause is the least time between two looks at the files.
	watchPause = 250 * time.Millisecond
)

// growing returns an opener for files that are being written; see [formats.OpenGrowing].
func growing(settle time.Duration) opener {
	return func(patterns []string, spec formats.Raw, choice dataset.Choice) (*formats.Series, error) {
		return formats.OpenGrowing(patterns, spec, choice, settle)
	}
}

func (d dataTable) checkWatch(j *Job) error {
	c := setting.Checker{Table: d.key}
	if d.Watch != nil {
		c.Require(d.key == "data", "watch", "it is given once, in [data], for all sources")
		c.Within("watch", 0.001, 365*24*3600, *d.Watch)
		c.Require(!j.IsLive(), "watch", "it is for files; a running simulation is followed without it")
		c.Require(!isCinema(j.Image.Path), "watch", "a Cinema database cannot grow; write pictures or a movie")
		c.Require(setting.Or(d.Last, -1) >= -1, "last", "the steps of a series that is watched cannot be counted from its end")
	}
	return c.Err
}

// planWatch checks what it can, since the files need not be there yet.
func (p *Plan) planWatch() error {
	if p.part.Count > 1 {
		return fault.Inputf("a series that is watched cannot be drawn in parts")
	}
	c, path := setting.Checker{Table: "image"}, p.job.Image.Path
	if p.draws {
		p.output = newOutput(&c, p.job.Image, framePlaceholder)
		c.Require(HoldsManyFrames(path), "path", "every step would be written to %s; put %s in the name, or end it in .mp4", filepath.Base(path), framePlaceholder)
	}
	if err := cmp.Or(c.Err, p.planExtracts("every step", func(*scene.ExtractSettings) bool { return true })); err != nil {
		return err
	}
	return cmp.Or(checkNotLive(p.firstFiles(0)), checkWritable(p.firstFiles(0)))
}

// watcher draws the steps of files as they are written. Like a running simulation's, its choices are made step by step.
type watcher struct {
	*Plan
	options  Options
	result   *Result
	renderer *render.Renderer
	writer   *writer // nil if nothing is drawn
	results  *results
	frames   *session.Figure

	drawn   map[string]bool // by what tells a step from the others, since a simulation may remove its older files
	told    map[string]bool
	listed  string // the state of the files when all their steps were drawn
	pending error  // why a step that has been begun is not drawn
	ended   bool   // whether the job's last step has been drawn
}

// runWatch draws steps until the job's last, or until no new one has come for data.watch seconds.
// However it ends, a movie is finished with the frames that there are.
func (p *Plan) runWatch(ctx context.Context, renderer *render.Renderer, options Options, result *Result) (err error) {
	own, job := *p, *p.job
	own.job = &job // data.first is changed
	w := &watcher{Plan: &own, options: options, result: result, renderer: renderer, drawn: map[string]bool{}, told: map[string]bool{}}
	w.frames = session.NewFigure(p.figure())
	if w.results = w.newResults(options, result, w.frames); p.draws {
		if w.writer, err = p.newWriter(context.WithoutCancel(ctx), p.output, p.pictureSize(), func(int) { result.Stored++ }); err != nil {
			return err
		}
	}
	err = w.watch(ctx)
	err = cmp.Or(err, w.results.close(true))
	if !p.draws {
		result.Stored = len(w.drawn)
		return p.job.Locate(cmp.Or(context.Cause(ctx), err))
	}
	closeErr := w.writer.close(len(result.Frames) > 0)
	if p.output.movie != "" && closeErr == nil {
		closeErr = os.RemoveAll(filepath.Dir(p.output.stills))
	}
	if err = cmp.Or(closeErr, context.Cause(ctx), err); err != nil && result.Stored > 0 {
		return fmt.Errorf("%w (%d frames are finished)", p.job.Locate(err), result.Stored)
	}
	return p.job.Locate(err)
}

func (w *watcher) watch(ctx context.Context) error {
	patience := time.Duration(*w.job.Data.Watch * float64(time.Second))
	w.options.note("watching for time steps, until none has come for %v", patience)
	for lastCame := time.Now(); ; {
		began, steps, wait := time.Now(), len(w.drawn), settle
		isLastLook := began.Sub(lastCame) >= patience
		if isLastLook {
			wait, w.listed = time.Nanosecond, "" // a file that was not named, such as another rank's, may have caught up
		}
		if err := w.drawNew(ctx, wait); err != nil || w.ended {
			return err
		}
		pause := max(watchPause, 4*time.Since(began))
		switch {
		case len(w.drawn) > steps:
			lastCame, pause = time.Now(), watchPause
		case isLastLook:
			return w.giveUp()
		case w.pending != nil && time.Since(lastCame) > 5*settle:
			w.tell(fmt.Sprint("waiting: ", w.pending))
		}
		select {
		case <-time.After(min(pause, patience-time.Since(lastCame))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// giveUp ends a watch to which nothing more has come. A run that was killed may have left half of a last step.
func (w *watcher) giveUp() error {
	if len(w.drawn) == 0 || w.pending != nil && !errors.Is(w.pending, errLastStep) {
		return fault.Input(w.pending)
	}
	if w.pending != nil {
		w.options.note("%v", w.pending)
	}
	return nil
}

var errLastStep = errors.New("the last step is not whole, and is left out")

func (w *watcher) tell(notes ...string) {
	for _, note := range notes {
		if !w.told[note] {
			w.options.note("%s", note)
		}
		w.told[note] = true
	}
}

// drawNew draws the steps that have come. What may mend as more is written is no error, but is kept as pending.
func (w *watcher) drawNew(ctx context.Context, settle time.Duration) error {
	listing := w.job.listing()
	if listing == w.listed && w.pending == nil && len(w.drawn) > 0 {
		return nil
	}
	t, err := w.job.openWatched(growing(settle))
	if _, isSetting := errors.AsType[*setting.Error](err); isSetting {
		return err
	} else if w.listed, w.pending = listing, err; err != nil {
		return nil
	}
	if unfinished := t.unfinished(); unfinished != nil {
		w.pending = fmt.Errorf("%w: %w", errLastStep, unfinished)
	}
	w.job.Data.First = t.series[0].chosen[0] // one that counts from the end does so once
	w.tell(t.notes()...)
	if err := w.job.checkResultsAgainst(t.sources()); err != nil {
		return err
	}
	steps := session.New(w.renderer, t, 0)
	defer steps.Close()
	for n := range t.steps() {
		file := t.clock.file(n).File
		key := fmt.Sprint(file.Paths[0], file.Within, file.Frames)
		if w.drawn[key] {
			continue
		}
		files := w.job.resultFiles(oneStep(len(w.drawn), int64(t.clock.index(n))))
		for i := 0; i < w.perStep && w.draws; i++ {
			files = append(files, plannedFile{place{key: "image.path"}, w.output.still(len(w.result.Frames) + i)})
		}
		if err := w.job.checkOverwrite(t, files); err != nil {
			return err
		}
		err := steps.Use(ctx, n, func(step *session.OpenStep) error {
			if err := w.frames.Record(ctx, step, true); err != nil {
				return err
			}
			return w.results.write(ctx, step, len(w.drawn), func() error { return w.draw(ctx, step) })
		})
		switch {
		case err == nil:
			w.drawn[key] = true
		case !errors.Is(err, fault.ErrInput):
			return err
		case n == t.steps()-1 && len(w.drawn) > 0:
			w.pending = fmt.Errorf("%w: %w", errLastStep, err)
			return nil
		default:
			w.pending = fmt.Errorf("time step %d: %w", t.clock.index(n), err)
			return nil
		}
	}
	last := setting.Or(w.job.Data.Last, -1)
	w.ended = last >= 0 && t.clock.index(t.steps()-1)+setting.Or(w.job.Data.Stride, 1) > last
	return nil
}

func (w *watcher) draw(ctx context.Context, step *session.OpenStep) error {
	if !w.draws {
		return nil
	}
	started := time.Now()
	err := w.frames.Advance(ctx, step)
	if err == nil {
		err = w.frames.Load(ctx, step)
	}
	if err != nil {
		return err
	}
	w.result.setChoices(w.frames.Look)
	w.result.SetupMS += milliseconds(time.Since(started))
	w.tell(w.frames.Notes()...)
	for range w.perStep {
		frame := len(w.result.Frames)
		drawn, err := w.writer.draw(ctx, w.frames, step, frame)
		if err != nil {
			return err
		}
		w.writer.put(frame, w.output.still(frame), drawn)
		path := cmp.Or(w.output.movie, w.output.still(frame))
		w.result.Frames = append(w.result.Frames, Frame{Frame: frame, Step: step.Moment.Step, Path: path, MS: milliseconds(drawn.took)})
	}
	return nil
}

// openWatched is [Job.openTimeline] for a job that may name steps that are yet to come, and whose sources may be some
// steps apart. It has the steps that all of them have so far.
func (j *Job) openWatched(open opener) (*timeline, error) {
	t, steps := &timeline{isGrowing: true}, maxFrames
	for _, table := range j.dataTables() {
		all, err := open(table.Path, table.raw(j.everyLayer()), table.choice(j))
		if err != nil {
			return nil, err
		}
		count := len(all.Steps)
		if table.First >= count {
			return nil, fault.Inputf("%s has steps 0 to %d, and the first to be drawn is %d", table.Path[0], count-1, table.First)
		}
		table.First, table.Last = max(table.First, -count), new(min(setting.Or(table.Last, -1), count-1))
		s, err := table.seriesOf(all)
		if err != nil {
			return nil, err
		}
		isNamed := slices.Equal(table.Path, all.Steps[0].Paths) // and is not the first match of a glob
		if count > 1 || !isNamed || slices.Equal(table.Path, j.Data.Path) {
			steps = min(steps, len(s.chosen))
		}
		t.series = append(t.series, s)
	}
	t.clock = t.series[0]
	t.clock.chosen = t.clock.chosen[:steps]
	return t, t.describe(j)
}
