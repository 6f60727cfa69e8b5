package netcdf

import (
	"errors"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// coordinate gives one of x, y and z at every point of a curvilinear grid.
type coordinate struct {
	// read is nil if the coordinate is 0.
	read func(v view) dataset.Column
	// describe returns the axis, given the range of the values.
	describe func(least, greatest float64) axis
}

// spread returns a variable at every point of a grid, of whose dimensions it may have only some.
func (v view) spread(variable *nc.Variable) dataset.Column {
	var strides [3]int
	stride := 1
	for _, d := range slices.Backward(spanned(variable, v.dims)) {
		strides[len(v.dims)-1-slices.Index(v.dims, d)] = stride
		stride *= d.Length
	}
	return columns.Strided(v.values(variable, v.dims...), size(v.dims), strides)
}

func storedCoordinate(variable *nc.Variable) coordinate {
	return coordinate{
		read: func(v view) dataset.Column { return inDegrees(variable, v.spread(variable)) },
		describe: func(least, greatest float64) axis {
			a := axisFor(variable, least, greatest)
			if isRadians(variable) {
				a.units = "degrees"
			}
			return a
		},
	}
}

func inDegrees(variable *nc.Variable, values dataset.Column) dataset.Column {
	if isRadians(variable) {
		return columns.Scale(values, 180/math.Pi)
	}
	return values
}

// evenCoordinate rises in equal steps along one of a grid's axes, counted from the fastest.
func evenCoordinate(along int, first, step float64, units string) coordinate {
	return coordinate{
		read: func(v view) dataset.Column {
			var strides [3]int
			strides[along] = 1
			line := dataset.Computed(v.file.Path, 1, func() dataset.Tuples { return ramp{first, step} })
			return columns.Strided(line, size(v.dims), strides)
		},
		describe: func(least, greatest float64) axis { return axis{units: units, length: greatest - least} },
	}
}

type ramp struct{ first, step float64 }

func (r ramp) Read(first int, dst []float64) error {
	for i := range dst {
		dst[i] = r.first + float64(first+i)*r.step
	}
	return nil
}

func (ramp) Close() {}

// curvilinear returns the builder of a grid that has some places of two dimensions or more. Its other dimensions run
// along the axes that are left.
func (s *survey) curvilinear(dims []nc.Dimension, places [3]*nc.Variable) func(view) (*dataset.Data, error) {
	var coordinates [3]coordinate
	var taken [3]bool
	left := slices.Clone(dims)
	for axis, c := range places {
		if c == nil || len(spanned(c, dims)) < 2 {
			continue
		}
		coordinates[axis], taken[axis] = storedCoordinate(c), true
		if axis != alongZ {
			left = slices.DeleteFunc(left, func(d nc.Dimension) bool {
				return slices.Contains(c.Dimensions, d) && (s.axisAlong(d) == axis || places[alongX] != nil && places[alongY] != nil)
			})
		} else if len(left) > 0 { // heights of several dimensions stand for the vertical one, which is the slowest as a rule
			at := max(0, slices.IndexFunc(left, func(d nc.Dimension) bool { return s.axisAlong(d) == alongZ }))
			left = slices.Delete(left, at, at+1)
		}
	}
	for _, r := range s.rulers(left, places, taken) {
		if r.world == unknown {
			continue
		}
		if coordinates[r.world] = evenCoordinate(len(dims)-1-slices.Index(dims, r.Dimension), 0, 1, ""); r.coordinate != nil {
			coordinates[r.world] = storedCoordinate(r.coordinate)
		}
	}
	return func(v view) (*dataset.Data, error) { return v.structured(coordinates, true) }
}

// extent is what a sample of a grid's points says of them all.
type extent struct {
	world  [3]axis
	middle [3]float64
	// wraps says that the longitudes jump by a turn within a region, and are to be brought near the middle.
	wraps bool
	// hasSeam says that they go all the way round, so that some cells would cross the map.
	hasSeam bool
}

type extentKey *grid

func (v view) extent(coordinates [3]coordinate) (extent, error) {
	return recent.Once(&v.file.Memo, extentKey(v.grid), func() (extent, error) { return v.measure(coordinates) })
}

// measure reads a few rows of the first step, so that all steps are drawn alike.
func (v view) measure(coordinates [3]coordinate) (e extent, err error) {
	v.step = 0
	for a, c := range coordinates {
		if c.read == nil {
			continue
		}
		values, err := sampleRows(c.read(v), size(v.dims))
		if err != nil {
			return e, err
		}
		least, greatest := slices.Min(values), slices.Max(values)
		if e.world[a], e.middle[a] = c.describe(least, greatest), (least+greatest)/2; a == alongX && e.world[a].isAngle {
			e.findSeam(values)
		}
	}
	return e, nil
}

func sampleRows(c dataset.Column, dims [3]int) (values []float64, err error) {
	const rows, longest = 8, 1 << 16
	row := make([]float64, min(dims[0], longest))
	for _, k := range slices.Compact([]int{0, dims[2] - 1}) {
		for j := range rows + 1 {
			if err := dataset.ReadTuples(c, (k*dims[1]+j*(dims[1]-1)/rows)*dims[0], row); err != nil {
				return nil, err
			}
			values = append(values, row...)
		}
	}
	if values = slices.DeleteFunc(values, func(v float64) bool { return v-v != 0 }); len(values) == 0 {
		return nil, errors.New("the coordinates of its grid are fill values")
	}
	return values, nil
}

// findSeam looks for the widest gap among some longitudes.
func (e *extent) findSeam(longitudes []float64) {
	const regionalGap = 60
	if e.world[alongX].length <= 180 {
		return
	}
	for i, l := range longitudes {
		longitudes[i] = nearestTurn(l, 180)
	}
	slices.Sort(longitudes)
	gap, start := longitudes[0]+360-longitudes[len(longitudes)-1], longitudes[0]
	for i, l := range longitudes[1:] {
		if l-longitudes[i] > gap {
			gap, start = l-longitudes[i], l
		}
	}
	e.hasSeam = gap < regionalGap
	if e.wraps = !e.hasSeam && e.world[alongX].length > 361-gap; e.wraps {
		e.world[alongX].length, e.middle[alongX] = 360-gap, nearestTurn(start+(360-gap)/2, 90)
	}
}

// structured returns the mesh of a curvilinear grid. If its coordinates may have gaps, cells that touch them are left out.
func (v view) structured(coordinates [3]coordinate, mayHaveGaps bool) (*dataset.Data, error) {
	whole := dataset.Box{Max: size(v.dims)}
	counts, cells, err := topology.LatticeOf(whole)
	if err != nil {
		return nil, err
	}
	const mostFaces = 1 << 10
	isStack := len(v.dims) == 3 && coordinates[alongZ].read == nil && whole.Max[2] <= mostFaces
	if isStack {
		counts.Cells, cells = separateLayers(whole)
	}
	e, err := v.extent(coordinates)
	if err != nil {
		return nil, err
	}
	arrays, values := v.arrays()
	content := &dataset.Content{Columns: values, Cells: cells}
	d := dataset.NewPointSet(counts, arrays, content)
	if !isStack {
		d.Lattice = whole.Max
	}
	var xyz [3]dataset.Column
	for a, c := range coordinates {
		if c.read != nil {
			xyz[a] = c.read(v)
		}
	}
	if content.Points = e.points(v, &d.Header, counts.Points, xyz); e.hasSeam || mayHaveGaps {
		widest := [2]float64{math.Inf(1), math.Inf(1)}
		if e.world[alongX].isAngle {
			widest[alongX] = 180
		}
		content.Cells, content.Points = withoutTears(cells, content.Points, widest), fillGaps(content.Points, e.middle)
	}
	return d, nil
}

// separateLayers returns the cells of flat grids that share a variable and lie side by side, as a cubed sphere's faces do.
func separateLayers(whole dataset.Box) (int, cellReader) {
	layer := dataset.Box{Max: [3]int{whole.Max[0], whole.Max[1], 1}}
	size, read, _ := topology.LatticeOf(layer) // the whole is within the limit
	lists := make([]topology.List, whole.Max[2])
	for k := range lists {
		lists[k] = topology.List{Count: size.Cells, Read: func(from, to int) (dataset.Cells, error) {
			cells, err := read(from, to)
			for i := range cells.Connectivity {
				cells.Connectivity[i] += int32(k * size.Points)
			}
			return cells, err
		}}
	}
	all := topology.Join(lists)
	return all.Count, all.Read
}

// points joins the coordinates as they are drawn, and says in the header how that is. It scales the middle too.
func (e *extent) points(v view, h *dataset.Header, count int, xyz [3]dataset.Column) dataset.Column {
	if e.wraps {
		xyz[alongX] = nearLongitude(xyz[alongX], e.middle[alongX])
	}
	if scale := v.setScale(h, e.world); xyz[alongZ].Open != nil {
		xyz[alongZ], e.middle[alongZ] = columns.Scale(xyz[alongZ], scale), e.middle[alongZ]*scale
	}
	return columns.Vector(count, xyz[:]...)
}

// nearLongitude brings a column of longitudes within half a turn of one.
func nearLongitude(c dataset.Column, middle float64) dataset.Column {
	return columns.Map(c, func(longitudes []float64) {
		for i, l := range longitudes {
			longitudes[i] = nearestTurn(l, middle)
		}
	})
}

// fillGaps gives points a place where theirs is missing.
func fillGaps(points dataset.Column, place [3]float64) dataset.Column {
	return columns.Map(points, func(xyz []float64) {
		for i, p := range xyz {
			if p-p != 0 {
				xyz[i] = place[i%3]
			}
		}
	})
}

type cellReader = func(from, to int) (dataset.Cells, error)

// withoutTears empties the cells that have a corner with no place, or are wider along x or y than any can be. Those
// join the two edges of a map.
func withoutTears(read cellReader, points dataset.Column, widest [2]float64) cellReader {
	return func(from, to int) (dataset.Cells, error) {
		cells, err := read(from, to)
		if err != nil || len(cells.Connectivity) == 0 {
			return cells, err
		}
		first := slices.Min(cells.Connectivity)
		xyz := make([]float32, 3*int(slices.Max(cells.Connectivity)-first+1))
		if err := dataset.ReadTuples(points, int(first), xyz); err != nil {
			return cells, err
		}
		isTorn := func(corners []int32) bool {
			for _, corner := range corners {
				p, q := xyz[3*int(corner-first):], xyz[3*int(corners[0]-first):]
				if !(math.Abs(float64(p[0]-q[0])) <= widest[0] && math.Abs(float64(p[1]-q[1])) <= widest[1]) || math.IsNaN(float64(p[2])) {
					return true
				}
			}
			return false
		}
		return cells.Without(func(cell int) bool { return isTorn(cells.Corners(cell)) }), nil
	}
}
