package executor

import (
	"slices"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// frame is one replay of a graph.
type frame struct {
	base    wire.ID
	program *wire.Program
	tasks   []Task
	open    int // own tasks and children that have not ended
	holder  int32
	result  []wire.Value // a summary, once this subtree has it
	failure *wire.Failure
}

func (e *Executor) handleGraph(m *wire.Message) {
	if m.Epoch != e.epoch {
		return
	}
	switch m.Kind {
	case wire.Install:
		e.graphs[m.ID] = m.Program
		early := e.early
		e.early = nil
		for i := range early {
			e.handleGraph(&early[i])
		}
	case wire.Uninstall:
		delete(e.graphs, m.ID)
	case wire.Replay:
		if program := e.graphs[m.Graph]; program != nil {
			e.replay(m, program)
		} else {
			e.early = append(e.early, *m)
		}
	case wire.CancelFrame:
		if f := e.frames[m.ID]; f != nil {
			e.cancelFrame(m, f)
		} else if slices.ContainsFunc(e.early, func(early wire.Message) bool { return early.ID == m.ID }) {
			e.early = append(e.early, *m)
		}
	default:
		f := e.frames[m.ID]
		f.fail(m.Values[0].Failure)
		if len(m.Values) > 1 {
			f.holder, f.result = m.Peer, slices.Clone(m.Values[1:])
		}
		e.closeOne(f)
	}
}

func (e *Executor) passDown(m *wire.Message, program *wire.Program) {
	for _, child := range program.Children {
		e.Out = append(e.Out, *m)
		e.Out[len(e.Out)-1].To = child
	}
}

func (e *Executor) replay(m *wire.Message, program *wire.Program) {
	e.passDown(m, program)
	f := &frame{base: m.ID, program: program, tasks: make([]Task, len(program.Nodes))}
	f.open = len(f.tasks) + len(program.Children)
	e.frames[f.base] = f

	count := 0
	for i := range program.Nodes {
		count += len(program.Nodes[i].Sources)
	}
	inputs := make([]wire.Input, count)
	for i := range program.Nodes {
		node, n := &program.Nodes[i], len(program.Nodes[i].Sources)
		for k, source := range node.Sources {
			inputs[k] = bind(source, m)
		}
		f.tasks[i] = Task{
			ID: f.base + wire.ID(node.Slot), Action: node.Action, Args: node.Args,
			Inputs: inputs[:n:n], Outputs: len(node.Outputs), frame: f, node: node,
		}
		inputs = inputs[n:]
		e.await(&f.tasks[i])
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
	e.passDown(m, f.program)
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
			f.holder, f.result = e.rank, []wire.Value{value.Summary()}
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
	delete(e.frames, f.base)
	report := wire.Message{
		Kind: wire.FrameDone, To: f.program.Parent, Epoch: e.epoch, ID: f.base, Peer: f.holder,
		Values: append([]wire.Value{{Failure: f.failure}}, f.result...),
	}
	if report.To == wire.NoParent {
		report.Kind, report.To = wire.ReplayDone, 0
	}
	e.Out = append(e.Out, report)
}
