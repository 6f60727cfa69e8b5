package buffer

import (
	"os"

	"golang.org/x/sys/unix"
)

// MemoryFile returns an empty, nameless, owner-only file that lives in memory.
func MemoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("oriel", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "shared memory")
	return file, file.Chmod(0o600)
}

const discardAdvice = unix.MADV_REMOVE

// punchHole only saves space, so a file system that refuses does no harm.
func punchHole(file *os.File, offset, size int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size)
}

// adviseHugePages only saves time, so a kernel that has none does no harm.
func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
