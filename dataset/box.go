package dataset

import "github.com/oriel-hpc/oriel/geom"

// Box is the samples from Min up to but not including Max.
type Box = geom.Extent

func unitBox(p [3]int) Box { return Box{Min: p, Max: p}.Grow(0, 1) }

// SizeOf counts a box of points, and their cells.
func SizeOf(points Box) Size {
	return Size{Points: points.Count(), Cells: points.Cells().Count()}
}

// Samples returns the box that an array of this association fills, given a box of points.
func (on Association) Samples(points Box) Box {
	if on == OnCells {
		return points.Cells()
	}
	return points
}
