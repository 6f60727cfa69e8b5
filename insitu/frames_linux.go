package insitu

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// newMemoryFile returns a file with no name, which the owner's other processes on this node open through /proc.
func newMemoryFile() (*os.File, error) {
	descriptor, err := unix.MemfdCreate("oriel-stream", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), descriptor)), nil
}
