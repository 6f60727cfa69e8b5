package volume

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
	"github.com/oriel-hpc/oriel/kernels/internal/trial"
)

// narrow rounds a layer's values to a type. Those from 0 to unit, and the
// transfer function with them, are first stretched over the type's range.
func (l *wholeLayer) narrow(t dataset.Type, unit float64) {
	top, bottom := trial.Scale(t), 0.0
	if (t == dataset.Int8 || t == dataset.Int16) && !l.Transfer.Log {
		bottom = -top - 1
	}
	stretch := func(v float64) float64 { return bottom + v/unit*(top-bottom) }
	values := make([]float32, len(l.values))
	for i, v := range l.values {
		if values[i] = float32(stretch(float64(v))); top > 1 {
			values[i] = f32.Clamp(values[i], float32(bottom), float32(top))
		}
	}
	l.stored, l.values = t, kernels.SamplesAs(t, values).Floats(0, len(values), nil)
	for i := range l.Transfer.Colors {
		l.Transfer.Colors[i].Value = stretch(l.Transfer.Colors[i].Value)
	}
	for i := range l.Transfer.Extinction {
		l.Transfer.Extinction[i].Value = stretch(l.Transfer.Extinction[i].Value)
	}
	if limits := l.Transfer.Threshold; limits != nil {
		limits[0], limits[1] = stretch(limits[0]), stretch(limits[1])
	}
}

// hide flags some cells: scattered ones, or a layer one cell thick.
func (l *wholeLayer) hide(rng *rand.Rand) {
	axis, scattered := rng.IntN(3), rng.IntN(2) == 0
	layer := rng.IntN(l.grid.Cells()[axis])
	for cell := range (geom.Extent{Max: l.grid.Samples()}).All() {
		var flag uint8
		if scattered && rng.IntN(3) == 0 || !scattered && cell[axis] == layer {
			flag = pick[uint8](rng, 1, 32, 128, 255)
		}
		l.hidden = append(l.hidden, flag)
	}
}

func TestStoredTypeChangesNoBit(t *testing.T) {
	shown := 0
	eachScene(t, *scenes, false, func(t *testing.T, rng *rand.Rand, s *scene, _ []kernels.Pixel) {
		wide := *s
		wide.layers = nil
		for i := range s.layers {
			l := &s.layers[i]
			if l.narrow(pick(rng, kernels.SampleTypes()[1:]...), l.unit); rng.IntN(5) == 0 {
				l.hide(rng)
			}
			wide.layers = append(wide.layers, *l)
			wide.layers[i].stored = dataset.Float32
		}
		blocks := s.split(rng, s.all(), rng.IntN(2))
		for _, backend := range kernels.Backends() {
			want := wide.draw(t, backend, blocks...)
			if gap := difference(want, s.draw(t, backend, blocks...)); gap > 0 {
				t.Errorf("%s differs by %d", backend, gap)
			}
			if backend == kernels.Go && slices.ContainsFunc(want, func(p kernels.Pixel) bool { return p.A > 1000 }) {
				shown++
			}
		}
	})
	if shown < *scenes/2 {
		t.Errorf("only %d scenes show anything", shown)
	}
}

func TestHiddenCellsAgreeAcrossBackendsAndBlocks(t *testing.T) {
	eachScene(t, *scenes/2, false, func(t *testing.T, rng *rand.Rand, s *scene, _ []kernels.Pixel) {
		for i := range s.layers {
			s.layers[i].hide(rng)
		}
		plain, blocks := s.draw(t, kernels.Go), s.split(rng, s.all(), 2)
		for _, backend := range kernels.Backends() {
			if whole, split := difference(plain, s.draw(t, backend)), difference(plain, s.draw(t, backend, blocks...)); whole > agreement || split > 257/4 {
				t.Errorf("%s differs by %d, and by %d in blocks %v", backend, whole, split, blocks)
			}
		}
	})
}

// Seen from above, each pixel is one column of cells, whose opacity counts those that are not hidden.
func TestExactlyTheHiddenCellsAreLeftOut(t *testing.T) {
	const cells, sigma = 8, 0.2
	camera := kernels.Camera{Eye: geom.Vec{4, 4, 20}, LookAt: geom.Vec{4, 4, 0}, Up: geom.Vec{0, 1, 0}, Orthographic: true, Height: cells}
	for seed := range uint64(12) {
		grid := cube(cells + 1)
		grid.CellData = seed%2 == 0
		l := fog(grid, sigma)
		l.Step = 0.5
		l.hide(rand.New(rand.NewPCG(seed, 2)))
		s := scene{layers: []wholeLayer{l}, view: must(kernels.NewView(camera, cells, cells))}
		for _, backend := range kernels.Backends() {
			for i, got := range s.draw(t, backend) {
				length := 0.0
				for z := range cells {
					if l.hidden[geom.Extent{Max: grid.Samples()}.Index([3]int{i % cells, cells - 1 - i/cells, z})] == 0 {
						length++
					}
				}
				if want := -65535 * math.Expm1(-sigma*length); math.Abs(float64(got.A)-want) > 16 {
					t.Fatalf("seed %d, %s: pixel %d has opacity %d, want %.0f", seed, backend, i, got.A, want)
				}
			}
		}
	}
}

func TestTooFewHiddenFlagsAreRefused(t *testing.T) {
	layer := fog(cube(4), 1).cut(t, geom.Extent{Max: [3]int{3, 3, 3}})
	layer.Block.Hidden = make([]uint8, 3*3*3)
	if _, err := New(t.Context(), []Layer{layer}, 1); err == nil {
		t.Error("a flag for each cell passes for one for each point")
	}
}
