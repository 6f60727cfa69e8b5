package plan

import (
	"cmp"
	"context"
	"slices"
)

const (
	// Effort is counted in passes over the graph: a cut, a node of the search, or one set carried through a sweep.
	firstEffort = 64
	widestSweep = 1 << 18
	// rootWork bounds landmarks times steps, for the landmarks that guide a sweep.
	rootWork = 1 << 22
	// roundingError is the fraction by which a plan must be cheaper to count as better.
	roundingError = 1e-13
)

// search finds the cheapest plan of one graph by branch and bound.
//
// A node has bought some steps, which are then free, and forbidden others. Its bound is what it
// paid plus the shares of its landmarks. It branches on which step of one landmark is the first
// to be bought. A child keeps the landmarks that its purchase does not satisfy, and cuts only for the rest.
type search struct {
	*cutter
	ctx        context.Context
	effortLeft int
	best       []int32
	bestCost   float64
}

// solution is a plan for a graph, and a cost that no plan goes below.
type solution struct {
	steps   []int32
	bound   float64
	optimal bool
}

// cheapest solves a solvable graph. When ctx ends it returns the best plan so far.
func (g *graph) cheapest(ctx context.Context) solution {
	if len(g.steps) == 1 {
		return solution{[]int32{0}, g.steps[0].cost, true}
	}
	s := &search{cutter: newCutter(g), ctx: ctx, effortLeft: rootWork / len(g.steps), bestCost: infinity}
	s.measure()
	s.consider()
	bound, landmarks := s.cutAll(0, nil)
	var w *sweep
	// Neither method wins on all models, so they take turns, each time with more effort.
	for effort := firstEffort; !s.hopeless(bound) && ctx.Err() == nil; effort *= 4 {
		if effort == firstEffort {
			w = newSweep(g, landmarks)
		}
		if w != nil && effort <= widestSweep {
			steps, lost := w.run(ctx, effort, s.bestCost*(1-roundingError))
			s.keep(steps)
			bound = max(bound, lost)
		}
		if !s.hopeless(bound) {
			s.reset()
			s.effortLeft = effort
			bound = max(bound, s.visit(0, nil))
		}
	}
	if s.hopeless(bound) {
		return solution{s.best, s.bestCost, true}
	}
	return solution{s.best, bound, false}
}

// hopeless reports whether a bound rules out any plan better than the best.
func (s *search) hopeless(bound float64) bool { return bound >= s.bestCost*(1-roundingError) }

func (s *search) spent() bool { return s.effortLeft <= 0 || s.ctx.Err() != nil }

// consider tries the plan that the present distances trace.
func (s *search) consider() { s.keep(s.support(s.maker)) }

// keep takes a plan, or nil, and remembers it if it is the best yet.
func (s *search) keep(steps []int32) {
	cost := 0.0
	for _, st := range steps {
		cost += s.steps[st].cost
	}
	if steps != nil && cost < s.bestCost {
		s.best, s.bestCost = steps, cost
	}
}

// cutAll adds landmarks until none is left, the node is hopeless or the effort is spent.
func (s *search) cutAll(bound float64, landmarks []landmark) (float64, []landmark) {
	for ; s.remaining() > 0; s.effortLeft-- {
		if atLeast := bound + s.remaining(); s.hopeless(atLeast) || s.spent() {
			return atLeast, landmarks
		}
		found := s.cut()
		landmarks = append(landmarks, found)
		bound += found.share
	}
	s.consider()
	return bound, landmarks
}

// visit searches below the node that the residual costs describe, and changes them. It returns
// a bound on the plans that it had no effort left for, or a hopeless bound if there are none.
func (s *search) visit(bound float64, landmarks []landmark) float64 {
	s.effortLeft--
	s.measure()
	if bound, landmarks = s.cutAll(bound, landmarks); s.hopeless(bound) || s.spent() {
		return bound
	}
	if len(landmarks) == 0 {
		return infinity // what was bought is a plan, and has been considered
	}
	// A plan costs at least the bound plus the residual costs of its steps.
	for st, residual := range s.residual {
		if s.hopeless(bound + residual) {
			s.residual[st] = infinity
		}
	}
	return max(bound, s.branch(bound, landmarks))
}

func (s *search) branch(bound float64, landmarks []landmark) (unexplored float64) {
	residual, targets := slices.Clone(s.residual), s.targets
	unexplored = infinity
	for _, st := range s.choices(landmarks) {
		childBound := bound + residual[st]
		if !s.hopeless(childBound) && !s.spent() {
			copy(s.residual, residual)
			s.targets = targets
			childBound = s.visit(childBound, s.buy(st, landmarks))
		}
		unexplored = min(unexplored, childBound)
		residual[st] = infinity
	}
	return unexplored
}

// choices gives the allowed steps of the landmark that has fewest, the most promising first.
func (s *search) choices(landmarks []landmark) []int32 {
	var narrowest landmark
	fewest := len(s.steps) + 1
	for _, l := range landmarks {
		count := 0
		for _, st := range l.steps {
			if s.residual[st] < infinity {
				count++
			}
		}
		if count < fewest || count == fewest && l.share > narrowest.share {
			narrowest, fewest = l, count
		}
	}
	choices := slices.DeleteFunc(slices.Clone(narrowest.steps), func(st int32) bool { return s.residual[st] == infinity })
	slices.SortStableFunc(choices, func(a, b int32) int { return cmp.Compare(s.residual[a], s.residual[b]) })
	return choices
}

// buy makes a step free. The landmarks that it satisfies give their shares back
// to their other steps; it returns the rest.
func (s *search) buy(bought int32, landmarks []landmark) []landmark {
	kept := make([]landmark, 0, len(landmarks)+4)
	for _, l := range landmarks {
		if !slices.Contains(l.steps, bought) {
			kept = append(kept, l)
			continue
		}
		for _, st := range l.steps {
			s.residual[st] += l.share
		}
	}
	// A plan without waste runs the step, and has no second step that makes just the same.
	s.targets = append(s.targets, s.steps[bought].inputs...)
	if outputs := s.steps[bought].outputs; len(outputs) == 1 {
		for _, rival := range s.makers[outputs[0]] {
			if len(s.steps[rival].outputs) == 1 {
				s.residual[rival] = infinity
			}
		}
	}
	s.residual[bought] = 0
	return kept
}
