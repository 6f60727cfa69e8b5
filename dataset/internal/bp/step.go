package bp

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// Step is what a writer wrote between two of its calls to begin a step.
type Step struct {
	Number int
	// Variables are in the order of their names.
	Variables []*Variable
	file      *File
}

// Variable is a single value or an array, at one step.
type Variable struct {
	Name string
	// Type is empty if the values are not real numbers that oriel reads. TypeName is ADIOS2's word.
	Type     dataset.Type
	TypeName string
	// Local says that it is blocks which have no place in a larger array.
	Local bool
	// Shape is that of a global array, the slowest axis first, whatever language wrote it. A single value has none.
	Shape []int
	// Value is a single value.
	Value float64

	step *Step
}

// IsNumber reports whether the variable is a single number.
func (v *Variable) IsNumber() bool { return v != nil && !v.Local && len(v.Shape) == 0 && v.Type != "" }

// Step lists the variables of one step.
func (f *File) Step(number int) (*Step, error) {
	s, err := f.stepOrEnd(number)
	if s == nil && err == nil {
		err = fmt.Errorf("it has no step %d", number)
	}
	return s, err
}

// Each passes on the steps that have been written, in order.
func (f *File) Each(visit func(*Step) error) error {
	for number := range f.steps {
		s, err := f.stepOrEnd(number)
		switch {
		case err != nil:
			return err
		case s == nil && f.steps == maxSteps:
			return nil
		case s == nil:
			return fmt.Errorf("it is corrupt: its index has %d steps, but ADIOS2 finds %d", f.steps, number)
		}
		if err := visit(s); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) stepOrEnd(number int) (*Step, error) {
	if number < 0 || number >= f.steps {
		return nil, nil
	}
	s := &Step{Number: number, file: f}
	listed, err := s.list()
	if err != nil || listed.End {
		return nil, err
	}
	s.Variables = listed.Variables
	for _, v := range s.Variables {
		v.step = s
	}
	return s, nil
}

func (s *Step) list() (listing, error) {
	if f := s.frame(); f != nil {
		return listing{Variables: f.Variables}, nil
	}
	return listVariables(s.place())
}

func (s *Step) place() place { return place{s.file.Path, s.file.engine, s.file.stamp, s.Number} }

// Variable returns the variable of that name, or nil.
func (s *Step) Variable(name string) *Variable {
	at, found := slices.BinarySearchFunc(s.Variables, name, func(v *Variable, name string) int { return strings.Compare(v.Name, name) })
	if !found {
		return nil
	}
	return s.Variables[at]
}

type listing struct {
	Variables []*Variable
	End       bool
}

var listVariables = dynlib.Guard(library, func(c *dynlib.Handle, at place) (listing, error) {
	variables, err := within(c, at, (*engine).variables)
	if errors.Is(err, errEnd) {
		return listing{End: true}, nil
	}
	return listing{Variables: variables}, err
})

func (e *engine) variables() (all []*Variable, err error) {
	listed, err := names(e.c, "adios2_available_variables", e.io)
	if err != nil {
		return nil, err
	}
	slices.Sort(listed)
	for _, name := range listed {
		if handle := e.c.Call("adios2_inquire_variable", e.io, name); handle != 0 {
			v := &Variable{Name: name}
			if err := e.describe(v, handle); err != nil {
				return nil, err
			}
			all = append(all, v)
		}
	}
	return all, nil
}

// maxAxes is more than any array has.
const maxAxes = 32

func (e *engine) describe(v *Variable, handle int64) (err error) {
	var kind int32
	var axes int
	if v.TypeName, err = typeName(e.c, "adios2_variable_type_string", handle); err != nil {
		return err
	}
	if err := errors.Join(check(e.c, "adios2_variable_shapeid", &kind, handle), check(e.c, "adios2_variable_ndims", &axes, handle)); err != nil {
		return err
	}
	switch v.Type, v.Local = typeNamed(v.TypeName), kind == shapeLocalArray || kind == shapeLocalValue; {
	case v.Local || v.Type == "":
		return nil
	case axes < 0 || axes > maxAxes:
		return fmt.Errorf("it is corrupt: %q has %d axes", v.Name, axes)
	case axes == 0:
		raw := make([]byte, 8)
		err := check(e.c, "adios2_get", e.state, handle, raw, modeSync)
		v.Value = numbers(raw, v.Type, 1)[0]
		return err
	}
	v.Shape = make([]int, axes)
	if err := check(e.c, "adios2_variable_shape", v.Shape, handle); err != nil {
		return err
	}
	return checkCounts(v.Name, v.Shape)
}

// checkCounts refuses a shape whose size could overflow.
func checkCounts(name string, shape []int) error {
	total := 1.0
	for _, n := range shape {
		total *= math.Max(1, float64(uint(n)))
	}
	if total > dataset.MaxSamples {
		return fmt.Errorf("it is corrupt: %q has the shape %v, which passes the limit of 2^44 values", name, shape)
	}
	return nil
}

func typeNamed(name string) dataset.Type {
	switch name {
	case "float":
		return dataset.Float32
	case "double":
		return dataset.Float64
	case "char":
		return dataset.Int8
	}
	if t := dataset.Type(strings.TrimSuffix(name, "_t")); t.Size() > 0 {
		return t
	}
	return ""
}

// numbers converts the first n values of a type.
func numbers(raw []byte, t dataset.Type, n int) []float64 {
	column := dataset.Memory(raw, 1)
	column.Type = t
	values, _ := dataset.ReadColumn[float64](column, n) // memory does not fail
	return values
}
