package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/mpi"
	"github.com/oriel-hpc/oriel/slurm"
)

func newSubmitCommand() *cobra.Command {
	var wait, dryRun, view bool
	cmd := &cobra.Command{
		Use:   "submit JOB.toml",
		Short: "Check a job, write its sbatch script, and submit it",
		Long: `Check a job, write an sbatch script from its [slurm] table, and submit it.

The script holds a copy of the job file, so later edits change nothing. Near the time
limit the job stops cleanly, goes back into the queue, and resumes.`,
		Example: `  oriel submit job.toml --wait
  oriel submit job.toml --dry-run > job.sbatch
  oriel submit job.toml --view    # then: oriel attach JOBID`,
		Args:              arguments("JOB.toml"),
		ValidArgsFunction: filesEndingIn("toml"),
		RunE: func(cmd *cobra.Command, args []string) error {
			submission, err := loadSubmission(args[0], view)
			if err != nil {
				return err
			}
			script, err := submission.Script(cmd.Context())
			if err != nil {
				return err
			}
			if dryRun {
				return printResult(map[string]string{"script": script.String()}, func(out *printer) { out.Printf("%s", script) })
			}
			if err := submission.Prepare(); err != nil {
				return err
			}
			return submitScript(cmd.Context(), script, wait, view)
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "follow the job's state and log, and exit with its status")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the script, and submit nothing")
	cmd.Flags().BoolVar(&view, "view", false, "serve the viewer, in place of writing the frames")
	return cmd
}

func loadSubmission(path string, view bool) (slurm.Submission, error) {
	job, err := jobs.LoadIn(path, slurm.JobVariables)
	if err != nil {
		return slurm.Submission{}, err
	}
	program, err := os.Executable()
	if err != nil {
		return slurm.Submission{}, err
	}
	return slurm.NewSubmission(job, slurm.Program{Path: program, MPI: mpi.Library()}, view)
}

func submitScript(ctx context.Context, script *slurm.Script, wait, view bool) error {
	id, err := script.Submit(ctx, note)
	if err != nil {
		return err
	}
	if view {
		logf("'oriel attach %s --wait' prints the way to the viewer", id)
	}
	if wait {
		return followJob(ctx, id)
	}
	// Slurm accepts some jobs that can never start, and says so only when asked.
	if tasks, err := slurm.Query(ctx, id); err == nil {
		job := slurm.Overall(tasks)
		logf("job %s: %s", id, job.Describe())
		logf("its log is %s, which 'oriel status %s --wait' follows", job.Log, id)
	}
	return printResult(map[string]string{"job_id": id}, func(out *printer) { out.Printf("submitted job %s\n", id) })
}
