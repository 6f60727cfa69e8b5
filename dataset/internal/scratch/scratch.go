// Package scratch lends buffers to readers, so that reading many ranges makes little garbage.
package scratch

import (
	"sync"
	"unsafe"
)

// Buffer is borrowed memory, aligned for any number. Its zero value holds none.
type Buffer struct{ words *[]uint64 }

var spare = sync.Pool{New: func() any { return new([]uint64) }}

// Borrow returns n numbers of undefined value, which are valid until the buffer is borrowed from again or released.
// T must hold no pointers.
func Borrow[T any](b *Buffer, n int) []T {
	if b.words == nil {
		b.words = spare.Get().(*[]uint64)
	}
	var value T
	if need := (n*int(unsafe.Sizeof(value)) + 7) / 8; need > len(*b.words) {
		*b.words = make([]uint64, need)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(*b.words))), n)
}

// Release gives the memory back.
func (b *Buffer) Release() {
	// An unusually large buffer would stay in use for small reads, and so never be freed.
	const maxKept = 2 << 20
	if b.words != nil && 8*len(*b.words) <= maxKept {
		spare.Put(b.words)
	}
	b.words = nil
}
