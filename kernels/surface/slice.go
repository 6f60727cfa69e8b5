package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// leeway is how far a slice may miss a plane of the grid and still lie in it,
// in cells. Files often hold spacings rounded to single precision.
const leeway = 1e-4

type slice struct {
	Source
	palette        *palette
	origin, normal geom.Vec
	box            geom.Box // around all that is drawn
	axes           [3]sliceAxis
	firstID        uint32
}

// sliceAxis says which part of the plane a block draws, along one axis.
type sliceAxis struct {
	from, to         float64 // the owned range of Grid.Locate, without to itself
	clipFrom, clipTo float64
	// square is whether the plane is square to the axis. Every pixel then takes
	// the coordinate level, so that rounding cannot speckle a slice between two
	// layers of cells with both.
	square bool
	level  float64
}

// NewSlice returns a layer of a grid's values on a plane.
func NewSlice(s Source, origin, normal geom.Vec, style Style) (Layer, error) {
	palette, err := s.prepare(style)
	if err != nil {
		return nil, err
	}
	return newSlice(s, origin, normal, palette)
}

func newSlice(s Source, origin, normal geom.Vec, palette *palette) (Layer, error) {
	if err := mesh.CheckPlane(origin, normal); err != nil {
		return nil, err
	}
	b := s.Block
	if b.Owned.Count() == 0 {
		return &geometry{}, nil
	}
	l, clip := &slice{Source: s, palette: palette, origin: origin, normal: normal.Unit()}, s.clip()
	for axis := range 3 {
		a := &l.axes[axis]
		*a = newSliceAxis(b, axis, origin, normal)
		a.clipFrom, a.clipTo = clip.Min[axis], clip.Max[axis]
		from, to := b.Owned.Min[axis], b.Owned.Max[axis]
		l.box.Min[axis] = lerp(b.Plane(axis, from), b.Plane(axis, from+1), -2*leeway)
		l.box.Max[axis] = lerp(b.Plane(axis, to), b.Plane(axis, to-1), -2*leeway)
		if a.square {
			if a.level < a.from || a.level >= a.to {
				return &geometry{}, nil
			}
			l.box.Min[axis], l.box.Max[axis] = origin[axis], origin[axis]
		}
	}
	l.box = l.box.Intersect(clip)
	return l, nil
}

func newSliceAxis(b *kernels.Block, axis int, origin, normal geom.Vec) sliceAxis {
	a := sliceAxis{from: float64(b.Owned.Min[axis]), to: float64(b.Owned.Max[axis])}
	if b.Owned.Min[axis] == 0 {
		a.from -= leeway
	}
	if b.Owned.Max[axis] == b.Cells()[axis] {
		a.to += leeway
	}
	a.square, a.level = normal[(axis+1)%3] == 0 && normal[(axis+2)%3] == 0, b.Locate(axis, origin[axis])
	if whole := math.Round(a.level); math.Abs(a.level-whole) < leeway {
		a.level = whole
	}
	return a
}

func (l *slice) Cover(view *kernels.View) kernels.Rect { return view.Cover(l.box) }

func (l *slice) Bytes() int64 { return 0 }

func (l *slice) draw(c canvas) { l.drawPixels(&c, l.Cover(c.view).Intersect(c.tile())) }

func (l *slice) drawPixels(c *canvas, pixels kernels.Rect) {
	normal, cells := vecOf(l.normal), l.Block.Cells()
	distance := vecOf(l.origin).Sub(c.eye).Dot(normal)
	if b := c.batch; b != nil {
		b.plane = plane{normal, distance, l.axes}
		b.list(0, pixels, 0)
		b.drain(b.stages.expand, func() { l.drawBatch(b) })
		return
	}
	for y := pixels.Y0; y < pixels.Y1; y++ {
		for x, i := pixels.X0, c.Rect.Offset(pixels.X0, y); x < pixels.X1; x, i = x+1, i+1 {
			origin, dir := c.ray(x, y)
			depth := (distance - origin.Dot(normal)) / dir.Dot(normal)
			if !c.open(i, float32(depth)) {
				continue
			}
			at, owned := l.find(origin.Add(dir.Scale(depth)).Add(c.eye))
			if owned && len(l.Block.Hidden) > 0 {
				at, owned = at.unhidden(l.Block)
			}
			if !owned {
				continue
			}
			if value := at.sample(l.colors()); !math.IsNaN(value) && l.passesAt(at) {
				c.offer(i, float32(depth), l.palette.lit(l.palette.color(value), facing(normal, dir, c.light)), l.firstID+at.cell.id(&cells))
			}
		}
	}
}

// plane is the slice that a batch is drawing.
type plane struct {
	normal   vec
	distance float64 // from the eye, along the normal
	axes     [3]sliceAxis
}

func (l *slice) drawBatch(b *batch) {
	b.stages.hitPlane(b)
	b.locate(&l.Block.Grid)
	if b.stages.ownPlane(b); b.count == 0 {
		return
	}
	b.stages.placePoints(b)
	cells := l.Block.Cells()
	for i := range b.ids[:b.count] {
		if len(l.Block.Hidden) > 0 {
			at, shown := b.place(i).unhidden(l.Block)
			if b.setPlace(i, at); !shown {
				b.depths[i] = 0
			}
		}
		b.ids[i] = l.firstID + b.cell(i).id(&cells)
	}
	if l.Threshold != nil {
		b.test(l.Threshold)
	}
	b.sample(l.colors())
	b.paintValues(l.palette)
	b.offer(l.palette)
}

// find returns the place of a point on the plane, if this block draws it.
func (l *slice) find(p vec) (at place, owned bool) {
	x, ownsX := l.coordinate(0, p.X)
	y, ownsY := l.coordinate(1, p.Y)
	z, ownsZ := l.coordinate(2, p.Z)
	if !ownsX || !ownsY || !ownsZ {
		return at, false
	}
	return placeAt(&l.Block.Grid, vec{X: x, Y: y, Z: z}), true
}

func (l *slice) coordinate(axis int, x float64) (coordinate float64, owned bool) {
	a := &l.axes[axis]
	if a.square {
		return a.level, true
	}
	coordinate = l.Block.Locate(axis, x)
	return coordinate, coordinate >= a.from && coordinate < a.to && x >= a.clipFrom && x <= a.clipTo
}
