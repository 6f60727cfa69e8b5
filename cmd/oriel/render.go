package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render/colormap"
)

func init() { rootCommand.AddCommand(newRenderCommand()) }

// renderFlags are short for keys of the job file.
var renderFlags = []struct{ name, key, usage string }{
	{"field", "data.field", "the array or expression to show, as a `NAME` such as density or velocity.x"},
	{"kind", "layer.kind", "the `LAYER`: volume, isosurface, slice, surface or particles"},
	{"value", "layer.value", "show the isosurface at this `VALUE`"},
	{"normal", "layer.normal", "show the slice with this normal, `X,Y,Z`"},
	{"radius", "layer.radius", "the particles' radius, a `LENGTH`"},
	{"colormap", "layer.colormap", "a colour `MAP`, such as viridis or magma_r, or a ParaView .json preset"},
	{"range", "layer.range", "the values at the colour map's ends, `MIN,MAX`"},
	{"opacity", "layer.opacity", "make a volume denser or thinner by this `FACTOR`"},
	{"from", "camera.from", "look from this direction, `X,Y,Z`"},
	{"zoom", "camera.zoom", "magnify by this `FACTOR`"},
	{"size", "image.size", "the picture's size, `WxH` (default 1024x1024)"},
	{"background", "image.background", "the background, `R,G,B` from 0 to 1"},
	{"title", "image.title", "a `TEXT` for the top of the picture"},
	{"frames", "image.frames", "`N` frames per time step"},
	{"orbit", "image.orbit", "`DEGREES` that the camera turns from one frame to the next"},
	{"dims", "data.dims", "a raw file's size, `XxYxZ`"},
	{"type", "data.type", "a raw file's `TYPE`, such as float32"},
	{"log", "layer.log", "use a logarithmic colour scale"},
	{"orthographic", "camera.orthographic", "use parallel rays"},
	{"transparent", "image.transparent", "leave the background transparent"},
	{"annotate", "image.annotate", "draw the colour bar, axes and time; --annotate=false for none"},
}

func newRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render FILE... [-o OUT.png]",
		Short: "Make a good picture of a data file, with no job file",
		Long: `Render a volume, a mesh or particles. Whatever no flag sets is chosen from the data.

A time series needs {frame} in the output's name, or .mp4 or .cdb at its end.
Into one still, a file of many time steps gives its first, or the one that --step names.`,
		Example: `  oriel render density.vti -o density.png
  oriel render flow.vtu --field velocity.x --normal 0,0,1 --colormap coolwarm
  oriel render 'dump.*.lammpstrj' -o melt.mp4
  oriel render density.vti --save-job job.toml    # then edit it, and: oriel run job.toml`,
		Args: cobra.MinimumNArgs(1),
	}
	options := addJobFlags(cmd)
	output := cmd.Flags().StringP("output", "o", "", "the `PATH` to write: .png, .jpg, .mp4 or .cdb (default: FILE's name with .png)")
	step := cmd.Flags().Int("step", 0, "show only time step `N`, counting from 0, or from the end if negative")
	addKeyFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		job, err := jobFromFlags(cmd, files, *output)
		if err != nil {
			return err
		}
		_, missing := os.Stat(files[0])
		oneOfMany := len(files) == 1 && missing == nil && !job.IsLive() && !jobs.HoldsManyFrames(job.Image.Path)
		if oneOfMany || cmd.Flags().Changed("step") {
			job.Data.First, job.Data.Last = *step, step
		}
		plan, err := options.plan(job, jobs.Part{})
		if err != nil {
			return err
		}
		if oneOfMany && !cmd.Flags().Changed("step") && plan.DataSteps() > 1 {
			logf("showing the first of %d time steps; --step picks another, and -o NAME.mp4 or NAME-{frame}.png shows all", plan.DataSteps())
		}
		plan.Showcase()
		_, err = options.run(cmd.Context(), job, plan)
		return err
	}
	return cmd
}

// addKeyFlags adds the renderFlags, but for those named.
func addKeyFlags(cmd *cobra.Command, except ...string) {
	for _, flag := range renderFlags {
		switch {
		case slices.Contains(except, flag.name):
		case strings.Contains(flag.usage, "`"):
			cmd.Flags().String(flag.name, "", flag.usage)
		default:
			cmd.Flags().Bool(flag.name, false, flag.usage)
		}
	}
	_ = cmd.RegisterFlagCompletionFunc("colormap", cobra.FixedCompletions(colormap.Names(), cobra.ShellCompDirectiveDefault)) // the flag exists
}

func jobFromFlags(cmd *cobra.Command, files []string, output string) (*jobs.Job, error) {
	if strings.EqualFold(filepath.Ext(files[0]), ".toml") {
		return nil, fault.Inputf("%s is a job file; use 'oriel run %[1]s'", files[0])
	}
	name := strings.TrimSuffix(filepath.Base(files[0]), ".gz")
	job := &jobs.Job{Data: jobs.Data{Path: files}}
	job.Image.Path = cmp.Or(output, strings.TrimSuffix(name, filepath.Ext(name))+".png")
	for _, flag := range renderFlags {
		if given := cmd.Flags().Lookup(flag.name); given != nil && given.Changed {
			if err := job.Set(flag.key, given.Value.String()); err != nil {
				return nil, fault.Inputf("--%s: %w", flag.name, err)
			}
		}
	}
	dir, err := os.Getwd()
	job.Anchor(dir)
	return job, err
}
