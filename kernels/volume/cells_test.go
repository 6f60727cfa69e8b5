package volume

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

var unitCube = geom.Box{Max: geom.Vec{1, 1, 1}}

// warpedCube fills the unit cube with hexahedra whose inner points are moved so far that many are concave.
func warpedCube(random *rand.Rand, cells [3]int) (p mesh.Part) {
	points := geom.Extent{Max: cells}.Grow(0, 1)
	for index := range points.All() {
		for axis, i := range index {
			x := float64(i)
			if i%cells[axis] != 0 {
				x += 0.6 * (random.Float64() - 0.5)
			}
			p.Points = append(p.Points, float32(x/float64(cells[axis])))
		}
		p.Color.Values = append(p.Color.Values, random.Float32())
	}
	p.Offsets = []int64{0}
	for cell := range (geom.Extent{Max: cells}).All() {
		for _, c := range []int{0, 1, 3, 2, 4, 5, 7, 6} {
			p.Connectivity = append(p.Connectivity, int32(points.Index([3]int{cell[0] + c&1, cell[1] + c>>1&1, cell[2] + c>>2})))
		}
		p.Types, p.Offsets = append(p.Types, dataset.Hexahedron), append(p.Offsets, int64(len(p.Connectivity)))
	}
	return p
}

func cellsOf(t testing.TB, p mesh.Part, extinction []ExtinctionPoint) *Cells {
	layer, err := NewCellLayer(Transfer{Colors: []ColorPoint{{0, 0, 0.3, 1}, {0.5, 1, 1, 1}, {1, 1, 0, 0}}, Extinction: extinction}, unitCube, nil)
	if err != nil {
		t.Fatal(err)
	}
	solids, err := layer.Solids(p, unitCube, true)
	if err != nil {
		t.Fatal(err)
	}
	return NewCells([]*CellLayer{layer}, []CellBrick{{unitCube, []*mesh.Solids{solids}}}, func(*kernels.View) []int { return []int{0} })
}

func viewFrom(t testing.TB, eye geom.Vec, orthographic bool, width, height int) kernels.View {
	view, err := kernels.NewView(kernels.Camera{Eye: eye, LookAt: unitCube.Middle(), Up: geom.Vec{0, 0, 1}, FOV: 50, Orthographic: orthographic}, width, height)
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func TestFogInWarpedCellsFollowsBeersLawOnEachBackEnd(t *testing.T) {
	const sigma = 1.5
	for seed := range 40 {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		size := [3]int{1 + random.IntN(6), 1 + random.IntN(6), 1 + random.IntN(6)}
		if seed == 0 {
			size = [3]int{600, 1, 1} // so many along a ray that a tile is taken in parts
		}
		cells := cellsOf(t, warpedCube(random, size), []ExtinctionPoint{{0, sigma}})
		eye := geom.Vec{3*random.Float64() - 1, 3*random.Float64() - 1, 2 * random.Float64()}
		if seed%5 == 0 {
			eye = geom.Vec{2, 0.5, 0.5}
		}
		view := viewFrom(t, eye, seed%2 == 1, 45, 39)
		for _, backend := range kernels.Backends() {
			picture := kernels.Image{Rect: view.Rect(), Pix: make([]kernels.Pixel, view.Rect().Area())}
			if err := cells.March(t.Context(), Frame{View: view, Backend: backend, Threads: 2}, picture); err != nil {
				t.Fatal(err)
			}
			for i, pixel := range picture.Pix {
				origin, way := view.Ray(i%view.Width, i/view.Width)
				inside := depths{0, math.Inf(1)}.within(&unitCube, &origin, &way)
				if want := -math.MaxUint16 * math.Expm1(-sigma*max(inside.to-inside.from, 0)*way.Length()); math.Abs(float64(pixel.A)-want) > 8 {
					t.Fatalf("in scene %d on %s, pixel %d has the alpha %d, not %.0f", seed, backend, i, pixel.A, want)
				}
			}
			if gap, err := compareMarches(t.Context(), cells.March, view, backend); err != nil || gap > 256 {
				t.Errorf("scene %d on %s differs by %d parts in 65535: %v", seed, backend, gap, err)
			}
		}
	}
}

func BenchmarkCells(b *testing.B) {
	part := warpedCube(rand.New(rand.NewPCG(1, 1)), [3]int{40, 40, 40})
	for i := range part.Color.Values {
		part.Color.Values[i] = part.Points[3*i]
	}
	cells, view := cellsOf(b, part, []ExtinctionPoint{{0, 0}, {1, 3}}), viewFrom(b, geom.Vec{2, 1.7, 1.5}, false, 512, 512)
	picture := kernels.Image{Rect: view.Rect(), Pix: make([]kernels.Pixel, view.Rect().Area())}
	for _, backend := range kernels.Backends() {
		b.Run(string(backend), func(b *testing.B) {
			for b.Loop() {
				if err := cells.March(b.Context(), Frame{View: view, Backend: backend, Threads: 1}, picture); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
