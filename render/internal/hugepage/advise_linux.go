package hugepage

import "golang.org/x/sys/unix"

func advise(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // a kernel without huge pages refuses, and small ones serve
}
