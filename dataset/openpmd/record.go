package openpmd

import (
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/internal/units"
)

// record is a quantity on a mesh or on particles: a scalar, or a group of components.
type record struct {
	*node
	components []component
}

// component is a data set, or a group that holds one value for all samples.
type component struct {
	*node
	// path is the record's name, and after a slash the component's, unless the record is a scalar.
	path  string
	shape []int
}

// recordOf returns a record without the components that have no values, as those of earlier steps in ADIOS2.
func recordOf(n *node) (r record, err error) {
	r.node = n
	if r.add(n, n.name); len(r.components) > 0 {
		return r, nil
	}
	children, err := n.under("")
	for _, child := range children {
		r.add(child, n.name+"/"+child.name)
	}
	return r, err
}

func (r *record) add(n *node, path string) {
	c := component{node: n, path: path}
	switch {
	case n.array != nil:
		c.shape = n.array.shape
	case len(n.attribute("value").numbers) == 0:
		return
	default:
		for _, size := range n.attribute("shape").numbers {
			c.shape = append(c.shape, int(math.Min(math.Max(size, 0), 2*dataset.MaxSamples)))
		}
	}
	r.components = append(r.components, c)
}

func (r record) isScalar() bool { return len(r.components) == 1 && r.components[0].node == r.node }

func (r record) isConstant() bool {
	return !slices.ContainsFunc(r.components, func(c component) bool { return c.array != nil })
}

// check refuses a record whose values are not real numbers.
func (r record) check() error {
	for _, c := range r.components {
		if c.array != nil && !c.array.numeric {
			return fmt.Errorf("%s holds complex numbers or another type that is not supported; write real numbers", c.path)
		}
	}
	return nil
}

// inSpace orders the components as a vector's, with nil for those that a simulation in fewer dimensions leaves out.
// Components that are not named for axes keep the order of their names.
func (r record) inSpace() []*component {
	for _, axes := range [][]string{{"x", "y", "z"}, {"r", "t", "z"}} {
		vector, placed := make([]*component, 3), 0
		for i, c := range r.components {
			if at := slices.Index(axes, c.name); at >= 0 {
				vector[at], placed = &r.components[i], placed+1
			}
		}
		if placed == len(r.components) {
			return vector
		}
	}
	all := make([]*component, len(r.components))
	for i := range all {
		all[i] = &r.components[i]
	}
	return all
}

// slab returns some of the values, in SI units.
func (c component) slab(start, count []int) (dataset.Column, error) {
	unit := c.number("unitSI", 1)
	if c.array == nil {
		return columns.Constant(c.number("value", 0) * unit), nil
	}
	column, err := c.array.slab(start, count)
	return columns.Scale(column, unit), err
}

// field is one of a data set's arrays: a component, or a vector of several.
type field struct {
	name, units string
	// parts has nil for a component that is zero.
	parts []*component
}

// fields returns the record as a whole, and then each of its components.
func (r record) fields() (all []field) {
	units := unitsOf(r.attribute("unitDimension").numbers)
	if !r.isScalar() {
		all = append(all, field{r.name, units, r.inSpace()})
	}
	for i, c := range r.components {
		all = append(all, field{c.path, units, []*component{&r.components[i]}})
	}
	return all
}

// column joins what read returns for each of the field's components, which is so many values.
func (f field) column(count int, read func(*component) (dataset.Column, error)) (_ dataset.Column, err error) {
	parts := make([]dataset.Column, len(f.parts))
	for i, c := range f.parts {
		if c == nil {
			continue
		}
		if parts[i], err = read(c); err != nil {
			return dataset.Column{}, err
		}
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return columns.Vector(count, parts...), nil
}

// columnsOf returns the column of each field.
func columnsOf(fields []field, count int, read func(*component) (dataset.Column, error)) (all []dataset.Column, err error) {
	all = make([]dataset.Column, len(fields))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = fields[i].column(count, read)
	}
	return all, err
}

// arraysOf describes the fields, given their columns.
func arraysOf(fields []field, of []dataset.Column) []dataset.Array {
	arrays := make([]dataset.Array, len(fields))
	for i, f := range fields {
		arrays[i] = of[i].Describe(f.name, dataset.OnPoints)
		arrays[i].Units = f.units
	}
	return arrays
}

func namesOf(fields []field) (names []string) {
	for _, f := range fields {
		names = append(names, f.name)
	}
	return names
}

func unitsOf(dimension []float64) string {
	var p [7]float64
	copy(p[:], dimension)
	return units.Powers{Length: p[0], Mass: p[1], Time: p[2], Current: p[3], Temperature: p[4], Amount: p[5], Intensity: p[6]}.String()
}
