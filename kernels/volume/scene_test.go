package volume

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// scene is a whole data set, from which any block can be cut.
type scene struct {
	layers []wholeLayer
	view   kernels.View
	far    kernels.Depths
}

type wholeLayer struct {
	Layer
	grid   geom.Grid
	values []float32
	unit   float64      // about the greatest of random values
	stored dataset.Type // unless empty, blocks hold the values as this type
	hidden []uint8      // unless nil, laid out like values
}

func cube(points int) geom.Grid {
	return geom.Grid{Dims: [3]int{points, points, points}, Spacing: geom.Vec{1, 1, 1}}
}

func fill(grid geom.Grid, value func(i, j, k int) float32) []float32 {
	n := grid.Samples()
	values := make([]float32, 0, n[0]*n[1]*n[2])
	for k := range n[2] {
		for j := range n[1] {
			for i := range n[0] {
				values = append(values, value(i, j, k))
			}
		}
	}
	return values
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// cut returns the layer of one block, whose arrays touch a guard page.
func (l wholeLayer) cut(t testing.TB, owned geom.Extent) Layer {
	stored, n := l.grid.Stored(owned), l.grid.Samples()
	part := func(whole []byte, size int) []byte {
		kept := guarded[byte](t, size*stored.Count(), (owned.Min[0]+owned.Max[1])%2 == 0)[:0]
		for k := stored.Min[2]; k < stored.Max[2]; k++ {
			for j := stored.Min[1]; j < stored.Max[1]; j++ {
				kept = append(kept, whole[size*(k*n[1]+j)*n[0]:][size*stored.Min[0]:size*stored.Max[0]]...)
			}
		}
		return kept
	}
	values := kernels.SamplesAs(cmp.Or(l.stored, dataset.Float32), l.values)
	values.Bytes = part(values.Bytes, values.Type.Size())
	l.Block = must(kernels.NewBlock(t.Context(), l.grid, owned, values, 1))
	if l.hidden != nil {
		l.Block.Hidden = part(l.hidden, 1)
	}
	return l.Layer
}

func (s *scene) all() geom.Extent { return geom.Extent{Max: s.layers[0].grid.Cells()} }

func (s *scene) marcher(t testing.TB, owned geom.Extent) *Marcher {
	var layers []Layer
	for _, l := range s.layers {
		layers = append(layers, l.cut(t, owned))
	}
	return must(New(t.Context(), layers, 1))
}

// draw blends the pictures of some blocks, the first in front.
func (s *scene) draw(t testing.TB, backend kernels.Backend, blocks ...geom.Extent) []kernels.Pixel {
	if len(blocks) == 0 {
		blocks = append(blocks, s.all())
	}
	picture := make([]kernels.Pixel, s.view.Rect().Area())
	for _, owned := range blocks {
		m := s.marcher(t, owned)
		r := m.Cover(&s.view)
		part := kernels.Image{Rect: r, Pix: guarded[kernels.Pixel](t, r.Area(), true)}
		for i := range part.Pix {
			part.Pix[i] = kernels.Pixel{R: 0xdead, A: 0xbeef}
		}
		if err := m.March(t.Context(), Frame{View: s.view, Far: s.far, Backend: backend, Threads: 2}, part); err != nil {
			t.Fatal(err)
		}
		for y := r.Y0; y < r.Y1; y++ {
			for x := r.X0; x < r.X1; x++ {
				front, back := &picture[y*s.view.Width+x], part.Pix[r.Offset(x, y)]
				under := func(c uint16) uint16 { return uint16(math.Round(float64(c) * float64(65535-front.A) / 65535)) }
				*front = kernels.Pixel{R: front.R + under(back.R), G: front.G + under(back.G), B: front.B + under(back.B), A: front.A + under(back.A)}
			}
		}
	}
	return picture
}

// split cuts some cells into blocks at random planes, nearest first.
func (s *scene) split(rng *rand.Rand, cells geom.Extent, depth int) []geom.Extent {
	if depth == 0 {
		return []geom.Extent{cells}
	}
	axis := rng.IntN(3)
	plane := cells.Min[axis] + rng.IntN(cells.Dims()[axis]+1)
	if rng.IntN(2) == 0 {
		plane = (cells.Min[axis] + cells.Max[axis]) / 2
	}
	first, second := cells, cells
	first.Max[axis], second.Min[axis] = plane, plane
	upperFirst := s.view.Eye[axis] > s.layers[0].grid.Plane(axis, plane)
	if s.view.Orthographic {
		upperFirst = s.view.Forward[axis] < 0
	}
	if upperFirst {
		first, second = second, first
	}
	return append(s.split(rng, first, depth-1), s.split(rng, second, depth-1)...)
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// randomScene makes a scene with any mix of the awkward features. A gentle one
// has nothing that jumps, so that rounding cannot change it much.
func randomScene(rng *rand.Rand, gentle bool) *scene {
	scale := pick(rng, 1, 1, 1, 1e-20, 3e18)
	grid := randomGrid(rng, scale)
	s := &scene{view: randomView(rng, &grid, gentle)}
	bounds := grid.Bounds()
	size := bounds.Max.Sub(bounds.Min)
	clip := randomClip(rng, &grid)
	step := scale * pick(rng, 0.3, 0.5, 1, 1, 2.7)
	for range pick(rng, 1, 1, 1, 2, 3) {
		l := wholeLayer{grid: grid, Layer: Layer{Step: step, Shade: !gentle && rng.IntN(3) == 0, Clip: clip}}
		l.grid.CellData = !gentle && rng.IntN(4) == 0
		if !gentle {
			l.Clip = randomClip(rng, &grid)
		}
		unit := pick(rng, 1, 1, 1e-25, 1e25)
		l.unit, l.values = unit, randomValues(rng, l.grid, unit, gentle)
		l.Transfer = randomTransfer(rng, unit, pick(rng, 2, 8, 100.0)/size.Length(), gentle)
		s.layers = append(s.layers, l)
	}
	if rng.IntN(4) == 0 {
		s.far.Rect = kernels.Rect{X0: 3, Y0: 2, X1: s.view.Width - 2, Y1: s.view.Height}
		_, _, middle := s.view.Project(bounds.Min.Add(size.Scale(0.5)))
		for range s.far.Rect.Area() {
			s.far.Z = append(s.far.Z, float32(pick(rng, math.Inf(1), max(middle+(rng.Float64()-0.5)*size.Length(), 0))))
		}
	}
	return s
}

func randomGrid(rng *rand.Rand, scale float64) geom.Grid {
	var grid geom.Grid
	for axis := range 3 {
		grid.Dims[axis] = pick(rng, 1, 2, 3, 4, 5, 9, 9, 12, 13, 17, 17, 22, 27, 41)
		grid.Spacing[axis] = scale * pick(rng, 1, 1, 1, 0.7, 2.3)
		grid.Origin[axis] = scale * pick(rng, 0, 0, -7.3, 4e9)
		if rng.IntN(8) == 0 {
			x := grid.Origin[axis]
			for range grid.Dims[axis] {
				grid.Coordinates[axis] = append(grid.Coordinates[axis], x)
				x += scale * pick(rng, 0.05, 0.3, 1, 2.5)
			}
		}
	}
	return grid
}

// randomClip favours the planes at which blocks meet.
func randomClip(rng *rand.Rand, grid *geom.Grid) *geom.Box {
	if rng.IntN(3) > 0 {
		return nil
	}
	clip := grid.Bounds()
	for axis, cells := range grid.Cells() {
		size, middle := clip.Max[axis]-clip.Min[axis], grid.Plane(axis, cells/2)
		clip.Min[axis] = pick(rng, math.Inf(-1), clip.Min[axis]+0.4*rng.Float64()*size, middle)
		clip.Max[axis] = pick(rng, math.Inf(1), clip.Max[axis]-0.3*rng.Float64()*size)
		if clip.Min[axis] < middle && rng.IntN(3) == 0 {
			clip.Max[axis] = middle
		}
	}
	return &clip
}

// randomView favours eyes on the planes between cells, and sight along them.
func randomView(rng *rand.Rand, grid *geom.Grid, gentle bool) kernels.View {
	bounds := grid.Bounds()
	size := bounds.Max.Sub(bounds.Min).Length()
	for {
		c := kernels.Camera{
			Up:           pick(rng, geom.Vec{0, 0, 1}, geom.Vec{0, 1, 0}, geom.Vec{1, 1, 1}),
			Orthographic: rng.IntN(4) == 0,
		}
		distance := pick(rng, 0.2, 0.2, 1, 2, 2, 1e4)
		for axis, cells := range grid.Cells() {
			c.LookAt[axis] = grid.Plane(axis, cells/2)
			if gentle {
				c.LookAt[axis] += 0.01 * size * rng.Float64()
			}
			c.Eye[axis] = c.LookAt[axis] + pick(rng, 0, 1, 1.0)*rng.NormFloat64()*distance*size
		}
		c.FOV = pick(rng, 8, 20, 50.0) / distance
		if view, err := kernels.NewView(c, pick(rng, 21, 33, 40), pick(rng, 21, 27)); err == nil {
			return view
		}
	}
}

// randomValues makes blobs from about 0.01 to 1 times unit, with room between them.
func randomValues(rng *rand.Rand, grid geom.Grid, unit float64, gentle bool) []float32 {
	phase, rate := rng.Float64()*6, pick(rng, 0.15, 0.3, 0.8)
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat32, 0, -unit}[:pick(rng, 0, 0, 1, 6)]
	terraced := !gentle && rng.IntN(4) == 0
	return fill(grid, func(i, j, k int) float32 {
		if !gentle && len(odd) > 0 && rng.IntN(60) == 0 {
			return float32(pick(rng, odd...))
		}
		wave := func(x int) float64 { return math.Sin(float64(x)*rate + phase) }
		v := max(0.01, (wave(i)+wave(j+2)+wave(k+5)+1)/4)
		if terraced {
			v = math.Round(v*4) / 4
		}
		return float32(v * unit)
	})
}

func randomTransfer(rng *rand.Rand, unit, sigma float64, gentle bool) Transfer {
	t := Transfer{Log: rng.IntN(5) == 0}
	values := func(n int, jumps bool) []float64 {
		at := make([]float64, n)
		for i := range at {
			at[i] = (0.05 + 0.9*(float64(i)+0.5*rng.Float64())/float64(n)) * unit
			if jumps && rng.IntN(3) == 0 {
				at[i] = pick(rng, 0.25, 0.5, 0.75) * unit
			}
		}
		slices.Sort(at)
		return at
	}
	smooth := rng.IntN(2) == 0
	for _, v := range values(pick(rng, 1, 2, 3, 6, 11, 40, 256), !gentle && !smooth) {
		p := ColorPoint{v, rng.Float64(), rng.Float64(), rng.Float64()}
		if x := v / unit; smooth {
			p = ColorPoint{v, x, 0.5 + 0.5*math.Sin(3*x), 1 - x*x}
		}
		t.Colors = append(t.Colors, p)
	}
	for _, v := range values(pick(rng, 1, 2, 2, 3, 5, 10, 30), !gentle) {
		t.Extinction = append(t.Extinction, ExtinctionPoint{v, pick(rng, 0, 1, 1.0) * rng.Float64() * sigma})
	}
	t.Extinction[0].Sigma *= pick(rng, 0, 0, 1.0)
	if !gentle && rng.IntN(4) == 0 {
		t.Threshold = &[2]float64{pick(rng, math.Inf(-1), 0.25*unit, 0.5*unit), pick(rng, math.Inf(1), 0.5*unit, 0.75*unit)}
	}
	return t
}
