package coordinator

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// State is what the program sees of a promise.
type State uint8

// The states.
const (
	Pending State = iota
	Resolved
	Rejected
	Cancelled
)

const nowhere = -1

// Entry is a promise. Its state changes as soon as the outcome is certain; it is done only when
// no executor has more to say about it. It leaves the table when it is done and nothing holds it.
type Entry struct {
	id         wire.ID
	state      State
	done       bool
	open       bool // the program settles it
	owned      bool // the program has not released it, moved it or used it up
	moved      bool
	spoiled    bool // a task has been let write its arrays
	member     bool // it is, or was, among those that another entry stands for
	remembered bool // it is in a recipe, a recording or Settled
	grouped    bool // it stands, or stood, for other entries
	watched    bool
	uses       int32 // left, or 0 if they are not counted
	gated      int32 // tasks that it is the gate of
	holds      int32
	home       int32
	weight     int32   // of its lineage
	user       wire.ID // the last task that spent a use

	failure   *wire.Failure
	value     wire.Value // a summary, once done
	replicas  []int32    // sorted; ranks that have, or will get, a copy
	task      *task      // until done
	group     *task      // if it stands for other entries
	consumers []consumer
	blocked   []*task // waiting to learn where it will be
	recipe    *recipe
	reusable  *task // that it is part of
}

type consumer struct {
	task *task
	role wire.Role
}

// State returns the entry's state and, if it has failed, why.
func (e *Entry) State() (State, *wire.Failure) { return e.state, e.failure }

// Value returns the summary of a resolved entry, and whether that is all of it.
func (e *Entry) Value() (summary wire.Value, whole bool) { return e.value, e.small() }

// Watch asks for the entry to appear in Settled.
func (e *Entry) Watch() { e.watched, e.remembered = true, true }

// small reports whether the table holds the whole value, which then needs no executor.
func (e *Entry) small() bool { return e.done && e.group == nil && len(e.value.Arrays) == 0 }

var (
	errReleased = &wire.Failure{Causes: wire.Released, Text: "promise used after Release, or more often than its Uses allow"}
	errMoved    = &wire.Failure{Causes: wire.Moved, Text: "promise used after Move"}
	errSettled  = &wire.Failure{Text: "promise is already settled, or is a task's to settle"}
)

func (c *Coordinator) enter(e *Entry, id wire.ID) *Entry {
	e.id, e.home = id, nowhere
	c.table.Add(id, e)
	return e
}

func (e *Entry) own(uses int) {
	e.owned, e.uses = true, int32(uses)
	e.holds++
}

func (c *Coordinator) entries() []*Entry {
	entries := make([]*Entry, 0, c.table.Len())
	for _, e := range c.table.All() {
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.id, b.id) })
	return entries
}

// Lookup returns a promise that the program may still use, or why it may not.
func (c *Coordinator) Lookup(id wire.ID) (*Entry, *wire.Failure) {
	if e := c.table.Get(id); e != nil && e.owned {
		return e, nil
	}
	if c.lastMoved[id%wire.ID(len(c.lastMoved))] == id && id != 0 {
		return nil, errMoved
	}
	return nil, errReleased
}

// Hold keeps an entry in the table until Unhold.
func (c *Coordinator) Hold(e *Entry) { e.holds++ }

// Unhold undoes Hold.
func (c *Coordinator) Unhold(e *Entry) {
	e.holds--
	c.freeIfUnused(e)
}

// Spend counts one use.
func (c *Coordinator) Spend(e *Entry) {
	if e.uses > 0 {
		if e.uses--; e.uses == 0 {
			c.disown(e)
		}
	}
}

// Release gives up the program's hold. Tasks that already use the promise are not affected.
func (c *Coordinator) Release(id wire.ID) {
	if e := c.table.Get(id); e != nil {
		c.disown(e)
	}
}

func (c *Coordinator) disown(e *Entry) {
	if e.owned {
		e.owned = false
		c.Unhold(e)
	}
}

func (c *Coordinator) freeIfUnused(e *Entry) {
	if e.holds > 0 || e.task != nil || c.table.Get(e.id) != e {
		return
	}
	c.table.Remove(e.id)
	if e.home != nowhere {
		c.compose(e.home, wire.Drop, e.id)
	}
	for _, rank := range e.replicas {
		c.compose(rank, wire.Drop, e.id)
	}
	clear(e.consumers)
	e.consumers, e.blocked, e.replicas = e.consumers[:0], nil, e.replicas[:0]
	c.recycle(e)
	if group := e.group; group != nil {
		e.group, e.recipe = nil, group.recipe()
		c.retire(group)
	}
}

// Open makes a promise that the program settles itself.
func (c *Coordinator) Open(uses int) wire.ID {
	e := c.enter(&Entry{open: true}, c.reserve(1))
	e.own(uses)
	return e.id
}

// Settle gives an open promise its value or failure. Unless it refuses, the arrays pass to rank 0's executor.
func (c *Coordinator) Settle(id wire.ID, value wire.Value) *wire.Failure {
	e := c.table.Get(id)
	if e == nil {
		return errReleased
	}
	if e.state != Pending || !e.open {
		return errSettled
	}
	home := int32(nowhere)
	if len(value.Arrays) > 0 {
		home = 0
		c.send(home, wire.Message{Kind: wire.Deliver, ID: id, Peer: wire.HomeCopy, Values: []wire.Value{value}})
	}
	c.complete(e, home, value.Summary())
	return nil
}

// Cancel settles a pending promise as cancelled, with the other outputs of its task.
func (c *Coordinator) Cancel(id wire.ID) {
	switch e := c.table.Get(id); {
	case e == nil || e.state != Pending:
	case e.task != nil:
		c.fail(e.task, wire.CancelledFailure)
	case e.group != nil:
		c.failGroup(e.group, wire.CancelledFailure)
	default:
		c.complete(e, nowhere, wire.Value{Failure: wire.CancelledFailure})
	}
}

// complete records where an entry's value is.
func (c *Coordinator) complete(e *Entry, home int32, value wire.Value) {
	c.gated -= int(e.gated)
	e.done, e.task, e.home, e.value = true, nil, home, value
	for _, user := range e.consumers {
		c.inputDone(user.task)
	}
	c.wake(e)
	if e.state == Pending {
		c.setState(e, value.Failure)
	}
	c.freeIfUnused(e)
}

func (c *Coordinator) setState(e *Entry, failure *wire.Failure) {
	e.failure = failure
	switch {
	case failure == nil:
		e.state = Resolved
	case failure.Is(wire.Cancelled):
		e.state = Cancelled
	default:
		e.state = Rejected
	}
	if e.watched {
		e.watched = false
		c.Settled = append(c.Settled, e)
	}
	if len(e.consumers) > 0 && (failure != nil || e.member) {
		c.changed.Push(e)
	}
	c.wake(e)
}

func (c *Coordinator) wake(e *Entry) {
	for _, t := range e.blocked {
		c.woken.Push(t)
	}
	e.blocked = nil
}

func (c *Coordinator) tellConsumers(e *Entry) {
	for _, user := range slices.Clone(e.consumers) { // telling one may add or drop others
		switch t := user.task; {
		case t.stage == finished:
		case t.kind >= allOf:
			c.memberSettled(t, e)
		case e.failure == nil, user.role == wire.After:
		case e.failure.Is(wire.Lost) && c.runsOn(t): // it got the value in time
		default:
			c.fail(t, e.failure)
		}
	}
}
