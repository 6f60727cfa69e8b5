package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// leeway is how far a slice may miss a plane of the grid and still lie in it,
// in cells. Files often hold spacings rounded to single precision.
const leeway = 1e-4

type slice struct {
	Source
	palette        *palette
	origin, normal kernels.Vec
	box            kernels.Box // around all that is drawn
	// across is the axis that the plane is square to, or -1. Along that axis every
	// pixel takes the coordinate level, so rounding cannot speckle a slice between
	// two layers of cells with both.
	across int
	level  float64
}

// NewSlice returns a layer of a grid's values on a plane.
func NewSlice(s Source, origin, normal kernels.Vec, style Style) (Layer, error) {
	palette, err := s.prepare(style)
	if err != nil {
		return nil, err
	}
	if err := mesh.CheckPlane(origin, normal); err != nil {
		return nil, err
	}
	b := s.Block
	if b.Owned.Count() == 0 {
		return &geometry{}, nil
	}
	l := &slice{Source: s, palette: palette, origin: origin, normal: normal.Unit(), across: -1}
	for axis := range 3 {
		from, to := b.Owned.Min[axis], b.Owned.Max[axis]
		l.box.Min[axis] = lerp(b.Plane(axis, from), b.Plane(axis, from+1), -leeway)
		l.box.Max[axis] = lerp(b.Plane(axis, to), b.Plane(axis, to-1), -leeway)
		if normal[(axis+1)%3] == 0 && normal[(axis+2)%3] == 0 {
			l.across, l.level = axis, b.Locate(axis, origin[axis])
			if whole := math.Round(l.level); math.Abs(l.level-whole) < leeway {
				l.level = whole
			}
			l.box.Min[axis], l.box.Max[axis] = origin[axis], origin[axis]
			if _, owned := l.owns(axis, l.level); !owned {
				return &geometry{}, nil
			}
		}
	}
	l.box = l.box.Intersect(s.clip())
	return l, nil
}

// owns reports whether a coordinate, as Grid.Locate gives it, is in the owned
// cells. The last cell of the grid has its far side too.
func (l *slice) owns(axis int, coordinate float64) (cells int, owned bool) {
	cells = max(l.Block.Points[axis]-1, 1)
	cell := within(coordinate, 0, float64(cells-1))
	return cells, coordinate >= -leeway/2 && coordinate <= float64(cells)+leeway/2 &&
		cell >= l.Block.Owned.Min[axis] && cell < l.Block.Owned.Max[axis]
}

func (l *slice) Cover(view *kernels.View) kernels.Rect { return view.Cover(l.box) }

func (l *slice) draw(c canvas) {
	pixels := l.Cover(c.view).Intersect(c.tile())
	normal, clip, cells := vecOf(l.normal), l.clip(), l.Block.Cells()
	distance := vecOf(l.origin).sub(c.eye).dot(normal)
	for y := pixels.Y0; y < pixels.Y1; y++ {
		for x, i := pixels.X0, c.Rect.Offset(pixels.X0, y); x < pixels.X1; x, i = x+1, i+1 {
			origin, dir := c.ray(x, y)
			depth := (distance - origin.dot(normal)) / dir.dot(normal)
			var at place
			if !c.open(i, float32(depth)) || !l.find(&at, origin.add(dir.scale(depth)).add(c.eye).array(), &clip) {
				continue
			}
			if value := at.sample(l.colors()); !math.IsNaN(value) && l.passesAt(&at) {
				c.offer(i, float32(depth), l.palette.lit(l.palette.color(value), facing(normal, dir, c.forward)), cellID(at.cell, cells))
			}
		}
	}
}

// find sets the place of a point on the plane, and reports whether this block
// draws it.
func (l *slice) find(at *place, p kernels.Vec, clip *kernels.Box) bool {
	for axis, x := range p {
		coordinate := l.level
		if axis != l.across {
			if x < clip.Min[axis] || x > clip.Max[axis] {
				return false
			}
			coordinate = l.Block.Locate(axis, x)
		}
		cells, owned := l.owns(axis, coordinate)
		if !owned {
			return false
		}
		at.set(axis, coordinate, cells)
	}
	return true
}
