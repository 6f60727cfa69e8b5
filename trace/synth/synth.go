// Package synth generates traces of each pattern at any size. They are marked as synthetic wherever they are shown.
package synth

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/trace"
)

// Patterns lists what Write can generate.
var Patterns = []string{"balanced", "slanted", "serial", "groups", "irregular"}

// maxEvents is the most calls that Write generates, about 130 GB.
const maxEvents = 10_000_000_000

// Spec describes a trace. The run is a loop of work, a message to the next rank, and an MPI_Allreduce.
type Spec struct {
	Patterns []string // one phase of equal length for each
	Ranks    int
	Events   int64 // at least this many calls, in whole iterations
	Late     []int // ranks whose work takes four times as long
	Seed     uint64
}

// Check reports what is wrong with the spec.
func (s Spec) Check() error {
	for _, pattern := range s.Patterns {
		if !slices.Contains(Patterns, pattern) {
			return fault.Inputf("unknown pattern %q; choose from %s", pattern, strings.Join(Patterns, ", "))
		}
	}
	switch {
	case len(s.Patterns) == 0:
		return fault.Inputf("no pattern; choose from %s", strings.Join(Patterns, ", "))
	case s.Ranks < 2 || s.Ranks > trace.MaxRanks:
		return fault.Inputf("%d ranks; there must be from 2 to %d", s.Ranks, trace.MaxRanks)
	case s.Events < 1 || s.Events > maxEvents:
		return fault.Inputf("%d events; there must be from 1 to %d", s.Events, int64(maxEvents))
	case slices.ContainsFunc(s.Late, func(rank int) bool { return rank < 0 || rank >= s.Ranks }):
		return fault.Inputf("a late rank must be from 0 to %d", s.Ranks-1)
	}
	return nil
}

// Write generates a recording in dir.
func Write(ctx context.Context, dir string, spec Spec) error {
	if err := errors.Join(spec.Check(), ctx.Err()); err != nil {
		return err
	}
	if err := trace.PrepareFolder(dir); err != nil {
		return err
	}
	m := newMachine(spec)
	names := &trace.Names{
		Functions: []string{send: "MPI_Send", receive: "MPI_Recv", allreduce: "MPI_Allreduce"},
		Comms:     []trace.Comm{world: {Name: "MPI_COMM_WORLD", Members: trace.AllRanks(spec.Ranks)}},
		Sites:     []trace.Site{send + 1: SendSite, receive + 1: ReceiveSite, allreduce + 1: AllreduceSite},
	}
	writers, errs := make([]*trace.NodeWriter, m.nodes), make([]error, m.nodes)
	for batch, isLast := range m.batches {
		parallel.Each(m.nodes, func(node int) {
			if errs[node] = ctx.Err(); errs[node] != nil {
				return
			}
			w := writers[node]
			if first, end := m.ranksOf(node); w == nil {
				w = trace.NewNodeWriter(dir, names, trace.NodeInfo{First: first, Count: end - first, Ranks: spec.Ranks, Synthetic: true})
			}
			for i := range batch {
				m.record(w, &batch[i], node)
			}
			if isLast {
				writers[node], errs[node] = nil, w.Close()
			} else {
				writers[node], errs[node] = w, w.Flush()
			}
		})
		if err := cmp.Or(errs...); err != nil {
			return err
		}
	}
	return nil
}

// Waits are the true waits of a trace, in seconds summed over its ranks. No send waits for its receiver.
type Waits struct {
	LateSender float64 // from the start of each MPI_Recv until its MPI_Send starts
	Collective float64 // from the start of each MPI_Allreduce until the last rank's starts
}

// Expect returns the waits of the trace that Write generates. The spec must pass Check.
func Expect(spec Spec) (waits Waits) {
	for batch := range newMachine(spec).batches {
		for i := range batch {
			waits.LateSender += batch[i].waits.LateSender
			waits.Collective += batch[i].waits.Collective
		}
	}
	return waits
}

// The sites of the calls, in a program that does not exist.
var (
	SendSite      = trace.Site{Function: "exchange", File: "synthetic.c", Line: 12}
	ReceiveSite   = trace.Site{Function: "exchange", File: "synthetic.c", Line: 13}
	AllreduceSite = trace.Site{Function: "main", File: "synthetic.c", Line: 31}
)

// The functions and the communicator, as numbered in the names. A function's site has the next number.
const (
	send, receive, allreduce = 0, 1, 2
	world                    = 0
)

// record writes the calls of one node in one iteration.
func (m *machine) record(w *trace.NodeWriter, it *iteration, node int) {
	call := func(rank int, function int32, s span, op trace.Op) {
		w.Add(rank, trace.Call{Start: it.start + s.start, End: it.start + s.end, Function: function, Comm: world, Site: function + 1}, []trace.Op{op})
	}
	incoming := it.incoming[node]
	for rank, end := m.ranksOf(node); rank < end; rank++ {
		t := m.turnOf(it, rank, incoming)
		out := trace.Op{Kind: trace.Send, Peer: int32((rank + 1) % m.Ranks), Bytes: messageBytes}
		in := trace.Op{Kind: trace.Receive, Peer: int32((rank + m.Ranks - 1) % m.Ranks), Bytes: messageBytes}
		if t.receive.start < t.send.start {
			call(rank, receive, t.receive, in)
			call(rank, send, t.send, out)
		} else {
			call(rank, send, t.send, out)
			call(rank, receive, t.receive, in)
		}
		call(rank, allreduce, span{t.arrival(), it.length + m.leaving(it.number, rank)}, trace.Op{Kind: trace.Collective, Peer: trace.None, Bytes: 8})
		incoming = t.send.start
	}
}
