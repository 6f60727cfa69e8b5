package trace

import (
	"iter"
	"sort"
)

// A Stream is calls of one rank that follow one another. Threads and nested calls have streams of their own.
// A trace may have millions, so a stream is small, and what a cursor needs of it comes first.
type Stream struct {
	data             []byte // whole, checked records
	functions, comms *table
	clock            clock

	Rank int
	Lane int // 0 for the rank's main thread
	Host string

	image    *image // which holds data, if that is from a file
	modules  *table
	marks    []Position // before every markEvery-th call but the first
	calls    int
	traceEnd int64
	open     *openCall
	nextLane *Stream
	base     int64 // as the file gives it

	// On the stream's own clock.
	first, last            int64
	initEnd, finalizeStart int64 // if it has those
	alive                  int64 // the latest time at which the rank is known to have been running, or 0

	kinds                uint16 // a bit for each kind of op that it has
	hasInit, hasFinalize bool
	state                streamState
}

const markEvery = 256

// An openCall is one that has not returned.
type openCall struct {
	start    int64
	function uint32 // its place among the stream's definitions
}

func newStream(rank, lane int, host string) Stream {
	return Stream{Rank: rank, Lane: lane, Host: host, functions: emptyTable, comms: emptyTable, modules: emptyTable}
}

// clock maps a stream's own time to the trace's.
type clock struct {
	offset int64
	drift  float64
}

func (c clock) at(local int64) int64 {
	if c.drift == 0 {
		return local + c.offset
	}
	return local + c.offset + int64(float64(local)*c.drift)
}

func (s *Stream) span() (from, to int64, ok bool) {
	from, to, ok = s.first, s.last, s.calls > 0
	if s.open != nil {
		if to = s.open.start; !ok {
			from, ok = to, true
		}
	}
	return s.clock.at(from), s.clock.at(max(to, s.alive)), ok
}

// Len is the number of finished calls.
func (s *Stream) Len() int { return s.calls }

// End is when the stream's last call ends, be it the unfinished one.
func (s *Stream) End() int64 {
	if s.open != nil {
		return s.traceEnd
	}
	return s.clock.at(s.last)
}

// Has tells at once whether the stream has ops of a kind.
func (s *Stream) Has(kind OpKind) bool { return s.kinds&(1<<kind) != 0 }

// Count is the number of ops of a kind. It walks the stream, if there are any.
func (s *Stream) Count(kind OpKind) (count int64) {
	var ops []Op
	for c := s.Resume(Position{}); s.Has(kind) && c.Next(); {
		ops = c.AppendOps(ops[:0])
		for _, op := range ops {
			if op.Kind == kind {
				count++
			}
		}
	}
	return count
}

// Unfinished returns the call that the stream was in when it was read or killed, as lasting to the trace's end.
func (s *Stream) Unfinished() (Call, bool) {
	if s.open == nil {
		return Call{}, false
	}
	function := s.functions.indices[s.open.function+1]
	return Call{s.clock.at(s.open.start), s.traceEnd, function.id, None, function.site}, true
}

// IsUnfinished tells whether c is the call that Unfinished returns.
func (s *Stream) IsUnfinished(c Call) bool {
	unfinished, ok := s.Unfinished()
	return ok && c == unfinished
}

// A Position is a place between two calls of a stream. The zero value is its beginning. A position stays
// valid in later snapshots of a growing recording.
type Position struct {
	offset int
	last   int64
}

// A Cursor walks over a stream's finished calls.
type Cursor struct {
	Call
	stream    *Stream
	at        Position
	opsLength uint32 // they end the record
	ownComm   uint32
}

// Resume returns a cursor whose Next gives the call after p.
func (s *Stream) Resume(p Position) Cursor { return Cursor{stream: s, at: p} }

// Touch reads the records after p into the processor's cache. In a loop over many streams the reads overlap, as
// those of Next cannot. The result means nothing, but must be used, or the compiler drops the reads.
func (s *Stream) Touch(p Position) byte {
	const ahead = 48 // bytes: a few calls
	if p.offset >= len(s.data) {
		return 0
	}
	return s.data[p.offset] + s.data[min(p.offset+ahead, len(s.data)-1)]
}

// At returns a cursor whose Next gives the first call that ends at or after time.
func (s *Stream) At(time int64) Cursor {
	c := Cursor{stream: s}
	if time <= s.clock.at(s.first) {
		return c
	}
	if i := sort.Search(len(s.marks), func(i int) bool { return s.clock.at(s.marks[i].last) >= time }); i > 0 {
		c.at = s.marks[i-1]
	}
	before := c.at
	for c.Next() && c.End < time {
		before = c.at
	}
	return s.Resume(before)
}

// Position is the place after the current call.
func (c *Cursor) Position() Position { return c.at }

// Next moves to the next call, and reports whether there is one.
func (c *Cursor) Next() bool {
	s := c.stream
	for data, next := s.data, c.at.offset; next < len(data); {
		head, at := varintAt(data, next)
		gap, at := varintAt(data, at)
		if head == definitionHead {
			next = at + int(gap) // which is then its length
			continue
		}
		duration, at := varintAt(data, at)
		comm, at := varintAt(data, at)
		opsLength, at := varintAt(data, at)
		start, function := c.at.last+int64(gap), s.functions.indices[head]
		end := start + int64(duration)
		c.Start, c.End, c.Function, c.Comm, c.Site = s.clock.at(start), s.clock.at(end), function.id, s.comms.indices[comm].id, function.site
		c.at, c.ownComm, c.opsLength = Position{at + int(opsLength), end}, uint32(comm), uint32(opsLength)
		return true
	}
	return false
}

// AppendOps appends what the current call did to ops.
func (c *Cursor) AppendOps(ops []Op) []Op {
	s := c.stream
	for at := c.at.offset - int(c.opsLength); at < c.at.offset; {
		ops = append(ops, Op{})
		op := &ops[len(ops)-1]
		_, comm, next := op.decode(s.data, at, s.Rank, uint64(c.ownComm))
		op.Comm, at = s.comms.indices[comm].id, next
	}
	return ops
}

// Calls yields every call that ends at or after from, the unfinished one too, with its ops, which last until the next.
func (s *Stream) Calls(from int64) iter.Seq2[Call, []Op] {
	return func(yield func(Call, []Op) bool) {
		var ops []Op
		for c := s.At(from); c.Next(); {
			if ops = c.AppendOps(ops[:0]); !yield(c.Call, ops) {
				return
			}
		}
		if call, ok := s.Unfinished(); ok {
			yield(call, nil)
		}
	}
}
