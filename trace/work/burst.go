// Package work measures what a rank does between its MPI calls, even on a machine with too few cores.
//
// Work is measured twice, because a busy machine spoils one measure or the other: a fixed amount of work takes
// longer by the clock, and a loop that runs for a fixed time gets less of a core. Times are in nanoseconds.
package work

import (
	"cmp"

	"github.com/oriel-hpc/oriel/trace"
)

const (
	// ShortestBurst is the least that counts as a burst of work. Shorter gaps are a loop's own cost.
	ShortestBurst = 100_000
	// longestPollRest is the longest gap after a poll in vain that is waiting, whatever the rank does there. Of a
	// longer one, the recorder says whether the rank slept.
	longestPollRest = 250_000
)

// A Burst is the time between two calls of a rank.
type Burst struct {
	End, Clock, Net int64 // Net leaves out the time spent waiting for a core
	// Work and NetWork are the two measures. They are Clock and Net, or both the true length of work that ran until a deadline.
	Work, NetWork int64
	Between       [2]int32 // the functions before and after; bursts between the same two likely run the same code
	Turn          int32    // how often the rank had been between those before; only a Log counts that
	Overrun       bool     // it ended the moment that the rank had a core again
	Idle          bool     // it is no work: a rest between polls, or what precedes the first call
}

// A Meter follows the calls of one thread.
type Meter struct {
	timed            bool
	lengths          []int64
	last             trace.Call
	started, polling bool
}

// Meter returns the meter for a rank.
func (d Deadlines) Meter(rank int) Meter {
	if rank >= len(d) {
		return Meter{}
	}
	return Meter{timed: true, lengths: d[rank]}
}

// Next describes the time before a call, and returns the call's own ops.
func (m *Meter) Next(b *Burst, call *trace.Call, ops []trace.Op, isPoll bool) []trace.Op {
	*b = Burst{End: call.Start, Between: [2]int32{m.last.Function, call.Function}}
	if m.started {
		b.Clock = call.Start - m.last.End
		b.Net = b.Clock
	}
	slept := false
	if len(ops) > 0 && ops[0].Kind.IsAboutGap() {
		b.Net, b.Overrun = b.Clock-int64(min(ops[0].Bytes, uint64(b.Clock))), ops[0].Kind == trace.Overrun
		slept, ops = ops[0].Kind == trace.Slept, ops[1:]
	}
	b.Work, b.NetWork = b.Clock, b.Net
	if m.timed {
		if b.Net >= ShortestBurst && len(m.lengths) > 0 {
			b.NetWork, m.lengths = m.lengths[0], m.lengths[1:]
		}
		b.Work = b.NetWork
	}
	b.Idle = !m.started || m.polling && (b.Net <= longestPollRest || slept && isPoll)
	m.last, m.started, m.polling = *call, true, isPoll && len(ops) == 0
	return ops
}

// A Log keeps a rank's bursts, but for those that are a loop's own cost. The zero value is empty.
type Log struct {
	Bursts []Burst
	turns  map[[2]int32]int32
}

// Add takes each of the rank's bursts, in order.
func (l *Log) Add(b Burst) {
	if l.turns == nil {
		l.turns = map[[2]int32]int32{}
	}
	b.Turn = l.turns[b.Between]
	if l.turns[b.Between]++; b.Net >= ShortestBurst {
		l.Bursts = append(l.Bursts, b)
	}
}

func byClock(a, b Burst) int { return cmp.Compare(a.Clock, b.Clock) }
