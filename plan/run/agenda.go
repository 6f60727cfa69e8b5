package run

import (
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/plan"
)

const (
	// mostConnections keeps below the 10 logins in progress at which sshd starts to refuse, by default.
	mostConnections = 8
	// DefaultJobs is how many jobs a run keeps in the queue unless told otherwise.
	DefaultJobs = 64
)

// pool is something that operations share: this machine's cores, the queue, or one host's connections.
type pool struct {
	exec plan.Executor
	host string
}

// demand is what an operation holds while it runs.
type demand struct {
	pool
	amount int
}

// capacity tracks the pools.
type capacity struct {
	cores, jobs int
	used        map[pool]int
}

// demand lets an operation that wants more cores than the limit run alone.
func (c *capacity) demand(op *plan.Operation) demand {
	if op.Exec == plan.SSH || op.Exec == plan.Slurm {
		return demand{pool{op.Exec, op.Host}, 1}
	}
	return demand{pool{exec: plan.Local}, min(op.Cores, c.cores)}
}

func (c *capacity) size(p pool) int {
	switch p.exec {
	case plan.SSH:
		return mostConnections
	case plan.Slurm:
		return c.jobs
	}
	return c.cores
}

// mostAtOnce is how many of the operations could run at the same time.
func (c *capacity) mostAtOnce(operations []*plan.Operation) (most int) {
	counts := map[pool]int{}
	for _, op := range operations {
		if p := c.demand(op).pool; counts[p] < c.size(p) {
			counts[p]++
			most++
		}
	}
	return most
}

// agenda says which operations of a plan may start. Any run that it allows gives what the plan's order would.
type agenda struct {
	*capacity
	items   map[*plan.Operation]*item
	ready   map[demand][]*item // each by urgency
	waiting int                // operations not yet started
}

type item struct {
	op        *plan.Operation
	index     int
	waits     int
	followers []*item
	urgency   float64 // the time of the longest chain that starts here
}

func (a *item) before(b *item) bool {
	return a.urgency > b.urgency || a.urgency == b.urgency && a.index < b.index
}

// newAgenda puts a plan's operations behind those that are running.
func newAgenda(c *capacity, running, planned []*plan.Operation) *agenda {
	a := &agenda{capacity: c, items: map[*plan.Operation]*item{}, ready: map[demand][]*item{}, waiting: len(planned)}
	items := link(slices.Concat(running, planned))
	for _, it := range slices.Backward(items) {
		a.items[it.op] = it
		for _, follower := range it.followers {
			it.urgency = max(it.urgency, follower.urgency)
		}
		it.urgency += it.op.Time
	}
	items = items[len(running):]
	sort.Slice(items, func(i, j int) bool { return items[i].before(items[j]) })
	for _, it := range items {
		if it.waits == 0 {
			a.enqueue(it)
		}
	}
	return a
}

// link has each operation wait for the last to write any of its variables, and for the readers of its outputs.
func link(operations []*plan.Operation) []*item {
	items := make([]*item, len(operations))
	writer, readers := map[string]*item{}, map[string][]*item{}
	for i, op := range operations {
		it := &item{op: op, index: i}
		follow := func(earlier ...*item) {
			for _, e := range earlier {
				if e != nil && e != it {
					e.followers = append(e.followers, it)
					it.waits++
				}
			}
		}
		for _, name := range op.Inputs {
			follow(writer[name])
			readers[name] = append(readers[name], it)
		}
		for _, name := range op.Outputs {
			follow(writer[name])
			follow(readers[name]...)
			writer[name], readers[name] = it, nil
		}
		items[i] = it
	}
	return items
}

func (a *agenda) enqueue(it *item) {
	d := a.demand(it.op)
	queue := a.ready[d]
	a.ready[d] = slices.Insert(queue, sort.Search(len(queue), func(i int) bool { return it.before(queue[i]) }), it)
}

func (a *agenda) readyCount() (count int) {
	for _, queue := range a.ready {
		count += len(queue)
	}
	return count
}

// next takes the most urgent operation that can start now, or gives nil.
func (a *agenda) next() *plan.Operation {
	var best *item
	for d, queue := range a.ready {
		if len(queue) > 0 && a.used[d.pool]+d.amount <= a.size(d.pool) && (best == nil || queue[0].before(best)) {
			best = queue[0]
		}
	}
	if best == nil {
		return nil
	}
	d := a.demand(best.op)
	a.ready[d] = a.ready[d][1:]
	a.used[d.pool] += d.amount
	a.waiting--
	return best.op
}

// end frees what an operation held. Its followers go on only if it succeeded.
func (a *agenda) end(op *plan.Operation, succeeded bool) {
	d := a.demand(op)
	a.used[d.pool] -= d.amount
	if !succeeded {
		return
	}
	for _, follower := range a.items[op].followers {
		if follower.waits--; follower.waits == 0 {
			a.enqueue(follower)
		}
	}
}
