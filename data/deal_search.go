package data

import (
	"context"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file deals a mesh out in boxes for places to be looked up in it. Each patch has all the cells in which a place
// of its box may be found, so it alone can tell what is there.

// search says how places are looked up. It is zero in a deal for anything else.
type search int

const (
	probes search = iota + 1
	// flow is for [Space.Flowing].
	flow
)

// reach returns how far off a sheet a place is found, as a share of the cell's size.
func (s search) reach() float32 {
	if s == flow {
		return 0.5
	}
	return 0
}

// searchedMesh has a source dealt out for a search, and returns the highest dimension of its cells.
func (s *Step) searchedMesh(ctx context.Context, source int, fields []dataset.Field, how search, levels ...Level) (m Mesh, dimension int, err error) {
	if err := s.surveyMade(ctx, source); err != nil {
		return m, 0, err
	}
	if m, err = s.Mesh(ctx, source, MeshRequest{Fields: fields, InBoxes: []int{source}, Levels: levels, search: how}); err != nil {
		return m, 0, err
	}
	dimension, err = highestDimension.Run(ctx, s.Cluster, m)
	return m, dimension, err
}

var highestDimension = NewReduction("data.dimension", func(_ *promise.Context, part Part, m Mesh) (int, error) {
	h, err := m.At(part).holding()
	if err != nil {
		return 0, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.dimension, nil
}, func(a, b int) int { return max(a, b) })

// listByReach lists each cell for the patches in which a place may be found in it.
func (d *dealer) listByReach(c *Cells) *lister {
	var lists lister
	var patches []int32
	var boxes [256]mesh.CellBox
	var lo, hi mesh.Point // of a region, which most cells share with the one before
	var list *[]int32     // of that region
	highest := 0
	for cell, kind := range c.Types {
		if cell%len(boxes) == 0 {
			c.Reaches(boxes[:min(len(boxes), len(c.Types)-cell)], cell, d.Search.reach())
		}
		if kind == dataset.EmptyCell || c.Offsets[cell] == c.Offsets[cell+1] {
			continue
		}
		box := &boxes[cell%len(boxes)]
		if highest = max(highest, c.Dimension(cell)); inRegion(&box.Lo, &lo, &hi) && inRegion(&box.Hi, &lo, &hi) {
			*list = append(*list, int32(cell))
			continue
		}
		if patches = d.Partition.reached(patches[:0], d.Partition.Root, &box.Lo, &box.Hi); len(patches) == 1 {
			_, lo, hi = d.Partition.regionAt(&box.Lo)
			list = lists.of(patches[0])
		}
		for _, patch := range patches {
			lists.add(patch, int32(cell))
		}
	}
	d.holding.mu.Lock()
	defer d.holding.mu.Unlock()
	d.holding.dimension = max(d.holding.dimension, highest)
	return &lists
}
