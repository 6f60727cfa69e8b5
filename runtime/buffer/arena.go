package buffer

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// segmentSize is how much address space is mapped at a time. Memory is only used once it is touched.
const segmentSize = 64 << 20

var pageSize = int64(os.Getpagesize())

// Location is a place in an arena: a segment of its file, and an offset in that segment.
type Location struct{ Segment, SegmentSize, Offset int64 }

// Arena is a file in memory, mapped a segment at a time: by its owner, who carves regions out of it,
// and by the other ranks on the node, who read those regions in place.
type Arena struct {
	file       *os.File
	protection int
	next       Location // where the next small region starts
	end        int64

	mu       sync.Mutex
	segments map[int64][]byte
}

type region struct {
	Location
	size    int64
	segment []byte
}

func (r *region) bytes() []byte { return r.segment[r.Offset : r.Offset+r.size : r.Offset+r.size] }

// NewArena returns an empty arena. It has no file until it first grows.
func NewArena() *Arena {
	return &Arena{protection: unix.PROT_READ | unix.PROT_WRITE, segments: map[int64][]byte{}}
}

// Descriptor returns the number under which other processes of the same user open the arena.
func (a *Arena) Descriptor() int { return int(a.file.Fd()) }

// OpenArena opens, for reading, an arena of another process on this node.
func OpenArena(pid, descriptor int) (*Arena, error) {
	file, err := OpenMemoryFile(pid, descriptor, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return &Arena{file: file, protection: unix.PROT_READ, segments: map[int64][]byte{}}, nil
}

// OpenMemoryFile opens another process's [MemoryFile]. The kernel allows that to the same user only.
func OpenMemoryFile(pid, descriptor, flag int) (*os.File, error) {
	return os.OpenFile(fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor), flag, 0)
}

// View returns size bytes at a location. They stay mapped until Close.
func (a *Arena) View(at Location, size int64) ([]byte, error) {
	segment, err := a.segment(at)
	if err != nil {
		return nil, err
	}
	return segment[at.Offset : at.Offset+size : at.Offset+size], nil
}

func (a *Arena) segment(at Location) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if segment, ok := a.segments[at.Segment]; ok {
		return segment, nil
	}
	segment, err := unix.Mmap(a.Descriptor(), at.Segment, int(at.SegmentSize), a.protection, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("cannot map %d bytes of memory: %w", at.SegmentSize, err)
	}
	a.segments[at.Segment] = segment
	return segment, nil
}

func (a *Arena) grow(size int64) (_ Location, err error) {
	if a.file == nil {
		if a.file, err = MemoryFile(); err != nil {
			return Location{}, fmt.Errorf("cannot create shared memory: %w", err)
		}
	}
	at := Location{Segment: a.end, SegmentSize: size}
	if err := a.file.Truncate(a.end + size); err != nil {
		return Location{}, fmt.Errorf("cannot allocate %d bytes of shared memory: %w", size, cause(err))
	}
	a.end += size
	return at, nil
}

func (a *Arena) carve(size int64) (*region, error) {
	at, err := a.place(size)
	if err != nil {
		return nil, err
	}
	segment, err := a.segment(at)
	return &region{at, size, segment}, err
}

// place gives a large region a segment to itself, and packs the others.
func (a *Arena) place(size int64) (at Location, err error) {
	if size > segmentSize/4 {
		return a.grow(size)
	}
	at = a.next
	if size >= pageSize {
		at.Offset = (at.Offset + pageSize - 1) / pageSize * pageSize
	}
	if at.Offset+size > at.SegmentSize {
		if at, err = a.grow(segmentSize); err != nil {
			return at, err
		}
	}
	a.next = at
	a.next.Offset += size
	return at, nil
}

// Close unmaps the arena.
func (a *Arena) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.file == nil {
		return nil
	}
	err := a.file.Close()
	a.file, a.next, a.end = nil, Location{}, 0
	for _, segment := range a.segments {
		err = errors.Join(err, unix.Munmap(segment))
	}
	clear(a.segments)
	return err
}
