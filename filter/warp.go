package filter

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Warp moves each point by Scale times the vector Field, or if Normal is not zero, that far along it for a scalar.
// Values on cells are first averaged to the points.
const Warp Kind = "warp"

var warp = definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) {
		points, along := slices.Clone(cells.Points), geom.Vec{1, 1, 1}
		if f.Normal != (geom.Vec{}) {
			along = f.Normal.Unit()
		}
		for axis, component := range f.vector {
			for i, v := range cells.Data().OnPoints(cells.Field(component)).Values {
				points[3*i+axis] = float32(float64(points[3*i+axis]) + float64(f.Scale*along[axis]*component.Rescale.Undo(float64(v))))
			}
		}
		return cells.Data().Moved(points), nil
	},
	check: func(f *Filter) error {
		if size := f.Scale + f.Normal.Length(); math.IsNaN(size) || math.IsInf(size, 0) {
			return fault.Inputf("the scale is %v and the normal %v; both must be finite", f.Scale, f.Normal)
		}
		return nil
	},
	vector:         func(f *Filter) bool { return f.Normal == geom.Vec{} },
	averages:       true,
	ghosts:         ringToAverage,
	takesParticles: true,
	describe: func(_ *Filter, from, output *Description) error {
		output.Header.Cell = nil
		output.Header.Made.Own = slices.DeleteFunc(slices.Clone(coordinates[:]), from.names)
		return nil
	},
}

// names reports whether a name is taken by an array or a definition.
func (d *Description) names(name string) bool {
	return d.Header.ArrayOf(name) >= 0 || slices.ContainsFunc(d.Derived, func(def dataset.Definition) bool { return def.Name == name })
}
