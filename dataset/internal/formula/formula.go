// Package formula computes expressions over runs of values.
//
// The expr library parses the text. Its own machine boxes every number, which is too slow for millions of
// voxels, so the tree is compiled here to a list of steps that each loop over a whole run.
package formula

import "slices"

// Input is one component of an array.
type Input struct{ Array, Component int }

// step computes one register from an input, a constant, or earlier registers.
type step struct {
	input    *Input
	constant float64
	apply    operation
	args     [3]int
}

// operation sets out from up to three runs of the same length.
type operation func(out, a, b, c []float64)

// Formula is a compiled expression. Register i is the result of step i.
type Formula struct {
	steps  []step
	result int
}

// Of returns the formula whose value is an input.
func Of(in Input) *Formula { return &Formula{steps: []step{{input: &in}}} }

// Inputs lists the components that the formula reads.
func (f *Formula) Inputs() (inputs []Input) {
	for _, s := range f.steps {
		if s.input != nil {
			inputs = append(inputs, *s.input)
		}
	}
	return inputs
}

// Plain returns the input that the formula is, if it computes nothing.
func (f *Formula) Plain() (Input, bool) {
	if in := f.steps[f.result].input; in != nil {
		return *in, true
	}
	return Input{}, false
}

// Machine holds the registers of one goroutine.
type Machine struct {
	formula   *Formula
	registers [][]float64
}

// NewMachine returns a machine that computes f.
func (f *Formula) NewMachine() *Machine { return &Machine{f, make([][]float64, len(f.steps))} }

// Run computes n values from the inputs that read supplies. The caller may change them until the next Run.
func (m *Machine) Run(n int, read func(Input, []float64)) []float64 {
	for i, s := range m.formula.steps {
		fresh := len(m.registers[i]) < n
		if fresh {
			m.registers[i] = slices.Grow(m.registers[i][:0], n)[:n]
		}
		out := m.registers[i][:n]
		switch {
		case s.input != nil:
			read(*s.input, out)
		case s.apply != nil:
			s.apply(out, m.registers[s.args[0]][:n], m.registers[s.args[1]][:n], m.registers[s.args[2]][:n])
		case fresh || i == m.formula.result:
			for k := range out {
				out[k] = s.constant
			}
		}
	}
	return m.registers[m.formula.result][:n]
}
