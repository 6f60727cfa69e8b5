package main

import (
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/bench"
)

func init() { benchCommand.AddCommand(newBenchGPUCommand()) }

func newBenchGPUCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gpu",
		Short:   "Time whole frames on the GPU beside the CPU, and compare the pictures",
		Example: "  oriel bench gpu --ranks 4",
		Args:    cobra.NoArgs,
	}
	var (
		b    bench.GPU
		size string
	)
	flags, runtimeFlags := cmd.Flags(), addRuntimeFlags(cmd)
	flags.IntVar(&b.Points, "points", 512, "the volume has `N` points along each axis")
	flags.IntVar(&b.Particles, "particles", 1_000_000, "`N` spheres")
	flags.StringVar(&size, "size", "1920x1080", "the picture's size, as `WxH`")
	flags.IntVar(&b.Frames, "frames", 10, "take the median of `N` frames, after a warm-up")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if b.Width, b.Height, err = parseSize(size); err != nil {
			return err
		}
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
