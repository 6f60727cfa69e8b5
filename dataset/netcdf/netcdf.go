// Package netcdf reads the grids of NetCDF files: by the CF conventions as far as a file follows them, and as WRF, MPAS
// and UGRID lay them out.
package netcdf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
)

// Format reads any NetCDF file.
var Format = &container.Format{Claims: nc.Is, Steps: Opener(nc.Open).Steps, Open: Opener(nc.Open).Open}

// Opener describes a file in NetCDF's model. Its methods read it by the conventions, as those of a [container.Format].
type Opener func(path string) (*nc.File, error)

// grid is the variables that lie on the same dimensions, which can be shown together.
type grid struct {
	// name and about are those of its item.
	name, about string
	kind        dataset.Kind
	// dims are the dimensions of space, the slowest first.
	dims []nc.Dimension
	// time has no name if no field changes.
	time nc.Dimension
	// fixed holds the index along other dimensions, such as the member of an ensemble. Any that it lacks is 0.
	fixed  map[string]int
	fields []field
	// build places the fields of a step in space.
	build func(v view) (*dataset.Data, error)
}

// field is an array of a grid.
type field struct {
	name, units string
	// variable is nil if the field is computed from several.
	variable *nc.Variable
	on       dataset.Association
	read     func(v view) dataset.Column
}

// catalog is what a file holds, the best default first.
type catalog struct {
	format string
	grids  []*grid
	// clock reads the times along a dimension.
	clock func(time nc.Dimension) (clock, error)
}

type catalogKey struct{}

func catalogOf(f *nc.File) (*catalog, error) {
	return recent.Once(&f.Memo, catalogKey{}, func() (*catalog, error) {
		s := newSurvey(f)
		c := &catalog{format: "NetCDF", clock: s.clock}
		if isWRF(f) {
			c.format, c.grids = "WRF", s.wrfGrids()
		}
		meshes, err := s.meshGrids()
		if err != nil {
			return nil, err
		}
		c.grids = slices.Concat(c.grids, meshes, s.atomGrids(), s.cfGrids())
		if tellApart(c.grids); len(c.grids) == 0 {
			return nil, errors.New("it has nothing to draw: no variable has values along two or more dimensions of space, or at given places")
		}
		return c, nil
	})
}

// chosen is a grid of a file, with all that it was chosen from.
type chosen struct {
	*grid
	file     *nc.File
	format   string
	contents []dataset.Item
	names    []string // of the grid's fields
	clock    clock
}

type clockKey string

func (o Opener) choose(path string, choice dataset.Choice) (c chosen, err error) {
	if c.file, err = o(path); err != nil {
		return c, err
	}
	all, err := catalogOf(c.file)
	if err != nil {
		return c, err
	}
	for _, g := range all.grids {
		c.contents = append(c.contents, dataset.Item{Name: g.name, Kind: g.kind, About: g.about, Arrays: g.fieldNames(choice)})
	}
	if c.contents, err = choice.Resolve(c.contents); err != nil {
		return c, err
	}
	index := dataset.Chosen(c.contents)[0]
	c.grid, c.format, c.names = all.grids[index], all.format, c.contents[index].Arrays
	c.clock, err = recent.Once(&c.file.Memo, clockKey(c.time.Name), func() (clock, error) { return all.clock(c.time) })
	return c, err
}

// fieldNames calls a variable by its path if the user does.
func (g *grid) fieldNames(choice dataset.Choice) (names []string) {
	for _, f := range g.fields {
		at := slices.IndexFunc(choice.Fields, func(name string) bool {
			return f.variable != nil && (name == f.variable.Name || name == "/"+f.variable.Name)
		})
		if names = append(names, f.name); at >= 0 {
			names[len(names)-1] = choice.Fields[at]
		}
	}
	return names
}

func (g *grid) stepCount() int { return max(1, g.time.Length) }

func (o Opener) Steps(path string, choice dataset.Choice) ([]container.Step, error) {
	c, err := o.choose(path, choice)
	if err != nil {
		return nil, err
	}
	if c.stepCount() > maxSteps {
		return nil, fmt.Errorf("%d time steps pass the limit of %d", c.stepCount(), maxSteps)
	}
	listed := make([]container.Step, c.stepCount())
	for i := range listed {
		listed[i].Name = strconv.Itoa(i)
		listed[i].Time, listed[i].HasTime = c.clock.at(i)
	}
	return listed, nil
}

const maxSteps = 1 << 22

func (o Opener) Open(path, name string, choice dataset.Choice) (*dataset.Data, error) {
	c, err := o.choose(path, choice)
	if err != nil {
		return nil, err
	}
	step, err := strconv.Atoi(name)
	if err != nil || step < 0 || step >= c.stepCount() {
		return nil, fmt.Errorf("it no longer has step %s", name)
	}
	if len(c.fields) > dataset.MaxArrays {
		return nil, fmt.Errorf("%d variables on one grid pass the limit of %d", len(c.fields), dataset.MaxArrays)
	}
	d, err := c.build(view{c.grid, c.file, step, choice.Vertical})
	if err != nil {
		return nil, err
	}
	for i, name := range c.names {
		d.Arrays[i].Name = name
	}
	d.Format, d.Contents = c.format, c.contents
	if d.Time, d.HasTime = c.clock.at(step); d.HasTime {
		d.TimeUnits, d.Calendar = c.clock.units, c.clock.calendar
	}
	return d, nil
}

// view is a grid at one step.
type view struct {
	*grid
	file *nc.File
	step int
	// verticalScale is 0 unless the user gave one.
	verticalScale float64
}

// arrays returns the grid's fields.
func (v view) arrays() (arrays []dataset.Array, values []dataset.Column) {
	for _, f := range v.fields {
		c := f.read(v)
		a := c.Describe(f.name, cmp.Or(f.on, dataset.OnPoints))
		a.Units = f.units
		arrays, values = append(arrays, a), append(values, c)
	}
	return arrays, values
}

// values returns a variable's unpacked values along some of its dimensions, at this step.
func (v view) values(variable *nc.Variable, along ...nc.Dimension) dataset.Column {
	indices := make([]int, len(variable.Dimensions))
	for a, d := range variable.Dimensions {
		switch {
		case slices.Contains(along, d):
			indices[a] = nc.All
		case d == v.time:
			indices[a] = v.step
		default:
			indices[a] = v.fixed[d.Name]
		}
	}
	return unpack(variable, variable.At(indices...))
}

// size returns the points along the grid's axes, the fastest first.
func size(dims []nc.Dimension) [3]int {
	n := [3]int{1, 1, 1}
	for a, d := range dims {
		n[len(dims)-1-a] = d.Length
	}
	return n
}
