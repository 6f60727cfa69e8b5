// Package executor is the state machine of a rank that runs tasks: messages and finished tasks go in,
// messages and runnable tasks come out. It holds no goroutine, clock, socket or lock.
//
// One rule keeps its state simple. A task always waits for all of its inputs and always yields all of its
// outputs, even if it is cancelled or an input has failed; the outputs are then failures. So nothing is
// ever on its way to a task that has gone, and values may arrive before or after the tasks that want them.
package executor

import (
	"fmt"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Task is a task from its assignment to its end. Once it is handed out, Inputs hold their values.
type Task struct {
	ID      wire.ID
	Action  wire.Action
	Args    []byte
	Inputs  []wire.Input
	Outputs int

	missing   int
	cancelled bool
	void      bool // its replay will be run again
	frame     *frame
	node      *wire.Node
}

// Recorded reports whether the task is part of a replay.
func (t *Task) Recorded() bool { return t.frame != nil }

// slot is a value, or the place for one that tasks and other ranks already wait for.
type slot struct {
	value    wire.Value
	present  bool
	home     bool  // made here, and kept until the coordinator drops it
	uses     int32 // if not 0, it goes when that many tasks have ended
	maker    *Task // until it ends, if this is its first output
	waiters  []*Task
	forwards []int32
}

// Executor is the state of one rank.
type Executor struct {
	// Out holds the messages to send, in order. The caller sends them and calls ClearOut.
	Out []wire.Message

	rank     int32
	epoch    uint32
	store    wire.Table[slot]
	ready    readyQueue
	fetches  []*Task
	skipped  []*Task
	current  *Task // from Next, until Finish
	fetching int   // tasks from NextFetch that have not finished

	graphs map[wire.ID]*installed
	frames wire.Table[frame]
	early  []wire.Message // replays that overtook their graph, and what followed them

	spareSlots []*slot
	spareTasks []*Task
	values     []wire.Value // of the messages in Out

	recovery
}

const mostSpare = 4096

// New returns the executor of a rank.
func New(rank int) *Executor {
	return &Executor{
		rank: int32(rank), graphs: map[wire.ID]*installed{},
	}
}

// Handle takes a message, and with it the arrays that it holds.
func (e *Executor) Handle(m *wire.Message) {
	switch m.Kind {
	case wire.Assign:
		t := reuse(&e.spareTasks)
		args, inputs := append(t.Args[:0], m.Data...), append(t.Inputs[:0], m.Inputs...)
		*t = Task{}
		t.ID, t.Action, t.Args, t.Inputs, t.Outputs = m.ID, m.Action, args, inputs, int(m.Count)
		e.slot(t.ID).maker = t
		e.await(t)
	case wire.Forward:
		e.forward(m.ID, m.Peer)
	case wire.Deliver:
		e.accept(m)
	case wire.Drop:
		if s := e.store.Get(m.ID); s != nil && (s.home || m.Peer != wire.HomeCopy) {
			e.remove(m.ID, s)
		}
	case wire.Cancel:
		if s := e.store.Get(m.ID); s != nil && s.maker != nil {
			e.cancel(s.maker)
		}
	case wire.Install, wire.Uninstall, wire.Replay, wire.CancelFrame, wire.FrameDone:
		e.handleGraph(m)
	case wire.Reset:
		e.beginReset(m.Epoch)
	default:
		panic(fmt.Sprintf("executor: unexpected message %v", m))
	}
	e.settle()
}

// ClearOut empties Out once its messages have been sent, and takes back their memory.
func (e *Executor) ClearOut() {
	clear(e.Out)
	e.Out, e.values = e.Out[:0], e.values[:0]
}

// Runnable reports whether Next would return a task.
func (e *Executor) Runnable() bool { return e.ready.len() > 0 && !e.resetting() }

// Next returns the oldest task whose inputs are all here, or nil. The caller runs it and calls Finish before it asks again.
// Oldest first ends one frame before starting the next, and consumes values before making more.
func (e *Executor) Next() *Task {
	for e.Runnable() {
		t := e.ready.pop()
		if !t.cancelled {
			e.current = t
			return t
		}
		e.skipped = append(e.skipped, t)
		e.settle()
	}
	return nil
}

// NextFetch is Next for the tasks that hand a value to the program. They never queue behind others.
func (e *Executor) NextFetch() *Task {
	if len(e.fetches) == 0 || e.resetting() {
		return nil
	}
	t := e.fetches[0]
	e.fetches = e.fetches[1:]
	e.fetching++
	return t
}

// Finish takes a task's outputs, and with them their arrays. The task may not be looked at afterwards.
func (e *Executor) Finish(t *Task, outputs []wire.Value, nanos int64) {
	if t != e.current {
		e.fetching--
	} else if e.current = nil; len(e.spared) > 0 {
		e.freeSpared()
	}
	if t.void {
		for _, value := range outputs {
			e.free(value)
		}
	} else {
		e.complete(t, outputs, nanos)
	}
	e.settle()
}

// Failed returns the outputs of a task that failed.
func Failed(t *Task, failure *wire.Failure) []wire.Value {
	outputs := make([]wire.Value, t.Outputs)
	for i := range outputs {
		outputs[i].Failure = failure
	}
	return outputs
}

// Lookup returns a value in the store.
func (e *Executor) Lookup(id wire.ID) (wire.Value, bool) {
	if s := e.store.Get(id); s != nil {
		return s.value, s.present
	}
	return wire.Value{}, false
}

// Held returns how many values, made or awaited, graphs and replays the executor keeps track of.
func (e *Executor) Held() int {
	return e.store.Len() + len(e.graphs) + e.frames.Len() + len(e.early)
}

func (e *Executor) slot(id wire.ID) *slot {
	s := e.store.Get(id)
	if s == nil {
		s = reuse(&e.spareSlots)
		e.store.Add(id, s)
	}
	return s
}

// reuse spares the garbage collector, which would otherwise be half the cost of an empty task.
func reuse[T any](spare *[]*T) *T {
	last := len(*spare) - 1
	if last < 0 {
		return new(T)
	}
	item := (*spare)[last]
	*spare = (*spare)[:last]
	return item
}

func (e *Executor) await(t *Task) {
	for i := range t.Inputs {
		if in := &t.Inputs[i]; in.Form == wire.Stored {
			if s := e.slot(in.ID); !s.present {
				t.missing++
				s.waiters = append(s.waiters, t)
			}
		}
	}
	if t.missing == 0 {
		e.enqueue(t)
	}
}

func (e *Executor) enqueue(t *Task) {
	for i := range t.Inputs {
		if in := &t.Inputs[i]; in.Form == wire.Stored {
			in.Value = e.store.Get(in.ID).value
		}
	}
	switch {
	case t.Action == wire.Nothing || t.cancelled || t.inputFailure() != nil:
		e.skipped = append(e.skipped, t)
	case t.Action == wire.Fetch:
		e.fetches = append(e.fetches, t)
	default:
		e.ready.push(t)
	}
}

func (t *Task) inputFailure() *wire.Failure {
	for i := range t.Inputs {
		if in := &t.Inputs[i]; in.Value.Failure != nil && in.Role != wire.After {
			return in.Value.Failure
		}
	}
	return nil
}

// settle ends the tasks that need not run. A loop, since a failure may flow down a very long chain.
func (e *Executor) settle() {
	for len(e.skipped) > 0 {
		t := e.skipped[len(e.skipped)-1]
		e.skipped = e.skipped[:len(e.skipped)-1]
		failure := t.inputFailure()
		if t.cancelled && failure == nil {
			failure = wire.CancelledFailure
		}
		e.complete(t, Failed(t, failure), 0)
	}
	if e.resetting() {
		e.resetIfFree()
	}
}

func (e *Executor) cancel(t *Task) {
	t.cancelled = true
	if t == e.current {
		e.Out = append(e.Out, wire.Message{Kind: wire.Interrupt, To: e.rank, ID: t.ID})
	}
}

func (e *Executor) complete(t *Task, outputs []wire.Value, nanos int64) {
	if t.frame != nil {
		e.completeNode(t, outputs)
		return
	}
	for i := range outputs {
		id := t.ID + wire.ID(i)
		s := e.slot(id)
		s.home, s.maker = true, nil
		e.fill(id, s, outputs[i])
		if len(outputs[i].Arrays) > 0 {
			outputs[i] = outputs[i].Summary()
		}
	}
	done := wire.Add(&e.Out, wire.Done, t.ID)
	done.Values, done.Nanos = outputs, nanos
	if len(e.spareTasks) < mostSpare && len(t.Inputs) <= 8 && cap(t.Args) <= 256 {
		e.spareTasks = append(e.spareTasks, t)
	}
}

func (e *Executor) fill(id wire.ID, s *slot, value wire.Value) {
	s.value, s.present = value, true
	for _, to := range s.forwards {
		e.send(id, value, to, 0)
	}
	for _, t := range s.waiters {
		if t.missing--; t.missing == 0 {
			e.enqueue(t)
		}
	}
	clear(s.waiters)
	s.forwards, s.waiters = s.forwards[:0], s.waiters[:0]
}

func (e *Executor) forward(id wire.ID, to int32) {
	if s := e.slot(id); s.present {
		e.send(id, s.value, to, 0)
	} else {
		s.forwards = append(s.forwards, to)
	}
}

func (e *Executor) send(id wire.ID, value wire.Value, to, uses int32) {
	e.Out = append(e.Out, wire.Message{
		Kind: wire.Deliver, To: to, Epoch: e.epoch, ID: id, Count: uses, Values: e.list(value),
	})
}

// list returns a copy of values that lasts until ClearOut.
func (e *Executor) list(values ...wire.Value) []wire.Value {
	e.values = append(e.values, values...)
	return e.values[len(e.values)-len(values):]
}

func (e *Executor) accept(m *wire.Message) {
	home := m.Peer == wire.HomeCopy
	if m.Epoch != e.epoch && !home {
		e.free(m.Values[0])
		return
	}
	s := e.slot(m.ID)
	s.uses, s.home = m.Count, home
	e.fill(m.ID, s, m.Values[0])
}

func (e *Executor) remove(id wire.ID, s *slot) {
	e.store.Remove(id)
	if len(e.spared) > 0 && e.spared[id] {
		e.postponed = append(e.postponed, s.value)
	} else {
		e.free(s.value)
	}
	if s.present && len(e.spareSlots) < mostSpare {
		waiters, forwards := s.waiters, s.forwards
		*s = slot{}
		s.waiters, s.forwards = waiters, forwards
		e.spareSlots = append(e.spareSlots, s)
	}
}

func (e *Executor) free(value wire.Value) {
	if len(value.Arrays) > 0 {
		e.Out = append(e.Out, wire.Message{Kind: wire.Free, To: e.rank, Values: e.list(value)})
	}
}
