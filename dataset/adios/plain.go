package adios

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// plain is the layout of a file with no schema. Its arrays are grids of unit spacing, and those of one size go together.
type plain struct{}

func (plain) steps(f *bp.File, choice dataset.Choice) ([]container.Step, error) {
	var lister container.Lister
	var last *bp.Step
	err := f.Each(func(s *bp.Step) error {
		items, _, err := gridsOf(s)
		lister.Add(timed(s), items)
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

// timed takes a step's time from a single value that is named as times and the numbers of steps usually are.
func timed(s *bp.Step) container.Step {
	step := container.Step{Name: strconv.Itoa(s.Number)}
	for i, name := range []string{"time", "physical_time", "simtime", "t", "step", "timestep", "iteration"} {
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
	const nothing = "it has nothing to draw: no global array of real numbers on two or three axes, and no vtk.xml"
	if len(others) == 0 {
		return errors.New(nothing)
	}
	return fmt.Errorf("%s; %s", nothing, strings.Join(others[:min(len(others), 4)], ", "))
}

// gridsOf lists the arrays that are grids, the largest first.
func gridsOf(s *bp.Step) (items []dataset.Item, grids []bp.Grid, err error) {
	for _, v := range s.Variables {
		shape := v.Shape
		if v.Local && v.Type != "" {
			blocks, err := v.Blocks()
			if err != nil {
				return nil, nil, err
			}
			if len(blocks) == 1 {
				shape = blocks[0].Count
			}
		}
		if g, ok := asGrid(v, shape); ok {
			grids = append(grids, g)
		}
	}
	size := func(g bp.Grid) int { return dataset.Box{Max: g.Dims()}.Count() }
	slices.SortStableFunc(grids, func(a, b bp.Grid) int { return size(b) - size(a) })
	for _, g := range grids {
		about := fmt.Sprintf("grid of %d x %d x %d", g.Dims()[0], g.Dims()[1], g.Dims()[2])
		items = append(items, dataset.Item{Name: g.Name, Kind: dataset.KindVolume, About: about, Arrays: []string{g.Name}, Group: about})
	}
	return items, grids, nil
}

// asGrid reads a shape as (y, x) or (z, y, x), the latter with perhaps a few components after or before it.
func asGrid(v *bp.Variable, shape []int) (g bp.Grid, ok bool) {
	const mostComponents = 9
	g = bp.Grid{Variable: v, Shape: shape, End: len(shape)}
	for g.End-g.First > 3 && shape[g.First] == 1 {
		g.First++
	}
	switch {
	case g.End-g.First != 4:
	case shape[g.End-1] <= mostComponents:
		g.End--
	case shape[g.First] <= mostComponents:
		g.First++
	}
	long := 0
	for _, n := range shape[g.First:g.End] {
		if n > 1 {
			long++
		}
	}
	return g, v.Type != "" && long >= 2 && g.End-g.First <= 3 && !slices.Contains(shape, 0)
}

func (plain) open(f *bp.File, step string, choice dataset.Choice) (*dataset.Data, error) {
	number, err := strconv.Atoi(step)
	if err != nil {
		return nil, err
	}
	s, err := f.Step(number)
	if err != nil {
		return nil, err
	}
	items, all, err := gridsOf(s)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, nothingToDraw(s)
	}
	if items, err = choice.Resolve(items); err != nil {
		return nil, err
	}
	var grids []bp.Grid
	var arrays []dataset.Array
	for _, i := range dataset.Chosen(items) {
		g := all[i]
		grids = append(grids, g)
		arrays = append(arrays, dataset.Array{Name: g.Name, Association: dataset.OnPoints, Type: g.Type, Components: g.Components()})
	}
	tiles, err := grids[0].Tiles()
	if err != nil {
		return nil, err
	}
	grid := dataset.Grid{Dims: grids[0].Dims(), Spacing: [3]float64{1, 1, 1}}
	d := topology.Tiled(grid, arrays, dataset.OnPoints, tiles, func(box dataset.Box) (columns []dataset.Column, _ error) {
		for _, g := range grids {
			columns = append(columns, g.Column(box))
		}
		return columns, nil
	})
	d.Contents = items
	return d, errors.Join(d.Orient(dataset.Identity), setUnits(s, d.Arrays))
}

// setUnits takes them from the attributes of the arrays' variables.
func setUnits(s *bp.Step, arrays []dataset.Array) error {
	attributes, err := s.Attributes("")
	for i, a := range arrays {
		for _, name := range []string{"/unit", "/units", "/Unit", "/Units"} {
			if units := attributes[a.Name+name].Text(); units != "" {
				arrays[i].Units = units
			}
		}
	}
	return err
}
