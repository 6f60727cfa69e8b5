package geom

import (
	"math"
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Grid is the geometry of a whole uniform or rectilinear grid.
//
// An axis with a single point is flat. It counts as one cell, Spacing thick
// and centred on that point, along which values are constant.
type Grid struct {
	Dims     [3]int // points along each axis, whether or not values sit on them
	CellData bool   // one value a cell, constant in it; otherwise one a point, trilinear
	Origin   Vec    // the first point
	Spacing  Vec    // above 0: flip an axis that runs backwards
	// Coordinates, for each axis where it is not empty, holds the increasing
	// coordinates of the points, in place of Origin and Spacing.
	Coordinates [3][]float64
}

// Check reports what is wrong with the grid, if anything.
func (g *Grid) Check() error {
	for axis, points := range g.Dims {
		name, coords := "xyz"[axis], g.Coordinates[axis]
		if points < 1 || (len(coords) != 0 && len(coords) != points) {
			return fault.Inputf("the grid has %d points and %d coordinates along %c", points, len(coords), name)
		}
		for i := range g.Cells()[axis] {
			if from, to := g.Plane(axis, i), g.Plane(axis, i+1); !(to > from) || math.IsInf(to-from, 0) {
				return fault.Inputf("the grid's cell %d along %c runs from %v to %v; coordinates must be finite and increase", i, name, from, to)
			}
		}
	}
	return nil
}

// Cells returns the number of cells along each axis.
func (g *Grid) Cells() [3]int {
	return [3]int{max(g.Dims[0]-1, 1), max(g.Dims[1]-1, 1), max(g.Dims[2]-1, 1)}
}

// Samples returns the number of values along each axis.
func (g *Grid) Samples() [3]int {
	if g.CellData {
		return g.Cells()
	}
	return g.Dims
}

// Uniform reports whether Origin and Spacing place the points along an axis.
func (g *Grid) Uniform(axis int) bool { return len(g.Coordinates[axis]) < 2 }

// Plane returns the world coordinate where cell i begins and cell i-1 ends.
func (g *Grid) Plane(axis, i int) float64 {
	if !g.Uniform(axis) {
		return g.Coordinates[axis][i]
	}
	origin, index := g.Origin[axis], float64(i)
	if len(g.Coordinates[axis]) == 1 {
		origin = g.Coordinates[axis][0]
	}
	if g.Dims[axis] == 1 {
		index -= 0.5
	}
	return origin + float64(index*g.Spacing[axis])
}

// Locate is the inverse of Plane: the whole part of the result is the cell
// that holds world coordinate x, and the rest is how far into it x lies.
// Outside the grid, the end cells continue.
func (g *Grid) Locate(axis int, x float64) float64 {
	if g.Uniform(axis) {
		return (x - g.Plane(axis, 0)) / g.Spacing[axis]
	}
	coords := g.Coordinates[axis]
	cell := sort.SearchFloat64s(coords[1:len(coords)-1], math.Nextafter(x, math.Inf(1)))
	return float64(cell) + (x-coords[cell])/(coords[cell+1]-coords[cell])
}

// Box returns the space that some cells fill.
func (g *Grid) Box(cells Extent) Box {
	var b Box
	for axis := range 3 {
		b.Min[axis], b.Max[axis] = g.Plane(axis, cells.Min[axis]), g.Plane(axis, cells.Max[axis])
	}
	return b
}

// Bounds returns the space that the whole grid fills.
func (g *Grid) Bounds() Box { return g.Box(Extent{Max: g.Cells()}) }

// Stored returns the samples that a block must hold to own some cells: their
// own, and enough ghosts for gradients that agree across blocks.
func (g *Grid) Stored(owned Extent) Extent {
	if owned.Count() == 0 {
		return Extent{}
	}
	below := 1
	if g.CellData {
		below = 2 // so that values averaged to the points have gradients too
	}
	var stored Extent
	for axis, samples := range g.Samples() {
		stored.Min[axis] = max(owned.Min[axis]-below, 0)
		stored.Max[axis] = min(owned.Max[axis]+2, samples)
	}
	return stored
}

// From returns a copy of the grid, which shares no memory with it, as measured from another origin.
func (g *Grid) From(origin Vec) Grid {
	moved := *g
	moved.Origin = g.Origin.Sub(origin)
	for axis := range moved.Coordinates {
		moved.Coordinates[axis] = slices.Clone(g.Coordinates[axis])
		for i := range moved.Coordinates[axis] {
			moved.Coordinates[axis][i] -= origin[axis]
		}
	}
	return moved
}

// CellAt returns the cell that holds a point, or else the nearest.
func (g *Grid) CellAt(p Vec) (cell [3]int) {
	for axis, cells := range g.Cells() {
		cell[axis] = int(min(max(g.Locate(axis, p[axis]), 0), float64(cells-1)))
	}
	return cell
}

// CellID numbers a cell, x fastest. It wraps at 2³², which still tells a cell from those around it.
func (g *Grid) CellID(cell [3]int) uint32 { return uint32(Extent{Max: g.Cells()}.Index(cell)) }

// CellNear returns the cell with an id, if it holds a point or is next to the one that does.
func (g *Grid) CellNear(p Vec, id uint32) (cell [3]int, found bool) {
	middle := g.CellAt(p)
	for cell := range (Extent{middle, middle}).Grow(1, 2).Intersect(Extent{Max: g.Cells()}).All() {
		if g.CellID(cell) == id {
			return cell, g.Bounds().Grow(g.Box(Extent{cell, cell}.Grow(0, 1)).Size()).Touches(Box{p, p})
		}
	}
	return cell, false
}
