package plan

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
)

// sweep solves a graph without cycles by dynamic programming. It passes over the steps from last
// to first, and keeps the cheapest way to each set of variables still to be made. That is quick
// on long pipelines, where few variables are in play at once and branch and bound repeats itself.
type sweep struct {
	layers []layer
}

// layer is one step, with the variables in play written as bits.
type layer struct {
	step            int32
	cost            float64
	inputs, outputs uint64
	opens           uint64 // goals that come into play here
	closes          uint64 // variables that no step further back makes
	// The cost of making a set is at least floor, plus the share of each term that it meets.
	floor float64
	terms []term
}

type term struct {
	variables uint64
	share     float64
}

// frontier is a set of variables still to be made, and what it cost to come to it.
type frontier struct {
	open     uint64
	cost     float64
	estimate float64
	trail    *trail
}

// trail lists the steps taken.
type trail struct {
	step int32
	rest *trail
}

// newSweep returns nil if the graph has a cycle, or more than 64 variables in play at once.
// The landmarks must share no cost.
func newSweep(g *graph, landmarks []landmark) *sweep {
	order, acyclic := g.dependencyOrder()
	if !acyclic {
		return nil
	}
	bound := newAdditiveBound(g, landmarks)
	isGoal := setOf(g.goals)
	makersLeft := make([]int, g.variables)
	bit := make([]uint64, g.variables)
	var inPlay uint64
	w := &sweep{}
	for _, s := range slices.Backward(order) {
		l := layer{step: s, cost: g.steps[s].cost}
		for _, v := range slices.Concat(g.steps[s].outputs, g.steps[s].inputs) {
			if bit[v] != 0 {
				continue
			}
			if bit[v] = ^inPlay & (inPlay + 1); bit[v] == 0 {
				return nil
			}
			inPlay |= bit[v]
			makersLeft[v] = len(g.makers[v])
			bound.enter(v, bit[v], isGoal[v])
			if isGoal[v] {
				l.opens |= bit[v]
			}
		}
		for _, v := range g.steps[s].inputs {
			l.inputs |= bit[v]
		}
		for _, v := range g.steps[s].outputs {
			l.outputs |= bit[v]
			if makersLeft[v]--; makersLeft[v] == 0 {
				l.closes |= bit[v]
			}
		}
		if l.closes != 0 {
			inPlay &^= l.closes
			l.floor, l.terms = bound.within(inPlay)
		}
		w.layers = append(w.layers, l)
	}
	return w
}

// run looks for a plan cheaper than limit, keeping at most width sets at a time. It returns that
// plan or nil, and a bound on the plans that it lost by dropping sets.
func (w *sweep) run(ctx context.Context, width int, limit float64) (steps []int32, lost float64) {
	lost = infinity
	live := []frontier{{}}
	index := map[uint64]int{}
	for _, l := range w.layers {
		if ctx.Err() != nil {
			return nil, 0
		}
		live = l.take(live)
		if l.closes == 0 {
			continue
		}
		live = l.narrow(live, index, limit)
		if len(live) > width {
			slices.SortFunc(live, func(a, b frontier) int { return cmp.Compare(a.estimate, b.estimate) })
			live, lost = live[:width], min(lost, live[width].estimate)
		}
	}
	for _, done := range live {
		for t := done.trail; t != nil; t = t.rest {
			steps = append(steps, t.step)
		}
	}
	return steps, lost
}

// take adds the sets that result from using the layer's step.
func (l *layer) take(live []frontier) []frontier {
	for i := range len(live) {
		live[i].open |= l.opens
		if f := live[i]; f.open&l.outputs != 0 {
			live = append(live, frontier{open: f.open&^l.outputs | l.inputs, cost: f.cost + l.cost, trail: &trail{l.step, f.trail}})
		}
	}
	return live
}

// narrow keeps the cheapest way to each set that can still be made below the limit.
func (l *layer) narrow(live []frontier, index map[uint64]int, limit float64) []frontier {
	clear(index)
	kept := live[:0]
	for _, f := range live {
		if f.open&l.closes != 0 {
			continue
		}
		if f.estimate = f.cost + l.estimate(f.open); f.estimate >= limit {
			continue
		}
		if i, seen := index[f.open]; !seen {
			index[f.open] = len(kept)
			kept = append(kept, f)
		} else if f.cost < kept[i].cost {
			kept[i] = f
		}
	}
	// A set is no use beside one that needs a variable less and costs no more.
	for i, f := range kept {
		for rest := f.open; rest != 0; rest &= rest - 1 {
			if j, seen := index[f.open&^(1<<bits.TrailingZeros64(rest))]; seen && kept[j].cost <= f.cost {
				kept[i].estimate = infinity
				break
			}
		}
	}
	return slices.DeleteFunc(kept, func(f frontier) bool { return f.estimate == infinity })
}

func (l *layer) estimate(open uint64) float64 {
	sum := l.floor
	for _, t := range l.terms {
		if open&t.variables != 0 {
			sum += t.share
		}
	}
	return sum
}

// dependencyOrder puts every maker of a variable before all its users, keeping the model's order where it can.
func (g *graph) dependencyOrder() (order []int32, acyclic bool) {
	entered, placed := make([]bool, len(g.steps)), make([]bool, len(g.steps))
	var place func(s int32) bool
	place = func(s int32) bool {
		if entered[s] {
			return placed[s]
		}
		entered[s] = true
		for _, v := range g.steps[s].inputs {
			if slices.ContainsFunc(g.makers[v], func(maker int32) bool { return !place(maker) }) {
				return false
			}
		}
		placed[s] = true
		order = append(order, s)
		return true
	}
	for s := range g.steps {
		if !place(int32(s)) {
			return nil, false
		}
	}
	return order, true
}
