package device

import (
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// cpu is a [Device] whose pictures are runs of active pixels in the runtime's pool.
type cpu struct {
	ctx     *promise.Context
	backend kernels.Backend
	loops   *composite.Loops
}

func openCPU(ctx *promise.Context, name string) (cpu, error) {
	backend, err := Host(name)
	return cpu{ctx, backend, composite.For(backend)}, err
}

// in returns the device with its memory held by a narrower context.
func (c cpu) in(ctx *promise.Context) cpu {
	c.ctx = ctx
	return c
}

func (c cpu) Draw(view *kernels.View, r kernels.Rect, patches []data.Load[*Surface]) (Picture, error) {
	var target *surface.Target
	err := data.Stream(c.ctx, patches, func(ctx *promise.Context, batch []*Surface, last bool) (err error) {
		layers := Layers(batch)
		if target != nil {
			return surface.Add(ctx, c.backend, view, ctx.Threads(), *target, layers...)
		}
		if last { // only then is it known how little of the picture is needed
			r = r.Intersect(surface.Cover(view, layers))
		}
		target, err = c.drawLayers(view, r, layers)
		return err
	})
	if err != nil {
		return Picture{}, err
	}
	return c.takeTarget(target)
}

func (c cpu) drawLayers(view *kernels.View, r kernels.Rect, layers []surface.Layer) (*surface.Target, error) {
	planes, err := Alloc(c.ctx, composite.Depth, r.Area())
	if err != nil {
		return nil, err
	}
	target := &surface.Target{Rect: r, Depth: planes.Depth, Color: planes.Color, ID: planes.ID}
	return target, surface.Draw(c.ctx, c.backend, view, c.ctx.Threads(), *target, layers...)
}

func (c cpu) takeTarget(t *surface.Target) (Picture, error) {
	return c.Take(t.Rect, composite.Planes{Depth: t.Depth, Color: t.Color, ID: t.ID})
}

// eachVolume calls draw for each patch in turn, with the pixels of r that it covers. only says that there is no other.
func eachVolume(ctx *promise.Context, view *kernels.View, r kernels.Rect, patches []data.Load[*Volumes], draw func(ctx *promise.Context, v *Volumes, cover kernels.Rect, only bool) error) error {
	return data.Stream(ctx, patches, func(ctx *promise.Context, batch []*Volumes, _ bool) error {
		for _, v := range batch {
			if cover := v.Cover(view).Intersect(r); !cover.Empty() {
				if err := draw(ctx, v, cover, len(patches) == 1 && len(batch) == 1); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (c cpu) March(view *kernels.View, r kernels.Rect, opaque, translucent Stack, backToFront []data.Load[*Volumes]) (Picture, error) {
	var all kernels.Image
	depths, lists := c.depthsOf(opaque), translucent.sheets()
	err := eachVolume(c.ctx, view, r, backToFront, func(ctx *promise.Context, v *Volumes, cover kernels.Rect, only bool) (err error) {
		if only {
			all, err = c.march(view, cover, v, depths, lists)
			return err
		}
		if all.Pix == nil {
			if all.Pix, err = array[kernels.Pixel](c.ctx, r.Area()); err != nil {
				return err
			}
			all.Rect = r
			clear(all.Pix)
		}
		return ctx.Scoped(func(ctx *promise.Context) error {
			front, err := c.in(ctx).march(view, cover, v, depths, lists)
			if err == nil {
				c.loops.Over(all, front)
			}
			return err
		})
	})
	if err != nil {
		return Picture{}, err
	}
	return c.Take(all.Rect, composite.Planes{Blended: all.Pix})
}

// march draws one patch.
func (c cpu) march(view *kernels.View, r kernels.Rect, v *Volumes, depths depthReader, lists sheets.Stack) (drawn kernels.Image, err error) {
	frame := volume.Frame{View: *view, Backend: c.backend, Threads: c.ctx.Threads()}
	if frame.Far, err = depths.read(c.ctx, r); err != nil {
		return drawn, err
	}
	if frame.Veils, err = c.veils(lists, r); err != nil {
		return drawn, err
	}
	drawn.Rect = r
	if drawn.Pix, err = array[kernels.Pixel](c.ctx, r.Area()); err != nil {
		return drawn, err
	}
	return drawn, v.March(c.ctx, frame, drawn)
}

func (cpu) Prepare([]*Surface, []*Volumes) (overflow bool, err error) { return false, nil }

func (c cpu) Take(r kernels.Rect, drawn composite.Planes) (Picture, error) {
	runs, err := array[composite.Run](c.ctx, composite.MaxRuns(r))
	if err != nil {
		return Picture{}, err
	}
	return Picture{Image: composite.Pack(r, drawn, runs)}, nil
}

func (s Stack) images() composite.Stack {
	images := make(composite.Stack, len(s))
	for i := range s {
		images[i] = s[i].Image
	}
	return images
}

func imagesOf(stacks []Stack) []composite.Stack {
	images := make([]composite.Stack, len(stacks))
	for i, s := range stacks {
		images[i] = s.images()
	}
	return images
}

func (c cpu) Merge(frontToBack []Stack, most int) (Picture, error) {
	if lists := slices.Concat(frontToBack...).sheets(); len(lists) > 0 {
		return c.mergeSheets(lists)
	}
	stacks := imagesOf(frontToBack)
	all, mode := slices.Concat(stacks...), composite.Depth
	if slices.ContainsFunc(all, func(m composite.Image) bool { return len(m.Blended) > 0 }) {
		mode = composite.Blend
	}
	runs, pixels := all.Size()
	planes, err := Alloc(c.ctx, mode, min(pixels, most))
	if err != nil {
		return Picture{}, err
	}
	return c.mergeInto(planes, runs, stacks)
}

func (c cpu) Depths(opaque Stack) (Picture, error) {
	images := opaque.images()
	runs, pixels := images.Size()
	depths, err := array[float32](c.ctx, pixels)
	if err != nil {
		return Picture{}, err
	}
	return c.mergeInto(composite.Planes{Depth: depths}, runs, []composite.Stack{images})
}

func (c cpu) mergeInto(planes composite.Planes, runs int, stacks []composite.Stack) (_ Picture, err error) {
	room := composite.Image{Planes: planes}
	if room.Runs, err = array[composite.Run](c.ctx, runs); err != nil || runs == 0 {
		return Picture{}, err
	}
	return Picture{Image: c.loops.Merge(room, stacks)}, nil
}

func (c cpu) Finish(dst []byte, r kernels.Rect, f *Finishing) error {
	const rowsPerItem = 64
	picture := composite.Picture{Opaque: imagesOf(f.Opaque), Blended: imagesOf(f.Blended), Background: f.Background, Width: r.Width(), Samples: f.Samples}
	rows, rowBytes := r.Height(), 4*r.Width()
	return parallel.Do(c.ctx, c.ctx.Threads(), (rows+rowsPerItem-1)/rowsPerItem, func(_, i int) {
		from, to := i*rowsPerItem, min((i+1)*rowsPerItem, rows)
		c.loops.Finish(dst[from*rowBytes:to*rowBytes], &picture, r.Y0+from)
	})
}
