package promise

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/internal/allocation"
	"github.com/oriel-hpc/oriel/runtime/transport"
)

// share is one rank's part of its node.
type share struct {
	threads             int
	memory              int64
	spillDir            string
	nodeRank, nodeRanks int // among the executors

	embedded bool
	polls    bool          // some ranks share no memory, so their messages may be found only by polling
	crowded  bool          // more ranks than processors, so waiting must yield
	spin     time.Duration // how long an idle rank polls before it sleeps
}

func shareOf(net transport.Transport, s settings) share {
	result := share{embedded: net.Name() == "embedded", spin: 300 * time.Microsecond}
	result.polls = slices.ContainsFunc(net.Peers(), func(peer transport.Peer) bool { return !peer.SharesMemory })
	self := net.Peers()[net.Rank()]
	var rivals, workingRivals int // ranks that may run on the same processors
	for rank, peer := range net.Peers() {
		if peer.Host != self.Host {
			continue
		}
		works := rank > 0 || s.ShareRoot
		if works && rank < net.Rank() {
			result.nodeRank++
		}
		if works {
			result.nodeRanks++
		}
		if peer.CPUs == self.CPUs {
			rivals++
			if works {
				workingRivals++
			}
		}
	}
	result.nodeRanks, workingRivals = max(result.nodeRanks, 1), max(workingRivals, 1)

	limits := allocation.Current()
	processors := min(runtime.GOMAXPROCS(0), cmp.Or(limits.NodeCPUs, runtime.NumCPU()))
	threads := (processors + workingRivals - 1) / workingRivals
	if limits.TaskCPUs > 0 && !result.embedded {
		threads = min(threads, limits.TaskCPUs)
	}
	result.threads = cmp.Or(s.Threads, threads)
	// The rest is for the Go heap, MPI and the page cache.
	result.memory = cmp.Or(s.Memory, limits.Memory*3/4/int64(result.nodeRanks))
	result.spillDir = cmp.Or(s.SpillDir, limits.TempDir)
	if result.crowded = rivals > processors || rivals > workingRivals && rivals > 1; result.crowded || result.embedded {
		result.spin = 50 * time.Microsecond
	} else if processors == 1 {
		// After any sleep, Go's monitor thread polls fast for a few milliseconds, and here on the rank's own processor.
		result.spin = 2 * time.Millisecond
	}
	return result
}
