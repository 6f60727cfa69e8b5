package device

import (
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Occlusion and shadows have no CUDA kernels, so a GPU's host works them out.

func (c cpu) Shade(scene *shade.Scene, r kernels.Rect, opaque, strip Stack) (Picture, error) {
	return c.shade(c, scene, r, c.depthsOf(opaque), func(_ *promise.Context, dark kernels.Image) error {
		for _, image := range strip.images() {
			rows := image.Rows(r.Y0, r.Y1)
			for _, run := range rows.Runs {
				colors := rows.Color[run.At-rows.Runs[0].At:][:run.X1-run.X0]
				scene.SpareUnlit(dark.Row(int(run.Y), int(run.X0), int(run.X1)), colors)
			}
		}
		return nil
	})
}

func (g onGPU) Shade(scene *shade.Scene, r kernels.Rect, opaque, strip Stack) (Picture, error) {
	return g.host.shade(g, scene, r, g.depthsOf(opaque), func(ctx *promise.Context, dark kernels.Image) error {
		const words, colorWord = 3, 1 // of a hit
		hits, err := array[uint32](ctx, words*r.Area())
		if err != nil {
			return err
		}
		if err := g.in(ctx).download(slicex.View[byte](hits), r, gpu.Hits, strip); err != nil {
			return err
		}
		for i := range dark.Pix {
			hits[i] = hits[words*i+colorWord]
		}
		scene.SpareUnlit(dark.Pix, hits[:r.Area()])
		return nil
	})
}

func (c cpu) shade(d Device, scene *shade.Scene, r kernels.Rect, opaque depthReader, spareUnlit func(*promise.Context, kernels.Image) error) (_ Picture, err error) {
	dark := kernels.Image{Rect: r}
	if dark.Pix, err = array[kernels.Pixel](c.ctx, r.Area()); err != nil || r.Empty() {
		return Picture{}, err
	}
	err = c.ctx.Scoped(func(ctx *promise.Context) error {
		depths, err := opaque.read(ctx, r.WithRows(shade.Margin(&scene.View)).Intersect(scene.View.Rect()))
		if err != nil {
			return err
		}
		work, err := array[float32](ctx, shade.WorkSize(&scene.View, r.Height(), ctx.Threads()))
		if err != nil {
			return err
		}
		if err := scene.Darken(ctx, c.backend, ctx.Threads(), depths, work, dark); err != nil {
			return err
		}
		return spareUnlit(ctx, dark)
	})
	if err != nil {
		return Picture{}, err
	}
	return d.Take(r, composite.Planes{Blended: dark.Pix})
}
