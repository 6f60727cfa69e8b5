package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/session"
)

// Run renders the plan's frames. It returns a result even with an error. After an error or a cancellation,
// the finished frames are in place and the next run of the same job keeps them.
func (p *Plan) Run(ctx context.Context, rt *promise.Runtime, options Options) (*Result, error) {
	result := &Result{Ranks: rt.Ranks(), Transport: rt.Transport(), Output: p.output.movie, Frames: []Frame{}}
	renderer, err := render.New(rt, p.job.Run.Backend)
	if err != nil {
		return result, err
	}
	defer renderer.Close()
	result.Backend = renderer.Backend()
	if p.live != nil {
		return result, p.runLive(ctx, rt, renderer, options, result)
	}
	if p.job.Data.Watch != nil {
		return result, p.runWatch(ctx, renderer, options, result)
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
	r := &run{Plan: p, options: options, result: result, loader: loader{Plan: p, options: options, session: session.New(renderer, p.data, 0)}}
	defer r.loader.close()
	defer r.journal.close()
	if err := r.resume(); err != nil {
		return err
	}
	if err := r.renderAll(ctx); err != nil {
		return r.explain(ctx, err)
	}
	result.SetupMS = milliseconds(p.elapsed + r.loader.waited)
	if result.Stored == len(result.Frames) && result.Stored > 0 && !r.writer.shown.Load() {
		options.note("%s", explainBlank(ctx, r.loader.current.Step, result.Look.Scene))
	}
	r.noteOlderFrames()
	return r.finish()
}

// run is a plan of files being run.
type run struct {
	*Plan
	options Options
	result  *Result
	loader  loader
	journal journal
	writer  *writer
	batch   compressionBatch
	done    int // counts the frames that are stored, by this run or an earlier one
}

// resume lists the frames, with those that an unfinished run has left.
func (r *run) resume() error {
	fingerprint, err := r.fingerprint()
	if err != nil {
		return err
	}
	r.journal.path, r.journal.header = r.journalPath(), journalHeader{journalVersion, fingerprint}
	atomicfile.Sweep(append(r.files(), r.journal.path)...)
	if r.options.Fresh {
		_ = os.Remove(r.journal.path) // there may be none
	} else if reason := r.journal.read(r.output.still); reason != "" {
		r.options.note("not resuming the unfinished run, because %s", reason)
	}
	for frame := r.first; frame < r.end; frame++ {
		_, kept := r.journal.kept[frame]
		step, path := frame/r.perStep, cmp.Or(r.output.movie, r.output.still(frame))
		r.result.Frames = append(r.result.Frames, Frame{Frame: frame, Step: r.data.clock.index(step), Path: path, Resumed: kept})
		if kept {
			r.done++
		} else {
			r.loader.want(step)
		}
	}
	if r.done > 0 {
		r.options.note("resuming: %d of %d frames are finished", r.done, len(r.result.Frames))
	}
	return nil
}

func (r *run) renderAll(ctx context.Context) (err error) {
	r.progress()
	if r.done < len(r.result.Frames) {
		if r.result.Look, err = r.loader.chooseLook(ctx); err != nil {
			return r.job.Locate(err)
		}
	}
	if r.writer, err = r.newWriter(ctx, r.output, r.pictureSize(), r.finished); err != nil {
		return err
	}
	if r.Frames() > 1 {
		r.writer.journal = &r.journal
	}
	r.batch = newCompressionBatch(r.writer, r.result.Backend)
	for i := 0; i < len(r.result.Frames) && err == nil; i++ {
		err = r.renderFrame(r.writer.failed, &r.result.Frames[i])
	}
	r.batch.flush()
	return cmp.Or(r.writer.close(err == nil), err)
}

func (r *run) renderFrame(ctx context.Context, frame *Frame) error {
	if frame.Resumed || frame.Frame%r.perStep == 0 {
		r.batch.flush() // frames go out in order, and none waits for a read
	}
	if frame.Resumed {
		return r.writer.keep(frame.Frame)
	}
	if err := r.loader.load(ctx, frame.Frame/r.perStep, r.result.Look); err != nil {
		return r.job.Locate(err)
	}
	if r.batch.lastWasQuick {
		r.writer.compressing.Wait()
	}
	drawn, err := r.writer.draw(ctx, r.loader.current, r.loader.fitted, r.pose(frame.Frame))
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
		r.options.Progress(r.done, len(r.result.Frames))
	}
}

// finish completes the output, and removes what served only to resume.
func (r *run) finish() error {
	if r.output.index != "" {
		r.result.Output = filepath.Dir(r.output.index)
		if err := r.writeCinemaIndex(); err != nil {
			return err
		}
	}
	if r.output.movie != "" {
		return os.RemoveAll(filepath.Dir(r.output.stills))
	}
	if err := os.Remove(r.journal.path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// explain adds to an error how far the run has come. Whatever fails after a cancellation is due to that.
func (r *run) explain(ctx context.Context, err error) error {
	err = cmp.Or(context.Cause(ctx), r.job.Locate(err))
	if r.done == 0 || r.Frames() == 1 {
		return err
	}
	if errors.Is(err, fault.ErrInput) {
		return fmt.Errorf("%w (%d of %d frames are finished)", err, r.done, len(r.result.Frames))
	}
	return fmt.Errorf("%w; %d of %d frames are finished, and the same command resumes after them", err, r.done, len(r.result.Frames))
}
