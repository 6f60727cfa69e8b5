package promise

import (
	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Draft is memory of rank 0's pool that the program fills, so that [PutDraft] has nothing to copy.
type Draft struct{ block *buffer.Block }

// NewDraft returns so many bytes, aligned to 256 and not zeroed. Call [Draft.Close] when done with it.
func (rt *Runtime) NewDraft(size int64) (*Draft, error) {
	block, err := rt.pool.Alloc(size)
	if err != nil {
		return nil, err
	}
	block.Prepare(size)
	return &Draft{block}, nil
}

// Bytes returns the draft's memory, which must not change once it has been put.
func (d *Draft) Bytes() []byte { return d.block.Bytes() }

// Close ends the program's use of the memory. What has been put keeps it.
func (d *Draft) Close() { d.block.Unpin() }

// PutDraft is [Put], but leaves in place those arrays of the value that lie in the draft.
func PutDraft[T any](rt *Runtime, d *Draft, v T, options ...Option) Promise[T] {
	d.block.Alias() // the arrays may overlap
	keep := func(data []byte) (wire.Array, error) {
		offset := addressOf(data) - addressOf(d.Bytes())
		if addressOf(data) < addressOf(d.Bytes()) || int(offset)+len(data) > len(d.Bytes()) {
			return rt.copyIn(data)
		}
		d.block.Retain()
		return wire.Array{Block: d.block, Offset: int64(offset), Size: int64(len(data))}, nil
	}
	return putWith(rt, v, keep, options)
}
