// Package device is the seam between the task graph and what draws and composites pixels. The CPU's back ends work
// on host memory, and CUDA keeps layers and partial pictures in a GPU's own. Both are a [Device].
package device

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Device is a back end, for the length of one task. The pictures that it returns can be that task's results.
type Device interface {
	// Draw returns what some patches of opaque layers show in a view's pixels r.
	Draw(view *kernels.View, r kernels.Rect, patches []data.Load[*Surface]) (Picture, error)
	// March is Draw for volumes, which it draws up to the depths of an opaque picture.
	March(view *kernels.View, r kernels.Rect, opaque Stack, backToFront []data.Load[*Volumes]) (Picture, error)
	// Prepare gets layers ready ahead of their first frame. It reports whether any do not fit on the device.
	Prepare(surfaces []*Surface, volumes []*Volumes) (overflow bool, err error)
	// Take returns a picture of the pixels r, which were drawn in host memory. It keeps that memory.
	Take(r kernels.Rect, drawn composite.Planes) (Picture, error)

	// Merge combines partial pictures, which have at most so many pixels between them.
	Merge(frontToBack []Stack, pixels int) (Picture, error)
	// Depths joins the depths of an opaque picture's pieces.
	Depths(opaque Stack) (Picture, error)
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
	Image composite.Image
	Tile  *Tile // in place of Image, on a GPU
}

// Rows returns rows y0 up to y1, without copying.
func (p *Picture) Rows(y0, y1 int) Picture { return Picture{p.Image.Rows(y0, y1), p.Tile.Rows(y0, y1)} }

// Stack is one partial picture in pieces, each below the one before.
type Stack []Picture

// CUDA names the back end that draws on a GPU.
const CUDA = "cuda"

// Open returns the executor's device for a back end that [Choose] gave.
func Open(ctx *promise.Context, backend string) (Device, error) {
	host, err := openCPU(ctx, backend)
	if err != nil || backend != CUDA {
		return host, err
	}
	return openGPU(host)
}
