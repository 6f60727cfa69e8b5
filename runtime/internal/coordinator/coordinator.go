// Package coordinator is the state machine of rank 0: the promise table, and the placing of tasks.
// Calls and messages go in, messages come out. It holds no goroutine, clock, socket or lock.
//
// A task is assigned as soon as its producers are, not when they have run. Their executors then send
// their values straight to it, so no edge of the graph waits for rank 0.
package coordinator

import (
	"fmt"

	"github.com/oriel-hpc/oriel/internal/fifo"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Coordinator is the state of rank 0.
type Coordinator struct {
	// Out holds the messages to send, in order, and Settled the watched entries that have settled.
	// The caller empties both.
	Out     []wire.Message
	Settled []*Entry

	table      wire.Table[Entry]
	nextID     wire.ID
	lastMoved  [4096]wire.ID // to tell a late use after Move from one after Release
	recordings map[*Recording]bool
	replays    map[wire.ID]*task // assigned, by their first id

	sites     []*site
	executors leastLoaded
	queue     taskQueue            // tasks that would run equally well anywhere
	freed     fifo.Queue[*site]    // sites that may have room for their own queues
	backedUp  []*site              // sites with tasks that another could take
	estimates map[uint64]*estimate // by action and variant
	needs     map[wire.ID]*need

	changed    fifo.Queue[*Entry] // settled, with consumers still to be told
	woken      taskQueue
	unfinished int
	gated      int
	assigned   int

	spare, resting []*task
	inputs         []wire.Input // of the messages in Out

	epoch    uint32
	awaiting map[int32]bool // ranks that have not yet begun the epoch
}

// New returns the coordinator of a number of ranks, of which executors take unpinned tasks.
// Its ids start at firstID.
func New(ranks int, executors []int, firstID wire.ID) *Coordinator {
	c := &Coordinator{
		nextID:     firstID,
		recordings: map[*Recording]bool{}, replays: map[wire.ID]*task{},
		estimates: map[uint64]*estimate{}, needs: map[wire.ID]*need{},
	}
	for rank := range ranks {
		c.sites = append(c.sites, &site{rank: int32(rank), index: -1})
	}
	for _, rank := range executors {
		c.enlist(c.sites[rank])
	}
	return c
}

// Handle takes a message from an executor. Call Advance after one or many.
func (c *Coordinator) Handle(from int, m *wire.Message) {
	s := c.sites[from]
	if s.lost {
		return
	}
	switch m.Kind {
	case wire.Done:
		t := c.table.Get(m.ID).task
		c.learn(t, m)
		c.finish(t, s.rank, m.Values)
	case wire.ReplayDone:
		c.replayDone(m)
	case wire.NeedBuilt:
		c.needBuilt(s, m.ID, m.Nanos)
	case wire.NeedEvicted:
		c.needEvicted(s, m.ID)
	case wire.ResetDone:
		if m.Epoch == c.epoch {
			c.acknowledge(s.rank, m.ID)
		}
	default:
		panic(fmt.Sprintf("coordinator: unexpected message %v", m))
	}
}

// Advance works out the consequences of everything since it was last called.
func (c *Coordinator) Advance() {
	if len(c.resting) > 0 {
		c.spare, c.resting = append(c.spare, c.resting...), c.resting[:0]
	}
	for {
		if e, ok := c.changed.Pop(); ok {
			c.tellConsumers(e)
		} else if c.recovering() {
			return
		} else if t, ok := c.woken.Pop(); ok {
			c.examine(t)
		} else if !c.dispatch() {
			return
		}
	}
}

// ClearOut empties Out once its messages have been sent, and takes back their memory.
func (c *Coordinator) ClearOut() {
	clear(c.Out)
	c.Out, c.inputs = c.Out[:0], c.inputs[:0]
}

// Backlog returns the number of unfinished tasks that do not wait for the program, and whether any is under way.
func (c *Coordinator) Backlog() (tasks int, moving bool) {
	return c.unfinished - c.gated, c.assigned > 0 || c.recovering()
}

// Promises returns the size of the table.
func (c *Coordinator) Promises() int { return c.table.Len() }

// Shutdown cancels every task and gives up every promise. The table is empty once the executors have answered.
func (c *Coordinator) Shutdown() {
	for r := range c.recordings {
		c.CloseRecording(r)
	}
	for _, e := range c.entries() {
		c.Cancel(e.id)
		c.Release(e.id)
	}
}

func (c *Coordinator) reserve(count int) wire.ID {
	first := c.nextID
	c.nextID += wire.ID(count)
	return first
}

// compose is send for the messages of every task. It returns nil if the rank is lost.
func (c *Coordinator) compose(to int32, kind wire.Kind, id wire.ID) *wire.Message {
	if c.sites[to].lost {
		return nil
	}
	m := wire.Add(&c.Out, kind, id)
	m.To, m.Epoch = to, c.epoch
	return m
}

func (c *Coordinator) send(to int32, m wire.Message) {
	if !c.sites[to].lost {
		m.To, m.Epoch = to, c.epoch
		c.Out = append(c.Out, m)
	}
}
