package coordinator

import (
	"slices"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Placement weighs what a site already holds against its queue, both as time. A task waits in the queue of
// the site that suits it best, and an idle executor takes it from there if the wait costs more than the move.
// So affinity cannot starve the pool, and a wrong estimate costs little.
const (
	window = 1024 // tasks assigned to one executor at a time, or twice as many if the rest are ready to run
	// An executor with this much to do gets no more, so that the next task can go to whoever is free first.
	horizon = 500_000
	// An executor may hold this many tasks that wait for inputs, however long they are.
	lookahead = 4
	// An executor is sent at most this many more tasks than the idlest, in case the estimates are stale.
	lead = 8

	unknownCost  = 100_000_000 // an action never seen might be long, so its tasks are spread
	leastCost    = 250
	hopCost      = 2_000
	bytesPerNano = 5
)

// estimate is a running mean of an action's tasks.
type estimate struct {
	nanos, bytes int64
	known        bool
}

func (c *Coordinator) learn(t *task, done *wire.Message) {
	if done.Nanos == 0 {
		return // it never ran
	}
	e, bytes := t.estimate, done.Values[0].Size()
	if !e.known {
		*e = estimate{done.Nanos, bytes, true}
	}
	e.nanos += (done.Nanos - e.nanos) / 4
	e.bytes += (bytes - e.bytes) / 4
}

// offer queues a task whose inputs all have a place.
func (c *Coordinator) offer(t *task) {
	key := uint64(t.action)<<16 | uint64(t.variant)
	if t.estimate = c.estimates[key]; t.estimate == nil {
		t.estimate = &estimate{nanos: unknownCost}
		c.estimates[key] = t.estimate
	}
	t.stage, t.cost = queued, max(t.estimate.nanos, leastCost)
	switch {
	case t.action == wire.Fetch:
		t.cost = 0
		c.assign(t, c.sites[0])
	case t.action == wire.Nothing && t.pending == 0:
		c.finish(t, nowhere, make([]wire.Value, 1))
	case t.action == wire.Nothing:
		t.cost = 0
		c.assign(t, c.sites[t.inputs[0].entry.holder()])
	case t.rank != Anywhere && !c.sites[t.rank].lost:
		c.pin(t, c.sites[t.rank])
	case t.pending > 0:
		c.placeAhead(t)
	default:
		c.placeReady(t)
	}
}

func (c *Coordinator) pin(t *task, s *site) {
	if s.assigned < window && s.pinned.Len() == 0 || t.pending == 0 && s.assigned < 2*window {
		c.assign(t, s)
		return
	}
	c.charge(t, s)
	s.pinned.Push(t)
}

func (c *Coordinator) ahead(s *site) bool { return s.assigned >= c.executors[0].assigned+lead }

// continues reports whether t uses an output of the last task given to s. Then it could start no sooner elsewhere.
func (s *site) continues(t *task) bool {
	return slices.ContainsFunc(t.inputs, func(in input) bool { return in.entry.task != nil && in.entry.task.id == s.last })
}

// placeAhead places a task whose inputs are still being made.
func (c *Coordinator) placeAhead(t *task) {
	best := c.executors[0]
	least := best.load
	bestTime := least + c.fetchCost(t, best)
	for s := range c.candidates(t) {
		wait := s.load
		if s.continues(t) {
			wait = min(wait, least)
		}
		if time := wait + c.fetchCost(t, s); time < bestTime {
			best, bestTime = s, time
		}
	}
	if best.continues(t) || best.assigned < lookahead || best.load < horizon && !c.ahead(best) {
		c.pin(t, best)
	} else {
		t.stage = deferred
	}
}

func (c *Coordinator) placeReady(t *task) {
	var best *site
	var bestCost int64
	for s := range c.candidates(t) {
		cost := c.fetchCost(t, s)
		if best == nil || cost < bestCost || cost == bestCost && s.runnable < best.runnable {
			best, bestCost = s, cost
		}
	}
	if best == nil {
		c.queue.Push(t)
		return
	}
	c.charge(t, best)
	t.preferring = true
	best.unsent += t.cost
	best.preferred.Push(t)
	c.freed.Push(best)
	if !best.backedUp {
		best.backedUp = true
		c.backedUp = append(c.backedUp, best)
	}
}

// These bound the work of placing a task with very many inputs or copies.
const (
	mostCandidates = 16
	mostWeighed    = 64
)

// candidates yields the executors that hold some of a task's needs or arrays.
func (c *Coordinator) candidates(t *task) func(yield func(*site) bool) {
	return func(yield func(*site) bool) {
		left := mostCandidates
		try := func(rank int32) bool {
			left--
			return left >= 0 && (c.sites[rank].index < 0 || yield(c.sites[rank]))
		}
		for _, key := range t.needs {
			for _, h := range c.needs[key].holdersOrNone() {
				if !try(h.rank) {
					return
				}
			}
		}
		for _, in := range t.inputs {
			e := in.entry.target()
			if !e.travels(in.role) {
				continue
			}
			if !try(e.holder()) {
				return
			}
			for _, rank := range e.replicas {
				if !try(rank) {
					return
				}
			}
		}
	}
}

// travels reports whether a placed entry has to be sent from one executor to another for a task in the role.
func (e *Entry) travels(role wire.Role) bool {
	return e.group == nil && !e.small() && role != wire.After && role != wire.Reference
}

// fetchCost returns the time that a site would spend on getting what a task needs.
func (c *Coordinator) fetchCost(t *task, s *site) (cost int64) {
	for _, key := range t.needs {
		cost += c.needs[key].costAt(s.rank)
	}
	stride := 1 + len(t.inputs)/mostWeighed
	for i := 0; i < len(t.inputs); i += stride {
		in := t.inputs[i]
		e := in.entry.target()
		if !e.travels(in.role) || e.heldBy(s.rank) {
			continue
		}
		bytes := e.value.Size()
		if !e.done {
			bytes = e.task.estimate.bytes
		}
		cost += int64(stride) * (hopCost + bytes/bytesPerNano)
	}
	return cost
}

// dispatch assigns some queued tasks, and reports whether there may be more to do.
func (c *Coordinator) dispatch() bool {
	if s, ok := c.freed.Pop(); ok {
		c.refill(s)
		return true
	}
	idlest := c.executors[0]
	if idlest.runnable >= horizon || idlest.assigned >= 2*window {
		return false
	}
	if t := nextQueued(&c.queue); t != nil {
		c.queue.Pop()
		c.assignAfresh(t, idlest)
		return true
	}
	return len(c.backedUp) > 0 && c.steal(idlest)
}

// assignAfresh assigns a task that has been queued, by an estimate that may have improved meanwhile.
func (c *Coordinator) assignAfresh(t *task, s *site) {
	c.charge(t, nil)
	t.cost = max(t.estimate.nanos, leastCost)
	c.assign(t, s)
}

// nextQueued returns the front of a queue, after dropping the tasks that were cancelled while in it.
func nextQueued(queue *taskQueue) *task {
	for t, ok := queue.Peek(); ok; t, ok = queue.Peek() {
		if t.stage == queued {
			return t
		}
		queue.Pop()
	}
	return nil
}

// refill gives a site tasks from its own queues.
func (c *Coordinator) refill(s *site) {
	for s.assigned < window && nextQueued(&s.pinned) != nil {
		t, _ := s.pinned.Pop()
		c.assign(t, s)
	}
	for nextQueued(&s.preferred) != nil && !s.busy() && s.assigned < 2*window && (!c.ahead(s) || s.runnable == s.unsent) {
		t, _ := s.preferred.Pop()
		c.assignAfresh(t, s)
	}
}

// steal gives the thief the queued task that gains most by moving, and reports whether there was one.
func (c *Coordinator) steal(thief *site) bool {
	c.backedUp = slices.DeleteFunc(c.backedUp, func(s *site) bool {
		s.backedUp = nextQueued(&s.preferred) != nil
		return !s.backedUp
	})
	var victim *site
	var bestGain int64
	for _, s := range c.backedUp {
		t := nextQueued(&s.preferred)
		wait := s.runnable - s.unsent + int64(s.preferred.Len()-1)*max(t.estimate.nanos, leastCost)
		gain := wait + c.fetchCost(t, s) - thief.runnable - c.fetchCost(t, thief)
		if s != thief && gain > bestGain {
			victim, bestGain = s, gain
		}
	}
	if victim == nil {
		return false
	}
	t, _ := victim.preferred.Pop()
	c.assignAfresh(t, thief)
	return true
}
