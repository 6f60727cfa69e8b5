package promise

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/internal/graph"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Graph records the tasks given to [Exec] and [Parts] in place of running them. Its promises mean nothing
// outside it, and need no Release. Promises from outside are constants, the same in every replay.
type Graph struct {
	builder   graph.Builder
	rt        *Runtime // nil for an outline
	executors []int
	serial    wire.ID
	own       []wire.ID // promises made for the graph, to release once the recording holds them
	err       error
}

// The id of a promise in a graph is recordedBit, the graph's serial number, an origin and an index.
const (
	recordedBit = 1 << 63
	serialShift = 36
	originShift = 32
)

var graphSerial atomic.Uint64

// Executors returns the ranks that take tasks, for [On]. A task without On goes where its needs or inputs are.
func (g *Graph) Executors() []int { return g.executors }

func (g *Graph) id(origin wire.Origin, index int) wire.ID {
	return g.serial | wire.ID(origin)<<originShift | wire.ID(index)
}

func (g *Graph) source(id wire.ID, role wire.Role) wire.Source {
	source := wire.Source{Origin: wire.Constant, Role: role, ID: id}
	switch {
	case role == wire.Reference:
		g.fail(errors.New("ByReference cannot be used in a recorded graph"))
	case id&recordedBit == 0 && role == wire.Move:
		g.fail(errors.New("a recorded graph cannot Move a promise from outside, since each replay needs it; use Carry"))
	case id&recordedBit == 0:
	case id>>serialShift != g.serial>>serialShift:
		g.fail(errors.New("a recorded graph uses a promise of another graph"))
	default:
		source.Origin, source.ID = wire.Origin(id>>originShift&0xf), wire.ID(uint32(id))
	}
	return source
}

func (g *Graph) fail(err error) {
	if g.err == nil {
		g.err = err
	}
}

func (g *Graph) submit(c *call) wire.ID {
	if g.fail(c.err); c.err == nil && g.rt != nil {
		g.fail(g.rt.checkAction(c))
	}
	node := graph.Node{Action: c.task.Action, Outputs: int32(c.task.Outputs), Rank: int32(c.task.Rank), Needs: c.task.Needs}
	if len(c.encoder.Arrays) == 0 || g.rt == nil {
		node.Args = bytes.Clone(c.encoder.Head)
	} else {
		node.Sources = append(node.Sources, wire.Source{Origin: wire.Constant, Role: wire.Arguments, ID: g.putArguments(c)})
	}
	for _, edge := range c.edges {
		node.Sources = append(node.Sources, g.source(edge.ID, edge.Role))
	}
	return g.id(wire.ThisFrame, int(g.builder.Add(node, c.task.Impure)))
}

func (g *Graph) putArguments(c *call) wire.ID {
	id := New[struct{}](g.rt).id
	g.own = append(g.own, id)
	value, err := pack(c.encoder.Head, c.encoder.Arrays, g.rt.copyIn)
	if err == nil {
		err = g.rt.settle(id, value)
	}
	g.fail(err)
	return id
}

// Carried is a value that each replay hands to the next, on the executors.
type Carried[T any] struct {
	// Previous is what the last replay left, or the initial value in the first.
	Previous Promise[T]

	graph *Graph
	index int
}

// Carry declares a carried value. The first replay gets a copy of initial, a promise from outside the graph.
// If a replay is cancelled, or leaves a failure to carry, all later ones fail; after a lost rank, with [ErrLost].
func Carry[T any](g *Graph, initial Promise[T]) Carried[T] {
	if initial.id == 0 || initial.id&recordedBit != 0 {
		g.fail(errors.New("the initial value of Carry must be a promise from outside the graph"))
	}
	index := g.builder.Carry(initial.id)
	return Carried[T]{Promise[T]{id: g.id(wire.PreviousFrame, index)}, g, index}
}

// Next says what the following replay gets as Previous.
func (c Carried[T]) Next(p Promise[T]) {
	c.graph.builder.SetCarry(c.index, c.graph.source(p.id, wire.Read))
}

// Recording is a task graph installed on the executors. A replay costs rank 0 one message down a tree
// and one back up, however many tasks it has.
type Recording[P, R any] struct {
	rt        *Runtime
	recording *coordinator.Recording
	replayed  time.Duration // when last, if the ranks poll
}

// Record calls build once and keeps the graph that it makes. params stands for the value given to each replay,
// and the promise that build returns is each replay's result.
func Record[P, R any](rt *Runtime, build func(g *Graph, params Promise[P]) Promise[R]) (*Recording[P, R], error) {
	g := &Graph{rt: rt, executors: rt.Executors()}
	graphs, err := compile(g, build)
	rt.mu.Lock()
	defer rt.leave()
	defer func() {
		for _, id := range g.own {
			rt.table.Release(id)
		}
	}()
	if rt.closing {
		return nil, ErrClosed
	}
	if err != nil {
		return nil, err
	}
	recording, refusal := rt.table.Record(graphs)
	if refusal != nil {
		return nil, errorOf(refusal)
	}
	return &Recording[P, R]{rt: rt, recording: recording}, nil
}

// Outline is Record without a runtime, for package sim. Every rank is an executor.
func Outline[P, R any](ranks int, build func(g *Graph, params Promise[P]) Promise[R]) (*graph.Recording, error) {
	g := &Graph{executors: make([]int, ranks)}
	for rank := range ranks {
		g.executors[rank] = rank
	}
	return compile(g, build)
}

func compile[P, R any](g *Graph, build func(*Graph, Promise[P]) Promise[R]) (*graph.Recording, error) {
	g.serial = recordedBit | wire.ID(graphSerial.Add(1))<<serialShift
	executors := make([]int32, len(g.executors))
	for i, rank := range g.executors {
		executors[i] = int32(rank)
	}
	result := build(g, Promise[P]{id: g.id(wire.Parameter, 0)})
	if result.id == 0 {
		g.fail(errors.New("a recorded graph must return a promise"))
	}
	source := g.source(result.id, wire.Read)
	if g.err != nil {
		return nil, g.err
	}
	graphs, err := g.builder.Finish(source, executors)
	if errors.Is(err, graph.ErrUseAfterMove) {
		return nil, fmt.Errorf("in a recorded graph: %w", ErrMoved)
	}
	return graphs, err
}

// Replay runs the graph once more and returns the promise of its result, which rejects if any task in it fails.
// Replays may overlap. params is copied to every executor in the graph, so it should be small.
func (r *Recording[P, R]) Replay(params P, options ...Option) Promise[R] {
	data, err := marshal(params)
	rt := r.rt
	rt.mu.Lock()
	defer rt.leave()
	switch {
	case !rt.admit():
		return Promise[R]{}
	case err != nil:
		return Promise[R]{id: rt.put(wire.Value{Failure: failureOf(err)}, usesOf(options))}
	}
	id := rt.table.Replay(r.recording, data, usesOf(options))
	if rt.share.polls {
		r.alertRanks()
	}
	return Promise[R]{id: id}
}

// alertAfter is the pause between replays in which ranks on other nodes fall back to their slowest polling.
const alertAfter = 40 * time.Millisecond

// alertRanks sends each rank of the graph an empty packet after a pause, which makes it poll quickly again.
// Otherwise the replay would wait for a slow poll at each level of its tree in turn.
func (r *Recording[P, R]) alertRanks() {
	rt, previous := r.rt, r.replayed
	if r.replayed = now(); r.replayed-previous < alertAfter {
		return
	}
	rt.drain() // the replay itself goes first
	for _, rank := range r.recording.Ranks() {
		if int(rank) != rt.rank {
			rt.openPacket(rank)
		}
	}
	rt.flush()
}

// Close takes the graph off the executors, once the replays already asked for have ended.
func (r *Recording[P, R]) Close() {
	r.rt.mu.Lock()
	defer r.rt.leave()
	r.rt.table.CloseRecording(r.recording)
}
