// Package hugepage allocates large arrays outside the Go heap, on huge pages
// where the system has them. Rays stride through a volume, so with small pages
// they miss the TLB at almost every step; and on the heap, the collector would
// let garbage grow as large as the volume before it ran.
package hugepage

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

const pageSize = 2 << 20

// Floats is an array of zeros that stays valid until Free.
type Floats struct {
	Values  []float32
	mapping []byte
}

// New allocates n values.
func New(n int) (Floats, error) {
	if 4*n < pageSize {
		return Floats{Values: make([]float32, n)}, nil
	}
	mapping, err := unix.Mmap(-1, 0, 4*n+pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return Floats{}, fmt.Errorf("cannot allocate %d MiB for a block of the volume: %w; use more nodes", 4*n>>20, err)
	}
	aligned := mapping[-uintptr(unsafe.Pointer(&mapping[0]))%pageSize:]
	advise(aligned)
	return Floats{unsafe.Slice((*float32)(unsafe.Pointer(&aligned[0])), n), mapping}, nil
}

// Free returns the memory to the system.
func (f Floats) Free() error {
	if f.mapping == nil {
		return nil
	}
	return unix.Munmap(f.mapping)
}
