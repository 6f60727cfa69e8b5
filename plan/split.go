package plan

import (
	"cmp"
	"slices"
)

// split divides a solvable graph into parts whose best plans together are a best plan, smallest first.
//
// A variable that every plan makes is as good as given to its users, so it becomes a goal and
// stops tying them to its makers. (Not on a cycle, where a user could then help to make it.)
// A model without alternatives falls apart into single steps.
func (g *graph) split() []*graph {
	relevant, wanted := g.walkBack(func(v int32) []int32 { return g.makers[v] })
	slices.Sort(relevant)
	needed, cycle := g.needed(), g.cycles()

	sets := newDisjointSets(g.variables)
	steps := make([]step, len(relevant))
	for i, s := range relevant {
		st := g.steps[s]
		st.outputs = slices.DeleteFunc(slices.Clone(st.outputs), func(v int32) bool { return !wanted[v] })
		st.inputs = slices.DeleteFunc(slices.Clone(st.inputs), func(v int32) bool {
			return needed[v] && cycle[v] != cycle[g.variables+int(s)]
		})
		sets.join(st.outputs[0], st.outputs)
		sets.join(st.outputs[0], st.inputs)
		steps[i] = st
	}

	var groups [][]step
	groupOf := numbering[int32]{}
	for _, st := range steps {
		n := int(groupOf.of(sets.find(st.outputs[0])))
		if n == len(groups) {
			groups = append(groups, nil)
		}
		groups[n] = append(groups[n], st)
	}
	slices.SortStableFunc(groups, func(a, b []step) int { return cmp.Compare(len(a), len(b)) })

	parts := make([]*graph, len(groups))
	local := slices.Repeat([]int32{-1}, g.variables)
	for i, group := range groups {
		parts[i] = renumber(group, needed, local)
	}
	return parts
}

// renumber makes a graph of steps that share no variable with other parts, changing them in place.
func renumber(steps []step, needed []bool, local []int32) *graph {
	var goals []int32
	var count int32
	for _, st := range steps {
		for _, list := range [][]int32{st.inputs, st.outputs} {
			for i, v := range list {
				if local[v] < 0 {
					local[v] = count
					if count++; needed[v] {
						goals = append(goals, local[v])
					}
				}
				list[i] = local[v]
			}
		}
	}
	return newGraph(steps, goals, int(count))
}

// needed marks variables that every plan makes: the goals, and the inputs
// common to all the ways to a needed variable.
func (g *graph) needed() []bool {
	needed := make([]bool, g.variables)
	uses := make([]int, g.variables)
	expanded := make([]bool, len(g.steps))
	for stack := slices.Clone(g.goals); len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if needed[v] {
			continue
		}
		needed[v] = true
		makers := g.makers[v]
		if expanded[makers[0]] {
			continue
		}
		expanded[makers[0]] = len(makers) == 1
		for _, s := range makers {
			for _, input := range g.steps[s].inputs {
				if uses[input]++; uses[input] == len(makers) {
					stack = append(stack, input)
				}
			}
		}
		for _, s := range makers {
			for _, input := range g.steps[s].inputs {
				uses[input] = 0
			}
		}
	}
	return needed
}

// cycles labels the variables, then the steps, so that two have the same label
// when a cycle passes through both. This is Tarjan's algorithm.
func (g *graph) cycles() []int32 {
	nodes := g.variables + len(g.steps)
	entered, label := make([]int32, nodes), make([]int32, nodes)
	var stack []int32
	var clock int32
	var visit func(node int32) int32
	visit = func(node int32) int32 {
		clock++
		entered[node] = clock
		lowest, height := clock, len(stack)
		stack = append(stack, node)
		successors, shift := g.successors(node)
		for _, next := range successors {
			if next += shift; entered[next] == 0 {
				lowest = min(lowest, visit(next))
			} else if label[next] == 0 {
				lowest = min(lowest, entered[next])
			}
		}
		if lowest == entered[node] {
			for _, member := range stack[height:] {
				label[member] = lowest
			}
			stack = stack[:height]
		}
		return lowest
	}
	for node := range int32(nodes) {
		if entered[node] == 0 {
			visit(node)
		}
	}
	return label
}

// successors gives a node's successors, and what to add to each to get its node number.
func (g *graph) successors(node int32) (list []int32, shift int32) {
	if variables := int32(g.variables); node >= variables {
		return g.steps[node-variables].outputs, 0
	}
	return g.users[node], int32(g.variables)
}

type disjointSets []int32

func newDisjointSets(size int) disjointSets {
	parent := make(disjointSets, size)
	for i := range parent {
		parent[i] = int32(i)
	}
	return parent
}

func (parent disjointSets) find(v int32) int32 {
	for parent[v] != v {
		parent[v] = parent[parent[v]]
		v = parent[v]
	}
	return v
}

func (parent disjointSets) join(first int32, others []int32) {
	for _, v := range others {
		parent[parent.find(v)] = parent.find(first)
	}
}
