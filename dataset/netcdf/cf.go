package netcdf

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

// shape sorts the dimensions of a variable by what they are for.
type shape struct {
	time nc.Dimension
	// space has one dimension for scattered places, and otherwise two or three.
	space []nc.Dimension
	// others are those of which a picture shows one index.
	others []nc.Dimension
	// components has no name unless the variable is a vector.
	components nc.Dimension
	// places has the variables that give x, y and z, where they are not the coordinates of the dimensions.
	places [3]*nc.Variable
}

func isSingle(d nc.Dimension) bool { return d.Length == 1 }

func (s *survey) shapeOf(v *nc.Variable) (sh shape, ok bool) {
	var dims []nc.Dimension
	if sh.time, dims = s.split(v); len(dims) == 0 || s.coordinateOf(v.Dimensions[0]) == v {
		return sh, false
	}
	last := dims[len(dims)-1:]
	if sh.places = s.placesOf(v, last); sh.places[alongX] != nil && sh.places[alongY] != nil {
		sh.space, sh.others = last, slices.DeleteFunc(slices.Clone(dims[:len(dims)-1]), isSingle)
		return sh, true
	}
	for len(dims) > 2 && isSingle(dims[0]) {
		dims = dims[1:]
	}
	if len(dims) > 3 {
		dims = slices.DeleteFunc(slices.Clone(dims), isSingle)
	}
	const mostComponents = 9
	if len(dims) == 4 && dims[3].Length <= min(mostComponents, dims[0].Length) && s.axisAlong(dims[3]) == unknown && s.coordinateOf(dims[3]) == nil {
		dims, sh.components = dims[:3], dims[3]
	}
	for sh.space = slices.Clone(dims); len(sh.space) > 3; {
		at := max(0, slices.IndexFunc(sh.space, func(d nc.Dimension) bool { return s.axisAlong(d) > alongZ }))
		sh.others = append(sh.others, sh.space[at])
		sh.space = slices.Delete(sh.space, at, at+1)
	}
	sh.places = s.placesOf(v, sh.space)
	return sh, len(slices.DeleteFunc(slices.Clone(sh.space), isSingle)) >= 2
}

// placesOf finds the auxiliary coordinates of a variable. Many files name none, and have a longitude and a latitude
// all the same.
func (s *survey) placesOf(v *nc.Variable, space []nc.Dimension) (places [3]*nc.Variable) {
	take := func(c *nc.Variable) {
		_, dims := s.split(c)
		dims = slices.DeleteFunc(slices.Clone(dims), isSingle)
		fits := len(dims) > 0 && !slices.ContainsFunc(dims, func(d nc.Dimension) bool { return !slices.Contains(space, d) })
		if axis := s.axes[c]; fits && axis <= alongZ && s.coordinateOf(dims[0]) != c && s.canShow(c) {
			places[axis] = cmp.Or(places[axis], c)
		}
	}
	for _, c := range s.named(v, "coordinates") {
		take(c)
	}
	if last := space[len(space)-1]; s.coordinateOf(last) == nil || s.axisAlong(last) == unknown || s.coordinateOf(last).Text("units") == "" {
		for _, c := range s.geographic {
			take(c)
		}
	}
	return places
}

func (sh *shape) isCurvilinear() bool {
	return slices.ContainsFunc(sh.places[:], func(c *nc.Variable) bool { return c != nil && len(spanned(c, sh.space)) > 1 })
}

// spanned returns those of a variable's dimensions that are among some.
func spanned(v *nc.Variable, among []nc.Dimension) []nc.Dimension {
	return slices.DeleteFunc(slices.Clone(v.Dimensions), func(d nc.Dimension) bool { return isSingle(d) || !slices.Contains(among, d) })
}

// family is the variables of one shape.
type family struct {
	shape
	variables []*nc.Variable
}

// families sorts the variables by shape. Those that do not change join those that do.
func (s *survey) families(shapeOf func(*nc.Variable) (shape, bool)) (all []*family, shapes map[*nc.Variable]shape) {
	shapes = map[*nc.Variable]shape{}
	var variables []*nc.Variable
	for _, v := range s.Variables {
		if !s.canShow(v) {
			continue
		}
		if sh, ok := shapeOf(v); ok {
			variables, shapes[v] = append(variables, v), sh
		}
	}
	slices.SortStableFunc(variables, func(a, b *nc.Variable) int { return s.dullness(a, shapes[a]) - s.dullness(b, shapes[b]) })
	for _, v := range variables {
		sh := shapes[v]
		at := slices.IndexFunc(all, func(f *family) bool {
			return slices.Equal(f.space, sh.space) && slices.Equal(f.others, sh.others) && f.places == sh.places &&
				(sh.time == f.time || sh.time.Name == "" || f.time.Name == "")
		})
		if at < 0 {
			at, all = len(all), append(all, &family{shape: sh})
		}
		all[at].variables, all[at].time = append(all[at].variables, v), cmp.Or(all[at].time, sh.time)
	}
	slices.SortStableFunc(all, func(a, b *family) int {
		first, second := a.variables[0], b.variables[0]
		return cmp.Or(s.dullness(first, shapes[first])-s.dullness(second, shapes[second]), b.interest()-a.interest())
	})
	return all, shapes
}

// dullness puts what changes before what does not, and both before coordinates.
func (s *survey) dullness(v *nc.Variable, sh shape) int {
	switch {
	case s.coordinates[v] || slices.Contains(s.geographic, v):
		return 3
	case sh.time.Name == "" && !isFloat(packingOf(v).result): // masks and indices
		return 2
	case sh.time.Name == "":
		return 1
	}
	return 0
}

// interest puts volumes before maps, and those before small tables. Staggered grids differ too little to count.
func (f *family) interest() int {
	const small = 64
	if (dataset.Box{Max: size(f.space)}).Count() < small {
		return len(f.space) - 3
	}
	return len(f.space)
}

// cfGrids returns the grids of the variables that no mesh has claimed.
func (s *survey) cfGrids() (grids []*grid) {
	families, shapes := s.families(s.shapeOf)
	for _, f := range families {
		g := grid{name: gridName(f.space), about: "grid of " + sizeText(f.space), kind: dataset.KindVolume, dims: f.space, time: f.time}
		for _, v := range f.variables {
			g.fields = append(g.fields, s.fieldOf(v, f.space, shapes[v].components))
		}
		for _, form := range s.forms(g, f) {
			grids = append(grids, slicesOf(form, f.others)...)
		}
	}
	return grids
}

// forms returns the ways to place a family's grid, the best first.
func (s *survey) forms(g grid, f *family) []grid {
	if len(f.space) == 1 {
		return []grid{s.scattered(g, f.places)}
	}
	regular, curved := g, g
	regular.build = s.regular(f.space, f.places)
	if !f.isCurvilinear() {
		return []grid{regular}
	}
	curved.kind, curved.about, curved.build = dataset.KindMesh, "curvilinear "+g.about, s.curvilinear(f.space, f.places)
	if slices.ContainsFunc(f.space[len(f.space)-2:], func(d nc.Dimension) bool { return s.coordinateOf(d) == nil }) {
		return []grid{curved}
	}
	regular.name += "-regular"
	for _, mapping := range s.named(f.variables[0], "grid_mapping") {
		// Longitude and latitude would tear a map of a pole apart, and a satellite's view has none in its corners.
		if name := mapping.Text("grid_mapping_name"); strings.Contains(name, "stereographic") || strings.Contains(name, "azimuthal") || name == "geostationary" {
			return []grid{regular, curved}
		}
	}
	return []grid{curved, regular}
}

// gridName joins the names of some dimensions, after the group of the last.
func gridName(dims []nc.Dimension) string {
	names := make([]string, len(dims))
	for i, d := range dims {
		names[i] = path.Base(d.Name)
	}
	return path.Join(path.Dir(dims[len(dims)-1].Name), strings.Join(names, "-"))
}

func sizeText(dims []nc.Dimension) string {
	n := size(dims)
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(n[:len(dims)]), "[]"), " ", " x ")
}

// slicesOf returns a grid for each index along further dimensions, up to a limit.
func slicesOf(g grid, others []nc.Dimension) []*grid {
	const most = 1024
	grids := []*grid{&g}
	for _, d := range others {
		var finer []*grid
		for _, coarse := range grids {
			for i := 0; i < d.Length && len(finer) < most; i++ {
				one := *coarse
				one.name, one.fixed = fmt.Sprintf("%s/%s=%d", one.name, path.Base(d.Name), i), map[string]int{d.Name: i}
				maps.Copy(one.fixed, coarse.fixed)
				finer = append(finer, &one)
			}
		}
		grids = finer
	}
	return grids
}

// tellApart numbers the grids that have the same dimensions, but other coordinates or times.
func tellApart(grids []*grid) {
	seen := map[string]int{}
	for _, g := range grids {
		if seen[g.name]++; seen[g.name] > 1 {
			g.name += fmt.Sprint("-", seen[g.name])
		}
	}
}
