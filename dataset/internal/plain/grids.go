package plain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// layout says what a data set's axes mean. Those of space come after any of time, the slowest first.
type layout struct {
	dims         [3]int
	rank, steps  int
	components   int
	planeByPlane bool
	// end is the axis after those of space, and timeAxis that of time if there are steps.
	end, timeAxis int
}

// grid leaves out what may differ between the arrays of one grid.
func (l layout) grid() layout { return layout{dims: l.dims, rank: l.rank, steps: l.steps} }

func (a Array) startsWithTime() bool {
	return len(a.Shape) > 2 && len(a.Labels) == len(a.Shape) && (a.Labels[0] == "t" || strings.EqualFold(a.Labels[0], "time"))
}

// clues are what else is known of a file.
type clues struct {
	// flat has the shapes of its flat grids.
	flat map[[2]int]bool
	// hasSteps says that the format has time steps of its own, so that no axis is time.
	hasSteps bool
}

func (c clues) layoutOf(a Array) (l layout, ok bool) {
	shape, isTimed := a.Shape, !c.hasSteps && a.startsWithTime()
	if l.end = len(shape); isTimed {
		l.steps, shape = shape[0], shape[1:]
	}
	for len(shape) > 3 && shape[0] == 1 {
		shape = shape[1:]
	}
	l.components = 1
	switch last := shape[len(shape)-1]; {
	case isTimed && len(shape) > 2 && a.Labels[1] == "" && a.Labels[2] != "" && shape[0] <= maxComponents:
		l.components, l.planeByPlane, shape = shape[0], true, shape[1:]
	case len(shape) > 3 && last <= maxComponents, len(shape) == 3 && last <= 3 && max(shape[0], shape[1]) > 3 && c.flat[[2]int(shape)]:
		l.components, l.end, shape = last, l.end-1, shape[:len(shape)-1]
	case len(shape) == 4 && (shape[0] == 3 || c.hasSteps && shape[0] <= maxComponents):
		l.components, l.planeByPlane, shape = shape[0], true, shape[1:]
	}
	if len(shape) == 4 && !c.hasSteps && !isTimed {
		l.steps, l.timeAxis, shape = shape[0], l.end-4, shape[1:]
	}
	if l.dims, l.rank = [3]int{1, 1, 1}, len(shape); l.rank > 3 {
		return l, false
	}
	for axis, size := range shape {
		l.dims[l.rank-1-axis] = size
	}
	return l, min(l.dims[0], 2)+min(l.dims[1], 2)+min(l.dims[2], 2) >= 5 && l.steps <= 1<<20
}

func findGrids(arrays []Array, axes axes, hasSteps bool) (things []Thing) {
	c := clues{map[[2]int]bool{}, hasSteps}
	for _, a := range arrays {
		if len(a.Shape) == 2 {
			c.flat[[2]int(a.Shape)] = true
		}
	}
	places := map[layout]int{}
	for _, a := range arrays {
		l, ok := c.layoutOf(a)
		if !ok {
			continue
		}
		if _, known := places[l.grid()]; !known {
			places[l.grid()] = len(things)
			things = append(things, Thing{Item: l.item(), Steps: l.steps, open: func(arrays []Array, step int) (*dataset.Data, error) {
				return c.openGrid(arrays, step, axes)
			}})
		}
		t := &things[places[l.grid()]]
		t.Arrays = append(t.Arrays, a)
	}
	for _, t := range things { // the default field should not be a coordinate
		slices.SortStableFunc(t.Arrays, func(a, b Array) int { return cmp.Compare(min(a.axis(), 0), min(b.axis(), 0)) })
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

// box returns some of an array's samples at a step.
func (l layout) box(a Array, step int, box dataset.Box) (dataset.Column, error) {
	start, count := make([]int, len(a.Shape)), slices.Clone(a.Shape)
	for axis := range l.rank {
		start[l.end-1-axis], count[l.end-1-axis] = box.Min[axis], box.Dims()[axis]
	}
	if l.steps > 0 {
		start[l.timeAxis], count[l.timeAxis] = step, 1
	}
	column, err := a.Slab(start, count)
	if column.Components, column.Transposed = l.components, a.IsTransposed; l.planeByPlane != a.IsTransposed {
		column.Plane = box.Count()
	}
	return column, err
}

func (c clues) openGrid(arrays []Array, step int, axes axes) (*dataset.Data, error) {
	columns := func(box dataset.Box) (all []dataset.Column, err error) {
		all = make([]dataset.Column, len(arrays))
		for i := 0; i < len(all) && err == nil; i++ {
			l, _ := c.layoutOf(arrays[i])
			all[i], err = l.box(arrays[i], step, box)
		}
		return all, err
	}
	l, _ := c.layoutOf(arrays[0])
	tiles := []dataset.Box{{Max: l.dims}}
	whole, err := columns(tiles[0])
	if err == nil && arrays[0].Tiles != nil {
		tiles, err = arrays[0].Tiles(l.end-l.rank, l.end)
	}
	if err != nil {
		return nil, err
	}
	entries := make([]dataset.Array, len(arrays))
	for i, a := range arrays {
		entries[i], _ = a.describe(whole[i], nil)
	}
	d := topology.Tiled(dataset.Grid{Dims: l.dims, Spacing: [3]float64{1, 1, 1}}, entries, dataset.OnPoints, tiles, columns)
	if l.steps > 0 && !arrays[0].startsWithTime() {
		d.Assumed = fmt.Sprintf("the first axis of %s, whose shape is %v, is taken for time", arrays[0].Name, arrays[0].Shape)
	}
	directions, err := place(d, axes.of(arrays[0], l))
	if err != nil {
		return nil, err
	}
	return d, d.Orient(directions)
}

// axes holds the data sets that might give the coordinates of a grid, by their groups, and then as x, y and z.
type axes map[string][3]Array

func findAxes(arrays []Array) axes {
	all := axes{}
	for _, a := range arrays {
		if axis := a.axis(); axis >= 0 && len(a.Shape) == 1 && !a.IsMember {
			group := all[a.Folder]
			group[axis] = a
			all[a.Folder] = group
		}
	}
	return all
}

// of returns the coordinates along each axis of a grid, the fastest first, or nil. They are sought in its group and the
// ones around it, and in any group there with a name such as "grid".
func (all axes) of(grid Array, l layout) []Array {
	for folder := grid.Folder; ; folder = path.Dir(folder) {
		for _, name := range []string{"", "grid", "Grid", "mesh", "Mesh", "coords", "coordinates", "axes", "scales"} {
			group := all[path.Join(folder, name)]
			found := slices.DeleteFunc(group[:], func(a Array) bool { return a.Shape == nil })
			if len(grid.Labels) == len(grid.Shape) && !slices.Contains(grid.Labels[l.end-l.rank:l.end], "") {
				slices.SortStableFunc(found, func(a, b Array) int { return slices.Index(grid.Labels, b.Scale) - slices.Index(grid.Labels, a.Scale) })
			}
			for range 2 { // x may be the last axis, or the first
				if len(found) >= l.rank && slices.EqualFunc(found[:l.rank], l.dims[:l.rank], func(a Array, size int) bool { return a.Shape[0] == size }) {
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
func place(d *dataset.Data, along []Array) (directions [3][3]float64, err error) {
	grid, units := d.Grid, d.LengthUnits
	grid.Coordinates = [3][]float64{{0}, {0}, {0}}
	for axis, a := range along {
		if grid.Coordinates[axis], err = a.read(); err != nil {
			return directions, err
		}
		directions[axis][a.axis()], units[a.axis()] = 1, a.Units
	}
	if trial := (dataset.Header{Grid: grid}); along == nil || trial.Orient(directions) != nil {
		return dataset.Identity, nil
	}
	d.Grid, d.LengthUnits = grid, units
	return directions, nil
}
