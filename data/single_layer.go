package data

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
)

// SingleLayer returns the axis along which a source is one cell thick, as codes of three dimensions hold a case of two, or -1.
// A filter's output has that of its input, unless it reaches well out of it.
func (s *Step) SingleLayer(ctx context.Context, source int) (axis int, err error) {
	h := s.Header(source)
	if h.HasGrid() {
		return h.Grid.SingleLayer(), nil
	}
	where, err := s.locateSource(ctx, source)
	if err != nil || !HasCells(h) || where.Bounds.Empty() {
		return -1, err
	}
	if h.Made != nil {
		from := s.Recipe(source).From
		input, err := s.Bounds(ctx, from)
		if err == nil {
			axis, err = s.SingleLayer(ctx, from)
		}
		if err != nil || axis < 0 || where.Bounds.Size()[axis] > input.Size()[axis]+input.Diagonal()/20 {
			return -1, err
		}
		return axis, nil
	}
	if len(h.Arrays) == 0 || slices.ContainsFunc(axisNames[:], func(name string) bool { return h.ArrayOf(name) >= 0 }) { // a mere shape is no case
		return -1, nil
	}
	var found []int
	for _, l := range layerings(where.Bounds) {
		if slices.Contains(found, l.axis) || slices.ContainsFunc(where.Sample, func(p geom.Vec) bool { return l.distance(p) > l.slack }) {
			continue
		}
		stats, err := s.Stats(ctx, source, l.expression())
		if err != nil {
			return -1, err
		} else if stats.Max <= l.slack {
			found = append(found, l.axis)
		}
	}
	if len(found) != 1 { // a row of cells has no face to be seen
		return -1, nil
	}
	return found[0], nil
}

var axisNames = [3]string{"x", "y", "z"}

// layering is two planes that all points may lie in. They are half + slope·|the coordinate along radial| to either side of middle.
type layering struct {
	axis, radial               int
	middle, half, slope, slack float64
}

// layerings lists the slabs that would fill a box, and the narrow wedges that stand for a case with an axis of symmetry.
func layerings(box geom.Box) (all []layering) {
	const steepest = 0.1
	for axis, side := range box.Size() {
		slab := layering{axis: axis, middle: box.Middle()[axis], half: side / 2, slack: side / 1000}
		if side == 0 {
			continue
		}
		all = append(all, slab)
		for _, radial := range [2]int{(axis + 1) % 3, (axis + 2) % 3} {
			if slope := slab.half / max(-box.Min[radial], box.Max[radial]); slope < steepest {
				all = append(all, layering{axis, radial, slab.middle, 0, slope, slab.slack})
			}
		}
	}
	return all
}

func (l *layering) distance(p geom.Vec) float64 {
	return math.Abs(math.Abs(p[l.axis]-l.middle) - l.half - l.slope*math.Abs(p[l.radial]))
}

// expression is distance as a field.
func (l *layering) expression() string {
	return fmt.Sprintf("abs(abs(%s - (%.17e)) - %.17e - %.17e * abs(%s))", axisNames[l.axis], l.middle, l.half, l.slope, axisNames[l.radial])
}
