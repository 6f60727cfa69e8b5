package bench

import (
	"context"
	"fmt"
	"image"
	"math"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/render/swap"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Composite measures compositing alone, on the images that peers/render/README.md
// defines for IceT. They are held as the kernels draw them, and go through the
// tasks of a real frame, from the search for active pixels to 8-bit rows on rank 0.
type Composite struct {
	Mode          string // z or blend
	Width, Height int
	Cover         float64 // the share of the picture that each rank has
	Frames        int
	Backend       string
}

// CompositeResult is the median time of a frame.
type CompositeResult struct {
	Ranks   int     `json:"ranks"`
	Backend string  `json:"backend"`
	FrameMS float64 `json:"frame_ms"`
}

// Check refuses settings that cannot be measured.
func (c Composite) Check() error {
	switch {
	case c.Mode != "z" && c.Mode != "blend":
		return fault.Inputf("the mode is %q; it must be z or blend", c.Mode)
	case !(c.Cover >= 0 && c.Cover <= 1):
		return fault.Inputf("the cover is %v; it must be from 0 to 1", c.Cover)
	}
	return checkFrames(c.Width, c.Height, c.Frames)
}

// Run times the frames, and checks the last against a serial composite.
func (c Composite) Run(ctx context.Context, rt *promise.Runtime) (result CompositeResult, err error) {
	r, err := render.New(rt, c.Backend)
	if err != nil {
		return result, err
	}
	defer r.Close()
	r.ExplainBackend()
	result = CompositeResult{Ranks: len(rt.Executors()), Backend: r.Backend()}

	canvases := make([]promise.Promise[canvas], result.Ranks)
	for part, rank := range rt.Executors() {
		canvases[part] = promise.Exec(rt, paint, painter{c, part, result.Ranks}, promise.On(rank))
		defer rt.Release(canvases[part])
	}
	graph, err := promise.Record(rt, func(g *promise.Graph, layout promise.Promise[swap.Layout]) promise.Promise[[]swap.Band] {
		draw := func(part int, cut swap.Cut, _ swap.Seen) swap.Pieces {
			return promise.Parts(g, pack, packArgs{layout, canvases[part], part, cut}, cut.Count, promise.On(g.Executors()[part]))
		}
		if c.Mode == "z" {
			return swap.Build(g, swap.Drawers{Opaque: draw})
		}
		return swap.Build(g, swap.Drawers{Blended: draw})
	})
	if err != nil {
		return result, err
	}
	defer graph.Close()

	layout := swap.Layout{Width: c.Width, Height: c.Height, Samples: 1, Background: kernels.Pixel{A: math.MaxUint16}, Backend: r.Backend()}
	picture := image.NewNRGBA(image.Rect(0, 0, c.Width, c.Height))
	result.FrameMS, err = medianFrame(c.Frames, func() error {
		frame := graph.Replay(layout)
		defer rt.Release(frame)
		return swap.Assemble(ctx, rt, frame, picture)
	})
	if err != nil {
		return result, err
	}
	return result, c.verify(picture, result.Ranks)
}

// painter makes one rank's image.
type painter struct {
	Scene       Composite
	Rank, Ranks int
}

func (p *painter) rect() kernels.Rect {
	side := math.Sqrt(p.Scene.Cover)
	w, h := int(math.Round(float64(p.Scene.Width)*side)), int(math.Round(float64(p.Scene.Height)*side))
	gaps := max(p.Ranks-1, 1)
	x, y := (p.Scene.Width-w)*p.Rank/gaps, (p.Scene.Height-h)*p.Rank/gaps
	return kernels.Rect{X0: x, Y0: y, X1: x + w, Y1: y + h}
}

// blendAlpha is the alpha, out of 255, of every active pixel in blend mode.
const blendAlpha = 128

func (p *painter) pixel(x, y int) (rgb [3]int, depth float32) {
	rgb = [3]int{(x + 37*p.Rank) % 128, (y + 59*p.Rank) % 128, 83 * p.Rank % 128}
	return rgb, float32((x/16+y/16+p.Rank)%p.Ranks+1) / float32(p.Ranks+1)
}

type canvas struct {
	Rect   kernels.Rect
	Planes composite.Planes
}

var paint = promise.Register("bench.paint", func(ctx *promise.Context, p painter) (canvas, error) {
	r, mode := p.rect(), composite.Blend
	if p.Scene.Mode == "z" {
		mode = composite.Depth
	}
	planes, err := device.Alloc(ctx, mode, r.Area())
	if err != nil {
		return canvas{}, err
	}
	for i := range r.Area() {
		rgb, depth := p.pixel(r.X0+i%r.Width(), r.Y0+i/r.Width())
		if mode == composite.Depth {
			planes.Depth[i], planes.Color[i], planes.ID[i] = depth, uint32(rgb[0]|rgb[1]<<8|rgb[2]<<16), 0
		} else {
			planes.Blended[i] = kernels.Pixel{R: uint16(257 * rgb[0]), G: uint16(257 * rgb[1]), B: uint16(257 * rgb[2]), A: 257 * blendAlpha}
		}
	}
	return canvas{r, planes}, nil
})

type packArgs struct {
	Layout promise.Promise[swap.Layout]
	Canvas promise.Promise[canvas]
	Part   int
	Cut    swap.Cut
}

// pack is what a frame's drawing task does once it has drawn. Every pixel of a canvas is active, so it is left as it was.
var pack = promise.Register("bench.pack", func(ctx *promise.Context, a packArgs) ([]swap.Piece, error) {
	layout, drawn := a.Layout.Value(), a.Canvas.Value()
	d, err := device.Open(ctx, layout.Backend)
	if err != nil {
		return nil, err
	}
	layout.Place = a.Part
	picture, err := d.Take(drawn.Rect, drawn.Planes)
	return a.Cut.Split(&layout, picture), err
})

func (c Composite) verify(picture *image.NRGBA, ranks int) error {
	painters, rects := make([]painter, ranks), make([]kernels.Rect, ranks)
	for rank := range painters {
		painters[rank] = painter{c, rank, ranks}
		rects[rank] = painters[rank].rect()
	}
	for i := range c.Width * c.Height {
		x, y := i%c.Width, i/c.Width
		want, nearest := [4]float64{3: 255}, float32(1)
		for rank := ranks - 1; rank >= 0; rank-- {
			if !rects[rank].Contains(x, y) {
				continue
			}
			rgb, depth := painters[rank].pixel(x, y)
			shows := 1 - blendAlpha/255.0
			if c.Mode == "z" {
				if depth >= nearest {
					continue
				}
				shows, nearest = 0, depth
			}
			for channel, value := range rgb {
				want[channel] = float64(value) + shows*want[channel]
			}
		}
		for channel, got := range picture.Pix[4*i:][:4] {
			if math.Abs(float64(got)-want[channel]) > 0.55 {
				return fmt.Errorf("channel %d of pixel (%d, %d) is %d, and a serial composite gives %.2f", channel, x, y, got, want[channel])
			}
		}
	}
	return nil
}
