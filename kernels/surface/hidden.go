package surface

import "github.com/oriel-hpc/oriel/kernels"

// unhidden returns a test that passes the cells of a block's lattice which no
// hidden cell touches. Between the centres of cell data, that is those with no
// hidden cell at a corner, whose value must not shape a surface.
func (l *lattice) unhidden() cellTest {
	flags := *l
	flags.values, flags.macro = kernels.SamplesOf(l.block.Hidden).Decoder(), nil
	flags.constant = l.constant || !l.block.CellData
	return cellTest{lattice: &flags}
}

// unhidden returns the same point in a cell that is not hidden, if it has one.
// A point on a face belongs to the cell before it too.
func (at place) unhidden(b *kernels.Block) (place, bool) {
	for n := range 8 {
		back := index{n & 1, n >> 1 & 1, n >> 2}
		other := place{
			index{at.cell.i - back.i, at.cell.j - back.j, at.cell.k - back.k},
			at.share.Add(vec{X: float64(back.i), Y: float64(back.j), Z: float64(back.k)}),
		}
		touches := true
		for axis, steps := range back.array() {
			touches = touches && (steps == 0 || at.share.Along(axis) == 0 && at.cell.array()[axis] > 0)
		}
		if touches && b.Hidden[b.Offset(other.cell.i, other.cell.j, other.cell.k)] == 0 {
			return other, true
		}
	}
	return at, false
}
