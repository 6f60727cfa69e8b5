package otf2

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/trace"
)

// regionRoles holds OTF2's role for each family of functions, but for the collectives.
var regionRoles = [...]C.uint8_t{
	trace.FamilySend: 28, trace.FamilyReceive: 28, trace.FamilyWait: 1, trace.FamilyBarrier: 15,
	trace.FamilyOneSided: 29, trace.FamilyFile: 27, trace.FamilySetup: 1, trace.FamilyTask: 1,
}

// definer lists definitions in an order in which each follows those it names.
type definer struct {
	list    []C.definition
	strings map[string]C.uint32_t
}

func newDefiner(t *trace.Trace) *definer {
	d := &definer{strings: map[string]C.uint32_t{}}
	d.add(C.definition{kind: C.DEF_CLOCK, count: 1e9, other: C.uint64_t(t.Duration)})
	d.text("") // the shim relies on its id being 0
	return d
}

func (d *definer) free() {
	for _, def := range d.list {
		C.free(def.data)
	}
}

func (d *definer) add(def C.definition) { d.list = append(d.list, def) }

func (d *definer) text(s string) C.uint32_t {
	id, known := d.strings[s]
	if !known {
		id = C.uint32_t(len(d.strings))
		d.strings[s] = id
		d.add(C.definition{kind: C.DEF_STRING, id: C.uint64_t(id), data: unsafe.Pointer(C.CString(s))})
	}
	return id
}

func (d *definer) group(id int, kind C.uint8_t, ranks trace.RankList) {
	data := C.calloc(C.size_t(ranks.Len()+1), C.sizeof_uint64_t)
	members := unsafe.Slice((*uint64)(data), ranks.Len())[:0]
	for rank := range ranks.All() {
		members = append(members, uint64(rank))
	}
	d.add(C.definition{kind: C.DEF_GROUP, id: C.uint64_t(id), _type: kind, paradigm: paradigmMPI, count: C.uint64_t(len(members)), data: data})
}

func (w *writer) writeDefinitions() error {
	d := w.definer
	w.defineProcesses(d)
	slices.SortFunc(w.locations, func(a, b C.definition) int { return cmp.Compare(a.id, b.id) })
	for _, l := range w.locations {
		l.name = d.text(fmt.Sprint("thread ", l.id>>32))
		d.add(l)
	}
	for id, name := range w.trace.Functions {
		family, paradigm := trace.FamilyOf(name), C.uint8_t(paradigmMPI)
		if family == trace.FamilyTask {
			paradigm = paradigmUser
		}
		role := regionRoles[family]
		if family == trace.FamilyCollective {
			role = collectives[w.operations[id]].role
		}
		d.add(C.definition{kind: C.DEF_REGION, id: C.uint64_t(id), name: d.text(name), _type: role, paradigm: paradigm})
	}
	w.defineComms(d)
	for id, parameter := range opParameters {
		d.add(C.definition{kind: C.DEF_PARAMETER, id: C.uint64_t(id), name: d.text(parameter.name)})
	}
	d.add(C.definition{kind: C.DEF_PARAMETER, id: C.uint64_t(len(opParameters)), name: d.text(unfinishedParameter)})
	d.add(C.definition{kind: C.DEF_PARAMETER, id: C.uint64_t(len(opParameters) + 1), name: d.text(commParameter)})
	return check(C.shim_write_definitions(w.archive, &d.list[0], C.size_t(len(d.list))))
}

func (w *writer) defineProcesses(d *definer) {
	d.add(C.definition{kind: C.DEF_NODE, name: d.text("machine"), other: C.uint64_t(d.text("machine")), ref: undefined})
	nodes := map[string]int{"": 0}
	for rank := range w.trace.Ranks {
		host, name := "", fmt.Sprint("MPI Rank ", rank)
		if streams := w.trace.StreamsOf(rank); len(streams) > 0 {
			host = streams[0].Host
		}
		if w.trace.Labels != nil {
			name = w.trace.Labels[rank]
		}
		if _, known := nodes[host]; !known {
			d.add(C.definition{kind: C.DEF_NODE, id: C.uint64_t(len(nodes)), name: d.text(host), other: C.uint64_t(d.text("node"))})
			nodes[host] = len(nodes)
		}
		d.add(C.definition{kind: C.DEF_PROCESS, id: C.uint64_t(rank), name: d.text(name), _type: typeProcess, ref: C.uint32_t(nodes[host])})
	}
}

// defineComms gives each communicator a window of the same id if there is one-sided traffic.
func (w *writer) defineComms(d *definer) {
	d.group(0, groupLocations, trace.AllRanks(w.trace.Ranks))
	names := trace.Names{Comms: w.comms}
	for id, comm := range w.comms {
		name := d.text(names.CommLabel(int32(id)))
		d.group(id+1, groupRanks, comm.Members)
		d.add(C.definition{kind: C.DEF_COMM, id: C.uint64_t(id), name: name, ref: C.uint32_t(id + 1)})
		if w.oneSided {
			d.add(C.definition{kind: C.DEF_WINDOW, id: C.uint64_t(id), name: name, ref: C.uint32_t(id)})
		}
	}
}
