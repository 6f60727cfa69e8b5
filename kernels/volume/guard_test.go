package volume

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guarded returns n zero items whose end, or else whose start, touches a page
// that cannot be read or written. Pages cost memory only once they are used.
func guarded[T any](t testing.TB, n int, atEnd bool) []T {
	var item T
	page, size := os.Getpagesize(), n*int(unsafe.Sizeof(item))
	inner := (size/page + 1) * page
	memory := must(unix.Mmap(-1, 0, inner+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE))
	t.Cleanup(func() {
		if err := unix.Munmap(memory); err != nil {
			t.Error(err)
		}
	})
	if err := unix.Mprotect(memory[page:page+inner], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	start := page
	if atEnd {
		start += inner - size
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[start])), n)
}
