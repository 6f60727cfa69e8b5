package main

import (
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/bench"
	"github.com/oriel-hpc/oriel/render/encode"
)

func init() { benchCommand.AddCommand(newBenchRenderCommand()) }

func newBenchRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "render volume|iso|spheres FILE",
		Short:   "Time whole frames of the scenes that OSPRay is measured on",
		Example: "  oriel bench render volume dense_256x256x256_float32.raw --size 1024 --threads 2",
		Args:    cobra.ExactArgs(2),
	}
	var (
		b      bench.Render
		output string
	)
	flags, runtimeFlags := cmd.Flags(), addRuntimeFlags(cmd)
	flags.IntVar(&b.Size, "size", 1024, "the picture is `N` by N pixels")
	flags.IntVar(&b.Frames, "frames", 10, "take the median of `N` frames, after a warm-up")
	flags.StringVar(&b.Backend, "backend", "auto", "the kernels to use, by `NAME`: auto, cuda, avx512, avx2 or go")
	flags.StringVar(&b.Reference, "reference", "", "give the PSNR against this binary PPM `FILE`")
	flags.StringVarP(&output, "output", "o", "", "save the picture in this `FILE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b.Scene, b.Path = args[0], args[1]
		result, err := measure(cmd, runtimeFlags, b.Check, b.Run)
		if err == nil && output != "" {
			err = encode.WriteStill(output, result.Picture)
		}
		if err != nil {
			return err
		}
		return printResult(result, func(out *printer) {
			out.Printf("%s, %d ranks: %.2f ms a frame; set-up %.1f ms from memory, %.1f ms from the file\n",
				result.Backend, result.Ranks, result.FrameMS, result.SetupMS, result.FileSetupMS)
			if b.Reference != "" {
				out.Printf("PSNR %.1f dB\n", result.PSNR)
			}
		})
	}
	return cmd
}
