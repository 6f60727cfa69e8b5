package hugepage

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// NewLocked returns the addresses of some bytes that may never be needed. They take no memory, and reading them is a
// fault, until [Array.Unlock].
func NewLocked(size int) (Array[byte], error) {
	mapping, err := unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return Array[byte]{}, fmt.Errorf("cannot set %d MiB of addresses aside for a patch of the data: %w", size>>20, err)
	}
	return Array[byte]{mapping, mapping}, nil
}

// Unlock makes an array from [NewLocked] like one from [New].
func (a *Array[T]) Unlock() error {
	if err := unix.Mprotect(a.mapping, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		return fmt.Errorf("cannot allocate %d MiB for a patch of the data: %w; lower run.memory, or use more nodes", len(a.mapping)>>20, err)
	}
	Advise(a.mapping)
	return nil
}
