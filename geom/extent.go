package geom

import "iter"

// Extent is the cells or samples with Min[axis] <= index < Max[axis], counted
// in the whole grid.
type Extent struct{ Min, Max [3]int }

// Dims returns the count along each axis.
func (e Extent) Dims() [3]int {
	return [3]int{max(e.Max[0]-e.Min[0], 0), max(e.Max[1]-e.Min[1], 0), max(e.Max[2]-e.Min[2], 0)}
}

// Count returns the number of cells or samples.
func (e Extent) Count() int {
	dims := e.Dims()
	return dims[0] * dims[1] * dims[2]
}

// Intersect returns the cells or samples that are in both extents.
func (e Extent) Intersect(other Extent) Extent {
	for axis := range 3 {
		e.Min[axis], e.Max[axis] = max(e.Min[axis], other.Min[axis]), min(e.Max[axis], other.Max[axis])
	}
	return e
}

// Index returns the place of a sample among the extent's, x fastest.
func (e Extent) Index(p [3]int) int {
	dims := e.Dims()
	return ((p[2]-e.Min[2])*dims[1]+p[1]-e.Min[1])*dims[0] + p[0] - e.Min[0]
}

// Grow returns the extent with more layers below and above it, along every axis.
func (e Extent) Grow(below, above int) Extent {
	for axis := range 3 {
		e.Min[axis], e.Max[axis] = e.Min[axis]-below, e.Max[axis]+above
	}
	return e
}

// All yields the cells or samples, x fastest.
func (e Extent) All() iter.Seq[[3]int] {
	return func(yield func([3]int) bool) {
		for k := e.Min[2]; k < e.Max[2]; k++ {
			for j := e.Min[1]; j < e.Max[1]; j++ {
				for i := e.Min[0]; i < e.Max[0]; i++ {
					if !yield([3]int{i, j, k}) {
						return
					}
				}
			}
		}
	}
}
