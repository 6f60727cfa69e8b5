package tasks

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Value is a Python object. python/oriel/_values.py has the other side of this file.
type Value struct {
	// Pickle refers to Arrays and to Inner by their numbers. If it is empty, it is the last array.
	// A value that Go makes or reads has JSON in its place.
	Pickle []byte
	Arrays [][]byte
	// Inner has the values of the promises that stood in the object.
	Inner []Value
}

// Promise is the promise of a Python object.
type Promise = promise.Promise[Value]

func valuesOf(promises []Promise) []Value {
	values := make([]Value, len(promises))
	for i, p := range promises {
		values[i] = p.Value()
	}
	return values
}

// In a frame's body, a value is three uint32 that give the lengths of its fields, and then those. Each array is a span.

// span is an array: a place in shared memory, or with the descriptor inFrame, the frame's next buffer.
type span struct {
	buffer.Place
	size int64
}

const (
	inFrame = -1
	// leastShared is the size from which mapping an array is quicker than sending it.
	leastShared = 64 << 10
	// longestPickle keeps a frame's body small.
	longestPickle = 64 << 10
)

func (s span) appendTo(body []byte) []byte {
	for _, word := range [...]int64{int64(s.Descriptor), s.Segment, s.SegmentSize, s.Offset, s.size} {
		body = binary.LittleEndian.AppendUint64(body, uint64(word))
	}
	return body
}

// loans is the memory that a Python process may map, and so may name in its answer.
type loans []loan

type loan struct {
	buffer.Place
	bytes []byte
}

// lend returns the span of some bytes, and reports whether Python can map them.
func (l *loans) lend(bytes []byte) (span, bool) {
	if l != nil && len(bytes) >= leastShared {
		if at, found := buffer.Locate(bytes); found {
			*l = append(*l, loan{at, bytes})
			return span{at, int64(len(bytes))}, true
		}
	}
	return span{buffer.Place{Descriptor: inFrame}, int64(len(bytes))}, false
}

func (l loans) find(s span) ([]byte, bool) {
	for _, lent := range slices.Backward(l) {
		from := s.Offset - lent.Offset
		if lent.Descriptor == s.Descriptor && lent.Segment == s.Segment && from >= 0 && s.size >= 0 && s.size <= int64(len(lent.bytes))-from {
			return lent.bytes[from:][:s.size], true
		}
	}
	return nil, false
}

// writer makes the body and the buffers of a frame.
type writer struct {
	body    []byte
	buffers [][]byte
	loans   *loans // nil if all arrays are to be sent
}

func (w *writer) uint32(n int) { w.body = binary.LittleEndian.AppendUint32(w.body, uint32(n)) }

func (w *writer) bytes(bytes []byte) {
	w.uint32(len(bytes))
	w.body = append(w.body, bytes...)
}

func (w *writer) value(v Value) {
	if len(v.Pickle) > longestPickle {
		v.Pickle, v.Arrays = nil, append(slices.Clip(v.Arrays), v.Pickle)
	}
	w.uint32(len(v.Pickle))
	w.uint32(len(v.Arrays))
	w.uint32(len(v.Inner))
	w.body = append(w.body, v.Pickle...)
	for _, array := range v.Arrays {
		s, shared := w.loans.lend(array)
		if w.body = s.appendTo(w.body); !shared {
			w.buffers = append(w.buffers, array)
		}
	}
	for _, inner := range v.Inner {
		w.value(inner)
	}
}

var errMalformed = errors.New("a malformed message came from Python; use the package that came with this oriel")

// reader takes a frame apart. What it returns lies in the frame. After an error it returns zeros.
type reader struct {
	body    []byte
	buffers [][]byte
	loans   loans
	err     error
}

func (r *reader) take(n int) (bytes []byte) {
	if n > len(r.body) {
		r.body, r.err = nil, errMalformed
		return make([]byte, 8)
	}
	bytes, r.body = r.body[:n:n], r.body[n:]
	return bytes
}

func (r *reader) uint32() int   { return int(binary.LittleEndian.Uint32(r.take(4))) }
func (r *reader) int64() int64  { return int64(binary.LittleEndian.Uint64(r.take(8))) }
func (r *reader) bytes() []byte { return r.take(r.uint32()) }

// handles reads a count, and that many.
func (r *reader) handles() (handles []Handle) {
	for count := r.uint32(); len(handles) < count && r.err == nil; {
		handles = append(handles, Handle(r.int64()))
	}
	return handles
}

// value reads one that has no inner values, which Python never sends.
func (r *reader) value() (v Value) {
	pickle, arrays, _ := r.uint32(), r.uint32(), r.uint32()
	for v.Pickle = r.take(pickle); len(v.Arrays) < arrays && r.err == nil; {
		v.Arrays = append(v.Arrays, r.array())
	}
	return v
}

func (r *reader) array() (array []byte) {
	s := span{buffer.Place{Descriptor: int(r.int64()), Location: buffer.Location{Segment: r.int64(), SegmentSize: r.int64(), Offset: r.int64()}}, r.int64()}
	if s.Descriptor == inFrame && len(r.buffers) > 0 {
		array, r.buffers = r.buffers[0], r.buffers[1:]
		return array
	}
	array, found := r.loans.find(s)
	if !found {
		r.err = errMalformed
	}
	return array
}
