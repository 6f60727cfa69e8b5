package insitu

import (
	"io"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// stashes is the bytes of all the targets of an order, end to end. They count against the budget, but are not needs,
// since what is evicted could not be fetched again.
type stashes struct {
	batches []*promise.Stash
	starts  []int64 // of each batch
}

// batchBuffers saves each step the faults of fresh pages.
var batchBuffers = sync.Pool{New: func() any { return new([]byte) }}

// fetch gets an order a batch at a time, so that only one batch is ever outside the budget.
func (s *stashes) fetch(ctx *promise.Context, o order) (err error) {
	const batchesInBudget, leastBytes, mostBytes = 8, 64 << 10, 16 << 20
	buffer := batchBuffers.Get().(*[]byte)
	defer batchBuffers.Put(buffer)
	var start int64
	for _, batch := range o.batches(int(min(max(ctx.Memory()/batchesInBudget, leastBytes), mostBytes))) {
		if *buffer, err = o.fetch(ctx, batch, *buffer); err != nil {
			return err
		}
		stash, err := promise.NewStash(ctx, *buffer)
		if err != nil {
			return err
		}
		s.batches, s.starts, start = append(s.batches, stash), append(s.starts, start), start+stash.Size()
		data.CollectGarbage() // a change of type leaves some
	}
	return nil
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
