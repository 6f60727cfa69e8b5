// Package graph compiles a recorded task graph into one program per executor.
package graph

import (
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Anywhere is the Rank of a node that the recorder left to be placed.
const Anywhere = -1

// Node is a recorded task. Its outputs fill Outputs slots from Slot.
type Node struct {
	Action  wire.Action
	Args    []byte
	Sources []wire.Source
	Slot    int32
	Outputs int32
	Rank    int32
	Needs   []wire.ID
}

// Graph is a list of nodes, each after those that it reads.
type Graph struct {
	Nodes  []Node
	Slots  int32
	Result int32 // a slot that nothing in the graph reads
	Impure bool
}

// Recording is what a replay needs: the graph of each step and, if it carries values from one replay
// to the next, the graphs that make the first of those and consume the last. All share their slots.
type Recording struct {
	Step, First, Last *Graph
}

// Carries reports whether a replay depends on the one before.
func (r *Recording) Carries() bool { return r.First != nil }

// Builder records a graph.
type Builder struct {
	graph   Graph
	carries []carry
	carried map[wire.ID]bool // slots
}

type carry struct {
	initial wire.ID
	slot    int32 // -1 until it is set
}

// Add appends a node and returns its first slot. A source from PreviousFrame names a carry, not yet a slot.
func (b *Builder) Add(node Node, impure bool) int32 {
	b.graph.Impure = b.graph.Impure || impure
	return b.graph.add(node)
}

func (g *Graph) add(node Node) int32 {
	node.Slot = g.Slots
	g.Slots += node.Outputs
	g.Nodes = append(g.Nodes, node)
	return node.Slot
}

// Carry declares a value that each replay takes from the one before, and the first from a promise.
func (b *Builder) Carry(initial wire.ID) int {
	b.carries = append(b.carries, carry{initial, -1})
	return len(b.carries) - 1
}

// SetCarry says what the next replay gets.
func (b *Builder) SetCarry(index int, next wire.Source) {
	if next.Origin != wire.ThisFrame || b.carried[next.ID] {
		next.ID = wire.ID(b.copyOf(next))
	}
	if b.carried == nil {
		b.carried = map[wire.ID]bool{}
	}
	b.carried[next.ID] = true
	b.carries[index].slot = int32(next.ID)
}

func (b *Builder) copyOf(source wire.Source) int32 {
	return b.graph.add(Node{Action: wire.Identity, Sources: []wire.Source{source}, Outputs: 1, Rank: Anywhere})
}

// Finish checks the graph, places its nodes on the executors and orders each Move after the earlier readers.
func (b *Builder) Finish(result wire.Source, executors []int32) (*Recording, error) {
	if slices.ContainsFunc(b.carries, func(c carry) bool { return c.slot < 0 }) {
		return nil, errors.New("a carried value was never given its next value")
	}
	g := &b.graph
	if g.Result = int32(result.ID); result.Origin != wire.ThisFrame || b.reads(g.Result) {
		g.Result = b.copyOf(result) // the caller may release or move its result at any time
	}
	for i := range g.Nodes {
		for k := range g.Nodes[i].Sources {
			if source := &g.Nodes[i].Sources[k]; source.Origin == wire.PreviousFrame {
				source.ID = wire.ID(b.carries[source.ID].slot)
			}
		}
	}
	g.place(executors)
	if err := g.orderMoves(); err != nil {
		return nil, err
	}
	recording := &Recording{Step: g}
	if len(b.carries) > 0 {
		recording.First, recording.Last = b.first(), g.last()
	}
	return recording, nil
}

func (b *Builder) reads(slot int32) bool {
	isSlot := func(s wire.Source) bool { return s.Origin == wire.ThisFrame && s.ID == wire.ID(slot) }
	return b.carried[wire.ID(slot)] ||
		slices.ContainsFunc(b.graph.Nodes, func(n Node) bool { return slices.ContainsFunc(n.Sources, isSlot) })
}

// owners returns the rank that makes each slot.
func (g *Graph) owners() []int32 {
	owners := make([]int32, g.Slots)
	for _, node := range g.Nodes {
		for i := range node.Outputs {
			owners[node.Slot+i] = node.Rank
		}
	}
	return owners
}

// place puts a free node with its need, or else with an input that it moves or is the first to use, or else on the next executor in turn.
func (g *Graph) place(executors []int32) {
	owners, homes, turn := g.owners(), map[wire.ID]int32{}, 0
	followed := make([]bool, g.Slots)
	for i := range g.Nodes {
		node := &g.Nodes[i]
		for _, need := range node.Needs {
			if home, ok := homes[need]; ok && node.Rank == Anywhere {
				node.Rank = home
			}
		}
		for _, source := range node.Sources {
			if inGraph(source) && node.Rank == Anywhere && len(node.Needs) == 0 && (!followed[source.ID] || source.Role == wire.Move) {
				node.Rank, followed[source.ID] = owners[source.ID], true
			}
		}
		if node.Rank == Anywhere {
			node.Rank = executors[turn%len(executors)]
			turn++
		}
		for _, need := range node.Needs {
			homes[need] = node.Rank
		}
		for k := range node.Outputs {
			owners[node.Slot+k] = node.Rank
		}
	}
}

func inGraph(s wire.Source) bool { return s.Origin == wire.ThisFrame || s.Origin == wire.PreviousFrame }

// first stands in for a replay before the first: it fills every slot that a step takes from its predecessor.
func (b *Builder) first() *Graph {
	step := &b.graph
	g := &Graph{Slots: step.Slots, Result: step.Result}
	owners, made := step.owners(), map[int32]bool{}
	for _, c := range b.carries {
		made[c.slot] = true
		g.Nodes = append(g.Nodes, Node{
			Action: wire.Identity, Sources: []wire.Source{{Origin: wire.Constant, Role: wire.Copy, ID: c.initial}},
			Slot: c.slot, Outputs: 1, Rank: owners[c.slot],
		})
	}
	empty := func(slot int32) {
		if !made[slot] {
			made[slot] = true
			g.Nodes = append(g.Nodes, Node{Action: wire.Nothing, Slot: slot, Outputs: 1, Rank: owners[slot]})
		}
	}
	for _, node := range step.Nodes {
		for _, source := range node.Sources {
			if source.Origin == wire.PreviousFrame {
				empty(int32(source.ID))
			}
		}
	}
	empty(g.Result)
	return g
}

// last stands in for a replay after the last: it only spends the uses that one would have spent.
func (g *Graph) last() *Graph {
	last := &Graph{}
	for _, node := range g.Nodes {
		var sources []wire.Source
		for _, source := range node.Sources {
			if source.Origin == wire.PreviousFrame {
				sources = append(sources, wire.Source{Origin: wire.PreviousFrame, Role: wire.After, ID: source.ID})
			}
		}
		last.Result = last.add(Node{Action: wire.Nothing, Sources: sources, Outputs: 1, Rank: node.Rank})
	}
	return last
}
