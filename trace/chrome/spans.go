package chrome

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/trace"
)

type threadID struct{ process, thread string }

// compare orders numbers as numbers.
func (a threadID) compare(b threadID) int {
	return cmp.Or(cmp.Compare(len(a.process), len(b.process)), cmp.Compare(a.process, b.process),
		cmp.Compare(len(a.thread), len(b.thread)), cmp.Compare(a.thread, b.thread))
}

type span struct {
	trace.Call
	ops        []trace.Op
	unfinished bool
}

// A thread's events need not be in the order of time, so they are gathered first.
type thread struct {
	spans []span
	edges []edge
}

// An edge is a B or an E event.
type edge struct {
	time     int64
	function int32 // None for E
}

type spans struct {
	builder      trace.Builder
	threads      map[threadID]*thread
	threadNames  map[threadID]string
	processNames map[string]string
	extension    *extension
	badExtension bool
	clock        clock
	skipped      int
}

func newSpans() *spans {
	return &spans{threads: map[threadID]*thread{}, threadNames: map[threadID]string{}, processNames: map[string]string{}}
}

func (s *spans) add(e *event) {
	id := threadID{fmt.Sprint(cmp.Or(e.Process, any(0))), fmt.Sprint(cmp.Or(e.Thread, any(0)))}
	if e.Phase == "M" {
		s.addName(id, e)
	}
	if e.Phase != "X" && e.Phase != "B" && e.Phase != "E" {
		return
	}
	start, end, ok := s.clock.times(e)
	if !ok {
		s.skipped++
		return
	}
	if s.threads[id] == nil {
		s.threads[id] = &thread{}
	}
	switch t := s.threads[id]; e.Phase {
	case "X":
		args := readArgs(e.Args)
		call := trace.Call{Start: start, End: end, Function: s.builder.Function(e.Name), Comm: args.Comm, Site: s.builder.Site(args.Site)}
		// Chrome leaves the duration out of a span that the end of the trace cut off.
		t.spans = append(t.spans, span{call, args.Ops, args.Unfinished || e.Duration == ""})
	case "B":
		t.edges = append(t.edges, edge{start, s.builder.Function(e.Name)})
	case "E":
		t.edges = append(t.edges, edge{start, trace.None})
	}
}

func (s *spans) addName(id threadID, e *event) {
	var args struct{ Name string }
	switch _ = json.Unmarshal(e.Args, &args); e.Name {
	case "process_name":
		s.processNames[id.process] = args.Name
	case "thread_name":
		s.threadNames[id] = args.Name
	}
}

// pair turns the edges into spans, and counts those that it leaves out. A B without its E is a call that never
// returned, unless the file is cut short, when the E may be in the missing part.
func (t *thread) pair(cutShort bool) (leftOut, unfinished int) {
	slices.SortStableFunc(t.edges, func(a, b edge) int { return cmp.Compare(a.time, b.time) })
	var open []edge
	for _, e := range t.edges {
		switch last := len(open) - 1; {
		case e.function != trace.None:
			open = append(open, e)
		case last < 0:
			leftOut++
		default:
			t.spans = append(t.spans, span{Call: trace.Call{Start: open[last].time, End: e.time, Function: open[last].function, Comm: trace.None}})
			open = open[:last]
		}
	}
	if cutShort {
		return leftOut + len(open), 0
	}
	for _, e := range open {
		t.spans = append(t.spans, span{Call: trace.Call{Start: e.time, End: e.time, Function: e.function, Comm: trace.None}, unfinished: true})
	}
	return leftOut, len(open)
}

func (s *spans) finish(cutShort bool) *trace.Trace {
	unpaired, unfinished := 0, 0
	for _, t := range s.threads {
		leftOut, open := t.pair(cutShort)
		unpaired, unfinished = unpaired+leftOut, unfinished+open
		slices.SortStableFunc(t.spans, func(a, b span) int { return cmp.Compare(a.Start, b.Start) })
	}
	build := s.threadsAsRanks
	if s.extension != nil {
		build = s.processesAsRanks
	}
	t := build(slices.SortedFunc(maps.Keys(s.threads), threadID.compare))
	if s.badExtension {
		t.Problemf("otherData.oriel is damaged or of a later version, so messages and communicators are missing")
	}
	if unpaired > 0 {
		t.Problemf("%d B or E events lack their partner, and are left out", unpaired)
	}
	if unfinished > 0 {
		t.Problemf("%d B events lack their E, and are shown as calls that never returned", unfinished)
	}
	if s.skipped > 0 {
		t.Problemf("%d spans have no usable time, process or communicator, and are left out", s.skipped)
	}
	return t
}

func (s *spans) build(rank int, span span) {
	if span.unfinished && len(span.ops) == 0 {
		s.builder.AddUnfinished(rank, span.Call)
	} else {
		s.builder.Add(rank, span.Call, span.ops)
	}
}

func (s *spans) threadsAsRanks(ids []threadID) *trace.Trace {
	var labels []string
	for _, id := range ids {
		for _, span := range s.threads[id].spans {
			span.Comm, span.ops = trace.None, nil
			s.build(len(labels), span)
		}
		if len(s.threads[id].spans) > 0 {
			labels = append(labels, cmp.Or(s.processNames[id.process], "process "+id.process)+": "+cmp.Or(s.threadNames[id], "thread "+id.thread))
		}
		delete(s.threads, id)
	}
	t := s.builder.Finish("chrome", max(len(labels), 1), nil)
	t.Labels = labels
	return t
}

func (s *spans) processesAsRanks(ids []threadID) *trace.Trace {
	e := s.extension
	s.builder.Comms = e.Comms
	for _, id := range ids {
		rank, err := strconv.Atoi(id.process)
		for _, span := range s.threads[id].spans {
			if err == nil && rank >= 0 && rank < e.Ranks && e.admits(callArgs{Comm: span.Comm, Ops: span.ops}) {
				s.build(rank, span)
			} else {
				s.skipped++
			}
		}
		delete(s.threads, id)
	}
	t := s.builder.Finish("chrome", e.Ranks, e.Hosts)
	if t.Synthetic = e.Synthetic; len(e.Labels) == t.Ranks {
		t.Labels = e.Labels
	}
	t.Inherit(e.Problems, e.Notes)
	return t
}
