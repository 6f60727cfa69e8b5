package adios

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/plain"
)

// schemaless is the layout of a file whose grids and particles are known only by the names and shapes of their arrays.
type schemaless struct{}

func (schemaless) steps(f *bp.File, choice dataset.Choice) ([]container.Step, error) {
	var lister container.Lister
	var last *bp.Step
	err := f.Each(func(s *bp.Step) error {
		arrays, err := arraysOf(f, s)
		lister.Add(Timed(s), plain.Items(plain.Find(arrays, true)))
		last = s
		return err
	})
	if err != nil {
		return nil, err
	}
	steps, err := lister.Steps(choice)
	if len(steps) == 0 && err == nil && last != nil {
		err = nothingToDraw(last)
	}
	return steps, err
}

// Timed takes a step's time from a single value that is named as times and the numbers of steps usually are.
func Timed(s *bp.Step) container.Step {
	step := container.Step{Name: strconv.Itoa(s.Number)}
	for i, name := range []string{"time", "physical_time", "simtime", "t", "step", "timestep", "ntimestep", "iteration"} {
		for _, v := range s.Variables {
			if v.IsNumber() && strings.EqualFold(strings.Trim(v.Name, "/"), name) {
				step.Time, step.HasTime, step.TimeIsStep = v.Value, true, i >= 4
				return step
			}
		}
	}
	return step
}

func nothingToDraw(s *bp.Step) error {
	var others []string
	for _, v := range s.Variables {
		switch {
		case v.Type == "" && v.TypeName != "string":
			others = append(others, fmt.Sprintf("%q is of the type %s", v.Name, v.TypeName))
		case v.Local:
			others = append(others, fmt.Sprintf("%q is local blocks, with no place in a grid", v.Name))
		case len(v.Shape) > 0:
			others = append(others, fmt.Sprintf("%q has the shape %v", v.Name, v.Shape))
		}
	}
	const nothing = "it has nothing to draw: no vtk.xml, no global array of real numbers on two or three axes, and no positions named x, y and z"
	if len(others) == 0 {
		return errors.New(nothing)
	}
	return fmt.Errorf("%s; %s", nothing, strings.Join(others[:min(len(others), 4)], ", "))
}

// arraysOf lists the arrays of numbers. A local one counts if it is a single block.
func arraysOf(f *bp.File, s *bp.Step) (arrays []plain.Array, err error) {
	attributes, err := s.Attributes("")
	if err != nil {
		return nil, err
	}
	for _, v := range s.Variables {
		shape := v.Shape
		if v.Local && v.Type != "" {
			blocks, err := v.Blocks()
			if err != nil {
				return nil, err
			}
			if len(blocks) == 1 {
				shape = blocks[0].Count
			}
		}
		if len(shape) == 0 || slices.Contains(shape, 0) {
			continue
		}
		a := plain.Array{Name: v.Name, Folder: path.Dir(path.Join("/", v.Name)), Shape: shape, Units: unitsOf(attributes, v.Name), Files: []string{f.Path}}
		a.Slab = func(start, count []int) (dataset.Column, error) {
			return v.BlockColumn(0, bp.Block{Start: start, Count: count}), nil
		}
		a.Tiles = func(first, end int) ([]dataset.Box, error) {
			return bp.Grid{Variable: v, Shape: shape, First: first, End: end}.Tiles()
		}
		if names := columnNames(attributes); len(shape) == 2 && shape[1] == len(names) && v.Name == "atoms" {
			arrays = append(arrays, atomColumns(s, a, names, attributes)...)
		} else {
			arrays = append(arrays, a)
		}
	}
	return arrays, nil
}

// columnNames returns those of the table that LAMMPS dumps. It also gives them as one text, which every stream carries.
func columnNames(attributes map[string]bp.Attribute) []string {
	if columns := attributes["columns"]; columns.Text() != "" {
		return columns.Texts
	}
	return strings.Fields(attributes["columnstr"].Text())
}

// atomColumns splits the table that LAMMPS dumps. Its positions may be unwrapped, or fractions of an orthogonal box.
func atomColumns(s *bp.Step, table plain.Array, names []string, attributes map[string]bp.Attribute) (arrays []plain.Array) {
	for i, name := range names {
		a, low, size := table, 0.0, 1.0
		a.Name, a.Shape, a.Tiles = name, table.Shape[:1], nil
		if axis := strings.TrimRight(name, "su"); len(axis) == 1 && !slices.Contains(names, axis) && !slices.ContainsFunc(arrays, func(b plain.Array) bool { return b.Name == axis }) {
			lo, hi := s.Variable("box"+axis+"lo"), s.Variable("box"+axis+"hi")
			switch {
			case !lo.IsNumber() || !hi.IsNumber():
			case name == axis+"u":
				a.Name = axis
			case !slices.Contains(attributes["triclinic"].Numbers, 1):
				a.Name, low, size = axis, lo.Value, hi.Value-lo.Value
			}
		}
		a.Slab = func(start, count []int) (dataset.Column, error) {
			rows, err := table.Slab([]int{start[0], 0}, []int{count[0], len(names)})
			column := columns.Strided(columns.From(rows, i), [3]int{count[0], 1, 1}, [3]int{len(names)})
			return columns.Sum(1, columns.Scale(column, size), columns.Constant(low)), err
		}
		arrays = append(arrays, a)
	}
	return arrays
}

func (schemaless) open(f *bp.File, step string, choice dataset.Choice) (*dataset.Data, error) {
	number, err := strconv.Atoi(step)
	if err != nil {
		return nil, err
	}
	s, err := f.Step(number)
	if err != nil {
		return nil, err
	}
	arrays, err := arraysOf(f, s)
	if err != nil {
		return nil, err
	}
	things := plain.Find(arrays, true)
	if len(things) == 0 {
		return nil, nothingToDraw(s)
	}
	d, err := plain.Open(things, choice)
	if err != nil {
		return nil, err
	}
	attributes, err := s.Attributes("")
	return d, cmp.Or(err, placeByFides(d, attributes))
}

// placeByFides gives a grid without coordinates the origin and spacing that the file states for ParaView's Fides reader.
func placeByFides(d *dataset.Data, attributes map[string]bp.Attribute) error {
	origin, spacing := attributes["Fides_Origin"].Numbers, attributes["Fides_Spacing"].Numbers
	if d.Kind != dataset.KindVolume || d.Axes != nil || d.Grid.Rectilinear() || len(origin) != 3 || len(spacing) != 3 {
		return nil
	}
	d.Grid.Origin, d.Grid.Spacing = [3]float64(origin), [3]float64(spacing)
	return d.Orient(dataset.Identity)
}

// unitsOf looks among a variable's attributes.
func unitsOf(attributes map[string]bp.Attribute, variable string) (units string) {
	for _, name := range []string{"/unit", "/units", "/Unit", "/Units"} {
		units = cmp.Or(units, attributes[variable+name].Text())
	}
	return units
}
