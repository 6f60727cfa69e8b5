package dataset

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/internal/slicex"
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

// HasGhosts reports whether the points or the cells have ghost flags.
func (h *Header) HasGhosts(on Association) bool { return h.ghosts(on) >= 0 }

// Ghost is what the ghost flags say of a point or a cell.
type Ghost uint8

// The bits of a Ghost.
const (
	// Duplicate marks a copy of what another piece owns.
	Duplicate Ghost = 1 << iota
	// Hidden marks what is blanked, or replaced by finer cells.
	Hidden
)

// leavesOut reports whether a sample of a grid is not drawn. A duplicate point may be the corner of a cell that is
// drawn, but a duplicate cell never is drawn.
func (g Ghost) leavesOut(on Association) bool { return g&Hidden != 0 || g != 0 && on == OnCells }

// classify interprets a value of the ghost array a.
func (a *Array) classify(flags uint8) (g Ghost) {
	hiddenBits := uint8(hiddenPoint)
	switch {
	case flags == 0:
		return 0
	case a.Name == ghostLevels:
		return Duplicate
	case a.Association == OnCells:
		hiddenBits = hiddenCell
	}
	if flags&duplicate != 0 {
		g |= Duplicate
	}
	if flags&hiddenBits != 0 {
		g |= Hidden
	}
	return g
}

// ReadGhosts returns the flags of the points or cells [from, to) of a piece, or nil if the data has none for them.
func (d *Data) ReadGhosts(on Association, piece, from, to int) ([]Ghost, error) {
	if !d.HasGhosts(on) {
		return nil, nil
	}
	content, err := d.loadRange(on, piece, from, to)
	if err != nil {
		return nil, err
	}
	ghosts := make([]Ghost, to-from)
	for index, array := range d.Arrays {
		if content == nil || !array.IsGhosts() || array.Association != on {
			continue
		}
		err := eachChunkOf(content.Columns[index], from, to, func(first int, flags []uint8) error {
			for i, f := range flags {
				ghosts[first-from+i] |= array.classify(f)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return ghosts, nil
}

// ReadHidden marks the cells of a volume that their flags leave out: those that are hidden, and duplicates that no
// piece owns. It lays dst out like the values of a box of points, with 1 at the first corner of each such cell and 0
// elsewhere, and reports whether there is any.
func (d *Data) ReadHidden(box Box, dst []uint8) (found bool, err error) {
	if box.Count() == 0 {
		return false, nil
	}
	if err := d.checkBox(OnPoints, box, len(dst)); err != nil {
		return false, err
	}
	clear(dst[:box.Count()])
	array, cells := d.ghosts(OnCells), box.Intersect(d.Grid.Samples(OnCells))
	if array < 0 || cells.Count() == 0 {
		return false, nil
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	width := cells.Dims()[0]
	for _, slab := range cells.Slabs(2, maskSlabs) {
		flags := scratch.Borrow[float32](&buffer, slab.Count())
		if d.Oblique != nil {
			_, err = d.resample(d.stored(array, 0), slab, flags, (*Data).readFlagged)
		} else {
			_, err = d.readFlagged(d.stored(array, 0), slab, flags)
		}
		if err != nil {
			return false, err
		}
		slab.Max[0] = slab.Min[0] + 1
		for start := range slab.All() {
			row := dst[box.Index(start):]
			for i, f := range flags[:width] {
				if f > 0 && d.Arrays[array].classify(uint8(f)).leavesOut(OnCells) { // a cell that no piece holds is NaN
					row[i], found = 1, true
				}
			}
			flags = flags[width:]
		}
	}
	return found, nil
}

// readFlagged reads a box without hiding the samples that are flagged.
func (d *Data) readFlagged(p *program, box Box, dst []float32) (Range, error) {
	return readBox(d, p, box, dst, keepGhosts)
}

// maskSlabs is the number of parts in which the flags of a box are read. It bounds both the scratch memory and the
// restarts of a sequential column.
const maskSlabs = 8

// blankAcross applies the flags of the other association to the values of a box: a cell is hidden
// by any hidden corner, and a point when every cell around it is hidden.
func blankAcross[T float32 | float64](d *Data, on Association, box Box, fields ...[]T) error {
	other, back := OnPoints, 0
	if on == OnPoints {
		other, back = OnCells, 1
	}
	flags := d.ghosts(other)
	if flags < 0 {
		return nil
	}
	dims := box.Dims()
	var mask []float32
	for _, slab := range box.Slabs(2, maskSlabs) {
		near := neighbours(slab, back).Intersect(d.Grid.Samples(other))
		mask = slicex.Resized(mask, near.Count())
		if _, err := readBox(d, d.stored(flags, 0), near, mask, hideGhosts); err != nil {
			return err
		}
		for i := 0; i < len(fields) && slices.ContainsFunc(mask, isNaN); i++ {
			blank(fields[i][(slab.Min[2]-box.Min[2])*dims[0]*dims[1]:], slab, mask, near, back)
		}
	}
	return nil
}

// blank hides the samples of a box according to the NaNs among their neighbours in mask.
func blank[T float32 | float64](dst []T, box Box, mask []float32, near Box, back int) {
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
					dst[0] = T(math.NaN())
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
