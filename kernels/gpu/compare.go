package gpu

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/surface"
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

func (c *comparison) Table(data []byte) (uint64, error) {
	address, err := c.Context.Alloc(int64(len(data)))
	if err != nil {
		return 0, err
	}
	c.held = append(c.held, address)
	return address, c.Context.Upload(address, data)
}

func (c *comparison) tile(r kernels.Rect, format Format, data []byte) Tile {
	address, err := c.Table(data)
	c.note(err)
	return Tile{r, format, address}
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

func (c *comparison) volumes(what string, layers []volume.Layer, view *kernels.View, far kernels.Depths) {
	m, err := volume.New(context.Background(), layers, 1)
	if c.note(err); c.err != nil {
		return
	}
	r := m.Cover(view)
	want := kernels.Image{Rect: r, Pix: make([]kernels.Pixel, r.Area())}
	c.note(m.March(context.Background(), volume.Frame{View: *view, Far: far, Backend: kernels.Go}, want))
	_, got := result[kernels.Pixel](c, r, Blended, c.pass(c.March(c, m, view, c.tile(far.Rect, Depths, slicex.View[byte](far.Z)))))
	agree(c, what, r, got, want.Pix, func(a, b kernels.Pixel) bool {
		if b.A > 0 {
			c.shown++
		}
		return max(gap(a.R, b.R), gap(a.G, b.G), gap(a.B, b.B), gap(a.A, b.A)) <= blendedMargin
	})
}

func (c *comparison) surfaces(what string, view *kernels.View, layers ...surface.Layer) {
	r := view.Rect()
	want := hitPlanes(r.Area())
	c.note(surface.Draw(context.Background(), kernels.Go, view, 1, surface.Target{Rect: r, Depth: want.Depth, Color: want.Color, ID: want.ID}, layers...))
	passes := []Pass{c.pass(c.Unpack(c, new(composite.Image)))}
	for _, layer := range layers {
		s, err := NewSurface(context.Background(), layer, 1)
		c.note(err)
		passes = append(passes, c.pass(c.Draw(c, s, view)))
	}
	_, got := result[hit](c, r, Hits, passes...)
	agree(c, what, r, got, hitsOf(&want), func(a, b hit) bool {
		if math.IsInf(float64(b.depth), 1) {
			return a == b
		}
		c.shown++
		return math.Abs(float64(a.depth/b.depth)-1) <= depthMargin && a.id == b.id && a.color[3] == b.color[3] &&
			max(gap(a.color[0], b.color[0]), gap(a.color[1], b.color[1]), gap(a.color[2], b.color[2])) <= 1
	})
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
