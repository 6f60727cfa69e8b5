package plan

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
)

// sweep solves a graph by dynamic programming. It passes over the steps from last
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

// newSweep returns nil if the graph has large cycles, or more than 64 variables in play at once.
// The landmarks must share no cost.
func newSweep(g *graph, landmarks []landmark) *sweep {
	order := g.sequence()
	if order == nil {
		return nil
	}
	firstMade := slices.Repeat([]int{len(order)}, g.variables)
	for at, s := range slices.Backward(order) {
		for _, v := range g.steps[s].outputs {
			firstMade[v] = at
		}
	}
	slots := &slots{bit: make([]uint64, g.variables), isGoal: setOf(g.goals), bound: newAdditiveBound(g, landmarks)}
	w := &sweep{}
	for at, s := range slices.Backward(order) {
		st := g.steps[s]
		l := layer{step: s, cost: st.cost}
		l.outputs = slots.bits(st.outputs, &l)
		if slices.ContainsFunc(st.inputs, func(v int32) bool { return firstMade[v] >= at }) {
			l.cost = infinity // on a cycle's first round, nothing has made that input yet
		} else {
			l.inputs = slots.bits(st.inputs, &l)
		}
		for _, v := range st.outputs {
			if firstMade[v] == at {
				l.closes |= slots.bit[v]
			}
		}
		slots.inPlay &^= l.closes
		l.floor, l.terms = slots.bound.within(slots.inPlay)
		if w.layers = append(w.layers, l); slots.overflowed {
			return nil
		}
	}
	return w
}

// slots lends each variable a bit while it is in play.
type slots struct {
	bit        []uint64
	inPlay     uint64
	overflowed bool
	isGoal     map[int32]bool
	bound      *additiveBound
}

// bits gives the set of some of a layer's variables, bringing them into play as needed.
func (s *slots) bits(variables []int32, l *layer) (set uint64) {
	for _, v := range variables {
		if s.bit[v] == 0 {
			s.bit[v] = ^s.inPlay & (s.inPlay + 1)
			s.overflowed = s.overflowed || s.bit[v] == 0
			s.inPlay |= s.bit[v]
			s.bound.enter(v, s.bit[v], s.isGoal[v])
			if s.isGoal[v] {
				l.opens |= s.bit[v]
			}
		}
		set |= s.bit[v]
	}
	return set
}

// run looks for a plan cheaper than limit, keeping at most width sets at a time. It returns that
// plan or nil, and a bound on the plans that it lost by dropping sets.
func (w *sweep) run(ctx context.Context, width int, limit float64) (steps []int32, lost float64) {
	lost = infinity
	live, narrowed := []frontier{{}}, 1
	index := map[uint64]int{}
	for _, l := range w.layers {
		if ctx.Err() != nil {
			return nil, 0
		}
		if live = l.take(live); l.closes == 0 && len(live) <= 4*narrowed {
			continue
		}
		live = l.narrow(live, index, limit)
		if len(live) > width {
			slices.SortFunc(live, func(a, b frontier) int { return cmp.Compare(a.estimate, b.estimate) })
			live, lost = live[:width], min(lost, live[width].estimate)
		}
		narrowed = len(live)
	}
	for _, done := range live {
		for t := done.trail; t != nil; t = t.rest {
			steps = append(steps, t.step)
		}
	}
	slices.Sort(steps)
	return slices.Compact(steps), lost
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

// sequence lists the steps so that the best plan's can be picked out of it in a runnable order, keeping
// the model's order where it can. The steps of a cycle are repeated for that; if too often, it gives nil.
func (g *graph) sequence() (order []int32) {
	cycle := g.cycles()[g.variables:]
	unplaced := map[int32][]int32{}
	for s, label := range cycle {
		unplaced[label] = append(unplaced[label], int32(s))
	}
	most := mostRepeats * len(g.steps)
	var place func(label int32)
	place = func(label int32) {
		members := unplaced[label]
		delete(unplaced, label)
		rounds := 1
		for _, s := range members {
			looksBack := false
			for _, v := range g.steps[s].inputs {
				for _, maker := range g.makers[v] {
					place(cycle[maker])
					looksBack = looksBack || cycle[maker] == label && maker > s
				}
			}
			if looksBack {
				rounds++
			}
		}
		for ; rounds > 0 && len(order) <= most; rounds-- {
			order = append(order, members...)
		}
	}
	for _, label := range cycle {
		place(label)
	}
	if len(order) > most {
		return nil
	}
	return order
}

// mostRepeats bounds how many times longer than the graph a sequence may be.
const mostRepeats = 16
