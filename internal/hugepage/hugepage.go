// Package hugepage allocates large arrays outside the Go heap, on huge pages
// where the system has them. Rays stride through a volume, so with small pages
// they miss the TLB at almost every step; and on the heap, the collector would
// let garbage grow as large as the volume before it ran.
package hugepage

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

const (
	// Size is that of a huge page.
	Size        = 2 << 20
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
	mapping, err := unix.Mmap(-1, 0, size+Size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return Array[T]{}, fmt.Errorf("cannot allocate %d MiB for a patch of the data: %w; lower run.memory, or use more nodes", size>>20, err)
	}
	aligned := mapping[-uintptr(unsafe.Pointer(&mapping[0]))%Size:]
	advise(aligned[:size/Size*Size]) // a huge page under the end would be mostly waste
	return Array[T]{slicex.View[T](aligned[:size]), mapping}, nil
}

// Advise asks for huge pages under most of an array of zeros on the heap, which is about to be filled.
func Advise(zeros []byte) {
	if skipped := int(-uintptr(unsafe.Pointer(unsafe.SliceData(zeros))) % Size); len(zeros) >= skipped+Size {
		advise(zeros[skipped:][:(len(zeros)-skipped)/Size*Size])
	}
}

// Make is make for an array that holds no pointers, and is about to be filled.
func Make[T any](n int) []T {
	values := make([]T, n)
	Advise(slicex.View[byte](values))
	return values
}

// MapFile maps a part of a file at the edge of a huge page, so that it can use any that the file has.
func MapFile(descriptor int, offset, size int64, protection int) ([]byte, error) {
	room, err := unix.MmapPtr(-1, 0, nil, uintptr(size+Size), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	skipped := -uintptr(room) % Size
	start, err := unix.MmapPtr(descriptor, offset, unsafe.Add(room, skipped), uintptr(size), protection, unix.MAP_SHARED|unix.MAP_FIXED)
	if err != nil {
		return nil, errors.Join(err, unix.MunmapPtr(room, uintptr(size+Size)))
	}
	if skipped > 0 {
		err = unix.MunmapPtr(room, skipped)
	}
	return unsafe.Slice((*byte)(start), size), errors.Join(err, unix.MunmapPtr(unsafe.Add(start, size), Size-skipped))
}

// Free returns the memory to the system.
func (a Array[T]) Free() error {
	if a.mapping == nil {
		return nil
	}
	return unix.Munmap(a.mapping)
}
