package insitu

import (
	"cmp"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// stashes is the bytes of all the targets of an order, end to end. They count against the budget, but are not needs,
// since what is evicted could not be fetched again.
type stashes struct {
	batches []*promise.Stash
	starts  []int64 // of each batch
	size    int64
}

// batchBuffers saves each step the faults of fresh pages.
var batchBuffers = sync.Pool{New: func() any { return new([2][]byte) }}

// fetch gets an order a batch at a time, so that little of it is ever outside the budget. Each batch is stashed while
// the next arrives, since the simulation may be waiting for its buffer.
func (s *stashes) fetch(ctx *promise.Context, o order) (err error) {
	const batchesInBudget, leastBytes, mostBytes = 8, 64 << 10, 16 << 20
	buffers := batchBuffers.Get().(*[2][]byte)
	defer batchBuffers.Put(buffers)
	var stashing errgroup.Group
	for i, batch := range o.batches(int(min(max(ctx.Memory()/batchesInBudget, leastBytes), mostBytes))) {
		buffer := &buffers[i%2]
		*buffer, err = o.fetch(ctx, batch, *buffer)
		if err = cmp.Or(stashing.Wait(), err); err != nil {
			return err
		}
		stashing.Go(func() error { return s.add(ctx, *buffer) })
		data.CollectGarbage(ctx) // a change of type leaves some
	}
	return stashing.Wait()
}

func (s *stashes) add(ctx *promise.Context, batch []byte) error {
	stash, err := promise.NewStash(ctx, batch)
	if err == nil {
		s.batches, s.starts, s.size = append(s.batches, stash), append(s.starts, s.size), s.size+stash.Size()
	}
	return err
}

// ReadAt reads from memory or from disk, wherever each batch is.
func (s *stashes) ReadAt(dst []byte, offset int64) (n int, err error) {
	after, _ := slices.BinarySearch(s.starts, offset+1)
	for i := max(after-1, 0); i < len(s.batches) && n < len(dst) && err == nil; i++ {
		from := offset + int64(n) - s.starts[i]
		var count int
		count, err = s.batches[i].ReadAt(dst[n:][:max(min(int64(len(dst)-n), s.batches[i].Size()-from), 0)], from)
		n += count
	}
	if n < len(dst) && err == nil {
		err = io.EOF
	}
	return n, err
}

func (s *stashes) free() {
	for _, batch := range s.batches {
		batch.Free()
	}
}
