// Package waits finds the wait states of a trace: when a rank sat in a call because another had not arrived.
//
// There are two passes over each rank's [Timeline]. The first notes when the rank reached each message and collective,
// in an [Outbox] and in [Arrivals]. The second finds the other ends' times in an [Inbox], which gives the waits.
// Both need only the calls of the rank at hand, so blocks of ranks can be on any thread or executor. The waits are
// then joined in a [Graph], which traces each back to its causes and holds the critical path.
//
// The definitions follow Scalasca's: see Böhme and others, "Identifying the root causes of wait states in large-scale
// parallel applications", ICPP 2010. Times are those of the trace, in nanoseconds.
package waits

// A Kind says what a rank waited for.
type Kind uint8

// The kinds of wait.
const (
	LateSender   Kind = iota // a message that had not been sent
	LateReceiver             // the receive of a message whose send blocks
	Collective               // a member of a collective
	Kinds                    // their number
)

func (k Kind) String() string { return [...]string{"late_sender", "late_receiver", "collective"}[k] }

// A Place is a function and the site from which it was called, as indices into the trace's names.
type Place struct{ Function, Site int32 }

// A Wait is a stretch of time in which Rank waited for Cause to arrive.
type Wait struct {
	From, To    int64
	Extra       int64 // the part that is due to Cause having just worked markedly longer than Rank
	Rank, Cause int32
	In          Place // where Rank waited
	CauseIn     Place // where Cause arrived
	Kind        Kind
	meeting     int32 // its number from 1, if Rank waited in a meeting
}

// Length is how long the wait lasted.
func (w *Wait) Length() int64 { return w.To - w.From }

// An Arrival is a rank's entry into the call that others may be waiting for.
type Arrival struct {
	Time  int64 // or never
	Leg   Leg
	Place Place
	Rank  int32
}

const never = -1

// after orders arrivals, and breaks ties so that the result does not depend on the order of reading.
func (a *Arrival) after(b *Arrival) bool {
	return a.Time > b.Time || a.Time == b.Time && a.Rank < b.Rank
}

// A Leg is a rank's latest stretch of work between two synchronizations.
type Leg struct {
	Work, Net float32 // by the two measures of package work
	Ago       float32 // how long before the call it ended
}

// beyond is how much longer l is than other by both measures, or 0 if it is not markedly so.
func (l Leg) beyond(other Leg) int64 {
	const leastRatio = 1.25
	if l.Work < leastRatio*other.Work || l.Net < leastRatio*other.Net {
		return 0
	}
	return int64(min(l.Work-other.Work, l.Net-other.Net))
}

// A Message is a send and the receive that matches it.
type Message struct {
	From, To int
	Sent     int64 // the start of the call that sent it
	Received int64 // the end of the call that completed the receive
	Bytes    uint64
	Tag      uint32
}

// A Segment is a stretch of the critical path that lies on one rank.
type Segment struct {
	Rank     int
	From, To int64
}
