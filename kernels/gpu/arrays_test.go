package gpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/trial"
	"github.com/oriel-hpc/oriel/kernels/surface"
)

// eachRemoteBlock makes random blocks, and their twins on the GPU. The other kernels on arrays are compared with
// the host in package insitu, which has what they stand in for.
func eachRemoteBlock(t *testing.T, compare func(s scenes, onHost *kernels.Block, onGPU RemoteBlock) error) {
	if rerunBothWays(t) {
		return
	}
	a := must(LoadArrays(must(must(cuda.ForRank(0)).Open())))
	for seed := range 60 {
		stored := []dataset.Type{dataset.Float32, dataset.Uint8, dataset.Int8, dataset.Float32, dataset.Uint16, dataset.Int16}[seed%6]
		s := scenes{rand.New(rand.NewPCG(uint64(seed), 9)), stored, trial.Scale(stored)}
		grid := s.grid()
		b := s.block(grid, s.owned(&grid))
		if b.Owned.Count() == 0 {
			continue
		}
		address := must(a.Context.Alloc(int64(len(b.Values.Bytes))))
		check(t, a.Context.Upload(address, b.Values.Bytes))
		if err := compare(s, b, a.Block(b, address)); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		a.Context.Free(address)
	}
}

func TestGPUMacrocellsMatchGo(t *testing.T) {
	eachRemoteBlock(t, func(_ scenes, want *kernels.Block, onGPU RemoteBlock) error {
		got := must(kernels.NewRemoteBlock(want.Grid, want.Owned, want.Values, nil, func(_ *kernels.Block, bounds []byte) error { return onGPU.Macrocells(bounds) }))
		for at := range (geom.Extent{Max: want.Macro.Dims}).All() {
			if a, b := got.Macro.At(at[0], at[1], at[2]), want.Macro.At(at[0], at[1], at[2]); a != b {
				return fmt.Errorf("macrocell %v is %v, and the Go kernel gives %v", at, a, b)
			}
		}
		return nil
	})
}

func TestGPUCrossingsMatchGo(t *testing.T) {
	eachRemoteBlock(t, func(s scenes, b *kernels.Block, onGPU RemoteBlock) error {
		level, style := float64(b.Values.At(s.IntN(b.Values.Len()))), s.style()
		if math.IsNaN(level) {
			return nil
		}
		levels := func(crossings surface.Crossings) (masks []uint64) {
			layer := must(surface.NewIsosurface(t.Context(), surface.Source{Block: b, Crossings: crossings}, level, style, 1))
			if tables := must(surface.NewTables(t.Context(), layer, 1)).Isosurface; tables != nil {
				return tables.Levels[0].Masks
			}
			return nil
		}
		if got, want := levels(onGPU.Crossings), levels(nil); !slices.Equal(got, want) {
			return fmt.Errorf("the cells at %v are %x, and the Go kernel gives %x", level, got, want)
		}
		return nil
	})
}
