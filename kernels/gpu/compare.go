package gpu

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// The kernels do the same arithmetic as the Go code. These margins are for processors on which Go fuses a
// multiply with an add, and for the last bit of a logarithm.
const (
	blendedMargin = 64 // in 65535ths, a quarter of an 8-bit level
	depthMargin   = 1e-6
)

// comparison runs kernels beside their Go twins, and keeps the first failure or difference.
type comparison struct {
	*Kernels
	held  []uint64
	err   error
	shown int // pixels that were not blank
}

func (c *comparison) note(err error) {
	if c.err == nil {
		c.err = err
	}
}

// end frees the comparison's device memory, and returns its outcome.
func (c *comparison) end() error {
	c.free()
	return c.err
}

func (c *comparison) free() {
	for _, address := range c.held {
		c.Context.Free(address)
	}
	c.held = nil
}

func (c *comparison) Values(data []byte) (uint64, error) { return c.Table(data) }

func (c *comparison) Forget([]byte) {}

func (c *comparison) Alloc(size int64) (uint64, error) {
	address, err := c.Context.Alloc(size)
	if err == nil {
		c.held = append(c.held, address)
	}
	return address, err
}

func (c *comparison) Table(data []byte) (uint64, error) {
	address, err := c.Alloc(int64(len(data)))
	if err != nil {
		return 0, err
	}
	return address, c.Context.Upload(address, data)
}

func (c *comparison) upload(data []byte) uint64 {
	address, err := c.Table(data)
	c.note(err)
	return address
}

func (c *comparison) tile(r kernels.Rect, format Format, data []byte) Tile {
	return Tile{r, format, c.upload(data)}
}

func (c *comparison) pass(p Pass, err error) Pass {
	c.note(err)
	return p
}

// result runs some passes on a tile full of rubbish, and returns it and its pixels.
func result[T any](c *comparison, r kernels.Rect, format Format, passes ...Pass) (Tile, []T) {
	dst := c.tile(r, format, slices.Repeat([]byte{0x3d}, int(format.Bytes(r))))
	pixels := make([]T, r.Area())
	if c.err == nil {
		c.note(c.Run(dst, passes...))
		c.note(c.Context.Download(slicex.View[byte](pixels), dst.Address))
	}
	return dst, pixels
}

func agree[T any](c *comparison, what string, r kernels.Rect, got, want []T, alike func(a, b T) bool) {
	for i := range want {
		if c.err == nil && !alike(got[i], want[i]) {
			c.err = fmt.Errorf("pixel (%d, %d) of %s is %v, and the Go kernel gives %v", r.X0+i%r.Width(), r.Y0+i/r.Width(), what, got[i], want[i])
		}
	}
}

func equal[T comparable](a, b T) bool { return a == b }

func gap[T uint8 | uint16](a, b T) T { return max(a, b) - min(a, b) }

// hit is a pixel of a tile of Hits.
type hit struct {
	depth float32
	color [4]uint8 // and the layer
	id    uint32
}

func hitsOf(p *composite.Planes) []hit {
	hits := make([]hit, p.Len())
	for i, depth := range p.Depth {
		if c := p.Color[i]; math.IsInf(float64(depth), 1) {
			hits[i].depth = depth
		} else {
			hits[i] = hit{depth, [4]uint8{uint8(c), uint8(c >> 8), uint8(c >> 16), uint8(c >> 24)}, p.ID[i]}
		}
	}
	return hits
}

func hitPlanes(n int) composite.Planes {
	return composite.Planes{Depth: make([]float32, n), Color: make([]uint32, n), ID: make([]uint32, n)}
}

// surroundings is the [Surfaces] that the Go kernels take.
type surroundings struct {
	far    kernels.Depths
	sheets sheets.List
}

func (c *comparison) volumes(what string, layers []volume.Layer, view *kernels.View, among surroundings) {
	m, err := volume.New(context.Background(), layers, 1)
	if c.note(err); c.err == nil {
		c.marched(what, view, m.Cover(view), among, m.March, func(on Surfaces) (Pass, error) { return c.March(c, m, view, on) })
	}
}

// bricks takes them in the order of a k-d tree, and a function that lists them from front to back.
func (c *comparison) bricks(what string, layers [][]volume.Layer, order func(*kernels.View) []int, view *kernels.View, among surroundings) {
	b, err := volume.NewBricks(context.Background(), layers, order, 1)
	if c.note(err); c.err == nil {
		c.marched(what, view, b.Cover(view), among, b.March, func(on Surfaces) (Pass, error) {
			return c.MarchBricks(context.Background(), c, c, NewBricks(b), view, on, 1)
		})
	}
}

func (c *comparison) marched(what string, view *kernels.View, r kernels.Rect, among surroundings,
	byGo func(context.Context, volume.Frame, kernels.Image) error, byGPU func(Surfaces) (Pass, error),
) {
	frame, list := volume.Frame{View: *view, Far: among.far, Backend: kernels.Go}, among.sheets
	on := Surfaces{Far: c.tile(among.far.Rect, Depths, slicex.View[byte](among.far.Z))}
	if n := len(list.Sheets); n > 0 {
		frame.Veils = sheets.Veils{Rect: r, Spans: make([][2]uint32, r.Area()), All: make([]sheets.Veil, n)}
		c.note(sheets.Stack{list}.Blend(context.Background(), 1, frame.Veils))
		on.Sheets = Sheets{view.Rect(), c.upload(slicex.View[byte](list.Sheets)), n, c.upload(slicex.View[byte](list.Opacities))}
	}
	want := kernels.Image{Rect: r, Pix: make([]kernels.Pixel, r.Area())}
	c.note(byGo(context.Background(), frame, want))
	_, got := result[kernels.Pixel](c, r, Blended, c.pass(byGPU(on)))
	agree(c, what, r, got, want.Pix, c.blendedAlike(blendedMargin))
}

// partial is a part of a picture, as a kernel drew it.
type partial struct {
	rect kernels.Rect
	composite.Planes
}

// both returns partial pictures for the Go loops, and for the GPU by way of its unpacking.
func (c *comparison) both(partials []partial, format Format) (stacks []composite.Stack, tiles []Tile) {
	for _, p := range partials {
		image := composite.Pack(p.rect, p.Planes, nil)
		dst := c.tile(p.rect, format, make([]byte, format.Bytes(p.rect)))
		if unpack := c.pass(c.Unpack(c, &image)); c.err == nil {
			c.note(c.Run(dst, unpack))
		}
		stacks, tiles = append(stacks, composite.Stack{image}), append(tiles, dst)
	}
	return stacks, tiles
}

// compositing compares what becomes of partial pictures within whole: finished at once, and merged first.
func (c *comparison) compositing(whole kernels.Rect, opaque, blended []partial, background kernels.Pixel, samples int) {
	loops, r := composite.For(kernels.Go), kernels.Rect{X1: whole.X1 / samples, Y1: whole.Y1 / samples}
	finish := func(what string, p *composite.Picture, opaque, blended []Tile) {
		want := make([][4]byte, r.Area())
		loops.Finish(slicex.View[byte](want), p, 0)
		_, got := result[[4]byte](c, r, Finished, c.pass(c.Finish(opaque, blended, background, samples)))
		agree(c, what, r, got, want, equal)
	}
	p := composite.Picture{Background: background, Width: r.Width(), Samples: samples}
	var solid, cloud []Tile
	p.Opaque, solid = c.both(opaque, Hits)
	p.Blended, cloud = c.both(blended, Blended)
	finish("a finished picture", &p, solid, cloud)

	runs := func() []composite.Run { return make([]composite.Run, whole.Area()) }
	p.Opaque = []composite.Stack{{loops.Merge(composite.Image{Runs: runs(), Planes: hitPlanes(whole.Area())}, p.Opaque)}}
	p.Blended = []composite.Stack{{loops.Merge(composite.Image{Runs: runs(), Planes: composite.Planes{Blended: make([]kernels.Pixel, whole.Area())}}, p.Blended)}}
	hits, _ := result[hit](c, whole, Hits, c.Merge(solid))
	blend, _ := result[kernels.Pixel](c, whole, Blended, c.Merge(cloud))
	finish("a merged picture", &p, []Tile{hits}, []Tile{blend})

	want := kernels.Depths{Rect: whole, Z: make([]float32, whole.Area())}
	p.Opaque[0].Depths(want)
	_, got := result[float32](c, whole, Depths, c.Merge(solid))
	agree(c, "the merged depths", whole, got, want.Z, equal)
	c.shown += r.Area()
}
