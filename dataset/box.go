package dataset

import "iter"

// Box is the samples from Min up to but not including Max.
type Box struct{ Min, Max [3]int }

// Dims returns the number of samples along each axis.
func (b Box) Dims() (d [3]int) {
	for a := range d {
		d[a] = max(0, b.Max[a]-b.Min[a])
	}
	return d
}

// Count returns the number of samples.
func (b Box) Count() int {
	d := b.Dims()
	return d[0] * d[1] * d[2]
}

// Intersect returns the samples that are in both boxes.
func (b Box) Intersect(o Box) Box {
	for a := range 3 {
		b.Min[a], b.Max[a] = max(b.Min[a], o.Min[a]), min(b.Max[a], o.Max[a])
	}
	return b
}

// Union returns the least box that holds the samples of both.
func (b Box) Union(o Box) Box {
	if b.Count() == 0 {
		return o
	}
	if o.Count() == 0 {
		return b
	}
	for a := range 3 {
		b.Min[a], b.Max[a] = min(b.Min[a], o.Min[a]), max(b.Max[a], o.Max[a])
	}
	return b
}

// Samples takes b as a box of points, and returns the box that an array of that association fills.
// An axis with a single point still has one layer of cells.
func (b Box) Samples(on Association) Box {
	for a := range 3 {
		if on == OnCells && b.Max[a]-b.Min[a] > 1 {
			b.Max[a]--
		}
	}
	return b
}

func unitBox(p [3]int) Box { return Box{p, [3]int{p[0] + 1, p[1] + 1, p[2] + 1}} }

// Size takes b as a box of points, and counts them and their cells.
func (b Box) Size() Size { return Size{Points: b.Count(), Cells: b.Samples(OnCells).Count()} }

// All yields the samples, x fastest.
func (b Box) All() iter.Seq[[3]int] {
	return func(yield func([3]int) bool) {
		for k := b.Min[2]; k < b.Max[2]; k++ {
			for j := b.Min[1]; j < b.Max[1]; j++ {
				for i := b.Min[0]; i < b.Max[0]; i++ {
					if !yield([3]int{i, j, k}) {
						return
					}
				}
			}
		}
	}
}

// Rows yields the samples whose places are [from, to) as runs along x, each as its first sample and its length.
func (b Box) Rows(from, to int) iter.Seq2[[3]int, int] {
	return func(yield func([3]int, int) bool) {
		d := b.Dims()
		for at := from; at < to; {
			i, row := at%d[0], at/d[0]
			length := min(d[0]-i, to-at)
			if !yield([3]int{b.Min[0] + i, b.Min[1] + row%d[1], b.Min[2] + row/d[1]}, length) {
				return
			}
			at += length
		}
	}
}

// Index returns the place of a sample among the box's, x fastest.
func (b Box) Index(p [3]int) int {
	d := b.Dims()
	return ((p[2]-b.Min[2])*d[1]+p[1]-b.Min[1])*d[0] + p[0] - b.Min[0]
}

// slabs cuts the box across an axis into at most n parts.
func (b Box) slabs(axis, n int) []Box {
	depth := b.Dims()[axis]
	out := make([]Box, min(n, depth))
	for i := range out {
		out[i] = b
		out[i].Min[axis], out[i].Max[axis] = b.Min[axis]+depth*i/len(out), b.Min[axis]+depth*(i+1)/len(out)
	}
	return out
}

// Shift returns the box moved by a number of samples.
func (b Box) Shift(by [3]int) Box {
	for a := range by {
		b.Min[a] += by[a]
		b.Max[a] += by[a]
	}
	return b
}
