package surface

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// The benchmarks run on one thread, on scenes like those of bench/peers/render.
const benchSide = 256

func benchView(b testing.TB) *kernels.View {
	centre := geom.Vec{1, 1, 1}.Scale((benchSide - 1) / 2.0)
	eye := centre.Add(geom.Vec{2.4, 1.8, 1.5}.Scale(benchSide - 1))
	return newView(b, kernels.Camera{Eye: eye, LookAt: centre, Up: geom.Vec{0, 0, 1}, FOV: 30}, 1024, 1024)
}

func benchBlock(b testing.TB) *kernels.Block {
	grid := geom.Grid{Dims: [3]int{benchSide, benchSide, benchSide}, Spacing: geom.Vec{1, 1, 1}}
	return wholeBlock(b, grid, func(p geom.Vec) float64 {
		p = p.Scale(2.0 / (benchSide - 1)).Sub(geom.Vec{1, 1, 1})
		ripple := math.Cos(12 * math.Pi * math.Cos(math.Pi*math.Hypot(p[0], p[1])/2))
		return (1 - math.Sin(math.Pi*p[2]/2) + 0.25*(1+ripple)) / 2.5
	})
}

func benchLayer(b *testing.B, build func() (Layer, error)) {
	b.Run("setup", func(b *testing.B) {
		for b.Loop() {
			must(build())(b)
		}
	})
	for _, backend := range kernels.Backends() {
		b.Run(string(backend), func(b *testing.B) {
			layer, view := must(build())(b), benchView(b)
			dst := newTarget(view.Rect())
			b.ReportAllocs()
			for b.Loop() {
				dst.Rect = layer.Cover(view)
				if err := Draw(b.Context(), backend, view, 1, dst, layer); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkGrid(b *testing.B) {
	source := Source{Block: benchBlock(b)}
	b.Run("isosurface", func(b *testing.B) {
		benchLayer(b, func() (Layer, error) { return NewIsosurface(b.Context(), source, 0.5, grey, 1) })
	})
	b.Run("slice", func(b *testing.B) {
		benchLayer(b, func() (Layer, error) {
			return NewSlice(source, geom.Vec{128, 128, 128}, geom.Vec{3, 2, 1}, ramp(0, 1))
		})
	})
	b.Run("boundary", func(b *testing.B) {
		benchLayer(b, func() (Layer, error) { return NewBoundary(b.Context(), source, ramp(0, 1), 1) })
	})
}

func BenchmarkSpheres(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	p := Particles{XYZ: make([]float32, 3_000_000), Radius: 0.5}
	for i := range p.XYZ {
		p.XYZ[i] = random.Float32() * (benchSide - 1)
	}
	benchLayer(b, func() (Layer, error) { return NewSpheres(b.Context(), p, grey, 1) })
}

func BenchmarkTriangles(b *testing.B) {
	for _, bands := range []int{30, 1000} {
		b.Run(fmt.Sprint(4*bands*bands), func(b *testing.B) {
			g := benchBall(bands)
			benchLayer(b, func() (Layer, error) { return NewGeometry(b.Context(), g, trialStyle, 1) })
		})
	}
}

func benchBall(bands int) mesh.Geometry {
	g := ball(geom.Vec{128, 128, 128}, 200, bands)
	for i := range g.Triangles {
		t := &g.Triangles[i]
		t.Value = [3]float32{t.Normal[0][2], t.Normal[1][2], t.Normal[2][2]}
	}
	return g
}

// ball returns a closed surface of 4·bands² triangles.
func ball(centre geom.Vec, radius float64, bands int) (g mesh.Geometry) {
	corner := func(i, j int) (at, normal mesh.Point) {
		sin, cos := math.Sincos(math.Pi * float64(i) / float64(bands))
		if i == bands {
			sin = 0
		}
		y, x := math.Sincos(math.Pi * float64(j%(2*bands)) / float64(bands))
		n := geom.Vec{x * sin, y * sin, cos}
		return point(centre.Add(n.Scale(radius))), point(n)
	}
	for i := range bands {
		for j := range 2 * bands {
			for _, corners := range [2][3][2]int{{{i, j}, {i + 1, j}, {i + 1, j + 1}}, {{i, j}, {i + 1, j + 1}, {i, j + 1}}} {
				t := mesh.Triangle{ID: uint32(i*2*bands + j)}
				for n, c := range corners {
					t.At[n], t.Normal[n] = corner(c[0], c[1])
				}
				g.Triangles = append(g.Triangles, t)
			}
		}
	}
	return g
}
