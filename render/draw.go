package render

import (
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/render/swap"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file is the executors' side of frame.go: the tasks that prepare and draw a part.

type drawArgs struct {
	Frame promise.Promise[Frame]
	Part  Part
	Cut   swap.Cut
	Seen  swap.Seen
}

// window is the pixels of a view that are wanted. Patches that cannot show there are not read.
type window struct {
	view   *kernels.View // nil for any view
	pixels kernels.Rect
}

func (f *Frame) window() window { return window{&f.View, f.Layout.Rays()} }

// misses reports whether nothing in a box can show in a style.
func (w window) misses(box Box, style *surface.Style) bool {
	return box.Empty() || w.view != nil && style.Reach(w.view, box).Intersect(w.pixels).Empty()
}

var drawSurfaces = promise.Register("render.surfaces", func(ctx *promise.Context, a drawArgs) ([]swap.Piece, error) {
	frame := a.Frame.Value()
	w := window{frame.opaqueView(), frame.Layout.Rays().WithRows(frame.Layout.Margin).Intersect(frame.View.Rect())}
	return frame.drawSome(ctx, &a, w, isOpaque, func(dev device.Device, loads []surfaceLoad) (device.Picture, error) {
		return dev.Draw(w.view, w.pixels, loads)
	})
})

var drawSheets = promise.Register("render.sheets", func(ctx *promise.Context, a drawArgs) ([]swap.Piece, error) {
	frame := a.Frame.Value()
	w := frame.window()
	return frame.drawSome(ctx, &a, w, isTranslucent, func(dev device.Device, loads []surfaceLoad) (device.Picture, error) {
		d := &frame.Drawing
		fogs, err := d.fogs().volumes(ctx, a.Part, w)
		if err != nil {
			return device.Picture{}, err
		}
		t := device.Translucent{Opacities: d.Opacities, Surfaces: loads, Fogs: fogs}
		if len(fogs) > 0 {
			t.FogLayer, t.Densest = d.Fogs[0].Style.Layer, d.densest()
		}
		return dev.DrawSheets(w.view, w.pixels, swap.Pictures(a.Seen.Depths), &t)
	})
})

// drawSome draws a part's patches of those layers, other than volumes, that have the wanted opacities.
func (f *Frame) drawSome(ctx *promise.Context, a *drawArgs, w window, wanted opacityTest, draw func(device.Device, []surfaceLoad) (device.Picture, error)) ([]swap.Piece, error) {
	dev, err := f.Drawing.begin(ctx)
	if err != nil {
		return nil, err
	}
	loads, err := f.Drawing.only(wanted).surfaces(ctx, a.Part, w)
	if err != nil {
		return nil, err
	}
	leaveRoomForDraft(&f.Drawing, loads)
	defer timeDrawing(ctx, f.Drawing.Step, a.Part, loads)()
	picture, err := draw(dev, loads)
	return a.Cut.Split(&f.Layout, picture), err
}

var drawVolumes = promise.Register("render.volumes", func(ctx *promise.Context, a drawArgs) ([]swap.Piece, error) {
	frame := a.Frame.Value()
	dev, err := frame.Drawing.begin(ctx)
	if err != nil {
		return nil, err
	}
	loads, err := frame.Drawing.volumes(ctx, a.Part, frame.window())
	if err != nil {
		return nil, err
	}
	// The order comes from the split that this graph draws, which outlives the loss of an executor.
	switch first := &frame.Drawing.Volumes[0]; {
	case first.adaptive():
		frame.View, frame.Layout.Place, err = frame.Drawing.placeAmongLeaves(ctx, a.Part, frame.View)
	case first.byCells():
		frame.Layout.Place, err = frame.Drawing.placeAmongBoxes(a.Part, &frame.View)
	default:
		cells := first.Grid.Cells()
		frame.Layout.Place = kd.NewSplit(cells, a.Part.Of, frame.Drawing.Cuts[cells]).Place(a.Part.Index, kd.EyeOf(&first.Grid, &frame.View))
	}
	if err != nil {
		return nil, err
	}
	leaveRoomForDraft(&frame.Drawing, loads)
	defer timeDrawing(ctx, frame.Drawing.Step, a.Part, loads)()
	picture, err := dev.March(&frame.View, frame.Layout.Rays(), swap.Pictures(a.Seen.Depths), swap.Pictures(a.Seen.Sheets), loads)
	return a.Cut.Split(&frame.Layout, picture), err
})

// timeDrawing returns a function that enters the time since this call in the part's ledger, less that of the loads.
func timeDrawing[T any](ctx *promise.Context, step data.StepID, part Part, loads []data.Load[T]) (stop func()) {
	began := time.Now()
	for i := range loads {
		if get := loads[i].Get; !loads[i].OneThread {
			loads[i].Get = func(ctx *promise.Context) (T, error) {
				defer func(asked time.Time) { began = began.Add(time.Since(asked)) }(time.Now())
				return get(ctx)
			}
		}
	}
	return func() {
		if l, err := ledgers.Get(ctx, ledgerKey{step, part}); err == nil {
			l.running += time.Since(began)
		}
	}
}

// begin drops what earlier plans have left in the caches, and returns the device that the task draws on.
func (d *drawing) begin(ctx *promise.Context) (device.Device, error) {
	stale := func(serial int64) bool { return !slices.Contains(d.InUse, serial) }
	data.Forget(ctx, d.Step, func(key data.Key) bool {
		built, ok := key.(interface{ serial() int64 })
		return ok && stale(built.serial())
	})
	d.forgetSections(ctx)
	return device.Open(ctx, d.Backend)
}

// prepare builds the layers that fit in the budget, and answers whether any does not fit on its GPU.
var prepare = data.NewReduction("render.prepare", func(ctx *promise.Context, part Part, d drawing) (overflow bool, err error) {
	dev, err := d.begin(ctx)
	if err != nil {
		return false, err
	}
	opaque, err := d.surfaces(ctx, part, window{})
	if err != nil {
		return false, err
	}
	leaveRoomForDraft(&d, opaque)
	surfaces, err := data.GetIfFits(ctx, opaque)
	if err != nil {
		return false, err
	}
	blended, err := d.volumesAndFogs(ctx, part, window{})
	if err != nil {
		return false, err
	}
	leaveRoomForDraft(&d, blended)
	volumes, err := data.GetIfFits(ctx, blended)
	if err != nil {
		return false, err
	}
	return dev.Prepare(surfaces, volumes)
}, func(a, b bool) bool { return a || b })
