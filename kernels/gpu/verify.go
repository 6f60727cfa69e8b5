package gpu

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/internal/trial"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// trialColors is a colour map for values up to top.
func trialColors(top float64) []volume.ColorPoint {
	return []volume.ColorPoint{{Value: 0.01 * top, G: 0.3, B: 1}, {Value: 0.5 * top, R: 1, G: 1, B: 0.5}, {Value: top, R: 1}}
}

// verify draws tiny pictures with every kernel, and reports any difference from the Go kernels' pictures.
// They are more than one block of threads wide and high, and no multiple of one.
func (k *Kernels) verify() error {
	view, err := kernels.NewView(kernels.Camera{Eye: geom.Vec{25.3, 19.1, 17.7}, LookAt: geom.Vec{5, 5, 5}, Up: geom.Vec{0, 0, 1}, FOV: 30}, 21, 19)
	if err != nil {
		return err
	}
	uniform := geom.Grid{Dims: [3]int{11, 11, 11}, Spacing: geom.Vec{1, 1, 1}}
	stretched := uniform
	stretched.Coordinates[1], stretched.CellData = []float64{0, 0.5, 1.5, 2, 4, 5, 5.5, 7, 8, 9.5, 10}, true
	c := &comparison{Kernels: k}
	random := rand.New(rand.NewPCG(1, 2))
	trials := []func(){
		func() { c.trialShapes(view, random) },
		func() { c.trialSheets(view, random) },
		func() { c.trialVeiled(&view, random, uniform) },
		func() { c.trialShade(view, random) },
		func() { c.trialCompositing(view.Rect(), random, 3, 1, kernels.Pixel{G: 9000, A: math.MaxUint16}) },
		func() { c.trialCompositing(kernels.Rect{X1: 24, Y1: 18}, random, 2, 2, kernels.Pixel{}) },
	}
	for _, t := range kernels.SampleTypes() {
		points, cells, of := c.trialBlock(uniform, t), c.trialBlock(stretched, t), " of "+string(t)
		trials = append(trials,
			func() { c.volumes("a volume"+of, trialVolumes(false, points), &view, surroundings{}) },
			func() { c.volumes("a shaded volume"+of, trialVolumes(true, points), &view, surroundings{}) },
			func() {
				c.volumes("two volumes"+of, trialVolumes(true, trial.WithHidden(points), cells), &view, surroundings{far: trialDepths(view.Rect())})
			},
			func() { c.trialSurfaces(of, &view, trial.WithHidden(points), cells) })
	}
	for i, draw := range trials {
		c.free()
		if c.shown = 0; c.err == nil {
			draw()
		}
		if c.shown < view.Rect().Area()/8 {
			c.note(fmt.Errorf("trial picture %d is almost blank", i+1))
		}
	}
	return c.end()
}

// trialBlock returns a block with a blob in one half, empty space in the other, and a NaN.
func (c *comparison) trialBlock(grid geom.Grid, t dataset.Type) *kernels.Block {
	all, n := geom.Extent{Max: grid.Cells()}, grid.Samples()[0]
	values := make([]float32, grid.Stored(all).Count())
	for i := range values {
		x, y, z := i%n-7, i/n%n-6, i/n/n-7
		values[i] = max(1-float32(x*x+y*y+z*z)/43, 0) + float32(i*i%23)/230
	}
	values[len(values)*2/3] = float32(math.NaN())
	b, err := kernels.NewBlock(context.Background(), grid, all, trial.Samples(t, values), 1)
	c.note(err)
	return b
}

func trialVolumes(shade bool, blocks ...*kernels.Block) (layers []volume.Layer) {
	for i, b := range blocks {
		top := trial.Scale(b.Values.Type)
		transfer := volume.Transfer{Colors: trialColors(top), Extinction: []volume.ExtinctionPoint{{Value: 0.2 * top}, {Value: top, Sigma: 0.6}}, Log: i > 0}
		layers = append(layers, volume.Layer{Block: b, Transfer: transfer, Step: 0.7, Shade: shade})
	}
	return layers
}

func trialDepths(r kernels.Rect) kernels.Depths {
	far := kernels.Depths{Rect: r, Z: make([]float32, r.Area())}
	for i := range far.Z {
		far.Z[i] = 24 + float32(i%7)
	}
	return far
}

// trialCompositing compares the compositing of random pictures. Their depths, layers and ids often tie.
func (c *comparison) trialCompositing(whole kernels.Rect, random *rand.Rand, pictures, samples int, background kernels.Pixel) {
	var opaque, blended []partial
	somewhere := func() kernels.Rect {
		w, h := whole.X1, whole.Y1
		return kernels.Rect{X0: random.IntN(w / 2), Y0: random.IntN(h / 2), X1: w - random.IntN(w/2), Y1: h - random.IntN(h/2)}
	}
	pixel := func() kernels.Pixel {
		alpha := min(random.IntN(70000), math.MaxUint16) >> (9 * random.IntN(3))
		channel := func() uint16 { return uint16(random.IntN(alpha + 1)) }
		return kernels.Pixel{R: channel(), G: channel(), B: channel(), A: uint16(alpha)}
	}
	for range pictures {
		solid, cloud := partial{rect: somewhere()}, partial{rect: somewhere()}
		solid.Planes, cloud.Planes = hitPlanes(solid.rect.Area()), composite.Planes{Blended: make([]kernels.Pixel, cloud.rect.Area())}
		for i := range solid.Depth {
			solid.Depth[i] = [...]float32{1, 1.5, float32(math.Inf(1)), float32(math.Inf(1))}[random.IntN(4)]
			solid.Color[i], solid.ID[i] = random.Uint32()&0x81ffffff, random.Uint32()&0x80000001
		}
		for i := range cloud.Blended {
			cloud.Blended[i] = pixel()
		}
		opaque, blended = append(opaque, solid), append(blended, cloud)
	}
	c.compositing(whole, opaque, blended, background, samples)
}
