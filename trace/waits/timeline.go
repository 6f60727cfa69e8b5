package waits

import (
	"cmp"
	"iter"
	"slices"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/work"
)

// A Timeline is one rank's calls, as far as they involve other ranks. It holds one lap of them at a time: a stretch that
// no request reaches out of. It can be used for one rank after another.
//
// The messages and collectives of all threads are matched, but only the thread with most calls is said to work or wait.
type Timeline struct {
	Totals
	run       *Run
	rank      int32
	steps     []step
	exchanges []exchange // in the order of their starts, which is the order in which MPI matches them
	needs     []need     // in the order of their steps
	pending   map[uint64]int32
	turns     map[int32]int32 // how many collectives there have been on each communicator

	show        func(*Visit)
	lap         func()
	meter       work.Meter
	ops         []trace.Op
	visit       Visit
	leg         Leg
	legEnd      int64
	synced      bool   // since the leg began
	resumed     int32  // the first step after the latest burst
	leads       []step // since the latest step: probes, and rows of polls in vain
	earlier     int64  // the waits since the latest meeting
	waitedUntil int64  // keeps the waits in order, whatever a damaged clock says
	tasks       work.Cover
	record      record
}

// Totals sum up a rank's calls.
type Totals struct {
	Calls        int64
	Began, Ended int64 // the end of MPI_Init, and the start of MPI_Finalize or the end of the last call that returned
	Lasts        int64 // the end of the last call, be it unfinished
	Work, Net    int64
	BetweenPolls int64 // the part of Work that comes between two polls in vain
	Blocked      int64 // the time in a call that never returned
	BlockedIn    Place
	work.Contention
	Finalizes bool
	Active    bool // it has finished a call; in a trace of tasks, one that is no transfer
}

// A step is a call that starts or completes an exchange, or a lead before one that completes some.
type step struct {
	start, end int64
	leg        Leg
	place      Place
	leads      int32 // how many of the steps before it were waiting for the same
}

// An exchange is one end of a message, or one rank's part in a collective.
type exchange struct {
	bytes uint64
	// These are steps. resumed is where the rank came back to MPI, if it worked between the other two.
	began, resumed, ended int32
	peer, comm            int32 // the peer of a collective is its root
	tag                   uint32
	match                 int32 // the place of the other end in the inbox, or a collective's turn on its communicator
	kind                  Kind  // of the wait that it can give; Kinds if it is cancelled or unfinished
	shape                 shape
	isMeeting             bool
}

// A need says that a step cannot end before an exchange is done.
type need struct{ step, exchange int32 }

// A Visit is a call, as [Timeline.Read] shows it.
type Visit struct {
	trace.Call
	Ops        []trace.Op // without the wait for a core
	Before     work.Burst // if Main
	Unfinished bool
	Main       bool // it is of the thread that the analysis follows
}

// NewTimeline returns an empty timeline.
func (r *Run) NewTimeline() *Timeline {
	return &Timeline{run: r, pending: map[uint64]int32{}, turns: map[int32]int32{}}
}

// Read goes through a rank's calls, and calls lap whenever it has one. It shows each call to visit, but for the spans
// of an MPI program's own functions. Either function may be nil.
func (t *Timeline) Read(rank int, deadlines work.Deadlines, visit func(*Visit), lap func()) {
	from, _ := t.run.Body()
	*t = Timeline{
		Totals: Totals{Began: from}, run: t.run, rank: int32(rank), meter: deadlines.Meter(rank), show: visit, lap: lap,
		ops: t.ops, leads: t.leads[:0], steps: t.steps[:0], exchanges: t.exchanges[:0], needs: t.needs[:0], pending: emptied(t.pending), turns: emptied(t.turns),
	}
	streams := t.run.StreamsOf(rank)
	if len(streams) == 0 {
		return
	}
	main := slices.MaxFunc(streams, func(a, b *trace.Stream) int { return cmp.Compare(a.Len(), b.Len()) })
	t.Active, t.Lasts = main.Len() > 0 && !t.run.OfTasks, main.End()
	if open, ok := main.Unfinished(); ok {
		t.Blocked, t.BlockedIn = open.Duration(), Place{open.Function, open.Site}
	}
	if len(streams) == 1 {
		for c := main.Resume(trace.Position{}); c.Next(); {
			t.ops = c.AppendOps(t.ops[:0])
			t.take(&c.Call, t.ops, true)
		}
		if open, ok := main.Unfinished(); ok {
			t.take(&open, nil, true)
		}
	} else {
		for stream, v := range merged(streams) {
			// Where there are only names, each thread is a rank, and its streams are levels of nested spans.
			t.take(&v.Call, v.Ops, stream == main || t.run.NamesOnly() && v.Start >= t.Ended)
		}
	}
	if t.Blocked > 0 && !t.Finalizes {
		t.Ended = min(t.Ended, t.run.Duration-t.Blocked)
	}
	t.endLap()
}

func (t *Timeline) endLap() {
	if t.numberCollectives(); t.lap != nil {
		t.lap()
	}
	t.steps, t.exchanges, t.needs, t.resumed = t.steps[:0], t.exchanges[:0], t.needs[:0], 0
}

// emptied lets go of a large map, since clearing takes as long as it has ever been large.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if len(m) > 256 {
		return map[K]V{}
	}
	clear(m)
	return m
}

// merged yields the calls of several streams in the order of their starts.
func merged(streams []*trace.Stream) iter.Seq2[*trace.Stream, *Visit] {
	type head struct {
		Visit
		stream *trace.Stream
		next   func() (trace.Call, []trace.Op, bool)
	}
	return func(yield func(*trace.Stream, *Visit) bool) {
		var heads []*head // the earliest last
		advance := func(h *head) {
			var ok bool
			if h.Call, h.Ops, ok = h.next(); ok {
				at, _ := slices.BinarySearchFunc(heads, h.Start, func(h *head, start int64) int { return cmp.Compare(start, h.Start) })
				heads = slices.Insert(heads, at, h)
			}
		}
		for _, s := range streams {
			next, stop := iter.Pull2(s.Calls(0))
			defer stop()
			advance(&head{stream: s, next: next})
		}
		for len(heads) > 0 {
			h := heads[len(heads)-1]
			if heads = heads[:len(heads)-1]; !yield(h.stream, &h.Visit) {
				return
			}
			advance(h)
		}
	}
}

func (t *Timeline) take(call *trace.Call, ops []trace.Op, main bool) {
	v, f := &t.visit, &t.run.functions[call.Function]
	polled := v.Main && len(v.Ops) == 0 && t.run.functions[v.Function].isPoll
	v.Call, v.Ops, v.Main = *call, ops, main && f.isMPI
	v.Unfinished = t.Blocked > 0 && v.End == t.run.Duration && v.Duration() == t.Blocked
	if v.Main {
		v.Ops = t.meter.Next(&v.Before, &v.Call, ops, f.isPoll)
		if t.addWork(&v.Before); polled && f.isPoll && !v.Before.Idle {
			t.BetweenPolls += v.Before.Clock
		}
	} else if len(ops) > 0 && ops[0].Kind.IsAboutGap() {
		v.Ops = ops[1:]
	}
	switch {
	case t.run.OfTasks:
		t.addTask(v)
	case f.isMPI || len(v.Ops) > 0:
		t.addCall(v, f)
	default:
		return
	}
	if t.Calls++; t.show != nil {
		t.show(v)
	}
	const lapSteps = 2048 // few enough to stay in the cache
	if len(t.steps) >= lapSteps && len(t.pending) == 0 {
		t.endLap()
	}
}

func (t *Timeline) addTask(v *Visit) {
	if len(v.Ops) == 0 { // a transfer is no work
		fresh := t.tasks.Extend(v.Start, v.End)
		t.Active, t.Work, t.Net = true, t.Work+fresh, t.Net+fresh
	}
	t.Ended = max(t.Ended, v.End)
}

func (t *Timeline) addWork(b *work.Burst) {
	if b.Idle {
		return
	}
	t.Work, t.Net = t.Work+b.Clock, t.Net+b.NetWork
	t.Add(b)
	// A glance between two stretches of work is no waiting.
	if n := len(t.leads) - 1; n >= 0 && !t.run.functions[t.leads[n].place.Function].isProbe && t.leads[n].end-t.leads[n].start < work.ShortestBurst {
		t.leads = t.leads[:n]
	}
	if b.NetWork < work.ShortestBurst {
		return
	}
	if t.synced {
		t.leg, t.synced = Leg{}, false
	}
	t.leg.Work, t.leg.Net = t.leg.Work+float32(b.Work), t.leg.Net+float32(b.NetWork)
	t.legEnd, t.resumed = b.End, int32(len(t.steps))
}

func (t *Timeline) addCall(v *Visit, f *function) {
	switch {
	case f.isInit:
		t.Began = v.End
	case f.isFinalize:
		t.Finalizes, t.Ended = true, v.Start
	case v.Main && !t.Finalizes:
		t.Ended = v.End
	}
	switch {
	case f.isFinalize:
		t.addUnrecorded(v, t.run.finalComm(), allToAll)
	case f.isImplied && !slices.ContainsFunc(v.Ops, func(op trace.Op) bool { return op.Kind == trace.Collective }):
		comm := v.Comm
		if comm == trace.None {
			comm = t.run.guessedComm()
		}
		t.addUnrecorded(v, comm, loose)
	case len(v.Ops) > 0:
		at := t.addStep(v)
		for i := range v.Ops {
			t.addOp(at, v, f, &v.Ops[i])
		}
	case f.isBlockingCollective && t.run.NamesOnly():
		t.addUnrecorded(v, t.run.guessedComm(), loose)
		if f.shape == allToAll {
			t.leg = Leg{}
		}
	case v.Main && (f.isPoll || f.isProbe):
		if len(t.leads) == 0 || !v.Before.Idle {
			t.leads = append(t.leads, step{})
			t.fill(&t.leads[len(t.leads)-1], v)
		}
		lead := &t.leads[len(t.leads)-1]
		lead.end, lead.place = v.End, Place{v.Function, v.Site}
	}
}

func (t *Timeline) fill(s *step, v *Visit) {
	s.start, s.end, s.place.Function, s.place.Site, s.leg = v.Start, v.End, v.Function, v.Site, Leg{}
	if v.Main && t.leg.Work > 0 {
		s.leg.Work, s.leg.Net, s.leg.Ago = t.leg.Work, t.leg.Net, float32(v.Start-t.legEnd)
	}
}

func (t *Timeline) addStep(v *Visit) int32 {
	leads := 0
	if len(t.leads) > 0 && v.Main {
		// A call that only starts something was not waited for by what came before it.
		if slices.ContainsFunc(v.Ops, func(op trace.Op) bool { return op.Kind != trace.Send && op.Kind != trace.Collective }) {
			if leads = len(t.leads); v.Before.Idle {
				t.leads[leads-1].end = v.Start
			}
			t.steps = append(t.steps, t.leads...)
		}
		t.leads = t.leads[:0]
	}
	at := len(t.steps)
	t.steps = append(t.steps, step{})
	t.fill(&t.steps[at], v)
	t.steps[at].leads = int32(leads)
	return int32(at)
}

// addUnrecorded adds a collective for which the trace has no op.
func (t *Timeline) addUnrecorded(v *Visit, comm int32, shape shape) {
	t.addCollective(t.addStep(v), v, &trace.Op{Peer: trace.None, Comm: comm}, shape)
}

func (t *Timeline) addCollective(at int32, v *Visit, op *trace.Op, shape shape) {
	e := t.begin(at, v, op, Collective, op.Request)
	e.shape, e.isMeeting = shape, shape == allToAll && op.Request == 0 && op.Comm != trace.None && t.run.sizes[op.Comm] == t.run.Ranks
	const mostNeighborly = 1024 // members, whose arrivals are all kept
	if shape == neighborly && (op.Comm == trace.None || t.run.sizes[op.Comm] > mostNeighborly) {
		e.shape = loose
	}
	if e.isMeeting {
		t.leg = Leg{}
	}
}

func (t *Timeline) addOp(at int32, v *Visit, f *function, op *trace.Op) {
	switch op.Kind {
	case trace.Send:
		t.begin(at, v, op, LateReceiver, op.Request)
	case trace.Collective:
		t.addCollective(at, v, op, f.shape)
	case trace.Post:
		if t.begin(at, v, op, Kinds, op.Request); t.steps[at].leads > 0 { // a probe waited for the message that this receives
			t.needs = append(t.needs, need{at, int32(len(t.exchanges) - 1)})
		}
	case trace.Receive:
		if posted := t.complete(at, v, op.Request); posted != nil {
			posted.describe(op, LateSender)
		} else {
			t.begin(at, v, op, LateSender, 0)
		}
	case trace.SendDone:
		t.complete(at, v, op.Request)
	case trace.CollectiveDone:
		// OTF2 names the communicator and the root only here.
		if started := t.complete(at, v, op.Request); started != nil && started.comm == trace.None {
			started.describe(op, Collective)
		}
	case trace.Cancelled:
		if started := t.complete(at, v, op.Request); started != nil {
			started.kind = Kinds
		}
	}
}

func (e *exchange) describe(op *trace.Op, kind Kind) {
	e.kind, e.bytes, e.peer, e.comm, e.tag = kind, op.Bytes, op.Peer, op.Comm, op.Tag
}

// begin adds an exchange. One without a request also ends in this step.
func (t *Timeline) begin(at int32, v *Visit, op *trace.Op, kind Kind, request uint64) *exchange {
	index := int32(len(t.exchanges))
	t.exchanges = append(t.exchanges, exchange{})
	e := &t.exchanges[index]
	e.describe(op, kind)
	if e.began, e.resumed, e.ended, e.match = at, at, at, trace.None; request != 0 {
		t.pending[request] = index
	} else {
		t.needed(at, v, index)
	}
	return e
}

// complete ends the exchange of a request, and returns it or nil.
func (t *Timeline) complete(at int32, v *Visit, request uint64) *exchange {
	if request == 0 {
		return nil
	}
	index, ok := t.pending[request]
	if !ok {
		return nil
	}
	delete(t.pending, request)
	t.needed(at, v, index)
	e := &t.exchanges[index]
	e.resumed, e.ended = min(max(e.began, t.resumed), at), at
	return e
}

func (t *Timeline) needed(at int32, v *Visit, exchange int32) {
	if v.Main {
		t.needs = append(t.needs, need{at, exchange})
		t.synced = t.synced || len(v.Ops) != 1 || v.Ops[0].Kind != trace.Send // a lone send seldom blocks
	}
}

// numberCollectives gives each its turn, on which the members agree, and drops exchanges that have no other end.
func (t *Timeline) numberCollectives() {
	comm, turn := int32(trace.None), int32(0)
	for i := range t.exchanges {
		switch e := &t.exchanges[i]; {
		case e.kind != Collective:
			if e.peer == trace.None || e.peer == t.rank {
				e.kind = Kinds
			}
		case e.comm == trace.None || t.run.sizes[e.comm] < 2:
			e.kind = Kinds
		default:
			if e.comm != comm {
				t.turns[comm] = turn
				comm, turn = e.comm, t.turns[e.comm]
			}
			e.match, turn = turn, turn+1
		}
	}
	t.turns[comm] = turn
}

func (t *Timeline) arrival(at int32) Arrival {
	s := &t.steps[at]
	return Arrival{s.start, s.leg, s.place, t.rank}
}
