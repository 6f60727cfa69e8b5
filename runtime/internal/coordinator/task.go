package coordinator

import (
	"slices"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Anywhere is the Rank of a task that the coordinator places.
const Anywhere = -1

// Task describes a task to submit.
type Task struct {
	Action  wire.Action
	Args    []byte // copied by Submit
	Inputs  []Edge
	Needs   []wire.ID
	Outputs int
	Rank    int
	Uses    int // of each output; 0 if they are not counted
	Impure  bool
	Variant uint16 // tasks of one action and variant are expected to take about as long
}

// Edge is a promise that a task uses.
type Edge struct {
	ID   wire.ID
	Role wire.Role
}

type kind uint8

const (
	work kind = iota
	replay
	// The kinds below never run. They hold their inputs for as long as their entry or recording lives.
	allOf
	anyOf
	alias
	keeper
)

type stage uint8

const (
	waiting  stage = iota // for its producers to be assigned
	queued                // for an executor
	deferred              // for its inputs to be done, as no executor had room to take it early
	assigned
	finished
)

type task struct {
	kind    kind
	stage   stage
	impure  bool
	variant uint16
	rank    int32
	pending int32  // inputs that are not done; for a group, members that have not settled
	located int32  // inputs already known to have a place
	ranOn   uint32 // the last epoch that its executor began while running it
	action  wire.Action
	id      wire.ID
	args    []byte
	inputs  []input
	outputs []*Entry
	needs   []wire.ID

	site       *site // while it counts in a site's load
	preferring bool  // it is in that site's preferred queue
	cost       int64
	estimate   *estimate
	gate       *Entry
	frame      *frame

	// Room for the usual case, so that a task is one allocation.
	output     Entry
	outputRoom [1]*Entry
	inputRoom  [2]input
	argsRoom   [argsRoom]byte
}

const argsRoom = 32

type input struct {
	entry *Entry
	role  wire.Role
}

func (c *Coordinator) newTask(k kind, outputs int) *task {
	t := c.blankTask()
	t.kind, t.rank, t.id = k, Anywhere, c.reserve(outputs)
	t.inputs, t.outputs = t.inputRoom[:0], t.outputRoom[:0]
	for i := range outputs {
		e := &t.output
		if i > 0 {
			e = &Entry{}
		}
		t.outputs = append(t.outputs, c.enter(e, t.id+wire.ID(i)))
	}
	return t
}

// Submit adds a task and returns the id of its first output. A task that uses a promise which
// is gone is rejected at once.
func (c *Coordinator) Submit(spec *Task) wire.ID {
	t := c.newTask(work, spec.Outputs)
	t.action, t.args, t.needs = spec.Action, append(t.argsRoom[:0], spec.Args...), spec.Needs
	t.rank, t.impure, t.variant = int32(spec.Rank), spec.Impure, spec.Variant
	for _, e := range t.outputs {
		e.own(spec.Uses)
	}
	c.launch(t, c.connect(t, spec.Inputs))
	return t.id
}

// Fetch adds a task that brings a held entry's value to rank 0, in the given role, and returns its entry, held.
func (c *Coordinator) Fetch(e *Entry, role wire.Role) (wire.ID, *Entry) {
	t := c.newTask(work, 1)
	t.action, t.rank = wire.Fetch, 0
	c.Hold(&t.output)
	var refusal *wire.Failure
	if e.spoiled {
		refusal = errMoved
	}
	c.consume(t, e, role)
	c.launch(t, refusal)
	return t.id, &t.output
}

// connect makes t a consumer of its inputs, and spends one use of each, however often it names it.
func (c *Coordinator) connect(t *task, edges []Edge) (refusal *wire.Failure) {
	for _, edge := range edges {
		e, failure := c.Lookup(edge.ID)
		if failure == nil && e.user == t.id && (edge.Role == wire.Move || e.moved) {
			failure = errMoved
		}
		if failure != nil {
			refusal = failure
			continue
		}
		e.user = t.id
		if edge.Role == wire.Move {
			e.moved = true
			c.lastMoved[e.id%wire.ID(len(c.lastMoved))] = e.id
		}
		c.consume(t, e, edge.Role)
	}
	for i := range len(t.inputs) {
		if e := t.inputs[i].entry; t.inputs[i].role == wire.Move {
			c.prepareMove(t, i)
			c.disown(e)
		} else if e.user == t.id {
			e.user = 0
			c.Spend(e)
		}
	}
	return refusal
}

func (c *Coordinator) consume(t *task, e *Entry, role wire.Role) {
	if len(e.consumers) > 2*int(e.holds)+4 {
		e.consumers = slices.DeleteFunc(e.consumers, func(user consumer) bool { return user.task.stage == finished })
	}
	if t.gate == nil {
		t.gate = gateOf(e)
	}
	e.holds++
	e.consumers = append(e.consumers, consumer{t, role})
	t.inputs = append(t.inputs, input{e, role})
	if t.kind >= allOf {
		e.member = true
	} else if !e.done {
		t.pending++
	}
}

// prepareMove makes t wait for the earlier readers of an input. If All, Any or a recorded graph still holds
// the value, its readers are not known yet, and t gets a copy instead.
func (c *Coordinator) prepareMove(t *task, index int) {
	e := t.inputs[index].entry
	shares := func(user consumer) bool { return user.task.kind >= allOf && user.task.stage != finished }
	if e.group != nil || slices.ContainsFunc(e.consumers, shares) {
		t.inputs[index].role = wire.Copy
		return
	}
	e.spoiled = true
	for _, user := range e.consumers {
		if reader := user.task; reader != t && reader.stage != finished && user.role != wire.After && reader.kind == work {
			signal := c.newTask(work, 1) // an empty value, so that the reader's own need not travel
			signal.action = wire.Nothing
			c.consume(signal, reader.outputs[0], wire.After)
			c.consume(t, &signal.output, wire.After)
			c.launch(signal, nil)
		}
	}
}

func (c *Coordinator) launch(t *task, refusal *wire.Failure) {
	c.unfinished++
	c.countGated(t, 1)
	weight := t.weight()
	for _, e := range t.outputs {
		e.task, e.weight = t, weight
	}
	for _, in := range t.inputs {
		if in.entry.failure != nil && in.role != wire.After {
			refusal = in.entry.failure
			break
		}
	}
	if refusal != nil {
		c.fail(t, refusal)
	}
	c.woken.Push(t)
}

// fail settles a task's outputs as failed now. An assigned task is told to stop, and ends when its executor says so.
func (c *Coordinator) fail(t *task, failure *wire.Failure) {
	if t.outputs[0].state != Pending {
		return
	}
	for _, e := range t.outputs {
		c.setState(e, failure)
	}
	carries := t.kind == replay && t.frame.recording.carries()
	if carries {
		t.frame.recording.stop(t.id, failure)
	}
	mustRun := carries && t.frame.graph != t.frame.recording.graphs.Step // the steps are chained from the first to the last
	if t.stage == assigned {
		c.interrupt(t)
	} else if !mustRun {
		c.abandon(t, failure)
	}
}

func (c *Coordinator) interrupt(t *task) {
	if t.kind == replay {
		c.send(t.frame.top, wire.Message{Kind: wire.CancelFrame, ID: t.id})
	} else {
		c.send(t.site.rank, wire.Message{Kind: wire.Cancel, ID: t.id})
	}
}

// abandon ends a task that no executor has.
func (c *Coordinator) abandon(t *task, failure *wire.Failure) {
	c.finish(t, nowhere, slices.Repeat([]wire.Value{{Failure: failure}}, len(t.outputs)))
}

func (c *Coordinator) finish(t *task, home int32, values []wire.Value) {
	c.unfinished--
	c.countGated(t, -1)
	c.withdraw(t)
	outputs := t.outputs
	var lineage *recipe
	for i, e := range outputs {
		if len(values[i].Arrays) > 0 && e.weight > 0 {
			if lineage == nil {
				lineage = t.recipe()
			}
			e.recipe = lineage
		}
	}
	if t.leaveInputs() && t.stage == assigned && t.kind == work && len(outputs) == 1 && c.epoch == 0 {
		t.output.reusable = t
	}
	c.retire(t)
	for i, e := range outputs {
		c.complete(e, home, values[i])
	}
	if t.kind == replay {
		c.replayEnded(t)
	}
	t.outputRoom[0] = nil
}

// retire lets go of a task's inputs, so that a long chain does not keep its own past alive.
func (c *Coordinator) retire(t *task) {
	t.stage = finished
	for _, in := range t.inputs {
		c.Unhold(in.entry)
	}
	t.inputs, t.outputs, t.args, t.gate, t.inputRoom = nil, nil, nil, nil, [2]input{}
}

func (c *Coordinator) inputDone(t *task) {
	if t.kind >= allOf || t.stage == finished {
		return
	}
	if t.pending--; t.pending > 0 {
		return
	}
	if t.site != nil {
		c.adjust(t.site, 0, t.cost)
	}
	if t.stage == deferred {
		t.stage = waiting
		c.woken.Push(t)
	}
}
