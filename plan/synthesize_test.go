package plan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func variable(i int) string { return fmt.Sprint("v", i) }

// randomProblem has shared operations, several outputs and goals, cycles, free operations and barred ones.
func randomProblem(seed uint64) Problem {
	r := rand.New(rand.NewPCG(seed, 1))
	variables := 3 + r.IntN(7)
	pick := func(count, below int) (names []string) {
		for _, v := range r.Perm(below)[:min(count, below)] {
			names = append(names, variable(v))
		}
		return names
	}
	problem := Problem{Model: &Model{}, Given: map[string]bool{"v0": true}, Barred: map[*Operation]string{}}
	for range 5 + r.IntN(8) {
		op := &Operation{Outputs: pick(1+r.IntN(5)/2, variables), Time: float64(r.IntN(10)), Memory: float64(r.IntN(5))}
		op.Inputs = pick(r.IntN(3), 1+r.IntN(variables))
		if seed%3 == 0 {
			op.Time = float64(r.IntN(100)) / 10
		}
		if r.IntN(20) == 0 {
			problem.Barred[op] = "barred"
		}
		problem.Model.Operations = append(problem.Model.Operations, op)
	}
	problem.Goals = pick(1+r.IntN(4), variables)
	return problem
}

// bruteForce tries every set of operations. It returns +Inf when none makes the goals.
func bruteForce(problem Problem) (bestTime, bestMemory float64) {
	bits := func(names []string) (set uint) {
		for _, name := range names {
			set |= 1 << (name[1] - '0')
		}
		return set
	}
	operations := slices.DeleteFunc(slices.Clone(problem.Model.Operations), func(op *Operation) bool { return problem.Barred[op] != "" })
	var inputs, outputs []uint
	for _, op := range operations {
		inputs, outputs = append(inputs, bits(op.Inputs)), append(outputs, bits(op.Outputs))
	}
	goals := bits(problem.Goals)
	bestTime, bestMemory = infinity, infinity
	for set := range 1 << len(operations) {
		have, waiting, total, peak := uint(1), set, 0.0, 0.0
		for before := -1; before != waiting; {
			before = waiting
			for i, op := range operations {
				if waiting>>i&1 == 1 && inputs[i]&^have == 0 {
					have, waiting = have|outputs[i], waiting&^(1<<i)
					total, peak = total+op.Time, max(peak, op.Memory)
				}
			}
		}
		if problem.Criterion == ByTime {
			peak = 0
		}
		if goals&^have == 0 && (peak < bestMemory || peak == bestMemory && total < bestTime) {
			bestTime, bestMemory = total, peak
		}
	}
	return bestTime, bestMemory
}

func checkRunnable(t *testing.T, p *Plan) {
	t.Helper()
	have, total := map[string]bool{}, 0.0
	lacks := func(name string) bool { return !have[name] && !p.Problem.Given[name] }
	for _, op := range p.Operations {
		if slices.ContainsFunc(op.Inputs, lacks) || p.Problem.Barred[op] != "" {
			t.Fatalf("%v -> %v cannot run where the plan has it", op.Inputs, op.Outputs)
		}
		for _, name := range op.Outputs {
			have[name] = true
		}
		total += op.Time
	}
	if slices.ContainsFunc(p.Problem.Goals, lacks) || math.Abs(total-p.Time) > 1e-9 {
		t.Fatalf("the plan misses a goal, or its time %v is not the sum %v", p.Time, total)
	}
}

func TestCostEqualsBruteForce(t *testing.T) {
	solved := 0
	for seed := range uint64(5000) {
		for _, criterion := range []Criterion{ByTime, ByMemory} {
			problem := randomProblem(seed)
			problem.Criterion = criterion
			wantTime, wantMemory := bruteForce(problem)
			p, err := Synthesize(t.Context(), problem)
			if _, none := errors.AsType[*noPlanError](err); none && wantTime == infinity {
				continue
			}
			if err != nil {
				t.Fatalf("seed %d by %s: %v", seed, criterion, err)
			}
			if !p.Optimal || math.Abs(p.Time-wantTime) > 1e-9 || criterion == ByMemory && p.Cost() != wantMemory {
				t.Fatalf("seed %d by %s: time %v, memory %v, optimal %v; want %v, %v", seed, criterion, p.Time, p.Memory, p.Optimal, wantTime, wantMemory)
			}
			checkRunnable(t, p)
			solved++
		}
	}
	if solved < 6000 {
		t.Errorf("only %d of the problems had a plan", solved)
	}
}

// threeWays has three ways to each variable, each from a few of the window variables before it.
func threeWays(seed uint64, variables, window, inputs, goals int) Problem {
	r := rand.New(rand.NewPCG(seed, 2))
	problem := Problem{Model: &Model{}, Criterion: ByTime, Given: map[string]bool{"v0": true}}
	for v := 1; v <= variables; v++ {
		for range 3 {
			op := &Operation{Outputs: []string{variable(v)}, Time: float64(1 + r.IntN(20))}
			count := max(inputs, 1+r.IntN(3))
			for _, back := range r.Perm(min(v, window))[:min(v, count)] {
				op.Inputs = append(op.Inputs, variable(v-1-back))
			}
			problem.Model.Operations = append(problem.Model.Operations, op)
		}
		if v > variables-goals {
			problem.Goals = append(problem.Goals, variable(v))
		}
	}
	return problem
}

// windowOptimum solves a threeWays problem by dynamic programming over the sets of variables still needed.
func windowOptimum(problem Problem) float64 {
	bit := func(name string) uint64 {
		var v int
		_, _ = fmt.Sscanf(name, "v%d", &v)
		return 1 << v &^ 1
	}
	var goals uint64
	for _, name := range problem.Goals {
		goals |= bit(name)
	}
	costs := map[uint64]float64{goals: 0}
	for ways := range slices.Chunk(reversed(problem.Model.Operations), 3) {
		made := bit(ways[0].Outputs[0])
		for _, op := range ways {
			var inputs uint64
			for _, name := range op.Inputs {
				inputs |= bit(name)
			}
			for needed, cost := range costs {
				next := needed&^made | inputs
				if old, ok := costs[next]; needed&made != 0 && needed < made<<1 && (!ok || cost+op.Time < old) {
					costs[next] = cost + op.Time
				}
			}
		}
	}
	return costs[0]
}

func reversed(operations []*Operation) []*Operation {
	operations = slices.Clone(operations)
	slices.Reverse(operations)
	return operations
}

// Models small enough for brute force seldom need branching, so deep searches get a check of their own.
func TestDeepSearchEqualsDynamicProgramming(t *testing.T) {
	for seed := range uint64(100) {
		problem := threeWays(seed, 40, 6, int(seed%3), 3)
		p, err := Synthesize(t.Context(), problem)
		if err != nil {
			t.Fatal(err)
		}
		checkRunnable(t, p)
		if want := windowOptimum(problem); !p.Optimal || p.Time != want {
			t.Fatalf("seed %d: time %v, optimal %v; want %v", seed, p.Time, p.Optimal, want)
		}
	}
}

func TestSpentBudgetGivesAPlanAndATrueBound(t *testing.T) {
	problem := threeWays(1, 60, 6, 2, 3)
	optimum := windowOptimum(problem)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, budget := range []time.Duration{0, 100 * time.Microsecond, time.Millisecond, 5 * time.Millisecond} {
		ctx := t.Context()
		if problem.Budget = budget; budget == 0 {
			ctx = ended
		}
		p, err := Synthesize(ctx, problem)
		if err != nil {
			t.Fatal(err)
		}
		checkRunnable(t, p)
		if p.TimeBound <= 0 || p.TimeBound > optimum || p.Time < optimum || p.Optimal != (p.Gap() == 0) || budget == 0 && p.Optimal {
			t.Errorf("budget %v: time %v, bound %v, optimal %v; the optimum is %v", budget, p.Time, p.TimeBound, p.Optimal, optimum)
		}
	}
}

// Whichever method finishes first hides the other's faults, so each is run alone. These models
// have several outputs to an operation, and half of them have cycles.
func TestSearchAndSweepAgree(t *testing.T) {
	swept := 0
	for seed := range uint64(600) {
		problem, r := threeWays(seed, 14, 6, 0, 3), rand.New(rand.NewPCG(seed, 3))
		for i, op := range problem.Model.Operations {
			if r.IntN(3) == 0 {
				op.Outputs = append(op.Outputs, variable(i/3+2+r.IntN(3)))
			}
			if seed%2 == 1 && i%3 > 0 && r.IntN(4) == 0 {
				op.Inputs = []string{variable(1 + r.IntN(14))}
			}
		}
		p, err := Synthesize(t.Context(), problem)
		if err != nil {
			t.Fatal(err)
		}
		checkRunnable(t, p)
		g := problem.graph()
		s := &search{cutter: newCutter(g), ctx: t.Context(), effortLeft: math.MaxInt, bestCost: infinity}
		if s.visit(0, nil); s.bestCost != p.Time {
			t.Fatalf("seed %d: branch and bound on the whole graph gives %v, not %v", seed, s.bestCost, p.Time)
		}
		s.reset()
		s.measure()
		s.bestCost = infinity
		_, landmarks := s.cutAll(0, nil)
		if w := newSweep(g, landmarks); w != nil {
			steps, _ := w.run(t.Context(), 1<<30, p.Time+0.5)
			s.bestCost = infinity
			if s.keep(steps); s.bestCost != p.Time {
				t.Fatalf("seed %d: the sweep gives %v, not %v", seed, s.bestCost, p.Time)
			}
			swept++
		}
	}
	if swept < 500 {
		t.Errorf("only %d models were swept", swept)
	}
}
