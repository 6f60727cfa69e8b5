package executor

import (
	"slices"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// installed is this rank's part of a graph.
type installed struct {
	*wire.Program
	spare []*frame
}

// frame is one replay of a graph.
type frame struct {
	base    wire.ID
	graph   *installed
	tasks   []Task
	open    int // own tasks and children that have not ended
	holder  int32
	result  wire.Value // a summary
	failure *wire.Failure
}

const noHolder = -1

func (e *Executor) handleGraph(m *wire.Message) {
	if m.Epoch != e.epoch {
		return
	}
	switch m.Kind {
	case wire.Install:
		e.graphs[m.ID] = &installed{Program: m.Program}
		early := e.early
		e.early = nil
		for i := range early {
			e.handleGraph(&early[i])
		}
	case wire.Uninstall:
		delete(e.graphs, m.ID)
	case wire.Replay:
		if graph := e.graphs[m.Graph]; graph != nil {
			e.replay(m, graph)
		} else {
			e.early = append(e.early, *m)
		}
	case wire.CancelFrame:
		if f := e.frames.Get(m.ID); f != nil {
			e.cancelFrame(m, f)
		} else if slices.ContainsFunc(e.early, func(early wire.Message) bool { return early.ID == m.ID }) {
			e.early = append(e.early, *m)
		}
	default:
		f := e.frames.Get(m.ID)
		f.fail(m.Values[0].Failure)
		if len(m.Values) > 1 {
			f.holder, f.result = m.Peer, m.Values[1]
		}
		e.closeOne(f)
	}
}

func (e *Executor) passDown(m *wire.Message, graph *installed) {
	for _, child := range graph.Children {
		e.Out = append(e.Out, *m)
		e.Out[len(e.Out)-1].To = child
	}
}

func (e *Executor) replay(m *wire.Message, graph *installed) {
	e.passDown(m, graph)
	f := reuse(&graph.spare)
	if f.tasks == nil {
		f.tasks = make([]Task, len(graph.Nodes))
	}
	*f = frame{base: m.ID, graph: graph, tasks: f.tasks, open: len(f.tasks) + len(graph.Children), holder: noHolder}
	e.frames.Add(f.base, f)
	for i := range graph.Nodes {
		node, t := &graph.Nodes[i], &f.tasks[i]
		*t = Task{
			ID: f.base + wire.ID(node.Slot), Action: node.Action, Args: node.Args,
			Inputs: slices.Grow(t.Inputs[:0], len(node.Sources)), Outputs: len(node.Outputs), frame: f, node: node,
		}
		for _, source := range node.Sources {
			t.Inputs = append(t.Inputs, bind(source, m))
		}
		e.await(t)
	}
}

func bind(source wire.Source, replay *wire.Message) wire.Input {
	in := wire.Input{ID: source.ID, Role: source.Role}
	switch source.Origin {
	case wire.ThisFrame:
		in.ID += replay.ID
	case wire.PreviousFrame:
		in.ID += replay.Previous
	case wire.Parameter:
		in.Form, in.Value.Head = wire.Inline, replay.Data
	case wire.Constant:
	}
	return in
}

func (e *Executor) cancelFrame(m *wire.Message, f *frame) {
	e.passDown(m, f.graph)
	for i := range f.tasks {
		e.cancel(&f.tasks[i])
	}
}

// fail keeps the first failure, unless it was only a cancellation and a real one comes.
func (f *frame) fail(failure *wire.Failure) {
	if failure != nil && (f.failure == nil || f.failure.Is(wire.Cancelled)) {
		f.failure = failure
	}
}

func (e *Executor) completeNode(t *Task, outputs []wire.Value) {
	f := t.frame
	for i, value := range outputs {
		f.fail(value.Failure)
		id, output := t.ID+wire.ID(i), &t.node.Outputs[i]
		var uses int32
		for _, reader := range output.Readers {
			if reader.Rank == e.rank {
				uses = reader.Uses
			} else {
				e.send(id, value, reader.Rank, reader.Uses)
			}
		}
		if output.Result {
			f.holder, f.result = e.rank, value.Summary()
		} else if uses == 0 {
			e.free(value)
			continue
		}
		s := e.slot(id)
		s.uses, s.home = uses, output.Result
		e.fill(id, s, value)
	}
	e.spendInputs(t)
	e.closeOne(f)
}

func (e *Executor) spendInputs(t *Task) {
	for i, source := range t.node.Sources {
		if source.Origin == wire.ThisFrame || source.Origin == wire.PreviousFrame {
			id := t.Inputs[i].ID
			s := e.store.Get(id)
			if s.uses--; s.uses == 0 && !s.home {
				e.remove(id, s)
			}
		}
	}
}

func (e *Executor) closeOne(f *frame) {
	if f.open--; f.open > 0 {
		return
	}
	e.frames.Remove(f.base)
	f.graph.spare = append(f.graph.spare, f)
	report := wire.Message{Kind: wire.FrameDone, To: f.graph.Parent, Epoch: e.epoch, ID: f.base, Peer: f.holder}
	if report.Values = e.list(wire.Value{Failure: f.failure}, f.result); f.holder == noHolder {
		report.Values = report.Values[:1]
	}
	if report.To == wire.NoParent {
		report.Kind, report.To = wire.ReplayDone, 0
	}
	e.Out = append(e.Out, report)
}
