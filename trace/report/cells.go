package report

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/waits"
	"github.com/oriel-hpc/oriel/trace/work"
)

// A cell is what one rank did in a stretch of time.
type cell struct {
	work, net           float32 // by the two measures of package work
	burstWork, burstNet float32 // of the bursts that end here
	relayWork           float32 // between receiving a message and passing it on
	messageWait         float32
	outside, preempted  float32 // time between calls, and the part of it without a core
	calls, collectives  float32
	bursts, relays      float32
	functions           uint64 // a bit for each of the telling functions that it called
}

func (c *cell) add(d *cell) {
	*c = cell{
		c.work + d.work, c.net + d.net, c.burstWork + d.burstWork, c.burstNet + d.burstNet, c.relayWork + d.relayWork,
		c.messageWait + d.messageWait, c.outside + d.outside, c.preempted + d.preempted,
		c.calls + d.calls, c.collectives + d.collectives, c.bursts + d.bursts,
		c.relays + d.relays, c.functions | d.functions,
	}
}

// binning cuts the times [from, to] into equal bins.
type binning struct{ from, to, width int64 }

func (b binning) count() int { return b.bin(b.to) + 1 }

func (b binning) bin(time int64) int { return int((min(max(time, b.from), b.to) - b.from) / b.width) }

// tellingFunctions lists, by name, the first 64 functions whose use can set groups of ranks apart.
func tellingFunctions(run *waits.Run) (functions []int32) {
	for i, name := range run.Functions {
		if trace.FamilyOf(name) != trace.FamilySetup && !run.IsPoll(int32(i)) {
			functions = append(functions, int32(i))
		}
	}
	slices.SortFunc(functions, func(a, b int32) int { return cmp.Compare(run.Functions[a], run.Functions[b]) })
	return functions[:min(len(functions), 64)]
}

// A cellWriter sums up the calls of one rank after another, in a cell for each bin.
type cellWriter struct {
	binning
	run      *waits.Run
	families []trace.Family // by function, as is bits
	bits     []uint64
	cells    []cell
	relay    relayWatch
}

func newCellWriter(run *waits.Run, bins binning) *cellWriter {
	w := &cellWriter{binning: bins, run: run, bits: make([]uint64, len(run.Functions))}
	for _, name := range run.Functions {
		w.families = append(w.families, trace.FamilyOf(name))
	}
	for bit, function := range tellingFunctions(run) {
		w.bits[function] = 1 << bit
	}
	return w
}

func (w *cellWriter) begin() {
	w.cells, w.relay = make([]cell, w.count()), relayWatch{sent: map[int32]int{}, received: map[int32]int{}}
}

func (w *cellWriter) addCall(v *waits.Visit) {
	if w.run.OfTasks {
		if d := v.Duration(); len(v.Ops) == 0 { // a transfer is no work
			w.addWork(&work.Burst{End: v.End, Clock: d, Net: d, Work: d, NetWork: d})
		}
		w.cells[w.bin(v.End)].calls++
	}
	if !v.Main {
		return
	}
	if !v.Before.Idle {
		w.addWork(&v.Before)
		w.relay.work += v.Before.Work
	}
	c, family := &w.cells[w.bin(v.Start)], w.families[v.Function]
	if inVain := w.run.IsPoll(v.Function) && len(v.Ops) == 0; !inVain && !w.run.IsInit(v.Call) {
		c.calls, c.functions = c.calls+1, c.functions|w.bits[v.Function]
	}
	w.relay.watch(v.Ops, c)
	switch family {
	case trace.FamilyCollective, trace.FamilyBarrier:
		c.collectives++
	case trace.FamilyReceive, trace.FamilyWait, trace.FamilySend:
		w.spread(v.Start, v.End, func(c *cell, time float32) { c.messageWait += time })
	}
}

// end returns the rank's cells.
func (w *cellWriter) end() []cell {
	for i := 0; w.run.OfTasks && i < len(w.cells); i++ { // nested spans count once
		c := &w.cells[i]
		c.work = min(c.work, float32(w.width))
		c.net, c.outside = c.work, c.work
	}
	return w.cells
}

// spread calls add for each cell that [from, to) touches, with the time that falls in it.
func (w *cellWriter) spread(from, to int64, add func(c *cell, time float32)) {
	from, to = max(from, w.from), min(to, w.to)
	for bin := w.bin(from); from < to; bin++ {
		end := min(to, w.from+int64(bin+1)*w.width)
		add(&w.cells[bin], float32(end-from))
		from = end
	}
}

func (w *cellWriter) addWork(b *work.Burst) {
	share := func(part int64) float32 { return float32(part) / float32(max(b.Clock, 1)) }
	ofWork, ofNet, ofPreempted := share(b.Work), share(b.NetWork), share(b.Clock-b.Net)
	w.spread(b.End-b.Clock, b.End, func(c *cell, time float32) {
		c.work, c.net, c.outside, c.preempted = c.work+time*ofWork, c.net+time*ofNet, c.outside+time, c.preempted+time*ofPreempted
	})
	if b.NetWork >= work.ShortestBurst {
		c := &w.cells[w.bin(b.End)]
		c.bursts, c.burstWork, c.burstNet = c.bursts+1, c.burstWork+float32(b.Work), c.burstNet+float32(b.NetWork)
	}
}

// A relayWatch finds the links of a chain by order alone, which no noise changes. In an exchange a rank sends
// its k-th message before it has received a k-th; in a chain it receives first, and sends to someone else.
type relayWatch struct {
	sent, received map[int32]int // by peer, since the last collective
	mostSent       int
	lastSender     int32
	work           int64 // since the last receive
}

func (w *relayWatch) watch(ops []trace.Op, c *cell) {
	for _, op := range ops {
		switch op.Kind {
		case trace.Receive:
			w.received[op.Peer]++
			w.lastSender, w.work = op.Peer, 0
		case trace.Send:
			if op.Peer != w.lastSender && w.received[w.lastSender] == w.mostSent+1 {
				c.relays, c.relayWork, w.work = c.relays+1, c.relayWork+float32(w.work), 0
			}
			w.sent[op.Peer]++
			w.mostSent = max(w.mostSent, w.sent[op.Peer])
		case trace.Collective:
			clear(w.sent)
			clear(w.received)
			w.mostSent = 0
		}
	}
}
