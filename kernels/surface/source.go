package surface

import (
	"errors"
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Source is one rank's share of a grid, and what to keep of it. Its blocks own
// the same cells of one grid, and a layer goes on using them.
type Source struct {
	Block     *kernels.Block // its hidden cells are left out
	ColorBy   *kernels.Block // unless nil, gives the colours in place of Block
	Clip      *geom.Box      // unless nil, only what is inside is drawn
	Threshold *Threshold
	// Crossings, unless nil, spares an isosurface from reading Block on the host. Only isosurfaces and slices take blocks
	// that have not been fetched.
	Crossings Crossings
}

// Crossings returns, for each of some bricks with x fastest, the cells that have some corners at a level or above, but
// not all. The offsets are a lattice's. It may return nil once it has fetched the block.
type Crossings func(offsets [3][]int, bricks [3]int, level float32) ([]uint64, error)

// fetch brings the blocks to the host.
func (s *Source) fetch() error {
	for _, b := range s.fields() {
		if err := b.Fetch(); err != nil {
			return err
		}
	}
	return nil
}

// fetchAll brings to the host the blocks of the layers that may have them on a device.
func fetchAll(layers []Layer) (err error) {
	for i := 0; i < len(layers) && err == nil; i++ {
		switch l := layers[i].(type) {
		case *isosurface:
			err = l.fetch()
		case *slice:
			err = l.fetch()
		}
	}
	return err
}

// Threshold passes the places where a field is from Min to Max.
type Threshold struct {
	Block    *kernels.Block
	Min, Max float64
}

// prepare checks a grid layer's inputs.
func (s *Source) prepare(style Style) (*palette, error) {
	for _, b := range s.fields() {
		if b == nil || b.Owned != s.Block.Owned || b.Dims != s.Block.Dims {
			return nil, errors.New("the fields of a layer must be blocks that own the same cells of one grid")
		}
	}
	if err := s.Block.CheckHidden(); err != nil {
		return nil, err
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
func (s *Source) passesAt(at place) bool {
	t := s.Threshold
	return t == nil || passes(float32(at.sample(t.Block)), t.Min, t.Max)
}

// passes rounds the limits as the data was, so that 0.1 is at most 0.1.
func passes(value float32, least, greatest float64) bool {
	return value >= float32(least) && value <= float32(greatest)
}

// clip returns the clip box, which may be all of space.
func (s *Source) clip() geom.Box {
	if s.Clip != nil {
		return *s.Clip
	}
	far := math.Inf(1)
	return geom.Box{Min: geom.Vec{-far, -far, -far}, Max: geom.Vec{far, far, far}}
}

// place is a cell of the whole grid, and how far into it a point lies.
type place struct {
	cell  index
	share vec
}

// locate returns the place in the grid that is nearest to p.
func locate(g *geom.Grid, p vec) place {
	return placeAt(g, vec{X: g.Locate(0, p.X), Y: g.Locate(1, p.Y), Z: g.Locate(2, p.Z)})
}

// placeAt takes coordinates as Grid.Locate gives them.
func placeAt(g *geom.Grid, p vec) (at place) {
	at.cell.i, at.share.X = split(p.X, g.Dims[0])
	at.cell.j, at.share.Y = split(p.Y, g.Dims[1])
	at.cell.k, at.share.Z = split(p.Z, g.Dims[2])
	return at
}

func split(coordinate float64, points int) (cell int, share float64) {
	switch {
	case !(coordinate > 0) || points == 1:
		return 0, 0
	case coordinate >= float64(points-1):
		return points - 2, 1
	}
	return int(coordinate), coordinate - float64(int(coordinate))
}

// sample returns a block's value, in an owned cell or one beside it. On a face
// it reads only that face, so NaN next door does not spread to it.
func (at place) sample(b *kernels.Block) float64 {
	first := b.Offset(at.cell.i, at.cell.j, at.cell.k)
	values, inPlace := b.Values.Float32s()
	if b.CellData && inPlace {
		return float64(values[first])
	} else if b.CellData {
		return float64(b.Values.At(first))
	}
	sides := func(share float64, stride int) (near, far int) {
		return stride * int(bit(share == 1)), stride * int(bit(share != 0))
	}
	from, to := &b.Stored.Min, &b.Stored.Max
	x0, x1 := sides(at.share.X, 1)
	y0, y1 := sides(at.share.Y, to[0]-from[0])
	z0, z1 := sides(at.share.Z, (to[0]-from[0])*(to[1]-from[1]))
	first, x, y, z := first+x0+y0+z0, x1-x0, y1-y0, z1-z0
	if !inPlace { // widen the corners into a cell of their own, so that float32 pays for no call
		var corners [8]float32
		decoder := b.Values.Decoder()
		for n := range corners {
			corners[n] = decoder.At(first + n&1*x + n>>1&1*y + n>>2*z)
		}
		values, first, x, y, z = corners[:], 0, 1, 2, 4
	}
	row := func(i int) float64 { return lerp(float64(values[first+i]), float64(values[first+i+x]), at.share.X) }
	return lerp(lerp(row(0), row(y), at.share.Y), lerp(row(z), row(y+z), at.share.Y), at.share.Z)
}

func lerp(a, b, t float64) float64 { return a + float64((b-a)*t) }
