package auto

import (
	"fmt"

	"github.com/oriel-hpc/oriel/render"
)

const (
	// escapedReach is how many times larger outliers must make the bounds of particles, before the camera leaves them out.
	escapedReach = 3
	// emptyCell is how many times larger than its particles a simulation cell may be, before they would be specks in it.
	emptyCell = 25
)

// leaveOutEscaped shrinks the bounds of particles to all but their outliers, if those have gone far.
func (s *survey) leaveOutEscaped() {
	var bulk render.Box
	for axis, name := range coordinates {
		extent, measured := s.values[name].extent(false)
		if !measured || !s.isCoordinate(name) {
			return
		}
		bulk.Min[axis], bulk.Max[axis] = extent.Min, extent.Max
	}
	if diagonal := size(bulk).Length(); diagonal > 0 && size(s.bounds).Length() > escapedReach*diagonal {
		s.withEscaped, s.bounds = new(s.bounds), bulk
	}
}

// inView returns the box that the camera must show of a layer: its data, and the simulation cell.
func (d *layerDraft) inView() render.Box {
	box := d.data.bounds
	if d.Radius != "" {
		_, radius := d.radii()
		box = d.withImages(box.Grow(render.Vec3{radius, radius, radius}))
	}
	switch cell := d.data.cell; {
	case cell == nil:
	case d.data.count == 0:
		return *cell
	case d.Kind == render.Outline || size(*cell).Length() < emptyCell*size(box).Length():
		return box.Union(*cell)
	}
	return box
}

// subject returns what the camera must show.
func (c *completion) subject() (s subject) {
	var shown []layerDraft
	for i, d := range c.drafts {
		if i == 0 {
			s.box = d.inView()
		}
		s.box = s.box.Union(d.inView())
		if d.Kind.ShowsField() {
			shown = append(shown, d)
		}
	}
	if marked := c.marked(); marked != nil && marked.count > 0 {
		s.box = s.box.Union(marked.bounds)
	}
	if c.Image.Box != nil {
		s.box = *boxOf(c.Image.Box)
	}
	if len(shown) == 1 && shown[0].Kind.IsPlane() {
		s.face = shown[0].Normal
	} else if len(shown) > 0 {
		s.face = shown[0].data.face()
	}
	for _, d := range shown {
		if len(shown) > 1 && s.face != nil && (d.data.face() == nil || *d.data.face() != *s.face) {
			s.face = nil
		}
	}
	return s
}

// face returns the normal of a source that is flat, or that stands for a case in two dimensions.
func (s *survey) face() *render.Vec3 {
	if axis := flatAxis(s.bounds); axis >= 0 {
		return new(unit(axis))
	} else if axis := thinAxis(s.bounds); axis >= 0 && s.Header.IsPlanar && s.across == nil {
		return new(unit(axis))
	}
	return s.across
}

// frame completes the camera. It returns a note on each source that has particles out of view.
func (c *completion) frame(subject subject, poses []Pose) (notes []string) {
	chosen := c.Camera.Eye == nil && c.Image.Box == nil
	for i, s := range c.surveys {
		if !chosen || s.withEscaped == nil || subject.box.Union(*s.withEscaped) == subject.box {
			continue
		}
		lo, hi := s.withEscaped.Min, s.withEscaped.Max
		notes = append(notes, fmt.Sprintf("the camera leaves out a few particles that lie far from the rest; image.box = [[%.6g, %.6g, %.6g], [%.6g, %.6g, %.6g]] in a job frames them all",
			lo[0], lo[1], lo[2], hi[0], hi[1], hi[2]))
		if i == 0 && s.cell == nil && c.Image.Axes == axesBox {
			c.Image.Box = &[2]render.Vec3{subject.box.Min, subject.box.Max}
		}
	}
	c.Camera.complete(subject, c.Image, poses)
	return notes
}

// marked returns the source that the first layer's filter is made from, if the camera is to keep the box round that in view.
func (c *completion) marked() *survey {
	if len(c.drafts) == 0 {
		return nil
	}
	s := c.drafts[0].data
	if s.Filter == nil || c.Image.Axes != axesBox || c.Image.Box != nil || c.Camera.Eye != nil {
		return nil
	}
	for s.Filter != nil {
		s = c.surveys[s.Filter.Source]
	}
	return s
}
