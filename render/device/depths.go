package device

import (
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// depthReader writes the depth of every pixel of dst.Rect, for the CPU's kernels. A nil one stands for no opaque picture.
type depthReader func(ctx *promise.Context, dst kernels.Depths) error

func (c cpu) depthsOf(opaque Stack) depthReader {
	if len(opaque) == 0 {
		return nil
	}
	return func(_ *promise.Context, dst kernels.Depths) error {
		opaque.images().Depths(dst)
		return nil
	}
}

func (g onGPU) depthsOf(opaque Stack) depthReader {
	if len(opaque) == 0 {
		return nil
	}
	return func(ctx *promise.Context, dst kernels.Depths) error {
		return g.in(ctx).download(slicex.View[byte](dst.Z), dst.Rect, gpu.Depths, opaque)
	}
}

// read returns the depths of the pixels r, in memory that lasts as long as ctx.
func (from depthReader) read(ctx *promise.Context, r kernels.Rect) (depths kernels.Depths, err error) {
	if from == nil {
		return depths, nil
	}
	if depths.Z, err = array[float32](ctx, r.Area()); err != nil {
		return depths, err
	}
	depths.Rect = r
	return depths, from(ctx, depths)
}
