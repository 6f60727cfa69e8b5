package projection

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
)

func TestPlanesGiveTheSameBitsOnAnyBackendAndBlocks(t *testing.T) {
	comparePlanes(t, geom.Grid{Dims: [3]int{41, 30, 35}, Spacing: geom.Vec{0.5, 1, 0.75}})
}

func TestSlabsGiveTheSameBitsOnAnyBackendAndBlocksAndAgreeWithTheWalk(t *testing.T) {
	comparePlanes(t, geom.Grid{Dims: [3]int{41, 30, 35}, Spacing: geom.Vec{0.5, 1, 0.75}, CellData: true})
	comparePlanes(t, geom.Grid{Dims: [3]int{700, 4, 5}, Spacing: geom.Vec{0.02, 5, 5}, CellData: true}) // more than the loop takes at a time
}

// nearlyAll reports whether all rays but a few have about the same totals. One may graze a cell that another misses.
func nearlyAll(s *Setup, got, want []Ray) bool {
	differing := 0
	for i := range want {
		a, weightA := s.Total(got[i])
		b, weightB := s.Total(want[i])
		if math.Abs(weightA-weightB) > 1e-3 || s.Greatest && a != b || math.Abs(a-b) > 1e-3*s.MostValue {
			differing++
		}
	}
	return differing <= len(want)/200
}

func comparePlanes(t *testing.T, g geom.Grid) {
	random := rand.New(rand.NewPCG(1, 2))
	whole := geom.Extent{Max: g.Cells()}
	for _, kind := range []dataset.Type{dataset.Float32, dataset.Uint8, dataset.Int8, dataset.Uint16, dataset.Int16} {
		points, size := g.Stored(whole), kind.Size()
		values := make([]byte, points.Count()*size)
		for i := range values {
			values[i] = byte(random.Uint32()) // as float32, some are NaN and many are past the bound
		}
		block := func(owned geom.Extent) *kernels.Block {
			stored := g.Stored(owned)
			own := slicex.View[byte](make([]uint32, stored.Count()))[:0]
			for first, length := range stored.Rows(0, stored.Count()) {
				own = append(own, values[size*points.Index(first):][:size*length]...)
			}
			return &kernels.Block{Grid: g, Owned: owned, Stored: stored, Values: kernels.Samples{Type: kind, Bytes: own}}
		}
		var cubes []*kernels.Block
		for _, cube := range whole.Cubes(19) {
			cubes = append(cubes, block(cube))
		}
		for trial := range 12 {
			middle := g.Bounds().Middle()
			eye := geom.Vec{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}.Scale(30).Add(middle)
			view, err := kernels.NewView(kernels.Camera{Eye: eye, LookAt: middle, Up: geom.Vec{0, 0, 1}, FOV: 50}, 40, 30)
			if err != nil {
				t.Fatal(err)
			}
			s := Setup{View: view, Greatest: trial%3 == 0, MostValue: math.MaxUint16, MostWeight: g.Bounds().Diagonal(), Clip: geom.Everywhere, WholeGrid: true}
			project := func(backend kernels.Backend, blocks ...*kernels.Block) []Ray {
				rays := Rays{view.Rect(), make([]Ray, 40*30)}
				if err := s.AddBlocks(t.Context(), rays, blocks, backend, 1); err != nil {
					t.Fatal(err)
				}
				return rays.Rays
			}
			want := project(kernels.Go, block(whole))
			if !slices.ContainsFunc(want, func(r Ray) bool { return r.Whole != 0 }) {
				t.Fatal("no ray meets anything")
			}
			for _, backend := range kernels.Backends() {
				if !slices.Equal(project(backend, block(whole)), want) || !slices.Equal(project(backend, cubes...), want) {
					t.Errorf("%s, trial %d: %s differs", kind, trial, backend)
				}
			}
			if s.WholeGrid = false; g.CellData && !nearlyAll(&s, want, project(kernels.Go, block(whole))) {
				t.Errorf("%s, trial %d: the slabs differ from the walk", kind, trial)
			}
		}
	}
}
