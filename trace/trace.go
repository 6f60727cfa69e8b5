// Package trace is the model of a parallel run's communication: who called what, when, and with whom.
//
// Calls stay in the compact encoding of a recording, about 13 bytes each, and are decoded by a Cursor as
// they are needed. Readers of other formats fill the same encoding through a Builder. docs/trace-format.md
// specifies it. Times are nanoseconds since the first event, and all ranks are ranks of MPI_COMM_WORLD.
package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
)

// None stands for a missing peer or communicator.
const None = -1

// MaxRanks is the most ranks that a trace may have.
const MaxRanks = 1 << 22

// A Call is one call of a function, or one task, on one rank.
type Call struct {
	Start, End int64
	Function   int32 // index into Names.Functions
	Comm       int32 // index into Names.Comms, or None
	Site       int32 // index into Names.Sites; NoSite if not known
}

// Duration is how long the call lasted. Copying a call that has just been decoded would stall the processor, so it takes a pointer.
func (c *Call) Duration() int64 { return c.End - c.Start }

// OpKind says what an Op did. The numbers are part of the recording format.
type OpKind uint8

// The kinds of Op. A non-blocking operation has a Request, which its start shares with its completion.
const (
	Send           OpKind = iota // a message leaves for Peer
	SendDone                     // a non-blocking send completes
	Post                         // a non-blocking receive starts
	Receive                      // a message from Peer has arrived
	Collective                   // Peer is the root, if there is one
	CollectiveDone               // a non-blocking collective completes
	Put                          // one-sided, to Peer
	Get                          // one-sided, from Peer
	FileRead
	FileWrite
	Cancelled // a request ends without a transfer
	Preempted // since its last call the rank waited Bytes nanoseconds for a core
	// Overrun is Preempted where the call came the moment that the rank had a core again. Work that watches the
	// clock ends so when its time runs out during the wait.
	Overrun
	Slept // Preempted where the rank did nothing else but sleep; Bytes may be 0
	opKinds
)

var opNames = [opKinds]string{
	"send", "send done", "post receive", "receive", "collective", "collective done",
	"put", "get", "file read", "file write", "cancelled", "preempted", "overrun", "slept",
}

func (k OpKind) String() string { return opNames[k] }

// IsAboutGap tells whether an op is about the time before its call, and not about the call. Such an op comes first.
func (k OpKind) IsAboutGap() bool { return k == Preempted || k == Overrun || k == Slept }

// MarshalText gives the kind's name.
func (k OpKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what MarshalText gives.
func (k *OpKind) UnmarshalText(text []byte) error {
	i := slices.Index(opNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("unknown operation %q", text)
	}
	*k = OpKind(i)
	return nil
}

// An Op is one thing that a call did. A call has any number: MPI_Waitall has one for each request.
type Op struct {
	Kind     OpKind `json:"op"`
	Peer     int32  `json:"peer"`
	Comm     int32  `json:"comm"`
	Tag      uint32 `json:"tag,omitempty"`
	Bytes    uint64 `json:"bytes,omitempty"`
	Received uint64 `json:"received,omitempty"` // of a collective, whose Bytes are those that this rank gave
	Request  uint64 `json:"request,omitempty"`  // 0 if blocking; a number may be used again after its completion
}

// Names holds what calls refer to by index.
type Names struct {
	Functions []string
	Comms     []Comm
	Sites     []Site // in a Trace never empty: the first is the zero Site
}

// A Trace is a run's calls. It is safe for concurrent use once its reader has returned it.
type Trace struct {
	Names
	Path      string // the folder, anchor or file, if it came from one
	Format    string // "oriel", "otf2" or "chrome"
	Synthetic bool   // generated, not measured
	Growing   bool   // some rank has not finished: it is still running, or it was killed
	Ranks     int
	Labels    []string  // a name for each rank where they are not MPI ranks, or nil
	Streams   []*Stream // sorted by rank
	Origin    int64     // when the first event was, on the recorded clock
	Duration  int64
	Problems  []string // what is missing from the trace
	Notes     []string // what the reader changed
	Run       uint64   // shared by the snapshots of one recording, and by no other in this process

	totals           totals
	firstStream      []int32 // of each rank from that of the first stream, and then their end
	bodyFrom, bodyTo int64
	endsMidway       bool
	longestOpen      int64 // of the calls that have not returned
	images           []*image
	ownsImages       bool        // which the snapshots of a Follower share
	firstFile        fs.FileInfo // of a recording, as it was read
}

// Close releases the files behind the trace. No cursor may be used afterwards.
func (t *Trace) Close() error {
	var errs []error
	for i := 0; t.ownsImages && i < len(t.images); i++ {
		errs = append(errs, t.images[i].close())
	}
	t.images, t.Streams = nil, nil
	return errors.Join(errs...)
}

// Evict takes a recording's calls out of this process's resident memory. They stay in the page cache, and cursors
// go on working.
func (t *Trace) Evict() {
	for _, m := range t.images {
		m.evict()
	}
}

// Problemf records that something is missing from the trace.
func (t *Trace) Problemf(format string, args ...any) {
	t.Problems = append(t.Problems, fmt.Sprintf(format, args...))
}

// StreamRange returns the indices [lo, hi) of the streams of ranks [first, end).
func (t *Trace) StreamRange(first, end int) (lo, hi int) {
	if len(t.Streams) == 0 {
		return 0, 0
	}
	lowest, most := t.Streams[0].Rank, len(t.firstStream)-1
	return int(t.firstStream[min(max(first-lowest, 0), most)]), int(t.firstStream[min(max(end-lowest, 0), most)])
}

func (t *Trace) indexRanks() {
	t.firstStream = make([]int32, 0, len(t.Streams)+1)
	for i, s := range t.Streams {
		for len(t.firstStream) <= s.Rank-t.Streams[0].Rank {
			t.firstStream = append(t.firstStream, int32(i))
		}
	}
	t.firstStream = append(t.firstStream, int32(len(t.Streams)))
}

// StreamsOf returns the streams of one rank; there are none if its file is missing.
func (t *Trace) StreamsOf(rank int) []*Stream {
	lo, hi := t.StreamRange(rank, rank+1)
	return t.Streams[lo:hi]
}

// complete makes a trace of its streams, once the scanners have been over them. Indices follow the order of the streams,
// and so do not depend on how the scanners shared them out.
func (t *Trace) complete(catalog *Catalog, sums *totals, scanners []*scanner) {
	catalog.Site(Site{})
	for _, s := range t.Streams {
		s.functions.number(catalog)
		s.comms.number(catalog)
	}
	sums.add(&catalog.Names, scanners)
	t.Names, t.totals = catalog.Names, *sums
	t.indexRanks()
	t.setOrigin()
	t.countUnfinished()
}

// setOrigin moves all clocks so that the first event is at 0, and finds the times that depend on all streams.
func (t *Trace) setOrigin() {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, s := range t.Streams {
		if from, to, ok := s.span(); ok {
			first, last = min(first, from), max(last, to)
		}
	}
	if first > last {
		return
	}
	t.Origin, t.Duration = t.Origin+first, last-first
	t.bodyFrom, t.bodyTo, t.longestOpen = t.Duration, 0, 0
	for _, s := range t.Streams {
		s.clock.offset -= first
		s.traceEnd = t.Duration
		if from, to := s.body(); s.calls > 0 {
			t.bodyFrom, t.bodyTo = min(t.bodyFrom, from), max(t.bodyTo, to)
		}
		if call, ok := s.Unfinished(); ok {
			t.longestOpen = max(t.longestOpen, call.Duration())
		}
	}
}

// countUnfinished adds to a copy of the totals, since a later snapshot counts those calls when they have returned.
func (t *Trace) countUnfinished() {
	t.totals.functions, t.totals.sites = slices.Clone(t.totals.functions), slices.Clone(t.totals.sites)
	for _, s := range t.Streams {
		if call, ok := s.Unfinished(); ok {
			t.totals.functions[call.Function].calls++
			t.totals.sites[call.Site].calls++
			t.endsMidway = true
		}
	}
}
