// Package plain finds grids and particles among arrays that follow no convention, by their shapes and names.
package plain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
)

// maxComponents is the longest axis that is taken for the components of a vector or tensor.
const maxComponents = 9

// Array is a data set or a variable of numbers, which has at least one axis and one value.
type Array struct {
	// Name is what the header calls it. Folder is the path from "/" of its group, or of its compounds if IsMember.
	Name, Folder string
	IsMember     bool
	// Shape has the slowest axis first.
	Shape []int
	// IsTransposed says that the first axis of Shape runs fastest in what Slab returns, as NumPy's Fortran order has it.
	IsTransposed bool
	// Labels names each axis, if the file does. Scale is the label of the axis whose coordinates this array gives, if any.
	Labels []string
	Scale  string
	Units  string
	// Files lists the file that was opened, and then any others that it is read from.
	Files []string
	// Slab returns so many values from a start along each axis, as a column of one component.
	Slab func(start, count []int) (dataset.Column, error)
	// Tiles, unless nil, returns the boxes that are cheapest to read of the grid that has the axes from first up to end.
	Tiles func(first, end int) ([]dataset.Box, error)
}

func (a Array) lowerName() string { return strings.ToLower(path.Base(a.Name)) }

func (a Array) count() int {
	n := 1
	for _, size := range a.Shape {
		n *= size
	}
	return n
}

// read returns all the values of an array of one axis.
func (a Array) read() ([]float64, error) {
	const limit = 1 << 28
	if a.count() > limit {
		return nil, fmt.Errorf("%s has %d values, which are too many to read at once", a.Name, a.count())
	}
	column, err := a.Slab([]int{0}, a.Shape)
	if err != nil {
		return nil, err
	}
	return dataset.ReadColumn[float64](column, a.count())
}

// describe returns the header's entry for an array, and its column, which gives any error when it is read.
func (a Array) describe(column dataset.Column, err error) (dataset.Array, dataset.Column) {
	if err != nil {
		column = columns.Failing(a.Files[0], 1, err)
	}
	entry := column.Describe(a.Name, dataset.OnPoints)
	entry.Units = a.Units
	return entry, column
}

// Thing is a grid, or some particles.
type Thing struct {
	Item             dataset.Item
	Arrays, Position []Array
	// Steps is the length of its axis of time, or 0.
	Steps int
	open  func(arrays []Array, step int) (*dataset.Data, error)
}

// values counts what it holds, by which the default is chosen.
func (t Thing) values() (count float64) {
	for _, a := range slices.Concat(t.Arrays, t.Position) {
		count += float64(a.count())
	}
	return count
}

// isTable reports whether it is a flat grid so narrow that it is more likely a list, such as that of a mesh's cells.
func (t Thing) isTable() bool {
	return t.Position == nil && len(t.Arrays[0].Shape) == 2 && t.Arrays[0].Shape[1] <= maxComponents && t.Arrays[0].Shape[0] > maxComponents
}

// Find lists the grids and particles, the largest first. If the format has steps of its own, no axis is taken for time.
func Find(arrays []Array, hasSteps bool) []Thing {
	axes := findAxes(arrays)
	things, rest := findParticles(arrays, axes)
	things = append(things, findGrids(rest, axes, hasSteps)...)
	interest := func(t Thing) float64 {
		if t.isTable() {
			return -1 / t.values()
		}
		return t.values()
	}
	slices.SortStableFunc(things, func(a, b Thing) int { return cmp.Compare(interest(b), interest(a)) })
	return things
}

// Items describes the things for [dataset.Choice.Resolve].
func Items(things []Thing) (items []dataset.Item) {
	for _, t := range things {
		for _, a := range t.Arrays {
			t.Item.Arrays = append(t.Item.Arrays, a.Name)
		}
		items = append(items, t.Item)
	}
	return items
}

// Choose returns one of at least one thing, and the contents for its header.
func Choose(things []Thing, choice dataset.Choice) (Thing, []dataset.Item, error) {
	contents, err := choice.Resolve(Items(things))
	if err != nil {
		return Thing{}, nil, err
	}
	return things[dataset.Chosen(contents)[0]], contents, nil
}

// Open describes what is chosen among at least one thing, none of which has an axis of time.
func Open(things []Thing, choice dataset.Choice) (*dataset.Data, error) {
	chosen, contents, err := Choose(things, choice)
	if err != nil {
		return nil, err
	}
	d, err := chosen.Open(0, choice)
	if err == nil {
		d.Contents = contents
	}
	return d, err
}

// Open describes a step of the thing. If it has too many arrays, it keeps those that the choice names.
func (t Thing) Open(step int, choice dataset.Choice) (*dataset.Data, error) {
	arrays := t.Arrays
	if len(arrays) > dataset.MaxArrays {
		arrays = slices.Clone(arrays)
		slices.SortStableFunc(arrays, func(a, b Array) int {
			return cmp.Compare(slices.Index(choice.Fields, b.Name), slices.Index(choice.Fields, a.Name))
		})
		arrays = arrays[:dataset.MaxArrays]
	}
	d, err := t.open(arrays, step)
	if err != nil {
		return nil, err
	}
	for _, a := range slices.Concat(arrays, t.Position) {
		d.Files = append(d.Files, a.Files[1:]...)
	}
	slices.Sort(d.Files)
	d.Files = slices.Compact(d.Files)
	return d, nil
}
