package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// Threshold passes what has values of Field from Min to Max, in the units in which that is read. With no field it passes all.
type Threshold struct {
	Field    dataset.Field
	Min, Max float64
}

// Mask returns the field that is f where the threshold passes, and NaN elsewhere.
func (t Threshold) Mask(f dataset.Field) dataset.Field {
	if t.Field.Name == "" {
		return f
	}
	bound := func(v float64) float64 { return min(max(t.Field.Rescale.Undo(v), -math.MaxFloat64), math.MaxFloat64) }
	f.Derived = append(slices.Clone(f.Derived),
		dataset.Definition{Name: "_shown", Expression: f.Name}, dataset.Definition{Name: "_tested", Expression: t.Field.Name})
	f.Name = fmt.Sprintf("_tested >= %.17e && _tested <= %.17e ? _shown : nan", bound(t.Min), bound(t.Max))
	return f
}
