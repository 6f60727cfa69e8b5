package surface

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

var (
	grey    = Style{Colors: []volume.ColorPoint{{R: 0.87, G: 0.87, B: 0.87}}, Light: Light{Diffuse: 1}}
	nothing = float32(math.Inf(1))
	fastest = kernels.Backends()[0]
)

// ramp is unlit, with red going from 0 to 255 between two values.
func ramp(lo, hi float64) Style {
	return Style{Colors: []volume.ColorPoint{{Value: lo, B: 1}, {Value: hi, R: 1, B: 1}}}
}

func red(color uint32) float64 { return float64(color & 255) }

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func point(v geom.Vec) mesh.Point { return mesh.Point{float32(v[0]), float32(v[1]), float32(v[2])} }

func newView(t testing.TB, c kernels.Camera, width, height int) *kernels.View {
	view := must(kernels.NewView(c, width, height))(t)
	return &view
}

// newTarget is full of rubbish, as callers' memory is.
func newTarget(r kernels.Rect) Target {
	dst := Target{r, make([]float32, r.Area()), make([]uint32, r.Area()), make([]uint32, r.Area())}
	for i := range dst.Depth {
		dst.Depth[i], dst.Color[i], dst.ID[i] = 1e-9, 0xdeadbeef, 77
	}
	return dst
}

func picture(t testing.TB, view *kernels.View, layers ...Layer) Target {
	dst := newTarget(view.Rect())
	if err := Draw(t.Context(), fastest, view, 1, dst, layers...); err != nil {
		t.Fatal(err)
	}
	return dst
}

func drawn(dst Target) (count int) {
	for _, depth := range dst.Depth {
		if depth != nothing {
			count++
		}
	}
	return count
}

func eachRay(view *kernels.View, do func(i int, origin, dir geom.Vec)) {
	for i := range view.Width * view.Height {
		origin, dir := view.Ray(i%view.Width, i/view.Width)
		do(i, origin, dir)
	}
}

type field func(p geom.Vec) float64

func newBlock(t testing.TB, grid geom.Grid, owned geom.Extent, f field) *kernels.Block {
	stored := grid.Stored(owned)
	values := make([]float32, 0, stored.Count())
	at := func(axis, i int) float64 {
		if grid.CellData || grid.Dims[axis] == 1 {
			return (grid.Plane(axis, i) + grid.Plane(axis, i+1)) / 2
		}
		return grid.Plane(axis, i)
	}
	for k := stored.Min[2]; k < stored.Max[2]; k++ {
		for j := stored.Min[1]; j < stored.Max[1]; j++ {
			for i := stored.Min[0]; i < stored.Max[0]; i++ {
				values = append(values, float32(f(geom.Vec{at(0, i), at(1, j), at(2, k)})))
			}
		}
	}
	return must(kernels.NewBlock(t.Context(), grid, owned, kernels.SamplesOf(values), 1))(t)
}

func wholeBlock(t testing.TB, grid geom.Grid, f field) *kernels.Block {
	return newBlock(t, grid, geom.Extent{Max: grid.Cells()}, f)
}

// cube is a grid from -1 to 1.
func cube(cells int) geom.Grid {
	step := 2 / float64(cells)
	return geom.Grid{Dims: [3]int{cells + 1, cells + 1, cells + 1}, Origin: geom.Vec{-1, -1, -1}, Spacing: geom.Vec{step, step, step}}
}

// eachSeed runs a property on repeatable random cases.
func eachSeed(t *testing.T, seeds int, check func(seed int, r *rand.Rand)) {
	for seed := 0; seed < seeds && !t.Failed(); seed++ {
		check(seed, rand.New(rand.NewPCG(uint64(seed), 1)))
	}
}

func randomVec(r *rand.Rand, reach float64) geom.Vec {
	return geom.Vec{2*r.Float64() - 1, 2*r.Float64() - 1, 2*r.Float64() - 1}.Scale(reach)
}

// randomView looks at the cube from afar, from inside, or exactly along an axis.
func randomView(t testing.TB, r *rand.Rand) *kernels.View {
	c := kernels.Camera{Eye: randomVec(r, 1).Unit().Scale(4), LookAt: randomVec(r, 0.3), Up: randomVec(r, 1), FOV: 40, Orthographic: r.IntN(3) == 0}
	switch r.IntN(4) {
	case 0:
		c.Eye, c.FOV = randomVec(r, 0.9), 30+110*r.Float64()
	case 1:
		axis := r.IntN(3)
		c.Eye, c.LookAt, c.Up = geom.Vec{}, geom.Vec{}, geom.Vec{}
		c.Eye[axis], c.Up[(axis+1)%3] = []float64{-4, 4, 0.5}[r.IntN(3)], 1
	}
	return newView(t, c, 40+r.IntN(30), 40+r.IntN(30))
}
