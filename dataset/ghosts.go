package dataset

import (
	"math"
	"slices"
)

// Bits of VTK's ghost flags.
const (
	duplicate   = 1
	hiddenPoint = 2
	hiddenCell  = 8 | 32 // refined or blanked
)

// ghostLevels is the older array, in which any value but 0 marks a duplicate.
const ghostLevels = "vtkGhostLevels"

// IsGhosts reports whether the array holds ghost flags.
func (a Array) IsGhosts() bool {
	return (a.Name == "vtkGhostType" || a.Name == ghostLevels) && a.Components == 1
}

// ghosts returns the index of the ghost flags of that association, or -1.
func (h *Header) ghosts(on Association) int {
	return slices.IndexFunc(h.Arrays, func(a Array) bool { return a.IsGhosts() && a.Association == on })
}

// classify interprets a value of the ghost array a.
func (a Array) classify(flags uint8) (isDuplicate, isHidden bool) {
	switch {
	case a.Name == ghostLevels:
		return flags != 0, false
	case a.Association == OnCells:
		return flags&duplicate != 0, flags&hiddenCell != 0
	}
	return flags&duplicate != 0, flags&hiddenPoint != 0
}

// blankAcross applies the flags of the other association to the values of a box: a cell is hidden
// by any hidden corner, and a point when every cell around it is hidden.
func (d *Data) blankAcross(on Association, box Box, dst []float32) error {
	other, back := OnPoints, 0
	if on == OnPoints {
		other, back = OnCells, 1
	}
	flags := d.ghosts(other)
	if flags < 0 {
		return nil
	}
	// Eight slabs bound both the scratch memory and the restarts of a sequential column.
	dims := box.Dims()
	var mask []float32
	for _, slab := range box.slabs(2, 8) {
		near := neighbours(slab, back).Intersect(d.Grid.Samples(other))
		mask = sized(mask, near.Count())
		if _, err := readBox(d, d.stored(flags, 0), near, mask, hideGhosts); err != nil {
			return err
		}
		if slices.ContainsFunc(mask, isNaN) {
			blank(dst[(slab.Min[2]-box.Min[2])*dims[0]*dims[1]:], slab, mask, near, back)
		}
	}
	return nil
}

// blank hides the samples of a box according to the NaNs among their neighbours in mask.
func blank(dst []float32, box Box, mask []float32, near Box, back int) {
	// Where a neighbour would lie outside the grid, the one beside it is looked at twice.
	dims := near.Dims()
	pair := func(axis, i int) [2]int {
		i -= back + near.Min[axis]
		return [2]int{max(i, 0), min(i+1, dims[axis]-1)}
	}
	for k := box.Min[2]; k < box.Max[2]; k++ {
		for j := box.Min[1]; j < box.Max[1]; j++ {
			ys, zs := pair(1, j), pair(2, k)
			var rows [4][]float32
			for r := range rows {
				rows[r] = mask[(zs[r/2]*dims[1]+ys[r%2])*dims[0]:]
			}
			for i := box.Min[0]; i < box.Max[0]; i, dst = i+1, dst[1:] {
				xs, hidden := pair(0, i), 0
				for c := range 8 {
					if isNaN(rows[c/2][xs[c%2]]) {
						hidden++
					}
				}
				if hidden == 8 || hidden > 0 && back == 0 {
					dst[0] = float32(math.NaN())
				}
			}
		}
	}
}

// neighbours returns the cells around a box of points if back is 1, and the corners of a box of cells if it is 0.
func neighbours(b Box, back int) Box {
	for a := range 3 {
		b.Min[a] -= back
		b.Max[a] += 1 - back
	}
	return b
}

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }
