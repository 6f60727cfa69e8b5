package data

import (
	"errors"
	"sync"
	"time"
	"unsafe"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Block is the samples of one field in a patch of a grid, with their ghosts, in the type in which they are stored.
type Block struct {
	// ReadTime is what it would cost to read the block again.
	ReadTime time.Duration

	samples *kernels.Block
	origin  geom.Vec // from which its coordinates count
	rounded dataset.Range
	memory  hugepage.Array[byte]
	remote  *remoteValues // nil unless it was made on a GPU

	mu         sync.Mutex
	beforeFree func()
}

// From returns the block as the kernels take it, with its coordinates counted from a centre.
func (b *Block) From(centre geom.Vec) *kernels.Block {
	if centre == b.origin {
		return b.samples
	}
	moved := *b.samples
	moved.Grid = moved.From(centre.Sub(b.origin))
	return &moved
}

// BeforeFree sets a function that is called before the block's memory is freed, as for a copy on a device.
func (b *Block) BeforeFree(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.beforeFree = do
}

// Bytes returns what the block holds beside the memory that was reserved for it.
func (b *Block) Bytes() int64 { return b.samples.Bytes() - int64(len(b.memory.Values)) }

// Close frees the block's memory.
func (b *Block) Close() error {
	if b.beforeFree != nil {
		b.beforeFree()
	}
	b.freeOnGPU()
	return b.memory.Free()
}

// Block returns the field's samples in a patch.
func (f GridField) Block(ctx *promise.Context, patch GridPatch) (*Block, error) {
	b, err := f.BlockAnywhere(ctx, patch)
	if err != nil {
		return nil, err
	}
	return b, b.samples.Fetch()
}

// BlockAnywhere is Block for a caller that takes values which are only on a GPU; see [kernels.Block.Fetch].
func (f GridField) BlockAnywhere(ctx *promise.Context, patch GridPatch) (*Block, error) {
	return blocks.Get(ctx, blockKey{f, patch})
}

type blockKey struct {
	GridField
	GridPatch
}

var blocks = NewCache("data.block", func(ctx *promise.Context, k blockKey) (*Block, error) {
	began := time.Now()
	layout, err := gridLayouts.Get(ctx, k.GridField)
	if err != nil {
		return nil, err
	}
	b, err := k.makeOnGPU(ctx, layout)
	if b == nil && err == nil {
		b, err = k.makeOnHost(ctx, layout)
	}
	if err != nil {
		return nil, err
	}
	if b.ReadTime = time.Since(began); k.Streamed {
		layout.ranges.Store(k.Cells, rangeOf(b.samples))
	}
	return b, nil
})

func (k *blockKey) makeOnHost(ctx *promise.Context, layout *gridLayout) (_ *Block, err error) {
	b, stored := &Block{origin: k.Centre}, layout.grid.Stored(k.Cells)
	if b.memory, err = allocate[byte](ctx, stored.Count()*layout.stored.Size()); err != nil {
		return nil, err
	}
	values := kernels.Samples{Type: layout.stored, Bytes: b.memory.Values}
	hidden, err := k.read(ctx, b, &layout.grid, stored, values)
	if err == nil {
		b.samples, err = kernels.NewBlock(ctx, layout.grid, k.Cells, values, ctx.Threads())
	}
	if err != nil {
		return nil, errors.Join(err, b.memory.Free())
	}
	b.samples.Hidden = hidden
	return b, nil
}

// allocate returns memory that counts against the budget for as long as ctx lasts, and that the caller must free.
func allocate[T any](ctx *promise.Context, n int) (hugepage.Array[T], error) {
	if err := ctx.Reserve(int64(n) * int64(unsafe.Sizeof(*new(T)))); err != nil {
		return hugepage.Array[T]{}, err
	}
	return hugepage.New[T](n)
}

// read fills a block's values, and returns its flags for hidden cells, if it has any.
func (k *blockKey) read(ctx *promise.Context, b *Block, grid *geom.Grid, stored geom.Extent, values kernels.Samples) (hidden []uint8, err error) {
	if k.Mesh.Deal != 0 {
		return nil, k.resample(ctx, stored, values.Floats(0, values.Len(), nil))
	}
	d, err := readers.Get(ctx, k.Set)
	switch {
	case err != nil:
		return nil, err
	case k.carriedOver():
		return k.regrid(ctx, d, grid, stored, values.Floats(0, values.Len(), nil))
	}
	if b.rounded, err = d.ReadStored(k.Field, stored, values.Type, values.Bytes); err != nil {
		return nil, err
	}
	return readHidden(d, grid, stored)
}

// readHidden returns the flags of the hidden cells that begin at some points, or nil if there are none. Values on
// cells need no flags, since a hidden cell's is NaN.
func readHidden(d *dataset.Data, grid *geom.Grid, points geom.Extent) ([]uint8, error) {
	if grid.CellData || !d.HasGhosts(dataset.OnCells) || d.Oblique != nil || points.Count() == 0 {
		return nil, nil
	}
	hidden := make([]uint8, points.Count())
	if found, err := d.ReadHidden(points, hidden); err != nil || !found {
		return nil, err
	}
	return hidden, nil
}

func rangeOf(b *kernels.Block) kernels.Range {
	all := noRange
	macro := &b.Macro
	scratch := make([]kernels.Range, macro.Dims[0])
	for row := range macro.Dims[1] * macro.Dims[2] {
		for _, r := range macro.Row(row%macro.Dims[1], row/macro.Dims[1], scratch) {
			all = joinRanges(all, r)
		}
	}
	return all
}

// ownSamples returns the samples that belong to this block and no other.
func (b *Block) ownSamples() geom.Extent {
	own := b.samples.Owned
	for axis, cells := range b.samples.Cells() {
		if own.Max[axis] == cells {
			own.Max[axis] = b.samples.Samples()[axis]
		}
	}
	return own
}

// eachRowStart passes the place in the block's values of each row of its own samples to use, on the task's threads.
func (b *Block) eachRowStart(ctx *promise.Context, use func(worker, offset, length int)) error {
	const samplesPerItem = 1 << 16
	if err := b.samples.Fetch(); err != nil {
		return err
	}
	own := b.ownSamples()
	dims := own.Dims()
	rows, perItem := dims[1]*dims[2], 1+samplesPerItem/dims[0]
	return parallel.Do(ctx, ctx.Threads(), (rows+perItem-1)/perItem, func(worker, item int) {
		for row := item * perItem; row < min((item+1)*perItem, rows); row++ {
			use(worker, b.samples.Offset(own.Min[0], own.Min[1]+row%dims[1], own.Min[2]+row/dims[1]), dims[0])
		}
	})
}

// eachRow passes the rows of the block's own samples to use, on the task's threads.
func (b *Block) eachRow(ctx *promise.Context, use func(worker int, row []float32)) error {
	values, scratch := b.samples.Values.Decoder(), make([]float32, ctx.Threads()*b.ownSamples().Dims()[0])
	return b.eachRowStart(ctx, func(worker, offset, length int) {
		use(worker, values.Floats(offset, length, scratch[worker*length:][:length]))
	})
}

// countBytes returns how many of the own samples of a block of one-byte values have each of the 256 patterns.
func (b *Block) countBytes(ctx *promise.Context) (counts [256]int64, err error) {
	// Neighbours are often equal. With four tables, an increment need not wait for the one before it.
	tables := make([][4][256]int64, ctx.Threads())
	err = b.eachRowStart(ctx, func(worker, offset, length int) {
		t, row := &tables[worker], b.samples.Values.Bytes[offset:][:length]
		for ; len(row) >= 4; row = row[4:] {
			t[0][row[0]]++
			t[1][row[1]]++
			t[2][row[2]]++
			t[3][row[3]]++
		}
		for _, level := range row {
			t[0][level]++
		}
	})
	for i := range tables {
		for level := range counts {
			counts[level] += tables[i][0][level] + tables[i][1][level] + tables[i][2][level] + tables[i][3][level]
		}
	}
	return counts, err
}
