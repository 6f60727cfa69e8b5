// Package chrome reads and writes the Trace Event format of Chrome and Perfetto, which is JSON.
package chrome

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"strconv"

	"github.com/oriel-hpc/oriel/trace"
)

type exportedEvent struct {
	Phase    string      `json:"ph"`
	Name     string      `json:"name"`
	Category string      `json:"cat,omitempty"`
	Process  int         `json:"pid"`
	Thread   int         `json:"tid"`
	Time     json.Number `json:"ts"`
	Duration json.Number `json:"dur,omitempty"`
	ID       string      `json:"id,omitempty"`
	Binding  string      `json:"bp,omitempty"`
	Args     any         `json:"args,omitempty"`
}

type exporter struct {
	out       io.Writer
	separator string
	err       error
}

func (e *exporter) put(prefix string, value any) {
	if e.err != nil {
		return
	}
	var text []byte
	if text, e.err = json.Marshal(value); e.err == nil {
		_, e.err = fmt.Fprintf(e.out, "%s%s", prefix, text)
	}
}

func (e *exporter) event(event exportedEvent) {
	e.put(e.separator, event)
	e.separator = ",\n"
}

// Write writes t with a process for each rank, a span for each call and an arrow for each message.
func Write(ctx context.Context, t *trace.Trace, out io.Writer) error {
	e := &exporter{out: out, separator: `,"traceEvents":[` + "\n"}
	e.put(`{"displayTimeUnit":"ns","otherData":`, otherData{extensionOf(t)})
	for rank := range t.Ranks {
		e.writeRank(t, rank)
		if e.err != nil {
			return e.err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	_, err := io.WriteString(out, "\n]}\n")
	return err
}

func (e *exporter) writeRank(t *trace.Trace, rank int) {
	name := fmt.Sprint("rank ", rank)
	if t.Labels != nil {
		name = t.Labels[rank]
	}
	if t.Synthetic {
		name += " (synthetic)"
	}
	if len(t.Problems) > 0 {
		name += " (incomplete trace)"
	}
	e.event(exportedEvent{Phase: "M", Name: "process_name", Process: rank, Time: "0", Args: map[string]string{"name": name}})
	e.event(exportedEvent{Phase: "M", Name: "process_sort_index", Process: rank, Time: "0", Args: map[string]int{"sort_index": rank}})
	arrows := arrowIDs{}
	for _, s := range t.StreamsOf(rank) {
		thread := s.Lane*t.Ranks + rank + 1 // viewers expect a thread's id to be unique in the file
		for call, ops := range s.Calls(0) {
			function := t.Functions[call.Function]
			e.event(exportedEvent{
				Phase: "X", Name: function, Category: trace.FamilyOf(function).String(), Process: rank, Thread: thread,
				Time: microseconds(call.Start), Duration: microseconds(call.Duration()), Args: callArgs{call.Comm, ops, s.IsUnfinished(call), t.Sites[call.Site]},
			})
			for _, op := range ops {
				arrow := exportedEvent{Name: "message", Category: "message", Process: rank, Thread: thread}
				switch op.Kind {
				case trace.Send:
					arrow.Phase, arrow.Time, arrow.ID = "s", microseconds(call.Start), arrows.next(int32(rank), op.Peer, op)
					e.event(arrow)
				case trace.Receive:
					arrow.Phase, arrow.Binding = "f", "e"
					arrow.Time, arrow.ID = microseconds(max(call.Start, call.End-1)), arrows.next(op.Peer, int32(rank), op)
					e.event(arrow)
				}
			}
		}
	}
}

// arrowIDs counts one rank's messages by channel. MPI keeps a channel's messages in order, so sender and
// receiver arrive at the same id without being matched.
type arrowIDs map[[5]int32]int

func (a arrowIDs) next(from, to int32, op trace.Op) string {
	channel := [5]int32{from, to, op.Comm, int32(op.Tag), int32(op.Kind)}
	a[channel]++
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, channel[:4], a[channel])
	return "0x" + strconv.FormatUint(hash.Sum64(), 16)
}

func microseconds(ns int64) json.Number { return json.Number(fmt.Sprintf("%d.%03d", ns/1000, ns%1000)) }
