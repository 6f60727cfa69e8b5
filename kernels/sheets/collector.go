package sheets

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/kernels"
)

// Tiling says how to gather the sheets of some pixels.
type Tiling struct {
	Rect      kernels.Rect
	Opacities Opacities
	// Alloc gives memory for the sheets of a tile. It is called from several goroutines.
	Alloc func(n int) ([]Sheet, error)
}

var collectors = sync.Pool{New: func() any { return new(Collector) }}

// Collect has draw begin a collector and fill it, for each square tile of some size. It returns the tiles as [Join] takes them.
func (t *Tiling) Collect(ctx context.Context, threads, size int, draw func(tile kernels.Rect, c *Collector)) (Stack, error) {
	grid := kernels.Rect{X0: t.Rect.X0 / size, Y0: t.Rect.Y0 / size, X1: t.Rect.X1/size + 1, Y1: t.Rect.Y1/size + 1}
	tiles, errs := make(Stack, grid.Area()), make([]error, grid.Area())
	cancelled := kernels.Tiles(ctx, threads, t.Rect, size, size, func(_ int, tile kernels.Rect) {
		c, i := collectors.Get().(*Collector), grid.Offset(tile.X0/size, tile.Y0/size)
		defer collectors.Put(c)
		if draw(tile, c); c.count > 0 {
			if tiles[i].Sheets, errs[i] = t.Alloc(c.count); errs[i] == nil {
				c.sortInto(tiles[i].Sheets)
			}
		}
	})
	return slices.DeleteFunc(tiles, func(l List) bool { return len(l.Sheets) == 0 }), cmp.Or(cancelled, cmp.Or(errs...))
}

// Collector gathers the sheets of one tile, in any order. Its memory serves one tile after another.
type Collector struct {
	opacities Opacities
	rect      kernels.Rect
	far       []float32
	chains    []chain
	links     []link // the first is not used, so that 0 can end a chain
	free      int32  // the chain of links that can be used again
	count     int    // of the links in the pixels' chains
	ray       []Sheet
}

// chain is the sheets of one pixel.
type chain struct {
	last int32
	// passed is about the share of the light that gets through, which tells when to look for hidden sheets.
	passed float32
}

type link struct {
	look     uint64
	depth    float32
	previous int32
}

// Begin empties the collector. far holds, for each pixel of r, the depth behind which nothing shows.
// The collector lowers it where the sheets have become opaque.
func (c *Collector) Begin(r kernels.Rect, far []float32, opacities Opacities) {
	c.opacities, c.rect, c.far, c.free, c.count = opacities, r, far, 0, 0
	c.links, c.chains = append(c.links[:0], link{}), slices.Grow(c.chains[:0], r.Area())[:r.Area()]
	for i := range c.chains {
		c.chains[i] = chain{passed: 1}
	}
}

// Add gives a sheet to the pixel with an offset, unless it is hidden there.
func (c *Collector) Add(pixel int, depth float32, look uint64) {
	if !(depth <= c.far[pixel]) {
		return
	}
	own, at := &c.chains[pixel], c.free
	if added := (link{look, depth, own.last}); at == 0 {
		at, c.links = int32(len(c.links)), append(c.links, added)
	} else {
		c.free, c.links[at] = c.links[at].previous, added
	}
	c.count++
	if own.last, own.passed = at, own.passed*(1-c.opacities.of(look)); own.passed < darkest {
		c.dropHidden(pixel)
	}
}

// dropHidden frees the sheets of a pixel that those in front of them hide.
func (c *Collector) dropHidden(pixel int) {
	const respite = 8 // so that an opaque ray is not sorted again for every sheet
	own := &c.chains[pixel]
	c.ray = c.appendRay(c.ray[:0], own.last, 0)
	count, passed := c.opacities.shown(c.ray)
	if own.passed = passed; passed < darkest {
		own.passed, c.far[pixel] = respite*darkest, c.ray[count-1].depth()
	}
	for range len(c.ray) - count {
		dropped := own.last
		own.last, c.links[dropped].previous, c.free = c.links[dropped].previous, c.free, dropped
		c.count--
	}
	for at := own.last; at != 0; at = c.links[at].previous {
		count--
		c.links[at].look, c.links[at].depth = c.ray[count].Look, c.ray[count].depth()
	}
}

// appendRay appends a chain's sheets in order, at the place of their pixel.
func (c *Collector) appendRay(sheets []Sheet, last int32, place uint64) []Sheet {
	first := len(sheets)
	for at := last; at != 0; at = c.links[at].previous {
		sheets = append(sheets, Sheet{place | uint64(math.Float32bits(c.links[at].depth)), c.links[at].look})
	}
	// Shapes are mostly drawn from front to back, so an insertion sort has little to do.
	const mostToInsert = 64
	ray := sheets[first:]
	if slices.Reverse(ray); len(ray) > mostToInsert {
		slices.SortFunc(ray, compare)
		return sheets
	}
	for i := 1; i < len(ray); i++ {
		for j := i; j > 0 && ray[j].before(ray[j-1]); j-- {
			ray[j], ray[j-1] = ray[j-1], ray[j]
		}
	}
	return sheets
}

// sortInto writes the sheets to dst, which has room for just those.
func (c *Collector) sortInto(dst []Sheet) {
	dst = dst[:0]
	for y := c.rect.Y0; y < c.rect.Y1; y++ {
		for x, own := range c.chains[c.rect.Offset(c.rect.X0, y):][:c.rect.Width()] {
			if own.last != 0 {
				dst = c.appendRay(dst, own.last, placeOf(c.rect.X0+x, y, 0))
			}
		}
	}
}
