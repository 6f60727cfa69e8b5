package volume

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Cells draws meshes as volumes with no grid and no step. It finds where each ray enters and leaves each cell, so a
// cell counts for the length that the ray has in it, however thin it is.
//
// A frame first lists the cells of each tile (cells_bins.go). A tile then takes its bricks from front to back. It
// draws their cells' faces to get each ray's chords (cells_chords.go, and cells_scan.go with vector instructions), and
// adds those up in order (cells_slabs.go).
type Cells struct {
	layers      []*CellLayer
	bricks      []CellBrick
	frontToBack func(*kernels.View) []int
	probed      atomic.Pointer[sight] // the last of a single pixel, which a probe draws to many depths
}

// CellLayer is how a layer of [Cells] looks.
type CellLayer struct {
	table   Table
	zones   []zone
	visible []kernels.Range
	clip    *geom.Box
}

// NewCellLayer prepares a transfer function for a mesh within some bounds. Unless clip is nil, only what is inside it is drawn.
func NewCellLayer(t Transfer, bounds geom.Box, clip *geom.Box) (*CellLayer, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	length := max(bounds.Diagonal(), math.SmallestNonzeroFloat32)
	table := newTable(&t, length)
	return &CellLayer{table, zonesOf(&table, length), table.visible(), clip}, nil
}

// Solids returns those of a part's cells that the layer may show in a box.
func (l *CellLayer) Solids(p mesh.Part, box geom.Box, shade bool) (*mesh.Solids, error) {
	if l.clip != nil {
		box = box.Intersect(*l.clip)
	}
	return mesh.NewSolids(p, box, func(lo, hi float32) bool { return overlaps(l.visible, kernels.Range{Min: lo, Max: hi}) }, shade)
}

// CellBrick is a box that no other overlaps, and each layer's cells that reach it. Its sides may be infinite.
type CellBrick struct {
	Box    geom.Box
	Solids []*mesh.Solids
}

// NewCells returns the marcher of some bricks. frontToBack lists them so that none hides one before it.
func NewCells(layers []*CellLayer, bricks []CellBrick, frontToBack func(*kernels.View) []int) *Cells {
	return &Cells{layers: layers, bricks: bricks, frontToBack: frontToBack}
}

// Bytes returns the memory that the cells hold, and that a frame's lists of them take.
func (c *Cells) Bytes() (bytes int64) {
	const listed = 8
	for _, b := range c.bricks {
		for _, s := range b.Solids {
			bytes += s.Bytes() + listed*int64(s.Len())
		}
	}
	return bytes
}

// Cover is [Marcher.Cover].
func (c *Cells) Cover(v *kernels.View) (r kernels.Rect) {
	for i := range c.bricks {
		for layer := range c.layers {
			r = r.Union(c.cover(v, &c.bricks[i], layer))
		}
	}
	return r
}

func (c *Cells) cover(v *kernels.View, b *CellBrick, layer int) kernels.Rect {
	box := b.Box.Intersect(b.Solids[layer].Bounds)
	if clip := c.layers[layer].clip; clip != nil {
		box = box.Intersect(*clip)
	}
	return v.Cover(box)
}

// March is [Marcher.March].
func (c *Cells) March(ctx context.Context, frame Frame, dst kernels.Image) error {
	if err := frame.check(dst); err != nil {
		return err
	}
	seen, err := c.look(ctx, &frame, dst.Rect)
	if err != nil {
		return err
	}
	return kernels.Tiles(ctx, frame.Threads, dst.Rect, tileSize, tileSize, func(_ int, tile kernels.Rect) {
		t := cellTiles.Get()
		defer cellTiles.Put(t)
		t.begin(c, &frame, tile)
		t.addAll(ctx, c, seen)
		for y := tile.Y0; y < tile.Y1; y++ {
			row, sums := dst.Row(y, tile.X0, tile.X1), t.sums[tile.Offset(tile.X0, y):]
			for x := range row {
				row[x] = sums[x].pixel()
			}
		}
	})
}

// sight is the cells that some pixels of a view may show.
type sight struct {
	view   kernels.View
	pixels kernels.Rect
	order  []int      // of the bricks
	lists  []cellBins // for each layer of each of those
}

func (c *Cells) look(ctx context.Context, frame *Frame, r kernels.Rect) (*sight, error) {
	if last := c.probed.Load(); last != nil && last.view == frame.View && last.pixels == r {
		return last, nil
	}
	s, layers := &sight{view: frame.View, pixels: r, order: c.frontToBack(&frame.View)}, len(c.layers)
	s.lists = make([]cellBins, len(s.order)*layers)
	err := parallel.Do(ctx, frame.Threads, len(s.lists), func(_, i int) {
		brick := &c.bricks[s.order[i/layers]]
		s.lists[i] = binCells(brick.Solids[i%layers], &s.view, c.cover(&s.view, brick, i%layers).Intersect(r))
	})
	if err == nil && r.Area() == 1 {
		c.probed.Store(s)
	}
	return s, err
}

// cellTile is the scratch space in which one tile passes through its bricks.
type cellTile struct {
	frame *Frame
	rect  kernels.Rect
	sums  [tileSize * tileSize]gathered
	open  int // how many rays are not opaque yet

	chords  []chords  // for each layer
	slabs   []slabber // likewise
	sheeter sheeter
}

var cellTiles spare.Pool[cellTile]

func (t *cellTile) begin(c *Cells, frame *Frame, tile kernels.Rect) {
	t.frame, t.rect, t.open, t.sheeter.collector = frame, tile, tile.Area(), nil
	for i := range t.sums {
		t.sums[i] = gathered{clear: 1}
	}
	t.chords, t.slabs = slices.Grow(t.chords[:0], len(c.layers))[:len(c.layers)], slices.Grow(t.slabs[:0], len(c.layers))[:len(c.layers)]
	for i, l := range c.layers {
		t.slabs[i] = slabber{layer: l, keeps: len(c.layers) > 1, slabs: t.slabs[i].slabs[:0]}
	}
}

// addAll draws the bricks from front to back, until all the rays are opaque.
func (t *cellTile) addAll(ctx context.Context, c *Cells, seen *sight) {
	for i := 0; i < len(seen.order) && t.open > 0 && ctx.Err() == nil; i++ {
		t.add(&c.bricks[seen.order[i]], seen.lists[i*len(c.layers):][:len(c.layers)])
	}
}

// add draws a brick behind those before it. It has a list of cells for each layer.
func (t *cellTile) add(b *CellBrick, lists []cellBins) {
	var r kernels.Rect
	for i := range lists {
		if len(lists[i].of(t.rect)) > 0 {
			r = r.Union(lists[i].cover.Intersect(t.rect))
		}
	}
	if !r.Empty() {
		t.addIn(r, b, lists)
	}
}

// addIn is add for some of the tile's pixels. It takes fewer at a time if their rays cross very many cells.
func (t *cellTile) addIn(r kernels.Rect, b *CellBrick, lists []cellBins) {
	for i := range lists {
		if !t.chords[i].find(b.Solids[i], lists[i].of(t.rect), t.frame, r) {
			first, second := r, r
			if r.Width() > r.Height() {
				first.X1, second.X0 = r.X0+r.Width()/2, r.X0+r.Width()/2
			} else {
				first.Y1, second.Y0 = r.Y0+r.Height()/2, r.Y0+r.Height()/2
			}
			t.addIn(first, b, lists)
			t.addIn(second, b, lists)
			return
		}
	}
	for y := r.Y0; y < r.Y1; y++ {
		for x := r.X0; x < r.X1; x++ {
			if sum := &t.sums[t.rect.Offset(x, y)]; !sum.opaque() {
				if t.addRay(sum, &b.Box, x, y); sum.opaque() {
					t.open--
				}
			}
		}
	}
}

// addRay adds up the chords of one pixel's ray, as far as they are in a brick's box.
func (t *cellTile) addRay(sum *gathered, box *geom.Box, x, y int) {
	crosses := false
	for i := range t.chords {
		crosses = crosses || len(t.chords[i].of(x, y)) > 0
	}
	if !crosses {
		return
	}
	origin, way := t.frame.View.Ray(x, y)
	seen := depths{0, math.Inf(1)}
	if far := &t.frame.Far; far.Rect.Contains(x, y) {
		seen.to = float64(far.Z[far.Rect.Offset(x, y)])
	}
	own := seen.within(box, &origin, &way)
	if own.from >= own.to {
		return
	}
	if veils := t.frame.Veils.At(x, y); len(veils) > 0 {
		t.addVeiled(sum, x, y, seen, own, veils)
	} else {
		t.addPart(sum, x, y, seen, own)
	}
}

// addPart adds up one part of what is seen of a pixel's ray.
func (t *cellTile) addPart(sum *gathered, x, y int, seen, own depths) {
	origin, way := t.frame.View.Ray(x, y)
	length := math.Sqrt(way.Dot(way))
	for i := range t.slabs {
		s, shown := &t.slabs[i], seen
		if s.layer.clip != nil {
			shown = seen.within(s.layer.clip, &origin, &way)
		}
		s.sum, s.own, s.length, s.perLength = *sum, own, length, 1/length
		s.divide(inOrder(t.chords[i].of(x, y)), shown)
	}
	switch {
	case t.sheeter.collector != nil:
		t.sheeter.addRay(sum, t.rect.Offset(x, y), length, t.slabs)
	case len(t.slabs) == 1:
		*sum = t.slabs[0].sum
	default:
		eachMixed(t.slabs, func(_ depths, m matter) { sum.add(m) })
	}
}

// depths is a part of a ray.
type depths struct{ from, to float64 }

// within returns the part that is in a box. Two boxes that share a side cut a ray at the same depth, and a ray that
// lies in that side is in the upper one.
func (d depths) within(box *geom.Box, origin, way *geom.Vec) depths {
	for axis, pace := range way {
		enter, leave := box.Min[axis]-origin[axis], box.Max[axis]-origin[axis]
		switch {
		case pace > 0:
			d = depths{max(d.from, enter/pace), min(d.to, leave/pace)}
		case pace < 0:
			d = depths{max(d.from, leave/pace), min(d.to, enter/pace)}
		case enter > 0 || leave <= 0:
			return depths{}
		}
	}
	return d
}
