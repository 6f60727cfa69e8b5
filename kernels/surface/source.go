package surface

import (
	"errors"
	"math"

	"github.com/oriel-hpc/oriel/kernels"
)

// Source is one rank's share of a grid, and what to keep of it. Its blocks own
// the same cells of one grid, and a layer goes on using them.
type Source struct {
	Block     *kernels.Block
	ColorBy   *kernels.Block // unless nil, gives the colours in place of Block
	Clip      *kernels.Box   // unless nil, only what is inside is drawn
	Threshold *Threshold
}

// Threshold passes the places where a field is from Min to Max.
type Threshold struct {
	Block    *kernels.Block
	Min, Max float64
}

// prepare checks a grid layer's inputs.
func (s *Source) prepare(style Style) (*palette, error) {
	for _, b := range s.fields() {
		if b == nil || b.Owned != s.Block.Owned || b.Points != s.Block.Points {
			return nil, errors.New("the fields of a layer must be blocks that own the same cells of one grid")
		}
	}
	return newPalette(style)
}

func (s *Source) fields() []*kernels.Block {
	blocks := []*kernels.Block{s.Block, s.colors()}
	if s.Threshold != nil {
		blocks = append(blocks, s.Threshold.Block)
	}
	return blocks
}

func (s *Source) colors() *kernels.Block {
	if s.ColorBy != nil {
		return s.ColorBy
	}
	return s.Block
}

// passesAt reports whether a place passes the threshold.
func (s *Source) passesAt(at *place) bool {
	t := s.Threshold
	return t == nil || passes(float32(at.sample(t.Block)), t.Min, t.Max)
}

// clip returns the clip box, which may be all of space.
func (s *Source) clip() kernels.Box {
	if s.Clip != nil {
		return *s.Clip
	}
	far := math.Inf(1)
	return kernels.Box{Min: kernels.Vec{-far, -far, -far}, Max: kernels.Vec{far, far, far}}
}

// place is a cell of the whole grid, and how far into it a point lies.
type place struct {
	cell  [3]int
	share [3]float64
}

// locate returns the place in the grid that is nearest to p.
func locate(g *kernels.Grid, p kernels.Vec) (at place) {
	for axis, cells := range g.Cells() {
		at.set(axis, g.Locate(axis, p[axis]), cells)
	}
	return at
}

// set takes a coordinate as Grid.Locate gives it.
func (at *place) set(axis int, coordinate float64, cells int) {
	at.cell[axis] = within(coordinate, 0, float64(cells-1))
	at.share[axis] = min(max(coordinate-float64(at.cell[axis]), 0), 1)
}

// sample returns a block's value, in an owned cell or one beside it. On a face
// it reads only that face, so NaN next door does not spread to it.
func (at *place) sample(b *kernels.Block) float64 {
	first := b.Offset(at.cell[0], at.cell[1], at.cell[2])
	if b.CellData {
		return float64(b.Values[first])
	}
	steps := b.Strides()
	for axis, share := range at.share {
		if share == 1 {
			first += steps[axis]
		}
		if share == 0 || share == 1 {
			steps[axis] = 0
		}
	}
	row := func(i int) float64 { return lerp(float64(b.Values[i]), float64(b.Values[i+steps[0]]), at.share[0]) }
	plane := func(i int) float64 { return lerp(row(i), row(i+steps[1]), at.share[1]) }
	return lerp(plane(first), plane(first+steps[2]), at.share[2])
}

func lerp(a, b, t float64) float64 { return a + (b-a)*t }

// cellID numbers a cell of a grid of the given size. It wraps at 2³², which
// still tells apart cells near enough to tie in depth.
func cellID(cell, cells [3]int) uint32 { return uint32((cell[2]*cells[1]+cell[1])*cells[0] + cell[0]) }
