// Package buffer stores arrays outside the Go heap: pooled, shareable within a node, and spilled
// to local disk over a budget.
//
// The memory is an anonymous file that only the same user's processes can open, and the spill file
// has no name, so nothing is left behind however the process ends.
package buffer

import (
	"container/list"
	"errors"
	"fmt"
	"math/bits"
	"sync"
)

// MaxSize is the largest block, far above any node's memory.
const MaxSize = 1 << 46

// ErrClosed is the error of a pool whose runtime has ended.
var ErrClosed = errors.New("the runtime is closed")

// Pool is one rank's array memory. It is safe for concurrent use.
type Pool struct {
	// Reclaim, if set before first use, is asked to give back some reserved memory before
	// anything is spilled, and reports whether it did. It may call Reserve.
	Reclaim func() bool

	mu     sync.Mutex
	arena  *Arena
	spill  spillFile
	budget int64
	closed bool
	usage  Usage
	warm   map[int64][]*region // free and still backed by memory, by size class
	cold   map[int64][]*region // free, with the memory given back to the system
	idle   list.List           // unpinned blocks in memory, least recently used first
	gpu    devicePool

	slab    *slab // that the next stash is cut from
	stashed int64 // bytes in all slabs
}

// Usage is a pool's state, in bytes unless named otherwise.
type Usage struct {
	Blocks   int   // live blocks
	Live     int64 // in memory, in live blocks
	Pooled   int64 // in memory, waiting for reuse
	Reserved int64 // held outside the pool against its budget
	Spilled  int64 // on disk
	Peak     int64 // the most that Live, Pooled and Reserved have been together
	Fresh    int64 // allocations that no pooled memory could serve
}

func (u *Usage) resident() int64 { return u.Live + u.Pooled + u.Reserved }

// NewPool returns a pool that spills into spillDir when it holds more than budget bytes.
// Pinned blocks cannot spill, so they alone can take it past the budget.
func NewPool(budget int64, spillDir string) *Pool {
	return &Pool{
		arena: newArena(nil), budget: budget, spill: spillFile{dir: spillDir},
		warm: map[int64][]*region{}, cold: map[int64][]*region{},
	}
}

// Arena returns the memory behind the pool.
func (p *Pool) Arena() *Arena { return p.arena }

// Budget returns the bytes that the pool keeps within.
func (p *Pool) Budget() int64 { return p.budget }

// Usage returns the pool's present state.
func (p *Pool) Usage() Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.usage
}

// Close refuses further allocations, and gives all memory and disk space back as soon as no block lives.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.closeIfEmpty()
}

func (p *Pool) closeIfEmpty() {
	if p.closed && p.usage.Blocks == 0 {
		clear(p.warm)
		_, _ = p.arena.Close(), p.spill.close() // nothing in them is wanted any more
	}
}

// sizeClass rounds up to one of eight sizes per doubling, so that arrays of nearly equal size share memory.
func sizeClass(size int64) int64 {
	step := max(int64(1)<<bits.Len64(uint64(size))>>4, 256)
	if size > pageSize {
		step = max(step, pageSize)
	}
	return max((size+step-1)/step, 1) * step
}

// Alloc returns a pinned block with undefined contents, aligned to 256 bytes.
func (p *Pool) Alloc(size int64) (*Block, error) {
	if size < 0 || size > MaxSize {
		return nil, fmt.Errorf("cannot allocate an array of %d bytes", size)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, ErrClosed
	}
	p.usage.Blocks++ // before take, which may let Close have the lock
	r, err := p.take(sizeClass(size))
	if err != nil {
		p.usage.Blocks--
		return nil, err
	}
	return &Block{pool: p, size: size, refs: 1, pins: 1, region: r}, nil
}

// Copy returns a pinned block with the same bytes as data.
func (p *Pool) Copy(data []byte) (*Block, error) {
	block, err := p.Alloc(int64(len(data)))
	if err == nil {
		copy(block.Bytes(), data)
	}
	return block, err
}

// Reserve counts memory held elsewhere against the budget, or with a negative size stops counting it.
func (p *Pool) Reserve(size int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var err error
	if size > 0 {
		err = p.makeRoom(size, func() bool { return false })
	}
	p.usage.Reserved += size
	p.usage.Peak = max(p.usage.Peak, p.usage.resident())
	return err
}

func pop(free map[int64][]*region, class int64) *region {
	regions := free[class]
	if len(regions) == 0 {
		return nil
	}
	free[class] = regions[:len(regions)-1]
	return regions[len(regions)-1]
}

// take returns a region of the class, counted as live. It may let go of the lock meanwhile.
func (p *Pool) take(class int64) (*region, error) {
	if err := p.makeRoom(class, func() bool { return len(p.warm[class]) > 0 }); err != nil {
		return nil, err
	}
	r := pop(p.warm, class)
	if r != nil {
		p.usage.Pooled -= class
		p.usage.Live += class
		return r, nil
	}
	if r = pop(p.cold, class); r == nil {
		var err error
		if r, err = p.arena.carve(class); err != nil {
			return nil, err
		}
	}
	p.usage.Fresh++
	p.usage.Live += class
	p.usage.Peak = max(p.usage.Peak, p.usage.resident())
	return r, nil
}

// makeRoom frees memory, cheapest loss first, until size more bytes fit, enough says so, or nothing more can go.
func (p *Pool) makeRoom(size int64, enough func() bool) error {
	for p.usage.resident()+size > p.budget && !enough() {
		if p.trim() || p.reclaim() {
			continue
		}
		oldest := p.idle.Front()
		if oldest == nil {
			return nil
		}
		if err := p.spillOut(oldest.Value.(*Block)); err != nil {
			return err
		}
	}
	return nil
}

// trim gives one pooled region's memory back to the system. Regions that share a page can only be reused.
func (p *Pool) trim() bool {
	for class, regions := range p.warm {
		if class >= pageSize && len(regions) > 0 {
			r := pop(p.warm, class)
			discardPages(r.writable)
			r.filled = 0
			p.cold[class] = append(p.cold[class], r)
			p.usage.Pooled -= class
			return true
		}
	}
	return false
}

func (p *Pool) reclaim() bool {
	if p.Reclaim == nil || p.usage.Reserved == 0 {
		return false
	}
	p.mu.Unlock()
	defer p.mu.Lock()
	return p.Reclaim()
}

func (p *Pool) unlist(b *Block) {
	if b.idle != nil {
		p.idle.Remove(b.idle)
		b.idle = nil
	}
}

func (p *Pool) putBack(r *region) {
	p.warm[r.size] = append(p.warm[r.size], r)
	p.usage.Live -= r.size
	p.usage.Pooled += r.size
}

func (p *Pool) recycle(b *Block) {
	defer p.closeIfEmpty()
	p.usage.Blocks--
	if b.region == nil {
		p.unspill(b)
		return
	}
	p.unlist(b)
	p.putBack(b.region)
	b.region = nil
}
