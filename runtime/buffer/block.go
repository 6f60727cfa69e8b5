package buffer

import (
	"container/list"

	"github.com/oriel-hpc/oriel/internal/hugepage"
)

// Block is a run of bytes outside the Go heap, with a count of references and a count of pins.
// Its bytes stay in place only while it is pinned; otherwise the pool may spill them.
type Block struct {
	pool       *Pool
	size       int64
	refs, pins int
	aliased    bool

	region  *region       // nil while spilled, and for a borrowed block
	spilled int64         // offset in the spill file
	idle    *list.Element // in pool.idle while it could be spilled

	borrowed []byte
	giveBack func()
	device   *onDevice // nil unless it is a device block
}

// Borrow wraps memory that belongs to another rank. giveBack runs when the last reference goes.
// The block starts with one reference and no pin.
func (p *Pool) Borrow(data []byte, giveBack func()) *Block {
	return &Block{pool: p, size: int64(len(data)), refs: 1, borrowed: data, giveBack: giveBack}
}

// Borrowed reports whether the memory is another rank's, and so must not be written.
func (b *Block) Borrowed() bool { return b.giveBack != nil }

// Alias records that two values hold some of the same bytes, so that neither may write them.
func (b *Block) Alias() {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	b.aliased = true
}

// Writable reports whether the one value that holds a range of the block may write it in place.
func (b *Block) Writable() bool {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	return !b.aliased && (!b.Borrowed() || b.ForDevice())
}

// Bytes returns the contents of a pinned block.
func (b *Block) Bytes() []byte {
	if b.Borrowed() {
		return b.borrowed
	}
	return b.region.writable[:b.size]
}

// Prepare says that the first bytes of a new block are about to be written, so that they get their memory in large pages.
func (b *Block) Prepare(bytes int64) {
	r := b.region
	if end := min(bytes+hugepage.Size/2, r.size) / hugepage.Size * hugepage.Size; end > r.filled {
		hugepage.Fill(r.writable[r.filled:end])
		r.filled = end
	}
}

// ReadOnly is Bytes at another address, where a write faults.
func (b *Block) ReadOnly() []byte {
	if b.Borrowed() {
		return b.borrowed
	}
	return b.region.readOnly[:b.size]
}

// Location returns where other ranks on the node find a pinned block.
func (b *Block) Location() Location { return b.region.Location }

// Retain adds a reference.
func (b *Block) Retain() {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	b.refs++
}

// Release drops a reference.
func (b *Block) Release() { b.drop(0) }

// Pin adds a reference and holds the bytes in memory, reading them back if they were spilled.
func (b *Block) Pin() error {
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if b.region == nil && !b.Borrowed() {
		if err := p.restore(b); err != nil {
			return err
		}
	}
	b.refs++
	b.pins++
	p.unlist(b)
	return nil
}

// Unpin undoes Pin, or Alloc.
func (b *Block) Unpin() { b.drop(1) }

func (b *Block) drop(pins int) {
	p := b.pool
	p.mu.Lock()
	b.refs--
	b.pins -= pins
	last := b.refs == 0
	switch {
	case b.refs < b.pins || b.pins < 0:
		panic("buffer: a block was released more often than it was held")
	case b.Borrowed():
	case last:
		p.recycle(b)
	case b.pins == 0 && b.idle == nil && b.region != nil:
		b.idle = p.idle.PushBack(b)
	}
	p.mu.Unlock()
	if last && b.Borrowed() {
		b.giveBack()
	}
}
