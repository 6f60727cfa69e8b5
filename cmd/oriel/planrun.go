package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/plan"
	"github.com/oriel-hpc/oriel/plan/run"
	"github.com/oriel-hpc/oriel/slurm"
)

func newPlanRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run --cm MODEL.cm -o VARIABLE",
		Short:   "Run the best plan in the model's folder, reusing finished work",
		Example: "  oriel plan run --cm study.cm -o report.html -j 8 -D PARTITION=debug",
		Args:    cobra.NoArgs,
	}
	flags := addPlanFlags(cmd)
	options := run.Options{Queue: slurmQueue{}, Notify: func(remark string) { logf("%s", remark) }, Progress: logAttempt}
	cmd.Flags().IntVarP(&options.Cores, "cores", "j", 0, "local and mpi operations may use `N` cores at once (default: all)")
	cmd.Flags().IntVar(&options.Jobs, "queued", run.DefaultJobs, "at most `N` Slurm jobs in the queue at once")
	cmd.Flags().StringVar(&options.Launcher, "launcher", os.Getenv("ORIEL_MPIRUN"), "the `COMMAND` that starts exec=mpi operations (default: $ORIEL_MPIRUN, mpirun or mpiexec)")
	cmd.Flags().StringVar(&options.SSH, "ssh", os.Getenv("ORIEL_SSH"), "the `COMMAND` for exec=ssh operations (default: $ORIEL_SSH or ssh)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return runPlan(cmd.Context(), flags, options) }
	return cmd
}

func runPlan(ctx context.Context, flags *planFlags, options run.Options) error {
	if options.Cores < 0 || options.Jobs < 1 {
		return fault.Inputf("--cores and --queued must be 1 or more")
	}
	problem, err := flags.problem()
	if err != nil {
		return err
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
		logf("[%d/%d] %s failed: %s; looking for another way", done, total, name, a.Failure)
	default:
		logf("[%d/%d] %s %s after %.2f s", done, total, name, a.State, a.Elapsed.Seconds())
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
		result.Operations = append(result.Operations, attempt{describeOperation(a.Operation), a.State, a.Where, a.Elapsed.Seconds(), a.Log, a.Failure})
	}
	return printResult(result, func(out *printer) {
		goals := strings.Join(problem.Goals, ", ")
		if len(attempts) == 0 {
			out.Printf("Nothing to do for %s.\n", goals)
			return
		}
		printAttemptTable(out, problem.Model.Folder, attempts)
		if failure == nil {
			out.Printf("Made %s in %.2f s, in %s.\n", goals, elapsed.Seconds(), problem.Model.Folder)
		}
	})
}

//nolint:errcheck // the printer keeps the first write error, and printResult reports it
func printAttemptTable(out *printer, folder string, attempts []run.Attempt) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "OUTPUTS\tSTATE\tEXEC\tWHERE\tSECONDS\tLOG")
	for _, a := range attempts {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.2f\t%s\n", a.Operation.Name(), a.State, a.Operation.Exec, a.Where,
			a.Elapsed.Seconds(), strings.TrimPrefix(a.Log, folder+"/"))
	}
	table.Flush()
}

// slurmQueue is the executor of exec=slurm.
type slurmQueue struct{}

func (slurmQueue) Run(ctx context.Context, job run.Job) (where string, err error) {
	command := slurm.Command{Shell: job.Script, Name: job.Name, Dir: job.Folder, Cores: job.Cores, Output: job.Log}
	for _, option := range [][2]string{
		{"partition", job.Partition}, {"account", job.Account}, {"time", job.Limit},
		{"nodes", unlessZero(job.Nodes)}, {"gpus-per-node", unlessZero(job.GPUs)},
	} {
		if option[1] != "" {
			command.Options = append(command.Options, "--"+option[0]+"="+option[1])
		}
	}
	command.Changed = func(status slurm.Status) {
		where = strings.TrimSuffix("job "+status.ID+" on "+status.Nodes, " on ")
	}
	err = command.Run(ctx)
	return where, err
}

func (slurmQueue) Cancel(ctx context.Context, name string) error { return slurm.CancelNamed(ctx, name) }

func unlessZero(count int) string {
	if count == 0 {
		return ""
	}
	return strconv.Itoa(count)
}
