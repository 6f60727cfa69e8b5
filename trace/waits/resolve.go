package waits

import (
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/trace"
)

// matching is a timeline's room for pairing its messages with their other ends.
type matching struct {
	notice notice
	queues map[channel]int32 // an index into heads
	heads  []int32           // the first notice of each channel that is not yet matched, or None
	next   []int32           // by notice
}

// match finds the other end of each message: MPI pairs the n-th send on a channel with the n-th receive posted.
func (t *Timeline) match(in *Inbox) {
	m := &t.matching
	if m.queues == nil {
		m.queues = map[channel]int32{}
	}
	m.queues, m.heads, m.next = emptied(m.queues), m.heads[:0], slicex.Resized(m.next, len(in.notices))
	latest, latestQueue := [2]channel{{peer: trace.None}, {peer: trace.None}}, [2]int32{}
	head := func(c channel) *int32 {
		if latest[c.kind] != c {
			queue, known := m.queues[c]
			if !known {
				queue = int32(len(m.heads))
				m.queues[c], m.heads = queue, append(m.heads, trace.None)
			}
			latest[c.kind], latestQueue[c.kind] = c, queue
		}
		return &m.heads[latestQueue[c.kind]]
	}
	for i := in.last[int(t.rank)-in.first] - 1; i >= 0; i = in.previous[i] - 1 {
		first := head(in.notices[i].channel)
		m.next[i], *first = *first, i
	}
	for i := range t.exchanges {
		if e := &t.exchanges[i]; e.kind == LateSender || e.kind == LateReceiver {
			if first := head(channel{e.peer, e.comm, e.tag, int32(e.kind)}); *first != trace.None {
				e.match, *first = *first, m.next[*first]
			}
		}
	}
}

// AppendWaits appends the rank's waits, in the order of time. They never overlap.
func (t *Timeline) AppendWaits(waits []Wait, in *Inbox, arrivals *Arrivals) []Wait {
	t.match(in)
	for i := 0; i < len(t.needs); {
		at := t.needs[i].step
		var latest [Kinds]*Arrival
		meeting := int32(0)
		for ; i < len(t.needs) && t.needs[i].step == at; i++ {
			e := &t.exchanges[t.needs[i].exchange]
			if a := t.awaited(e, t.steps[at].end, in, arrivals); a != nil && (latest[e.kind] == nil || a.after(latest[e.kind])) {
				if latest[e.kind] = a; e.isMeeting {
					meeting = arrivals.Comms[e.comm].FirstMeeting + e.match
				}
			}
		}
		if t.steps[at].led {
			waits = t.appendWaitsIn(waits, &t.steps[at-1], &latest, 0)
		}
		waits = t.appendWaitsIn(waits, &t.steps[at], &latest, meeting)
	}
	return waits
}

// awaited returns the arrival without which an exchange could not end in a call that ended at some time, or nil.
func (t *Timeline) awaited(e *exchange, ended int64, in *Inbox, arrivals *Arrivals) *Arrival {
	switch {
	case e.kind == Kinds || e.match == trace.None:
		return nil
	case e.kind == Collective:
		return arrivals.awaited(t, e, ended)
	case e.kind == LateSender:
		return &in.notices[e.match].Arrival
	case t.run.functions[t.steps[e.began].place.Function].isBuffered:
		return nil
	}
	// A send blocked only if it was still in its call when the receiver came. Most MPIs move a large message
	// only while the receiver is in a call, so that may be its return from work, long after it posted the receive.
	switch n := &in.notices[e.match]; {
	case n.resumed.Time <= ended:
		return &n.resumed
	case n.Time <= ended:
		return &n.Arrival
	}
	return nil
}

// appendWaitsIn divides a step's time among the kinds. A call that both sends and receives waits first for the sender.
func (t *Timeline) appendWaitsIn(waits []Wait, s *step, latest *[Kinds]*Arrival, meeting int32) []Wait {
	from := s.start
	for _, kind := range [...]Kind{LateSender, Collective, LateReceiver} {
		a := latest[kind]
		if a == nil || min(a.Time, s.end) <= from || a.Rank == t.rank {
			continue
		}
		to := min(a.Time, s.end) // clocks may disagree a little
		extra := max(0, min(a.Leg.beyond(s.leg), to-from, a.Time-int64(a.Leg.Ago)-from))
		waits = append(waits, Wait{from, to, extra, t.rank, a.Rank, s.place, a.Place, kind, 0})
		if from = to; kind == Collective {
			waits[len(waits)-1].meeting = meeting
		}
	}
	return waits
}
