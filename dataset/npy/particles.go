package npy

import (
	"fmt"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// minRows is the fewest rows of 4 to maxComponents values that are taken for particles, not for a narrow field.
const minRows = 100

// guessKind goes by an array's shape. If that could be either a field or particles, it also returns what to tell the user.
func guessKind(shape []int) (kind dataset.Kind, assumed string) {
	if len(shape) != 2 || min(shape[0], shape[1]) < 2 || shape[1] > maxComponents && shape[0] > 3 {
		return dataset.KindVolume, ""
	}
	rows, columns := shape[0], shape[1]
	const advice = `its shape (%d, %d) is taken for %s; for %s, give --kind %s, or kind = %[5]q in a job's layer`
	if columns == 3 && rows > maxComponents || columns > 3 && columns <= maxComponents && rows >= minRows {
		return dataset.KindParticles, fmt.Sprintf(advice, rows, columns, "particles", "a field", "slice")
	}
	return dataset.KindVolume, fmt.Sprintf(advice, rows, columns, "a field", "particles", "particles")
}

// particles reads a table with a row for each particle, or with a column for each if it is short and wide.
// The position comes first, and the values after it are named column4 and so on.
func particles(values stream.Source, c dataset.Column, count, width int) (*dataset.Data, error) {
	if count > 1 && count <= maxComponents && width > maxComponents {
		count, width, c.Transposed = width, count, !c.Transposed
	}
	if count > dataset.MaxPiece || width < 2 || width > dataset.MaxArrays {
		return nil, fmt.Errorf("it would be %d particles of %d values; the limits are %d particles, and from 2 to %d values", count, width, dataset.MaxPiece, dataset.MaxArrays)
	}
	c.Components = width
	if _, err := values.Column(c, count); err != nil {
		return nil, err
	}
	size := int64(c.Type.Size())
	pick := func(first, n int) (dataset.Column, error) {
		if c.Components = n; c.Transposed {
			c.Plane = count
			return values.From(int64(first*count)*size).Column(c, count)
		}
		return values.Strided(int64(first)*size, int64(n)*size, int64(width)*size).Column(c, count)
	}
	points, err := pick(0, min(3, width))
	content := &dataset.Content{Points: columns.InSpace(points, count)}
	var arrays []dataset.Array
	for k := 3; k < width && err == nil; k++ {
		var column dataset.Column
		column, err = pick(k, 1)
		arrays, content.Columns = append(arrays, column.Describe("column"+strconv.Itoa(k+1), dataset.OnPoints)), append(content.Columns, column)
	}
	d := dataset.NewPointSet(dataset.Size{Points: count}, arrays, content)
	return d, err
}
