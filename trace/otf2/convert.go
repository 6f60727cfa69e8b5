package otf2

// #include "shim.h"
import "C"

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/trace"
)

// A converter turns events into calls.
type converter struct {
	builder   trace.Builder
	defs      *definitions
	ranks     int
	keepAll   bool
	regions   map[C.uint32_t]region
	sites     map[siteKey]int32
	comms     map[C.uint32_t]*communicator
	origin    C.uint64_t
	hasOrigin bool
}

type region struct {
	function int32
	keep     bool
}

func newConverter(defs *definitions, ranks int) *converter {
	return &converter{
		defs: defs, ranks: ranks, keepAll: !defs.hasMPIRegions(),
		regions: map[C.uint32_t]region{}, comms: map[C.uint32_t]*communicator{}, sites: map[siteKey]int32{},
	}
}

// time counts from the first event seen, in integers, so that no clock is too large or too fine for it.
func (c *converter) time(ticks C.uint64_t) int64 {
	if !c.hasOrigin {
		c.origin, c.hasOrigin = ticks, true
	}
	rate := cmp.Or(c.defs.ticksPerSecond, 1e9)
	if ticks < c.origin {
		return -nanoseconds(uint64(c.origin-ticks), rate)
	}
	return nanoseconds(uint64(ticks-c.origin), rate)
}

// nanoseconds rounds to the nearest, and stops at a limit that keeps sums of times from overflowing.
func nanoseconds(ticks, ticksPerSecond uint64) int64 {
	const limit = 1 << 59
	high, low := bits.Mul64(ticks, 1e9)
	low, carry := bits.Add64(low, ticksPerSecond/2, 0)
	if high+carry >= ticksPerSecond {
		return limit
	}
	ns, _ := bits.Div64(high+carry, low, ticksPerSecond)
	return int64(min(ns, limit))
}

func (c *converter) region(ref C.uint32_t) region {
	r, known := c.regions[ref]
	if !known {
		name := c.defs.name(C.DEF_REGION, ref)
		r.keep = c.keepAll || strings.HasPrefix(name, "MPI_")
		if name == "" {
			name = fmt.Sprint("region ", ref)
		}
		r.function = c.builder.Function(name)
		c.regions[ref] = r
	}
	return r
}

func (c *converter) comm(ref C.uint32_t) *communicator {
	if c.comms[ref] == nil {
		c.comms[ref] = c.defs.communicator(uint32(ref), c.ranks, &c.builder.Catalog)
	}
	return c.comms[ref]
}

// A thread is the state of one location.
type thread struct {
	*converter
	rank     int
	now      int64
	stack    []frame
	ops      []trace.Op                 // of all frames
	accesses map[[2]uint64]trace.OpKind // in progress, by file and id
	endsIn   string                     // the MPI function that the events end in, if any
}

type frame struct {
	region
	ref        C.uint32_t
	site, comm int32
	start      int64
	firstOp    int
	unfinished bool
}

func (c *converter) thread(rank int) *thread {
	return &thread{converter: c, rank: rank, accesses: map[[2]uint64]trace.OpKind{}}
}

func (t *thread) take(events []C.event) {
	for i := range events {
		e := &events[i]
		switch t.now = t.time(e.time); e.kind {
		case C.EV_ENTER:
			t.enter(e.ref, e.origin)
		case C.EV_CONTEXT_ENTER:
			context := t.defs.byKind[C.DEF_CONTEXT][uint64(e.ref)]
			e.origin.context = C.uint32_t(context.other)
			t.enter(context.ref, e.origin)
		case C.EV_CONTEXT_LEAVE:
			t.leave(t.region(t.defs.byKind[C.DEF_CONTEXT][uint64(e.ref)].ref))
		case C.EV_LEAVE:
			t.leave(t.region(e.ref))
		case C.EV_FILE_BEGIN, C.EV_FILE_END:
			t.accessFile(e)
		case C.EV_PARAMETER:
			t.takeParameter(e)
		case C.EV_ATOMIC:
			if e.bytes > 0 {
				t.communicate(&C.event{kind: C.EV_PUT, ref: e.ref, peer: e.peer, bytes: e.bytes})
			}
			if e.received > 0 {
				t.communicate(&C.event{kind: C.EV_GET, ref: e.ref, peer: e.peer, bytes: e.received})
			}
		default:
			t.communicate(e)
		}
	}
}

func (t *thread) enter(ref C.uint32_t, origin C.origin) {
	f := frame{region: t.region(ref), ref: ref, comm: trace.None, start: t.now, firstOp: len(t.ops)}
	key := siteKey{origin, undefined}
	if len(t.stack) > 0 {
		key.enclosing = t.stack[len(t.stack)-1].ref
	}
	if f.keep && key != (siteKey{unknownOrigin, undefined}) {
		f.site = t.site(key)
	}
	t.stack = append(t.stack, f)
}

// leave also closes regions that were never left, and ignores one that was never entered,
// as happens around a pause in the measurement.
func (t *thread) leave(r region) {
	for depth, f := range slices.Backward(t.stack) {
		if f.region == r {
			t.popTo(depth)
			return
		}
	}
}

// takeParameter reads the parameters of an export, and ignores those of other tools.
func (t *thread) takeParameter(e *C.event) {
	if !t.inCall() {
		return
	}
	switch name, f := t.defs.name(C.DEF_PARAMETER, e.ref), &t.stack[len(t.stack)-1]; name {
	case unfinishedParameter:
		f.unfinished = true
	case commParameter:
		f.comm = t.comm(C.uint32_t(e.bytes)).id
	default:
		if i := slices.IndexFunc(opParameters, func(p opParameter) bool { return p.name == name }); i >= 0 {
			t.addOp(trace.Op{Kind: opParameters[i].kind, Peer: trace.None, Comm: trace.None, Bytes: uint64(e.bytes)})
		}
	}
}

// markUnfinished is for the end of a whole file. A tool may stop measuring in MPI_Finalize, but any other
// MPI call that was not left never returned.
func (t *thread) markUnfinished() {
	if t.keepAll || !t.inCall() {
		return
	}
	if f := &t.stack[len(t.stack)-1]; !t.builder.IsFinalize(trace.Call{Function: f.function}) {
		f.unfinished, t.endsIn = true, t.builder.Functions[f.function]
	}
}

func (t *thread) popTo(depth int) {
	for _, f := range slices.Backward(t.stack[depth:]) {
		if f.unfinished && len(t.ops) == f.firstOp {
			t.builder.AddUnfinished(t.rank, trace.Call{Start: f.start, End: t.now, Function: f.function, Site: f.site})
		} else if f.keep {
			t.emit(trace.Call{Start: f.start, Function: f.function, Comm: f.comm, Site: f.site}, t.ops[f.firstOp:])
		}
		t.ops = t.ops[:f.firstOp]
	}
	t.stack = t.stack[:depth]
}

func (t *thread) inCall() bool { return len(t.stack) > 0 && t.stack[len(t.stack)-1].keep }

// accessFile leaves out what is no call's own, such as the POSIX writes beneath MPI_File_write, which would count twice.
func (t *thread) accessFile(e *C.event) {
	id := [2]uint64{uint64(e.ref), uint64(e.request)}
	kind, begun := t.accesses[id]
	switch {
	case e.kind == C.EV_FILE_END && begun:
		delete(t.accesses, id)
		t.addOp(trace.Op{Kind: kind, Peer: trace.None, Comm: trace.None, Bytes: uint64(e.bytes)})
	case e.kind == C.EV_FILE_END || !t.inCall():
	case e.tag == modeRead:
		t.accesses[id] = trace.FileRead
	case e.tag == modeWrite:
		t.accesses[id] = trace.FileWrite
	}
}

// addOp gives an operation outside any call a call of its own, so that no message goes uncounted.
func (t *thread) addOp(op trace.Op) {
	if t.inCall() {
		t.ops = append(t.ops, op)
	} else {
		t.emit(trace.Call{Start: t.now, Function: t.builder.Function("(" + op.Kind.String() + ")"), Comm: trace.None}, []trace.Op{op})
	}
}

// emit ends a call now.
func (t *thread) emit(call trace.Call, ops []trace.Op) {
	call.End = t.now
	for _, op := range ops {
		if call.Comm == trace.None {
			call.Comm = op.Comm
		}
	}
	t.builder.Add(t.rank, call, ops)
}

// eventKinds says for each kind of event what it is to a trace.
var eventKinds = [...]struct {
	op                  trace.OpKind
	hasPeer, hasRequest bool
}{
	C.EV_SEND:            {trace.Send, true, false},
	C.EV_ISEND:           {trace.Send, true, true},
	C.EV_ISEND_DONE:      {trace.SendDone, false, true},
	C.EV_POST:            {trace.Post, false, true},
	C.EV_RECV:            {trace.Receive, true, false},
	C.EV_IRECV:           {trace.Receive, true, true},
	C.EV_CANCELLED:       {trace.Cancelled, false, true},
	C.EV_COLLECTIVE_END:  {trace.Collective, true, false},
	C.EV_COLLECTIVE_POST: {trace.Collective, false, true},
	C.EV_COLLECTIVE_DONE: {trace.CollectiveDone, true, true},
	C.EV_PUT:             {trace.Put, true, false},
	C.EV_GET:             {trace.Get, true, false},
}

func (t *thread) communicate(e *C.event) {
	kind := eventKinds[e.kind]
	op := trace.Op{Kind: kind.op, Peer: trace.None, Comm: trace.None, Bytes: uint64(e.bytes), Received: uint64(e.received)}
	if kind.hasRequest {
		op.Request = uint64(e.request) + 1 // 0 is a request to OTF2, and none to a trace
	}
	if !kind.hasPeer {
		t.addOp(op)
		return
	}
	ref := e.ref
	switch op.Kind {
	case trace.Put, trace.Get:
		ref = t.defs.byKind[C.DEF_WINDOW][uint64(ref)].ref
	case trace.Send, trace.Receive:
		op.Tag = uint32(e.tag)
	}
	if comm := t.comm(ref); !comm.foreign {
		op.Comm, op.Peer = comm.id, comm.worldRank(uint32(e.peer), t.rank, t.ranks)
		t.addOp(op)
	}
}
