package surface

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Images is the periodic images of a cell: so many along each of its edges, the cell itself first. Its zero value is
// just the cell.
type Images struct {
	Counts [3]int
	Edges  [3]geom.Vec
}

// Around returns a box that holds all the images of a box.
func (m *Images) Around(box geom.Box) geom.Box {
	for axis, count := range m.Counts {
		if count > 1 && !box.Empty() {
			box = box.Union(box.From(m.Edges[axis].Scale(float64(1 - count))))
		}
	}
	return box
}

// shifts yields the way to each image, the nearer ones first for an eye that looks along a direction.
func (m *Images) shifts(forward geom.Vec) func(yield func(geom.Vec) bool) {
	return func(yield func(geom.Vec) bool) {
		for image := range (geom.Extent{Max: m.Counts}).All() {
			var shift geom.Vec
			for axis, n := range image {
				if m.Edges[axis].Dot(forward) < 0 {
					n = m.Counts[axis] - 1 - n
				}
				shift = shift.Add(m.Edges[axis].Scale(float64(n)))
			}
			if !yield(shift) {
				return
			}
		}
	}
}

// repeated draws its layer once for each image, with the eye moved the other way. The images take no memory.
type repeated struct {
	Layer
	images Images
}

// Repeat returns a layer of spheres or tubes in all the images.
func (m *Images) Repeat(layer Layer, err error) (Layer, error) {
	if err != nil || m.Counts[0]*m.Counts[1]*m.Counts[2] <= 1 {
		return layer, err
	}
	return &repeated{layer, *m}, nil
}

func (l *repeated) Cover(view *kernels.View) (r kernels.Rect) {
	moved := *view
	for shift := range l.images.shifts(view.Forward) {
		moved.Eye = view.Eye.Sub(shift)
		r = r.Union(l.Layer.Cover(&moved))
	}
	return r
}

func (l *repeated) draw(c canvas) {
	moveTo := func(eye vec) {
		if c.eye = eye; c.batch != nil {
			c.batch.canvas.eye = eye
		}
	}
	eye := c.eye
	for shift := range l.images.shifts(c.view.Forward) {
		moveTo(eye.Sub(vecOf(shift)))
		l.Layer.draw(c)
	}
	moveTo(eye)
}
