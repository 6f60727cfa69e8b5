package trace

import "github.com/oriel-hpc/oriel/internal/parallel"

// A Traffic matrix holds what ranks sent to each other, point to point and one-sided. A cell stands for Group
// senders by Group receivers, and the cell of sender group i and receiver group j is at i*Side+j.
type Traffic struct {
	First    int      `json:"first"`
	End      int      `json:"end"` // one past the last rank
	Group    int      `json:"group"`
	Side     int      `json:"side"`
	Bytes    []uint64 `json:"bytes"`
	Messages []uint64 `json:"messages"`
}

// A Window is the ranks [FirstRank, EndRank) during the times [From, To].
type Window struct {
	FirstRank, EndRank int
	From, To           int64
}

// Traffic sums the transfers within w, made by calls that keep accepts, in at most side by side cells.
// It may call keep from several goroutines.
func (t *Trace) Traffic(w Window, side int, keep func(Call) bool) Traffic {
	return t.trafficAt(Send, w, side, keep)
}

// TrafficReceived is Traffic in which a message counts if keep accepts the call that completed its receive.
func (t *Trace) TrafficReceived(w Window, side int, keep func(Call) bool) Traffic {
	return t.trafficAt(Receive, w, side, keep)
}

// trafficAt counts each message at one of its ends, Send or Receive.
func (t *Trace) trafficAt(end OpKind, w Window, side int, keep func(Call) bool) Traffic {
	ranks := max(w.EndRank-w.FirstRank, 1)
	m := Traffic{First: w.FirstRank, End: w.FirstRank + ranks, Group: (ranks + side - 1) / side}
	m.Side = (ranks + m.Group - 1) / m.Group
	m.Bytes, m.Messages = make([]uint64, m.Side*m.Side), make([]uint64, m.Side*m.Side)
	// A get or a receive moves bytes towards the caller, so each group gathers both directions before they are added up.
	type flow struct{ bytes, messages uint64 }
	out, in := make([]flow, len(m.Bytes)), make([]flow, len(m.Bytes))
	parallel.Each(m.Side, func(group int) {
		first := w.FirstRank + group*m.Group
		lo, hi := t.StreamRange(first, min(first+m.Group, w.EndRank))
		for _, s := range t.Streams[lo:hi] {
			s.eachTransfer(end, w, keep, func(op Op) {
				flows := out
				if op.Kind == Get || op.Kind == Receive {
					flows = in
				}
				f := &flows[group*m.Side+(int(op.Peer)-w.FirstRank)/m.Group]
				f.bytes, f.messages = f.bytes+op.Bytes, f.messages+1
			})
		}
	})
	for i := range m.Bytes {
		back := in[i%m.Side*m.Side+i/m.Side]
		m.Bytes[i], m.Messages[i] = out[i].bytes+back.bytes, out[i].messages+back.messages
	}
	return m
}

// Totals returns the bytes that each group of ranks sent and received.
func (m Traffic) Totals() (sent, received []uint64) {
	sent, received = make([]uint64, m.Side), make([]uint64, m.Side)
	for i, bytes := range m.Bytes {
		sent[i/m.Side] += bytes
		received[i%m.Side] += bytes
	}
	return sent, received
}

func (s *Stream) eachTransfer(end OpKind, w Window, keep func(Call) bool, visit func(Op)) {
	for call, ops := range s.Calls(w.From) {
		if call.Start > w.To {
			return
		}
		for _, op := range ops {
			if (op.Kind == end || op.Kind == Put || op.Kind == Get) && int(op.Peer) >= w.FirstRank && int(op.Peer) < w.EndRank && keep(call) {
				visit(op)
			}
		}
	}
}
