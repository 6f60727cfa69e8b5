package device

import (
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Map is a [shade.Map] that a device keeps beyond the task that made it, until it is freed.
type Map struct {
	view   kernels.View
	onHost *promise.Stash
	onGPU  promise.Mirror // if onHost is nil
}

// Free frees the depths.
func (m *Map) Free() {
	if m.onHost != nil {
		m.onHost.Free()
	} else {
		m.onGPU.Close()
	}
}

// Lighting is a [shade.Scene] whose maps are a device's. Either may be nil.
type Lighting struct {
	View                  kernels.View
	Surroundings, Shadows *Map
	Lit                   [256]bool
}

func (c cpu) KeepMap(view *kernels.View, shadows bool, opaque Stack) (*Map, error) {
	depths, err := c.depthsOf(opaque).read(c.ctx, view.Rect())
	if err != nil {
		return nil, err
	}
	if shadows {
		shade.PrepareShadows(view, depths.Z)
	} else {
		shade.PrepareSurroundings(view, depths.Z)
	}
	stash, err := promise.NewStash(c.ctx, slicex.View[byte](depths.Z))
	return &Map{view: *view, onHost: stash}, err
}

func (c cpu) Shade(l *Lighting, r kernels.Rect, opaque, strip Stack) (_ Picture, err error) {
	dark, scene := kernels.Image{Rect: r}, shade.Scene{View: l.View, Lit: l.Lit}
	if dark.Pix, err = array[kernels.Pixel](c.ctx, r.Area()); err != nil || r.Empty() {
		return Picture{}, err
	}
	for to, m := range map[*shade.Map]*Map{&scene.Surroundings: l.Surroundings, &scene.Shadows: l.Shadows} {
		if m == nil {
			continue
		}
		depths, giveBack, err := m.onHost.Borrow()
		if err != nil {
			return Picture{}, err
		}
		defer giveBack()
		*to = shade.Map{View: m.view, Z: slicex.View[float32](depths)}
	}
	if err := c.ctx.Scoped(func(ctx *promise.Context) error { return c.in(ctx).darken(&scene, opaque, dark) }); err != nil {
		return Picture{}, err
	}
	for _, image := range strip.images() {
		rows := image.Rows(r.Y0, r.Y1)
		for _, run := range rows.Runs {
			colors := rows.Color[run.At-rows.Runs[0].At:][:run.X1-run.X0]
			scene.SpareUnlit(dark.Row(int(run.Y), int(run.X0), int(run.X1)), colors)
		}
	}
	return c.Take(r, composite.Planes{Blended: dark.Pix})
}

func (c cpu) darken(scene *shade.Scene, opaque Stack, dark kernels.Image) error {
	depths, err := c.depthsOf(opaque).read(c.ctx, dark.Rect.WithRows(shade.Margin(&scene.View)).Intersect(scene.View.Rect()))
	if err != nil {
		return err
	}
	work, err := array[float32](c.ctx, shade.WorkSize(&scene.View, dark.Rect.Height(), c.ctx.Threads()))
	if err != nil {
		return err
	}
	return scene.Darken(c.ctx, c.backend, c.ctx.Threads(), depths, work, dark)
}

func (g onGPU) KeepMap(view *kernels.View, shadows bool, opaque Stack) (*Map, error) {
	tiles, _, err := g.load(opaque)
	if err != nil {
		return nil, err
	}
	pass, err := g.card.Map(view, shadows, tiles)
	if err != nil {
		return nil, err
	}
	t, err := g.paint(view.Rect(), gpu.Depths, pass)
	if err != nil {
		return nil, err
	}
	return &Map{view: *view, onGPU: t.Pixels.Keep()}, nil
}

func (g onGPU) loadMap(m *Map) (views shade.Map, address uint64, err error) {
	if m != nil {
		views.View = m.view
		address, err = m.onGPU.Load(g.ctx)
	}
	return views, address, tooLarge(err)
}

func (g onGPU) Shade(l *Lighting, r kernels.Rect, opaque, strip Stack) (_ Picture, err error) {
	s := gpu.Shading{Scene: &shade.Scene{View: l.View, Lit: l.Lit}}
	var drawn kernels.Rect
	if s.Strip, drawn, err = g.load(strip); err != nil || drawn.Intersect(r).Empty() {
		return Picture{}, err
	}
	r.Y0, r.Y1 = max(r.Y0, drawn.Y0), min(r.Y1, drawn.Y1)
	if s.Opaque, _, err = g.load(opaque); err != nil {
		return Picture{}, err
	}
	if s.Surroundings, s.SurroundingsAt, err = g.loadMap(l.Surroundings); err != nil {
		return Picture{}, err
	}
	if s.Shadows, s.ShadowsAt, err = g.loadMap(l.Shadows); err != nil {
		return Picture{}, err
	}
	pass, err := g.card.Darken(passing{g.ctx}, &s, r)
	if err != nil {
		return Picture{}, tooLarge(err)
	}
	t, err := g.paint(r, gpu.Blended, pass)
	return Picture{Tile: t}, err
}
