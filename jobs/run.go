package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/session"
)

// Run renders the plan's frames, and writes its tables and extracts. It returns a result even with an error. After an error or a cancellation,
// the finished frames are in place and the next run of the same job keeps them.
func (p *Plan) Run(ctx context.Context, rt *promise.Runtime, options Options) (_ *Result, err error) {
	result := &Result{Ranks: rt.Ranks(), Transport: rt.Transport(), Output: p.output.movie, Frames: []Frame{}}
	backend := p.job.Run.Backend
	if !p.draws { // it needs no GPU, and no check of the kernels that draw
		backend = string(kernels.Go)
	}
	renderer := options.Renderer
	if p.keep = options.Keep; renderer == nil {
		if renderer, err = render.New(rt, backend); err != nil {
			return result, err
		}
		defer renderer.Close()
	}
	if result.Backend = "none"; p.draws {
		result.Backend = renderer.Backend()
	}
	if p.live != nil {
		return result, p.runLive(ctx, rt, renderer, options, result)
	}
	if p.job.Data.Watch != nil {
		return result, p.runWatch(ctx, renderer, options, result)
	}
	if p.resultsFirst != nil {
		if err := p.resultsFirst.runFiles(ctx, renderer, options, result); err != nil {
			return result, err
		}
		result.Stored = 0 // it counts frames
	}
	if err = p.runFiles(ctx, renderer, options, result); errors.Is(err, errUniformStart) {
		if err = p.moveToLastStep(); err == nil {
			result.Frames = result.Frames[:0]
			err = p.runFiles(ctx, renderer, options, result)
		}
	}
	return result, err
}

func (p *Plan) runFiles(ctx context.Context, renderer *render.Renderer, options Options, result *Result) error {
	r := &run{Plan: p, options: options, result: result, loader: loader{Plan: p, options: options, session: options.newSession(renderer, p.data)}}
	r.loader.figure = session.NewFigure(p.figure())
	r.results = p.newResults(options, result, r.loader.figure)
	defer r.loader.close()
	defer r.journal.close()
	err := r.resume()
	if err == nil {
		err = r.runAll(ctx)
	}
	if err = cmp.Or(err, r.results.close(err == nil)); err != nil {
		return r.explain(ctx, err)
	}
	result.SetupMS = milliseconds(p.elapsed + r.loader.waited)
	if result.Stored == len(result.Frames) && result.Look != nil && !r.writer.shown.Load() {
		options.note("%s", explainBlank(ctx, r.loader.current.Step, result.Look.Scene))
	}
	slices.SortStableFunc(result.Extracts, func(a, b Extract) int { return cmp.Compare(a.Frame, b.Frame) })
	r.noteOlderFrames()
	return r.finish()
}

// run is a plan of files being run.
type run struct {
	*Plan
	options Options
	result  *Result
	loader  loader
	results *results
	journal journal
	writer  *writer
	batch   compressionBatch
	done    int // counts the frames that are stored, by this run or an earlier one; or the steps, if nothing is drawn
}

// resume lists the frames, and finds which of them and of the results an unfinished run has left.
func (r *run) resume() error {
	fingerprint, err := r.fingerprint()
	if err != nil {
		return err
	}
	header := journalHeader{journalVersion, fingerprint}
	r.sweep()
	reason, err := r.resumeResults(header)
	if r.draws && !r.job.InMemory {
		r.journal.path, r.journal.header = r.journalPath(), header
		reason = cmp.Or(r.journal.read(r.output.still, r.options.Fresh), reason)
	}
	if reason != "" {
		r.options.note("not resuming the unfinished run, because %s", reason)
	}
	for frame := r.first; frame < r.end; frame++ {
		_, kept := r.journal.kept[frame]
		step := frame / r.perStep
		if r.draws {
			path := cmp.Or(r.output.movie, r.output.still(frame))
			r.result.Frames = append(r.result.Frames, Frame{Frame: frame, Step: r.data.clock.index(step), Path: path, Resumed: kept})
		} else {
			kept = !r.lacksResults(frame)
		}
		if kept {
			r.done++
		}
		if !kept || r.lacksResults(frame) {
			r.loader.want(step)
		}
	}
	if r.done > 0 {
		r.options.note("resuming: %s", r.finishedSoFar())
	}
	return err
}

// sweep removes the drafts that a killed run has left. Those of a file that all parts write may be another part's.
func (r *run) sweep() {
	var paths []string
	for _, f := range r.files() {
		if r.part.Count <= 1 || f.key == "image.path" || f.key == "extract.path" {
			paths = append(paths, f.path)
		}
	}
	atomicfile.Sweep(paths...)
}

// lacksResults reports whether a frame is the first of a step whose results are still to be written.
func (r *run) lacksResults(frame int) bool {
	return frame%r.perStep == 0 && r.results.lacks(frame/r.perStep)
}

func (r *run) finishedSoFar() string {
	unit := "time steps"
	if r.draws {
		unit = "frames"
	}
	return fmt.Sprintf("%d of %d %s are finished", r.done, r.end-r.first, unit)
}

// runAll writes the results of each step, and then its frames.
func (r *run) runAll(ctx context.Context) (err error) {
	if r.progress(); len(r.loader.queue) > 0 && !r.hasMovedToLast() { // else they have been told
		r.loader.tell(r.data.notes())
	}
	if r.draws {
		if err := r.beginFrames(ctx); err != nil {
			return err
		}
		ctx = r.writer.failed
	} else {
		r.loader.tell(r.stepNote())
	}
	for frame := r.first; frame < r.end && err == nil; frame++ {
		if r.lacksResults(frame) {
			err = r.writeResults(ctx, frame/r.perStep)
		}
		if r.draws && err == nil {
			err = r.renderFrame(ctx, &r.result.Frames[frame-r.first])
		}
	}
	if !r.draws {
		return err
	}
	r.batch.flush()
	return cmp.Or(r.writer.close(err == nil), err)
}

// beginFrames makes the open choices, if any frame needs them, and starts the writer.
func (r *run) beginFrames(ctx context.Context) (err error) {
	if r.done < len(r.result.Frames) {
		if err = r.loader.chooseLook(ctx); err != nil {
			return r.job.Locate(err)
		}
		r.result.setChoices(r.loader.figure.Look)
	}
	if r.writer, err = r.newWriter(ctx, r.output, r.pictureSize(), r.finished); err != nil {
		return err
	}
	if r.Frames() > 1 {
		r.writer.journal = &r.journal
	}
	r.batch = newCompressionBatch(r.writer, r.result.Backend)
	return nil
}

func (r *run) writeResults(ctx context.Context, step int) error {
	r.batch.flush()
	if err := r.loader.load(ctx, step); err != nil {
		return r.job.Locate(err)
	}
	if err := r.results.write(ctx, r.loader.current, step, nil); err != nil {
		return r.job.Locate(r.loader.inStep(step, err))
	}
	if !r.draws {
		r.finished(step)
	}
	return nil
}

func (r *run) renderFrame(ctx context.Context, frame *Frame) error {
	if frame.Resumed || frame.Frame%r.perStep == 0 {
		r.batch.flush() // frames go out in order, and none waits for a read
	}
	if frame.Resumed {
		return r.writer.keep(frame.Frame)
	}
	if err := r.loader.load(ctx, frame.Frame/r.perStep); err != nil {
		return r.job.Locate(err)
	}
	if r.batch.lastWasQuick {
		r.writer.compressing.Wait()
	}
	drawn, err := r.writer.draw(ctx, r.loader.figure, r.loader.current, frame.Frame)
	if err != nil {
		return err
	}
	frame.MS = milliseconds(drawn.took)
	r.batch.hold(func() { r.writer.put(frame.Frame, r.output.still(frame.Frame), drawn) }, drawn.took)
	return nil
}

func (r *run) finished(frame int) {
	if _, kept := r.journal.kept[frame]; !kept {
		r.result.Stored++
		r.done++
		r.progress()
	}
}

func (r *run) progress() {
	if r.options.Progress != nil {
		r.options.Progress(r.done, r.end-r.first)
	}
}

// finish completes the output, and removes what served only to resume.
func (r *run) finish() error {
	if err := r.results.tidy(); err != nil || !r.draws || r.job.InMemory {
		return err
	}
	if r.output.index != "" {
		r.result.Output = filepath.Dir(r.output.index)
		if err := r.writeCinemaIndex(); err != nil {
			return err
		}
	}
	if r.output.movie != "" {
		return os.RemoveAll(filepath.Dir(r.output.stills))
	}
	return r.journal.remove()
}

// explain adds to an error how far the run has come. Whatever fails after a cancellation is due to that.
func (r *run) explain(ctx context.Context, err error) error {
	err = cmp.Or(context.Cause(ctx), r.job.Locate(err))
	if r.done == 0 || r.Frames() == 1 {
		return err
	}
	if errors.Is(err, fault.ErrInput) {
		return fmt.Errorf("%w (%s)", err, r.finishedSoFar())
	}
	return fmt.Errorf("%w; %s, and the same command resumes after them", err, r.finishedSoFar())
}
