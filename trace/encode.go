package trace

import (
	"encoding/binary"
	"slices"
)

// The parts of the encoding that trace/record/c/writer.c repeats.
const (
	definitionHead = 0 // a record that starts so is no call
	defineFunction = 0
	defineComm     = 1
	defineSite     = 2 // a function, called from a site that is named
	defineGap      = 3 // its body is the bytes of other streams, up to where this one goes on
	defineModule   = 4
	defineAddress  = 5 // a function, called from an address in a module

	gapHeadSize = 10

	opKindMask    = 0x0f
	opHasComm     = 0x10
	opHasTag      = 0x20
	opHasRequest  = 0x40
	opHasReceived = 0x80
)

// An encoder turns one stream's calls into records. It defines each function and communicator where it
// is first used, so that any prefix of the records can be read alone.
type encoder struct {
	data             []byte
	rank             int32
	started          bool
	base, last       int64
	functions, comms numbering
	ops              []byte
}

func newEncoder(rank int) *encoder { return &encoder{rank: int32(rank)} }

// A numbering gives a stream's own numbers, from 1. Most streams need so few that a search beats a map.
type numbering struct {
	few  []index
	more map[index]uint64
}

func (n *numbering) of(key index) (number uint64, isNew bool) {
	const mostSearched = 16
	if i := slices.Index(n.few, key); i >= 0 {
		return uint64(i + 1), false
	}
	if len(n.few) < mostSearched {
		n.few = append(n.few, key)
		return uint64(len(n.few)), true
	}
	if number = n.more[key]; number > 0 {
		return number, false
	}
	if n.more == nil {
		n.more = map[index]uint64{}
	}
	number = uint64(mostSearched + len(n.more) + 1)
	n.more[key] = number
	return number, true
}

// accepts tells whether the call can follow those so far: the calls of a stream never overlap.
func (e *encoder) accepts(c Call) bool { return !e.started || c.Start >= e.last }

func (e *encoder) add(names *Names, c Call, ops []Op) {
	if !e.started {
		e.started, e.base, e.last = true, c.Start, c.Start
	}
	function, comm := e.function(names, c.Function, c.Site), e.comm(names, c.Comm)
	e.ops = e.ops[:0]
	for _, op := range ops {
		e.addOp(names, op, c.Comm)
	}
	end := max(c.Start, c.End)
	for _, field := range [...]uint64{function, uint64(c.Start - e.last), uint64(end - c.Start), comm, uint64(len(e.ops))} {
		e.data = binary.AppendUvarint(e.data, field)
	}
	e.data, e.last = append(e.data, e.ops...), end
}

func (e *encoder) addOp(names *Names, op Op, callComm int32) {
	head, peer := len(e.ops), uint64(0)
	if op.Peer != None {
		peer = zigzag(int64(op.Peer-e.rank)) + 1
	}
	e.ops = binary.AppendUvarint(binary.AppendUvarint(append(e.ops, byte(op.Kind)), peer), op.Bytes)
	optional := func(flag byte, value uint64) {
		e.ops[head] |= flag
		e.ops = binary.AppendUvarint(e.ops, value)
	}
	if op.Comm != callComm {
		optional(opHasComm, e.comm(names, op.Comm))
	}
	if op.Tag != 0 {
		optional(opHasTag, uint64(op.Tag))
	}
	if op.Request != 0 {
		optional(opHasRequest, op.Request)
	}
	if op.Received != 0 {
		optional(opHasReceived, op.Received)
	}
}

func (e *encoder) function(names *Names, id, site int32) uint64 {
	number, isNew := e.functions.of(index{id, site})
	if isNew {
		body := []byte{defineFunction}
		if site != NoSite {
			body = encodeSite(names.Sites[site])
		}
		e.data = appendBlock(append(e.data, definitionHead), append(body, names.Functions[id]...))
	}
	return number
}

func (e *encoder) comm(names *Names, id int32) uint64 {
	if id == None {
		return 0
	}
	number, isNew := e.comms.of(index{id: id})
	if isNew {
		e.data = appendBlock(append(e.data, definitionHead), encodeComm(names.Comms[id]))
	}
	return number
}

func appendBlock[T string | []byte](to []byte, block T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(block))), block...)
}

func encodeSite(s Site) []byte {
	body := binary.AppendUvarint(appendBlock(appendBlock(append(make([]byte, 0, 128), defineSite), s.Function), s.File), uint64(s.Line))
	return binary.AppendUvarint(appendBlock(body, s.Module), s.Offset)
}

// encodeGap returns the head of a gap record of that size in all. Its length is padded, so that the head's size is fixed.
func encodeGap(size uint64) []byte {
	head := [gapHeadSize]byte{0: definitionHead, gapHeadSize - 1: defineGap}
	for i, length := 1, size-(gapHeadSize-1); i < gapHeadSize-1; i, length = i+1, length>>7 {
		head[i] = byte(length) | 0x80
	}
	head[gapHeadSize-2] &= 0x7f
	return head[:]
}

func encodeComm(c Comm) []byte {
	body := binary.AppendUvarint(binary.AppendUvarint([]byte{defineComm}, c.Ordinal), uint64(len(c.Members)))
	for _, run := range c.Members {
		for _, field := range [...]int{run.First, run.Stride, run.Count} {
			body = binary.AppendVarint(body, int64(field))
		}
	}
	return append(body, c.Name...)
}

// decodeComm reads what follows defineComm.
func decodeComm(body []byte, ranks int) (c Comm, ok bool) {
	r := fields{data: body}
	c.Ordinal = r.next()
	for runs := r.next(); runs > 0 && !r.bad(); runs-- {
		c.Members = append(c.Members, RankRun{int(unzigzag(r.next())), int(unzigzag(r.next())), int(unzigzag(r.next()))})
	}
	if r.bad() || !c.Members.Within(ranks) {
		return c, false
	}
	c.Name = string(body[r.at:])
	return c, true
}

func zigzag(v int64) uint64   { return uint64(v<<1) ^ uint64(v>>63) }
func unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

// fields reads varints. Reading past the end gives zeros and makes bad true, so a record needs one check.
type fields struct {
	data []byte
	at   int
}

func (f *fields) bad() bool { return f.at > len(f.data) }

func (f *fields) next() (value uint64) {
	value, f.at = varintAt(f.data, f.at)
	return value
}

// varintAt also returns where the next field is, which is past len(data) if this one is not whole. The loops over
// calls use it directly, so that their place stays in a register.
func varintAt(data []byte, at int) (value uint64, next int) {
	for shift := uint(0); uint(at) < uint(len(data)); shift += 7 {
		b := data[at]
		at++
		if value |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			return value, at
		}
	}
	return 0, len(data) + 1
}

// block reads a length and that many bytes.
func (f *fields) block() []byte {
	n := f.next()
	if f.bad() || n > uint64(len(f.data)-f.at) {
		f.at = len(f.data) + 1
		return nil
	}
	f.at += int(n)
	return f.data[f.at-int(n) : f.at]
}

// decode reads the op at a place in data, but for its Comm, which it returns as the stream's own number.
func (op *Op) decode(data []byte, at, rank int, callComm uint64) (peer int64, comm uint64, next int) {
	head := data[at]
	distance, at := varintAt(data, at+1)
	if peer, comm = None, callComm; distance != 0 {
		peer = int64(rank) + unzigzag(distance-1)
	}
	var bytes, tag, request, received uint64
	if bytes, at = varintAt(data, at); head&opHasComm != 0 {
		comm, at = varintAt(data, at)
	}
	if head&opHasTag != 0 {
		tag, at = varintAt(data, at)
	}
	if head&opHasRequest != 0 {
		request, at = varintAt(data, at)
	}
	if head&opHasReceived != 0 {
		received, at = varintAt(data, at)
	}
	op.Kind, op.Peer, op.Tag, op.Bytes, op.Request, op.Received = OpKind(head&opKindMask), int32(peer), uint32(tag), bytes, request, received
	return peer, comm, at
}
