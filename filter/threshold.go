package filter

import (
	"fmt"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Threshold gives the cells or particles whose values of Field all lie from Min to Max.
const Threshold Kind = "threshold"

var threshold = definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) {
		return cells.Data().Passing(cells.Field(f.Field), f.Min, f.Max), nil
	},
	check: func(f *Filter) error {
		if !(f.Min <= f.Max) {
			return fault.Inputf("no value lies from %v to %v; give the least first", f.Min, f.Max)
		}
		return nil
	},
	values:         func(f *Filter) (lo, hi float64) { return f.Min, f.Max },
	takesParticles: true,
	misses: func(f *Filter, _ geom.Box, values kernels.Range) bool {
		return float32(f.Max) < values.Min || float32(f.Min) > values.Max
	},
	keeps: func(f *Filter, _ geom.Box, values kernels.Range) bool {
		return float32(f.Min) <= values.Min && values.Max <= float32(f.Max) && values != data.AnyRange
	},
	condition: func(f *Filter, field string) string {
		return fmt.Sprintf("%s >= %s && %[1]s <= %[3]s", field, literal(f.Min), literal(f.Max))
	},
}
