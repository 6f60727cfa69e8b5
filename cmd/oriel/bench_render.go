package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/bench"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render/encode"
)

func newBenchRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "render SCENE FILE",
		Short:   "Time whole frames of the scenes that OSPRay is measured on",
		Long:    "Time whole frames of the scenes that OSPRay is measured on.\n\nSCENE is one of " + strings.Join(bench.RenderScenes(), ", ") + ".",
		Example: "  oriel bench render volume dense_256x256x256_float32.raw --size 1024x1024 --threads 2",
		Args:    arguments("the scene", "FILE"),
	}
	b := bench.Render{Size: 1024, Frames: 10, Backend: "auto"}
	height := b.Size
	var output string
	flags, runtimeFlags := cmd.Flags(), addBenchFlags(cmd)
	addSizeFlag(cmd, &b.Size, &height)
	addMedianFlag(cmd, &b.Frames)
	addBackendFlag(cmd, &b.Backend)
	flags.StringVar(&b.Reference, "reference", "", "give the PSNR against this binary PPM `FILE`")
	flags.StringVarP(&output, "output", "o", "", "save the picture in this `FILE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if height != b.Size {
			return fault.Inputf("--size is %dx%d; these scenes are square", b.Size, height)
		}
		b.Scene, b.Path = args[0], args[1]
		result, err := measure(cmd, runtimeFlags, b.Check, b.Run)
		if err == nil && output != "" {
			err = encode.WriteStill(output, result.Picture)
		}
		if err != nil {
			return err
		}
		return printResult(result, func(out *printer) {
			out.Printf("%s, %s: %s a frame; set-up %s from memory, %s from the file\n", result.Backend, counted(result.Ranks, "rank"),
				milliseconds(result.FrameMS), milliseconds(result.SetupMS), milliseconds(result.FileSetupMS))
			if b.Reference != "" {
				out.Printf("PSNR %.1f dB\n", result.PSNR)
			}
		})
	}
	return cmd
}
