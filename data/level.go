package data

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Level is a surface through a mesh: its outer one, or where a field on its points has a value, or else a plane.
// A filter that needs only the cells which it crosses can have a far smaller mesh dealt out.
type Level struct {
	Outer          bool
	Field          dataset.Field
	Value          float64
	Origin, Normal geom.Vec // counted from the step's centre
}

func (l *Level) equal(other Level) bool {
	return l.Outer == other.Outer && sameField(l.Field, other.Field) && l.Value == other.Value && l.Origin == other.Origin && l.Normal == other.Normal
}

// mostLevels is as many as have two bits each in a byte.
const mostLevels = 4

// sides has, for each level, a bit if a point may be on it or below it, and the next bit if it may be on it or above it.
type sides uint8

const bothSides sides = 3

// crossed reports whether some points between them have both bits of any level.
func (s sides) crossed() bool { return s&(s>>1)&0x55 != 0 }

// sidesOf returns the sides of some points. values has the points' values of each of some fields.
func sidesOf(levels []Level, points []mesh.Point, fields []dataset.Field, values [][]float32) []sides {
	all := make([]sides, len(points))
	for n, l := range levels {
		if l.Outer {
			continue
		}
		below, above := sides(1)<<(2*n), sides(2)<<(2*n)
		mark := func(i int, height, doubt float64) {
			var s sides
			if height <= doubt {
				s = below
			}
			if height >= -doubt {
				s |= above
			}
			all[i] |= s
		}
		if l.Field.Name != "" {
			value := float64(float32(l.Value))
			for i, v := range values[indexOfField(fields, l.Field)] {
				mark(i, float64(v)-value, 0)
			}
			continue
		}
		// The kernels round the plane as the points were rounded.
		normal := l.Normal.Unit()
		lo, hi := boundsOf(points)
		offset, doubt := l.Origin.Dot(normal), 1e-6*(l.Origin.Length()+math.Max(lo.Vec().Length(), hi.Vec().Length()))
		for i := range points {
			p := &points[i]
			mark(i, float64(p[0])*normal[0]+float64(p[1])*normal[1]+float64(p[2])*normal[2]-offset, doubt)
		}
	}
	return all
}

// keepCrossed drops the cells that cross no level, given the sides of the points from first on. It returns the
// indices that those which are left had.
func keepCrossed(c *dataset.Cells, of []sides, first int32) (kept []int32) {
	start, end := int64(0), int64(0)
	for cell, kind := range c.Types {
		var s sides
		corners := c.Connectivity[start:c.Offsets[cell+1]]
		for _, point := range corners {
			s |= of[point-first]
		}
		if start = c.Offsets[cell+1]; s.crossed() {
			end += int64(copy(c.Connectivity[end:], corners))
			c.Types[len(kept)], c.Offsets[len(kept)+1] = kind, end
			kept = append(kept, int32(cell))
		}
	}
	c.Types, c.Offsets, c.Connectivity = c.Types[:len(kept)], c.Offsets[:len(kept)+1], c.Connectivity[:end]
	return kept
}
