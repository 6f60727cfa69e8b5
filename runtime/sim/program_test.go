package sim

import (
	"slices"

	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/internal/graph"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// operate makes the random program's next call.
func (tr *trial) operate() {
	switch n := tr.rng.IntN(100); {
	case n < 6:
		tr.openPromise()
		tr.resolve()
	case n < 9:
		tr.openPromise()
	case n < 12 && len(tr.open) > 0:
		tr.resolve()
	case n < 58 || len(tr.live) == 0:
		tr.exec()
	case n < 66:
		tr.group(tr.chance(2))
	case n < 69:
		k := tr.live[tr.rng.IntN(len(tr.live))]
		*k.cancelled = true
		tr.table.Cancel(k.id)
	case n < 76:
		i := tr.rng.IntN(len(tr.live))
		tr.table.Release(tr.live[i].id)
		tr.live = slices.Delete(tr.live, i, i+1)
	case n < 84:
		if k := tr.pick(1); len(k) > 0 {
			tr.get(k[0])
		}
	case n < 88 || len(tr.recordings) == 0:
		tr.record()
	case n < 99:
		tr.recordings[tr.rng.IntN(len(tr.recordings))].replay()
	default:
		tr.table.CloseRecording(tr.recordings[0].recording)
		tr.recordings = tr.recordings[1:]
	}
}

func (tr *trial) randomUses() int { return tr.rng.IntN(2) * (1 + tr.rng.IntN(3)) }

func (tr *trial) remember(k *known) *known {
	if k.cancelled == nil {
		k.cancelled = new(bool)
	}
	tr.live = append(tr.live, k)
	return k
}

func (tr *trial) forget(k *known) {
	tr.live = slices.DeleteFunc(tr.live, func(other *known) bool { return other == k })
}

// pick returns up to n different promises, mostly recent ones, and counts a use of each.
func (tr *trial) pick(n int) (picked []*known) {
	for range min(n, len(tr.live)) {
		k := tr.live[len(tr.live)-1-tr.rng.IntN(1+tr.rng.IntN(len(tr.live)))]
		if !slices.Contains(picked, k) && choicesOf(picked)*k.choices <= 32 {
			picked = append(picked, k)
		}
	}
	for _, k := range picked {
		if k.uses--; k.uses == 0 {
			tr.forget(k)
		}
	}
	return picked
}

func choicesOf(inputs []*known) int {
	choices := 1
	for _, k := range inputs {
		choices *= k.choices
	}
	return choices
}

func (tr *trial) outcomesOf(inputs []*known) (outcomes []outcome) {
	for _, k := range inputs {
		outcomes = append(outcomes, tr.outcomeOf(k))
	}
	return outcomes
}

func (tr *trial) openPromise() {
	uses := tr.randomUses()
	k := &known{id: tr.table.Open(uses), uses: uses, choices: 1}
	k.evaluate = func() outcome { return outcome{values: []uint64{uint64(k.id)}, fragile: k.id%2 == 0} }
	tr.open = append(tr.open, tr.remember(k))
}

func (tr *trial) resolve() {
	k := tr.open[len(tr.open)-1]
	tr.open = tr.open[:len(tr.open)-1]
	value := tr.value(0, uint64(k.id), k.id%2 == 0)
	if tr.table.Settle(k.id, value) != nil { // cancelled, or released and unused
		release(value.Arrays)
	}
}

func (tr *trial) randomJob() job {
	return job{Seed: tr.rng.Uint64(), Array: !tr.chance(3), Fails: tr.chance(40)}
}

func (tr *trial) randomRank() int {
	if tr.chance(2) {
		return coordinator.Anywhere
	}
	return tr.executors[tr.rng.IntN(len(tr.executors))]
}

func (tr *trial) exec() {
	j, inputs := tr.randomJob(), tr.pick(tr.rng.IntN(4))
	j.Impure = tr.chance(15)
	spec := coordinator.Task{
		Action: wire.FirstAction + wire.Action(tr.rng.IntN(3)), Args: j.encode(), Impure: j.Impure,
		Outputs: 1 + tr.rng.IntN(5)/3*tr.rng.IntN(3), Rank: tr.randomRank(), Uses: tr.randomUses(),
	}
	if tr.chance(4) {
		spec.Needs = []wire.ID{wire.ID(1 + tr.rng.IntN(3))}
	}
	for _, k := range inputs {
		edge := coordinator.Edge{ID: k.id}
		if tr.chance(4) {
			edge.Role = wire.Move
			tr.forget(k)
		}
		spec.Inputs = append(spec.Inputs, edge)
	}
	first, cancelled := tr.table.Submit(&spec), new(bool)
	for part := range spec.Outputs {
		tr.remember(&known{
			id: first + wire.ID(part), uses: spec.Uses, choices: choicesOf(inputs), cancelled: cancelled,
			evaluate: func() outcome { return j.evaluate(part, tr.outcomesOf(inputs)) },
		})
	}
}

func (tr *trial) group(all bool) {
	members := tr.pick(1 + tr.rng.IntN(3))
	var ids []wire.ID
	for _, k := range members {
		ids = append(ids, k.id)
	}
	k := &known{uses: tr.randomUses(), choices: choicesOf(members)}
	if all {
		k.id, k.evaluate = tr.table.All(ids, k.uses), func() outcome { return sumOf(tr.outcomesOf(members)) }
		tr.remember(k)
		return
	}
	k.id, k.choices = tr.table.Any(ids, k.uses), k.choices*max(len(members), 1)
	k.evaluate = func() outcome {
		either := outcome{mayFail: true}
		for _, o := range tr.outcomesOf(members) {
			mayFail := o.mayFail || tr.mayBeLost(o)
			either = outcome{append(either.values, o.values...), either.mayFail && mayFail, either.fragile || o.fragile}
		}
		return either
	}
	tr.remember(k)
}

// recorded is a random graph, and its sequential meaning.
type recorded struct {
	*trial
	recording *coordinator.Recording
	constants []*known
	initials  []*known
	nodes     []recordedNode
	carried   []wire.Source
	result    wire.Source
	frames    []*known
}

type recordedNode struct {
	job
	sources []wire.Source
	outputs int
}

func (tr *trial) record() {
	r, b := &recorded{trial: tr}, &graph.Builder{}
	sources := []wire.Source{{Origin: wire.Parameter}}
	for _, k := range tr.pick(tr.rng.IntN(4)) {
		if k.choices > 1 {
			entry, _ := tr.table.Lookup(k.id)
			tr.table.Spend(entry)
			continue
		}
		if tr.chance(2) {
			r.constants, sources = append(r.constants, k), append(sources, wire.Source{Origin: wire.Constant, ID: k.id})
		} else {
			r.initials, sources = append(r.initials, k), append(sources, wire.Source{Origin: wire.PreviousFrame, ID: wire.ID(b.Carry(k.id))})
		}
	}
	r.addNode(b, slices.Clone(sources), &sources) // so that every constant is used
	for range tr.rng.IntN(12) {
		var chosen []wire.Source
		for _, i := range tr.rng.Perm(len(sources))[:min(tr.rng.IntN(4), len(sources))] {
			chosen = append(chosen, sources[i])
		}
		for i, source := range chosen {
			if source.Origin <= wire.PreviousFrame && tr.chance(3) {
				chosen[i].Role = wire.Move
				sources = slices.DeleteFunc(sources, func(s wire.Source) bool { return s == source })
			}
		}
		r.addNode(b, chosen, &sources)
	}
	for i := range r.initials {
		r.carried = append(r.carried, sources[tr.rng.IntN(len(sources))])
		b.SetCarry(i, r.carried[i])
	}
	r.result = sources[tr.rng.IntN(len(sources))]
	executors := make([]int32, len(tr.executors))
	for i, rank := range tr.executors {
		executors[i] = int32(rank)
	}
	graphs, err := b.Finish(r.result, executors)
	if err != nil {
		panic(err)
	}
	r.recording, _ = tr.table.Record(graphs)
	tr.recordings = append(tr.recordings, r)
}

func (r *recorded) addNode(b *graph.Builder, chosen []wire.Source, sources *[]wire.Source) {
	node := recordedNode{r.randomJob(), chosen, 1 + r.rng.IntN(3)}
	node.Fails = r.chance(200)
	r.nodes = append(r.nodes, node)
	slot := b.Add(graph.Node{
		Action: wire.FirstAction, Args: node.encode(), Sources: slices.Clone(chosen), Outputs: int32(node.outputs), Rank: int32(r.randomRank()),
	}, false)
	for part := range node.outputs {
		*sources = append(*sources, wire.Source{ID: wire.ID(int(slot) + part)})
	}
}

func (r *recorded) replay() {
	for range 1 + r.rng.IntN(8)/7*r.rng.IntN(20) {
		frame, uses := len(r.frames), r.randomUses()
		k := &known{id: r.table.Replay(r.recording, word(uint64(frame)), uses), uses: uses, choices: 1}
		k.evaluate = func() outcome { return r.evaluate(frame) }
		r.frames = append(r.frames, r.remember(k))
	}
}

func (r *recorded) evaluate(frame int) (result outcome) {
	previous, first := r.outcomesOf(r.initials), frame
	if len(previous) > 0 {
		first = 0
	}
	mayFail := false
	for f := first; f <= frame; f++ {
		var slots []outcome
		read := func(s wire.Source) outcome {
			switch s.Origin {
			case wire.ThisFrame:
				return slots[s.ID]
			case wire.PreviousFrame:
				return previous[s.ID]
			case wire.Parameter:
				return outcome{values: []uint64{uint64(f)}}
			default:
				return r.outcomeOf(r.constants[slices.IndexFunc(r.constants, func(k *known) bool { return k.id == s.ID })])
			}
		}
		for _, node := range r.nodes {
			var inputs []outcome
			for _, source := range node.sources {
				inputs = append(inputs, read(source))
			}
			for part := range node.outputs {
				slots = append(slots, node.evaluate(part, inputs))
			}
		}
		whole := sumOf(slots)
		mayFail = mayFail || whole.mayFail || *r.frames[f].cancelled
		if result = read(r.result); len(whole.values) == 0 {
			result.values = nil
		}
		var next []outcome
		for _, source := range r.carried {
			next = append(next, read(source))
		}
		previous = next
	}
	return outcome{result.values, mayFail, true}
}
