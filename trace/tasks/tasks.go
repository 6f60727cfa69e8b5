// Package tasks records oriel's own tasks and transfers as a trace, which can be viewed while it grows.
package tasks

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/trace"
)

const flushEvery = 250 * time.Millisecond

// Record starts a runtime whose work is recorded in dir. Call finish after closing the runtime.
func Record(config promise.Config, dir string) (rt *promise.Runtime, finish func() error, err error) {
	if err := trace.PrepareFolder(dir); err != nil {
		return nil, nil, err
	}
	r := &recorder{}
	config.Observe = r.observe
	if rt, err = promise.Start(config); err != nil {
		return nil, nil, err
	}
	r.writer = trace.NewNodeWriter(dir, &r.catalog.Names, trace.NodeInfo{Count: rt.Ranks(), Ranks: rt.Ranks()})
	stop, done := make(chan struct{}), make(chan error)
	go func() { done <- r.run(stop) }()
	return rt, func() error {
		close(stop)
		return <-done
	}, nil
}

// A recorder writes from a goroutine of its own, so that a slow disk does not hold up the coordinator.
type recorder struct {
	mu      sync.Mutex
	pending []promise.Event

	catalog trace.Catalog
	writer  *trace.NodeWriter
}

func (r *recorder) observe(events []promise.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = append(r.pending, events...)
}

// take returns the pending events in the order of their starts, which needs the fewest streams.
func (r *recorder) take() []promise.Event {
	r.mu.Lock()
	events := r.pending
	r.pending = nil
	r.mu.Unlock()
	slices.SortFunc(events, func(a, b promise.Event) int { return cmp.Compare(a.Start, b.Start) })
	return events
}

func (r *recorder) run(stop <-chan struct{}) (err error) {
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if events := r.take(); err == nil {
				err = r.write(events, (*trace.NodeWriter).Flush)
			}
		case <-stop:
			if err != nil {
				return errors.Join(errors.New("the trace ends early"), err)
			}
			return r.write(r.take(), (*trace.NodeWriter).Close)
		}
	}
}

func (r *recorder) write(events []promise.Event, flush func(*trace.NodeWriter) error) error {
	for _, e := range events {
		if e.Action != "" {
			r.add(e.Rank, e.Action, e.Start, e.End)
			continue
		}
		// Only the receiver times a transfer. Its sender gets a mark where it starts.
		op := trace.Op{Kind: trace.Receive, Peer: int32(e.From), Comm: trace.None, Bytes: uint64(e.Bytes)}
		r.add(e.Rank, "transfer in", e.Start, e.End, op)
		op.Kind, op.Peer = trace.Send, int32(e.Rank)
		r.add(e.From, "transfer out", e.Start, e.Start, op)
	}
	return flush(r.writer)
}

func (r *recorder) add(rank int, name string, start, end int64, ops ...trace.Op) {
	r.writer.Add(rank, trace.Call{Start: start, End: end, Function: r.catalog.Function(name), Comm: trace.None}, ops)
}
