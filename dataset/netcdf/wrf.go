package netcdf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

// WRF's variables lie at the centres of cells, which it calls mass points, or are staggered to the faces along one axis.
const staggered = "_stag"

// wrfAxes has the dimensions of mass points, the fastest first.
var wrfAxes = [3]string{"west_east", "south_north", "bottom_top"}

// gravity is WRF's own value.
const gravity = 9.81

func isWRF(f *nc.File) bool { return f.Length(wrfAxes[0]) > 0 && f.Length(wrfAxes[1]) > 0 }

func (s *survey) wrfShape(v *nc.Variable) (sh shape, ok bool) {
	sh.time, sh.space = s.split(v)
	n := len(sh.space)
	return sh, (n == 2 || n == 3) && liesAlong(sh.space[n-1], alongX) && liesAlong(sh.space[n-2], alongY)
}

func liesAlong(d nc.Dimension, axis int) bool {
	return strings.TrimSuffix(d.Name, staggered) == wrfAxes[axis]
}

// wrfGrids claims the variables that lie on WRF's grids.
func (s *survey) wrfGrids() (grids []*grid) {
	families, _ := s.families(s.wrfShape)
	for _, f := range families {
		g := &grid{name: wrfName(f.space), about: "curvilinear grid of " + sizeText(f.space), kind: dataset.KindMesh, dims: f.space, time: f.time}
		// Temperature says more of the weather than the pressure or the perturbations that may come before it.
		slices.SortStableFunc(f.variables, func(a, b *nc.Variable) int { return wrfRank(b) - wrfRank(a) })
		for _, v := range f.variables {
			g.fields, s.claimed[v] = append(g.fields, s.fieldOf(v, f.space, nc.Dimension{})), true
		}
		coordinates := s.wrfMap(f.space)
		if len(f.space) == 3 {
			coordinates[alongZ] = s.wrfLevels(g)
		}
		g.build = func(v view) (*dataset.Data, error) { return v.structured(coordinates, false) }
		if grids = append(grids, g); g.name == "mass" {
			g.fields = append(g.fields, s.wind(g.dims)...)
			copy(grids[1:], grids)
			grids[0] = g
		}
	}
	return grids
}

func wrfRank(v *nc.Variable) int { return slices.Index([]string{"HGT_M", "T2", "TT", "T"}, v.Name) }

func wrfName(dims []nc.Dimension) string {
	var words []string
	switch {
	case len(dims) == 2:
		words = []string{"surface"}
	case !liesAlong(dims[0], alongZ):
		words = []string{strings.TrimSuffix(dims[0].Name, staggered)}
	}
	for a, d := range slices.Backward(dims) {
		if axis := len(dims) - 1 - a; d.Name == wrfAxes[axis]+staggered {
			words = append(words, "uvw"[axis:axis+1])
		}
	}
	return cmp.Or(strings.Join(words, "-"), "mass")
}

// wrfVariable returns the first of some variables that lies on a grid of WRF's, and can be moved to another one.
func (s *survey) wrfVariable(to []nc.Dimension, names ...string) *nc.Variable {
	for _, name := range names {
		v := s.Variable(name)
		if !v.IsNumeric() || v.Count() == 0 {
			continue
		}
		sh, ok := s.wrfShape(v)
		ok = ok && len(sh.space) == len(to)
		for a := 0; ok && a < len(to); a++ {
			ok = liesAlong(sh.space[a], len(to)-1-a) && max(sh.space[a].Length-to[a].Length, to[a].Length-sh.space[a].Length) <= 1
		}
		if ok {
			return v
		}
	}
	return nil
}

// restagger returns a variable of WRF's on other dimensions, as the mean of the neighbours along each that differs.
// Prepare changes the stored values first. The outermost faces take their cell's value.
func (v view) restagger(variable *nc.Variable, to []nc.Dimension, prepare func(dataset.Column) dataset.Column) dataset.Column {
	from := variable.Dimensions[len(variable.Dimensions)-len(to):]
	c, dims := prepare(v.values(variable, from...)), size(from)
	for a := range to {
		axis := len(to) - 1 - a
		if from[a].Name == to[a].Name {
			continue
		}
		moved, below := dims, 0
		if moved[axis] = to[a].Length; strings.HasSuffix(to[a].Name, staggered) {
			below = -1
		}
		c, dims = columns.Sum(0.5, shifted(c, dims, moved, axis, below), shifted(c, dims, moved, axis, below+1)), moved
	}
	return c
}

// shifted returns, for each point of a grid, the value some steps along an axis in a grid of nearly its size.
func shifted(c dataset.Column, dims, to [3]int, axis, steps int) dataset.Column {
	if axis == alongZ && steps >= 0 && to[axis]+steps <= dims[axis] {
		return columns.From(c, steps*dims[0]*dims[1])
	}
	return columns.Gather(c, func(first int, indices []int) {
		for start, length := range (dataset.Box{Max: to}).Rows(first, first+len(indices)) {
			for i := range indices[:length] {
				p := start
				p[0] += i
				p[axis] = max(0, min(p[axis]+steps, dims[axis]-1))
				indices[i] = (p[2]*dims[1]+p[1])*dims[0] + p[0]
			}
			indices = indices[length:]
		}
	})
}

func asStored(c dataset.Column) dataset.Column { return c }

// wrfMap returns the longitudes and latitudes of a grid. Idealised cases have none, and a pole would be torn apart by
// them, so those grids are laid out by their spacing.
func (s *survey) wrfMap(dims []nc.Dimension) (coordinates [3]coordinate) {
	const cartesian, polar = 0, 2
	plane, suffix := dims[len(dims)-2:], ""
	if strings.HasSuffix(plane[1].Name, staggered) {
		suffix = "_U"
	} else if strings.HasSuffix(plane[0].Name, staggered) {
		suffix = "_V"
	}
	longitude := s.wrfVariable(plane, "XLONG"+suffix, "XLONG", "XLONG_M")
	latitude := s.wrfVariable(plane, "XLAT"+suffix, "XLAT", "XLAT_M")
	if projection, ok := s.Number("MAP_PROJ"); longitude == nil || latitude == nil || ok && (projection == cartesian || projection == polar) {
		for a, name := range []string{"DX", "DY"} {
			step, _ := s.Number(name)
			units := "m"
			if !(step > 0) {
				step, units = 1, ""
			}
			if coordinates[a] = evenCoordinate(a, step/2, step, units); strings.HasSuffix(plane[1-a].Name, staggered) {
				coordinates[a] = evenCoordinate(a, 0, step, units)
			}
		}
		return coordinates
	}
	middle, _ := s.Number("CEN_LON")
	for a, variable := range []*nc.Variable{longitude, latitude} {
		prepare := asStored
		if a == alongX && !slices.Equal(variable.Dimensions[len(variable.Dimensions)-2:], plane) {
			prepare = func(c dataset.Column) dataset.Column { return nearLongitude(c, middle) }
		}
		coordinates[a] = storedCoordinate(variable)
		coordinates[a].read = func(v view) dataset.Column {
			n := size(dims)
			return columns.Strided(v.restagger(variable, plane, prepare), n, [3]int{1, n[0], 0})
		}
	}
	return coordinates
}

// wrfLevels returns the height of a grid's points, which it also adds as a field, or else the numbers of its levels.
func (s *survey) wrfLevels(g *grid) coordinate {
	base, perturbation := s.wrfVariable(g.dims, "PHB"), s.wrfVariable(g.dims, "PH")
	if base == nil || perturbation == nil || !liesAlong(g.dims[0], alongZ) {
		if strings.HasPrefix(g.dims[0].Name, "soil") {
			return evenCoordinate(alongZ, 0, -1, "")
		}
		return evenCoordinate(alongZ, 0, 1, "")
	}
	height := func(v view) dataset.Column {
		return columns.Sum(1/gravity, v.restagger(base, g.dims, asStored), v.restagger(perturbation, g.dims, asStored))
	}
	if g.name == "mass" && s.Variable("height") == nil {
		g.fields = append(g.fields, field{name: "height", units: "m", read: height})
	}
	return coordinate{height, func(least, greatest float64) axis { return axis{units: "m", length: greatest - least} }}
}

// wind returns the staggered components as one vector at the mass points, if the file has them.
func (s *survey) wind(dims []nc.Dimension) []field {
	parts := []*nc.Variable{s.wrfVariable(dims, "U"), s.wrfVariable(dims, "V"), s.wrfVariable(dims, "W")}
	if parts[0] == nil || parts[1] == nil || s.Variable("wind") != nil {
		return nil
	}
	return []field{{name: "wind", units: parts[0].Text("units"), read: func(v view) dataset.Column {
		var components [3]dataset.Column
		for a, part := range parts {
			if part != nil {
				components[a] = v.restagger(part, dims, asStored)
			}
		}
		return columns.Vector(dataset.Box{Max: size(dims)}.Count(), components[:]...)
	}}}
}
