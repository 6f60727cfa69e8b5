package device

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file has the pictures of translucent layers. These are the CPU's, which also stands in for a GPU.

func (s Stack) sheets() (lists sheets.Stack) {
	for i := range s {
		if len(s[i].Sheets.Sheets) > 0 {
			lists = append(lists, s[i].Sheets)
		}
	}
	return lists
}

// Translucent is the patches whose crossings are kept as sheets.
type Translucent struct {
	Opacities sheets.Opacities
	Surfaces  []data.Load[*Surface]
	// Fogs are volumes that [NewCells] has made. Their sheets are as in [volume.Sheeting].
	Fogs     []data.Load[*Volumes]
	FogLayer uint8
	Densest  float64
}

func (c cpu) DrawSheets(view *kernels.View, r kernels.Rect, opaque Stack, t *Translucent) (Picture, error) {
	return c.drawSheets(view, r, c.depthsOf(opaque), t)
}

func (c cpu) drawSheets(view *kernels.View, r kernels.Rect, depths depthReader, t *Translucent) (Picture, error) {
	all := pile{ctx: c.ctx, depths: depths, List: sheets.List{Opacities: t.Opacities}}
	err := data.Stream(c.ctx, t.Surfaces, func(ctx *promise.Context, batch []*Surface, _ bool) error {
		layers := Layers(batch)
		return all.add(ctx, surface.Cover(view, layers).Intersect(r), func(tiling sheets.Tiling, far kernels.Depths) (sheets.Stack, error) {
			return (&surface.Translucent{Tiling: tiling, Far: far}).Collect(ctx, c.backend, view, ctx.Threads(), layers...)
		})
	})
	if err != nil {
		return Picture{}, err
	}
	err = eachVolume(c.ctx, view, r, t.Fogs, func(ctx *promise.Context, v *Volumes, cover kernels.Rect, _ bool) error {
		return all.add(ctx, cover, func(tiling sheets.Tiling, far kernels.Depths) (sheets.Stack, error) {
			frame := volume.Frame{View: *view, Far: far, Backend: c.backend, Threads: ctx.Threads()}
			return v.marcher.(*volume.Cells).Collect(ctx, frame, &volume.Sheeting{Tiling: tiling, Layer: t.FogLayer, Densest: t.Densest})
		})
	})
	return Picture{Sheets: all.List}, err
}

// pile is the sheets that a task has drawn so far.
type pile struct {
	sheets.List
	ctx    *promise.Context // holds the list's memory
	depths depthReader
}

// add merges in what collect draws in the pixels r. The memory that this takes meanwhile is let go.
func (p *pile) add(ctx *promise.Context, r kernels.Rect, collect func(sheets.Tiling, kernels.Depths) (sheets.Stack, error)) error {
	return ctx.Scoped(func(ctx *promise.Context) error {
		far, err := p.depths.read(ctx, r)
		if err != nil {
			return err
		}
		alloc := func(n int) ([]sheets.Sheet, error) { return array[sheets.Sheet](ctx, n) }
		tiles, err := collect(sheets.Tiling{Rect: r, Opacities: p.Opacities, Alloc: alloc}, far)
		if err != nil || len(tiles) == 0 {
			return err
		}
		return p.merge(ctx, r, tiles)
	})
}

func (p *pile) merge(ctx *promise.Context, r kernels.Rect, tiles sheets.Stack) (err error) {
	earlier, n := p.List, len(p.Sheets)+tiles.Len()
	if cap(p.Sheets) < n {
		if p.Sheets, err = array[sheets.Sheet](p.ctx, n); err != nil {
			return err
		}
	}
	if p.Sheets = p.Sheets[:n]; len(earlier.Sheets) == 0 {
		return sheets.Join(ctx, ctx.Threads(), p.Sheets, r, tiles)
	}
	// What was drawn earlier moves aside, so that a long stream of patches does not leave an array for each.
	aside, err := array[sheets.Sheet](ctx, n)
	if err != nil {
		return err
	}
	earlier.Sheets = aside[:copy(aside, earlier.Sheets)]
	added := sheets.List{Sheets: aside[len(earlier.Sheets):], Opacities: p.Opacities}
	if err := sheets.Join(ctx, ctx.Threads(), added.Sheets, r, tiles); err != nil {
		return err
	}
	p.List, err = sheets.Merge(ctx, ctx.Threads(), p.Sheets, sheets.Stack{earlier, added})
	return err
}

func (c cpu) mergeSheets(lists sheets.Stack) (merged Picture, err error) {
	room, err := array[sheets.Sheet](c.ctx, lists.Len())
	if err == nil {
		merged.Sheets, err = sheets.Merge(c.ctx, c.ctx.Threads(), room, lists)
	}
	return merged, err
}

func (c cpu) Flatten(merged Stack, width int) (Picture, error) {
	return c.flatten(c, merged.sheets(), width)
}

func (c cpu) flatten(d Device, lists sheets.Stack, width int) (_ Picture, err error) {
	flat := kernels.Image{Rect: lists.Cover(width)}
	if flat.Pix, err = array[kernels.Pixel](c.ctx, flat.Rect.Area()); err != nil || flat.Rect.Empty() {
		return Picture{}, err
	}
	if err := lists.Flatten(c.ctx, c.ctx.Threads(), flat); err != nil {
		return Picture{}, err
	}
	return d.Take(flat.Rect, composite.Planes{Blended: flat.Pix})
}

// veils returns what a volume is seen through in the pixels r.
func (c cpu) veils(lists sheets.Stack, r kernels.Rect) (v sheets.Veils, err error) {
	if v.All, err = array[sheets.Veil](c.ctx, lists.Count(r)); err != nil || v.All == nil {
		return v, err
	}
	if v.Spans, err = array[[2]uint32](c.ctx, r.Area()); err != nil {
		return v, err
	}
	v.Rect = r
	return v, lists.Blend(c.ctx, c.ctx.Threads(), v)
}
