package volume

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/sheets"
)

// This file turns the fog of a mesh into translucent sheets, so that it can take its place among the volumes of grids,
// which are split among the ranks in another way. Each sheet is a short stretch of a ray, blended, at the mean depth of
// what that stops. So a thin feature is one sheet, with its own opacity at its own depth.

// Sheeting says how [Cells.Collect] makes sheets.
type Sheeting struct {
	sheets.Tiling
	Layer uint8 // whose opacity is [sheets.OwnOpacity]
	// Densest is the greatest extinction of whatever the sheets will be blended with.
	Densest float64
}

// mostMisordered bounds the product of a sheet's optical thickness and that of the other fog along its stretch.
// An eighth of it, at most, is the share of the light that meets the two in the wrong order.
const mostMisordered = 0.005

// Collect is [Cells.March] into sheets, as the tiles that [sheets.Join] takes.
func (c *Cells) Collect(ctx context.Context, frame Frame, s *Sheeting) (sheets.Stack, error) {
	seen, err := c.look(ctx, &frame, s.Rect)
	if err != nil {
		return nil, err
	}
	return s.Collect(ctx, frame.Threads, tileSize, func(tile kernels.Rect, collector *sheets.Collector) {
		t := cellTiles.Get()
		defer cellTiles.Put(t)
		t.begin(c, &frame, tile)
		t.sheeter = sheeter{Sheeting: s, collector: collector, far: slices.Grow(t.sheeter.far[:0], tile.Area())[:tile.Area()]}
		for i := range t.sheeter.far {
			t.sheeter.far[i] = infinity // the rays have been cut at the frame's depths already
		}
		for i := range t.slabs {
			t.slabs[i].keeps = true
		}
		collector.Begin(tile, t.sheeter.far, s.Opacities)
		t.addAll(ctx, c, seen)
	})
}

// sheeter gathers the slabs of one ray after another into sheets.
type sheeter struct {
	*Sheeting
	collector *sheets.Collector // nil unless the tile is making sheets
	far       []float32

	pixel  int
	length float64 // of a unit of depth
	// The sheet in hand begins at the depth from. moment sums how far behind that its light is stopped.
	sum                     gathered
	from, thickness, moment float64
}

// addRay makes sheets of the slabs that some layers have kept, and enters those in the ray's sum.
func (s *sheeter) addRay(ray *gathered, pixel int, length float64, layers []slabber) {
	s.pixel, s.length = pixel, length
	eachMixed(layers, func(d depths, m matter) {
		depth := d.to - d.from
		// Parts that are well within the bound leave the choice of where a sheet ends to the loop below.
		parts := math.Ceil(min(2*math.Sqrt(m.thickness*s.Densest*depth*length/mostMisordered), m.thickness/mostMisordered))
		parts = max(parts, math.Ceil(m.thickness), 1) // dense fog stops the light near its front
		m.thickness /= parts
		for i := 0.0; i < parts && !ray.opaque(); i++ {
			s.add(depths{d.from + depth*i/parts, d.from + depth*(i+1)/parts}, m)
			ray.add(m)
		}
	})
	s.flush()
}

func (s *sheeter) add(d depths, m matter) {
	if (s.thickness+m.thickness)*min(s.Densest*(d.to-s.from)*s.length, 1) > mostMisordered {
		s.flush()
	}
	if s.thickness == 0 {
		s.sum, s.from, s.moment = gathered{clear: 1}, d.from, 0
	}
	before := s.sum.clear
	s.sum.add(m)
	s.thickness, s.moment = s.thickness+m.thickness, s.moment+(before-s.sum.clear)*((d.from+d.to)/2-s.from)
}

func (s *sheeter) flush() {
	if opacity := 1 - s.sum.clear; s.thickness > 0 && opacity > 0 {
		rgb := [3]float64{s.sum.red / opacity, s.sum.green / opacity, s.sum.blue / opacity}
		s.collector.Add(s.pixel, float32(s.from+s.moment/opacity), sheets.OwnLook(s.Layer, opacity, rgb))
	}
	s.thickness = 0
}
