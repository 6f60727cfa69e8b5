package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// recorder draws the due steps of a running simulation.
type recorder struct {
	*Plan
	options  Options
	result   *Result
	renderer *render.Renderer
	run      *insitu.Run

	due        int // steps taken
	next       int // frame
	told       int // notes on the look, which mostly come again at each step
	looks      auto.Held
	incomplete error // what a picture lacks

	// These are set at the first picture.
	runID  string
	claim  *claim
	writer *writer
}

// record returns when no more steps are due. However it ends, the frames so far make a whole movie.
func (r *recorder) record(ctx context.Context) (err error) {
	for err == nil && (r.manySteps() || len(r.result.Frames) == 0) {
		var step *insitu.Step
		if step, err = r.run.Next(ctx); err == nil {
			r.due++
			err = r.take(ctx, step)
			step.Release()
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	err = cmp.Or(r.finish(), err)
	if ctx.Err() == nil {
		r.salvage(ctx)
	}
	return err
}

// close detaches. Steps that were missed after a single picture was taken do not matter.
func (r *recorder) close() error {
	err := r.run.Close()
	if !r.manySteps() && len(r.result.Frames) > 0 && r.live.replay == nil {
		return r.incomplete
	}
	return err
}

func (r *recorder) take(ctx context.Context, at *insitu.Step) error {
	started := time.Now()
	drawn, described, err := r.liveSources(at)
	if err != nil {
		return err
	}
	data, err := r.renderer.Open(ctx, drawn...)
	if err != nil {
		return err
	}
	defer release(data)
	if r.live.when != nil {
		if holds, err := r.live.when.holds(ctx, at, data); !holds {
			return err
		}
	}
	look, err := r.chooseLook(ctx, data, described)
	if err == nil {
		err = data.Load(ctx, look.Scene)
	}
	r.result.SetupMS += milliseconds(time.Since(started))
	for i := 0; i < r.perStep && err == nil; i++ {
		err = r.draw(ctx, data, look, at)
	}
	return r.job.Locate(err)
}

// chooseLook holds the open choices from step to step, so that pictures can be compared.
func (r *recorder) chooseLook(ctx context.Context, data *render.Step, sources []auto.Source) (_ *auto.Look, err error) {
	r.result.Look, err = r.looks.Complete(ctx, r.settings(sources), auto.Data{Sources: sources, Poses: r.poses(), Steps: auto.Only(data)})
	for ; err == nil && r.told < len(r.result.Look.Notes); r.told++ {
		r.options.note("%s", r.result.Look.Notes[r.told])
	}
	return r.result.Look, err
}

func (r *recorder) draw(ctx context.Context, data *render.Step, look *auto.Look, at *insitu.Step) error {
	if r.writer == nil {
		if err := r.begin(context.WithoutCancel(ctx), at.Number); err != nil {
			return err
		}
	}
	s := &shot{
		frame: r.next, path: r.claim.liveStill(r.next, at.Number),
		look: look, camera: r.pose(r.next).Apply(look.Scene.Camera), moment: auto.Moment{Step: int(at.Number), Time: at.Time, HasTime: true},
	}
	if err := r.writer.draw(ctx, data, s); err != nil {
		return err
	}
	r.result.Frames = append(r.result.Frames, Frame{Frame: s.frame, Step: s.moment.Step, Path: cmp.Or(r.claim.movie, s.path), MS: milliseconds(s.took)})
	r.writer.put(s)
	if at.Incomplete != nil {
		r.incomplete = fmt.Errorf("data is missing from step %d: %w", at.Number, at.Incomplete)
	}
	r.next++
	return nil
}

// begin claims an output for the run whose first picture is of a step, and starts the writer after any frames that it has.
func (r *recorder) begin(ctx context.Context, step int64) (err error) {
	r.runID = r.run.Status().ID
	if r.claim, err = r.output.claimFor(r.runID, step, r.pictureSize()); err != nil {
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
	err := r.writer.close(len(r.result.Frames) > 0)
	status, last := r.run.Status(), r.job.Data.Last
	if over := status.ID != r.runID || status.State == insitu.Ended || last != nil && status.Step > int64(*last); err != nil || !over {
		return err
	}
	return r.claim.tidy()
}
