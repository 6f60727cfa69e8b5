package plan

import "slices"

// graph is a planning problem over small integers. Given variables do not appear in it.
type graph struct {
	steps     []step
	goals     []int32
	variables int
	// makers and users list, for each variable, the steps that have it as an output and as an input.
	makers, users [][]int32
}

// step is an operation in a graph.
type step struct {
	inputs, outputs []int32
	cost            float64
	operation       int // index into the caller's list
}

func newGraph(steps []step, goals []int32, variables int) *graph {
	g := &graph{steps: steps, goals: goals, variables: variables}
	g.makers, g.users = make([][]int32, variables), make([][]int32, variables)
	for i, st := range steps {
		for _, v := range st.outputs {
			g.makers[v] = append(g.makers[v], int32(i))
		}
		for _, v := range st.inputs {
			g.users[v] = append(g.users[v], int32(i))
		}
	}
	return g
}

// numbering gives keys consecutive numbers as they are first seen.
type numbering[K comparable] map[K]int32

func (n numbering[K]) of(key K) int32 {
	number, ok := n[key]
	if !ok {
		number = int32(len(n))
		n[key] = number
	}
	return number
}

// all numbers the keys that are not to be skipped.
func (n numbering[K]) all(keys []K, skip func(K) bool) []int32 {
	numbers := make([]int32, 0, len(keys))
	for _, key := range keys {
		if !skip(key) {
			numbers = append(numbers, n.of(key))
		}
	}
	return numbers
}

// reach runs every allowed step that can run. It returns them in a runnable order, and for each
// variable the step that made it first, or -1.
func (g *graph) reach(allowed func(step int32) bool) (order, firstMaker []int32) {
	missing := make([]int, len(g.steps))
	for i, st := range g.steps {
		if missing[i] = len(st.inputs); missing[i] == 0 && allowed(int32(i)) {
			order = append(order, int32(i))
		}
	}
	firstMaker = slices.Repeat([]int32{-1}, g.variables)
	for next := 0; next < len(order); next++ {
		for _, v := range g.steps[order[next]].outputs {
			if firstMaker[v] >= 0 {
				continue
			}
			firstMaker[v] = order[next]
			for _, user := range g.users[v] {
				if missing[user]--; missing[user] == 0 && allowed(user) {
					order = append(order, user)
				}
			}
		}
	}
	return order, firstMaker
}

func (g *graph) reachesGoals(firstMaker []int32) bool {
	return !slices.ContainsFunc(g.goals, func(v int32) bool { return firstMaker[v] < 0 })
}

// walkBack visits the goals, and the inputs of the steps that via gives for each visited variable.
// It returns those steps, and marks the variables.
func (g *graph) walkBack(via func(variable int32) []int32) (steps []int32, visited []bool) {
	visited = make([]bool, g.variables)
	taken := make([]bool, len(g.steps))
	for stack := slices.Clone(g.goals); len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if visited[v] {
			continue
		}
		visited[v] = true
		for _, s := range via(v) {
			if !taken[s] {
				taken[s] = true
				steps = append(steps, s)
				stack = append(stack, g.steps[s].inputs...)
			}
		}
	}
	return steps, visited
}

// support lists the steps that the goals need when each variable comes from its given maker.
func (g *graph) support(maker []int32) []int32 {
	steps, _ := g.walkBack(func(v int32) []int32 { return maker[v : v+1] })
	return steps
}

// only returns the graph with just some of its steps.
func (g *graph) only(chosen []int32) *graph {
	steps := make([]step, len(chosen))
	for i, s := range slices.Sorted(slices.Values(chosen)) {
		steps[i] = g.steps[s]
	}
	return newGraph(steps, g.goals, g.variables)
}

// order lists the steps so that each can run after those before it. Where several make one
// variable, its users come after them all, unless a cycle forbids that.
func (g *graph) order() []int32 {
	runnable, _ := g.reach(func(int32) bool { return true })
	waits := make([]int, len(g.steps))
	var order []int32
	for i, st := range g.steps {
		for _, v := range st.inputs {
			waits[i] += len(g.makers[v])
		}
		if waits[i] == 0 {
			order = append(order, int32(i))
		}
	}
	for next := 0; next < len(g.steps); next++ {
		for ; next == len(order); runnable = runnable[1:] {
			if s := runnable[0]; waits[s] > 0 {
				waits[s] = 0
				order = append(order, s)
			}
		}
		for _, v := range g.steps[order[next]].outputs {
			for _, user := range g.users[v] {
				if waits[user]--; waits[user] == 0 {
					order = append(order, user)
				}
			}
		}
	}
	return order
}
