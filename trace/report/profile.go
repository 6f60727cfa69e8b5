package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/trace"
)

// All in nanoseconds.
const (
	shortestBurst   = 100_000 // of work; shorter gaps are a loop's own cost
	longestPollRest = 200_000 // a shorter gap between two polls is waiting, not work
)

// A cell is what one rank did in a stretch of time.
type cell struct {
	// Work is measured twice, because a busy machine spoils one measure or the other: a fixed amount of work
	// takes longer by the clock, and a loop that runs for a fixed time gets less of a core. Where such loops
	// are recognised, both measures are their true lengths.
	work, net           float32 // net leaves out the time spent waiting for a core
	burstWork, burstNet float32 // of the bursts that end here
	relayWork           float32 // between receiving a message and passing it on
	messageWait         float32
	outside, preempted  float32 // time between calls, and the part of it without a core
	calls, collectives  float32
	bursts, relays      float32
	functions           uint64 // a bit for each function called, of the first 64
}

func (c *cell) add(d *cell) {
	*c = cell{
		c.work + d.work, c.net + d.net, c.burstWork + d.burstWork, c.burstNet + d.burstNet, c.relayWork + d.relayWork,
		c.messageWait + d.messageWait, c.outside + d.outside, c.preempted + d.preempted,
		c.calls + d.calls, c.collectives + d.collectives, c.bursts + d.bursts,
		c.relays + d.relays, c.functions | d.functions,
	}
}

// A profile cuts the run, from the end of MPI_Init to the start of MPI_Finalize, into equal bins.
// Its size does not depend on the number of calls.
type profile struct {
	trace     *trace.Trace
	ranks     []int           // those that have calls; the rest of the package numbers ranks by their place here
	streams   []*trace.Stream // the busiest thread of each
	deadlines deadlines
	families  []trace.Family
	polls     []bool // by function
	ofTasks   bool   // the calls are the work, and the gaps the waiting
	from, to  int64
	endsEarly bool // more than MPI_Finalize comes after it
	binWidth  int64
	bins      [][]cell // by bin, then rank
	whole     []cell   // each rank's sums
}

func newProfile(t *trace.Trace) *profile {
	p := &profile{trace: t, ofTasks: true}
	for _, name := range t.Functions {
		p.families = append(p.families, trace.FamilyOf(name))
		p.polls = append(p.polls, isPoll(name))
		p.ofTasks = p.ofTasks && trace.FamilyOf(name) == trace.FamilyTask
	}
	for rank := range t.Ranks {
		if s := p.busiest(rank); s != nil && s.Len() > 0 && (!p.ofTasks || p.hasTasks(rank)) {
			p.ranks, p.streams = append(p.ranks, rank), append(p.streams, s)
		}
	}
	if len(p.ranks) == 0 {
		return p
	}
	p.from, p.to = t.Body()
	if p.endsEarly = t.EndsMidway(); len(t.Problems) > 0 && !p.ofTasks {
		p.keepWhatSurvives()
	}
	const cellBudget, fewestBins, mostBins = 2 << 20, 32, 2048
	p.binWidth = (p.to-p.from)/int64(min(max(cellBudget/len(p.ranks), fewestBins), mostBins)) + 1
	p.bins = make([][]cell, (p.to-p.from)/p.binWidth+1)
	for i := range p.bins {
		p.bins[i] = make([]cell, len(p.ranks))
	}
	if p.ofTasks {
		trace.Parallel(len(p.ranks), p.addTasks)
	} else {
		p.deadlines = findDeadlines(p.streams)
		trace.Parallel(len(p.ranks), p.addCalls)
	}
	return p
}

// silentRanks lists the ranks of an MPI program that have no calls, which shows a loss that the file does not state.
func (p *profile) silentRanks() (silent []int) {
	for rank := 0; !p.ofTasks && rank < p.trace.Ranks; rank++ {
		if _, found := slices.BinarySearch(p.ranks, rank); !found {
			silent = append(silent, rank)
		}
	}
	return silent
}

// isPoll tells whether a function may return at once without what it asks for.
func isPoll(function string) bool {
	return strings.HasPrefix(function, "MPI_Test") ||
		slices.Contains([]string{"MPI_Iprobe", "MPI_Improbe", "MPI_Win_test", "MPI_Request_get_status", "MPI_Parrived"}, function)
}

// busiest returns the thread that does most of a rank's communication.
func (p *profile) busiest(rank int) *trace.Stream {
	streams := p.trace.StreamsOf(rank)
	if len(streams) == 0 {
		return nil
	}
	return slices.MaxFunc(streams, func(a, b *trace.Stream) int { return cmp.Compare(a.Len(), b.Len()) })
}

// hasTasks is false of a rank that only coordinates.
func (p *profile) hasTasks(rank int) bool {
	for _, s := range p.trace.StreamsOf(rank) {
		for _, ops := range s.Calls(0) {
			if len(ops) == 0 {
				return true
			}
		}
	}
	return false
}

func (p *profile) bin(time int64) int {
	return int((min(max(time, p.from), p.to) - p.from) / p.binWidth)
}

// spread calls add for each cell that [from, to) touches, with the time that falls in it.
func (p *profile) spread(index int, from, to int64, add func(c *cell, time float32)) {
	from, to = max(from, p.from), min(to, p.to)
	for bin := p.bin(from); from < to; bin++ {
		end := min(to, p.from+int64(bin+1)*p.binWidth)
		add(&p.bins[bin][index], float32(end-from))
		from = end
	}
}

// addWork returns the burst's work by the clock.
func (p *profile) addWork(index int, b burst) int64 {
	work, net := b.clock, b.net
	if p.deadlines != nil {
		work = p.deadlines.length(index, b)
		net = work
	}
	share := func(part int64) float32 { return float32(part) / float32(max(b.clock, 1)) }
	ofWork, ofNet, ofPreempted := share(work), share(net), share(b.clock-b.net)
	p.spread(index, b.end-b.clock, b.end, func(c *cell, time float32) {
		c.work, c.net, c.outside, c.preempted = c.work+time*ofWork, c.net+time*ofNet, c.outside+time, c.preempted+time*ofPreempted
	})
	if net >= shortestBurst {
		c := &p.bins[p.bin(b.end)][index]
		c.bursts, c.burstWork, c.burstNet = c.bursts+1, c.burstWork+float32(work), c.burstNet+float32(net)
	}
	return work
}

func (p *profile) addTasks(index int) {
	for _, s := range p.trace.StreamsOf(p.ranks[index]) {
		for call, ops := range s.Calls(0) {
			if len(ops) == 0 { // a transfer is no work
				p.addWork(index, burst{end: call.End, clock: call.Duration(), net: call.Duration()})
			}
			p.bins[p.bin(call.End)][index].calls++
		}
	}
	for _, bin := range p.bins { // nested spans count once
		bin[index].work = min(bin[index].work, float32(p.binWidth))
		bin[index].net, bin[index].outside = bin[index].work, bin[index].work
	}
}

func (p *profile) addCalls(index int) {
	last, polling := trace.Call{End: -1}, false
	relay := relayWatch{sent: map[int32]int{}, received: map[int32]int{}}
	for call, ops := range p.streams[index].Calls(0) {
		before, ops := burstBetween(last, call, ops)
		if last.End >= 0 && (!polling || before.net > longestPollRest) {
			relay.work += p.addWork(index, before)
		}
		last, polling = call, p.polls[call.Function] && len(ops) == 0
		c := &p.bins[p.bin(call.Start)][index]
		if !polling && !p.trace.IsInit(call) {
			p.count(c, call)
		}
		relay.watch(ops, c)
		if family := p.families[call.Function]; family == trace.FamilyReceive || family == trace.FamilyWait || family == trace.FamilySend {
			p.spread(index, call.Start, call.End, func(c *cell, time float32) { c.messageWait += time })
		}
	}
}

func (p *profile) count(c *cell, call trace.Call) {
	c.calls++
	family := p.families[call.Function]
	if family == trace.FamilyCollective || family == trace.FamilyBarrier {
		c.collectives++
	}
	if family != trace.FamilySetup && !p.polls[call.Function] {
		c.functions |= 1 << call.Function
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
