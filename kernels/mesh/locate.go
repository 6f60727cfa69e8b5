package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// Locator finds the cell that holds a place. It is read-only.
type Locator struct {
	bins
	mesh  *Mesh
	share float32
}

// NewLocator indexes a mesh that has cells. A place is in a sheet if it lies off it by at most a share of the cell's size,
// or by rounding.
func NewLocator(m *Mesh, share float32) *Locator {
	l := &Locator{mesh: m, share: share}
	l.build(m, share)
	return l
}

// Bytes returns the memory that the locator holds.
func (l *Locator) Bytes() int64 { return int64(2*3*slots + 4*len(l.starts) + 16*len(l.entries)) }

// Bounds returns the box outside which nothing is found.
func (l *Locator) Bounds() geom.Box { return geom.Box{Min: l.bounds.Lo.Vec(), Max: l.bounds.Hi.Vec()} }

// Spot is a place in a cell.
type Spot struct {
	Cell int
	// A field on points is there the sum of its values at Points, each times its weight.
	Points  []int32
	Weights []float64
	// InSheet says that the cell is a sheet with this Normal, whose nearest place is At.
	InSheet    bool
	At, Normal geom.Vec

	polyhedron polyhedron
	loop       []vertex
}

// Value returns the value at the spot of a field on points, which has one at the start of each row of some width.
func (s *Spot) Value(rows []float32, width int) (value float64) {
	for i, weight := range s.Weights {
		if weight != 0 { // a point without a value may then be beside the spot
			value += float64(weight * float64(rows[int(s.Points[i])*width]))
		}
	}
	return value
}

// Vector is Value for the first three of each row, in one pass.
func (s *Spot) Vector(rows []float32, width int) (x, y, z float64) {
	if hasAVX2 {
		var sum [4]float64
		weighRowsAVX2(&sum, &rows[0], width, &s.Points[0], &s.Weights[0], len(s.Weights))
		if finite(sum[0] + sum[1] + sum[2]) {
			return sum[0], sum[1], sum[2]
		}
	}
	return s.Value(rows, width), s.Value(rows[1:], width), s.Value(rows[2:], width)
}

// inner is the fit from which a place is surely in one cell alone.
const inner = 1e-9

// findBest is [Locator.Find] for a place that is well inside no solid.
func (l *Locator) findBest(at vec, candidates []int32, leastDimension int, s *Spot) bool {
	best, bestFit := -1, math.Inf(-1)
	for _, listed := range candidates {
		cell := int(listed)
		dimension := l.mesh.Dimension(cell)
		if dimension < leastDimension || dimension == 2 && leastDimension == 2 && best >= 0 && l.liesFarther(cell, at, -bestFit) {
			continue
		}
		if fit := l.fit(cell, at, s); fit > math.Inf(-1) && (dimension > leastDimension || fit > bestFit && bestFit <= inner) && l.reaches(cell, at) {
			best, bestFit, leastDimension = cell, fit, dimension
		}
	}
	return best >= 0 && l.fit(best, at, s) > math.Inf(-1)
}

// reaches reports whether a cell's box holds a place. A candidate's may only come near it, by how the bins happen to lie.
func (l *Locator) reaches(cell int, at vec) bool {
	box, p := l.mesh.Reach(cell, l.share), xyzOf(at).array()
	return box.Holds(&p)
}

// liesFarther reports whether all of a cell's box is more than some way from a place.
func (l *Locator) liesFarther(cell int, at vec, way float64) bool {
	box := l.mesh.Reach(cell, 0)
	var square float64
	for axis, x := range at.Vec() {
		if gap := math.Abs(x-float64(box.Lo[axis]+box.Hi[axis])/2) - float64(box.Hi[axis]-box.Lo[axis])/2; gap > 0 {
			square += gap * gap
		}
	}
	return way < 0 || square > way*way
}

// Extent sets a cell's reach, and about how far it extends along each axis.
func (l *Locator) Extent(cell int, reach *[1]CellBox, size *geom.Vec) {
	l.mesh.Reaches(reach[:], cell, l.share)
	sides := between(reach[0].Lo.get(), reach[0].Hi.get())
	if kind := l.mesh.Types[cell]; kind != dataset.Hexahedron && kind != dataset.Voxel {
		sides = sides.Scale(0.5) // other cells fill little of their boxes
	}
	size[0], size[1], size[2] = sides.X, sides.Y, sides.Z
}
