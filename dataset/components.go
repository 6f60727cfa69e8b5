package dataset

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset/internal/formula"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Component returns the Field.Name of one component of an array. An empty name means the first array.
func Component(array string, component int) string {
	return fmt.Sprintf("%s[%d]", strconv.Quote(array), component)
}

// Components returns the Field.Name of each component of an array or an expression. A scalar's is its own.
func (h *Header) Components(f Field) ([]string, error) {
	p, err := h.compile(f)
	if err != nil {
		return nil, err
	}
	if p.Formula == nil || p.Width == 1 {
		return []string{f.Name}, nil
	}
	isName := h.ArrayOf(f.Name) >= 0 || slices.ContainsFunc(f.Derived, func(d Definition) bool { return d.Name == f.Name })
	names := make([]string, p.Width)
	for k := range names {
		if names[k] = fmt.Sprintf("(%s)[%d]", f.Name, k); isName {
			names[k] = Component(f.Name, k)
		}
	}
	if !isName {
		h.widenMixed(names, f.Derived)
	}
	return names, nil
}

// widenMixed makes floats of whole numbers that stand beside another type, as in vector(id, x, y), since the first
// component's type is taken for that of all.
func (h *Header) widenMixed(components []string, derived []Definition) {
	types := make([]Type, len(components))
	for k, name := range components {
		array, _ := h.Resolve(Field{Name: name, Derived: derived}) // the whole has been compiled
		types[k] = array.Type
	}
	if !slices.ContainsFunc(types, func(t Type) bool { return t != types[0] }) {
		return
	}
	for k, t := range types {
		if t.IsWhole() {
			components[k] = "1 * " + components[k]
		}
	}
}

// Vector is [Header.Components] for a field that must be a vector. One of two components gets 0 as its third.
func (h *Header) Vector(f Field) ([3]string, error) {
	names, err := h.Components(f)
	if err != nil {
		return [3]string{}, err
	}
	if len(names) == 1 && h.isEmpty() {
		return [3]string{f.Name, f.Name, f.Name}, nil
	}
	if err := formula.CheckVector(fmt.Sprintf("%.80q", f.Name), len(names)); err != nil {
		return [3]string{}, fault.Inputf("a vector is needed, but the field %w", err)
	}
	if len(names) == 2 {
		names = append(names, fmt.Sprintf("vector(%s, %s)[2]", names[0], names[1]))
	}
	return [3]string(names), nil
}
