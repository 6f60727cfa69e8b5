package columns

import "github.com/oriel-hpc/oriel/dataset"

// InSpace returns so many positions with three components, of which those that a column lacks are 0. Its components
// may be stored apart.
func InSpace(c dataset.Column, count int) dataset.Column {
	if c.Components >= 3 {
		return c
	}
	var axes [3]dataset.Column
	given, plane := c.Components, c.Plane
	c.Components, c.Plane = 1, 0
	for axis := range given {
		if plane > 0 {
			axes[axis] = From(c, axis*plane)
		} else {
			axes[axis] = Strided(From(c, axis), [3]int{count, 1, 1}, [3]int{given})
		}
	}
	return Vector(count, axes[:]...)
}

// Failing returns a column that gives an error when it is read, so that one bad array does not hide a file's others.
func Failing(source string, components int, err error) dataset.Column {
	return dataset.Column{Type: dataset.Float64, Components: components, Source: source, Open: func() (dataset.Bytes, error) {
		return nil, dataset.Blame(source, err)
	}}
}
