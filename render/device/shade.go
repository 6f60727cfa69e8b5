package device

import (
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Occlusion and shadows have no CUDA kernels, so a GPU's host works them out.

func (c cpu) Shade(scene *shade.Scene, r kernels.Rect, opaque Stack) (Picture, error) {
	return c.shade(c, scene, r, c.depthsOf(opaque))
}

func (g onGPU) Shade(scene *shade.Scene, r kernels.Rect, opaque Stack) (Picture, error) {
	return g.host.shade(g, scene, r, g.depthsOf(opaque))
}

func (c cpu) shade(d Device, scene *shade.Scene, r kernels.Rect, opaque depthReader) (_ Picture, err error) {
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
		return scene.Darken(ctx, c.backend, ctx.Threads(), depths, work, dark)
	})
	if err != nil {
		return Picture{}, err
	}
	return d.Take(r, composite.Planes{Blended: dark.Pix})
}
