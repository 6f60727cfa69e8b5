package xdmf

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/formula"
)

var join = regexp.MustCompile(`(?s)^join\s*\((.*)\)$`)

// function computes an item from those within it, which it calls $0, $1 and so on. Terms that commas part become the
// components of vectors, and terms that semicolons part follow each other.
func (r *reader) function(e *element, p precision) (v values, err error) {
	var operands []values
	for _, item := range e.all("DataItem") {
		if v, err = r.item(item, p); err != nil {
			return v, err
		}
		if operands = append(operands, v); v.Components > 1 {
			return v, unsupported("a function of a JOIN")
		}
	}
	text := cmp.Or(e.word("Function"), strings.ToLower(string(e.text)))
	if m := join.FindStringSubmatch(text); m != nil {
		text = m[1]
	}
	if len(operands) == 0 || strings.Contains(text, ",") && strings.Contains(text, ";") || strings.Contains(text, "[") {
		return v, unsupported(fmt.Sprintf("the function %.80q", text))
	}
	var parts []columns.Part
	var components []dataset.Column
	total := 0
	for term := range strings.SplitSeq(strings.ReplaceAll(text, ";", ","), ",") {
		if v, err = compute(term, operands); err != nil {
			return v, fmt.Errorf("the function %.80q cannot be computed: %w", text, err)
		}
		parts, components, total = append(parts, columns.Part{Column: v.Column, Count: v.count()}), append(components, v.Column), total+v.count()
	}
	switch {
	case len(parts) == 1:
		return v, nil
	case strings.Contains(text, ";"):
		return values{Column: columns.Concatenate(parts...), shape: []int{total}}, nil
	case slices.ContainsFunc(parts, func(part columns.Part) bool { return part.Count != v.count() }):
		return v, fmt.Errorf("the function %.80q joins items of different sizes", text)
	}
	return values{Column: columns.Vector(v.count(), components...), shape: append(slices.Clone(v.shape), len(parts))}, nil
}

func compute(term string, operands []values) (values, error) {
	f, err := formula.Compile(strings.ReplaceAll(strings.TrimSpace(term), "$", "item"), formula.Scope{Lookup: func(name string) ([]formula.Input, bool) {
		index, err := strconv.Atoi(strings.TrimPrefix(name, "item"))
		return []formula.Input{{Array: index}}, err == nil && strings.HasPrefix(name, "item") && index >= 0 && index < len(operands)
	}})
	if err != nil {
		return values{}, err
	}
	if in, ok := f.Plain(); ok {
		return operands[in.Array], nil
	}
	first := operands[0]
	for i, in := range f.Inputs() {
		if i == 0 {
			first = operands[in.Array]
		} else if operands[in.Array].count() != first.count() {
			return values{}, fmt.Errorf("its items have the shapes %v and %v", first.shape, operands[in.Array].shape)
		}
	}
	return values{shape: first.shape, Column: dataset.Computed(first.Source, 1, func() dataset.Tuples {
		c := computed{machine: f.NewMachine(), inputs: map[int]dataset.Tuples{}}
		for _, in := range f.Inputs() {
			c.inputs[in.Array] = operands[in.Array].Tuples()
		}
		return c
	})}, nil
}

type computed struct {
	machine *formula.Machine
	inputs  map[int]dataset.Tuples
}

func (c computed) Read(first int, dst []float64) (err error) {
	copy(dst, c.machine.Run(len(dst), func(in formula.Input, values []float64) {
		err = cmp.Or(err, c.inputs[in.Array].Read(first, values))
	}))
	return err
}

func (c computed) Close() {
	for _, input := range c.inputs {
		input.Close()
	}
}
