package waits

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Blocks divide the ranks into the units of work. They depend on nothing but the number of ranks, so neither do the results.
type Blocks struct{ Ranks, Size int }

// BlocksOf divides a number of ranks.
func BlocksOf(ranks int) Blocks {
	const mostBlocks = 256
	return Blocks{ranks, max((ranks+mostBlocks-1)/mostBlocks, 1)}
}

// Len is the number of blocks.
func (b Blocks) Len() int { return (b.Ranks + b.Size - 1) / b.Size }

// First is the first rank of a block, or the end of all for the block after the last.
func (b Blocks) First(block int) int { return min(block*b.Size, b.Ranks) }

// A notice tells a rank when the other end of one of its messages arrived.
type notice struct {
	Arrival
	resumed Arrival // of a receiver that worked after it had posted the receive; otherwise never
	channel
}

// A channel is the messages between two ranks that MPI keeps in order.
type channel struct {
	peer, comm int32
	tag        uint32
	kind       int32 // the Kind of the wait that they can give at this end; this size keeps the hash quick
}

// eachNotice gives the notices of a lap's messages, in order for each channel, as records.
func (t *Timeline) eachNotice(post func(*record)) {
	// Sends come apart from receives, so that each notice is much like the one before.
	for _, kinds := range [...][2]Kind{{LateReceiver, LateSender}, {LateSender, LateReceiver}} {
		for i := range t.exchanges {
			e := &t.exchanges[i]
			if e.kind != kinds[0] {
				continue
			}
			resumed := &t.steps[e.began]
			if e.kind == LateSender {
				resumed = &t.steps[e.resumed]
			}
			post(t.record.set(e, &t.steps[e.began], resumed, t.rank, kinds[1]))
		}
	}
}

// A Letter holds all the notices from one block of ranks to another.
type Letter struct {
	From, To int
	Bytes    []byte
}

// A record is a notice and its addressee as numbers. In a letter it is a mask of the numbers that differ from the last
// record's, and their differences. That takes about 10 bytes, and a trace may have a hundred million.
type record [recordFields]int64

// The fields of a record. Those that change most often come first, which keeps the mask short.
const (
	fieldArrival = 0
	fieldTo      = iota + arrivalFields - 1
	fieldFrom
	fieldKind
	fieldTag
	fieldComm
	fieldResumed  // zeros, unless it differs from the arrival
	recordFields  = fieldResumed + arrivalFields
	arrivalFields = 6
)

func (r *record) set(e *exchange, began, resumed *step, rank int32, kind Kind) *record {
	r[fieldTo], r[fieldFrom], r[fieldKind], r[fieldTag], r[fieldComm] = int64(e.peer), int64(rank), int64(kind), int64(e.tag), int64(e.comm)
	if setArrival(r[fieldArrival:], began); resumed != began {
		setArrival(r[fieldResumed:], resumed)
	} else {
		clear(r[fieldResumed:])
	}
	return r
}

func setArrival(f []int64, s *step) {
	f[0], f[1], f[2], f[3] = s.start, int64(s.leg.Work), int64(s.leg.Work)-int64(s.leg.Net), int64(s.leg.Ago)
	f[4], f[5] = int64(s.place.Function), int64(s.place.Site)
}

func (r *record) get(n *notice) {
	n.peer, n.kind, n.tag, n.comm = int32(r[fieldFrom]), int32(r[fieldKind]), uint32(r[fieldTag]), int32(r[fieldComm])
	getArrival(&n.Arrival, r[fieldArrival:], n.peer)
	if n.resumed.Time = never; r[fieldResumed] != 0 {
		getArrival(&n.resumed, r[fieldResumed:], n.peer)
	}
}

func getArrival(a *Arrival, f []int64, rank int32) {
	a.Time, a.Leg.Work, a.Leg.Net, a.Leg.Ago = f[0], float32(f[1]), float32(f[1]-f[2]), float32(f[3])
	a.Place.Function, a.Place.Site, a.Rank = int32(f[4]), int32(f[5]), rank
}

// append encodes next, which then takes r's place.
func (r *record) append(bytes []byte, next *record) []byte {
	var mask uint64
	for i := len(r) - 1; i >= 0; i-- {
		differs := uint64(r[i] ^ next[i])
		mask = mask<<1 | (differs|-differs)>>63
	}
	const longest = (recordFields + 1) * binary.MaxVarintLen64
	bytes = slices.Grow(bytes, longest)
	room := bytes[len(bytes) : len(bytes)+longest]
	n := binary.PutUvarint(room, mask)
	for ; mask != 0; mask &= mask - 1 {
		i := bits.TrailingZeros64(mask)
		n += binary.PutVarint(room[n:], next[i]-r[i])
		r[i] = next[i]
	}
	return bytes[:len(bytes)+n]
}

// advance makes r the next record of a letter, and returns the rest.
func (r *record) advance(bytes []byte) []byte {
	mask, n := binary.Uvarint(bytes)
	for bytes = bytes[n:]; mask != 0; mask &= mask - 1 {
		change, n := binary.Varint(bytes)
		r[bits.TrailingZeros64(mask)] += change
		bytes = bytes[n:]
	}
	return bytes
}

// An Outbox gathers the notices of some ranks.
type Outbox struct {
	blocks Blocks
	drafts []draft // by block
	spare  []byte  // the room of the last block's letter to itself, which is most often the longest
}

type draft struct {
	bytes []byte
	last  record
}

// NewOutbox returns an empty outbox.
func NewOutbox(blocks Blocks) *Outbox {
	return &Outbox{blocks: blocks, drafts: make([]draft, blocks.Len())}
}

// Add posts a notice to the other end of each of a lap's messages.
func (o *Outbox) Add(t *Timeline) { t.eachNotice(o.add) }

func (o *Outbox) add(r *record) {
	d := &o.drafts[uint32(r[fieldTo])/uint32(o.blocks.Size)]
	if d.bytes == nil && r[fieldTo]/int64(o.blocks.Size) == r[fieldFrom]/int64(o.blocks.Size) {
		d.bytes, o.spare = o.spare, nil
	}
	d.bytes = d.last.append(d.bytes, r)
}

// Take empties the outbox, which must hold the notices of one whole block.
func (o *Outbox) Take(from int) (letters []Letter) {
	for block := range o.drafts {
		if d := &o.drafts[block]; len(d.bytes) > 0 {
			letters = append(letters, Letter{from, block, slices.Clone(d.bytes)})
			if block == from {
				o.spare = d.bytes[:0]
			}
			*d = draft{}
		}
	}
	return letters
}
