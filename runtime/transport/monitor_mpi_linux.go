//go:build mpi

package transport

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// calmMonitor keeps Go's monitor thread from interrupting a rank that is bound to one processor.
//
// After the rank has slept, that thread wakes every 70 µs for 4 ms, and each time takes the processor for as long as ten
// round trips. As a batch thread it still runs at once on an idle processor, but on a busy one waits for the time slice to end.
// The threads that it starts inherit that. Where the kernel refuses, the rank is only as fast as before.
func calmMonitor() {
	monitor, ok := monitorThread()
	if !ok {
		return
	}
	if policy, err := unix.SchedGetAttr(monitor, 0); err == nil && policy.Policy == unix.SCHED_NORMAL {
		policy.Policy = unix.SCHED_BATCH
		_ = unix.SchedSetAttr(monitor, policy, 0)
	}
}

// monitorThread returns the first thread that the process started. Linux lists threads in that order, after the main one.
func monitorThread() (id int, ok bool) {
	threads, err := os.Open("/proc/self/task")
	if err != nil {
		return 0, false
	}
	defer threads.Close()
	names, _ := threads.Readdirnames(2)
	if len(names) < 2 || names[0] != strconv.Itoa(os.Getpid()) { // a /proc of another namespace has other ids
		return 0, false
	}
	id, err = strconv.Atoi(names[1])
	return id, err == nil
}
