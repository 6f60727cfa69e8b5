package hugepage

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A huge page that is ready takes a tenth of this. One that the kernel must
	// first compact, or that a hypervisor has taken back, takes many times as long,
	// and then costs more than small pages would slow the rays.
	patience = time.Millisecond
	// One slow page may only mean that the thread was preempted.
	slowPagesAllowed = 1
	// Pages beyond the trial are first touched by the threads that read into them.
	trial = 128 * Size
)

// advise asks for huge pages under an aligned array, unless the first ones are slow to come.
func advise(array []byte) {
	// A kernel without huge pages refuses each call, and small ones serve.
	_ = unix.Madvise(array, unix.MADV_HUGEPAGE)
	for at, slow := 0, 0; at+Size < min(len(array), trial); at += Size {
		began := time.Now()
		if array[at] = 0; time.Since(began) > patience {
			slow++
		}
		if slow > slowPagesAllowed {
			_ = unix.Madvise(array[at+Size:], unix.MADV_NOHUGEPAGE)
			return
		}
	}
}
