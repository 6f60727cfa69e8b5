package promise

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/runtime/buffer"
)

// DeviceOf returns the device that the executor was given by [UseDevice], or nil.
func DeviceOf(ctx *Context) Device { return ctx.engine().pool.Device() }

// DeviceStash is a [Stash] on the executor's device. When that needs room, the bytes move to the host until they are
// next loaded. It is safe for concurrent use.
type DeviceStash struct {
	pool  *buffer.Pool
	array DeviceArray
	pages []stashPage

	mu      sync.RWMutex // is held for writing only to change holders
	holders int
}

// stashPage is a part of a stash, of which the host keeps a copy once reading it from the device has cost enough.
type stashPage struct {
	cost   atomic.Int64
	mu     sync.Mutex
	onHost *Stash
}

const (
	stashPageSize = 4 << 20
	downloadCost  = 64 << 10 // a download takes as long to start as to move so many bytes
)

// NewDeviceStash returns a stash with undefined contents, and the address at which to fill it before ctx ends.
func NewDeviceStash(ctx *Context, size int64) (*DeviceStash, uint64, error) {
	pool := ctx.engine().pool
	block, address, err := pool.AllocDevice(size)
	if err != nil {
		return nil, 0, err
	}
	block.Retain()
	s := &DeviceStash{pool: pool, pages: make([]stashPage, (size+stashPageSize-1)/stashPageSize), holders: 1}
	s.array.array.Block, s.array.array.Size = block, size
	if err := ctx.hold(holding{block: block}); err != nil {
		s.Free()
		return nil, 0, err
	}
	return s, address, nil
}

// Load returns the stash's address on the device, where it stays until ctx ends.
func (s *DeviceStash) Load(ctx *Context) (uint64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.holders == 0 {
		return 0, buffer.ErrClosed
	}
	loaded, err := s.array.Load(ctx)
	return loaded.address, err
}

// ReadAt copies bytes to the host. Those that are read often, or a few at a time, come from a copy there.
func (s *DeviceStash) ReadAt(dst []byte, offset int64) (n int, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.holders == 0 {
		return 0, buffer.ErrClosed
	}
	wanted := dst[:max(min(int64(len(dst)), s.array.Len()-offset), 0)]
	if len(wanted) >= stashPageSize {
		n, err = len(wanted), s.array.array.Block.Download(wanted, offset)
	}
	for n < len(wanted) && err == nil {
		at := offset + int64(n)
		some := wanted[n:min(len(wanted), n+int(stashPageSize-at%stashPageSize))]
		n, err = n+len(some), s.readPage(some, at)
	}
	if err != nil {
		return 0, err
	} else if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}

func (s *DeviceStash) readPage(dst []byte, offset int64) error {
	page, start := &s.pages[offset/stashPageSize], offset/stashPageSize*stashPageSize
	size := min(stashPageSize, s.array.Len()-start)
	if page.cost.Add(downloadCost+int64(len(dst))) <= 2*(downloadCost+size) {
		return s.array.array.Block.Download(dst, offset)
	}
	onHost, err := s.keep(page, start, size)
	if err == nil {
		_, err = onHost.ReadAt(dst, offset-start)
	}
	return err
}

func (s *DeviceStash) keep(page *stashPage, start, size int64) (_ *Stash, err error) {
	page.mu.Lock()
	defer page.mu.Unlock()
	if page.onHost == nil {
		bytes := make([]byte, size)
		if err = s.array.array.Block.Download(bytes, start); err == nil {
			page.onHost, err = s.pool.Stash(bytes)
		}
	}
	return page.onHost, err
}

// Retain adds a holder, who must call Free too. It fails if the last has done so.
func (s *DeviceStash) Retain() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders == 0 {
		return buffer.ErrClosed
	}
	s.holders++
	return nil
}

// Free gives the memory back, once every holder has called it and no task has it loaded.
func (s *DeviceStash) Free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders--; s.holders > 0 {
		return
	}
	s.array.array.Block.Release()
	for i := range s.pages {
		if kept := s.pages[i].onHost; kept != nil {
			kept.Free()
		}
	}
}
