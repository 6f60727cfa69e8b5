package render

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// Pieces returns, in order, the pieces of a mesh or of particles that the part may read, given the bounds of
// each. It leaves out one case: a mesh drawn as a volume together with a volume of another data set.
func (p Part) Pieces(h *dataset.Header, bounds []Box) []int {
	in := input{Part: p}
	var pieces []int
	if hasCells(h) {
		key := in.ownPieces(h, Vec3{}).withNeighbours(bounds)
		if slices.ContainsFunc(h.Arrays, func(a dataset.Array) bool { return a.Association == dataset.OnCells }) {
			key = key.withNeighbours(bounds)
		}
		pieces = key.Pieces
		if whole := union(bounds); solid(whole) {
			// The margin covers the rounding by which a grid about another centre differs from this one.
			grid := resamplingGrid(whole, h.Total().Cells)
			pieces = append(pieces, p.resampledPieces(&grid, Vec3{}, bounds, 2)...)
		}
	}
	for _, s := range in.share(h, dataset.OnPoints) {
		pieces = append(pieces, s.Piece)
	}
	slices.Sort(pieces)
	return slices.Compact(pieces)
}

// resampledPieces returns the pieces within some spacings of the part's share of a grid.
func (p Part) resampledPieces(grid *geom.Grid, centre Vec3, pieces []Box, margin float64) []int {
	stored := grid.Stored(p.cells(grid))
	if stored.Count() == 0 {
		return nil
	}
	var region Box
	for axis, at := range centre {
		region.Min[axis] = at + grid.Plane(axis, stored.Min[axis]) - margin*grid.Spacing[axis]
		region.Max[axis] = at + grid.Plane(axis, max(stored.Max[axis]-1, 1)) + margin*grid.Spacing[axis]
	}
	return piecesNear(pieces, []Box{region})
}
