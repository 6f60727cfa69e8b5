// Package formula computes expressions over runs of values.
//
// The expr library parses the text. Its own machine boxes every number, which is too slow for millions of
// voxels, so the tree is compiled here to a list of steps that each loop over a whole run.
//
// Derivatives need a sample's neighbours, which only the data knows. A formula that has any is split into stages, and
// the data computes the terms that join them.
package formula

import "slices"

// Input is one component of an array.
type Input struct{ Array, Component int }

// step computes one register from an input, a constant, or earlier registers.
type step struct {
	input    *Input
	constant float64
	apply    operation
	term     *Term // a derivative of the first argument
	args     [3]int
	reach    int // of all the derivatives that lead to it
}

func (s *step) hasArguments() bool { return s.apply != nil || s.term != nil }

// operation sets out from up to three runs of the same length.
type operation func(out, a, b, c []float64)

// Formula is a compiled expression. Register i is the result of step i.
type Formula struct {
	// Width counts the components of the expression, whose magnitude the result is if they are several.
	Width int

	steps   []step
	results []int
}

// Of returns the formula whose value is an input.
func Of(in Input) *Formula { return &Formula{Width: 1, steps: []step{{input: &in}}, results: []int{0}} }

// extract returns the formula of some registers, without the steps that they do not need, such as the other components
// of a vector. Unless it is nil, cut may name an input that takes a register's place.
func extract(steps []step, results []int, cut func(register int) *Input) *Formula {
	f := &Formula{}
	moved := map[int]int{}
	var keep func(register int) int
	keep = func(register int) int {
		if at, ok := moved[register]; ok {
			return at
		}
		s := steps[register]
		if cut != nil {
			if in := cut(register); in != nil {
				s = step{input: in}
			}
		}
		if s.hasArguments() {
			s.args = [3]int{keep(s.args[0]), keep(s.args[1]), keep(s.args[2])}
		}
		moved[register] = len(f.steps)
		f.steps = append(f.steps, s)
		return moved[register]
	}
	for _, register := range results {
		f.results = append(f.results, keep(register))
	}
	return f
}

// Inputs lists the components that the formula reads.
func (f *Formula) Inputs() (inputs []Input) {
	for _, s := range f.steps {
		if s.input != nil {
			inputs = append(inputs, *s.input)
		}
	}
	return inputs
}

// Results counts the formula's results. Only a [Stage] has more than one.
func (f *Formula) Results() int { return len(f.results) }

// Plain returns the input that the formula is, if it computes nothing.
func (f *Formula) Plain() (Input, bool) { return f.PlainResult(0) }

// PlainResult is [Formula.Plain] for any of the results.
func (f *Formula) PlainResult(result int) (Input, bool) {
	if in := f.steps[f.results[result]].input; in != nil {
		return *in, true
	}
	return Input{}, false
}

// Machine holds the registers of one goroutine.
type Machine struct {
	formula *Formula
	// slots says where each register lies among the rows. Registers take turns, so that the rows stay in cache.
	slots   []int
	rows    [][]float64
	results [][]float64
}

// NewMachine returns a machine that computes f, which has no derivatives.
func (f *Formula) NewMachine() *Machine {
	m := &Machine{formula: f, slots: make([]int, len(f.steps)), results: make([][]float64, len(f.results))}
	lastUse := make([]int, len(f.steps))
	for i, s := range f.steps {
		for k := 0; k < len(s.args) && s.hasArguments(); k++ {
			lastUse[s.args[k]] = i
		}
	}
	for _, register := range f.results {
		lastUse[register] = len(f.steps)
	}
	var free []int
	for i, s := range f.steps {
		if len(free) == 0 || s.isConstant() { // a constant is filled in only once, so it shares with none
			free, m.rows = append(free, len(m.rows)), append(m.rows, nil)
		}
		m.slots[i], free = free[len(free)-1], free[:len(free)-1]
		for k, arg := range s.args {
			if s.hasArguments() && lastUse[arg] == i && !f.steps[arg].isConstant() && !slices.Contains(s.args[:k], arg) {
				free = append(free, m.slots[arg])
			}
		}
	}
	return m
}

func (s *step) isConstant() bool { return s.input == nil && !s.hasArguments() }

// Run computes n values from the inputs that read supplies. The caller may change them until the next Run.
func (m *Machine) Run(n int, read func(Input, []float64)) []float64 { return m.RunAll(n, read)[0] }

// RunAll is Run for a formula with any number of results.
func (m *Machine) RunAll(n int, read func(Input, []float64)) [][]float64 {
	row := func(register int) []float64 { return m.rows[m.slots[register]][:n] }
	for i := range m.formula.steps {
		s, own := &m.formula.steps[i], &m.rows[m.slots[i]]
		fresh := len(*own) < n
		if fresh {
			*own = make([]float64, n)
		}
		switch {
		case s.input != nil:
			read(*s.input, row(i))
		case s.apply != nil:
			s.apply(row(i), row(s.args[0]), row(s.args[1]), row(s.args[2]))
		case fresh || slices.Contains(m.formula.results, i):
			for k := range *own {
				(*own)[k] = s.constant
			}
		}
	}
	for i, register := range m.formula.results {
		m.results[i] = row(register)
	}
	return m.results
}
