package buffer

import (
	"fmt"
	"io"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/hugepage"
)

// Stash is read-only bytes that could not be made again, and so are never evicted. Stashes stay in memory up to
// half of the budget, which leaves the rest for what is made from them. Further ones go straight to disk.
type Stash struct {
	pool *Pool
	size int64
	refs int

	slab   *slab // nil if it is on disk
	offset int64 // in the slab or in the spill file
}

// slab is private memory that stashes are cut from in turn. No other rank reads them, so unlike the arena it can have
// huge pages, which are far quicker to fill.
type slab struct {
	bytes   []byte
	used    int64
	stashes int
}

const slabSize = 16 * hugepage.Size // only what is touched takes memory

// Stash returns a copy of data.
func (p *Pool) Stash(data []byte) (*Stash, error) {
	s := &Stash{pool: p, size: int64(len(data)), refs: 1}
	if err := s.place(data); err != nil {
		return nil, err
	}
	if s.slab != nil {
		copy(s.slab.bytes[s.offset:], data)
	}
	return s, nil
}

func (s *Stash) place(data []byte) (err error) {
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return ErrClosed
	}
	p.usage.Blocks++ // before makeRoom, which may let Close have the lock
	if p.stashed+s.size > p.budget/2 {
		s.offset, err = p.writeOut(data)
	} else if err = p.makeRoom(s.size, func() bool { return false }); err == nil {
		err = s.carve()
	}
	if err != nil {
		p.usage.Blocks--
	}
	return err
}

func (s *Stash) carve() error {
	const alignment = 64
	p := s.pool
	if p.slab == nil || p.slab.used+s.size > int64(len(p.slab.bytes)) {
		size := max(min(slabSize, p.budget/8), s.size, pageSize)
		start, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return fmt.Errorf("cannot allocate %s: %w", amount(size), err)
		}
		// The first pages stay small, so that a little data takes little memory.
		p.slab = &slab{bytes: unsafe.Slice((*byte)(start), size)}
		if skipped := max(hugepage.Size-p.stashed, 0) / pageSize * pageSize; skipped < size {
			adviseHugePages(p.slab.bytes[skipped:])
		}
	}
	s.slab, s.offset = p.slab, p.slab.used
	s.slab.used += (s.size + alignment - 1) / alignment * alignment
	s.slab.stashes++
	p.stashed, p.usage.Live = p.stashed+s.size, p.usage.Live+s.size
	p.usage.Peak = max(p.usage.Peak, p.usage.resident())
	return nil
}

// Size returns the number of bytes.
func (s *Stash) Size() int64 { return s.size }

func (s *Stash) retain() error {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.refs == 0 {
		return ErrClosed
	}
	s.refs++
	return nil
}

// Borrow returns all the bytes, which stay valid until giveBack is called. They are a copy only if they are on disk.
func (s *Stash) Borrow() (bytes []byte, giveBack func(), err error) {
	if s.slab == nil {
		bytes = make([]byte, s.size)
		_, err = s.ReadAt(bytes, 0)
		return bytes, func() {}, err
	}
	if err := s.retain(); err != nil {
		return nil, nil, err
	}
	return s.slab.bytes[s.offset:][:s.size:s.size], s.Free, nil
}

// ReadAt copies bytes from memory or from disk, where they stay.
func (s *Stash) ReadAt(dst []byte, offset int64) (n int, err error) {
	if err := s.retain(); err != nil {
		return 0, err
	}
	defer s.Free()
	if offset = min(offset, s.size); offset+int64(len(dst)) > s.size {
		dst, err = dst[:s.size-offset], io.EOF
	}
	if s.slab != nil {
		return copy(dst, s.slab.bytes[s.offset+offset:]), err
	}
	if _, err := s.pool.spill.file.ReadAt(dst, s.offset+offset); err != nil {
		return 0, fmt.Errorf("cannot read a spilled array back from %s: %w", s.pool.spill.dir, cause(err))
	}
	return len(dst), err
}

// Free gives the memory or the disk space back, as soon as nobody is reading it. Call it once.
func (s *Stash) Free() {
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.refs--; s.refs > 0 {
		return
	}
	defer p.closeIfEmpty()
	p.usage.Blocks--
	if s.slab == nil {
		p.spill.vacate(s.offset, sizeClass(s.size))
		p.usage.Spilled -= s.size
		return
	}
	p.stashed, p.usage.Live = p.stashed-s.size, p.usage.Live-s.size
	if s.slab.stashes--; s.slab.stashes > 0 {
		if from, to := (s.offset+pageSize-1)/pageSize*pageSize, (s.offset+s.size)/pageSize*pageSize; from < to {
			_ = unix.Madvise(s.slab.bytes[from:to], unix.MADV_DONTNEED) // it only saves space
		}
		return
	}
	if s.slab == p.slab {
		p.slab = nil
	}
	_ = unix.MunmapPtr(unsafe.Pointer(&s.slab.bytes[0]), uintptr(len(s.slab.bytes))) // it fails only for what was never mapped
}
