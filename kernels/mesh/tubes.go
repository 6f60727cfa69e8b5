package mesh

import (
	"context"
	"math"
)

// Tube is all that lies within Radius of a segment, so its ends are round, and tubes join without a gap.
type Tube struct {
	Segment
	Radius float32
}

// Tubing says how lines become tubes.
type Tubing struct {
	// RadiusOf gives the radius for a value of By, or for 0 if that has no values. A tube takes the mean of its ends'.
	By       Field
	RadiusOf func(value float32) float32
	// Whole leaves out a tube that the clip box would cut, as suits a bond whose atom is left out.
	Whole bool
}

// Tubes returns a tube round each segment of the part's lines. Other cells give nothing.
func Tubes(ctx context.Context, p Part, how Tubing) ([]Tube, error) {
	if err := p.check(how.By); err != nil || len(p.Types) == 0 {
		return nil, err
	}
	b := newBuilder(&p)
	defer b.release()
	only := how.RadiusOf(0)
	var segments int
	for cell, kind := range b.keptTypes() {
		segments += max(len(p.Corners(cell))-1, 0) * bit(shapes[kind].form == path)
	}
	tubes := make([]Tube, 0, segments)
	for cell, kind := range b.keptTypes() {
		if shapes[kind].form != path || !p.owns(cell) {
			continue
		}
		points, id := p.Corners(cell), p.id(cell)
		for i := 1; i < len(points); i++ {
			from, to := points[i-1], points[i]
			tubes = tubes[:len(tubes)+1]
			t := &tubes[len(tubes)-1]
			t.At[0].set(p.point(from))
			t.At[1].set(p.point(to))
			t.Value[0], t.Value[1], t.ID, t.Radius = p.Color.at(cell, from), p.Color.at(cell, to), id, only
			if how.By.Values != nil {
				t.Radius = how.RadiusOf(how.By.at(cell, from))/2 + how.RadiusOf(how.By.at(cell, to))/2
			}
			if !(t.Radius > 0 && t.Radius < math.MaxFloat32/4) || p.Clip != nil && !p.clipTube(t, how.Whole) {
				tubes = tubes[:len(tubes)-1]
			}
		}
	}
	return tubes, ctx.Err()
}

// clipTube shortens a tube to the clip box, and reports whether it is kept.
func (p *Part) clipTube(t *Tube, whole bool) bool {
	cut, inside := t.clip(*p.Clip)
	inside = inside && (!whole || cut == t.Segment)
	t.Segment = cut
	return inside
}

// at returns the value at a point of a cell, or 0 if the field has none.
func (f *Field) at(cell int, point int32) float32 {
	switch {
	case f.Values == nil:
		return 0
	case f.OnCells:
		return f.Values[cell]
	}
	return f.Values[point]
}
