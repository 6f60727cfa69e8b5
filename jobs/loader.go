package jobs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// longSurvey is how long a user waits for the first frame before being told why.
const longSurvey = 10 * time.Second

// loader has the executors read time steps, each while the one before it renders. It holds two at most.
type loader struct {
	*Plan
	options  Options
	renderer *render.Renderer
	queue    []int        // the steps still to load, in order
	next     *render.Step // queue[0], if it is open already
	current  *render.Step
	waited   time.Duration
}

// want queues a step, unless it is the last one queued.
func (l *loader) want(step int) {
	if len(l.queue) == 0 || l.queue[len(l.queue)-1] != step {
		l.queue = append(l.queue, step)
	}
}

// chooseLook makes the choices that the job leaves open. Every part and every rerun surveys the same steps.
func (l *loader) chooseLook(ctx context.Context) (*auto.Look, error) {
	defer l.time(time.Now())
	l.tell(l.data.notes())
	data := auto.Data{Sources: l.data.sources(), Poses: l.poses(), Steps: l.survey}
	look, err := auto.Complete(ctx, l.settings(data.Sources), data)
	if err == nil {
		l.tell(look.Notes)
	}
	if err != nil || !l.showcase || l.steps > 1 || l.next == nil {
		return look, err
	}
	settings := look.Settings
	if settings.Image.Box, err = look.CloseUp(ctx, l.next); settings.Image.Box == nil {
		return look, err
	}
	settings.Camera, data.Steps = l.job.Camera, auto.Only(l.next)
	return auto.Complete(ctx, settings, data)
}

func (l *loader) tell(notes []string) {
	for _, note := range notes {
		l.options.note("%s", note)
	}
}

func (l *loader) survey(ctx context.Context, visit func(auto.Step) error) error {
	steps, started, told := spread(l.steps, setting.Or(l.job.Run.Survey, l.steps)), time.Now(), false
	for i, index := range steps {
		if !told && time.Since(started) > longSurvey && i < len(steps)/2 {
			told = true
			l.options.note("reading %d time steps to fix the range and camera; run.survey = N reads fewer, and a job that gives both reads none", len(steps))
		}
		step, err := l.renderer.Open(ctx, l.data.files(index)...)
		if err != nil {
			return err
		}
		err = visit(step)
		if index == l.queue[0] {
			l.next = step // what the survey has read serves the first frame too
		} else {
			release(step)
		}
		if err != nil {
			return l.inStep(index, err)
		}
	}
	return nil
}

// load returns a step ready to render: the current one again, or the first in the queue.
func (l *loader) load(ctx context.Context, index int, scene render.Scene) (_ *render.Step, err error) {
	if len(l.queue) == 0 || l.queue[0] != index {
		return l.current, nil
	}
	defer l.time(time.Now())
	release(l.current)
	l.current, l.next, l.queue = l.next, nil, l.queue[1:]
	if l.current == nil {
		if l.current, err = l.renderer.Open(ctx, l.data.files(index)...); err != nil {
			return nil, err
		}
	}
	if err := l.current.Load(ctx, scene); err != nil {
		return nil, l.inStep(index, err)
	}
	if len(l.queue) > 0 {
		// A step that cannot be opened fails in its own turn, after this one's frames.
		if next, err := l.renderer.Open(ctx, l.data.files(l.queue[0])...); err == nil {
			l.next = next
			next.Prefetch(scene)
		}
	}
	return l.current, nil
}

// inStep says which step of a series holds bad input.
func (l *loader) inStep(index int, err error) error {
	if l.steps == 1 || !errors.Is(err, fault.ErrInput) {
		return err
	}
	return fmt.Errorf("time step %d (%s): %w", l.data.clock.index(index), filepath.Base(l.data.clock.file(index).File.Paths[0]), err)
}

func (l *loader) time(since time.Time) { l.waited += time.Since(since) }

func (l *loader) close() {
	release(l.current)
	release(l.next)
}

func release(step *render.Step) {
	if step != nil {
		_ = step.Close() // it frees only memory
	}
}
