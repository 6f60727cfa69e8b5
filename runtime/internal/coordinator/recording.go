package coordinator

import (
	"github.com/oriel-hpc/oriel/runtime/internal/graph"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// replayWindow is how many replays of one recording the executors hold at a time.
const replayWindow = 16

// Recording is a graph that can be replayed.
type Recording struct {
	graphs    *graph.Recording
	constants map[wire.ID]*Entry // by the id that the graphs use
	keeper    *task              // holds the constants of the steps
	installed map[*graph.Graph]*installation
	queue     taskQueue
	previous  wire.ID
	open      int // replays that have not ended
	inFlight  int
	closed    bool
	broken    *wire.Failure // why no replay can run
	stopped   *wire.Failure // why the carried values are void, after the replay at stoppedAt
	stoppedAt wire.ID
}

type installation struct {
	id    wire.ID
	ranks []int32 // the top of the tree first
}

// frame is the part of a replay's task that other tasks lack.
type frame struct {
	recording *Recording
	graph     *graph.Graph
	top       int32
	keeper    *task
}

// Ranks returns the ranks that the graph of an ordinary replay is installed on, if it is.
func (r *Recording) Ranks() []int32 {
	if installed := r.installed[r.graphs.Step]; installed != nil {
		return installed.ranks
	}
	return nil
}

// carries reports whether the executors hold values from one replay to the next.
func (r *Recording) carries() bool { return r.graphs.Carries() && r.broken == nil }

// stop notes a failure that the executors see as a cancellation, or if they are quick not at all.
func (r *Recording) stop(at wire.ID, failure *wire.Failure) {
	if r.stopped == nil || at < r.stoppedAt {
		r.stopped, r.stoppedAt = failure, at
	}
}

// Record takes over a compiled graph, and spends one use of each promise that it reads.
func (c *Coordinator) Record(graphs *graph.Recording) (*Recording, *wire.Failure) {
	r := &Recording{graphs: graphs, constants: map[wire.ID]*Entry{}, installed: map[*graph.Graph]*installation{}}
	ids := graphs.Step.Constants()
	if graphs.Carries() {
		ids = append(ids, graphs.First.Constants()...)
	}
	for _, id := range ids {
		if _, refusal := c.Lookup(id); refusal != nil {
			return nil, refusal
		}
	}
	for _, id := range ids {
		if r.constants[id] == nil {
			r.constants[id] = c.holdAsConstant(c.table.Get(id))
			defer c.Unhold(r.constants[id])
		}
	}
	r.keeper = c.newTask(keeper, 0)
	for _, id := range graphs.Step.Constants() {
		c.consume(r.keeper, r.constants[id], wire.Read)
	}
	c.recordings[r] = true
	if graphs.Carries() {
		c.queueReplay(r, graphs.First, nil)
	}
	return r, nil
}

// holdAsConstant returns e, held, or for All and Any a copy, since a graph's inputs are plain values.
func (c *Coordinator) holdAsConstant(e *Entry) *Entry {
	constant := e
	if e.group != nil {
		t := c.newTask(work, 1)
		t.action, constant = wire.Identity, &t.output
		c.consume(t, e, wire.Read)
		defer c.launch(t, nil)
	}
	constant.remembered = true
	c.Hold(constant)
	c.Spend(e)
	return constant
}

var errClosed = &wire.Failure{Causes: wire.Released, Text: "recorded graph replayed after Close"}

// Replay runs a recording with a parameter, and returns the id of its result.
func (c *Coordinator) Replay(r *Recording, parameter []byte, uses int) wire.ID {
	if r.closed {
		id := c.Open(uses)
		c.Settle(id, wire.Value{Failure: errClosed})
		return id
	}
	t := c.newReplay(r, r.graphs.Step, parameter)
	t.output.own(uses)
	c.launchReplay(t)
	return t.output.id
}

func (c *Coordinator) queueReplay(r *Recording, g *graph.Graph, parameter []byte) {
	c.launchReplay(c.newReplay(r, g, parameter))
}

func (c *Coordinator) newReplay(r *Recording, g *graph.Graph, parameter []byte) *task {
	t := c.newTask(replay, 0)
	t.id, t.args, t.impure = c.reserve(int(g.Slots)), parameter, g.Impure || r.graphs.Carries()
	t.outputs = append(t.outputs, c.enter(&t.output, t.id+wire.ID(g.Result)))
	t.frame = &frame{recording: r, graph: g}
	r.open++
	switch g {
	case r.graphs.Step:
		for _, in := range r.keeper.inputs {
			c.consume(t, in.entry, wire.Read)
		}
	case r.graphs.First: // a keeper, so that a Move of an initial value cannot overtake the copy made of it
		t.frame.keeper = c.newTask(keeper, 0)
		for _, id := range g.Constants() {
			c.consume(t, r.constants[id], wire.Read)
			c.consume(t.frame.keeper, r.constants[id], wire.Read)
		}
	}
	return t
}

func (c *Coordinator) launchReplay(t *task) {
	r := t.frame.recording
	r.queue.Push(t)
	c.launch(t, r.broken)
}

// CloseRecording gives a recording up. Replays already asked for still run.
func (c *Coordinator) CloseRecording(r *Recording) {
	if r.closed {
		return
	}
	if r.carries() {
		c.queueReplay(r, r.graphs.Last, nil)
	}
	r.closed = true
	c.uninstallIfUnused(r)
}

func (c *Coordinator) uninstallIfUnused(r *Recording) {
	if !r.closed || r.open > 0 {
		return
	}
	for _, g := range []*graph.Graph{r.graphs.First, r.graphs.Step, r.graphs.Last} {
		if installed := r.installed[g]; installed != nil {
			for _, rank := range installed.ranks {
				c.send(rank, wire.Message{Kind: wire.Uninstall, ID: installed.id})
			}
		}
	}
	c.retire(r.keeper)
	delete(c.recordings, r)
}

// advanceRecording starts the replays of a recording, in order.
func (c *Coordinator) advanceRecording(r *Recording) {
	for t, ok := r.queue.Peek(); ok && r.inFlight < replayWindow; t, ok = r.queue.Peek() {
		if t.stage == waiting && r.stopped != nil && t.id > r.stoppedAt && t.frame.graph == r.graphs.Step {
			c.fail(t, r.stopped)
		}
		if t.stage == waiting {
			if !c.locate(t) {
				return
			}
			c.startReplay(t)
		}
		r.queue.Pop()
	}
}

func (c *Coordinator) startReplay(t *task) {
	f := t.frame
	installed := f.recording.installed[f.graph]
	if installed == nil {
		installed = c.install(f.recording, f.graph)
	}
	t.stage, f.top = assigned, installed.ranks[0]
	f.recording.inFlight++
	c.assigned++
	c.replays[t.id] = t
	c.send(f.top, wire.Message{Kind: wire.Replay, ID: t.id, Graph: installed.id, Previous: f.recording.previous, Data: t.args})
	f.recording.previous = t.id
	if t.output.state != Pending {
		c.interrupt(t)
	}
}

func (c *Coordinator) install(r *Recording, g *graph.Graph) *installation {
	var next *graph.Graph
	if g != r.graphs.Last {
		next = r.graphs.Step
	}
	installed := &installation{id: c.reserve(1)}
	current := func(id wire.ID) wire.ID { return r.constants[id].target().id }
	for _, part := range graph.Compile(g, next, c.hosts(), current) {
		for _, id := range part.Constants {
			c.replicate(c.table.Get(id), part.Rank)
		}
		c.send(part.Rank, wire.Message{Kind: wire.Install, ID: installed.id, Program: part.Program})
		installed.ranks = append(installed.ranks, part.Rank)
	}
	r.installed[g] = installed
	return installed
}

// hosts returns the function that gives each lost rank's work to an executor that is left.
func (c *Coordinator) hosts() func(int32) int32 {
	executors := c.Executors()
	return func(rank int32) int32 {
		if c.sites[rank].lost {
			return int32(executors[int(rank)%len(executors)])
		}
		return rank
	}
}

func (c *Coordinator) replayDone(m *wire.Message) {
	t := c.replays[m.ID]
	failure := m.Values[0].Failure
	if r := t.frame.recording; r.stopped != nil && t.id > r.stoppedAt {
		failure = r.stopped
	}
	if failure != nil && t.output.state == Pending {
		c.setState(&t.output, failure)
	}
	c.recall(t)
	c.finish(t, m.Peer, m.Values[1:])
}

// recall notes that the executors no longer have a replay.
func (c *Coordinator) recall(t *task) {
	delete(c.replays, t.id)
	t.frame.recording.inFlight--
}

func (c *Coordinator) replayEnded(t *task) {
	r := t.frame.recording
	if t.frame.keeper != nil {
		c.retire(t.frame.keeper)
	}
	r.open--
	c.woken.Push(t)
	c.uninstallIfUnused(r)
}
