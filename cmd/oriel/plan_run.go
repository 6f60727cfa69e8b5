package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/plan"
	"github.com/oriel-hpc/oriel/plan/run"
)

func newPlanRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run --cm MODEL.cm -o VARIABLE",
		Short:   "Run the best plan in the model's folder, reusing finished work",
		Example: "  oriel plan run --cm study.cm -o results/report.txt -D OUT=results -j 8",
	}
	flags := addPlanFlags(cmd)
	options := run.Options{Queue: slurmQueue{}, Notify: note, Progress: logAttempt}
	cmd.Flags().IntVarP(&options.Cores, "cores", "j", 0, "local and mpi operations may use `N` cores at once (default: all)")
	cmd.Flags().IntVar(&options.Jobs, "queued", run.DefaultJobs, "at most `N` Slurm jobs in the queue at once")
	cmd.Flags().BoolVar(&options.FailFast, "fail-fast", false, "start nothing more once a wanted variable cannot be had")
	cmd.Flags().StringVar(&options.Launcher, "launcher", os.Getenv("ORIEL_MPIRUN"), "the `COMMAND` that starts exec=mpi operations (default: $ORIEL_MPIRUN, mpirun or mpiexec)")
	cmd.Flags().StringVar(&options.SSH, "ssh", os.Getenv("ORIEL_SSH"), "the `COMMAND` for exec=ssh operations (default: $ORIEL_SSH or ssh)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		problem, err := flags.problem(args)
		if err != nil {
			return err
		}
		return runPlan(cmd.Context(), problem, options)
	}
	return cmd
}

func runPlan(ctx context.Context, problem plan.Problem, options run.Options) error {
	if options.Cores < 0 || options.Jobs < 1 {
		return fault.Inputf("--cores and --queued must be 1 or more")
	}
	started := time.Now()
	attempts, err := run.Run(ctx, problem, options)
	if err != nil && len(attempts) == 0 {
		return err
	}
	return errors.Join(err, printAttempts(problem, attempts, time.Since(started), explainStop(ctx, err)))
}

func logAttempt(a run.Attempt, done, total int) {
	switch name := a.Operation.Name(); a.State {
	case run.Running:
		logf("[%d/%d] making %s (%s)", done, total, name, a.Operation.At)
	case run.Failed:
		logf("[%d/%d] %s failed: %s", done, total, name, a.Failure)
	default:
		logf("[%d/%d] %s %s after %s", done, total, name, a.State, seconds(a.Elapsed.Seconds()))
	}
}

func printAttempts(problem plan.Problem, attempts []run.Attempt, elapsed time.Duration, failure error) error {
	type attempt struct {
		plannedOperation
		State   run.State `json:"state"`
		Where   string    `json:"where"`
		Seconds float64   `json:"seconds"`
		Log     string    `json:"log,omitempty"`
		Error   string    `json:"error,omitempty"`
		Kept    []string  `json:"kept,omitempty"`
	}
	result := struct {
		Error      string    `json:"error,omitempty"`
		Folder     string    `json:"folder"`
		Seconds    float64   `json:"seconds"`
		Operations []attempt `json:"operations"`
	}{Folder: problem.Model.Folder, Seconds: elapsed.Seconds(), Operations: []attempt{}}
	if failure != nil {
		result.Error = failure.Error()
	}
	for _, a := range attempts {
		result.Operations = append(result.Operations, attempt{describeOperation(a.Operation), a.State, a.Where, a.Elapsed.Seconds(), a.Log, a.Failure, a.Kept})
	}
	return printResult(result, func(out *printer) {
		goals := strings.Join(problem.Goals, ", ")
		if len(attempts) == 0 {
			out.Printf("Nothing to do for %s.\n", goals)
			return
		}
		out.Table(attemptTable(problem.Model.Folder, attempts))
		if failure == nil {
			out.Printf("Made %s in %s, in %s.\n", goals, seconds(elapsed.Seconds()), problem.Model.Folder)
		}
	})
}

func attemptTable(folder string, attempts []run.Attempt) table {
	rows := table{{"outputs", "state", "exec", "where", "time", "log"}}
	for _, a := range attempts {
		rows.add(a.Operation.Name(), a.State, a.Operation.Exec, a.Where, seconds(a.Elapsed.Seconds()), strings.TrimPrefix(a.Log, folder+"/"))
	}
	return rows
}
