package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/jobs"
)

func init() { rootCommand.AddCommand(newRunCommand()) }

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run JOB.toml",
		Short: "Render the pictures that a job file describes",
		Long: `Run a job file, alone or under mpirun or srun.

A run that was cut short resumes: the frames that it finished are kept, unless
the job file or the data has changed since.`,
		Example: `  oriel run job.toml
  mpirun --bind-to none -np 5 oriel run job.toml --json
  srun oriel run job.toml --part $SLURM_ARRAY_TASK_ID/8`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"toml"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	options := addJobFlags(cmd)
	var part jobs.Part
	var original, report string
	cmd.Flags().Var(&part, "part", "render share I of N of the frames, counting from 0; I/N/FRAMES also pins their number")
	cmd.Flags().StringVar(&original, "as", "", "treat JOB.toml as a copy of the job file at this `PATH`")
	cmd.Flags().StringVar(&report, "report", "", "at the end, write done, stopped or failed and the number of new frames to `FILE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		result := new(jobs.Result)
		defer func() { writeReport(report, result.Stored, err) }()
		job, err := jobs.LoadAs(args[0], cmp.Or(original, args[0]))
		if err != nil {
			return err
		}
		plan, err := options.plan(job, part)
		if err != nil {
			return err
		}
		result, err = options.run(cmd.Context(), job, plan)
		return err
	}
	return cmd
}

// writeReport tells a batch script how the run ended, which a launcher's exit status may not.
func writeReport(path string, stored int, err error) {
	state := "done"
	if errors.Is(err, context.Canceled) {
		state = "stopped"
	} else if err != nil {
		state = "failed"
	}
	if path != "" {
		_ = os.WriteFile(path, fmt.Appendln(nil, state, stored), 0o666) // the script takes no report for a failure
	}
}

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
	cmd.Flags().StringVar(&f.backend, "backend", "", "the kernels to use, by `NAME`: auto, cuda, avx512, avx2 or go")
	cmd.Flags().BoolVar(&f.fresh, "fresh", false, "start over, instead of resuming an unfinished run")
	cmd.Flags().StringVar(&f.saveJob, "save-job", "", "write a new job `FILE` with every automatic choice filled in")
	cmd.Flags().StringVar(&f.trace, "trace", "", "record oriel's own tasks and transfers in the folder `OUT`, for 'oriel trace'")
	return f
}

// plan lets the flags overrule the job's [run] table, and checks the job.
func (f *jobFlags) plan(job *jobs.Job, part jobs.Part) (*jobs.Plan, error) {
	job.Run.Backend = cmp.Or(f.backend, job.Run.Backend)
	f.threads, f.memory = cmp.Or(f.threads, job.Run.Threads), cmp.Or(f.memory, job.Run.Memory)
	if f.saveJob != "" {
		if _, err := os.Lstat(f.saveJob); err == nil {
			return nil, fault.Inputf("--save-job: %s exists already; remove it, or choose another name", f.saveJob)
		}
		if err := atomicfile.Check(f.saveJob); err != nil {
			return nil, fault.Input(err)
		}
	}
	return job.Plan(part)
}

// run runs a plan and prints the result, which is never nil.
func (f *jobFlags) run(ctx context.Context, job *jobs.Job, plan *jobs.Plan) (*jobs.Result, error) {
	rt, stop, err := f.startTraced(f.trace)
	if err != nil {
		return new(jobs.Result), err
	}
	bar := newProgress("frames")
	result, err := plan.Run(ctx, rt, jobs.Options{
		Fresh: f.fresh || f.saveJob != "", Progress: bar.update,
		Note: func(note string) { logf("%s", note) },
	})
	bar.close()
	if err = cmp.Or(err, stop()); err == nil && f.saveJob != "" && result.Look != nil {
		job.SetSettings(result.Look.Settings)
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
	if slices.Sort(times); len(times) > 0 {
		_ = out.Flush() // printResult reports the error; this only orders the two streams
		logf("rendered %s on %s (%s, %s): set-up %.0f ms, %.1f ms a frame", english.Plural(len(times), "frame", ""),
			english.Plural(result.Ranks, "rank", ""), result.Transport, result.Backend, result.SetupMS, times[len(times)/2])
	}
}
