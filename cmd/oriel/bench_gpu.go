package main

import (
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/bench"
)

func newBenchGPUCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gpu",
		Short:   "Time whole frames on the GPU beside the CPU, and compare the pictures",
		Example: "  oriel bench gpu --ranks 4",
		Args:    arguments(),
	}
	b := bench.GPU{Width: 1920, Height: 1080, Frames: 10}
	flags, runtimeFlags := cmd.Flags(), addBenchFlags(cmd)
	flags.StringSliceVar(&b.Scenes, "scenes", bench.GPUScenes(), "time only these `NAMES`")
	flags.IntVar(&b.Points, "points", 512, "the volume has `N` points along each axis")
	flags.IntVar(&b.Particles, "particles", 1_000_000, "`N` spheres")
	flags.IntVar(&b.Steps, "steps", 8, "the series, a job from files to PNGs, has `N` such volumes")
	flags.StringVar(&b.Scratch, "scratch", ".", "write its files in `FOLDER`, which all ranks see")
	addSizeFlag(cmd, &b.Width, &b.Height)
	addMedianFlag(cmd, &b.Frames)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := measure(cmd, runtimeFlags, b.Check, b.Run)
		if err != nil {
			return err
		}
		return printResult(result, func(out *printer) {
			out.Printf("| ranks | scene | cuda, ms | %s, ms | ratio |\n|---|---|---|---|---|\n", result.CPU)
			for _, s := range result.Scenes {
				out.Printf("| %d | %s | %.2f | %.2f | %.3g |\n", result.Ranks, s.Name, s.GPUMS, s.CPUMS, s.CPUMS/s.GPUMS)
			}
		})
	}
	return cmd
}
