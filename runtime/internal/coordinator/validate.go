package coordinator

import "fmt"

// Validate recounts everything that the coordinator keeps count of. The simulator calls it after each event.
func (c *Coordinator) Validate() error {
	var unfinished, sent int
	tasks := map[*task]bool{}
	for id, e := range c.table.All() {
		switch {
		case e.holds <= 0 && e.task == nil:
			return fmt.Errorf("promise %d is in the table, but nothing holds it", id)
		case e.done && e.task != nil, e.done && e.group == nil && e.state == Pending:
			return fmt.Errorf("promise %d is done, yet pending or still with its task", id)
		case (e.failure != nil) != (e.state >= Rejected):
			return fmt.Errorf("promise %d is in state %d with failure %v", id, e.state, e.failure)
		case e.task != nil:
			tasks[e.task] = true
		}
	}
	recount := make([]site, len(c.sites))
	for t := range tasks {
		if err := c.validateTask(t); err != nil {
			return err
		}
		unfinished++
		if t.stage == assigned {
			sent++
		}
		if t.site != nil {
			recount[t.site.rank].count(t)
		}
	}
	if unfinished != c.unfinished || sent != c.assigned {
		return fmt.Errorf("%d tasks are unfinished and %d assigned, but the counts say %d and %d", unfinished, sent, c.unfinished, c.assigned)
	}
	for rank, s := range c.sites {
		if r := &recount[rank]; r.assigned != s.assigned || r.load != s.load || r.runnable != s.runnable || r.unsent != s.unsent {
			return fmt.Errorf("the load of rank %d is miscounted", rank)
		}
	}
	if c.gated < 0 || c.gated > unfinished || len(c.replays) > sent {
		return fmt.Errorf("of %d tasks, %d are said to be gated and %d to be running replays", unfinished, c.gated, len(c.replays))
	}
	return nil
}

func (c *Coordinator) validateTask(t *task) error {
	var pending int32
	for _, in := range t.inputs {
		if c.table.Get(in.entry.id) != in.entry {
			return fmt.Errorf("task %d uses promise %d, which has left the table", t.id, in.entry.id)
		}
		if !in.entry.done {
			pending++
		}
	}
	if t.stage == finished || pending != t.pending {
		return fmt.Errorf("task %d, at stage %d, waits for %d inputs but counts %d", t.id, t.stage, pending, t.pending)
	}
	return nil
}

func (s *site) count(t *task) {
	s.load += t.cost
	if t.stage == assigned {
		s.assigned++
	}
	if t.pending == 0 {
		s.runnable += t.cost
	}
	if t.preferring {
		s.unsent += t.cost
	}
}
