package surface

import (
	"context"
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/sheets"
)

// Translucent says how to draw layers that can be seen through.
type Translucent struct {
	sheets.Tiling // whose opacities go by Style.Layer
	// Far hides what is behind it. A sheet that is level with an opaque surface lies on top of that.
	// It covers Rect, or is zero.
	Far kernels.Depths
}

// Collect returns every crossing of the layers that can be seen, as the tiles that [sheets.Join] takes.
func (t *Translucent) Collect(ctx context.Context, backend kernels.Backend, view *kernels.View, threads int, layers ...Layer) (sheets.Stack, error) {
	if !backend.Available() {
		return nil, fmt.Errorf("this processor has no %q back end", backend)
	}
	if err := fetchAll(layers); err != nil {
		return nil, err
	}
	vector := vectorStages[backend]
	return t.Tiling.Collect(ctx, threads, tileSize(t.Rect, threads), func(tile kernels.Rect, collector *sheets.Collector) {
		b := batches.Get().(*batch)
		defer batches.Put(b)
		c := b.begin(vector, view, tile)
		if c.sheets = collector; vector == nil {
			c.batch = nil
		}
		t.limit(c, tile)
		collector.Begin(c.Rect, c.Depth, t.Opacities)
		for _, layer := range layers {
			layer.draw(*c)
		}
	})
}

// limit gives a tile the depths behind which nothing shows.
func (t *Translucent) limit(c *canvas, tile kernels.Rect) {
	for y := tile.Y0; y < tile.Y1; y++ {
		depths := c.Depth[c.Rect.Offset(tile.X0, y):][:tile.Width()]
		if t.Far.Z == nil {
			for x := range depths {
				depths[x] = float32(math.Inf(1))
			}
			continue
		}
		for x, z := range t.Far.Z[t.Far.Rect.Offset(tile.X0, y):][:len(depths)] {
			depths[x] = sheets.JustBehind(z)
		}
	}
}

// offer gives pixel i a surface. That competes with the pixel's others if it is opaque, and otherwise joins them.
func (c *canvas) offer(i int, depth float32, color, id uint32) {
	if c.sheets != nil {
		c.sheets.Add(i, depth, precedence(color, id))
	} else {
		c.keepNearer(i, depth, color, id)
	}
}
