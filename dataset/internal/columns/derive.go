package columns

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
)

// Map returns a column whose values a function changes as they are read. The components of c may be stored apart.
func Map(c dataset.Column, change func(values []float64)) dataset.Column {
	return dataset.Computed(c.Source, c.Components, func() dataset.Tuples { return mapped{c.Tuples(), change} })
}

type mapped struct {
	dataset.Tuples
	change func([]float64)
}

func (m mapped) Read(first int, dst []float64) error {
	err := m.Tuples.Read(first, dst)
	if err == nil {
		m.change(dst)
	}
	return err
}

// Sum returns scale * (a + b) for columns of the same components, which may be stored apart.
func Sum(scale float64, a, b dataset.Column) dataset.Column {
	return dataset.Computed(a.Source, a.Components, func() dataset.Tuples { return &sum{scale: scale, a: a.Tuples(), b: b.Tuples()} })
}

type sum struct {
	scale  float64
	a, b   dataset.Tuples
	buffer scratch.Buffer
}

func (s *sum) Read(first int, dst []float64) error {
	other := scratch.Borrow[float64](&s.buffer, len(dst))
	if err := s.a.Read(first, dst); err != nil {
		return err
	}
	err := s.b.Read(first, other)
	for i, v := range other {
		dst[i] = s.scale * (dst[i] + v)
	}
	return err
}

func (s *sum) Close() {
	s.a.Close()
	s.b.Close()
	s.buffer.Release()
}

// Scale returns a column's values times a factor.
func Scale(c dataset.Column, factor float64) dataset.Column {
	if factor == 1 {
		return c
	}
	return Map(c, func(values []float64) {
		for i := range values {
			values[i] *= factor
		}
	})
}
