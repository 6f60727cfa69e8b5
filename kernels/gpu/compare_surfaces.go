package gpu

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/kernels/surface"
)

// This file is compare.go for surfaces, their sheets and their shade.

// layer notes the failure of a layer's constructor.
func (c *comparison) layer(l surface.Layer, err error) surface.Layer {
	c.note(err)
	return l
}

func (c *comparison) batch(view *kernels.View, pile *Pile, layers []surface.Layer) []Pass {
	b := c.NewBatch(c, view, pile)
	for _, layer := range layers {
		s, err := NewSurface(context.Background(), layer, 1)
		if c.note(err); err == nil {
			c.note(b.Add(c, s, layer.Cover(view)))
		}
	}
	passes, err := b.Passes(context.Background())
	c.note(err)
	return passes
}

func (c *comparison) drawnByGo(view *kernels.View, layers []surface.Layer) composite.Planes {
	r := view.Rect()
	p := hitPlanes(r.Area())
	c.note(surface.Draw(context.Background(), kernels.Go, view, 1, surface.Target{Rect: r, Depth: p.Depth, Color: p.Color, ID: p.ID}, layers...))
	return p
}

func (c *comparison) drawn(view *kernels.View, layers []surface.Layer) (Tile, []hit) {
	return result[hit](c, view.Rect(), Hits, append([]Pass{c.pass(c.Unpack(c, new(composite.Image)))}, c.batch(view, nil, layers)...)...)
}

func (c *comparison) surfaces(what string, view *kernels.View, layers ...surface.Layer) {
	if c.err != nil {
		return
	}
	want := c.drawnByGo(view, layers)
	_, got := c.drawn(view, layers)
	agree(c, what, view.Rect(), got, hitsOf(&want), func(a, b hit) bool {
		if math.IsInf(float64(b.depth), 1) {
			return a == b
		}
		c.shown++
		return math.Abs(float64(a.depth/b.depth)-1) <= depthMargin && a.id == b.id && a.color[3] == b.color[3] &&
			max(gap(a.color[0], b.color[0]), gap(a.color[1], b.color[1]), gap(a.color[2], b.color[2])) <= 1
	})
}

// blendedAlike compares two pixels, and counts those that show.
func (c *comparison) blendedAlike(margin uint16) func(a, b kernels.Pixel) bool {
	return func(a, b kernels.Pixel) bool {
		if b.A > 0 {
			c.shown++
		}
		return max(gap(a.R, b.R), gap(a.G, b.G), gap(a.B, b.B), gap(a.A, b.A)) <= margin
	}
}

// listed returns the sheets of a pile, which add fills.
func (c *comparison) listed(r kernels.Rect, opacities sheets.Opacities, far []Tile, add func(*Pile) error) Sheets {
	s := Sheets{Rect: r, Opacities: c.upload(slicex.View[byte](opacities))}
	pile, err := c.NewPile(c, r, opacities, far)
	if c.note(err); c.err == nil {
		c.note(add(pile))
	}
	if c.err == nil {
		_, err = pile.List(func(count int) (address uint64, err error) {
			s.Count = count
			s.Address, err = c.Table(make([]byte, int64(count)*SheetBytes))
			return s.Address, err
		})
		c.note(err)
	}
	return s
}

func (c *comparison) sheetsByGo(view *kernels.View, opacities sheets.Opacities, far kernels.Depths, layers []surface.Layer) sheets.List {
	ctx, alloc := context.Background(), func(n int) ([]sheets.Sheet, error) { return make([]sheets.Sheet, n), nil }
	t := surface.Translucent{Tiling: sheets.Tiling{Rect: view.Rect(), Opacities: opacities, Alloc: alloc}, Far: far}
	tiles, err := t.Collect(ctx, kernels.Go, view, 1, layers...)
	c.note(err)
	list := sheets.List{Sheets: make([]sheets.Sheet, tiles.Len()), Opacities: opacities}
	c.note(sheets.Join(ctx, 1, list.Sheets, view.Rect(), tiles))
	return list
}

// translucent compares the blend of some layers' sheets. The GPU draws half of the layers apart, as another rank would, and merges them in.
func (c *comparison) translucent(what string, view *kernels.View, opacities sheets.Opacities, far kernels.Depths, layers ...surface.Layer) {
	if c.err != nil {
		return
	}
	r, half := view.Rect(), len(layers)/2
	want := kernels.Image{Rect: r, Pix: make([]kernels.Pixel, r.Area())}
	c.note(sheets.Stack{c.sheetsByGo(view, opacities, far, layers)}.Flatten(context.Background(), 1, want))
	opaque := []Tile{c.tile(far.Rect, Depths, slicex.View[byte](far.Z))}
	other := c.listed(r, opacities, opaque, func(p *Pile) error { return p.Add(c.batch(view, p, layers[:half])...) })
	all := c.listed(r, opacities, opaque, func(p *Pile) error {
		c.note(p.Add(c.batch(view, p, layers[half:])...))
		return p.Merge(other)
	})
	_, got := result[kernels.Pixel](c, r, Blended, c.Flatten(all))
	agree(c, what, r, got, want.Pix, c.blendedAlike(math.MaxUint16/math.MaxUint8)) // a sheet's color has 8 bits, and may round the other way
}

// shaded compares the occlusion and shadows in the rows r. depths gives those of any view.
func (c *comparison) shaded(what string, s *shade.Scene, r kernels.Rect, depths func(*kernels.View) composite.Planes) {
	on := Shading{Scene: s}
	prepare := func(m *shade.Map, shadows bool, byGo func(*kernels.View, []float32)) uint64 {
		if m.View == (kernels.View{}) {
			return 0
		}
		m.Z = depths(&m.View).Depth
		drawn := c.tile(m.View.Rect(), Depths, slicex.View[byte](m.Z))
		t, _ := result[float32](c, m.View.Rect(), Depths, c.pass(c.Map(&m.View, shadows, []Tile{drawn})))
		byGo(&m.View, m.Z)
		return t.Address
	}
	on.SurroundingsAt, on.ShadowsAt = prepare(&s.Surroundings, false, shade.PrepareSurroundings), prepare(&s.Shadows, true, shade.PrepareShadows)
	picture, whole := depths(&s.View), s.View.Rect()
	on.Opaque = []Tile{c.tile(whole, Hits, slicex.View[byte](hitsOf(&picture)))}
	on.Strip = on.Opaque
	want, work := kernels.Image{Rect: r, Pix: make([]kernels.Pixel, r.Area())}, make([]float32, shade.WorkSize(&s.View, r.Height(), 1))
	c.note(s.Darken(context.Background(), kernels.Go, 1, kernels.Depths{Rect: whole, Z: picture.Depth}, work, want))
	s.SpareUnlit(want.Pix, picture.Color[whole.Offset(0, r.Y0):whole.Offset(0, r.Y1)])
	_, got := result[kernels.Pixel](c, r, Blended, c.pass(c.Darken(c, &on, r)))
	agree(c, what, r, got, want.Pix, c.blendedAlike(blendedMargin))
}
