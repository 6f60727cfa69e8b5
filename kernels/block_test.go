package kernels

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

func TestLocateInvertsPlane(t *testing.T) {
	g := geom.Grid{Dims: [3]int{4, 1, 4}, Origin: geom.Vec{-3, 10, 0}, Spacing: geom.Vec{0.5, 2, 1}, Coordinates: [3][]float64{2: {1, 2, 4, 8}}}
	if got, want := g.Bounds(), (geom.Box{Min: geom.Vec{-3, 9, 1}, Max: geom.Vec{-1.5, 11, 8}}); got != want {
		t.Errorf("bounds are %v, want %v", got, want)
	}
	for axis, cells := range g.Cells() {
		for i := range cells {
			from, to := g.Plane(axis, i), g.Plane(axis, i+1)
			if a, b := g.Locate(axis, from), g.Locate(axis, from+(to-from)/4); a != float64(i) || b != float64(i)+0.25 {
				t.Errorf("axis %d, cell %d: got %v and %v", axis, i, a, b)
			}
		}
	}
}

func TestBadGridsAreRefused(t *testing.T) {
	points, unit := [3]int{3, 3, 3}, geom.Vec{1, 1, 1}
	for _, g := range []geom.Grid{
		{Dims: [3]int{3, 0, 3}, Spacing: unit},
		{Dims: points, Spacing: geom.Vec{1, 0, 1}},
		{Dims: points, Spacing: unit, Origin: geom.Vec{0, 0, math.Inf(1)}},
		{Dims: points, Spacing: unit, Coordinates: [3][]float64{{0, 1}}},
		{Dims: points, Spacing: unit, Coordinates: [3][]float64{{0, 2, 1}}},
	} {
		if _, err := NewBlock(t.Context(), g, geom.Extent{}, Samples{}, 1); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%+v: got %v", g, err)
		}
	}
}

func TestMacrocellsBoundTheirSamples(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 200 {
		g := geom.Grid{Dims: [3]int{1 + rng.IntN(40), 1 + rng.IntN(12), 1 + rng.IntN(12)}, Spacing: geom.Vec{1, 1, 1}, CellData: trial%2 == 0}
		var owned geom.Extent
		for axis, cells := range g.Cells() {
			owned.Min[axis] = rng.IntN(cells)
			owned.Max[axis] = owned.Min[axis] + 1 + rng.IntN(cells-owned.Min[axis])
		}
		values, holes := make([]float32, g.Stored(owned).Count()), rng.Float64()*1.2
		for i := range values {
			if values[i] = float32(40 * rng.NormFloat64()); rng.Float64() < holes {
				values[i] = float32(math.NaN())
			}
		}
		stored := SampleTypes()[trial/2%len(SampleTypes())]
		b, err := NewBlock(t.Context(), g, owned, SamplesAs(stored, values), 3)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range naiveRanges(b) {
			if got := b.Macro.At(i%b.Macro.Dims[0], i/b.Macro.Dims[0]%b.Macro.Dims[1], i/b.Macro.Dims[0]/b.Macro.Dims[1]); got != want {
				t.Fatalf("trial %d: macrocell %d is %v, want %v", trial, i, got, want)
			}
		}
	}
}

// naiveRanges adds the samples of each owned cell, and of each cell that touches
// one, to the nearest macrocell.
func naiveRanges(b *Block) []Range {
	dims, cells, size := b.Macro.Dims, b.Cells(), b.Owned.Dims()
	ranges := make([]Range, dims[0]*dims[1]*dims[2])
	for i := range ranges {
		ranges[i] = Range{float32(math.Inf(1)), float32(math.Inf(-1))}
	}
	for i := range 8 * cells[0] * cells[1] * cells[2] {
		sample, macrocell, near := [3]int{i / 8 % cells[0], i / 8 / cells[0] % cells[1], i / 8 / cells[0] / cells[1]}, 0, true
		for axis := 2; axis >= 0; axis-- {
			cell := sample[axis] - b.Owned.Min[axis]
			near = near && cell >= -1 && cell <= size[axis]
			macrocell = macrocell*dims[axis] + min(max(cell, 0), size[axis]-1)/MacroSize
			if !b.CellData {
				sample[axis] = min(sample[axis]+i>>axis&1, b.Dims[axis]-1)
			}
		}
		if !near {
			continue
		}
		if r, v := &ranges[macrocell], b.Values.At(b.Offset(sample[0], sample[1], sample[2])); !math.IsNaN(float64(v)) {
			*r = Range{min(r.Min, v), max(r.Max, v)}
		}
	}
	return ranges
}

func TestBlocksRefuseWrongValues(t *testing.T) {
	g := geom.Grid{Dims: [3]int{2, 2, 2}, Spacing: geom.Vec{1, 1, 1}}
	for _, values := range []Samples{{dataset.Float64, make([]byte, 64)}, {dataset.Int16, make([]byte, 17)}, SamplesOf(make([]uint8, 7))} {
		if _, err := NewBlock(t.Context(), g, geom.Extent{Max: g.Cells()}, values, 1); err == nil {
			t.Errorf("%d bytes of %s pass for 8 samples", len(values.Bytes), values.Type)
		}
	}
}
