package coordinator

import "github.com/oriel-hpc/oriel/runtime/wire"

// All and Any are entries that stand for others. No bytes move for them: whoever uses one gets its members.

// All returns a promise of the list of its members' values.
func (c *Coordinator) All(members []wire.ID, uses int) wire.ID { return c.group(allOf, members, uses) }

// Any returns a promise of the first of its members to resolve.
func (c *Coordinator) Any(members []wire.ID, uses int) wire.ID { return c.group(anyOf, members, uses) }

var errNoMembers = &wire.Failure{Text: "Any of no promises"}

func (c *Coordinator) group(k kind, members []wire.ID, uses int) wire.ID {
	t := c.newTask(k, 1)
	t.output.own(uses)
	edges := make([]Edge, len(members))
	for i, id := range members {
		edges[i].ID = id
	}
	refusal := c.connect(t, edges)
	if k == anyOf && len(members) == 0 {
		refusal = errNoMembers
	}
	c.openGroup(t, &t.output)
	if refusal != nil {
		c.failGroup(t, refusal)
	} else {
		c.reviewGroup(t)
	}
	return t.id
}

func (c *Coordinator) openGroup(t *task, e *Entry) {
	t.outputs = append(t.outputRoom[:0], e)
	e.group, e.grouped, e.done, e.weight = t, true, true, t.weight()
}

// reviewGroup settles a group if its members' states allow. Otherwise pending counts down to the next review.
func (c *Coordinator) reviewGroup(t *task) {
	t.pending = 0
	var failure *wire.Failure
	for _, in := range t.inputs {
		switch member := in.entry; {
		case member.state == Pending:
			t.pending++
		case member.failure == nil && t.kind == anyOf:
			c.choose(t, member)
			return
		case failure == nil:
			failure = member.failure
		}
	}
	switch e := t.outputs[0]; {
	case failure != nil && (t.kind != anyOf || t.pending == 0):
		c.failGroup(t, failure)
	case t.pending == 0 && e.state == Pending:
		c.setState(e, nil)
	}
}

func (c *Coordinator) memberSettled(t *task, member *Entry) {
	switch {
	case t.kind == keeper:
	case t.kind == anyOf && member.failure == nil:
		c.choose(t, member)
	case t.kind != anyOf && member.failure != nil:
		c.failGroup(t, member.failure)
	default:
		if t.pending--; t.pending <= 0 {
			c.reviewGroup(t)
		}
	}
}

// choose resolves an Any, which then holds the winner alone.
func (c *Coordinator) choose(t *task, winner *Entry) {
	e := t.outputs[0]
	c.standFor(e, winner.target())
	c.retire(t)
	c.setState(e, nil)
}

func (c *Coordinator) standFor(e, target *Entry) {
	t := c.newTask(alias, 0)
	c.consume(t, target, wire.Read)
	c.openGroup(t, e)
}

func (c *Coordinator) failGroup(t *task, failure *wire.Failure) {
	e := t.outputs[0]
	if e.state == Pending { // once it has resolved, assigned tasks may count on its members
		e.group, e.value = nil, wire.Value{Failure: failure}
		c.retire(t)
	}
	if e.failure == nil {
		c.setState(e, failure)
	}
}

// target follows aliases to the entry that has the value.
func (e *Entry) target() *Entry {
	for e.group != nil && e.group.kind == alias {
		e = e.group.inputs[0].entry
	}
	return e
}
