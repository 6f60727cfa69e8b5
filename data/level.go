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
type sides = uint8

// crossing tells by the union of some points' sides whether they have both bits of any level.
var crossing = mesh.NewVerdicts(func(s sides) bool { return s&(s>>1)&0x55 != 0 })

// sidesOf returns the sides of some points, and their union. values has the points' values of each of some fields.
// A point on the rim is on both sides of an outer level, and others are on neither.
func sidesOf(levels []Level, rim mesh.PlaceSet, points []mesh.Point, fields []dataset.Field, values [][]float32) (all []sides, union sides) {
	all = make([]sides, len(points))
	for n, l := range levels {
		mark := func(i int, below, above bool) {
			s := (bit(below) | bit(above)<<1) << (2 * n & 7)
			all[i] |= s
			union |= s
		}
		switch {
		case l.Outer:
			union |= rim.Mark(points, all, 3<<(2*n))
		case l.Field.Name != "":
			value := float32(l.Value)
			for i, v := range values[indexOfField(fields, l.Field)] {
				mark(i, v <= value, v >= value)
			}
		default:
			// The kernels round the plane as the points were rounded.
			normal := l.Normal.Unit()
			lo, hi := boundsOf(points)
			offset, doubt := l.Origin.Dot(normal), 1e-6*(l.Origin.Length()+math.Max(lo.Vec().Length(), hi.Vec().Length()))
			for i := range points {
				p := &points[i]
				height := float64(p[0])*normal[0] + float64(p[1])*normal[1] + float64(p[2])*normal[2] - offset
				mark(i, height <= doubt, height >= -doubt)
			}
		}
	}
	return all, union
}

// bit turns a test into 1 or 0 without a branch.
func bit(test bool) sides {
	if test {
		return 1
	}
	return 0
}
