package buffer

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/hugepage"
)

// segmentSize is how much address space is mapped at a time. Memory is only used once it is touched.
const segmentSize = 64 << 20

var pageSize = int64(os.Getpagesize())

// Location is a place in an arena: a segment of its file, and an offset in that segment.
type Location struct{ Segment, SegmentSize, Offset int64 }

// Arena is a file in memory, mapped a segment at a time. Its owner carves regions out of it, and writes them.
// Every rank on the node, the owner too, reads them through a read-only mapping, where a stray write faults.
type Arena struct {
	file *os.File
	next Location // where the next small region starts
	end  int64

	mu       sync.Mutex
	mappings map[mapping][]byte
}

type mapping struct {
	segment    int64
	protection int
}

type region struct {
	Location
	size               int64
	writable, readOnly []byte
	filled             int64 // so many of its first bytes have been offered huge pages
}

// newArena returns an arena in a file. Without one it makes its own when it first grows.
func newArena(file *os.File) *Arena { return &Arena{file: file, mappings: map[mapping][]byte{}} }

// Descriptor returns the number under which other processes of the same user open the arena.
func (a *Arena) Descriptor() int { return int(a.file.Fd()) }

// OpenArena opens, for reading, an arena of another process on this node.
func OpenArena(pid, descriptor int) (*Arena, error) {
	file, err := OpenMemoryFile(pid, descriptor, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return newArena(file), nil
}

// OpenMemoryFile opens another process's [MemoryFile]. The kernel allows that to the same user only.
func OpenMemoryFile(pid, descriptor, flag int) (*os.File, error) {
	return os.OpenFile(fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor), flag, 0)
}

// View returns size bytes at a location, for reading. They stay mapped until Close.
func (a *Arena) View(at Location, size int64) ([]byte, error) {
	return a.view(at, size, unix.PROT_READ)
}

func (a *Arena) view(at Location, size int64, protection int) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	segment, ok := a.mappings[mapping{at.Segment, protection}]
	if !ok {
		var err error
		if segment, err = hugepage.MapFile(a.Descriptor(), at.Segment, at.SegmentSize, protection); err != nil {
			return nil, fmt.Errorf("cannot map %s of memory: %w", amount(at.SegmentSize), err)
		}
		a.mappings[mapping{at.Segment, protection}] = segment
		noteMapping(segment, Place{a.Descriptor(), Location{Segment: at.Segment, SegmentSize: at.SegmentSize}})
	}
	return segment[at.Offset : at.Offset+size : at.Offset+size], nil
}

func (a *Arena) grow(size int64) (_ Location, err error) {
	if a.file == nil {
		if a.file, err = MemoryFile(); err != nil {
			return Location{}, fmt.Errorf("cannot create shared memory: %w", err)
		}
	}
	at := Location{Segment: a.end, SegmentSize: size}
	if err := a.file.Truncate(a.end + size); err != nil {
		return Location{}, fmt.Errorf("cannot allocate %s of shared memory: %w", amount(size), cause(err))
	}
	a.end += size
	return at, nil
}

func (a *Arena) carve(size int64) (*region, error) {
	at, err := a.place(size)
	if err != nil {
		return nil, err
	}
	writable, err := a.view(at, size, unix.PROT_READ|unix.PROT_WRITE)
	if err != nil {
		return nil, err
	}
	readOnly, err := a.View(at, size)
	return &region{at, size, writable, readOnly, 0}, err
}

// place gives a large region a segment to itself, and packs the others.
func (a *Arena) place(size int64) (at Location, err error) {
	if size > segmentSize/4 {
		return a.grow(roundUp(size, hugepage.Size))
	}
	at = a.next
	if size >= hugepage.Size {
		at.Offset = roundUp(at.Offset, hugepage.Size)
	} else if size >= pageSize {
		at.Offset = roundUp(at.Offset, pageSize)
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

func roundUp(size, unit int64) int64 { return (size + unit - 1) / unit * unit }

// Close unmaps the arena.
func (a *Arena) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.file == nil {
		return nil
	}
	err := a.file.Close()
	a.file, a.next, a.end = nil, Location{}, 0
	for _, segment := range a.mappings {
		forgetMapping(segment)
		err = errors.Join(err, unmap(segment))
	}
	clear(a.mappings)
	return err
}
