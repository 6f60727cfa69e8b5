//go:build !linux

package buffer

import (
	"os"

	"golang.org/x/sys/unix"
)

// MemoryFile returns an empty, nameless, owner-only file.
func MemoryFile() (*os.File, error) {
	file, err := os.CreateTemp("", "oriel-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

const discardAdvice = unix.MADV_DONTNEED

// punchHole does nothing here; the slot is still reused.
func punchHole(*os.File, int64, int64) {}

func adviseHugePages([]byte) {}
