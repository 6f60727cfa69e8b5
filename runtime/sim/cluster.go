// Package sim runs the runtime's own state machines for any number of ranks in one goroutine, on a clock
// of its own. It measures a graph at sizes that no machine at hand can hold, and its tests delay, reorder
// and kill by seed.
package sim

import (
	"container/heap"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/internal/executor"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// model is what a simulation leaves open.
type model interface {
	delay() int64                                    // of a message
	begin(rank int, t *executor.Task) int64          // returns how long the task takes
	outputs(rank int, t *executor.Task) []wire.Value // at its end
	fetched(t *executor.Task)
	settled(*coordinator.Entry)
}

// cluster is the ranks, and the events yet to happen to them.
type cluster struct {
	model model
	table *coordinator.Coordinator
	ranks []rank
	pool  *buffer.Pool

	clock    int64
	agenda   agenda
	arrivals map[[2]int]int64 // the latest on each link, which keeps links in order
	arrays   map[*buffer.Block]array

	messages, rootMessages int
}

type rank struct {
	*executor.Executor
	busy, dead bool
}

// array is where a live block is. One that was sent shares its bytes with the original, as on one node.
type array struct {
	rank     int
	borrowed bool
}

func newCluster(m model, ranks int, executors []int) *cluster {
	c := &cluster{
		model: m, table: coordinator.New(ranks, executors, 1), pool: buffer.NewPool(0, ""),
		arrivals: map[[2]int]int64{}, arrays: map[*buffer.Block]array{},
	}
	for i := range ranks {
		c.ranks = append(c.ranks, rank{Executor: executor.New(i)})
	}
	return c
}

func (c *cluster) newArray(where array, data []byte, onRelease func()) wire.Array {
	var block *buffer.Block
	block = c.pool.Borrow(data, func() {
		delete(c.arrays, block)
		onRelease()
	})
	c.arrays[block] = where
	return wire.Array{Block: block, Size: int64(len(data))}
}

func (c *cluster) after(delay int64, happen func()) {
	c.agenda.serial++
	heap.Push(&c.agenda, event{c.clock + delay, c.agenda.serial, happen})
}

// step lets the next event happen, and reports whether there was one.
func (c *cluster) step() bool {
	if c.agenda.Len() == 0 {
		return false
	}
	next := heap.Pop(&c.agenda).(event)
	c.clock = next.at
	next.happen()
	return true
}

// settle carries out a rank's instructions, and starts its next task.
func (c *cluster) settle(at int) {
	r := &c.ranks[at]
	for again := true; again; again = len(r.Out) > 0 {
		c.routeAll(at, r.Out)
		r.ClearOut()
		if at == 0 {
			c.settleTable()
		}
		if !r.busy {
			if t := r.Next(); t != nil {
				c.run(at, t)
			}
		}
	}
}

func (c *cluster) settleTable() {
	for c.table.Advance(); len(c.table.Out)+len(c.table.Settled) > 0; c.table.Advance() {
		c.routeAll(0, c.table.Out)
		c.table.ClearOut()
		settled := c.table.Settled
		c.table.Settled = nil
		for _, entry := range settled {
			c.model.settled(entry)
		}
	}
	for t := c.ranks[0].NextFetch(); t != nil; t = c.ranks[0].NextFetch() {
		c.model.fetched(t)
		c.ranks[0].Finish(t, make([]wire.Value, 1), 0)
	}
}

func (c *cluster) run(at int, t *executor.Task) {
	r := &c.ranks[at]
	r.busy = true
	duration := c.model.begin(at, t)
	c.after(duration, func() {
		if !r.dead {
			r.busy = false
			r.Finish(t, c.model.outputs(at, t), max(duration, 1))
			c.settle(at)
		}
	})
}

func (c *cluster) routeAll(from int, messages []wire.Message) {
	for _, m := range messages {
		if int(m.To) == from {
			c.handle(from, &m)
		} else {
			c.send(from, m)
		}
	}
}

func (c *cluster) count(from, to int) {
	c.messages++
	if from == 0 || to == 0 {
		c.rootMessages++
	}
}

// send passes a message through its encoding, so that ranks share nothing but the bytes of arrays.
func (c *cluster) send(from int, m wire.Message) {
	to, lent := int(m.To), c.lend(from, &m)
	packet := wire.Append(nil, &m)
	m = wire.Message{}
	wire.Next(packet, &m)
	m.To = int32(to)
	c.count(from, to)
	link := [2]int{from, to}
	c.arrivals[link] = max(c.arrivals[link], c.clock+c.model.delay())
	delay := c.arrivals[link] - c.clock
	if lent != nil {
		m.Values[0].Arrays = lent
		delay = max(delay, c.model.delay()) // a transfer can be overtaken
	}
	c.after(delay, func() {
		if c.ranks[to].dead {
			release(lent)
			return
		}
		c.handle(from, &m)
		c.settle(to)
	})
}

func (c *cluster) lend(from int, m *wire.Message) (lent []wire.Array) {
	if m.Kind != wire.Deliver || len(m.Values[0].Arrays) == 0 {
		return nil
	}
	for _, original := range m.Values[0].Arrays {
		original.Block.Retain()
		lent = append(lent, c.newArray(array{int(m.To), true}, original.Bytes(), original.Block.Release))
	}
	c.count(int(m.To), from) // the message that ends the loan
	return lent
}

func release(arrays []wire.Array) {
	for _, a := range arrays {
		a.Block.Release()
	}
}

func (c *cluster) handle(from int, m *wire.Message) {
	switch {
	case m.Kind.ForCoordinator():
		c.table.Handle(from, m)
	case m.Kind == wire.Free:
		release(m.Values[0].Arrays)
	case m.Kind != wire.Interrupt:
		c.ranks[m.To].Handle(m)
	}
}

type event struct {
	at     int64
	serial int
	happen func()
}

// agenda is a heap of events, in order of time and then of creation.
type agenda struct {
	events []event
	serial int
}

func (a *agenda) Len() int      { return len(a.events) }
func (a *agenda) Swap(i, j int) { a.events[i], a.events[j] = a.events[j], a.events[i] }
func (a *agenda) Push(e any)    { a.events = append(a.events, e.(event)) }

func (a *agenda) Less(i, j int) bool {
	x, y := a.events[i], a.events[j]
	return x.at < y.at || x.at == y.at && x.serial < y.serial
}

func (a *agenda) Pop() any {
	last := a.events[len(a.events)-1]
	a.events = a.events[:len(a.events)-1]
	return last
}
