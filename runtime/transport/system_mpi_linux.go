//go:build mpi

package transport

import (
	"bytes"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	futexWaitOp = 0
	futexWakeOp = 1
)

// futexWait may return early; its callers look again and wait again.
func futexWait(word *atomic.Uint32, value uint32, limit time.Duration) {
	timeout := unix.NsecToTimespec(int64(limit))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWaitOp, uintptr(value),
		uintptr(unsafe.Pointer(&timeout)), 0, 0)
}

func futexWake(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakeOp, 1)
}

func cpuSetHash() uint64 {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(0, &set) // without it, all ranks of a host count as competing
	hash := fnv.New64()
	_, _ = fmt.Fprint(hash, set)
	return hash.Sum64()
}

// unread returns how much of what was written to a pipe the launcher has yet to read.
func unread(pipe *os.File) int {
	count, _ := unix.IoctlGetInt(int(pipe.Fd()), unix.TIOCINQ)
	return count
}

// processEnded counts a zombie, since a launcher may be slow to collect it.
func processEnded(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	state := stat[bytes.LastIndexByte(stat, ')')+1:]
	return errors.Is(err, fs.ErrNotExist) || bytes.HasPrefix(state, []byte(" Z"))
}
