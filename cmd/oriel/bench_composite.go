package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/bench"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func init() { benchCommand.AddCommand(newBenchCompositeCommand()) }

func newBenchCompositeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "composite",
		Short:   "Time compositing on the images that IceT is measured on",
		Example: "  mpirun --bind-to none -np 4 oriel bench composite --mode blend --size 1920x1080 --cover 0.25",
		Args:    cobra.NoArgs,
	}
	var (
		b    bench.Composite
		size string
	)
	flags, runtimeFlags := cmd.Flags(), addRuntimeFlags(cmd)
	flags.StringVar(&b.Mode, "mode", "blend", "the `MODE`: z for depth, or blend")
	flags.StringVar(&size, "size", "1920x1080", "the picture's size, as `WxH`")
	flags.Float64Var(&b.Cover, "cover", 1, "the `SHARE` of the picture that each rank has, from 0 to 1")
	flags.IntVar(&b.Frames, "frames", 20, "take the median of `N` frames, after a warm-up")
	flags.StringVar(&b.Backend, "backend", "auto", "the kernels to use, by `NAME`: auto, cuda, avx512, avx2 or go")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if b.Width, b.Height, err = parseSize(size); err != nil {
			return err
		}
		result, err := measure(cmd, runtimeFlags, b.Check, b.Run)
		if err != nil {
			return err
		}
		return printResult(result, func(out *printer) {
			out.Printf("%s, %d ranks: %.3f ms a frame\n", result.Backend, result.Ranks, result.FrameMS)
		})
	}
	return cmd
}

func parseSize(text string) (width, height int, err error) {
	if _, err := fmt.Sscanf(text+"\n", "%dx%d\n", &width, &height); err != nil {
		return 0, 0, fault.Inputf("--size is %q; write it like 1920x1080", text)
	}
	return width, height, nil
}

// measure runs a benchmark with rank 0 taking tasks, as it does in the peers.
func measure[R any](cmd *cobra.Command, f *runtimeFlags, check func() error, run func(context.Context, *promise.Runtime) (R, error)) (result R, err error) {
	if err := check(); err != nil {
		return result, err
	}
	f.shareRoot = true
	rt, err := f.start()
	if err != nil {
		return result, err
	}
	result, err = run(cmd.Context(), rt)
	return result, errors.Join(err, rt.Close())
}
