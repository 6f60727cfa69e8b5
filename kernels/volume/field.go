package volume

import (
	"context"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Axis is one direction of a field's own space, in which the grid runs from 0
// to its number of cells. On a uniform axis, cell i begins at i. Positions are
// counted in the whole grid, so every block computes the same ones.
type Axis struct {
	Enter, Leave float32 // the part of the grid that is inside the clip box
	// OwnFrom and OwnTo bound this block's share. They are infinite where no
	// other block lies beyond, since a ray's first and last samples may fall
	// up to half a step outside.
	OwnFrom, OwnTo float32
	// Min and Max clamp a sample's position. They reach into the ghosts, since
	// rounding may put an owned sample just outside the owned cells.
	Min, Max         float32
	CellMin, CellMax int32   // the first and last cell that is stored
	Stride           int     // between neighbours in Values
	Aspect           float32 // turns a slope into world space, up to a factor common to all axes
	Heading          float32 // turns a ray's step into a component of its unit direction
	Ruler            Ruler   // the cells' planes; empty on a uniform axis
	// Gain is, for each cell, the inverse of the distance over which its slope
	// is taken. It is empty for point data on a uniform axis, where that is 1.
	Gain []float32

	origin, unit float64 // world = origin + unit·position
}

// Field is a layer ready for marching, as flat arrays and plain numbers.
type Field struct {
	Values    kernels.Samples
	Hidden    []uint8 // as in kernels.Block
	Origin    int     // where sample (0, 0, 0) of the whole grid would be in Values
	Axes      [3]Axis
	CellData  bool
	Shade     bool
	Huge      bool // some values must be bounded before they are interpolated
	Table     Table
	Occupancy Occupancy

	decoder kernels.Decoder // of Values
	fetch   func() error    // brings those to the host
	vector  vectorField
	box     geom.Box // in world space; rays that miss it take no sample that shows
}

// domain returns the part of the whole grid that a layer draws.
func (l *Layer) domain() geom.Box {
	if l.Clip == nil {
		return l.Block.Bounds()
	}
	return l.Block.Bounds().Intersect(*l.Clip)
}

// newField prepares a layer, or returns nil if its block has nothing to show.
func (m *Marcher) newField(ctx context.Context, layer *Layer, table func() Table, threads int) (*Field, error) {
	b, domain, step := layer.Block, layer.domain(), m.step
	if domain.Empty() || b.Owned.Count() == 0 {
		return nil, nil
	}
	f := &Field{Values: b.Values, Hidden: b.Hidden, CellData: b.CellData, Shade: layer.Shade, decoder: b.Values.Decoder(), fetch: b.Fetch}
	for i := range f.Axes {
		a := &f.Axes[i]
		a.measure(b, i)
		a.Enter, a.Leave = a.span(b, i, domain)
		if a.Enter >= a.Leave || !a.bound(b, i, m.bounds) {
			return nil, nil
		}
		f.Origin -= b.Stored.Min[i] * a.Stride
	}
	finest := min(f.Axes[0].unit, f.Axes[1].unit, f.Axes[2].unit)
	for i := range f.Axes {
		a := &f.Axes[i]
		a.Aspect, a.Heading = float32(finest/a.unit), float32(a.unit/step)
	}
	f.Table = table()
	found, err := f.Occupancy.build(ctx, b, f.Table.visible(), threads)
	if err != nil || found.cells.Count() == 0 {
		return nil, err
	}
	f.Huge, f.box = found.huge, b.Box(found.cells)
	for i, a := range f.Axes {
		margin := step/2 + float64(a.slop())*a.unit
		f.box.Min[i], f.box.Max[i] = f.box.Min[i]-margin, f.box.Max[i]+margin
	}
	if f.box, f.vector = f.box.Intersect(domain), newVectorField(f); f.box.Empty() {
		return nil, nil
	}
	return f, nil
}

// measure sets what follows from the grid's spacing.
func (a *Axis) measure(b *kernels.Block, axis int) {
	cells := b.Cells()[axis]
	a.Stride, a.origin, a.unit = b.Strides()[axis], b.Plane(axis, 0), b.Spacing[axis]
	if !b.Uniform(axis) {
		a.unit = (b.Plane(axis, cells) - a.origin) / float64(cells)
		planes := make([]float32, cells+1)
		for i := range planes {
			planes[i] = float32(a.position(b.Plane(axis, i)))
		}
		a.Ruler = newRuler(planes, false)
	} else if !b.CellData {
		return
	}
	centre := func(cell int) float64 { return (float64(a.plane(cell)) + float64(a.plane(cell+1))) / 2 }
	a.Gain = make([]float32, cells)
	for i := range a.Gain {
		distance := float64(a.plane(i+1)) - float64(a.plane(i))
		if b.CellData && cells > 1 {
			distance = centre(min(i+1, cells-1)) - centre(max(i-1, 0))
		}
		a.Gain[i] = finite(1 / distance)
	}
}

// span returns the positions between which the grid is inside a box.
func (a *Axis) span(b *kernels.Block, axis int, box geom.Box) (from, to float32) {
	from, to = max(float32(a.position(box.Min[axis])), 0), a.plane(b.Cells()[axis])
	if box.Max[axis] < b.Bounds().Max[axis] {
		to = min(float32(a.position(box.Max[axis])), to)
	}
	return from, to
}

// bound keeps samples within a box, and reports whether the block owns any of
// it along the axis. All layers use the same box, so that one block takes a
// step for them all.
func (a *Axis) bound(b *kernels.Block, axis int, box geom.Box) bool {
	from, to := a.span(b, axis, box)
	a.OwnFrom, a.OwnTo = a.plane(b.Owned.Min[axis]), a.plane(b.Owned.Max[axis])
	if max(from, a.OwnFrom) >= min(to, a.OwnTo) {
		return false
	}
	if a.OwnFrom <= from {
		a.OwnFrom = -infinity
	}
	if a.OwnTo >= to {
		a.OwnTo = infinity
	}
	first, last := b.Stored.Min[axis], b.Stored.Max[axis]-1
	if !b.CellData {
		last = max(last-1, 0)
	}
	a.CellMin, a.CellMax = int32(first), int32(last)
	a.Min, a.Max = max(from, a.plane(first)), below(min(to, a.plane(last+1)))
	return true
}

// position turns a world coordinate into the field's space.
func (a *Axis) position(world float64) float64 { return (world - a.origin) / a.unit }

// plane returns where a cell begins.
func (a *Axis) plane(cell int) float32 {
	if a.Ruler.Knots == nil {
		return float32(cell)
	}
	return a.Ruler.Knots[cell]
}

// cell returns the cell that holds a position between Min and Max.
func (a *Axis) cell(x float32) int32 {
	if a.Ruler.Knots == nil {
		return int32(x)
	}
	return a.Ruler.find(x)
}

// slop bounds the rounding error of a position.
func (a *Axis) slop() float32 { return 1.0/128 + a.Max*0x1p-20 }
