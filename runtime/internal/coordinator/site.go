package coordinator

import (
	"container/heap"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fifo"
	"github.com/oriel-hpc/oriel/runtime/internal/graph"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// site is what the coordinator knows of a rank. Loads are estimates, in nanoseconds.
type site struct {
	rank     int32
	index    int // in the heap of executors, or -1
	lost     bool
	backedUp bool
	assigned int
	last     wire.ID // the task assigned most recently

	load      int64     // of the tasks assigned to it or queued for it
	runnable  int64     // the part of that whose inputs are done
	unsent    int64     // the part of that which is still in preferred
	pinned    taskQueue // must run here
	preferred taskQueue // would run best here
}

type taskQueue = fifo.Queue[*task]

// busy reports whether the site has been sent enough to do.
func (s *site) busy() bool { return s.runnable-s.unsent >= horizon }

// Executors returns the ranks that take unpinned tasks.
func (c *Coordinator) Executors() []int {
	ranks := make([]int, len(c.executors))
	for i, s := range c.executors {
		ranks[i] = int(s.rank)
	}
	slices.Sort(ranks)
	return ranks
}

// Doing returns the action of the oldest task that a rank has been given, or its first in the oldest replay, or 0.
func (c *Coordinator) Doing(rank int) (action wire.Action, replaying bool) {
	for _, e := range c.entries() {
		switch t := e.task; {
		case t == nil || t.stage != assigned:
		case t.site == c.sites[rank]:
			return t.action, false
		case t.kind == replay:
			nodes := t.frame.graph.Nodes
			if i := slices.IndexFunc(nodes, func(n graph.Node) bool { return int(n.Rank) == rank }); i >= 0 {
				return nodes[i].Action, true
			}
		}
	}
	return 0, false
}

func (c *Coordinator) enlist(s *site) { heap.Push(&c.executors, s) }

func (c *Coordinator) adjust(s *site, load, runnable int64) {
	s.load += load
	s.runnable += runnable
	if s.index >= 0 {
		heap.Fix(&c.executors, s.index)
	}
}

// charge moves a task's cost to a site, or with nil to none.
func (c *Coordinator) charge(t *task, s *site) {
	var runnable int64
	if t.pending == 0 {
		runnable = t.cost
	}
	if t.preferring {
		t.preferring = false
		t.site.unsent -= t.cost
	}
	if t.site == s {
		return
	}
	if t.site != nil {
		c.adjust(t.site, -t.cost, -runnable)
	}
	if t.site = s; s != nil {
		c.adjust(s, t.cost, runnable)
	}
}

// withdraw takes a task that has ended, or must be placed again, off its site.
func (c *Coordinator) withdraw(t *task) {
	if t.stage == assigned {
		c.assigned--
	}
	s := t.site
	if s == nil {
		return
	}
	if t.stage == assigned {
		s.assigned--
		c.settleNeeds(t)
	}
	c.charge(t, nil)
	if s.pinned.Len()+s.preferred.Len() > 0 {
		c.freed.Push(s)
	}
}

// leastLoaded is a heap with the executor that will be free first on top.
type leastLoaded []*site

func (h leastLoaded) Len() int { return len(h) }

func (h leastLoaded) Less(i, j int) bool {
	a, b := h[i], h[j]
	if a.runnable != b.runnable {
		return a.runnable < b.runnable
	}
	if a.load != b.load {
		return a.load < b.load
	}
	return uint32(a.rank-1) < uint32(b.rank-1) // rank 0 has other work, and comes last
}

func (h leastLoaded) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *leastLoaded) Push(s any) {
	s.(*site).index = len(*h)
	*h = append(*h, s.(*site))
}

func (h *leastLoaded) Pop() any {
	s := (*h)[len(*h)-1]
	*h, s.index = (*h)[:len(*h)-1], -1
	return s
}
