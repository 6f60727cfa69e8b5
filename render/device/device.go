// Package device is the seam between the task graph and what draws and composites pixels. The CPU's back ends work
// on host memory, and CUDA keeps layers and partial pictures in a GPU's own. Both are a [Device].
package device

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Device is a back end, for the length of one task. The pictures that it returns can be that task's results.
type Device interface {
	// Draw returns what some patches of opaque layers show in a view's pixels r.
	Draw(view *kernels.View, r kernels.Rect, patches []data.Load[*Surface]) (Picture, error)
	// DrawSheets is Draw for translucent layers, of which it keeps every crossing up to the depths of an opaque picture.
	DrawSheets(view *kernels.View, r kernels.Rect, opaque Stack, t *Translucent) (Picture, error)
	// March is Draw for volumes, which it draws up to the depths of an opaque picture, and as seen through some sheets.
	March(view *kernels.View, r kernels.Rect, opaque, translucent Stack, backToFront []data.Load[*Volumes]) (Picture, error)
	// Prepare gets layers ready ahead of their first frame. It reports whether any do not fit on the device.
	Prepare(surfaces []*Surface, volumes []*Volumes) (overflow bool, err error)
	// Take returns a picture of the pixels r, which were drawn in host memory. It keeps that memory.
	Take(r kernels.Rect, drawn composite.Planes) (Picture, error)

	// Merge combines partial pictures, which have at most so many pixels between them.
	Merge(frontToBack []Stack, pixels int) (Picture, error)
	// Depths joins the depths of an opaque picture's pieces.
	Depths(opaque Stack) (Picture, error)
	// KeepMap returns the depths of an opaque picture of a shade.ShadowView, or else of a shade.SurroundingsView.
	KeepMap(view *kernels.View, shadows bool, opaque Stack) (*Map, error)
	// Flatten returns the blended picture of some sheets, in a picture of some width.
	Flatten(merged Stack, width int) (Picture, error)
	// Shade returns the blended picture that darkens whole rows r of an opaque one by occlusion and shadows.
	// opaque need only have depths. strip has the colours of those rows, which say what is lit.
	Shade(l *Lighting, r kernels.Rect, opaque, strip Stack) (Picture, error)
	// Finish writes the rows r of a finished picture to dst.
	Finish(dst []byte, r kernels.Rect, f *Finishing) error
}

// Finishing is what a finished picture is made from. Each of its pixels is the mean of Samples² drawn ones.
type Finishing struct {
	Opaque, Blended []Stack // from front to back
	Background      kernels.Pixel
	Samples         int
}

// Picture is some rows of a partial picture. The zero Picture is blank.
type Picture struct {
	Image     composite.Image
	Tile      *Tile       // in place of Image, on a GPU
	Sheets    sheets.List // in place of either, for translucent layers
	SheetTile *SheetTile  // in place of Sheets, on a GPU that has drawn them itself
}

// Rows returns rows y0 up to y1, without copying.
func (p *Picture) Rows(y0, y1 int) Picture {
	return Picture{p.Image.Rows(y0, y1), p.Tile.Rows(y0, y1), p.Sheets.Rows(y0, y1), p.SheetTile.Rows(y0, y1)}
}

// Stack is one partial picture in pieces, each below the one before.
type Stack []Picture

// CUDA names the back end that draws on a GPU.
const CUDA = "cuda"

// BandFactor is how many times as large as the CPU's the bands of a back end's pictures may be. On a GPU each band costs
// some waits, and partial pictures take none of the host's memory.
func BandFactor(backend string) int64 {
	if backend == CUDA {
		return 8
	}
	return 1
}

// Open returns the executor's device for a back end that [Choose] gave.
func Open(ctx *promise.Context, backend string) (Device, error) {
	host, err := openCPU(ctx, backend)
	if err != nil || backend != CUDA {
		return host, err
	}
	return openGPU(host)
}
