package hdf5

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
)

// layout says what a data set's axes mean. Those of space come after any of time, the slowest first.
type layout struct {
	dims         [3]int
	rank, steps  int
	components   int
	planeByPlane bool
}

// grid leaves out what may differ between the arrays of one grid.
func (l layout) grid() layout { return layout{dims: l.dims, rank: l.rank, steps: l.steps} }

// layoutOf goes by a shape, given the shapes of the flat grids that the file has.
func layoutOf(shape []int, flat map[[2]int]bool) (l layout, ok bool) {
	for len(shape) > 3 && shape[0] == 1 {
		shape = shape[1:]
	}
	l.components = 1
	switch last := shape[len(shape)-1]; {
	case len(shape) > 3 && last <= maxComponents, len(shape) == 3 && last <= 3 && flat[[2]int(shape)]:
		l.components, shape = last, shape[:len(shape)-1]
	case len(shape) == 4 && shape[0] == 3:
		l.components, l.planeByPlane, shape = 3, true, shape[1:]
	}
	if len(shape) == 4 {
		l.steps, shape = shape[0], shape[1:]
	}
	if l.dims, l.rank = [3]int{1, 1, 1}, len(shape); l.rank > 3 {
		return l, false
	}
	for axis, size := range shape {
		l.dims[l.rank-1-axis] = size
	}
	return l, min(l.dims[0], 2)+min(l.dims[1], 2)+min(l.dims[2], 2) >= 5 && l.steps <= 1<<20
}

func findGrids(arrays []array, axes axes) (things []thing) {
	flat := map[[2]int]bool{}
	for _, a := range arrays {
		if len(a.Shape) == 2 {
			flat[[2]int(a.Shape)] = true
		}
	}
	places := map[layout]int{}
	for _, a := range arrays {
		l, ok := layoutOf(a.Shape, flat)
		if !ok {
			continue
		}
		if _, known := places[l.grid()]; !known {
			places[l.grid()] = len(things)
			things = append(things, thing{Item: l.item(), steps: l.steps, open: func(arrays []array, step int) (*dataset.Data, error) {
				return openGrid(arrays, step, flat, axes)
			}})
		}
		t := &things[places[l.grid()]]
		t.arrays = append(t.arrays, a)
	}
	for _, t := range things { // the default field should not be a coordinate
		slices.SortStableFunc(t.arrays, func(a, b array) int { return cmp.Compare(min(a.axis(), 0), min(b.axis(), 0)) })
	}
	return things
}

func (l layout) item() dataset.Item {
	var sizes []string
	for _, size := range l.dims[:l.rank] {
		sizes = append(sizes, strconv.Itoa(size))
	}
	item := dataset.Item{Kind: dataset.KindVolume, Name: strings.Join(sizes, "x"), About: "grid of " + strings.Join(sizes, " x ")}
	if l.steps > 0 {
		item.Name, item.About = item.Name+"-series", fmt.Sprintf("%s, in %d steps", item.About, l.steps)
	}
	return item
}

func openGrid(arrays []array, step int, flat map[[2]int]bool, axes axes) (*dataset.Data, error) {
	entries, columns := make([]dataset.Array, len(arrays)), make([]dataset.Column, len(arrays))
	var l layout
	for i, a := range slices.Backward(arrays) {
		l, _ = layoutOf(a.Shape, flat)
		slab := h5.Slab{Start: make([]int, len(a.Shape)), Count: slices.Clone(a.Shape)}
		if l.steps > 0 {
			time := slices.Index(a.Shape, l.steps)
			slab.Start[time], slab.Count[time] = step, 1
		}
		column, err := a.Slab(slab, l.components)
		if err != nil {
			return nil, err
		}
		if l.planeByPlane {
			column.Plane = a.Count() / l.components
		}
		entries[i], columns[i] = a.describe(column, nil)
	}
	d := dataset.NewVolume(dataset.Grid{Dims: l.dims, Spacing: [3]float64{1, 1, 1}}, entries, columns)
	if l.steps > 0 {
		d.Assumed = fmt.Sprintf("the first axis of %s, whose shape is %v, is taken for time", arrays[0].name, arrays[0].Shape)
	}
	directions, err := place(d, axes.of(arrays[0].folder, l))
	if err != nil {
		return nil, err
	}
	return d, d.Orient(directions)
}

// axes holds the data sets that might give the coordinates of a grid, by their groups, and then as x, y and z.
type axes map[string][3]array

func findAxes(arrays []array) axes {
	all := axes{}
	for _, a := range arrays {
		if axis := a.axis(); axis >= 0 && len(a.Shape) == 1 && a.folder != a.Path {
			group := all[a.folder]
			group[axis] = a
			all[a.folder] = group
		}
	}
	return all
}

// of returns the coordinates along each axis of a grid, the fastest first, or nil. They are sought in its group and the
// ones around it, and in any group there with a name such as "grid".
func (all axes) of(folder string, l layout) []array {
	for ; ; folder = path.Dir(folder) {
		for _, name := range []string{"", "grid", "Grid", "mesh", "Mesh", "coords", "coordinates", "axes"} {
			group := all[path.Join(folder, name)]
			found := slices.DeleteFunc(group[:], func(a array) bool { return a.Object == nil })
			for range 2 { // x may be the last axis, or the first
				if len(found) >= l.rank && slices.EqualFunc(found[:l.rank], l.dims[:l.rank], func(a array, size int) bool { return a.Shape[0] == size }) {
					return found[:l.rank]
				}
				slices.Reverse(found[:min(len(found), l.rank)])
			}
		}
		if folder == "/" {
			return nil
		}
	}
}

// place gives a volume its coordinates, unless they are not such as a grid can have, and returns its directions.
func place(d *dataset.Data, along []array) (directions [3][3]float64, err error) {
	grid, units := d.Grid, d.LengthUnits
	grid.Coordinates = [3][]float64{{0}, {0}, {0}}
	for axis, a := range along {
		if grid.Coordinates[axis], err = h5.Read[float64](a.Object); err != nil {
			return directions, err
		}
		directions[axis][a.axis()], units[a.axis()] = 1, a.Units()
	}
	if trial := (dataset.Header{Grid: grid}); along == nil || trial.Orient(directions) != nil {
		return dataset.Identity, nil
	}
	d.Grid, d.LengthUnits = grid, units
	return directions, nil
}
