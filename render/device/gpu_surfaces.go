package device

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func (g onGPU) Draw(view *kernels.View, r kernels.Rect, patches []data.Load[*Surface]) (Picture, error) {
	var all *Tile
	err := data.Stream(g.ctx, patches, func(ctx *promise.Context, batch []*Surface, last bool) (err error) {
		shown, blank := showing(view, r, batch), all == nil
		if len(shown.patches) == 0 {
			return nil
		}
		if blank && last { // only then is it known how little of the picture is needed
			r = shown.around
		}
		if blank {
			if all, err = g.newTile(r, gpu.Hits); err != nil {
				return err
			}
		}
		return g.in(ctx).drawBatch(all, blank, view, shown)
	})
	return Picture{Tile: all}, err
}

// shown is the patches that may show in some pixels, and where.
type shown struct {
	patches []*Surface
	covers  []kernels.Rect
	around  kernels.Rect
}

func showing(view *kernels.View, r kernels.Rect, patches []*Surface) (s shown) {
	for _, patch := range patches {
		if cover := patch.Cover(view).Intersect(r); !cover.Empty() {
			s.patches, s.covers, s.around = append(s.patches, patch), append(s.covers, cover), s.around.Union(cover)
		}
	}
	return s
}

// drawBatch adds some patches to a tile, which it first clears if it is to be blank.
func (g onGPU) drawBatch(t *Tile, blank bool, view *kernels.View, s shown) error {
	var others []surface.Layer
	// The patches may fill the GPU, so they are let go before the host's picture needs room.
	err := g.ctx.Scoped(func(ctx *promise.Context) error {
		passes, left, err := g.in(ctx).surfacePasses(view, s, nil)
		if others = left; blank && err == nil {
			var wipe gpu.Pass
			wipe, err = g.card.Unpack(passing{ctx}, new(composite.Image))
			passes = slices.Insert(passes, 0, wipe)
		}
		if err != nil {
			return err
		}
		return g.card.Run(t.loaded(), passes...)
	})
	if err != nil || len(others) == 0 {
		return err
	}
	drawn, err := g.host.drawLayers(view, surface.Cover(view, others).Intersect(t.Rect), others)
	if err != nil {
		return err
	}
	front, err := g.Take(drawn.Rect, composite.Planes{Depth: drawn.Depth, Color: drawn.Color, ID: drawn.ID})
	if err != nil {
		return err
	}
	return g.card.Run(t.loaded(), g.card.Merge([]gpu.Tile{front.Tile.loaded(), t.loaded()}))
}

// surfacePasses returns the passes that draw some patches, and the layers of those that are left to the host.
func (g onGPU) surfacePasses(view *kernels.View, s shown, pile *gpu.Pile) (passes []gpu.Pass, others []surface.Layer, err error) {
	if err := g.makeTables(s.patches); err != nil {
		return nil, nil, err
	}
	batch := g.card.NewBatch(passing{g.ctx}, view, pile)
	for i, patch := range s.patches {
		if err := batch.Add(resident{g.ctx, patch.tables}, patch.onGPU, s.covers[i]); needsHost(err) {
			others = append(others, patch.Layer)
		} else if err != nil {
			return nil, nil, err
		}
	}
	if passes, err = batch.Passes(g.ctx); needsHost(err) {
		return nil, Layers(s.patches), nil
	}
	return passes, others, err
}

// makeTables gives those patches their onGPU that lack it.
func (g onGPU) makeTables(patches []*Surface) error {
	fresh := slices.DeleteFunc(slices.Clone(patches), func(s *Surface) bool { return s.onGPU != nil })
	threads, errs := g.ctx.Threads(), make([]error, len(fresh))
	cancelled := parallel.Do(g.ctx, threads, len(fresh), func(_, i int) {
		fresh[i].onGPU, errs[i] = gpu.NewSurface(g.ctx, fresh[i].Layer, max(threads/len(fresh), 1))
	})
	return cmp.Or(cmp.Or(errs...), cancelled)
}
