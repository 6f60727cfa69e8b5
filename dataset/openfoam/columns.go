package openfoam

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
)

func inMemory[T dataset.Number](path string, values []T, components int) dataset.Column {
	column := dataset.Memory(values, components)
	column.Source = path
	return column
}

// readFunc is the [dataset.Tuples] of a column that keeps nothing open.
type readFunc func(first int, dst []float64) error

func (f readFunc) Read(first int, dst []float64) error { return f(first, dst) }

func (readFunc) Close() {}

func computed(path string, components int, read readFunc) dataset.Column {
	return dataset.Computed(path, components, func() dataset.Tuples { return read })
}

// repeated returns a column whose tuples are all the same.
func repeated(path string, tuple []float64) dataset.Column {
	return computed(path, len(tuple), func(_ int, dst []float64) error {
		for n := copy(dst, tuple); n > 0 && n < len(dst); {
			n += copy(dst[n:], dst[:n])
		}
		return nil
	})
}

// deferred returns a column that looks for its values only when they are read. Find must remember its answer.
func deferred(path string, components int, find func() (dataset.Column, error)) dataset.Column {
	return computed(path, components, func(first int, dst []float64) error {
		column, err := find()
		if err != nil {
			return err
		}
		return dataset.ReadTuples(column, first, dst)
	})
}

// inVTKOrder turns symmetric tensors from OpenFOAM's xx xy xz yy yz zz to the xx yy zz xy yz xz of other formats.
func inVTKOrder(column dataset.Column) dataset.Column {
	return columns.Map(column, func(values []float64) {
		for t := range slices.Chunk(values, symmTensor.components) {
			t[1], t[2], t[3], t[5] = t[3], t[5], t[1], t[2]
		}
	})
}

// picked returns the tuples of a column that have some numbers. It reads them in the order of the file, since going
// back in a compressed one is slow.
func picked(column dataset.Column, numbers []int32) dataset.Column {
	width := column.Components
	return computed(column.Source, width, func(first int, dst []float64) error {
		wanted := numbers[first:][:len(dst)/width]
		sorted := slices.Sorted(slices.Values(wanted))
		values, err := dataset.ReadColumn[float64](columns.Pick(column, sorted), len(sorted))
		for i, number := range wanted {
			at, _ := slices.BinarySearch(sorted, number)
			copy(dst[i*width:][:width], values[at*width:])
		}
		return err
	})
}
