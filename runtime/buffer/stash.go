package buffer

import (
	"fmt"
	"io"
)

// Stash is read-only bytes that could not be made again, and so are never evicted. Stashes stay in memory up to
// half of the budget, which leaves the rest for what is made from them. Further ones go straight to disk.
type Stash struct {
	block   *Block
	counted bool // among the pool's stashed bytes
}

// Stash returns a copy of data.
func (p *Pool) Stash(data []byte) (*Stash, error) {
	size := int64(len(data))
	p.mu.Lock()
	if p.stashed+size <= p.budget/2 || p.closed {
		p.stashed += size
		p.mu.Unlock()
		block, err := p.Copy(data)
		if err != nil {
			return nil, err
		}
		block.Retain()
		block.Unpin()
		return &Stash{block, true}, nil
	}
	defer p.mu.Unlock()
	offset, err := p.writeOut(data)
	if err != nil {
		return nil, err
	}
	p.usage.Blocks++
	return &Stash{block: &Block{pool: p, size: size, refs: 1, spilled: offset}}, nil
}

// Size returns the number of bytes.
func (s *Stash) Size() int64 { return s.block.size }

// ReadAt copies bytes from memory or from disk, where they stay.
func (s *Stash) ReadAt(dst []byte, offset int64) (n int, err error) {
	b, p := s.block, s.block.pool
	if offset+int64(len(dst)) > b.size {
		dst, err = dst[:max(b.size-offset, 0)], io.EOF
	}
	p.mu.Lock()
	if b.refs == 0 {
		p.mu.Unlock()
		return 0, ErrClosed
	}
	b.refs++
	b.pins++
	p.unlist(b)
	inMemory := b.region != nil
	p.mu.Unlock()
	defer b.Unpin()
	if inMemory {
		return copy(dst, b.Bytes()[min(offset, b.size):]), err
	}
	if _, err := p.spill.file.ReadAt(dst, b.spilled+offset); err != nil {
		return 0, fmt.Errorf("cannot read a spilled array back from %s: %w", p.spill.dir, cause(err))
	}
	return len(dst), err
}

// Free gives the memory or the disk space back to the system. Call it once.
func (s *Stash) Free() {
	p := s.block.pool
	s.block.Release()
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.counted {
		p.stashed -= s.block.size
		p.trimClass(sizeClass(s.block.size))
	}
}
