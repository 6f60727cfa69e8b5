package filter

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Isosurface gives the places where Field has Value, or any of Values: triangles in solids, lines in sheets and dots on lines.
// Values on cells are first averaged to the points.
const Isosurface Kind = "isosurface"

var isosurface = definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) {
		var outputs []mesh.Output
		for _, value := range f.levels() {
			made, err := cells.Data().Contour(cells.Field(f.Field), value)
			if err != nil {
				return made, err
			}
			f.setOwnValue(cells.Fields, made.Fields, value)
			outputs = append(outputs, made)
		}
		return mesh.Merged(outputs), nil
	},
	check:        checkValues,
	values:       spanOfValues,
	averages:     true,
	ghosts:       ringToAverage,
	skipsRepeats: true,
	// Normals depend on the cells around a patch's own, and cell values are averaged from those around them.
	rings: func(on dataset.Association) int {
		if on == dataset.OnCells {
			return 2
		}
		return 1
	},
	misses: func(f *Filter, _ geom.Box, values kernels.Range) bool {
		return !slices.ContainsFunc(f.levels(), func(v float64) bool { return float32(v) >= values.Min && float32(v) <= values.Max })
	},
	level: func(f *Filter, on dataset.Association) (data.Level, bool) {
		return data.Level{Field: f.Field, Value: f.Value}, on == dataset.OnPoints
	},
	shapes: func(ctx context.Context, f *Filter, cells *data.Cells, part mesh.Part) (mesh.Geometry, error) {
		return mesh.Isosurface(ctx, part, cells.Field(f.Field), f.Value)
	},
}

// levels returns Values, or else Value.
func (f *Filter) levels() []float64 {
	if len(f.Values) > 0 {
		return f.Values
	}
	return []float64{f.Value}
}

func spanOfValues(f *Filter) (lo, hi float64) { return slices.Min(f.levels()), slices.Max(f.levels()) }

func checkValues(f *Filter) error {
	for _, value := range f.levels() {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fault.Inputf("the value is %v; it must be finite", value)
		}
	}
	return nil
}

// setOwnValue gives a contour of a field on cells the value at which it lies, in place of those of the cells that it crosses.
func (f *Filter) setOwnValue(fields []dataset.Field, values []mesh.Field, value float64) {
	for i, carried := range fields {
		if carried.Name != f.Field.Name || !values[i].OnCells {
			continue
		}
		own := float32(carried.Rescale.Apply(f.Field.Rescale.Undo(value)))
		for cell := range values[i].Values {
			values[i].Values[cell] = own
		}
	}
}
