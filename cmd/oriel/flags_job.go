package main

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render/device"
)

// jobFlags are the flags that run and render share.
type jobFlags struct {
	*runtimeFlags
	backend string
	fresh   bool
	saveJob string
	trace   string
}

func addJobFlags(cmd *cobra.Command) *jobFlags {
	f := &jobFlags{runtimeFlags: addRuntimeFlags(cmd)}
	addBackendFlag(cmd, &f.backend)
	cmd.Flags().BoolVar(&f.fresh, "fresh", false, "start over, instead of resuming an unfinished run")
	cmd.Flags().StringVar(&f.saveJob, "save-job", "", "write a new job `FILE` with every automatic choice filled in")
	cmd.Flags().StringVar(&f.trace, "trace", "", "record oriel's own tasks and transfers in the folder `OUT`, for 'oriel trace'")
	return f
}

// plan prepares the job, and checks it.
func (f *jobFlags) plan(job *jobs.Job, part jobs.Part) (*jobs.Plan, error) {
	if err := f.prepare(job); err != nil {
		return nil, err
	}
	return job.Plan(part)
}

// prepare lets the flags overrule the job's [run] table, and tries the file that they name.
func (f *jobFlags) prepare(job *jobs.Job) error {
	if job.Run.Backend = cmp.Or(f.backend, job.Run.Backend); cmp.Or(job.Run.Backend, "auto") == "auto" {
		device.CheckAhead()
	}
	f.fallBackOn(job)
	if f.saveJob != "" {
		if _, err := os.Lstat(f.saveJob); err == nil {
			return fault.Inputf("--save-job: %s exists already; remove it, or choose another name", f.saveJob)
		}
		if err := atomicfile.Check(f.saveJob); err != nil {
			return fault.Input(err)
		}
	}
	return nil
}

// run runs a plan and prints the result, which is never nil.
func (f *jobFlags) run(ctx context.Context, job *jobs.Job, plan *jobs.Plan) (*jobs.Result, error) {
	rt, stop, err := f.startTraced(f.trace)
	if err != nil {
		return new(jobs.Result), err
	}
	result, err := plan.Run(ctx, rt, jobs.Options{Fresh: f.fresh || f.saveJob != "", Progress: new(progress).update, Note: note})
	clearBar()
	if err = cmp.Or(err, stop()); err == nil && f.saveJob != "" && (result.Figure != nil || !job.Draws()) {
		if result.Figure != nil {
			job.SetFigure(result.Figure.Written())
		}
		err = job.Save(f.saveJob)
	}
	if err != nil {
		return result, err
	}
	return result, printResult(result, func(out *printer) { printFrames(out, result) })
}

// printFrames lists the files on standard output, for scripts, and sums the run up on standard error.
func printFrames(out *printer, result *jobs.Result) {
	var times []float64
	for _, frame := range result.Frames {
		if result.Output == "" {
			out.Printf("%s\n", frame.Path)
		}
		if !frame.Resumed {
			times = append(times, frame.MS)
		}
	}
	if result.Output != "" {
		out.Printf("%s\n", result.Output)
	}
	for _, extract := range result.Extracts {
		out.Printf("%s\n", extract.Path)
	}
	for _, table := range result.Tables {
		if out.Printf("%s\n", table.Path); exists(table.Plot) {
			out.Printf("%s\n", table.Plot)
		}
	}
	if slices.Sort(times); len(times) > 0 {
		_ = out.Flush() // printResult reports the error; this only orders the two streams
		logf("rendered %s on %s (%s, %s): set-up %s, %s a frame", counted(len(times), "frame"), counted(result.Ranks, "rank"),
			result.Transport, result.Backend, milliseconds(result.SetupMS), milliseconds(times[len(times)/2]))
	}
}
