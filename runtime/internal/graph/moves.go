package graph

import (
	"errors"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// ErrUseAfterMove is the error of a graph in which a node uses what an earlier one has moved.
var ErrUseAfterMove = errors.New("a promise in the graph is used after Move")

// use is a node that reads a slot, in the slot's own frame or in the next.
type use struct {
	node   int
	origin wire.Origin
}

// orderMoves makes each node that moves a slot wait for the slot's other readers. The readers in a
// slot's own frame come before those in the next.
func (g *Graph) orderMoves() error {
	readers, moved := make([][]use, g.Slots), make([]bool, g.Slots)
	signals := map[int]int32{}
	recorded := len(g.Nodes)
	for _, origin := range []wire.Origin{wire.ThisFrame, wire.PreviousFrame} {
		for i := range recorded {
			for _, source := range g.Nodes[i].Sources {
				if source.Origin != origin || source.Role == wire.After {
					continue
				}
				if moved[source.ID] {
					return ErrUseAfterMove
				}
				this := use{i, origin}
				if source.Role == wire.Move {
					moved[source.ID] = true
					if err := g.waitFor(readers[source.ID], this, signals); err != nil {
						return err
					}
				}
				readers[source.ID] = append(readers[source.ID], this)
			}
		}
	}
	g.markFinal(moved)
	return nil
}

// markFinal spares the last node, which often only gathers, a copy of what it gets from ranks on its node.
// Other nodes' outputs travel on, and would have to be copied then.
func (g *Graph) markFinal(moved []bool) {
	for _, node := range g.Nodes {
		for i, source := range node.Sources {
			if node.Slot == g.Result && node.Outputs == 1 && source.Origin == wire.ThisFrame && source.Role == wire.Read && !moved[source.ID] {
				node.Sources[i].Role = wire.Final
			}
		}
	}
}

func (g *Graph) waitFor(readers []use, mover use, signals map[int]int32) error {
	for _, reader := range readers {
		if reader == mover {
			return ErrUseAfterMove
		}
		if _, ok := signals[reader.node]; !ok { // an empty value, so that the reader's own need not travel
			node := g.Nodes[reader.node]
			ended := wire.Source{Origin: wire.ThisFrame, Role: wire.After, ID: wire.ID(node.Slot)}
			signals[reader.node] = g.add(Node{Action: wire.Nothing, Sources: []wire.Source{ended}, Outputs: 1, Rank: node.Rank})
		}
		signal := wire.Source{Origin: wire.ThisFrame, Role: wire.After, ID: wire.ID(signals[reader.node])}
		if reader.origin != mover.origin {
			signal.Origin = wire.PreviousFrame
		}
		g.Nodes[mover.node].Sources = append(g.Nodes[mover.node].Sources, signal)
	}
	return nil
}
