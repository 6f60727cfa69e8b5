package columns

import "github.com/oriel-hpc/oriel/dataset"

// Constant returns a column that has one value without end.
func Constant(value float64) dataset.Column {
	return constant(dataset.Column{Type: dataset.Float64, Components: 1, Source: "a constant"}, value)
}
