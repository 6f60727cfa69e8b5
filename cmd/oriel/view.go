package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/server"
	"github.com/oriel-hpc/oriel/viewer"
	"github.com/oriel-hpc/oriel/viewer/tracepanel"
)

type viewFlags struct {
	*runtimeFlags
	listen, original *string
	backend, trace   string
}

func newViewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "view FILE...|JOB.toml",
		Short: "Explore data, or watch and steer a simulation, in a browser",
		Long: `Serve the interactive viewer until Ctrl-C, and print its link and the ssh line that reaches it.

The link holds a secret token. It is printed only to a terminal, or with --json;
otherwise it is left in a file that only you can read.`,
		Example: `  oriel view density.vti
  oriel view 'dump.*.lammpstrj' --field vx
  oriel view heat.oriel
  mpirun --bind-to none -np 5 oriel view job.toml`,
		Args: arguments("FILE..."),
	}
	f := &viewFlags{runtimeFlags: addRuntimeFlags(cmd), listen: addListenFlag(cmd), original: addAsFlag(cmd)}
	addBackendFlag(cmd, &f.backend)
	cmd.Flags().StringVar(&f.trace, "trace", "", "show the `TRACE` of MPI calls beside the data, even while it is being recorded")
	addKeyFlags(cmd, dataKeys, lookKeys)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		job, err := f.job(cmd, files)
		if err != nil {
			return err
		}
		return inFlagTerms(job, f.view(cmd.Context(), job, filepath.Base(cmp.Or(*f.original, patternOf(files)))))
	}
	return cmd
}

func (f *viewFlags) job(cmd *cobra.Command, files []string) (*jobs.Job, error) {
	if !isJobFile(files[0]) {
		return jobFromFlags(cmd, files, jobs.NameAfter(files[0], ".").Path)
	}
	if len(files) > 1 {
		return nil, fault.Inputf("give one job file, or data files; %s is a job file", files[0])
	}
	if given := givenKeys(cmd); len(given) > 0 {
		return nil, fault.Inputf("--%s is for data files; in a job file, set %s", given[0].name, given[0].key)
	}
	return jobs.LoadAs(files[0], cmp.Or(*f.original, files[0]))
}

func (f *viewFlags) view(ctx context.Context, job *jobs.Job, title string) (err error) {
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	view, err := server.NewView(job, title, folder, note)
	if err != nil {
		return err
	}
	var beside []viewer.Panel
	if f.trace != "" {
		panel, err := tracepanel.New(f.trace, true)
		if err != nil {
			return err
		}
		beside = append(beside, panel)
	}
	listening, err := viewer.Listen(*f.listen)
	if err != nil {
		return err
	}
	defer listening.Close()

	f.fallBackOn(job)
	rt, err := f.start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rt.Close()) }()
	backend := cmp.Or(f.backend, job.Run.Backend)
	renderer, err := render.New(rt, backend)
	if err != nil {
		return err
	}
	panel, stop, err := view.Start(ctx, rt, renderer)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()
	defer admitScripts(ctx, rt, job, backend)()
	return serve(ctx, listening, title, append([]viewer.Panel{panel}, beside...)...)
}

var digits = regexp.MustCompile(`\d+`)

// patternOf names the files of a series as a glob would, where the shell has expanded one.
func patternOf(files []string) string {
	if len(files) == 1 {
		return files[0]
	}
	return digits.ReplaceAllString(files[0], "*")
}
