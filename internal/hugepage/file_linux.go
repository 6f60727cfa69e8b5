package hugepage

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// refusals counts the times that Fill has been refused or kept waiting.
var refusals atomic.Int32

// Fill puts huge pages under a writable mapping of a file in memory, which starts and ends on their edges and which
// nothing else is using. Such a file otherwise gets small ones, whatever it is advised, and they take ten times as long
// to touch and to free. It only saves time, and does nothing before Linux 6.1.
func Fill(mapping []byte) {
	if len(mapping) == 0 || refusals.Load() > slowPagesAllowed {
		return
	}
	began := time.Now()
	for at := 0; at < len(mapping); at += Size {
		mapping[at] = 0 // the kernel makes no huge page of nothing
	}
	if unix.Madvise(mapping, unix.MADV_COLLAPSE) != nil || time.Since(began) > 2*patience*time.Duration(len(mapping)/Size) {
		refusals.Add(1)
	}
}
