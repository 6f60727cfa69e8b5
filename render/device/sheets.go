package device

import (
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file has the pictures of translucent layers. They have no CUDA kernels, so a GPU's host draws and keeps them.

func (s Stack) sheets() (lists sheets.Stack) {
	for i := range s {
		if len(s[i].Sheets.Sheets) > 0 {
			lists = append(lists, s[i].Sheets)
		}
	}
	return lists
}

func (c cpu) DrawSheets(view *kernels.View, r kernels.Rect, opaque Stack, opacities sheets.Opacities, patches []data.Load[*Surface]) (Picture, error) {
	return c.drawSheets(view, r, c.depthsOf(opaque), opacities, patches)
}

func (g onGPU) DrawSheets(view *kernels.View, r kernels.Rect, opaque Stack, opacities sheets.Opacities, patches []data.Load[*Surface]) (Picture, error) {
	return g.host.drawSheets(view, r, g.depthsOf(opaque), opacities, patches)
}

func (c cpu) drawSheets(view *kernels.View, r kernels.Rect, depths depthReader, opacities sheets.Opacities, patches []data.Load[*Surface]) (Picture, error) {
	all := sheets.List{Opacities: opacities}
	var room []sheets.Sheet // of which all has the beginning
	grow := func(n int) (err error) {
		if len(room) < n {
			room, err = array[sheets.Sheet](c.ctx, n)
			room = room[:cap(room)]
		}
		return err
	}
	err := data.Stream(c.ctx, patches, func(ctx *promise.Context, batch []*Surface, _ bool) error {
		return ctx.Scoped(func(ctx *promise.Context) error {
			cover := surface.Cover(view, Layers(batch)).Intersect(r)
			tiles, err := c.in(ctx).collect(view, cover, depths, opacities, Layers(batch))
			if err != nil || tiles.Len() == 0 {
				return err
			}
			earlier, n := all, len(all.Sheets)+tiles.Len()
			if len(earlier.Sheets) == 0 {
				if err := grow(n); err != nil {
					return err
				}
				all.Sheets = room[:n]
				return sheets.Join(ctx, ctx.Threads(), all.Sheets, cover, tiles)
			}
			// What earlier batches drew moves aside, so that a long stream of them does not leave an array for each.
			aside, err := array[sheets.Sheet](ctx, n)
			if err != nil {
				return err
			}
			earlier.Sheets = aside[:copy(aside, earlier.Sheets)]
			added := sheets.List{Sheets: aside[len(earlier.Sheets):], Opacities: opacities}
			if err := sheets.Join(ctx, ctx.Threads(), added.Sheets, cover, tiles); err != nil {
				return err
			}
			if err := grow(n); err != nil {
				return err
			}
			all, err = sheets.Merge(ctx, ctx.Threads(), room, sheets.Stack{earlier, added})
			return err
		})
	})
	return Picture{Sheets: all}, err
}

// collect returns the sheets of some layers, tile by tile.
func (c cpu) collect(view *kernels.View, r kernels.Rect, depths depthReader, opacities sheets.Opacities, layers []surface.Layer) (_ sheets.Stack, err error) {
	t := surface.Translucent{Rect: r, Opacities: opacities, Alloc: func(n int) ([]sheets.Sheet, error) { return array[sheets.Sheet](c.ctx, n) }}
	if t.Far, err = depths.read(c.ctx, r); err != nil {
		return nil, err
	}
	return t.Collect(c.ctx, c.backend, view, c.ctx.Threads(), layers...)
}

// mergeSheets is [Device.Merge] for pictures of sheets. It reports false for any others.
func (c cpu) mergeSheets(stacks []Stack) (merged Picture, done bool, err error) {
	lists := slices.Concat(stacks...).sheets()
	if len(lists) == 0 {
		return merged, false, nil
	}
	room, err := array[sheets.Sheet](c.ctx, lists.Len())
	if err == nil {
		merged.Sheets, err = sheets.Merge(c.ctx, c.ctx.Threads(), room, lists)
	}
	return merged, true, err
}

func (c cpu) Flatten(merged Stack, width int) (Picture, error) { return c.flatten(c, merged, width) }
func (g onGPU) Flatten(merged Stack, width int) (Picture, error) {
	return g.host.flatten(g, merged, width)
}

func (c cpu) flatten(d Device, merged Stack, width int) (_ Picture, err error) {
	lists := merged.sheets()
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
