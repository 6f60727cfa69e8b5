package transport

import "golang.org/x/sys/unix"

// YieldProcessor lets other processes run. A rank that polls on a crowded node must, or it starves its peers.
func YieldProcessor() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
