package plan

import (
	"context"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Criterion is what a plan minimises.
type Criterion string

const (
	// ByTime minimises the sum of the time weights of the operations used, each counted once.
	ByTime Criterion = "time"
	// ByMemory minimises the largest memory weight, and then time.
	ByMemory Criterion = "memory"
)

// DefaultBudget is how long synthesis searches unless told otherwise.
const DefaultBudget = 10 * time.Second

// Problem asks for some of a model's variables.
type Problem struct {
	Model     *Model
	Goals     []string
	Criterion Criterion
	// Given marks the variables that need no operation.
	Given map[string]bool
	// Barred holds operations that must not be used, each with a reason such as "it failed".
	Barred map[*Operation]string
	// Budget bounds the search for a better plan; zero means DefaultBudget.
	Budget time.Duration
}

// Plan is a set of operations that makes a problem's goals.
type Plan struct {
	Problem Problem
	// Operations are in a runnable order.
	Operations []*Operation
	// Time is the sum of the operations' time weights, and Memory their largest memory weight.
	Time, Memory float64
	// Optimal is false when the budget ran out first. A plan by memory has the least Memory even then.
	Optimal bool
	// TimeBound is a time that no plan goes below (by memory: no plan with the least Memory).
	TimeBound float64
}

// Cost is the value of the problem's criterion.
func (p *Plan) Cost() float64 {
	if p.Problem.Criterion == ByMemory {
		return p.Memory
	}
	return p.Time
}

// Gap is the largest fraction of the plan's time that a better plan could save.
func (p *Plan) Gap() float64 {
	if p.Optimal {
		return 0
	}
	return 1 - p.TimeBound/p.Time
}

// Synthesize finds the best plan. If there is none, the error is bad input that says why.
// When ctx ends or the budget is spent, it returns the best plan that it has found.
func Synthesize(ctx context.Context, problem Problem) (*Plan, error) {
	g := problem.graph()
	usable, firstMaker := g.reach(problem.allows)
	if !g.reachesGoals(firstMaker) {
		return nil, fault.Input(&noPlanError{problem})
	}
	if problem.Criterion == ByMemory {
		usable = problem.leanest(g, usable)
	}
	if problem.Budget == 0 {
		problem.Budget = DefaultBudget
	}
	p := &Plan{Problem: problem, Optimal: true}
	chosen := g.only(p.solveParts(ctx, g.only(usable).split()))
	for _, s := range chosen.order() {
		op := problem.Model.Operations[chosen.steps[s].operation]
		p.Operations = append(p.Operations, op)
		p.Time += op.Time
		p.Memory = max(p.Memory, op.Memory)
	}
	if p.Time = rounded(p.Time); p.Optimal {
		p.TimeBound = p.Time
	}
	return p, nil
}

// graph numbers the problem. Step i is the model's operation i.
func (problem Problem) graph() *graph {
	numbers := make(numbering[string], len(problem.Model.Operations))
	given := func(name string) bool { return problem.Given[name] }
	steps := make([]step, len(problem.Model.Operations))
	for i, op := range problem.Model.Operations {
		steps[i] = step{numbers.all(op.Inputs, given), numbers.all(op.Outputs, given), op.Time, i}
	}
	goals := numbers.all(problem.Goals, given)
	return newGraph(steps, goals, len(numbers))
}

func (problem Problem) allows(step int32) bool {
	_, barred := problem.Barred[problem.Model.Operations[step]]
	return !barred
}

// leanest narrows the usable steps to those that can run under the lowest limit on memory that leaves a plan.
func (problem Problem) leanest(g *graph, usable []int32) []int32 {
	operations := problem.Model.Operations
	limits := []float64{0}
	for _, s := range usable {
		limits = append(limits, operations[s].Memory)
	}
	slices.Sort(limits)
	limits = slices.Compact(limits)
	under := func(limit float64) (order, firstMaker []int32) {
		return g.reach(func(s int32) bool { return operations[s].Memory <= limit && problem.allows(s) })
	}
	lowest := sort.Search(len(limits), func(i int) bool {
		_, firstMaker := under(limits[i])
		return g.reachesGoals(firstMaker)
	})
	usable, _ = under(limits[lowest])
	return usable
}

// solveParts returns the indices of the operations chosen, and sets the plan's bound.
func (p *Plan) solveParts(ctx context.Context, parts []*graph) (chosen []int32) {
	deadline := time.Now().Add(p.Problem.Budget)
	for i, part := range parts {
		// A hard part may not starve those after it.
		share := time.Until(deadline)
		if i < len(parts)-1 {
			share /= 2
		}
		partCtx, cancel := context.WithTimeout(ctx, share)
		best := part.cheapest(partCtx)
		cancel()
		for _, s := range best.steps {
			chosen = append(chosen, int32(part.steps[s].operation))
		}
		p.TimeBound += best.bound
		p.Optimal = p.Optimal && best.optimal
	}
	return chosen
}

// rounded drops the error that a sum of decimal weights gathers, so that 0.1 + 0.2 is 0.3.
func rounded(sum float64) float64 {
	if sum == float64(int64(sum)) {
		return sum
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(sum, 'g', 13, 64), 64) // a formatted number always parses
	return short
}
