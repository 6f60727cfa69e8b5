package hugepage

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A huge page that is ready takes a tenth of this. One that the kernel must
	// first compact, or that a hypervisor has taken back, takes many times as long.
	patience = time.Millisecond
	// Up to this size, small pages slow the rays by less than such waits would cost.
	modest = 256 << 20
)

// advise asks for huge pages under an aligned array. A modest one takes them only while they come quickly.
func advise(array []byte) {
	// A kernel without huge pages refuses each call, and small ones serve.
	_ = unix.Madvise(array, unix.MADV_HUGEPAGE)
	if len(array) > modest {
		return
	}
	for at := 0; at+pageSize < len(array); at += pageSize {
		began := time.Now()
		array[at] = 0
		if time.Since(began) > patience {
			_ = unix.Madvise(array[at+pageSize:], unix.MADV_NOHUGEPAGE)
			return
		}
	}
}
