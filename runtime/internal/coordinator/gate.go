package coordinator

// A task is gated while it waits, at any remove, for a promise that the program has yet to settle.
// Gated tasks are left out of the backlog: a program made to wait for them would wait for itself.

// gateOf returns such a promise for an entry, or nil.
func gateOf(e *Entry) *Entry {
	gate := e
	if e.task != nil {
		gate = e.task.gate
	} else if e.group != nil {
		gate = e.group.gate
	}
	if gate == nil || !gate.open || gate.done || e.state != Pending {
		return nil
	}
	return gate
}

// countGated adds a task to the count of its gate, or with -1 takes it off.
func (c *Coordinator) countGated(t *task, change int32) {
	if t.gate != nil && !t.gate.done {
		t.gate.gated += change
		c.gated += int(change)
	}
}
