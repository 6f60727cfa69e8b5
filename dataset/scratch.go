package dataset

import (
	"sync"
	"unsafe"
)

// scratch is memory that a read borrows, so that reading many ranges makes little garbage. Its zero value holds none.
type scratch struct{ words *[]uint64 }

var spareWords = sync.Pool{New: func() any { return new([]uint64) }}

// borrow returns n values of undefined content, which are valid until the scratch is borrowed from again or released.
func borrow[T Number](s *scratch, n int) []T {
	if s.words == nil {
		s.words = spareWords.Get().(*[]uint64)
	}
	var value T
	*s.words = sized(*s.words, (n*int(unsafe.Sizeof(value))+7)/8)
	return view[T](*s.words)[:n]
}

func (s *scratch) release() {
	// An unusually large buffer would stay in use for small reads, and so never be freed.
	const maxKept = 8 * chunkBytes
	if s.words != nil && 8*cap(*s.words) <= maxKept {
		spareWords.Put(s.words)
	}
	s.words = nil
}
