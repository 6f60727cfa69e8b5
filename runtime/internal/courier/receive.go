package courier

import (
	"runtime"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/transport"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// receipt is a value whose arrays are being copied into this rank's pool.
type receipt struct {
	from      int
	message   wire.Message
	arrays    []wire.Array // pinned
	transfers []transport.Transfer
	loan      wire.ID // to return, if not 0
	began     time.Time
	err       error
	sinks     runtime.Pinner
}

// Receive takes a Deliver message with tickets, and delivers it once its arrays are here.
// If the sender turns out to be lost it delivers nothing; recovery makes the value again.
func (c *Courier) Receive(from int, m *wire.Message) {
	if slices.Contains(c.lost, from) {
		return
	}
	r := &receipt{from: from, message: *m}
	r.message.Values = slices.Clone(m.Values)
	if c.Arrived != nil {
		r.began = time.Now()
	}
	tickets := m.Values[0].Arrays
	var arena *buffer.Arena
	if way := tickets[0].Ticket.Way; way == wire.InPlace || way == wire.Copied {
		if arena = c.Transport.Arena(from, int(tickets[0].Ticket.Arena)); arena == nil {
			return
		}
	}
	for i := range tickets {
		c.Received[tickets[i].Ticket.Way] += tickets[i].Size
	}
	if tickets[0].Ticket.Way == wire.InPlace {
		c.borrow(r, arena, tickets)
		return
	}
	for i := range tickets {
		c.startCopy(r, arena, &tickets[i])
	}
	if !c.advance(r) {
		c.receipts = append(c.receipts, r)
	}
}

func (c *Courier) borrow(r *receipt, arena *buffer.Arena, tickets []wire.Array) {
	left, from, loan := len(tickets), r.from, tickets[0].Ticket.Loan
	c.borrowed++
	giveBack := func() {
		if left--; left == 0 {
			c.borrowed--
			c.Post(&wire.Message{Kind: wire.Return, To: int32(from), ID: loan})
		}
	}
	for _, array := range tickets {
		data, err := arena.View(array.Ticket.Location, array.Size)
		if err != nil {
			r.err = err
		}
		r.arrays = append(r.arrays, wire.Array{Block: c.Pool.Borrow(data, giveBack), Size: array.Size})
	}
	c.deliver(r)
}

func (c *Courier) startCopy(r *receipt, arena *buffer.Arena, array *wire.Array) {
	ticket := array.Ticket
	if ticket.Way != wire.TwoSided {
		r.loan = ticket.Loan
	}
	if ticket.Departure == wire.FromDevice && c.receiveOnDevice(r, array.Size) {
		return
	}
	size := array.Size
	if ticket.Departure == wire.FromStages {
		size++
	}
	var data []byte
	block, err := c.Pool.Alloc(size)
	switch {
	case err == nil:
		data = block.Bytes()
		r.arrays = append(r.arrays, wire.Array{Block: block, Size: array.Size})
	case ticket.Way == wire.TwoSided: // the bytes are on their way, and must go somewhere
		r.err, data = err, make([]byte, size)
		r.sinks.Pin(&data[0])
	default:
		r.err = err
		return
	}
	switch {
	case ticket.Departure == wire.FromStages:
		c.receiveStages(r, data)
	case ticket.Way == wire.OneSided:
		r.transfers = append(r.transfers, c.Transport.Network().Get(data, r.from, ticket.Offset))
	case ticket.Way == wire.TwoSided:
		r.transfers = append(r.transfers, c.Transport.Network().ReceiveArray(data, r.from))
	default:
		source, err := arena.View(ticket.Location, array.Size)
		if err != nil {
			r.err = err
		}
		copy(data, source)
	}
}

// advance delivers a receipt whose transfers have ended, and reports whether it did.
func (c *Courier) advance(r *receipt) bool {
	if r.transfers = slices.DeleteFunc(r.transfers, ended); len(r.transfers) > 0 {
		return false
	}
	r.sinks.Unpin()
	if r.loan != 0 {
		c.Post(&wire.Message{Kind: wire.Return, To: int32(r.from), ID: r.loan})
	}
	for _, array := range r.arrays {
		array.Block.Retain()
		array.Block.Unpin()
	}
	c.deliver(r)
	return true
}

func (c *Courier) deliver(r *receipt) {
	value := &r.message.Values[0]
	if c.Arrived != nil {
		c.Arrived(r.from, value.Size(), r.began)
	}
	value.Arrays = r.arrays
	if r.err != nil {
		Release(r.arrays)
		*value = c.failed(r.err)
	}
	c.Deliver(&r.message)
}
