package coordinator

import "slices"

// Garbage collection is half the cost of an empty task, so the memory of an ordinary one is used again.
// A task is ordinary until something may keep a pointer to it, or to its entry, past its end.
const (
	mostSpare = 1 << 15
	// A finished task is taken out of a list of consumers up to this long; a longer one is swept now and then.
	shortList = 8
)

func (c *Coordinator) blankTask() *task {
	last := len(c.spare) - 1
	if last < 0 {
		return &task{}
	}
	t := c.spare[last]
	c.spare = c.spare[:last]
	consumers, replicas := t.output.consumers[:0], t.output.replicas[:0]
	*t = task{}
	t.output.consumers, t.output.replicas = consumers, replicas
	return t
}

// leaveInputs takes a finished task out of its inputs' lists, and reports whether it did so for all.
func (t *task) leaveInputs() (left bool) {
	left = true
	for _, in := range t.inputs {
		if e := in.entry; len(e.consumers) <= shortList {
			e.consumers = slices.DeleteFunc(e.consumers, func(user consumer) bool { return user.task == t })
		} else {
			left = false
		}
	}
	return left
}

// recycle offers the task that a freed entry is part of. The caller's loops may still see it, so it rests until Advance.
func (c *Coordinator) recycle(e *Entry) {
	if e.reusable != nil && e.failure == nil && !e.member && !e.grouped && !e.remembered && len(c.spare) < mostSpare {
		c.resting = append(c.resting, e.reusable)
	}
	e.reusable = nil
}
