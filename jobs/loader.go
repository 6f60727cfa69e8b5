package jobs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/session"
)

// longSurvey is how long a user waits for the first frame before being told why.
const longSurvey = 10 * time.Second

// loader has the executors read the time steps of files, each while the one before it renders. It holds two at most.
type loader struct {
	*Plan
	options Options
	session *session.Session
	figure  *session.Figure
	queue   []int // the steps still to load, in order

	current *session.OpenStep
	next    *session.OpenStep // keeps queue[0] open, if something of it has been read
	waited  time.Duration
}

// want queues a step, unless it is the last one queued.
func (l *loader) want(step int) {
	if len(l.queue) == 0 || l.queue[len(l.queue)-1] != step {
		l.queue = append(l.queue, step)
	}
}

// chooseLook makes the choices that the job leaves open. Every part and every rerun surveys the same steps.
func (l *loader) chooseLook(ctx context.Context) error {
	defer l.time(time.Now())
	err := l.figure.Complete(ctx, l.session, l.survey(), l.data.moment(0))
	if err == nil && l.showcase && l.steps == 1 && l.next != nil {
		err = l.improve(ctx, l.figure.Look)
	}
	if err == nil {
		l.tell(slices.Concat(l.stepNote(), l.figure.Notes()))
	}
	return err
}

// improve takes a second look at the lone picture of a lone step.
func (l *loader) improve(ctx context.Context, f *auto.FigureLook) (err error) {
	still := auto.Still{Given: f.Settings, Data: l.next.Alone(f.Motion(0).Poses()...), Step: l.next, Renderer: l.next.Step}
	still.Given.AddUsualLayers(l.data.sources())
	if err = l.checkFirstOfMany(ctx, still, f.Looks[0]); err != nil {
		return err
	}
	if f.Looks[0], err = still.Improve(ctx, f.Looks[0]); err == nil {
		f.Notes = f.Looks[0].Notes
	}
	return err
}

func (l *loader) tell(notes []string) {
	for _, note := range notes {
		l.options.note("%s", note)
	}
}

func (l *loader) survey() session.Survey {
	steps, started, told := auto.Spread(l.steps, setting.Or(l.job.Run.Survey, l.steps)), time.Now(), false
	visited := func(index int, step *session.OpenStep, err error) error {
		if step == nil {
			return err
		}
		if index == l.queue[0] {
			l.next = step.Retain() // what the survey has read serves the first frame too
		}
		if !told && time.Since(started) > longSurvey && slices.Index(steps, index)+1 < len(steps)/2 {
			told = true
			l.options.note("reading %d time steps to fix the range and camera; run.survey = N reads fewer, and a job that gives both reads none", len(steps))
		}
		return l.inStep(index, err)
	}
	return session.Survey{Sources: l.data.sources(), Steps: steps, Visited: visited}
}

// load makes a step current, with the figure fitted to it if that has been completed. The step is the current one again, or the first in the queue.
func (l *loader) load(ctx context.Context, index int) (err error) {
	if len(l.queue) == 0 || l.queue[0] != index {
		return nil
	}
	defer l.time(time.Now())
	l.current.Release()
	l.current, l.next, l.queue = l.next, nil, l.queue[1:]
	begun := l.current != nil
	if !begun {
		if l.current, err = l.session.Acquire(ctx, index); err != nil {
			return err
		}
	}
	if l.figure.Look == nil {
		return nil
	}
	// The next step is read while this one is prepared and uploaded, but it must not hold up the first frame.
	if begun {
		l.readAhead(ctx)
	}
	if err = l.figure.Load(ctx, l.current); err == nil && !begun {
		l.readAhead(ctx)
	}
	return l.inStep(index, err)
}

// readAhead begins on the next step. One that cannot be opened fails in its own turn, after this one's frames.
func (l *loader) readAhead(ctx context.Context) {
	if len(l.queue) == 0 {
		return
	}
	if l.next, _ = l.session.Acquire(ctx, l.queue[0]); l.next != nil {
		l.figure.Prefetch(l.next)
	}
}

// inStep says which step of a series holds bad input.
func (l *loader) inStep(index int, err error) error {
	if l.data.steps() == 1 || !errors.Is(err, fault.ErrInput) {
		return err
	}
	return fmt.Errorf("time step %d (%s): %w", l.data.clock.index(index), filepath.Base(l.data.clock.file(index).File.Paths[0]), err)
}

func (l *loader) time(since time.Time) { l.waited += time.Since(since) }

func (l *loader) close() {
	l.current.Release()
	l.next.Release()
	l.figure.Close()
	l.session.Close()
}
