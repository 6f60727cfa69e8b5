// Package waits finds the wait states of a trace: when a rank sat in a call because another had not arrived.
//
// Each rank's calls become a [Timeline]. In a first pass, a [Sender] writes down when its ranks reached each message
// and collective. In a second, a [Resolver] matches those times with the other ends' calls, which gives the waits.
// The passes need only the ranks at hand, so blocks of ranks can be on any thread or executor. The waits that
// matter are then joined in a [Graph], which traces each back to its causes and holds the critical path.
//
// The definitions are Scalasca's: see Böhme and others, "Identifying the root causes of wait states in large-scale
// parallel applications", ICPP 2010. Times are those of the trace, in nanoseconds.
package waits

// A Kind says what a rank waited for.
type Kind uint8

// The kinds of wait.
const (
	LateSender   Kind = iota // a message that had not been sent
	LateReceiver             // the receive of a message whose send blocks
	Collective               // a member of a collective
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
