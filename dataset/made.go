package dataset

import (
	"slices"
	"strings"
)

// Made says that a mesh or particles are a filter's output. Such a data set has no files and no Sizes. Its fields are
// computed on the data that it is made from, and carried through the filter.
type Made struct {
	From *Header
	// OnPoints says that values on cells come out on points, as they do along a streamline.
	OnPoints bool
	// Own lists the arrays that the filter adds, and the coordinates if it moves the points.
	Own []string
	// Length, unless empty, names an array whose length and components are taken on the output, which has the components anyway.
	Length string
}

// Computes reports whether a field is computed on the output, as one that uses any of Own must be.
func (m *Made) Computes(f Field) bool {
	part, ofLength := strings.CutPrefix(f.Name, m.Length)
	return m.Length != "" && ofLength && slices.Contains([]string{"", ".x", ".y", ".z"}, part) ||
		len(m.Own) > 0 && slices.ContainsFunc(f.Names(), func(name string) bool { return slices.Contains(m.Own, name) })
}

// Names returns all that a field may use as the name of an array or a coordinate, in the definitions that it uses too.
func (f Field) Names() []string {
	names := ArrayNames(f.Name)
	for i := 0; i < len(names); i++ {
		for _, d := range f.Derived {
			if d.Name != names[i] {
				continue
			}
			for _, name := range ArrayNames(d.Expression) {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// compile binds a field that is carried through the filter.
func (m *Made) compile(f Field) (*program, error) {
	p, err := m.From.compile(f)
	if err != nil || !m.OnPoints {
		return p, err
	}
	moved := *p
	moved.result.Association = OnPoints
	return &moved, nil
}
