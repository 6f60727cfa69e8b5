package volume

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// cellBins lists the cells that may show in each tile of some pixels, roughly from front to back.
type cellBins struct {
	cover  kernels.Rect
	tiles  kernels.Rect // counted in tiles
	starts []int32      // of each tile's cells, and then their end
	cells  []int32
}

// tilesOf returns the tiles that hold some pixels, of which there is at least one.
func tilesOf(r kernels.Rect) kernels.Rect {
	return kernels.Rect{X0: r.X0 / tileSize, Y0: r.Y0 / tileSize, X1: (r.X1-1)/tileSize + 1, Y1: (r.Y1-1)/tileSize + 1}
}

func (b *cellBins) of(tile kernels.Rect) []int32 {
	x, y := tile.X0/tileSize, tile.Y0/tileSize
	if !b.tiles.Contains(x, y) {
		return nil
	}
	at := b.tiles.Offset(x, y)
	return b.cells[b.starts[at]:b.starts[at+1]]
}

// binner is the scratch space of binCells.
type binner struct {
	spots  []spot
	seen   []seenCell
	sorted []seenCell
}

// spot is the first pixel whose centre is not left of a point or above it, and the point's depth.
type spot struct {
	x, y  int32
	depth float32
}

// seenCell is a cell that lies across the centre of some pixel.
type seenCell struct {
	cell           int32
	depth          float32
	x0, y0, x1, y1 uint16 // its first and last tiles
}

var binners spare.Pool[binner]

func binCells(s *mesh.Solids, view *kernels.View, cover kernels.Rect) cellBins {
	if cover.Empty() {
		return cellBins{}
	}
	scratch := binners.Get()
	defer binners.Put(scratch)
	scratch.findSeen(s, view, cover)
	seen, b := scratch.byDepth(), cellBins{cover: cover, tiles: tilesOf(cover)}
	eachTile := func(do func(cell int32, tile int)) {
		for _, c := range seen {
			for y := int(c.y0); y <= int(c.y1); y++ {
				for tile, last := b.tiles.Offset(int(c.x0), y), b.tiles.Offset(int(c.x1), y); tile <= last; tile++ {
					do(c.cell, tile)
				}
			}
		}
	}
	// A tile's cells are counted two places on, and its end is found one place on, where the next tile's start belongs.
	b.starts = make([]int32, b.tiles.Area()+2)
	eachTile(func(_ int32, tile int) { b.starts[tile+2]++ })
	for i := 1; i < len(b.starts); i++ {
		b.starts[i] += b.starts[i-1]
	}
	b.cells = make([]int32, b.starts[len(b.starts)-1])
	eachTile(func(cell int32, tile int) {
		b.cells[b.starts[tile+1]] = cell
		b.starts[tile+1]++
	})
	return b
}

func (b *binner) findSeen(s *mesh.Solids, view *kernels.View, cover kernels.Rect) {
	eye := newLens(view)
	b.spots, b.seen = slices.Grow(b.spots[:0], len(s.Points))[:len(s.Points)], b.seen[:0]
	for i := range s.Points {
		at := eye.toView(&s.Points[i])
		x, y, _ := eye.project(at)
		b.spots[i] = spot{int32(pixelFrom(x, cover.X0, cover.X1)), int32(pixelFrom(y, cover.Y0, cover.Y1)), float32(at.depth)}
	}
	for cell := range s.Len() {
		corners := s.Corners(cell)
		first := b.spots[corners[0]]
		x0, y0, x1, y1, sum, behind := first.x, first.y, first.x, first.y, float32(0), 0
		for _, point := range corners {
			p := b.spots[point]
			x0, y0, x1, y1, sum = min(x0, p.x), min(y0, p.y), max(x1, p.x), max(y1, p.y), sum+p.depth
			if p.depth <= 0 {
				behind++
			}
		}
		r := kernels.Rect{X0: int(x0), Y0: int(y0), X1: int(x1), Y1: int(y1)}
		if behind > 0 {
			if behind == len(corners) {
				continue
			}
			r = view.Cover(boxOf(s, corners)).Intersect(cover)
		}
		if !r.Empty() {
			t := tilesOf(r)
			b.seen = append(b.seen, seenCell{int32(cell), sum / float32(len(corners)), uint16(t.X0), uint16(t.Y0), uint16(t.X1 - 1), uint16(t.Y1 - 1)})
		}
	}
}

// pixelFrom returns the first whole number that is at least x, within some limits.
func pixelFrom(x float64, least, most int) int {
	switch {
	case x >= float64(most):
		return most
	case x > float64(least):
		return int(math.Ceil(x))
	}
	return least
}

func boxOf(s *mesh.Solids, corners []int32) geom.Box {
	box := geom.Nowhere
	for _, point := range corners {
		box.Include(s.Points[point].Vec())
	}
	return box
}

// byDepth returns the cells that are seen, sorted so nearly that little is left to do for each ray.
func (b *binner) byDepth() []seenCell {
	const shelves = 2048
	near, far := infinity, -infinity
	for _, c := range b.seen {
		near, far = f32.AtMost(c.depth, near), f32.AtLeast(c.depth, far)
	}
	shelf := func(c *seenCell) int { return int(f32.Clamp((c.depth-near)*(shelves/(far-near)), 0, shelves-1)) }
	var next [shelves + 1]int32
	for i := range b.seen {
		next[shelf(&b.seen[i])+1]++
	}
	for i := range shelves {
		next[i+1] += next[i]
	}
	b.sorted = slices.Grow(b.sorted[:0], len(b.seen))[:len(b.seen)]
	for i := range b.seen {
		at := &next[shelf(&b.seen[i])]
		b.sorted[*at] = b.seen[i]
		*at++
	}
	return b.sorted
}
