package netcdf

import (
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

var errLongAxis = fmt.Errorf("an axis with coordinates passes the limit of %d points", nc.MaxWhole)

// ruler is a dimension that runs along an axis of the world.
type ruler struct {
	nc.Dimension
	world int
	// coordinate is nil if the places are the indices.
	coordinate *nc.Variable
}

// rulers gives each of some dimensions, the fastest first, one of the world's axes that are not taken. A dimension
// that does not say which takes the first that is left.
func (s *survey) rulers(dims []nc.Dimension, places [3]*nc.Variable, taken [3]bool) (all []ruler) {
	for _, d := range slices.Backward(dims) {
		r := ruler{d, s.axisAlong(d), s.coordinateOf(d)}
		for axis, c := range places {
			if c != nil && slices.Equal(spanned(c, dims), []nc.Dimension{d}) && (r.coordinate == nil || r.coordinate.Text("units") == "") {
				r.world, r.coordinate = axis, c
			}
		}
		if r.world > alongZ || taken[r.world] {
			r.world = unknown
		} else {
			taken[r.world] = true
		}
		all = append(all, r)
	}
	for i := range all {
		if free := slices.Index(taken[:], false); all[i].world == unknown && free >= 0 {
			all[i].world, taken[free] = free, true
		}
	}
	return all
}

func unitsOf(v *nc.Variable) string {
	if v == nil {
		return ""
	}
	return v.Text("units")
}

// positions returns the places along a ruler. It gives the indices, and a note, if they are out of order.
func (r *ruler) positions(v view) (at []float64, note string, err error) {
	if r.coordinate == nil {
		return nil, "", nil
	}
	if r.Length > nc.MaxWhole {
		return nil, "", errLongAxis
	}
	if at, err = dataset.ReadColumn[float64](v.values(r.coordinate, r.Dimension), r.Length); err != nil {
		return nil, "", err
	}
	if !monotonic(at) && r.world == alongX && isAngle(r.coordinate) {
		for i := 1; i < len(at); i++ {
			at[i] = nearestTurn(at[i], at[i-1])
		}
	}
	if !monotonic(at) {
		note, r.coordinate = "its coordinate "+r.coordinate.Name+" neither rises nor falls throughout, so indices stand in for it", nil
		return nil, note, nil
	}
	return at, "", nil
}

// nearestTurn adds whole turns to a longitude, to bring it near another.
func nearestTurn(longitude, near float64) float64 {
	return longitude - 360*math.Round((longitude-near)/360)
}

func monotonic(at []float64) bool {
	direction := at[len(at)-1] - at[0]
	for i := 1; i < len(at); i++ {
		if !((at[i]-at[i-1])*direction > 0) {
			return false
		}
	}
	return !math.IsNaN(direction) && !math.IsInf(direction, 0)
}

// even reports whether places are evenly spaced, as far as float32 can tell and a picture could show.
func even(at []float64) bool {
	if len(at) < 3 {
		return true
	}
	first, last := at[0], at[len(at)-1]
	step := (last - first) / float64(len(at)-1)
	tolerance := min(max(math.Abs(first), math.Abs(last))/(1<<21), math.Abs(step)/100)
	for i, p := range at {
		if math.Abs(p-first-float64(i)*step) > tolerance {
			return false
		}
	}
	return true
}

// regular returns the builder of a volume, whose places depend on one dimension each.
func (s *survey) regular(dims []nc.Dimension, places [3]*nc.Variable) func(view) (*dataset.Data, error) {
	shared := s.rulers(dims, places, [3]bool{})
	return func(v view) (*dataset.Data, error) {
		if err := dataset.CheckDims(size(dims)); err != nil {
			return nil, err
		}
		arrays, values := v.arrays()
		d := dataset.NewVolume(dataset.Grid{Dims: size(dims), Spacing: [3]float64{1, 1, 1}}, arrays, values)
		var at [3][]float64
		var directions [3][3]float64
		var world [3]axis
		rulers := slices.Clone(shared)
		for a := range rulers {
			r := &rulers[a]
			positions, note, err := r.positions(v)
			if err != nil {
				return nil, err
			}
			at[a], directions[a][r.world], d.Assumed = positions, 1, d.Assumed+note
			if world[r.world] = axisFor(r.coordinate, 0, float64(r.Length-1)); positions != nil {
				world[r.world] = axisFor(r.coordinate, slices.Min(positions), slices.Max(positions))
			}
		}
		scale := v.setScale(&d.Header, world)
		for a, r := range rulers {
			if r.world == alongZ {
				d.Grid.Spacing[a] = scale
				for i := range at[a] {
					at[a][i] *= scale
				}
			}
			if n := len(at[a]); n > 0 {
				d.Grid.Origin[r.world], d.Grid.Spacing[a] = at[a][0], (at[a][n-1]-at[a][0])/float64(max(1, n-1))
			}
		}
		if slices.ContainsFunc(at[:], func(positions []float64) bool { return !even(positions) }) {
			if err := listCoordinates(&d.Grid, at); err != nil {
				return nil, err
			}
		}
		return d, d.Orient(directions)
	}
}

// listCoordinates makes a grid rectilinear. An axis that has no places keeps its spacing.
func listCoordinates(g *dataset.Grid, at [3][]float64) error {
	for a := range at {
		if g.Coordinates[a] = at[a]; at[a] != nil {
			continue
		}
		if g.Dims[a] > nc.MaxWhole {
			return errLongAxis
		}
		for i := range g.Dims[a] {
			g.Coordinates[a] = append(g.Coordinates[a], float64(i)*g.Spacing[a])
		}
	}
	return nil
}
