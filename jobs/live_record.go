package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

// recorder draws the due steps of a running simulation, and writes their results.
type recorder struct {
	*Plan
	options  Options
	result   *Result
	renderer *render.Renderer
	run      *insitu.Run

	results liveResults

	due        int // counts the steps taken
	held       int // and those of them at which live.when held
	next       int // the number of the next frame
	told       int // counts the look's notes that have been given, which mostly come again at each step
	frames     *session.Figure
	incomplete error // says which data a picture lacked

	runID string // set at the first step

	// These are set at the first picture.
	claim  *claim
	writer *writer
}

// record returns when no more steps are due. However it ends, the frames so far make a whole movie.
func (r *recorder) record(ctx context.Context) (err error) {
	r.frames = session.NewFigure(r.figure())
	r.results = liveResults{r.newResults(r.options, r.result, r.frames), func() string { return r.runID }, map[*tableOutput]int64{}, map[*extractOutput]int{}}
	steps := session.New(r.renderer, session.Simulation{Run: r.run, Sources: r.dueSources}, 0)
	for err == nil && (r.job.HoldsManySteps() || !r.hasAll()) {
		err = steps.Use(ctx, session.NextDue, func(step *session.OpenStep) error { return r.take(ctx, step) })
	}
	steps.Close()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	err = cmp.Or(r.finish(), r.results.finish(r.isOver()), err)
	if ctx.Err() == nil && r.draws {
		r.salvage(ctx)
	}
	return err
}

// dueSources lets a job of scalars alone take steps that have no data.
func (r *recorder) dueSources(step *insitu.Step) ([]render.Source, []auto.Source, error) {
	readsData := func(t scene.TableSettings) bool { return t.Definition().Compute != nil }
	if len(step.Sets) == 0 && !r.draws && len(r.job.Extracts) == 0 && !slices.ContainsFunc(r.job.Tables, readsData) {
		return nil, nil, nil
	}
	drawn, described, err := r.liveSources(step)
	if err == nil {
		err = r.job.Locate(r.job.checkResultsAgainst(described))
	}
	return drawn, described, err
}

// hasAll reports whether each output has had a step.
func (r *recorder) hasAll() bool {
	return r.held > 0 && !slices.ContainsFunc(r.results.extracts, func(e *extractOutput) bool { return e.written == 0 })
}

// close detaches. Steps that were missed after a single picture was taken do not matter.
func (r *recorder) close() error {
	err := r.run.Close()
	if !r.job.HoldsManySteps() && r.hasAll() && r.live.replay == nil {
		return r.incomplete
	}
	return err
}

// take writes the results of a due step and draws its frames, unless live.when passes it over.
func (r *recorder) take(ctx context.Context, step *session.OpenStep) (err error) {
	if r.due++; r.runID == "" {
		r.runID = r.run.Status().ID
	}
	holds := true
	if r.live.when != nil {
		holds, err = r.live.when.holds(ctx, step)
	}
	if err == nil {
		err = r.job.Locate(r.frames.Record(ctx, step, holds))
	}
	if err == nil {
		err = r.job.Locate(r.results.take(ctx, step, holds))
	}
	if err != nil || !holds {
		return err
	}
	if at := step.Live; at.Incomplete != nil {
		r.incomplete = fmt.Errorf("data is missing from step %d: %w", at.Number, at.Incomplete)
	}
	if r.held++; !r.draws {
		r.result.Stored++
	} else if r.held == 1 || r.job.picturesHoldManySteps() {
		return r.drawAll(ctx, step)
	}
	return nil
}

func (r *recorder) drawAll(ctx context.Context, step *session.OpenStep) error {
	started := time.Now()
	err := r.chooseLook(ctx, step)
	if err == nil {
		err = r.frames.Load(ctx, step)
	}
	r.result.SetupMS += milliseconds(time.Since(started))
	for i := 0; i < r.perStep && err == nil; i++ {
		err = r.draw(ctx, step)
	}
	return r.job.Locate(err)
}

// chooseLook holds the open choices from step to step, so that pictures can be compared.
func (r *recorder) chooseLook(ctx context.Context, step *session.OpenStep) error {
	if err := r.frames.Advance(ctx, step); err != nil {
		return err
	}
	r.result.setChoices(r.frames.Look)
	for notes := r.frames.Notes(); r.told < len(notes); r.told++ {
		r.options.note("%s", notes[r.told])
	}
	return nil
}

func (r *recorder) draw(ctx context.Context, step *session.OpenStep) error {
	at := step.Live
	if r.writer == nil {
		if err := r.begin(context.WithoutCancel(ctx), at.Number); err != nil {
			return err
		}
	}
	drawn, err := r.writer.draw(ctx, r.frames, step, r.next)
	if err != nil {
		return err
	}
	path := r.claim.liveStill(r.next, at.Number)
	r.result.Frames = append(r.result.Frames, Frame{Frame: r.next, Step: step.Moment.Step, Path: cmp.Or(r.claim.movie, path), MS: milliseconds(drawn.took)})
	r.writer.put(r.next, path, drawn)
	r.next++
	return nil
}

// begin claims an output for the run whose first picture is of a step, and starts the writer after any frames that it has.
func (r *recorder) begin(ctx context.Context, step int64) (err error) {
	if r.claim, err = r.output.claimFor(r.runID, step, func(o output) bool { return o.takes(r.pictureSize()) }); err != nil {
		return err
	}
	if r.result.Output = r.claim.movie; r.claim.output != r.output {
		r.options.note("%s is taken, so this run goes to %s", r.job.Image.Path, cmp.Or(r.claim.movie, r.claim.stills))
	}
	var earlier []int64
	if strings.Contains(r.claim.stills, framePlaceholder) {
		earlier = r.claim.existing(framePlaceholder)
	}
	if len(earlier) > 0 {
		r.next = int(earlier[len(earlier)-1]) + 1
		r.options.note("going on at frame %d, after those that are there", r.next)
	}
	first := r.next
	r.writer, err = r.newWriter(ctx, r.claim.output, r.pictureSize(), func(frame int) {
		if frame >= first {
			r.result.Stored++
		}
	})
	if err != nil || r.claim.movie == "" {
		return err
	}
	return r.writer.keepAll(earlier)
}

// finish completes the output. What another oriel would need to go on is kept while the simulation may still be running.
func (r *recorder) finish() error {
	if r.claim == nil {
		return nil
	}
	defer r.claim.close()
	if r.writer == nil {
		return nil
	}
	if err := r.writer.close(len(r.result.Frames) > 0); err != nil || !r.isOver() {
		return err
	}
	return r.claim.tidy()
}

// isOver reports whether the run of the simulation that is being recorded will have no more steps for the job.
func (r *recorder) isOver() bool {
	status, last := r.run.Status(), r.job.Data.Last
	return status.ID != r.runID || status.State == insitu.Ended || last != nil && status.Step > int64(*last)
}
