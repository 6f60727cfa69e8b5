package device

import (
	"errors"
	"sync"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// card is a GPU that has passed its start-up check. The ranks of one process may share it.
type card struct {
	*gpu.Kernels
	available func() (int64, error) // before oriel took any
}

var cards sync.Map // by cuda.Device, of func() (*card, error)

// cardOf returns the executor's GPU, or says why it has none that works.
func cardOf(ctx *promise.Context) (*card, error) {
	d, err := cuda.ForRank(ctx.NodeRank())
	if err != nil {
		return nil, err
	}
	open, _ := cards.LoadOrStore(d, sync.OnceValues(func() (*card, error) {
		k, err := gpu.Load(d)
		if err != nil {
			return nil, err
		}
		return &card{k, sync.OnceValues(k.Context.Available)}, nil
	}))
	return open.(func() (*card, error))()
}

// onGPU is a [Device] whose pictures are tiles in a GPU's memory. Its host draws what has no kernel or does not fit.
type onGPU struct {
	card *card
	ctx  *promise.Context
	host cpu
}

func openGPU(host cpu) (Device, error) {
	c, err := cardOf(host.ctx)
	return onGPU{c, host.ctx, host}, err
}

func (g onGPU) in(ctx *promise.Context) onGPU { return onGPU{g.card, ctx, g.host.in(ctx)} }

func full(err error) bool {
	return errors.Is(err, promise.ErrDeviceFull) || errors.Is(err, cuda.ErrOutOfMemory)
}

// needsHost reports whether an error means only that a layer has no kernel, or does not fit on the GPU.
func needsHost(err error) bool { return errors.Is(err, errors.ErrUnsupported) || full(err) }

func (g onGPU) Draw(view *kernels.View, r kernels.Rect, patches []data.Load[*Surface]) (Picture, error) {
	var all *Tile
	err := data.Stream(g.ctx, patches, func(ctx *promise.Context, batch []*Surface, last bool) (err error) {
		cover := surface.Cover(view, Layers(batch)).Intersect(r)
		if all != nil || cover.Empty() {
			return g.in(ctx).add(all, cover, gpu.Hits, func(t *Tile) error { return g.in(ctx).drawBatch(t, view, batch) })
		}
		if !last {
			cover = r
		}
		if all, err = g.newTile(cover, gpu.Hits); err != nil {
			return err
		}
		return g.in(ctx).drawBatch(all, view, batch)
	})
	return Picture{Tile: all}, err
}

// add draws a tile of r, and merges it into all, in front of what is there.
func (g onGPU) add(all *Tile, r kernels.Rect, format gpu.Format, draw func(*Tile) error) error {
	front, err := g.newTile(r, format)
	if err != nil || front == nil {
		return err
	}
	if err := draw(front); err != nil {
		return err
	}
	return g.card.Run(all.loaded(), g.card.Merge([]gpu.Tile{front.loaded(), all.loaded()}))
}

// drawBatch writes every pixel of a tile. It starts from the host's picture of the layers that the GPU cannot draw.
func (g onGPU) drawBatch(t *Tile, view *kernels.View, batch []*Surface) error {
	passes, others := make([]gpu.Pass, 1), []surface.Layer(nil)
	for _, s := range batch {
		switch pass, err := g.surfacePass(s, view); {
		case needsHost(err):
			others = append(others, s.Layer)
		case err != nil:
			return err
		default:
			passes = append(passes, pass)
		}
	}
	target, err := g.host.drawLayers(view, surface.Cover(view, others).Intersect(t.Rect), others)
	if err != nil {
		return err
	}
	if passes[0], err = g.uploadPass(target.Rect, composite.Planes{Depth: target.Depth, Color: target.Color, ID: target.ID}); err != nil {
		return err
	}
	return g.card.Run(t.loaded(), passes...)
}

func (g onGPU) surfacePass(s *Surface, view *kernels.View) (gpu.Pass, error) {
	if s.onGPU == nil {
		prepared, err := gpu.NewSurface(g.ctx, s.Layer, g.ctx.Threads())
		if err != nil {
			return nil, err
		}
		s.onGPU = &prepared
	}
	return g.card.Draw(resident{g.ctx, s.tables}, *s.onGPU, view)
}

// uploadPass returns the pass that writes every pixel of a tile from what the host has drawn in r.
func (g onGPU) uploadPass(r kernels.Rect, drawn composite.Planes) (gpu.Pass, error) {
	packed, err := g.host.Take(r, drawn)
	if err != nil {
		return nil, err
	}
	pass, err := g.card.Unpack(passing{g.ctx}, &packed.Image)
	return pass, tooLarge(err)
}

func (g onGPU) March(view *kernels.View, r kernels.Rect, opaque, translucent Stack, backToFront []data.Load[*Volumes]) (Picture, error) {
	var all *Tile
	far := sync.OnceValues(func() (Picture, error) { return g.Depths(opaque) })
	lists := translucent.sheets()
	err := eachVolume(g.ctx, view, r, backToFront, len(lists) == 0, func(ctx *promise.Context, v *Volumes, cover kernels.Rect, only bool) (err error) {
		if all != nil {
			return ctx.Scoped(func(ctx *promise.Context) error {
				return g.in(ctx).add(all, cover, gpu.Blended, func(t *Tile) error { return g.in(ctx).march(t, view, v, far, lists) })
			})
		}
		if !only {
			cover = r
		}
		if all, err = g.newTile(cover, gpu.Blended); err != nil {
			return err
		}
		return g.in(ctx).march(all, view, v, far, lists)
	})
	return Picture{Tile: all}, err
}

// march writes every pixel of a tile.
func (g onGPU) march(t *Tile, view *kernels.View, v *Volumes, depths func() (Picture, error), lists sheets.Stack) error {
	far, err := depths()
	if err != nil {
		return err
	}
	var pass gpu.Pass
	if err = errors.ErrUnsupported; len(lists) == 0 { // the kernel knows nothing of sheets
		pass, err = g.volumePass(v, view, far.Tile.loaded())
	}
	if needsHost(err) {
		var drawn kernels.Image
		if drawn, err = g.host.march(view, t.Rect, v, g.depthsOf(Stack{far}), lists); err == nil {
			pass, err = g.uploadPass(drawn.Rect, composite.Planes{Blended: drawn.Pix})
		}
	}
	if err != nil {
		return err
	}
	return g.card.Run(t.loaded(), pass)
}

func (g onGPU) volumePass(v *Volumes, view *kernels.View, far gpu.Tile) (none gpu.Pass, err error) {
	if m, onGrid := v.marcher.(*volume.Marcher); onGrid {
		return g.card.March(resident{g.ctx, v.tables}, m, view, far)
	}
	return none, errors.ErrUnsupported
}

func (g onGPU) Prepare(surfaces []*Surface, volumes []*Volumes) (overflow bool, err error) {
	anyView := &kernels.View{Width: 1, Height: 1, PixelSize: 1}
	note := func(_ gpu.Pass, failure error) {
		if overflow = overflow || full(failure); !needsHost(failure) {
			err = errors.Join(err, failure)
		}
	}
	for _, s := range surfaces {
		note(g.surfacePass(s, anyView))
	}
	for _, v := range volumes {
		for _, grid := range v.grids(anyView) {
			note(g.volumePass(grid, anyView, gpu.Tile{}))
		}
	}
	return overflow, err
}
