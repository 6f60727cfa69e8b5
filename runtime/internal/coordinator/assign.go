package coordinator

import (
	"slices"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// examine offers a task to the executors if the place of each of its inputs is known.
func (c *Coordinator) examine(t *task) {
	switch {
	case t.kind == replay:
		c.advanceRecording(t.frame.recording)
	case t.stage == waiting && c.locate(t):
		c.offer(t)
	}
}

// locate reports whether every input has a place. If not, the task is woken when the first without one gets it.
func (c *Coordinator) locate(t *task) bool {
	for ; int(t.located) < len(t.inputs); t.located++ {
		in := t.inputs[t.located]
		if e := in.entry.unplaced(in.role); e != nil {
			if !slices.Contains(e.blocked[max(len(e.blocked)-1, 0):], t) {
				e.blocked = append(e.blocked, t)
			}
			return false
		}
	}
	return true
}

// unplaced returns the entry, e or one that it stands for, whose place is not yet known, or nil.
func (e *Entry) unplaced(role wire.Role) *Entry {
	switch {
	case e.group != nil && e.state == Pending:
		return e
	case e.group != nil:
		for _, member := range e.group.inputs {
			if found := member.entry.unplaced(role); found != nil {
				return found
			}
		}
		return nil
	case e.done, e.task != nil && e.task.stage == assigned && e.task.kind == work && role != wire.Reference:
		return nil
	}
	return e
}

// holder returns the rank that has, or is making, the value of a placed entry.
func (e *Entry) holder() int32 {
	if e.done {
		return e.home
	}
	return e.task.site.rank
}

func (c *Coordinator) assign(t *task, s *site) {
	c.charge(t, s)
	t.stage = assigned
	s.assigned++
	s.last = t.id
	c.assigned++
	c.expectNeeds(t)

	first := len(c.inputs)
	for _, in := range t.inputs {
		c.inputs = c.route(c.inputs, in.entry, in.role, s.rank)
	}
	if m := c.compose(s.rank, wire.Assign, t.id); m != nil {
		m.Action, m.Data, m.Inputs, m.Count = t.action, t.args, c.inputs[first:], int32(len(t.outputs))
	}
	for _, e := range t.outputs {
		c.wake(e)
	}
}

// route describes an input to the executor at a rank, and sees that its value gets there.
func (c *Coordinator) route(inputs []wire.Input, e *Entry, role wire.Role, to int32) []wire.Input {
	switch {
	case e.done && role == wire.After:
		return inputs
	case e.group != nil:
		if role == wire.Move {
			role = wire.Copy // the members are promises in their own right
		}
		if e.group.kind == allOf {
			inputs = append(inputs, wire.Input{ID: e.id, Role: role, Form: wire.List, Count: int32(len(e.group.inputs))})
		}
		for _, member := range e.group.inputs {
			inputs = c.route(inputs, member.entry, role, to)
		}
		return inputs
	case e.small() || role == wire.Reference:
		return append(inputs, wire.Input{ID: e.id, Role: role, Form: wire.Inline, Count: e.home, Value: e.value})
	}
	c.replicate(e, to)
	return append(inputs, wire.Input{ID: e.id, Role: role})
}

func (e *Entry) heldBy(rank int32) bool {
	_, found := slices.BinarySearch(e.replicas, rank)
	return found || e.holder() == rank
}

// replicate puts a value in a rank's store, unless it is there or on its way.
func (c *Coordinator) replicate(e *Entry, to int32) {
	if e.heldBy(to) {
		return
	}
	at, _ := slices.BinarySearch(e.replicas, to)
	e.replicas = slices.Insert(e.replicas, at, to)
	if e.small() {
		c.send(to, wire.Message{Kind: wire.Deliver, ID: e.id, Values: []wire.Value{e.value}})
	} else {
		c.send(e.holder(), wire.Message{Kind: wire.Forward, ID: e.id, Peer: to})
	}
}
