package data

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// pickedRegion is a gridRegion of one field whose block was made on the GPU. It takes only the samples that it needs from there.
type pickedRegion struct {
	*gridRegion
	ctx   *promise.Context
	block *Block
}

// isFewOf reports whether some places are so few that picking their samples from a GPU is quicker than fetching them all.
func isFewOf(places int, cells geom.Extent) bool { return places <= max(1<<16, cells.Count()/256) }

// pickingSampler keeps its first failure, after which its answers do not count.
type pickingSampler struct {
	pickedRegion
	err error
}

func (r pickedRegion) sample(use func(Sampler) error) error {
	s := &pickingSampler{pickedRegion: r}
	if err := use(s); err != nil {
		return err
	}
	return s.err
}

// weighed returns the axes, as bits, along which a cell's far corners count.
func (s *pickingSampler) weighed(shares *geom.Vec) (axes int) {
	for axis, share := range shares {
		if share != 0 && !s.block.samples.CellData {
			axes |= 1 << axis
		}
	}
	return axes
}

func (s *pickingSampler) Sample(places []Place, first, count int, values []float64) {
	b, shares := s.block.samples, make([]geom.Vec, len(places))
	var offsets []int
	for i := range places {
		var cell [3]int
		if places[i].Outcome = s.find(&places[i], &cell, &shares[i]); places[i].Outcome != Found {
			continue
		}
		start, strides, axes := b.Offset(cell[0], cell[1], cell[2]), b.Strides(), s.weighed(&shares[i])
		for corner := range 8 {
			if corner&^axes == 0 {
				offsets = append(offsets, start+corner&1*strides[0]+corner>>1&1*strides[1]+corner>>2*strides[2])
			}
		}
	}
	var picked []float32
	done, err := s.block.onGPU(s.ctx, func(r gpu.RemoteBlock) (err error) {
		picked, err = r.Pick(offsets)
		return err
	})
	if err != nil {
		s.err = err
		return
	} else if !done {
		s.gridRegion.Sample(places, first, count, values)
		return
	}
	for i := range places {
		if places[i].Outcome == Found {
			values[i], picked = s.interpolatePicked(picked, &shares[i])
		}
	}
}

// interpolatePicked does the arithmetic of [gridRegion.interpolate] on the next of some samples, and returns the rest.
func (s *pickingSampler) interpolatePicked(picked []float32, shares *geom.Vec) (value float64, rest []float32) {
	var corners [8]float32
	axes, strides := s.weighed(shares), [3]int{1, 2, 4}
	for corner := range corners {
		if corners[corner] = corners[corner&axes]; corner&^axes == 0 {
			corners[corner], picked = picked[0], picked[1:]
		}
	}
	switch {
	case s.block.samples.CellData:
		return float64(corners[0]), picked
	case s.samples[0].floats == nil:
		return trilinear(func(offset int) float32 { return corners[offset] }, strides, *shares, math.NaN()), picked
	}
	return mixCorners(corners[:], strides[0], strides[1], strides[2], shares), picked
}
