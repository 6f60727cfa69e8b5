package extract

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// refuseRounding refuses stored whole numbers, such as ids, that a floating-point type of the file would change.
func (e *extraction) refuseRounding(ctx context.Context, held dataset.Type, remedy string) error {
	limit := float64(dataset.LeastRounded)
	if held == dataset.Float32 {
		limit = 1 << 24
	}
	for _, a := range e.arrays {
		for _, part := range a.Parts {
			if stored, _ := e.header.Resolve(e.step.Field(e.Source, part)); held == dataset.Float64 && stored.Type.FitsFloat64() {
				continue // which saves reading it
			}
			largest, err := e.step.LargestWhole(ctx, e.Source, part)
			if err != nil {
				return err
			}
			if largest >= limit {
				return fault.Inputf("%q has whole numbers as large as %.3g, and this %s file would hold them as %s, which rounds those past 2^%d; name the fields without it, or %s",
					part, largest, e.Format.Extension, held, math.Ilogb(limit), remedy)
			}
		}
	}
	return nil
}
