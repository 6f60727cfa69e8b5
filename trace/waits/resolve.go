package waits

import "github.com/oriel-hpc/oriel/trace"

// AppendWaits appends the lap's waits, in the order of time. They never overlap.
func (t *Timeline) AppendWaits(waits []Wait, in *Inbox, arrivals *Arrivals) []Wait {
	in.match(t)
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
		for lead := at - t.steps[at].leads; lead < at; lead++ {
			waits = t.appendWaitsIn(waits, &t.steps[lead], &latest, 0)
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
	case n.resumed.Time != never && n.resumed.Time <= ended:
		return &n.resumed
	case n.Time <= ended:
		return &n.Arrival
	}
	return nil
}

// appendWaitsIn divides a step's time among the kinds. A call that both sends and receives waits first for the sender.
func (t *Timeline) appendWaitsIn(waits []Wait, s *step, latest *[Kinds]*Arrival, meeting int32) []Wait {
	from := max(s.start, t.waitedUntil)
	for _, kind := range [...]Kind{LateSender, Collective, LateReceiver} {
		a := latest[kind]
		if a == nil || min(a.Time, s.end) <= from || a.Rank == t.rank {
			continue
		}
		to := min(a.Time, s.end) // clocks may disagree a little
		extra := max(0, min(a.Leg.beyond(s.leg), to-from, a.Time-int64(a.Leg.Ago)-from))
		waits = append(waits, Wait{})
		w := &waits[len(waits)-1]
		w.From, w.To, w.Extra, w.Rank, w.Cause, w.In, w.CauseIn, w.Kind = from, to, extra, t.rank, a.Rank, s.place, a.Place, kind
		if from, t.waitedUntil = to, to; kind == Collective {
			w.meeting = meeting
		}
	}
	return waits
}
