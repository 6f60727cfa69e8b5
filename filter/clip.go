package filter

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// The clips. Each cuts the cells that it passes through, and solids stay solids. With Invert, each gives the rest instead.
const (
	// Clip gives what lies in Box.
	Clip Kind = "clip"
	// ClipPlane gives what lies on the side of Origin that Normal points to.
	ClipPlane Kind = "clip by plane"
	// ClipSphere gives what lies within Radius of Origin.
	ClipSphere Kind = "clip by sphere"
	// ClipField gives the places where Field is at least Value. Values on cells are first averaged to the points.
	ClipField Kind = "clip by field"
)

// sides says whether some cells lie wholly in a clip's shape, or wholly out of it.
type sides func(f *Filter, bounds geom.Box, values kernels.Range) (in, out bool)

// clipBy completes the definition of a clip, given an expression that is true in its shape.
func clipBy(d definition, where sides, inside func(f *Filter, field string) string) definition {
	lies := func(f *Filter, bounds geom.Box, values kernels.Range, kept bool) bool {
		// The kernels round the shape as the points were.
		slack := 1e-6 * (bounds.Diagonal() + bounds.Middle().Length() + f.Origin.Length())
		in, out := where(f, bounds.Grow(geom.Vec{slack, slack, slack}), values)
		return in && kept != f.Invert || out && kept == f.Invert
	}
	d.takesParticles = true
	d.misses = func(f *Filter, bounds geom.Box, values kernels.Range) bool { return lies(f, bounds, values, false) }
	d.keeps = func(f *Filter, bounds geom.Box, values kernels.Range) bool { return lies(f, bounds, values, true) }
	d.condition = func(f *Filter, field string) string {
		if f.Invert {
			return "!(" + inside(f, field) + ")"
		}
		return inside(f, field)
	}
	return d
}

// cutAt keeps the part of some cells where a level, which each point has, is at least 0.
func (f *Filter) cutAt(cells *data.Cells, level func(point int, at geom.Vec) float64) (mesh.Output, error) {
	levels := make([]float64, len(cells.Points)/3)
	for i := range levels {
		if levels[i] = level(i, mesh.Point(cells.Points[3*i:]).Vec()); f.Invert {
			levels[i] = -levels[i]
		}
	}
	return cells.Data().Above(levels)
}

var clip = clipBy(definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) {
		if f.Invert {
			return cells.Data().Beyond(f.Box)
		}
		return cells.Data().Within(f.Box)
	},
	check: checkBox,
}, func(f *Filter, bounds geom.Box, _ kernels.Range) (in, out bool) {
	return f.Box.Intersect(bounds) == bounds, !f.Box.Touches(bounds)
}, func(f *Filter, _ string) string {
	var tests []string
	for axis, name := range coordinates {
		tests = append(tests, fmt.Sprintf("%s >= %s && %[1]s <= %[3]s", name, literal(f.Box.Min[axis]), literal(f.Box.Max[axis])))
	}
	return strings.Join(tests, " && ")
})

func checkBox(f *Filter) error {
	if f.Box.Empty() {
		return fault.Inputf("the box from %v to %v holds nothing; give its least corner first", f.Box.Min, f.Box.Max)
	}
	return nil
}

var clipPlane = clipBy(definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) {
		// Rounded as the points are, a plane typed as 0.1 holds the points saved as 0.1.
		origin, normal := mesh.Point{float32(f.Origin[0]), float32(f.Origin[1]), float32(f.Origin[2])}.Vec(), f.Normal.Unit()
		return f.cutAt(cells, func(_ int, at geom.Vec) float64 { return at.Sub(origin).Dot(normal) })
	},
	check: func(f *Filter) error { return mesh.CheckPlane(f.Origin, f.Normal) },
	rings: func(dataset.Association) int { return 1 },
	shapes: func(ctx context.Context, f *Filter, _ *data.Cells, part mesh.Part) (mesh.Geometry, error) {
		return mesh.Halved(ctx, part, f.Origin, f.Normal)
	},
}, func(f *Filter, bounds geom.Box, _ kernels.Range) (in, out bool) {
	height, reach := f.heightOf(bounds)
	return height > reach, height < -reach
}, func(f *Filter, _ string) string {
	return f.sumOverAxes(func(axis int, offset string) string { return offset + " * " + literal(f.Normal[axis]) }) + " >= 0"
})

// heightOf returns how far a box's middle lies above the filter's plane, and how much higher its corners reach.
func (f *Filter) heightOf(bounds geom.Box) (height, reach float64) {
	normal := f.Normal.Unit()
	for axis, side := range bounds.Size() {
		reach += math.Abs(normal[axis]) * side / 2
	}
	return bounds.Middle().Sub(f.Origin).Dot(normal), reach
}

// sumOverAxes returns the sum of an expression of the distance from Origin along each axis.
func (f *Filter) sumOverAxes(term func(axis int, offset string) string) string {
	var terms []string
	for axis, name := range coordinates {
		terms = append(terms, term(axis, fmt.Sprintf("(%s - %s)", name, literal(f.Origin[axis]))))
	}
	return strings.Join(terms, " + ")
}

var clipSphere = clipBy(definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) {
		return f.cutAt(cells, func(_ int, at geom.Vec) float64 { return f.Radius - at.Sub(f.Origin).Length() })
	},
	check: func(f *Filter) error {
		if size := f.Radius + f.Origin.Length(); !(f.Radius > 0) || math.IsNaN(size) || math.IsInf(size, 0) {
			return fault.Inputf("the sphere has the origin %v and the radius %v; both must be finite, and the radius above 0", f.Origin, f.Radius)
		}
		return nil
	},
}, func(f *Filter, bounds geom.Box, _ kernels.Range) (in, out bool) {
	var nearest, farthest geom.Vec
	for axis, at := range f.Origin {
		nearest[axis], farthest[axis] = max(bounds.Min[axis]-at, at-bounds.Max[axis], 0), max(at-bounds.Min[axis], bounds.Max[axis]-at)
	}
	return farthest.Length() < f.Radius, nearest.Length() > f.Radius
}, func(f *Filter, _ string) string {
	return f.sumOverAxes(func(_ int, offset string) string { return offset + "^2" }) + " <= " + literal(f.Radius*f.Radius)
})

var clipField = clipBy(definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) {
		values, level := cells.Data().OnPoints(cells.Field(f.Field)).Values, float64(float32(f.Value))
		return f.cutAt(cells, func(point int, _ geom.Vec) float64 { return float64(values[point]) - level })
	},
	check:    checkValues,
	values:   spanOfValues,
	averages: true,
	ghosts:   ringToAverage,
}, func(f *Filter, _ geom.Box, values kernels.Range) (in, out bool) {
	return values.Min > float32(f.Value), values.Max < float32(f.Value)
}, func(f *Filter, field string) string { return field + " >= " + literal(f.Value) })
