package dataset

import (
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Grid is the geometry of a volume.
type Grid struct {
	// Dims counts points, also where the data is on cells.
	Dims [3]int
	// Origin is the position of the first point.
	Origin [3]float64
	// Spacing is positive. On a rectilinear grid it is the mean distance between points.
	Spacing [3]float64
	// Coordinates holds a rectilinear grid's positions along each axis, rising. It is nil on a uniform grid.
	Coordinates [3][]float64
}

// Rectilinear reports whether the grid lists its coordinates.
func (g Grid) Rectilinear() bool { return g.Coordinates[0] != nil }

// Samples returns the whole box of an array of that association.
func (g Grid) Samples(on Association) Box { return on.Samples(Box{Max: g.Dims}) }

// Position returns the coordinate of point i along an axis.
func (g Grid) Position(axis, i int) float64 {
	if g.Rectilinear() {
		return g.Coordinates[axis][i]
	}
	return g.Origin[axis] + float64(i)*g.Spacing[axis]
}

// Bounds returns the positions of the first and last points.
func (g Grid) Bounds() (lo, hi [3]float64) {
	for a := range 3 {
		lo[a], hi[a] = g.Position(a, 0), g.Position(a, g.Dims[a]-1)
	}
	return lo, hi
}

// CheckDims refuses a grid size that is empty or past the limits.
func CheckDims(dims [3]int) error {
	total := 1.0
	for _, n := range dims {
		if n < 1 {
			return fault.Inputf("the size %d x %d x %d is empty", dims[0], dims[1], dims[2])
		}
		total *= float64(n)
	}
	if total > MaxSamples || max(dims[0], dims[1], dims[2]) > MaxPiece {
		return fault.Inputf("the size %d x %d x %d passes the limit of 2^44 points, or 2^31 along an axis", dims[0], dims[1], dims[2])
	}
	return nil
}

func finite(v float64) bool { return v-v == 0 }

// SingleLayer returns the only axis along which the grid has just one cell between two points, or -1.
func (g *Grid) SingleLayer() int {
	axis := slices.Index(g.Dims[:], 2)
	if axis < 0 || g.Dims[(axis+1)%3] <= 2 || g.Dims[(axis+2)%3] <= 2 {
		return -1
	}
	return axis
}
