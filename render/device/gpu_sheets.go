package device

import (
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file has the pictures of translucent layers on a GPU. Where sheets do not fit there, or come from fogs, the host
// draws and keeps them. So any piece of a stack may be in either place.

// SheetTile is a [sheets.List] in a GPU's memory that can travel between tasks. A nil *SheetTile is blank.
type SheetTile struct {
	Rect      kernels.Rect
	Starts    []uint32 // where each row's sheets begin, and where the last end, counted from anywhere
	Sheets    promise.DeviceArray
	Opacities sheets.Opacities
}

// Rows returns rows y0 up to y1, without copying.
func (t *SheetTile) Rows(y0, y1 int) *SheetTile {
	if t == nil {
		return nil
	}
	r := t.Rect.Intersect(kernels.Rect{Y0: y0, X1: t.Rect.X1, Y1: y1})
	if r.Empty() {
		return nil
	}
	starts := t.Starts[r.Y0-t.Rect.Y0:][:r.Height()+1]
	from, to := int64(starts[0]-t.Starts[0]), int64(starts[r.Height()]-t.Starts[0])
	if from == to {
		return nil
	}
	return &SheetTile{r, starts, t.Sheets.Slice(from*gpu.SheetBytes, to*gpu.SheetBytes), t.Opacities}
}

// opacities returns those of a picture's sheets, or nil if it has none.
func (s Stack) opacities() sheets.Opacities {
	for _, p := range s {
		if p.SheetTile != nil {
			return p.SheetTile.Opacities
		} else if len(p.Sheets.Sheets) > 0 {
			return p.Sheets.Opacities
		}
	}
	return nil
}

// hostSheets returns the sheets of a stack in host memory.
func (g onGPU) hostSheets(s Stack) (lists sheets.Stack, err error) {
	s = slices.Clone(s)
	for i := range s {
		t, list := s[i].SheetTile, &s[i].Sheets
		if t == nil {
			continue
		}
		if list.Sheets, err = array[sheets.Sheet](g.ctx, int(t.Sheets.Len()/gpu.SheetBytes)); err != nil {
			return nil, err
		}
		if err := t.Sheets.Download(slicex.View[byte](list.Sheets)); err != nil {
			return nil, err
		}
		list.Opacities = t.Opacities
	}
	return s.sheets(), nil
}

// loadSheets returns each piece that is not blank on this GPU, in a picture of some width.
func (g onGPU) loadSheets(s Stack, width int) (pieces []gpu.Sheets, around kernels.Rect, err error) {
	for _, p := range s {
		t := p.SheetTile
		if len(p.Sheets.Sheets) > 0 {
			t = &SheetTile{Rect: sheets.Stack{p.Sheets}.Cover(width), Sheets: promise.DeviceArrayOf(slicex.View[byte](p.Sheets.Sheets))}
		}
		if t == nil {
			continue
		}
		here, err := t.Sheets.Load(g.ctx)
		if err != nil {
			return nil, around, err
		}
		pieces = append(pieces, gpu.Sheets{Rect: t.Rect, Address: here.Address(), Count: int(here.Len() / gpu.SheetBytes)})
		around = around.Union(t.Rect)
	}
	return pieces, around, nil
}

// joinSheets returns a stack's sheets as one list on this GPU.
func (g onGPU) joinSheets(s Stack, width int) (all gpu.Sheets, err error) {
	pieces, around, err := g.loadSheets(s, width)
	if err != nil || len(pieces) == 0 {
		return all, err
	}
	all = pieces[0]
	if all.Opacities, err = (passing{g.ctx}).Table(slicex.View[byte](s.opacities())); err != nil || len(pieces) == 1 {
		return all, err
	}
	for _, p := range pieces[1:] {
		all.Count += p.Count
	}
	all.Rect = around
	all.Address, err = passing{g.ctx}.Alloc(int64(all.Count) * gpu.SheetBytes)
	for at := all.Address; err == nil && len(pieces) > 0; pieces = pieces[1:] {
		size := int64(pieces[0].Count) * gpu.SheetBytes
		err, at = g.card.Context.Copy(at, pieces[0].Address, size), at+uint64(size)
	}
	return all, err
}

// takePile returns the picture of a pile of the pixels r.
func (g onGPU) takePile(pile *gpu.Pile, r kernels.Rect, opacities sheets.Opacities) (_ Picture, err error) {
	t := &SheetTile{Rect: r, Opacities: opacities}
	t.Starts, err = pile.List(func(count int) (_ uint64, err error) {
		t.Sheets, err = promise.AllocDevice(g.ctx, int64(count)*gpu.SheetBytes)
		return t.Sheets.Address(), err
	})
	if err != nil || t.Starts == nil {
		return Picture{}, err
	}
	return Picture{SheetTile: t}, nil
}

func (g onGPU) DrawSheets(view *kernels.View, r kernels.Rect, opaque Stack, t *Translucent) (drawn Picture, err error) {
	if err = errors.ErrUnsupported; len(t.Fogs) == 0 {
		err = g.ctx.Scoped(func(ctx *promise.Context) error {
			pile, piled, err := g.in(ctx).pileUp(view, r, opaque, t)
			if err == nil && pile != nil {
				drawn, err = g.takePile(pile, piled, t.Opacities)
			}
			return err
		})
	}
	if needsHost(err) {
		return g.host.drawSheets(view, r, g.depthsOf(opaque), t)
	}
	return drawn, err
}

// pileUp returns a pile with the sheets of all the patches, or nil if none shows, and the part of r that it covers.
func (g onGPU) pileUp(view *kernels.View, r kernels.Rect, opaque Stack, t *Translucent) (pile *gpu.Pile, _ kernels.Rect, err error) {
	far, _, err := g.load(opaque)
	if err != nil {
		return nil, r, err
	}
	err = data.Stream(g.ctx, t.Surfaces, func(ctx *promise.Context, batch []*Surface, last bool) (err error) {
		shown := showing(view, r, batch)
		if len(shown.patches) == 0 {
			return nil
		}
		if pile == nil && last {
			r = shown.around
		}
		if pile == nil {
			if pile, err = g.card.NewPile(passing{g.ctx}, r, t.Opacities, far); err != nil {
				return err
			}
		}
		passes, others, err := g.in(ctx).surfacePasses(view, shown, pile)
		if err != nil {
			return err
		}
		if len(others) > 0 {
			return errors.ErrUnsupported
		}
		return pile.Add(passes...)
	})
	return pile, r, err
}

func (g onGPU) mergeSheets(all Stack) (merged Picture, err error) {
	if err = errors.ErrUnsupported; len(all.sheets()) == 0 {
		err = g.ctx.Scoped(func(ctx *promise.Context) error {
			pieces, r, err := g.in(ctx).loadSheets(all, 0)
			if err != nil {
				return err
			}
			pile, err := g.card.NewPile(passing{ctx}, r, all.opacities(), nil)
			if err != nil {
				return err
			}
			if err = pile.Merge(pieces...); err == nil {
				merged, err = g.takePile(pile, r, all.opacities())
			}
			return err
		})
	}
	if !needsHost(err) {
		return merged, err
	}
	lists, err := g.hostSheets(all)
	if err != nil {
		return Picture{}, err
	}
	return g.host.mergeSheets(lists)
}

func (g onGPU) Flatten(merged Stack, width int) (flat Picture, err error) {
	if err = errors.ErrUnsupported; len(merged.sheets()) == 0 {
		err = g.ctx.Scoped(func(ctx *promise.Context) error {
			all, err := g.in(ctx).joinSheets(merged, width)
			if err != nil {
				return err
			}
			flat.Tile, err = g.paint(all.Rect, gpu.Blended, g.card.Flatten(all))
			return err
		})
	}
	if !needsHost(err) {
		return flat, err
	}
	lists, err := g.hostSheets(merged)
	if err != nil {
		return Picture{}, err
	}
	return g.host.flatten(g, lists, width)
}
