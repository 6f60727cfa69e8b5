package volume

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

const benchPoints = 256

// dense is the Marschner-Lobb signal.
var dense = sync.OnceValue(func() []float32 {
	at := func(i int) float64 { return 2*float64(i)/(benchPoints-1) - 1 }
	var ripple [benchPoints][benchPoints]float64
	var rise [benchPoints]float64
	for j := range benchPoints {
		rise[j] = 1 - math.Sin(math.Pi*at(j)/2)
		for i := range benchPoints {
			ripple[j][i] = 1 + math.Cos(12*math.Pi*math.Cos(math.Pi*math.Hypot(at(i), at(j))/2))
		}
	}
	return fill(cube(benchPoints), func(i, j, k int) float32 { return float32((rise[k] + ripple[j][i]/4) / 2.5) })
})

// sparse is Gaussian blobs, which leave about nine tenths of the cube empty.
var sparse = sync.OnceValue(func() []float32 {
	rng := rand.New(rand.NewPCG(1, 1))
	var blobs [24][3][benchPoints]float32
	for blob := range blobs {
		for axis := range 3 {
			centre, width := 0.12+0.76*rng.Float64(), 0.04+0.055*rng.Float64()
			for i := range benchPoints {
				blobs[blob][axis][i] = float32(1e-9 + 0.93*math.Exp(-0.5*math.Pow((float64(i)/benchPoints-centre)/width, 2)))
			}
		}
	}
	return fill(cube(benchPoints), func(i, j, k int) (sum float32) {
		for blob := range blobs {
			sum += blobs[blob][0][i] * blobs[blob][1][j] * blobs[blob][2][k]
		}
		return sum
	})
})

func benchLayer(values []float32) wholeLayer {
	return wholeLayer{grid: cube(benchPoints), values: values, Layer: Layer{Step: 1, Transfer: Transfer{
		Colors:     []ColorPoint{{0, 0.23, 0.30, 0.75}, {0.5, 0.87, 0.87, 0.87}, {1, 0.71, 0.02, 0.15}},
		Extinction: []ExtinctionPoint{{0.3, 0}, {1, 0.05}},
	}}}
}

// BenchmarkMarch draws the scene of bench/peers/render, and variants, on one thread.
func BenchmarkMarch(b *testing.B) {
	for _, variant := range []struct {
		name   string
		size   int
		change func(*wholeLayer)
	}{
		{"dense", 1024, func(*wholeLayer) {}},
		{"sparse", 1024, func(l *wholeLayer) { l.values = sparse() }},
		{"small", 512, func(*wholeLayer) {}},
		{"shaded", 1024, func(l *wholeLayer) { l.Shade = true }},
		{"cells", 1024, func(l *wholeLayer) { l.grid = cube(benchPoints + 1); l.grid.CellData = true }},
		{"uint8", 1024, func(l *wholeLayer) { l.narrow(dataset.Uint8, 1) }},
		{"uint16", 1024, func(l *wholeLayer) { l.narrow(dataset.Uint16, 1) }},
		{"float16", 1024, func(l *wholeLayer) { l.narrow(dataset.Float16, 1) }},
		{"shaded-uint8", 1024, func(l *wholeLayer) { l.narrow(dataset.Uint8, 1); l.Shade = true }},
		{"hidden", 1024, func(l *wholeLayer) { l.hidden = make([]uint8, len(l.values)) }},
		{"log", 1024, func(l *wholeLayer) { l.Transfer.Log, l.Transfer.Colors[0].Value = true, 0.01 }},
		{"colormap", 1024, func(l *wholeLayer) {
			l.Transfer.Colors = nil
			for i := range 256 {
				x := float64(i) / 255
				l.Transfer.Colors = append(l.Transfer.Colors, ColorPoint{x, x * x, math.Sin(3 * x), 1 - x})
			}
		}},
		{"rectilinear", 1024, func(l *wholeLayer) {
			for i := range 3 * benchPoints {
				x := float64(i / 3)
				l.grid.Coordinates[i%3] = append(l.grid.Coordinates[i%3], x+15*math.Sin(2*math.Pi*x/(benchPoints-1)))
			}
		}},
	} {
		b.Run(variant.name, func(b *testing.B) {
			layer := benchLayer(dense())
			variant.change(&layer)
			s := scene{layers: []wholeLayer{layer}}
			m := s.marcher(b, s.all())
			camera := kernels.Camera{Eye: geom.Vec{739.5, 586.5, 510}, LookAt: geom.Vec{127.5, 127.5, 127.5}, Up: geom.Vec{0, 0, 1}, FOV: 30}
			view := must(kernels.NewView(camera, variant.size, variant.size))
			dst := kernels.Image{Rect: m.Cover(&view), Pix: make([]kernels.Pixel, view.Rect().Area())}
			for _, backend := range kernels.Backends() {
				b.Run(string(backend), func(b *testing.B) {
					for b.Loop() {
						if err := m.March(b.Context(), Frame{View: view, Backend: backend}, dst); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}

// BenchmarkPrepare goes from values in memory to a marcher, on one thread.
func BenchmarkPrepare(b *testing.B) {
	l := benchLayer(dense())
	b.Run("block", func(b *testing.B) {
		for b.Loop() {
			must(kernels.NewBlock(b.Context(), l.grid, geom.Extent{Max: l.grid.Cells()}, kernels.SamplesOf(l.values), 1))
		}
	})
	b.Run("marcher", func(b *testing.B) {
		layers := []Layer{l.cut(b, geom.Extent{Max: l.grid.Cells()})}
		for b.Loop() {
			must(New(b.Context(), layers, 1))
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	for b.Loop() {
		if err := Verify(kernels.Backends()[0]); err != nil {
			b.Fatal(err)
		}
	}
}
