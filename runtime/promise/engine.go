package promise

import (
	"bytes"
	"encoding/binary"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/internal/courier"
	"github.com/oriel-hpc/oriel/runtime/internal/executor"
	"github.com/oriel-hpc/oriel/runtime/internal/needs"
	"github.com/oriel-hpc/oriel/runtime/internal/serial"
	"github.com/oriel-hpc/oriel/runtime/transport"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// engine connects one rank's state machines to its transport, for one session.
//
// It has no thread of its own. Handing a message to another thread costs ten times as much as the message,
// so whichever goroutine has nothing better to do takes the lock and turns the engine: the program while
// it waits in Get, the worker between tasks, and the attendant while a task is long.
type engine struct {
	net           transport.Transport
	rank          int
	settings      settings
	share         share
	pool          *buffer.Pool
	withdrawArena func(unmap bool)
	needs         needs.Cache
	notices       serial.Queue // callbacks, and reactions to messages from other ranks
	topics        topics
	arrays        serving
	run           run      // the worker's
	over          activity // of every context whose task has ended

	mu       sync.Mutex
	root     *Runtime                 // on rank 0
	table    *coordinator.Coordinator // on rank 0
	executor *executor.Executor
	courier  courier.Courier
	incoming wire.Message
	events   []Event
	flows    map[int]*flow // of topics' messages, by rank
	traffic  struct{ sent, received int64 }
	stopping bool
	closed   bool
	ended    chan struct{} // closed with closed

	packets   [][]byte // by rank, not yet sent
	unsent    []int32  // the ranks that have some
	urgent    bool     // somebody is waiting for one of them
	lastFlush time.Duration
	lastPoll  time.Duration
	burst     int // tasks submitted since the program last waited

	scheduling
}

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }

const (
	// fullPacket is about what MPI sends in one piece.
	fullPacket = 3600
	// batchTime is the longest that a message waits for company while this rank is busy with short work.
	batchTime = 20 * time.Microsecond
	// mostPolls keeps a flood of messages from holding the lock for long.
	mostPolls = 32
)

// openPacket sees that the next flush sends a rank a packet, even if no message joins it.
func (e *engine) openPacket(to int32) {
	if len(e.packets[to]) == 0 {
		e.unsent = append(e.unsent, to)
		e.packets[to] = binary.AppendUvarint(e.packets[to], uint64(e.settings.Session))
	}
}

// post queues a message for another rank.
func (e *engine) post(m *wire.Message) {
	e.openPacket(m.To)
	e.packets[m.To] = wire.Append(e.packets[m.To], m)
	e.traffic.sent++
	e.urgent = e.urgent || m.Kind != wire.Done && m.Kind != wire.Drop
	if len(e.packets[m.To]) >= fullPacket {
		e.flush()
	}
}

func (e *engine) flush() {
	if len(e.unsent) == 0 || e.closed {
		return
	}
	for _, to := range e.unsent {
		e.net.Send(int(to), e.packets[to])
		if e.packets[to] = e.packets[to][:0]; cap(e.packets[to]) > 16*fullPacket {
			e.packets[to] = nil
		}
	}
	e.unsent, e.urgent, e.lastFlush = e.unsent[:0], false, now()
}

// pump takes in what has arrived, and reports whether there was anything.
func (e *engine) pump() (active bool) {
	for polls := 0; polls < mostPolls && !e.closed; polls++ {
		event, ok := e.net.Poll()
		if !ok {
			break
		}
		active = true
		e.receive(event)
		if e.executor.Runnable() && e.current == nil || e.spinning > 0 {
			break // a further poll would only delay whoever has been waiting for this
		}
	}
	if e.closed {
		return active
	}
	e.transferring = e.courier.Progress()
	e.drain()
	return active
}

func (e *engine) receive(event transport.Event) {
	if event.Packet == nil {
		e.handleNews(event)
		return
	}
	session, size := binary.Uvarint(event.Packet)
	if session != 0 && int64(session) != e.settings.Session {
		return
	}
	for packet := event.Packet[size:]; len(packet) > 0; {
		packet = wire.Next(packet, &e.incoming)
		if e.traffic.received++; len(e.incoming.Data) > 0 && e.incoming.Kind != wire.Assign { // which the executor copies
			e.incoming.Data = bytes.Clone(e.incoming.Data)
		}
		if m := &e.incoming; m.Kind == wire.Deliver && len(m.Values[0].Arrays) > 0 {
			e.courier.Receive(event.From, m)
		} else {
			e.handle(event.From, m)
		}
	}
}

func (e *engine) handle(from int, m *wire.Message) {
	switch {
	case m.Kind.ForCoordinator():
		e.table.Handle(from, m)
	case m.Kind == wire.Free:
		courier.Release(m.Values[0].Arrays)
	case m.Kind == wire.Interrupt:
		if e.current != nil && e.current.task.ID == m.ID {
			e.current.interrupt()
		}
	case m.Kind == wire.Return:
		e.courier.Returned(m.ID)
	case m.Kind == wire.Reset:
		e.net.Forget(int(m.Peer))
		e.courier.Forget(int(m.Peer))
		e.flow(int(m.Peer)).lost = true
		e.executor.Handle(m)
	case m.Kind < wire.Return:
		e.executor.Handle(m)
	default:
		e.handleSession(from, m)
	}
}

// route takes a message wherever it is going, this rank included.
func (e *engine) route(m *wire.Message) {
	switch {
	case int(m.To) == e.rank:
		e.handle(e.rank, m)
	case m.Kind == wire.Deliver && len(m.Values[0].Arrays) > 0:
		e.courier.Send(m)
	default:
		e.post(m)
	}
}

// drain carries out the state machines' instructions until they have none.
func (e *engine) drain() {
	if e.closed {
		return
	}
	e.reportEvictions()
	for e.drainExecutor(); e.table != nil && e.drainTable(); {
		e.drainExecutor()
	}
	if e.stopping && e.courier.Idle() {
		e.reportStopped()
	}
	e.wakeWaiters(nil)
}

func (e *engine) drainExecutor() {
	for i := range e.executor.Out {
		e.route(&e.executor.Out[i])
	}
	e.executor.ClearOut()
}

// drainTable reports whether it did anything that could lead to more.
func (e *engine) drainTable() (again bool) {
	table := e.table
	table.Advance()
	for _, entry := range table.Settled {
		e.wakeWaiters(entry)
		e.root.announce(entry)
	}
	table.Settled = nil
	for i := range table.Out {
		e.route(&table.Out[i])
	}
	table.ClearOut()
	for task := e.executor.NextFetch(); task != nil; task = e.executor.NextFetch() {
		e.root.handOver(task)
	}
	return len(e.executor.Out) > 0
}
