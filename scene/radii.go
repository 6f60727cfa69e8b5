package scene

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/element"
	"github.com/oriel-hpc/oriel/internal/nearest"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// RadiusRule gives each sphere or tube its radius. It is plain data.
type RadiusRule struct {
	// Field, unless empty, has the radii, or with a Table the whole numbers that index that.
	Field Field
	Table []float64
	// Other is the radius of all, or of those that the table lacks.
	Other float64
	// Scale multiplies whichever it is.
	Scale float64
}

// Of returns the radius for a value of the field.
func (r *RadiusRule) Of(value float64) float64 {
	switch {
	case r.Field != "" && r.Table == nil:
		return r.Scale * value
	case value >= 0 && value < float64(len(r.Table)):
		return r.Scale * r.Table[int(value)]
	}
	return r.Scale * r.Other
}

// Largest returns a bound on the radii, given one on the field's values.
func (r *RadiusRule) Largest(value float64) float64 {
	if r.Table == nil {
		return max(r.Of(value), 0)
	}
	return r.Scale * max(slices.Max(r.Table), r.Other)
}

func requireRadius(l *Layer, c *setting.Checker) {
	c.Require(l.Radius > 0 || l.RadiusBy != "" || l.Radii != nil, "radius", "0 is not above 0")
}

// RadiusRule returns what the layer's radius means for some data. A field of elements stands for their usual radii.
func (l *Layer) RadiusRule(header *dataset.Header, derived []dataset.Definition) (RadiusRule, error) {
	rule := RadiusRule{Field: l.RadiusBy, Other: l.Radius, Scale: cmp.Or(l.RadiusScale, 1)}
	if l.Radii == nil {
		if rule.Field == "" {
			return rule, nil
		}
		array, err := header.Resolve(dataset.Field{Name: rule.Field, Derived: derived})
		if array.NamesElements() {
			rule.Table, rule.Other = l.usualRadii(array), l.usualRadius(0)
		}
		return rule, err
	}
	names := slices.Sorted(maps.Keys(l.Radii))
	kinds, err := kindsNamed(header, names)
	if err != nil {
		return rule, err
	}
	rule.Field, rule.Other = kinds.field, 0
	for _, name := range names {
		rule.Other += l.Radii[name] / float64(len(names))
	}
	if kinds.NamesElements() {
		rule.Table = l.usualRadii(kinds.Array)
	}
	for _, name := range names {
		value := kinds.valueOf(name)
		rule.Table = append(rule.Table, slices.Repeat([]float64{rule.Other}, max(value+1-len(rule.Table), 0))...)
		rule.Table[value] = l.Radii[name]
	}
	return rule, nil
}

// usualRadii returns one for each value of an array of elements.
func (l *Layer) usualRadii(elements dataset.Array) []float64 {
	radii := make([]float64, len(elements.Names())+1)
	for value := range radii {
		radii[value] = l.usualRadius(elements.Element(value))
	}
	return radii
}

// usualRadius is the covalent one, at which bonded atoms touch. Balls between sticks are smaller, so that those show.
func (l *Layer) usualRadius(number int) float64 {
	if l.Bonds == nil {
		return element.CovalentRadius(number)
	}
	return 0.16 + 0.32*element.CovalentRadius(number)
}

// kindArray tells the kinds of particle apart, by whole numbers that may have names.
type kindArray struct {
	dataset.Array
	field Field
}

// mostTypes bounds the numbers in a table by type.
const mostTypes = 1 << 16

// valueOf returns the value that a number or a name stands for, or -1.
func (k *kindArray) valueOf(name string) int {
	if number, err := strconv.Atoi(name); err == nil && number >= 0 && number < mostTypes {
		return number
	}
	at := slices.Index(k.Names(), name)
	if at < 0 {
		at = slices.IndexFunc(k.Names(), func(label string) bool { return strings.EqualFold(label, name) })
	}
	if at < 0 {
		return -1
	}
	return at + 1
}

// kindsNamed returns the array that the keys of a table go by: types for numbers, and otherwise elements or other names.
func kindsNamed(header *dataset.Header, names []string) (kindArray, error) {
	var candidates []kindArray
	offer := func(index int) {
		if index >= 0 && header.Arrays[index].Association == dataset.OnPoints {
			candidates = append(candidates, kindArray{header.Arrays[index], header.FieldName(index)})
		}
	}
	for _, name := range []string{"type", "species"} {
		offer(slices.IndexFunc(header.Arrays, func(a dataset.Array) bool { return strings.EqualFold(a.Name, name) && a.Labels == nil }))
	}
	offer(header.Elements())
	for i, a := range header.Arrays {
		if a.Labels != nil {
			offer(i)
		}
	}
	if len(candidates) == 0 {
		return kindArray{}, fmt.Errorf(`a table goes by the particles' types or elements, and the data has no array "type" or "element"; give a number`)
	}
	var lacking string
	var known []string
	for _, kinds := range candidates {
		at := slices.IndexFunc(names, func(name string) bool { return kinds.valueOf(name) < 0 })
		if at < 0 {
			return kinds, nil
		}
		lacking, known = names[at], append(known, kinds.Names()...)
	}
	if known == nil {
		return kindArray{}, fmt.Errorf("%q is not a type, and the data names no elements; give the types by their numbers", lacking)
	}
	return kindArray{}, fmt.Errorf("%q is no element or type of the data; did you mean %q?", lacking, nearest.Name(lacking, known))
}
