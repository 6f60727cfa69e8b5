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

// Empty reports whether there is no cell or sample. Unlike Count it cannot overflow, as on a deep level of an adaptive grid.
func (e Extent) Empty() bool {
	return e.Max[0] <= e.Min[0] || e.Max[1] <= e.Min[1] || e.Max[2] <= e.Min[2]
}

// Intersect returns the cells or samples that are in both extents.
func (e Extent) Intersect(other Extent) Extent {
	for axis := range 3 {
		e.Min[axis], e.Max[axis] = max(e.Min[axis], other.Min[axis]), min(e.Max[axis], other.Max[axis])
	}
	return e
}

// Meets reports whether two extents, of which neither is empty, share a cell or sample. It is for searches, in which
// copies of them would take most of the time.
func (e *Extent) Meets(other *Extent) bool {
	return e.Min[0] < other.Max[0] && other.Min[0] < e.Max[0] && e.Min[1] < other.Max[1] && other.Min[1] < e.Max[1] && e.Min[2] < other.Max[2] && other.Min[2] < e.Max[2]
}

// Holds reports whether a point is in the extent.
func (e *Extent) Holds(p *[3]int) bool {
	return e.Min[0] <= p[0] && p[0] < e.Max[0] && e.Min[1] <= p[1] && p[1] < e.Max[1] && e.Min[2] <= p[2] && p[2] < e.Max[2]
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

// Union returns the least extent that holds the samples of both.
func (e Extent) Union(other Extent) Extent {
	if e.Empty() {
		return other
	}
	if other.Empty() {
		return e
	}
	for axis := range 3 {
		e.Min[axis], e.Max[axis] = min(e.Min[axis], other.Min[axis]), max(e.Max[axis], other.Max[axis])
	}
	return e
}

// Rows yields the samples whose places are [from, to) as runs along x, each as its first sample and its length.
func (e Extent) Rows(from, to int) iter.Seq2[[3]int, int] {
	return func(yield func([3]int, int) bool) {
		d := e.Dims()
		for at := from; at < to; {
			i, row := at%d[0], at/d[0]
			length := min(d[0]-i, to-at)
			if !yield([3]int{e.Min[0] + i, e.Min[1] + row%d[1], e.Min[2] + row/d[1]}, length) {
				return
			}
			at += length
		}
	}
}

// Slabs cuts the extent across an axis into at most n parts.
func (e Extent) Slabs(axis, n int) []Extent {
	depth := e.Dims()[axis]
	out := make([]Extent, min(n, depth))
	for i := range out {
		out[i] = e
		out[i].Min[axis], out[i].Max[axis] = e.Min[axis]+depth*i/len(out), e.Min[axis]+depth*(i+1)/len(out)
	}
	return out
}

// Shift returns the extent moved by a number of samples.
func (e Extent) Shift(by [3]int) Extent {
	for axis := range by {
		e.Min[axis] += by[axis]
		e.Max[axis] += by[axis]
	}
	return e
}

// Cells takes e as points, and returns their cells. An axis with a single point still has one layer of cells.
func (e Extent) Cells() Extent {
	for axis := range 3 {
		if e.Max[axis]-e.Min[axis] > 1 {
			e.Max[axis]--
		}
	}
	return e
}

// Cubes cuts the extent into cubes, which are smaller at its far sides.
func (e Extent) Cubes(side int) (all []Extent) {
	var counts Extent
	for axis, length := range e.Dims() {
		counts.Max[axis] = (length + side - 1) / side
	}
	for index := range counts.All() {
		first := [3]int{e.Min[0] + side*index[0], e.Min[1] + side*index[1], e.Min[2] + side*index[2]}
		all = append(all, Extent{Min: first, Max: first}.Grow(0, side).Intersect(e))
	}
	return all
}
