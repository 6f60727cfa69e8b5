package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/jobs"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run JOB.toml",
		Short: "Make the pictures, tables and extracts that a job file describes",
		Long: `Run a job file, alone or under mpirun or srun.

A run that was cut short resumes: the frames, rows and extracts that it finished
are kept, unless the job file or the data has changed since.`,
		Example: `  oriel run job.toml
  mpirun --bind-to none -np 5 oriel run job.toml --json
  srun oriel run job.toml --part $SLURM_ARRAY_TASK_ID/8`,
		Args:              arguments("JOB.toml"),
		ValidArgsFunction: filesEndingIn("toml"),
	}
	options := addJobFlags(cmd)
	var part jobs.Part
	var report string
	original := addAsFlag(cmd)
	cmd.Flags().Var(&part, "part", "render share I of N of the frames, counting from 0; I/N/FRAMES also pins their number")
	cmd.Flags().StringVar(&report, "report", "", "at the end, write done, stopped or failed and the number of new frames to `FILE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		result := new(jobs.Result)
		defer func() { writeReport(report, result.Stored, err) }()
		job, err := jobs.LoadAs(args[0], cmp.Or(*original, args[0]))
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
