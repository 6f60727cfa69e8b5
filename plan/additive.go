package plan

import "slices"

// additiveBound prices sets of variables by the landmarks that stand in their way.
type additiveBound struct {
	terms    []term
	blocks   [][]int32 // for each variable, the terms that it cannot be made without
	awaiting []int     // for each term, the goals that it blocks and that are not in play yet
	floor    float64   // the shares of the terms that await a goal
	active   []int32   // the terms that have a variable in play
}

func newAdditiveBound(g *graph, landmarks []landmark) *additiveBound {
	b := &additiveBound{blocks: make([][]int32, g.variables)}
	residual := make([]float64, len(g.steps))
	for s, st := range g.steps {
		residual[s] = st.cost
	}
	for _, l := range landmarks {
		_, firstMaker := g.reach(func(s int32) bool { return !slices.Contains(l.steps, s) })
		for v, maker := range firstMaker {
			if maker < 0 {
				b.blocks[v] = append(b.blocks[v], int32(len(b.terms)))
			}
		}
		for _, s := range l.steps {
			residual[s] -= l.share
		}
		b.terms = append(b.terms, term{share: l.share})
	}
	// The makers of each variable are a landmark too, for what the others have left of their costs.
	for v, makers := range g.makers {
		share := infinity
		for _, s := range makers {
			share = min(share, residual[s]/float64(len(g.steps[s].outputs)))
		}
		b.blocks[v] = append(b.blocks[v], int32(len(b.terms)))
		b.terms = append(b.terms, term{share: share})
	}
	b.awaiting = make([]int, len(b.terms))
	for _, goal := range g.goals {
		for _, t := range b.blocks[goal] {
			if b.awaiting[t]++; b.awaiting[t] == 1 {
				b.floor += b.terms[t].share
			}
		}
	}
	return b
}

// enter brings a variable into play.
func (b *additiveBound) enter(v int32, bit uint64, isGoal bool) {
	for _, t := range b.blocks[v] {
		if b.terms[t].variables == 0 {
			b.active = append(b.active, t)
		}
		b.terms[t].variables |= bit
		if !isGoal {
			continue
		}
		if b.awaiting[t]--; b.awaiting[t] == 0 {
			b.floor -= b.terms[t].share
		}
	}
}

// within forgets the variables that have left play, and gives the bound for sets of the others.
func (b *additiveBound) within(inPlay uint64) (floor float64, terms []term) {
	position := numbering[uint64]{}
	for _, i := range b.active {
		t := &b.terms[i]
		if t.variables &= inPlay; t.variables != 0 && t.share > 0 && b.awaiting[i] == 0 {
			at := int(position.of(t.variables))
			if at == len(terms) {
				terms = append(terms, term{variables: t.variables})
			}
			terms[at].share += t.share
		}
	}
	b.active = slices.DeleteFunc(b.active, func(i int32) bool { return b.terms[i].variables == 0 })
	return b.floor, terms
}
