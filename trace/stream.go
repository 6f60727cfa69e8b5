package trace

import (
	"iter"
	"sort"
)

// A Stream is calls of one rank that follow one another. Threads and nested calls have streams of their own.
type Stream struct {
	Rank int
	Lane int // 0 for the rank's main thread
	Host string

	data      []byte // whole, checked records
	functions []int32
	sites     []int32
	comms     []int32
	marks     []Position // before every markEvery-th call
	clock     clock
	tally     tally
	calls     int
	first     int64 // on the stream's clock, as are last, open and alive
	last      int64
	open      *Call
	alive     int64 // the latest time at which the rank is known to have been running, or 0
	traceEnd  int64
}

const markEvery = 256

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
	from, to, ok = s.first, s.last, len(s.marks) > 0
	if s.open != nil {
		if to = s.open.Start; !ok {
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

// Count is the number of ops of a kind.
func (s *Stream) Count(kind OpKind) int64 { return s.tally.count[kind] }

// Unfinished returns the call that the stream was in when it was read or killed, as lasting to the trace's end.
func (s *Stream) Unfinished() (Call, bool) {
	if s.open == nil {
		return Call{}, false
	}
	return Call{s.clock.at(s.open.Start), s.traceEnd, s.open.Function, None, s.open.Site}, true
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
	stream  *Stream
	at      Position
	ops     []byte
	ownComm uint64
}

// Resume returns a cursor whose Next gives the call after p.
func (s *Stream) Resume(p Position) Cursor { return Cursor{stream: s, at: p} }

// At returns a cursor whose Next gives the first call that ends at or after time.
func (s *Stream) At(time int64) Cursor {
	c := Cursor{stream: s}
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
	f := fields{s.data, c.at.offset}
	for f.at < len(f.data) {
		head := f.next()
		if head == definitionHead {
			f.block()
			continue
		}
		start := c.at.last + int64(f.next())
		end := start + int64(f.next())
		c.ownComm = f.next()
		c.ops = f.block()
		c.Call = Call{s.clock.at(start), s.clock.at(end), s.functions[head-1], s.comms[c.ownComm], s.sites[head-1]}
		c.at = Position{f.at, end}
		return true
	}
	return false
}

// appendOps appends what the current call did to ops.
func (c *Cursor) appendOps(ops []Op) []Op {
	for f := (fields{data: c.ops}); f.at < len(f.data); {
		ops = append(ops, Op{})
		op := &ops[len(ops)-1]
		_, comm := f.op(op, c.stream.Rank, c.ownComm)
		op.Comm = c.stream.comms[comm]
	}
	return ops
}

// Calls yields every call that ends at or after from, the unfinished one too, with its ops, which last until the next.
func (s *Stream) Calls(from int64) iter.Seq2[Call, []Op] {
	return func(yield func(Call, []Op) bool) {
		var ops []Op
		for c := s.At(from); c.Next(); {
			if ops = c.appendOps(ops[:0]); !yield(c.Call, ops) {
				return
			}
		}
		if call, ok := s.Unfinished(); ok {
			yield(call, nil)
		}
	}
}
