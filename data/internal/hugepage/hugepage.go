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

const (
	pageSize    = 2 << 20
	leastMapped = 256 << 10
)

// Array is zeros that stay valid until Free.
type Array[T any] struct {
	Values  []T
	mapping []byte
}

// New allocates n values, which hold no pointers.
func New[T any](n int) (Array[T], error) {
	size := n * int(unsafe.Sizeof(*new(T)))
	if size < leastMapped {
		return Array[T]{Values: make([]T, n)}, nil
	}
	mapping, err := unix.Mmap(-1, 0, size+pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return Array[T]{}, fmt.Errorf("cannot allocate %d MiB for a patch of the data: %w; lower run.memory, or use more nodes", size>>20, err)
	}
	aligned := mapping[-uintptr(unsafe.Pointer(&mapping[0]))%pageSize:]
	advise(aligned[:size/pageSize*pageSize]) // a huge page under the end would be mostly waste
	return Array[T]{unsafe.Slice((*T)(unsafe.Pointer(&aligned[0])), n), mapping}, nil
}

// Free returns the memory to the system.
func (a Array[T]) Free() error {
	if a.mapping == nil {
		return nil
	}
	return unix.Munmap(a.mapping)
}
