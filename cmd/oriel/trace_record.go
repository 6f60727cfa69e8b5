package main

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/mpi"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/record"
	"github.com/oriel-hpc/oriel/trace/tracefile"
)

func newTraceRecordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record -o OUT -- COMMAND...",
		Short: "Record an unmodified MPI program",
		Long: `Record an unmodified MPI program, in C, C++, Fortran or Python, on Open MPI or MPICH.

COMMAND starts with the launcher. Its exit status becomes oriel's. All hosts must see OUT.
Each call is recorded with its call site, which has a file and a line if the program was built with -g.`,
		Example: `  oriel trace record -o run.trace -- mpirun -np 16 ./app input.dat
  oriel trace record -o run.otf2 -- srun ./app`,
		Args: arguments("COMMAND..."),
	}
	cmd.Flags().SetInterspersed(false)
	out := addRequiredOutputFlag(cmd, "the `PATH` to write: a folder such as run.trace, or .otf2 or .json, made when the program ends")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return recordTrace(cmd.Context(), *out, args) }
	return cmd
}

func recordTrace(ctx context.Context, out string, command []string) error {
	if launch, launched := mpi.DetectLaunch(os.Getenv); launched && launch.Size > 1 {
		return fault.Inputf("the launcher goes after --, as in 'oriel trace record -o OUT -- mpirun -np %d ./app'", launch.Size)
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		return fault.Inputf("%w; COMMAND starts with a launcher, such as mpirun or srun, which 'oriel doctor' looks for", err)
	}
	recorder, err := record.Find(ctx)
	if err != nil {
		return err
	}
	// A signal is for the program. What it recorded until then is still kept.
	path, summary, err := tracefile.Produce(context.WithoutCancel(ctx), out, func(dir string) error {
		return runRecorded(recorder, dir, command)
	})
	if errors.Is(err, trace.ErrNotStarted) {
		return errors.New("no rank was recorded: the program must call MPI_Init, be linked to MPI dynamically, and be given LD_PRELOAD by its launcher")
	}
	if path == "" {
		return err
	}
	logTraceProblems(path, summary.Problems)
	logf("recorded %s of %s in %s", counted(summary.Events, "call"), counted(summary.Ranks, "rank"), path)
	if err != nil {
		return err
	}
	return printResult(traceOutput{path, summary}, func(*printer) {}) // standard output is the program's
}

// runRecorded gives the command oriel's streams, and takes on its exit status.
func runRecorded(recorder record.Recorder, dir string, command []string) error {
	stdout := os.Stdout
	if jsonOutput {
		stdout = os.Stderr
	}
	stop := record.KeepSites(dir)
	status, err := recorder.Run(dir, command, stdout)
	if err := stop(); err != nil {
		logf("%v", err)
	}
	if status == 0 {
		return err
	}
	return exitError{status, err}
}
