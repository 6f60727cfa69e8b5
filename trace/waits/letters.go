package waits

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/internal/slicex"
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
	resumed Arrival // of a receiver that worked after it had posted the receive; otherwise the same
	channel
}

// A channel is the messages between two ranks that MPI keeps in order.
type channel struct {
	peer, comm int32
	tag        uint32
	kind       int32 // the Kind of the wait that they can give at this end; this size keeps the hash quick
}

// eachNotice gives the notices of the timeline's messages, in order for each channel, with the ranks that they are for.
func (t *Timeline) eachNotice(post func(to int32, n *notice)) {
	// Sends come apart from receives, so that each notice is much like the one before.
	for _, kinds := range [...][2]Kind{{LateReceiver, LateSender}, {LateSender, LateReceiver}} {
		for i := range t.exchanges {
			e := &t.exchanges[i]
			if e.kind != kinds[0] {
				continue
			}
			n := &t.matching.notice
			n.Arrival, n.channel = t.arrival(e.began), channel{t.rank, e.comm, e.tag, int32(kinds[1])}
			if n.resumed = n.Arrival; e.kind == LateSender {
				n.resumed = t.arrival(e.resumed)
			}
			post(e.peer, n)
		}
	}
}

// A Letter holds notices for one block of ranks.
type Letter struct {
	Block int
	Bytes []byte
}

// A record is a notice and its addressee as numbers. In a letter it is a mask of the numbers that differ from the last
// record's, and their differences. That takes about 10 bytes, and a trace may have a hundred million.
type record [17]int64

func (r *record) set(to int32, n *notice) {
	a, b := &n.Arrival, &n.resumed
	*r = record{
		a.Time, int64(a.Leg.Work), int64(a.Leg.Work) - int64(a.Leg.Net), int64(a.Leg.Ago), int64(a.Place.Function), int64(a.Place.Site),
		int64(to), int64(n.peer), int64(n.comm), int64(n.tag), int64(n.kind),
	}
	if b.Time != a.Time {
		*(*[6]int64)(r[11:]) = [6]int64{
			b.Time - a.Time, int64(b.Leg.Work), int64(b.Leg.Work) - int64(b.Leg.Net), int64(b.Leg.Ago), int64(b.Place.Function), int64(b.Place.Site),
		}
	}
}

func (r *record) to() int { return int(r[6]) }

func (r *record) get(n *notice) {
	arrival := func(time int64, r []int64, rank int32) Arrival {
		return Arrival{time, Leg{float32(r[1]), float32(r[1] - r[2]), float32(r[3])}, Place{int32(r[4]), int32(r[5])}, rank}
	}
	n.channel = channel{int32(r[7]), int32(r[8]), uint32(r[9]), int32(r[10])}
	n.Arrival = arrival(r[0], r[:6], n.peer)
	if n.resumed = n.Arrival; r[11] != 0 {
		n.resumed = arrival(r[0]+r[11], r[11:17], n.peer)
	}
}

// append encodes next, which then takes r's place.
func (r *record) append(bytes []byte, next *record) []byte {
	var mask uint64
	for i := range r {
		if r[i] != next[i] {
			mask |= 1 << i
		}
	}
	for bytes = binary.AppendUvarint(bytes, mask); mask != 0; mask &= mask - 1 {
		i := bits.TrailingZeros64(mask)
		bytes, r[i] = binary.AppendVarint(bytes, next[i]-r[i]), next[i]
	}
	return bytes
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
	next   record
}

type draft struct {
	bytes []byte
	last  record
}

// NewOutbox returns an empty outbox.
func NewOutbox(blocks Blocks) *Outbox {
	return &Outbox{blocks: blocks, drafts: make([]draft, blocks.Len())}
}

// Add posts a notice to the other end of each of the timeline's messages.
func (o *Outbox) Add(t *Timeline) {
	t.eachNotice(func(to int32, n *notice) {
		d := &o.drafts[uint32(to)/uint32(o.blocks.Size)]
		o.next.set(to, n)
		d.bytes = d.last.append(d.bytes, &o.next)
	})
}

// Take empties the outbox.
func (o *Outbox) Take() (letters []Letter) {
	for block := range o.drafts {
		if d := &o.drafts[block]; len(d.bytes) > 0 {
			letters = append(letters, Letter{block, slices.Clone(d.bytes)})
			*d = draft{}
		}
	}
	return letters
}

// An Inbox holds the notices for a block of ranks. The zero value is empty.
type Inbox struct {
	first   int
	notices []notice
	// Each rank's notices are a list, from the last to the first. Places count from 1.
	last, previous []int32
}

// Open replaces the contents by those of all letters to the ranks [first, end).
func (in *Inbox) Open(letters []Letter, first, end int) {
	in.first, in.notices, in.previous, in.last = first, in.notices[:0], in.previous[:0], slicex.Cleared(in.last, end-first)
	for _, letter := range letters {
		var r record
		for bytes := letter.Bytes; len(bytes) > 0; {
			bytes = r.advance(bytes)
			r.get(in.add(r.to()))
		}
	}
}

// add makes room for a rank's next notice.
func (in *Inbox) add(rank int) *notice {
	last := &in.last[rank-in.first]
	in.notices, in.previous = append(in.notices, notice{}), append(in.previous, *last)
	*last = int32(len(in.notices))
	return &in.notices[*last-1]
}
