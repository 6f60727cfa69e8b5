package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/jobs"
)

func newRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render FILE... [-o OUT.png]",
		Short: "Make a good picture of a data file, with no job file",
		Long: `Render a volume, a mesh or particles. Whatever no flag sets is chosen from the data.

A time series needs {frame} in the output's name, or .mp4 or .cdb at its end.
Into one still, a file of many time steps gives the one that --step names, or else its first;
or its last, if the first holds only the uniform values that a simulation started from.

An output such as .ply or .vtu gets the isosurface, the slice or the data itself, for other
programs, and .csv gets each field's least and greatest value, mean and integral.`,
		Example: `  oriel render density.vti -o density.png
  oriel render flow.vtu --field velocity.x --normal 0,0,1 --colormap coolwarm
  oriel render 'dump.*.lammpstrj' -o melt.mp4
  oriel render density.vti --value 100 -o shell.ply
  oriel render density.vti --save-job density.toml    # a job file, to edit and run`,
		Args: arguments("FILE..."),
	}
	options := addJobFlags(cmd)
	output := cmd.Flags().StringP("output", "o", "", "the `PATH` to write: .png, .jpg, .pdf, .svg, .mp4 or .cdb; or as data, .csv, "+
		strings.Join(export.Extensions(), ", ")+" (default: FILE's name with .png)")
	step := cmd.Flags().Int("step", 0, "show only time step `N`, counting from 0, or from the end if negative")
	addKeyFlags(cmd, dataKeys, lookKeys, fileKeys)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		picture := jobs.DefaultPicture{Path: *output}
		if *output == "" {
			picture = jobs.NameAfter(files[0], dir)
		}
		job, err := jobFromFlags(cmd, files, picture.Path)
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("step") {
			step = nil
		}
		if err := renderFiles(cmd.Context(), options, job, step, *output != ""); err != nil {
			return inFlagTerms(job, err)
		}
		if picture.Taken != "" {
			logf("%s is another file's picture, so this one is %s", filepath.Base(picture.Taken), filepath.Base(picture.Path))
		}
		return picture.Remember()
	}
	return cmd
}

// renderFiles shows one time step, or with a nil step all that the output can hold.
func renderFiles(ctx context.Context, options *jobFlags, job *jobs.Job, step *int, namesOutput bool) error {
	if err := options.prepare(job); err != nil {
		return err
	}
	plan, err := job.PlanToShow(step, namesOutput)
	if err == nil {
		_, err = options.run(ctx, job, plan)
	}
	return err
}
