package netcdf

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

// scattered places a grid of one dimension: as polygons if its places have bounds, as those of ICON and FESOM do, and
// otherwise as particles.
func (s *survey) scattered(g grid, places [3]*nc.Variable) grid {
	count := g.dims[0].Length
	bounds := slices.Concat(s.named(places[alongX], "bounds"), s.named(places[alongY], "bounds"))
	if len(bounds) == 2 && slices.Equal(bounds[0].Dimensions, bounds[1].Dimensions) && len(bounds[0].Dimensions) == 2 &&
		bounds[0].Dimensions[0] == g.dims[0] && bounds[0].Dimensions[1].Length >= 3 && bounds[0].Dimensions[1].Length <= 256 {
		for i := range g.fields {
			g.fields[i].on = dataset.OnCells
		}
		g.kind, g.about = dataset.KindMesh, fmt.Sprintf("mesh of %d polygons", count)
		g.build = func(v view) (*dataset.Data, error) { return v.polygons(places, bounds) }
		return g
	}
	g.kind, g.about = dataset.KindParticles, fmt.Sprintf("%d scattered points", count)
	g.build = func(v view) (*dataset.Data, error) { return v.particles(places) }
	return g
}

func (v view) particles(places [3]*nc.Variable) (*dataset.Data, error) {
	count := v.dims[0].Length
	if err := checkPiece(count); err != nil {
		return nil, err
	}
	var coordinates [3]coordinate
	var xyz [3]dataset.Column
	for a, place := range places {
		if place != nil {
			coordinates[a] = storedCoordinate(place)
			xyz[a] = coordinates[a].read(v)
		}
	}
	e, err := v.extent(coordinates)
	if err != nil {
		return nil, err
	}
	arrays, values := v.arrays()
	content := &dataset.Content{Columns: values}
	d := dataset.NewPointSet(dataset.Size{Points: count}, arrays, content)
	content.Points = e.points(v, &d.Header, count, xyz)
	return d, nil
}

// polygons gives each cell corners of its own, so that none need cross the map.
func (v view) polygons(places [3]*nc.Variable, bounds []*nc.Variable) (*dataset.Data, error) {
	counts, width := dataset.Size{Points: bounds[0].Count(), Cells: v.dims[0].Length}, bounds[0].Dimensions[1].Length
	if err := checkPiece(counts.Points); err != nil {
		return nil, err
	}
	var xyz [3]dataset.Column
	var units [3]string
	for a, corners := range bounds {
		xyz[a], units[a] = inDegrees(places[a], unpack(corners, corners.Column())), storedCoordinate(places[a]).describe(0, 0).units
	}
	if isAngle(places[alongX]) {
		first := columns.Strided(xyz[alongX], [3]int{width, counts.Cells, 1}, [3]int{0, width, 0})
		xyz[alongX] = columns.Sum(1, first, nearLongitude(columns.Sum(1, xyz[alongX], columns.Scale(first, -1)), 0))
	}
	cells := dataset.CellColumns{
		Count: counts.Cells, Length: counts.Points, Shape: polygonOf(width),
		Connectivity: dataset.Computed(v.file.Path, 1, func() dataset.Tuples { return ramp{step: 1} }),
	}
	arrays, values := v.arrays()
	d := dataset.NewPointSet(counts, arrays, &dataset.Content{Columns: values, Points: columns.Vector(counts.Points, xyz[:]...), Cells: cells.Read})
	d.LengthUnits = units
	return d, nil
}

// atomGrids claims the variables of a trajectory whose positions are one table, as AMBER and LAMMPS write it.
func (s *survey) atomGrids() []*grid {
	const mostComponents = 9
	positions := cmp.Or(s.Variable("coordinates"), s.Variable("unwrapped_coordinates"), s.Variable("positions"), s.Variable("coords"))
	if !positions.IsNumeric() || !s.canShow(positions) {
		return nil
	}
	time, table := s.split(positions)
	if len(table) != 2 || table[1].Length != 3 {
		return nil
	}
	g := &grid{name: table[0].Name, about: fmt.Sprintf("%d particles", table[0].Length), kind: dataset.KindParticles, dims: table[:1], time: time}
	s.claimed[positions] = true
	for _, v := range s.Variables {
		along, dims := s.split(v)
		if dims = append(slices.Clip(dims), nc.Dimension{}, nc.Dimension{}); !s.canShow(v) || along.Name != "" && along != time {
			continue
		}
		if dims[0] == table[0] && dims[1].Length <= mostComponents && dims[2].Name == "" {
			g.fields, s.claimed[v] = append(g.fields, s.fieldOf(v, g.dims, dims[1])), true
		}
	}
	g.build = func(v view) (*dataset.Data, error) {
		arrays, values := v.arrays()
		content := &dataset.Content{Columns: values, Points: s.fieldOf(positions, g.dims, table[1]).read(v)}
		d, units := dataset.NewPointSet(dataset.Size{Points: table[0].Length}, arrays, content), unitsOf(positions)
		d.LengthUnits = [3]string{units, units, units}
		return d, checkPiece(table[0].Length)
	}
	return []*grid{g}
}
