package kernels

import (
	"context"
	"fmt"

	"github.com/oriel-hpc/oriel/geom"
)

// Block is the part of a grid's values that one rank draws. It is read-only
// once made.
type Block struct {
	geom.Grid
	Owned  geom.Extent // the cells that this block draws; blocks share none
	Stored geom.Extent // the samples in Values: geom.Grid.Stored(Owned)
	Values []float32   // x fastest, indexed by Offset
	Macro  Macrocells
}

// NewBlock wraps the values of grid.Stored(owned), without copying them, and
// builds their macrocells. A block may own no cells.
func NewBlock(ctx context.Context, grid geom.Grid, owned geom.Extent, values []float32, threads int) (*Block, error) {
	if err := grid.Check(); err != nil {
		return nil, err
	}
	for axis, cells := range grid.Cells() {
		if owned.Min[axis] < 0 || owned.Max[axis] > cells {
			return nil, fmt.Errorf("cells %v are outside a grid of %v cells", owned, grid.Cells())
		}
	}
	if owned.Count() == 0 {
		return &Block{Grid: grid}, nil
	}
	b := &Block{Grid: grid, Owned: owned, Stored: grid.Stored(owned), Values: values}
	if len(values) != b.Stored.Count() {
		return nil, fmt.Errorf("a block that stores samples %v needs %d values, not %d", b.Stored, b.Stored.Count(), len(values))
	}
	if err := b.buildMacrocells(ctx, threads); err != nil {
		return nil, err
	}
	return b, nil
}

// Offset returns the place in Values of the whole grid's sample (i, j, k).
func (b *Block) Offset(i, j, k int) int {
	from, to := &b.Stored.Min, &b.Stored.Max
	return ((k-from[2])*(to[1]-from[1])+j-from[1])*(to[0]-from[0]) + i - from[0]
}

// Strides returns how far apart in Values neighbours are along each axis. It is
// 0 along an axis with one sample, so that a flat cell's two sides coincide.
func (b *Block) Strides() [3]int {
	size := b.Stored.Dims()
	strides := [3]int{1, size[0], size[0] * size[1]}
	for axis := range 3 {
		if size[axis] == 1 {
			strides[axis] = 0
		}
	}
	return strides
}
