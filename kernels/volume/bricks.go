package volume

import (
	"context"
	"math"
	"sync"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
)

// Bricks draws many small grids that do not overlap, such as those of an adaptive grid, each with a step of its own.
// A ray is cut exactly where it passes from one to the next, so no length is lost or counted twice.
type Bricks struct {
	marchers    []*Marcher
	frontToBack func(*kernels.View) []int
	shared      [][]byte
	box         geom.Box // around all that shows
}

// NewBricks prepares each brick's layers, which differ from brick to brick only in their blocks, steps and clip boxes.
// frontToBack lists the bricks so that none hides one before it.
func NewBricks(ctx context.Context, bricks [][]Layer, frontToBack func(*kernels.View) []int, threads int) (*Bricks, error) {
	b, errs := &Bricks{marchers: make([]*Marcher, len(bricks)), frontToBack: frontToBack, box: geom.Nowhere}, make([]error, len(bricks))
	var tables sync.Map
	err := parallel.Do(ctx, threads, len(bricks), func(_, i int) {
		b.marchers[i], errs[i] = newMarcher(ctx, bricks[i], 1, func(layer int, step float64) Table {
			table, _ := tables.LoadOrStore([2]float64{float64(layer), step}, sync.OnceValue(func() Table { return newTable(&bricks[i][layer].Transfer, step) }))
			return table.(func() Table)()
		})
	})
	for i := 0; i < len(errs) && err == nil; i++ {
		err = errs[i]
	}
	if err != nil || len(bricks) == 0 {
		return b, err
	}
	for _, layer := range bricks[0] {
		b.shared = append(b.shared, layer.Block.Shared)
	}
	for _, m := range b.marchers {
		b.box = b.box.Union(m.Shown())
	}
	return b, nil
}

// Marchers returns each brick's, and the arrays that their blocks share, for a back end outside this package.
func (b *Bricks) Marchers() (all []*Marcher, shared [][]byte) { return b.marchers, b.shared }

// shown returns the bricks that have anything to show, so that none hides one before it.
func (b *Bricks) shown(view *kernels.View) (shown []*Marcher) {
	for _, i := range b.frontToBack(view) {
		if len(b.marchers[i].fields) > 0 {
			shown = append(shown, b.marchers[i])
		}
	}
	return shown
}

// Bytes is [Marcher.Bytes].
func (b *Bricks) Bytes() (bytes int64) {
	const fieldBytes = 3 << 10
	for _, m := range b.marchers {
		bytes += m.Bytes() + fieldBytes*int64(len(m.fields))
	}
	return bytes
}

// Cover is [Marcher.Cover].
func (b *Bricks) Cover(v *kernels.View) kernels.Rect { return v.Cover(b.box) }

// aimed is a brick in one frame.
type aimed struct {
	*Marcher
	rays  []Rays
	cover kernels.Rect
}

// March is [Marcher.March]. Each tile passes through its own bricks from front to back, and so ends its rays early.
func (b *Bricks) March(ctx context.Context, frame Frame, dst kernels.Image) error {
	if err := frame.check(dst); err != nil || dst.Rect.Empty() {
		return err
	}
	tiles := tilesOf(dst.Rect)
	lists := make([][]*aimed, tiles.Area())
	for _, m := range b.shown(&frame.View) {
		brick := &aimed{Marcher: m, cover: m.Cover(&frame.View).Intersect(dst.Rect)}
		if brick.cover.Empty() {
			continue
		}
		for _, f := range m.fields {
			brick.rays = append(brick.rays, m.Rays(f, &frame.View))
		}
		own := tilesOf(brick.cover)
		for y := own.Y0; y < own.Y1; y++ {
			for at := tiles.Offset(own.X0, y); at < tiles.Offset(own.X1, y); at++ {
				lists[at] = append(lists[at], brick)
			}
		}
	}
	return kernels.Tiles(ctx, frame.Threads, dst.Rect, tileSize, tileSize, func(_ int, tile kernels.Rect) {
		s := stacks.Get().(*stack)
		defer stacks.Put(s)
		s.draw(&frame, lists[tiles.Offset(tile.X0/tileSize, tile.Y0/tileSize)], tile, dst)
	})
}

// stack is the scratch space in which one tile passes through its bricks.
type stack struct {
	worker
	own   job
	drawn [tileSize * tileSize]kernels.Pixel
	// depths is where the rays end, which is at the eye for those that are opaque already.
	depths [tileSize * tileSize]float32
	sums   [tileSize * tileSize]glow
}

var stacks = sync.Pool{New: func() any { return new(stack) }}

func (s *stack) draw(frame *Frame, bricks []*aimed, tile kernels.Rect, dst kernels.Image) {
	s.job, s.own.far, s.own.veils = &s.own, frame.Far, frame.Veils
	defer func() { s.own = job{} }()
	for y := tile.Y0; y < tile.Y1; y++ {
		for x, i := tile.X0, tile.Offset(tile.X0, y); x < tile.X1; x, i = x+1, i+1 {
			s.depths[i], s.sums[i] = s.farAt(x, y), glow{clear: 1}
		}
	}
	s.far = kernels.Depths{Rect: tile, Z: s.depths[:]}
	for open := tile.Area(); len(bricks) > 0 && open > 0; bricks = bricks[1:] {
		brick := bricks[0]
		s.fields, s.rays, s.stages, s.whole = brick.fields, brick.rays, brick.stagesFor(frame.Backend), brick.whole()
		s.dst = kernels.Image{Rect: brick.cover.Intersect(tile), Pix: s.drawn[:]}
		s.fit(len(s.fields))
		s.worker.draw(s.dst.Rect, tileLevels-1, []span{s.whole})
		open -= s.addBehind(tile)
	}
	for y := tile.Y0; y < tile.Y1; y++ {
		row, sums := dst.Row(y, tile.X0, tile.X1), s.sums[tile.Offset(tile.X0, y):]
		for x := range row {
			row[x] = sums[x].pixel()
		}
	}
}

// addBehind blends the brick that has been drawn behind those before it, and returns how many rays it has ended.
func (s *stack) addBehind(tile kernels.Rect) (ended int) {
	const unit, darkest = 1.0 / math.MaxUint16, 1.01 / (1 << lastHalving)
	r := s.dst.Rect
	for y := r.Y0; y < r.Y1; y++ {
		first := tile.Offset(r.X0, y)
		for x, p := range s.dst.Row(y, r.X0, r.X1) {
			if p.A == 0 {
				continue
			}
			sum := &s.sums[first+x]
			share := sum.clear * unit
			sum.color[0] += float32(share * float32(p.R))
			sum.color[1] += float32(share * float32(p.G))
			sum.color[2] += float32(share * float32(p.B))
			if sum.clear -= float32(share * float32(p.A)); sum.clear < darkest && s.depths[first+x] != 0 {
				s.depths[first+x] = 0
				ended++
			}
		}
	}
	return ended
}
