package otf2

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/trace"
)

// Write writes the archive whose anchor is NAME.otf2, with NAME.def and the folder NAME beside it.
func Write(ctx context.Context, t *trace.Trace, anchor string) error {
	if err := load(); err != nil {
		return err
	}
	folder, name := filepath.Dir(anchor), strings.TrimSuffix(filepath.Base(anchor), ".otf2")
	stem := filepath.Join(folder, name)
	if exists(stem+".def") && !exists(anchor) {
		return fault.Inputf("%s.def is in the way of the archive's definitions; choose another name", stem)
	}
	if err := os.MkdirAll(stem, 0o777); err != nil {
		return fault.Inputf("an OTF2 archive needs a folder of its own name: %w", err)
	}
	// The library refuses a folder that exists, and a failure must leave an earlier archive whole.
	draft, err := os.MkdirTemp(folder, ".oriel-otf2-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := writeArchive(ctx, t, draft, name); err != nil {
		return fmt.Errorf("writing %s: %w", anchor, err)
	}
	for _, file := range append(archiveFiles(filepath.Join(draft, name+".otf2")), name+".otf2") {
		if err := os.Rename(filepath.Join(draft, file), filepath.Join(folder, file)); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

type writer struct {
	trace      *trace.Trace
	archive    unsafe.Pointer
	comms      []trace.Comm // the trace's, and the world for operations that name none
	operations []int        // by function
	definer    *definer
	origins    []C.origin // by site
	oneSided   bool
	locations  []C.definition
	batch      []C.event
}

func writeArchive(ctx context.Context, t *trace.Trace, folder, name string) (err error) {
	cFolder, freeFolder := cString(folder)
	defer freeFolder()
	cName, freeName := cString(name)
	defer freeName()
	cDescription, freeDescription := cString(describe(t))
	defer freeDescription()

	const bytesPerMember = 10 // a definition must fit in a chunk
	w := &writer{trace: t, comms: append(slices.Clone(t.Comms), trace.Comm{Name: "all ranks", Members: trace.AllRanks(t.Ranks)})}
	for _, function := range t.Functions {
		w.operations = append(w.operations, operationOf(function))
	}
	w.definer = newDefiner(t)
	defer w.definer.free()
	w.origins = w.definer.defineSites(t.Sites)
	w.archive = C.shim_create(cFolder, cName, cDescription, C.uint64_t(min(256<<10+bytesPerMember*t.Ranks, largestChunk)))
	if w.archive == nil {
		return errors.New("the OTF2 library could not start an archive")
	}
	defer func() { err = errors.Join(err, check(C.shim_finish(w.archive))) }()
	for rank := range t.Ranks {
		streams := t.StreamsOf(rank)
		if len(streams) == 0 {
			streams = []*trace.Stream{{Rank: rank}}
		}
		for thread, s := range streams {
			if err := errors.Join(ctx.Err(), w.writeStream(s, uint64(thread)<<32|uint64(rank))); err != nil {
				return err
			}
		}
	}
	return w.writeDefinitions()
}

func (w *writer) writeStream(s *trace.Stream, location uint64) error {
	out := C.shim_event_writer(w.archive, C.uint64_t(location))
	if out == nil {
		return errors.New("the OTF2 library could not start a file of events")
	}
	var written int
	var code C.int
	flush := func() {
		if len(w.batch) > 0 && code == 0 {
			code = C.shim_write_events(out, &w.batch[0], C.size_t(len(w.batch)))
		}
		written, w.batch = written+len(w.batch), w.batch[:0]
	}
	posted := map[uint64]C.event{}
	for call, ops := range s.Calls(0) {
		if w.addCall(call, ops, s.IsUnfinished(call), posted); len(w.batch) >= batchSize {
			flush()
		}
	}
	flush()
	w.locations = append(w.locations, C.definition{
		kind: C.DEF_LOCATION, id: C.uint64_t(location), _type: typeThread, count: C.uint64_t(written), ref: C.uint32_t(s.Rank),
	})
	return errors.Join(check(code), check(C.shim_close_event_writer(w.archive, out, C.uint64_t(location))))
}

// addCall puts what a call starts at its start, and what it completes at its end.
func (w *writer) addCall(call trace.Call, ops []trace.Op, unfinished bool, posted map[uint64]C.event) {
	operation := w.operations[call.Function]
	add := func(kind C.uint32_t, time int64, e C.event) {
		e.kind, e.time = kind, C.uint64_t(time)
		w.batch = append(w.batch, e)
	}
	choose := func(op trace.Op, blocking, other C.uint32_t) C.uint32_t {
		if op.Request == 0 {
			return blocking
		}
		return other
	}
	add(C.EV_ENTER, call.Start, C.event{ref: C.uint32_t(call.Function), origin: w.origins[call.Site]})
	if unfinished {
		add(C.EV_PARAMETER, call.Start, C.event{ref: C.uint32_t(len(opParameters)), bytes: 1})
	}
	if call.Comm != trace.None && !slices.ContainsFunc(ops, func(op trace.Op) bool { return op.Comm != trace.None }) {
		add(C.EV_PARAMETER, call.Start, C.event{ref: C.uint32_t(len(opParameters) + 1), bytes: C.uint64_t(call.Comm)})
	}
	for _, op := range ops {
		switch e := w.event(op, operation); op.Kind {
		case trace.Send:
			add(choose(op, C.EV_SEND, C.EV_ISEND), call.Start, e)
		case trace.Post:
			add(C.EV_POST, call.Start, e)
		case trace.Collective:
			add(choose(op, C.EV_COLLECTIVE_BEGIN, C.EV_COLLECTIVE_POST), call.Start, e)
			posted[op.Request] = e
		case trace.Put:
			add(C.EV_PUT, call.Start, e)
		case trace.Get:
			add(C.EV_GET, call.Start, e)
		default:
			if id := slices.IndexFunc(opParameters, func(p opParameter) bool { return p.kind == op.Kind }); id >= 0 {
				add(C.EV_PARAMETER, call.Start, C.event{ref: C.uint32_t(id), bytes: e.bytes})
			}
		}
	}
	for _, op := range ops {
		switch e := w.event(op, operation); {
		case op.Kind == trace.Receive:
			add(choose(op, C.EV_RECV, C.EV_IRECV), call.End, e)
		case op.Kind == trace.SendDone:
			add(C.EV_ISEND_DONE, call.End, e)
		case op.Kind == trace.Cancelled:
			add(C.EV_CANCELLED, call.End, e)
		case op.Kind == trace.Collective && op.Request == 0:
			add(C.EV_COLLECTIVE_END, call.End, e)
		case op.Kind == trace.CollectiveDone:
			start := posted[op.Request] // a recording has the root and the sizes there, and a trace from OTF2 has them here
			if start.peer != undefined {
				e.ref, e.peer = start.ref, start.peer
			}
			e.tag, e.bytes, e.received = start.tag, e.bytes+start.bytes, e.received+start.received
			add(C.EV_COLLECTIVE_DONE, call.End, e)
			delete(posted, op.Request)
		}
	}
	add(C.EV_LEAVE, call.End, C.event{ref: C.uint32_t(call.Function)})
}

func (w *writer) event(op trace.Op, operation int) C.event {
	comm, peer := int(op.Comm), trace.None
	if comm != trace.None && op.Peer != trace.None {
		peer = w.comms[comm].Members.Index(int(op.Peer))
	}
	if comm == trace.None || peer == trace.None && op.Peer != trace.None {
		comm, peer = len(w.comms)-1, int(op.Peer)
	}
	if op.Kind == trace.Collective {
		op.Tag = uint32(operation)
	}
	w.oneSided = w.oneSided || op.Kind == trace.Put || op.Kind == trace.Get
	return C.event{
		ref: C.uint32_t(comm), peer: C.uint32_t(peer), tag: C.uint32_t(op.Tag),
		bytes: C.uint64_t(op.Bytes), received: C.uint64_t(op.Received), request: C.uint64_t(op.Request - 1),
	}
}

// The region roles of collectives.
const oneToAll, allToOne, allToAll, otherCollective = 23, 24, 25, 26

// collectives lists OTF2's operations in the order of their numbers.
var collectives = []struct {
	name string
	role C.uint8_t
}{
	{"barrier", otherCollective}, {"bcast", oneToAll}, {"gather", allToOne}, {"gatherv", allToOne}, {"scatter", oneToAll}, {"scatterv", oneToAll},
	{"allgather", allToAll}, {"allgatherv", allToAll}, {"alltoall", allToAll}, {"alltoallv", allToAll}, {"alltoallw", allToAll}, {"allreduce", allToAll},
	{"reduce", allToOne}, {"reduce_scatter", allToAll}, {"scan", otherCollective}, {"exscan", otherCollective}, {"reduce_scatter_block", allToAll},
}

// operationOf gives OTF2's number for a collective function. One that it does not list is a barrier.
func operationOf(function string) int {
	name := strings.TrimSuffix(strings.ToLower(function), "_c")
	for _, prefix := range []string{"mpi_", "i", "neighbor_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	for number, operation := range collectives {
		if operation.name == name {
			return number
		}
	}
	return 0
}
