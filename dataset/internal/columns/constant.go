package columns

import "github.com/oriel-hpc/oriel/dataset"

// Constant returns a column that has one value without end.
func Constant(value float64) dataset.Column {
	return constant(dataset.Column{Type: dataset.Float64, Components: 1, Source: "a constant"}, value)
}

// Positions returns a column of up to three coordinates, which may be stored apart, with zeros for those that it lacks.
func Positions(c dataset.Column) dataset.Column {
	if c.Components == 3 {
		return c
	}
	return dataset.Computed(c.Source, 3, func() dataset.Tuples { return padded{c.Tuples(), c.Components} })
}

type padded struct {
	dataset.Tuples
	components int
}

// Read spreads the tuples out in place, from the last to the first.
func (p padded) Read(first int, dst []float64) error {
	count := len(dst) / 3
	err := p.Tuples.Read(first, dst[:count*p.components])
	for i := count - 1; i >= 0; i-- {
		var xyz [3]float64
		copy(xyz[:], dst[i*p.components:][:p.components])
		copy(dst[3*i:], xyz[:])
	}
	return err
}
