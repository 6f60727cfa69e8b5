package extract

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// avoidRounding deals with stored whole numbers, such as ids, that a floating-point type of the file would change. It leaves
// out those that nobody named, and refuses the others. The columns of a .npy have no names, so none may go missing there.
func (e *extraction) avoidRounding(ctx context.Context, held dataset.Type, remedy string) error {
	limit := float64(dataset.LeastRounded)
	if held == dataset.Float32 {
		limit = 1 << 24
	}
	var kept []array
	for _, a := range e.arrays {
		part, largest, err := e.largestWhole(ctx, a, held)
		switch {
		case err != nil:
			return err
		case largest < limit:
			kept = append(kept, a)
		case e.Fields != nil || e.Format.Extension == export.NumPy:
			return fault.Inputf("%q has whole numbers as large as %.3g, and this %s file would hold them as %s, which rounds those past 2^%d; name the fields without it, or %s",
				part, largest, e.Format.Extension, held, math.Ilogb(limit), remedy)
		}
	}
	e.arrays = kept
	return nil
}

// largestWhole finds the part of an array with the largest whole number, of those whose type a held one may not fit.
func (e *extraction) largestWhole(ctx context.Context, a array, held dataset.Type) (where string, largest float64, err error) {
	for _, part := range a.Parts {
		if stored, _ := e.header.Resolve(e.step.Field(e.Source, part)); held == dataset.Float64 && stored.Type.FitsFloat64() {
			continue // which saves reading it
		}
		size, err := e.step.LargestWhole(ctx, e.Source, part)
		if err != nil {
			return "", 0, err
		}
		if size > largest {
			where, largest = part, size
		}
	}
	return where, largest, nil
}
