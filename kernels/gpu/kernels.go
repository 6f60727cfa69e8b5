package gpu

import (
	"cmp"
	_ "embed"
	"fmt"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
)

//go:embed kernels.ptx
var ptx string

// Kernels is the kernels, compiled for one GPU. It is safe for concurrent use.
type Kernels struct {
	Context *cuda.Context

	surfaces surfaceKernels
	sheets   sheetKernels
	shade    shadeKernels

	marchSimple, marchShaded, marchAny   cuda.Kernel[marchParams]
	marchNarrow, marchNarrowShaded       cuda.Kernel[marchParams]
	marchVeiled                          cuda.Kernel[marchParams]
	marchBricks, marchAnyBricks          cuda.Kernel[bricksParams]
	mergeBlended, mergeHits, mergeDepths cuda.Kernel[mergeParams]
	finish                               cuda.Kernel[finishParams]
	unpack                               cuda.Kernel[unpackParams]
}

// Load returns the kernels for a GPU, once they have drawn some tiny pictures as the plain Go kernels do.
func Load(device cuda.Device) (*Kernels, error) {
	c, err := device.Open()
	if err != nil {
		return nil, err
	}
	k := &Kernels{Context: c}
	if err := k.find(); err != nil {
		return nil, fmt.Errorf("%v cannot load oriel's kernels: %w", device, err)
	}
	if err := k.verify(); err != nil {
		return nil, fmt.Errorf("%v failed the start-up check: %w", device, err)
	}
	return k, nil
}

func (k *Kernels) find() error {
	m, err := k.Context.Load(ptx)
	if err != nil {
		return err
	}
	return cmp.Or(
		k.marchSimple.Find(m, "marchSimple"), k.marchShaded.Find(m, "marchShaded"), k.marchAny.Find(m, "marchAny"),
		k.marchNarrow.Find(m, "marchNarrow"), k.marchNarrowShaded.Find(m, "marchNarrowShaded"),
		k.marchVeiled.Find(m, "marchVeiled"), k.marchBricks.Find(m, "marchBricks"), k.marchAnyBricks.Find(m, "marchAnyBricks"),
		k.surfaces.find(m), k.sheets.find(m), k.shade.find(m),
		k.mergeBlended.Find(m, "mergeBlended"), k.mergeHits.Find(m, "mergeHits"), k.mergeDepths.Find(m, "mergeDepths"),
		k.finish.Find(m, "finish"), k.unpack.Find(m, "unpack"))
}

// Format is what a tile has for each pixel.
type Format uint8

// The formats.
const (
	Blended  Format = iota // a kernels.Pixel
	Hits                   // depth, colour and id, as in a surface.Target
	Depths                 // a float32
	Finished               // 8-bit red, green, blue and alpha

	chains // a Chain of c/pile.cuh
	counts // a uint32
	lights // a Lit of c/shade.cuh
)

// Bytes returns the size of a tile.
func (f Format) Bytes(r kernels.Rect) int64 { return f.pixelBytes() * int64(r.Area()) }

func (f Format) pixelBytes() int64 {
	return [...]int64{Blended: 8, Hits: 12, Depths: 4, Finished: 4, chains: 16, counts: 4, lights: 12}[f]
}

// Tile is a rectangle of a picture in device memory, row by row. Outside it the picture is blank.
type Tile struct {
	Rect    kernels.Rect
	Format  Format
	Address uint64
}

func rectOf(r kernels.Rect) rect { return rect{int32(r.X0), int32(r.Y0), int32(r.X1), int32(r.Y1)} }

func (t Tile) param() tile {
	return tile{rectOf(t.Rect), ptr[byte](t.Address), int32(t.Format.pixelBytes())}
}

// Pass is work on a tile, ready to be put on a stream.
type Pass func(s cuda.Stream, dst Tile) error

// Run applies some passes to a tile, in order, and waits for them.
func (k *Kernels) Run(dst Tile, passes ...Pass) error {
	err := k.Context.Do(func(s cuda.Stream) error {
		for _, pass := range passes {
			if err := pass(s, dst); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%v has failed: %w", k.Context.Device, err)
	}
	return nil
}

// everywhere holds any tile.
var everywhere = kernels.Rect{X1: 1<<31 - 1, Y1: 1<<31 - 1}

// newPass returns the pass that runs a kernel on a tile's pixels within cover. to is the target in params.
func newPass[P any](kernel cuda.Kernel[P], params *P, to *target, cover kernels.Rect) Pass {
	return func(s cuda.Stream, dst Tile) error {
		return launch(kernel, s, params, to, dst.Rect.Intersect(cover), dst)
	}
}

// launch starts a thread for each pixel of r.
func launch[P any](kernel cuda.Kernel[P], s cuda.Stream, params *P, to *target, r kernels.Rect, dst Tile) error {
	*to = target{rectOf(r), dst.param()}
	columns, rows := (r.Width()+blockWidth-1)/blockWidth, (r.Height()+blockHeight-1)/blockHeight
	return kernel.Launch(s, columns*rows, blockWidth*blockHeight, params)
}

// Memory gives the device addresses of copies of read-only arrays, which must stay until the passes have run.
type Memory interface {
	// Values is for the values of a [kernels.Block], which several layers may share.
	Values(data []byte) (uint64, error)
	// Table is for an array of the layer's own.
	Table(data []byte) (uint64, error)
	// Forget frees the copy of a table that will not be asked for again.
	Forget(table []byte)
}

// Scratch is memory for what only the passes at hand use.
type Scratch interface {
	Memory
	// Alloc returns the address of some bytes that hold anything.
	Alloc(size int64) (uint64, error)
}

// loader copies arrays to the device until one fails.
type loader struct {
	memory Memory
	err    error
}

func (l *loader) through(place func([]byte) (uint64, error), data []byte) (address uint64) {
	if l.err == nil && len(data) > 0 {
		address, l.err = place(data)
	}
	return address
}

func (l *loader) values(s kernels.Samples) values {
	return values{ptr[byte](l.through(l.memory.Values, s.Bytes)), int32(s.Encoding())}
}

func load[T any](l *loader, s []T) ptr[T] {
	return ptr[T](l.through(l.memory.Table, slicex.View[byte](s)))
}
