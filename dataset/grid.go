package dataset

import (
	"math"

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
func (g Grid) Samples(on Association) Box { return Box{Max: g.Dims}.Samples(on) }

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

// Axis says which world axis one of a file's axes runs along, and whether against it.
type Axis struct {
	World    int
	Reversed bool
}

// axes returns Axes, with nil spelt out.
func (h *Header) axes() [3]Axis {
	if h.Axes == nil {
		return [3]Axis{{World: 0}, {World: 1}, {World: 2}}
	}
	return [3]Axis(h.Axes)
}

// Identity is the directions of a file whose axes are x, y and z.
var Identity = [3][3]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

// Orient takes a Grid given along the file's own axes, whose spacings may be negative and whose
// coordinates may fall, with a direction for each axis. It checks the grid, rewrites it along the world's
// axes and sets Axes. Every reader of volumes ends with it.
func (h *Header) Orient(directions [3][3]float64) error {
	stored := h.Grid
	if err := CheckDims(stored.Dims); err != nil {
		return err
	}
	var axes [3]Axis
	var taken [3]bool
	for a, direction := range directions {
		world, length, ok := alignment(direction)
		if !ok || taken[world] {
			return fault.Inputf("the direction matrix %v does not lie along x, y and z; oblique grids are not supported, so resample the volume or save it with an identity matrix", directions)
		}
		taken[world] = true
		reversed, err := h.Grid.setAxis(world, stored, a, length)
		if err != nil {
			return err
		}
		axes[a] = Axis{world, reversed}
	}
	if h.Axes = nil; axes != h.axes() {
		h.Axes = axes[:]
	}
	return nil
}

// alignment finds the world axis that v lies along, allowing for the rounding of a rotation matrix.
func alignment(v [3]float64) (axis int, length float64, ok bool) {
	for a := range v {
		if math.Abs(v[a]) > math.Abs(v[axis]) {
			axis = a
		}
	}
	off := math.Abs(v[(axis+1)%3]) + math.Abs(v[(axis+2)%3])
	return axis, v[axis], off < 1e-6*math.Abs(v[axis])
}

// setAxis fills in a world axis from axis a of the stored grid.
func (g *Grid) setAxis(world int, stored Grid, a int, length float64) (reversed bool, err error) {
	n := stored.Dims[a]
	origin, spacing := stored.Origin[world], stored.Spacing[a]*length
	if stored.Rectilinear() {
		c := stored.Coordinates[a]
		origin, spacing = c[0], (c[n-1]-c[0])/float64(max(n-1, 1))
		if g.Coordinates[world], err = rising(c, a); err != nil {
			return false, err
		}
	}
	if n == 1 && spacing == 0 {
		spacing = 1
	}
	last := origin + float64(n-1)*spacing
	if spacing == 0 || !finite(last) {
		return false, fault.Inputf("the %c axis has origin %g and spacing %g; both must be finite, and the spacing not 0", "xyz"[a], origin, spacing)
	}
	g.Dims[world], g.Origin[world], g.Spacing[world] = n, min(origin, last), math.Abs(spacing)
	return spacing < 0, nil
}

func rising(c []float64, axis int) ([]float64, error) {
	out := make([]float64, len(c))
	for i := range c {
		out[i] = c[i]
		if c[0] > c[len(c)-1] {
			out[i] = c[len(c)-1-i]
		}
		if !finite(out[i]) || i > 0 && out[i] <= out[i-1] {
			return nil, fault.Inputf("the %c coordinates must rise or fall throughout, but do not at %g", "xyz"[axis], out[i])
		}
	}
	return out, nil
}

func finite(v float64) bool { return v-v == 0 }
