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

// needsHost reports whether an error means only that a layer has no kernel, or does not fit on the GPU.
func needsHost(err error) bool { return errors.Is(err, errors.ErrUnsupported) || data.IsGPUFull(err) }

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
	among := g.surroundingsOf(view, opaque, translucent)
	err := eachVolume(g.ctx, view, r, backToFront, func(ctx *promise.Context, v *Volumes, cover kernels.Rect, only bool) (err error) {
		if all != nil {
			return ctx.Scoped(func(ctx *promise.Context) error {
				return g.in(ctx).add(all, cover, gpu.Blended, func(t *Tile) error { return g.in(ctx).march(t, view, v, among) })
			})
		}
		if !only {
			cover = r
		}
		if all, err = g.newTile(cover, gpu.Blended); err != nil {
			return err
		}
		return g.in(ctx).march(all, view, v, among)
	})
	return Picture{Tile: all}, err
}

// surroundings is the surfaces that volumes are drawn among. Each form of them is made when it is first wanted.
type surroundings struct {
	far        func() (Picture, error)
	sheets     func() (gpu.Sheets, error)
	hostSheets func() (sheets.Stack, error)
}

func (g onGPU) surroundingsOf(view *kernels.View, opaque, translucent Stack) surroundings {
	return surroundings{
		sync.OnceValues(func() (Picture, error) { return g.Depths(opaque) }),
		sync.OnceValues(func() (gpu.Sheets, error) { return g.joinSheets(translucent, view.Width) }),
		sync.OnceValues(func() (sheets.Stack, error) { return g.hostSheets(translucent) }),
	}
}

// march writes every pixel of a tile.
func (g onGPU) march(t *Tile, view *kernels.View, v *Volumes, among surroundings) error {
	far, err := among.far()
	if err != nil {
		return err
	}
	// What has been loaded in vain is let go before the host's picture needs room.
	err = g.ctx.Scoped(func(ctx *promise.Context) error {
		veils, err := among.sheets()
		if err != nil {
			return err
		}
		pass, err := g.in(ctx).volumePass(v, view, gpu.Surfaces{Far: far.Tile.loaded(), Sheets: veils})
		if err != nil {
			return err
		}
		return g.card.Run(t.loaded(), pass)
	})
	if needsHost(err) {
		return g.marchOnHost(t, view, v, far, among)
	}
	return err
}

func (g onGPU) marchOnHost(t *Tile, view *kernels.View, v *Volumes, far Picture, among surroundings) error {
	lists, err := among.hostSheets()
	if err != nil {
		return err
	}
	drawn, err := g.host.march(view, t.Rect, v, g.depthsOf(Stack{far}), lists)
	if err != nil {
		return err
	}
	upload, err := g.uploadPass(drawn.Rect, composite.Planes{Blended: drawn.Pix})
	if err != nil {
		return err
	}
	return g.card.Run(t.loaded(), upload)
}

func (g onGPU) volumePass(v *Volumes, view *kernels.View, among gpu.Surfaces) (gpu.Pass, error) {
	switch m := v.marcher.(type) {
	case *volume.Marcher:
		return g.card.March(resident{g.ctx, v.tables}, m, view, among)
	case *volume.Bricks:
		if v.bricks == nil {
			v.bricks = gpu.NewBricks(m)
		}
		return g.card.MarchBricks(g.ctx, resident{g.ctx, v.tables}, passing{g.ctx}, v.bricks, view, among, g.ctx.Threads())
	}
	return nil, errors.ErrUnsupported
}

func (g onGPU) Prepare(surfaces []*Surface, volumes []*Volumes) (overflow bool, err error) {
	anyView := &kernels.View{Width: 1, Height: 1, PixelSize: 1}
	note := func(_ gpu.Pass, failure error) {
		if overflow = overflow || data.IsGPUFull(failure); !needsHost(failure) {
			err = errors.Join(err, failure)
		}
	}
	if err := g.makeTables(surfaces); err != nil {
		return false, err
	}
	batch := g.card.NewBatch(passing{g.ctx}, anyView, nil)
	for _, s := range surfaces {
		note(nil, batch.Add(resident{g.ctx, s.tables}, s.onGPU, kernels.Rect{}))
	}
	for _, v := range volumes {
		note(g.volumePass(v, anyView, gpu.Surfaces{}))
	}
	return overflow, err
}
