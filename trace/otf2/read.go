package otf2

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/trace"
)

// Read reads the archive whose anchor is the given .otf2 file, or as much of it as is there.
// It keeps the MPI calls, or every region if the archive knows no MPI function.
func Read(anchor string) (*trace.Trace, error) {
	if err := load(); err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(anchor)
	if err != nil {
		return nil, err
	}
	safe, cut, cleanUp, err := mend(absolute)
	defer cleanUp()
	if err != nil {
		return nil, err
	}
	cAnchor, free := cString(safe)
	defer free()
	a := &archive{reader: C.shim_open(cAnchor), stem: strings.TrimSuffix(safe, ".otf2"), cut: cut, losses: trace.Losses{}}
	if a.reader == nil {
		return nil, fault.Inputf("%s is no OTF2 anchor file, or is damaged", anchor)
	}
	defer C.shim_close(a.reader)
	t, err := a.read()
	if err != nil {
		return nil, fault.Inputf("%s: %w", anchor, err)
	}
	t.Path = anchor
	return t, nil
}

type archive struct {
	reader unsafe.Pointer
	stem   string // the anchor's path without .otf2
	cut    map[string]bool
	losses trace.Losses
	// A tool writes a file of definitions for every location or for none.
	hasLocalDefinitions bool
}

func (a *archive) read() (*trace.Trace, error) {
	defs := readDefinitions(a.reader)
	locations, ranks := defs.locations()
	if len(locations) == 0 || ranks > trace.MaxRanks {
		return nil, fmt.Errorf("its definitions, in %s.def, are missing or name no rank, and the events mean nothing without them", filepath.Base(a.stem))
	}
	ids, hosts := make([]uint64, len(locations)), map[int]string{}
	for i, l := range locations {
		ids[i], hosts[l.rank] = l.id, l.host
		a.hasLocalDefinitions = a.hasLocalDefinitions || exists(a.pathOf(l)+".def")
	}
	if err := check(C.shim_select(a.reader, (*C.uint64_t)(&ids[0]), C.size_t(len(ids)))); err != nil {
		return nil, err
	}
	c := newConverter(defs, ranks)
	batch := make([]C.event, batchSize)
	for _, l := range locations {
		if trouble := a.readLocation(l, c, batch); trouble != "" {
			a.losses.Add(trouble, l.rank)
		}
	}
	t := c.builder.Finish("otf2", ranks, hosts)
	description := C.shim_description(a.reader)
	defer C.free(unsafe.Pointer(description))
	applyDescription(t, C.GoString(description))
	if !defs.whole || a.cut[a.stem+".def"] {
		t.Problemf("%s.def is cut short or damaged, so ranks, names or communicators may be missing", filepath.Base(a.stem))
	}
	if defs.ticksPerSecond == 0 {
		t.Problemf("the clock's rate is missing, and a tick is taken for a nanosecond")
	}
	a.losses.Report(t)
	t.AlignClocks()
	return t, nil
}

func (a *archive) pathOf(l location) string { return filepath.Join(a.stem, fmt.Sprint(l.id)) }

func (a *archive) readLocation(l location, c *converter, batch []C.event) (trouble string) {
	path := a.pathOf(l)
	if !exists(path + ".evt") {
		return "the file of events is missing"
	}
	var hasDefinitions C.int
	if exists(path + ".def") {
		hasDefinitions = 1
	} else if a.hasLocalDefinitions {
		trouble = "the file of definitions is missing, so times and names may be wrong"
	}
	if a.cut[path+".def"] {
		trouble = "the file of definitions is cut short, so times and names may be wrong"
	}
	events := C.shim_begin_location(a.reader, C.uint64_t(l.id), hasDefinitions)
	damaged := events == nil
	if !damaged {
		defer C.shim_end_location(a.reader, events)
		t := c.thread(l.rank)
		damaged = !a.readEvents(events, batch, a.cut[path+".evt"], t)
		if t.endsIn != "" {
			trouble = cmp.Or(trouble, "the events end inside "+trace.Printable(t.endsIn))
		}
	}
	switch {
	case a.cut[path+".evt"]:
		return "the file of events is cut short, and the later calls are missing"
	case damaged:
		return "the file of events is damaged, and the calls after the damage are missing"
	}
	return trouble
}

// readEvents stays one event behind the library, since the last of a cut file may be partly padding.
func (a *archive) readEvents(events unsafe.Pointer, batch []C.event, cut bool, t *thread) (whole bool) {
	var held []C.event
	var code, ended C.int
	for ended == 0 {
		var count C.size_t
		code = C.shim_read_events(a.reader, events, &batch[len(held)], C.size_t(len(batch)-len(held)), &count, &ended)
		if all := batch[:len(held)+int(count)]; len(all) > 0 {
			t.take(all[:len(all)-1])
			held = append(batch[:0], all[len(all)-1])
		}
	}
	if code == 0 && !cut {
		t.take(held)
		t.markUnfinished()
	}
	t.popTo(0)
	return code == 0
}
