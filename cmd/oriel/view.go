package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/viewer"
	"github.com/oriel-hpc/oriel/viewer/field"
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
	config := field.Config{Name: stem(title), Settings: job.Settings(), Tables: job.Tables}
	config.Figure, config.Format = job.Figure(), strings.ToLower(filepath.Ext(job.Image.Path))
	config.FramesPerStep, config.FPS = setting.Or(job.Image.Frames, 0), job.Image.Rate()
	live, err := checkData(job, &config)
	if err != nil {
		return err
	}
	if config.Folder, err = os.Getwd(); err != nil {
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
	server, err := viewer.Listen(*f.listen)
	if err != nil {
		return err
	}
	defer server.Close()

	f.fallBackOn(job)
	if config.Runtime, err = f.start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.Runtime.Close()) }()
	if config.Renderer, err = render.New(config.Runtime, cmp.Or(f.backend, job.Run.Backend)); err != nil {
		return err
	}
	if live != nil {
		run, failure := live.Attach(ctx, config.Runtime, config.Renderer, jobs.Options{Note: note})
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, run.Close()) }()
		config.Simulation, config.Jobs = run.Simulation(), run
	}
	data := field.New(config)
	defer data.Close()
	return serve(ctx, server, title, append([]viewer.Panel{data.Panel()}, beside...)...)
}

// checkData finds what is wrong before ranks are started. It gives files to config, and returns a simulation's plan.
func checkData(job *jobs.Job, config *field.Config) (live *jobs.Plan, err error) {
	if job.IsLive() {
		return job.Plan(jobs.Part{})
	}
	timeline, err := job.Follow()
	if err != nil {
		return nil, err
	}
	for _, text := range timeline.Notes() {
		note(text)
	}
	config.Series, config.Jobs, config.Contents, config.Figure = timeline, timeline, timeline.Contents(), timeline.Figure()
	config.Choose = func(items []dataset.Item) (field.Choice, error) {
		other, err := timeline.Showing(items)
		if err != nil {
			return field.Choice{}, err
		}
		return field.Choice{Series: other, Jobs: other, Settings: other.Settings()}, nil
	}
	return nil, nil
}

// stem makes a name for saved files of a file's name or of a glob.
func stem(name string) string {
	name = strings.TrimSuffix(name, ".gz")
	name = strings.TrimSuffix(name, filepath.Ext(name))
	if glob := strings.IndexAny(name, "*?[%"); glob >= 0 {
		name = name[:glob]
	}
	return cmp.Or(strings.TrimRight(name, "._-"), "data")
}

var digits = regexp.MustCompile(`\d+`)

// patternOf names the files of a series as a glob would, where the shell has expanded one.
func patternOf(files []string) string {
	if len(files) == 1 {
		return files[0]
	}
	return digits.ReplaceAllString(files[0], "*")
}
