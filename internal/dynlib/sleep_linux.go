package dynlib

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// isSleeping reports whether the main thread, which makes the calls, is in a timed sleep. A slow file system never puts it there.
func isSleeping() bool {
	state, _ := os.ReadFile("/proc/self/syscall") // without it, nothing is known
	var call int
	_, _ = fmt.Sscan(string(state), &call)
	return call == unix.SYS_NANOSLEEP || call == unix.SYS_CLOCK_NANOSLEEP
}
