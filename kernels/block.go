package kernels

import (
	"context"
	"fmt"

	"github.com/oriel-hpc/oriel/geom"
)

// Block is a part of a grid's values. It is read-only once a layer has it.
type Block struct {
	geom.Grid
	Owned  geom.Extent // the cells that this block draws; blocks share none
	Stored geom.Extent // the samples in Values: geom.Grid.Stored(Owned)
	Values Samples     // x fastest, indexed by Offset
	// Hidden, unless empty, is laid out like Values, and is not zero at the first
	// corner of each cell that is left out of pictures. Set it after NewBlock,
	// for the ghost cells too.
	Hidden []uint8
	// Shared, unless empty, is an array of which Values is a part, with the values of many other small blocks. A GPU copies it as one.
	Shared []byte
	Macro  Macrocells
	// Remote, unless nil, has the values on a device. The host must not read Values before [Block.Fetch].
	Remote interface{ Fetch() error }
}

// Fetch brings the values to the host, if they are not there.
func (b *Block) Fetch() error {
	if b.Remote == nil {
		return nil
	}
	return b.Remote.Fetch()
}

// NewBlock wraps the values of grid.Stored(owned), without copying them, and
// builds their macrocells. A block may own no cells.
func NewBlock(ctx context.Context, grid geom.Grid, owned geom.Extent, values Samples, threads int) (*Block, error) {
	return newBlock(grid, owned, values, func(b *Block, bounds Samples) error { return b.buildMacrocells(ctx, bounds, threads) })
}

// NewRemoteBlock is NewBlock for values that are on a device. bound writes the least and the greatest value of each
// macrocell, x fastest and in the values' type.
func NewRemoteBlock(grid geom.Grid, owned geom.Extent, values Samples, remote interface{ Fetch() error }, bound func(b *Block, bounds []byte) error) (*Block, error) {
	return newBlock(grid, owned, values, func(b *Block, bounds Samples) error {
		b.Remote = remote
		return bound(b, bounds.Bytes)
	})
}

func newBlock(grid geom.Grid, owned geom.Extent, values Samples, bound func(*Block, Samples) error) (*Block, error) {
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
	if !Takes(values.Type) {
		return nil, fmt.Errorf("a block cannot hold values of type %q, only %v", values.Type, SampleTypes())
	}
	if size := b.Stored.Count() * values.Type.Size(); len(values.Bytes) != size {
		return nil, fmt.Errorf("a block that stores samples %v as %s needs %d bytes, not %d", b.Stored, values.Type, size, len(values.Bytes))
	}
	if err := bound(b, b.allocMacrocells()); err != nil {
		return nil, err
	}
	return b, nil
}

// CheckHidden reports an error unless Hidden is empty or as long as Values.
func (b *Block) CheckHidden() error {
	if len(b.Hidden) != 0 && len(b.Hidden) != b.Values.Len() {
		return fmt.Errorf("a block of %d values has %d flags for hidden cells", b.Values.Len(), len(b.Hidden))
	}
	return nil
}

// Bytes returns the size of all the arrays that the block holds.
func (b *Block) Bytes() int64 {
	size := len(b.Values.Bytes) + len(b.Hidden) + b.Macro.size(b.Values)
	for _, coordinates := range b.Coordinates {
		size += 8 * len(coordinates)
	}
	return int64(size)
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
