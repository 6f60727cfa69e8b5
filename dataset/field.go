package dataset

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/formula"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Field selects one number per point or cell.
type Field struct {
	// Name is an array's name, or an expression such as velocity.x, sqrt(u^2 + v^2) or curl(velocity).
	// An array of several components gives its magnitude. Empty means the first array.
	// Where points and cells both have an array p, the names points.p and cells.p tell them apart.
	Name string
	// Derived gives names to expressions, for use as Name or within it.
	Derived []Definition
	// Rescale is applied to the values before they are rounded to float32.
	Rescale Rescale
}

// Definition names an expression.
type Definition struct{ Name, Expression string }

// Resolve checks a field against the header, and describes it as an array of one component whose
// name suits a colour bar.
func (h *Header) Resolve(f Field) (Array, error) {
	p, err := h.compile(f)
	if err != nil {
		return Array{}, err
	}
	return p.result, nil
}

// program is a field bound to a header.
type program struct {
	*formula.Formula
	field  Field
	result Array
	// stage is the last of its stages, or nil if a sample needs no neighbours.
	stage *Stage
	// rounds says that float32 may not hold the values exactly.
	rounds bool
	// asBits asks for the bits of a stored component of one or two bytes, as unsigned numbers.
	asBits bool
}

// coordinate is the formula.Input.Array of positions, whose components are x, y and z.
const coordinate = -1

// levelComponent is the further component of positions that gives a cell's level in an adaptive grid.
const levelComponent = 3

func (h *Header) isAdaptive() bool { return h.Kind == KindAMR || h.OfLevel != nil }

func (p *program) readsArrays() bool {
	return slices.ContainsFunc(p.Inputs(), func(in formula.Input) bool { return in.Array != coordinate })
}

// isEmpty reports whether a mesh or particles have nothing at all, as a step of a series may.
func (h *Header) isEmpty() bool { return len(h.Sizes) > 0 && h.Total() == (Size{}) }

func (h *Header) compile(f Field) (*program, error) {
	if h.Made != nil && !h.Made.Computes(f) {
		return h.Made.compile(f)
	}
	p, err := h.bind(f)
	if err == nil && h.Made != nil && p.stage != nil {
		return nil, fault.Inputf("field %.80q uses what a filter adds or moves (%s), and so cannot also take derivatives or mix points and cells; split it into two fields",
			f.Name, strings.Join(h.Made.Own, ", "))
	}
	return p, err
}

// bind takes the arrays on points if it can, or else those on cells, or else both.
func (h *Header) bind(f Field) (*program, error) {
	onPoints, err := h.compileOn(f, OnPoints)
	if err == nil && (!h.isAdaptive() || onPoints.readsArrays()) {
		return onPoints, nil
	}
	if p, cellErr := h.compileOn(f, OnCells); cellErr == nil {
		return p, nil
	} else if err == nil {
		return onPoints, nil
	}
	if h.isEmpty() { // it may name no arrays
		return &program{result: Array{Name: f.Name, Association: OnPoints, Type: Float32, Components: 1}}, nil
	}
	p, err := h.compileOn(f, "")
	if errors.Is(err, formula.ErrNoSpace) {
		return nil, noNeighbors(f)
	} else if err != nil {
		return nil, fault.Inputf("field %.80q: %w; %s", f.Name, err, cmp.Or(h.elsewhere(f.Name), h.listArrays()))
	}
	return p, nil
}

// compileOn binds a field to the arrays of one association, or of both if on is empty. It is then on cells.
func (h *Header) compileOn(f Field, on Association) (*program, error) {
	scope := formula.Scope{Derived: map[string]string{}, Space: h.space()}
	scope.Lookup = func(name string) ([]formula.Input, bool) { return h.lookup(name, on) }
	for _, d := range f.Derived {
		scope.Derived[d.Name] = d.Expression
	}
	compiled, err := formula.Compile(f.Name, scope)
	if err != nil {
		return nil, err
	}
	p := &program{Formula: compiled, field: f, result: Array{Name: f.Name, Association: cmp.Or(on, OnCells), Type: Float64, Components: 1}}
	h.split(p)
	if first := h.firstArray(); f.Name == "" && first >= 0 && h.Find("", on) < 0 {
		p.result.Name = h.Arrays[first].Name
	}
	if in, ok := compiled.Plain(); ok && in.Array != coordinate && p.stage == nil {
		p.result.Type, p.result.Labels = h.Arrays[in.Array].Type, h.Arrays[in.Array].Labels
	}
	p.result.Units = h.unitsOf(compiled, f)
	p.rounds = !p.result.Type.FitsFloat32()
	return p, nil
}

// unitsOf returns the units of a field that is an array, its magnitude, a component or a coordinate.
func (h *Header) unitsOf(compiled *formula.Formula, f Field) string {
	in, plain := compiled.Plain()
	switch whole := h.ArrayOf(f.Name); {
	case plain && in.Array == coordinate && in.Component >= len(h.LengthUnits): // an adaptive grid's level
	case plain && in.Array == coordinate:
		return h.LengthUnits[in.Component]
	case plain:
		return h.Arrays[in.Array].Units
	case whole >= 0 && !slices.ContainsFunc(f.Derived, func(d Definition) bool { return d.Name == f.Name }):
		return h.Arrays[whole].Units
	}
	return ""
}

// lookup returns the components that a name in an expression stands for.
func (h *Header) lookup(name string, on Association) ([]formula.Input, bool) {
	if index := h.arrayOn(name, on); index >= 0 {
		inputs := make([]formula.Input, h.Arrays[index].Components)
		for k := range inputs {
			inputs[k] = formula.Input{Array: index, Component: k}
		}
		return inputs, true
	}
	if name == "level" && h.isAdaptive() && on != OnPoints && h.ArrayOf(name) < 0 {
		return []formula.Input{{Array: coordinate, Component: levelComponent}}, true
	}
	axis := slices.Index([]string{"x", "y", "z"}, name)
	if axis < 0 || h.ArrayOf(name) >= 0 || on == OnCells && h.Kind != KindVolume && h.Kind != KindAMR {
		return nil, false
	}
	return []formula.Input{{Array: coordinate, Component: axis}}, true
}

// ArrayOf returns the index of the array that a field names whole, or -1 if it is a component or another expression.
func (h *Header) ArrayOf(field string) int {
	if index := h.arrayOn(field, OnPoints); index >= 0 {
		return index
	}
	return h.arrayOn(field, OnCells)
}

// arrayOn returns the index of the array that a name stands for, or -1. An empty association matches both.
func (h *Header) arrayOn(name string, on Association) int {
	fits := func(a Array) bool { return on == "" || a.Association == on }
	if slices.ContainsFunc(h.Arrays, func(a Array) bool { return a.Name == name }) {
		return slices.IndexFunc(h.Arrays, func(a Array) bool { return a.Name == name && fits(a) })
	}
	if at := h.arrayAtPath(name); at >= 0 && fits(h.Arrays[at]) {
		return at
	}
	if name != "" && name != "value" {
		return slices.IndexFunc(h.Arrays, func(a Array) bool { return fits(a) && a.qualifiedName() == name })
	}
	if first := h.firstArray(); first >= 0 && fits(h.Arrays[first]) {
		return first
	}
	return -1
}

// arrayAtPath returns the index of the only array whose name is a path that ends so, or -1.
func (h *Header) arrayAtPath(end string) int {
	ends := func(a Array) bool { return PathEndsWith(a.Name, end) }
	at := slices.IndexFunc(h.Arrays, ends)
	if slices.ContainsFunc(h.Arrays[at+1:], ends) {
		return -1
	}
	return at
}

// PathEndsWith reports whether an array's name is a path from a root, such as "/fields/rho", whose last parts are end.
func PathEndsWith(name, end string) bool {
	start, ok := strings.CutSuffix(name, end)
	return ok && strings.HasPrefix(start, "/") && strings.HasSuffix(start, "/")
}

func (a Array) qualifiedName() string { return string(a.Association) + "s." + cmp.Or(a.Name, "value") }

// FieldName returns the field that shows an array: its name, after "points." or "cells." if both have that name.
func (h *Header) FieldName(array int) string {
	a := h.Arrays[array]
	if h.Find(a.Name, OnPoints) >= 0 && h.Find(a.Name, OnCells) >= 0 {
		return a.qualifiedName()
	}
	return cmp.Or(a.Name, "value")
}

// firstArray returns the index of the first array that is not ghost flags, or -1. The ids of particles come last.
func (h *Header) firstArray() int {
	if h.Kind == KindParticles {
		if at := slices.IndexFunc(h.Arrays, func(a Array) bool { return !a.IsGhosts() && a.Name != "id" }); at >= 0 {
			return at
		}
	}
	return slices.IndexFunc(h.Arrays, func(a Array) bool { return !a.IsGhosts() })
}

func (h *Header) listArrays() string {
	if len(h.Arrays) == 0 {
		return "the data has no arrays"
	}
	names := make([]string, len(h.Arrays))
	for i := range h.Arrays {
		names[i] = strconv.Quote(h.FieldName(i))
	}
	return "the arrays are " + strings.Join(names, ", ")
}

// stored returns the program that reads one component of an array as it is.
func (h *Header) stored(array, component int) *program {
	return &program{Formula: formula.Of(formula.Input{Array: array, Component: component}), result: h.Arrays[array]}
}
