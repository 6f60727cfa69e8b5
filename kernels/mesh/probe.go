package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
)

// ValueAt returns the part's Color at the place in one cell that is nearest to a point, and how far that place is.
func (p *Part) ValueAt(cell int, at geom.Vec) (value, distance float64) {
	b, nearest := builder{Part: p}, nearestValue{to: at, distance: math.Inf(1)}
	b.load(cell)
	switch b.shape.form {
	case dots, path:
		for i, v := range b.vertices {
			if b.shape.form == dots || i == 0 {
				nearest.onSegment(v, v)
			} else {
				nearest.onSegment(b.vertices[i-1], v)
			}
		}
	case polygon, strip:
		b.sheet(nearest.onTriangle)
	case solid:
		one := geom.Extent{Max: [3]int{1, 1, 1}}
		inside := &resampler{at: [3][]float64{{at[0]}, {at[1]}, {at[2]}}, dst: []float32{float32(math.NaN())}, near: one}
		if inside.fillSolid(&b); !math.IsNaN(float64(inside.dst[0])) {
			return float64(inside.dst[0]), 0
		}
		for _, face := range b.shape.faces {
			b.shape.split(b.face(face), nearest.onTriangle)
		}
	}
	return nearest.value, nearest.distance
}

// nearestValue finds the value at the place nearest to a point, among the shapes that it is shown.
type nearestValue struct {
	to              geom.Vec
	value, distance float64
}

// offer takes the place a + u·(b − a) + v·(c − a), if it is the nearest so far.
func (n *nearestValue) offer(a, b, c vertex, u, v float64) {
	from := a.at.Vec()
	place := from.Add(b.at.Vec().Sub(from).Scale(u)).Add(c.at.Vec().Sub(from).Scale(v))
	if distance := place.Sub(n.to).Length(); distance < n.distance {
		n.distance, n.value = distance, float64(a.value)
		if b.value != a.value || c.value != a.value { // an infinite value less itself would be NaN
			n.value += u*float64(b.value-a.value) + v*float64(c.value-a.value)
		}
	}
}

func (n *nearestValue) onSegment(a, b vertex) {
	along, u := b.at.Vec().Sub(a.at.Vec()), 0.0
	if square := along.Dot(along); square > 0 {
		u = min(max(n.to.Sub(a.at.Vec()).Dot(along)/square, 0), 1)
	}
	n.offer(a, b, a, u, 0)
}

func (n *nearestValue) onTriangle(a, b, c vertex) {
	area, offset := areaVector(a.at, b.at, c.at), n.to.Sub(a.at.Vec())
	u := offset.Cross(c.at.Vec().Sub(a.at.Vec())).Dot(area) / area.Dot(area)
	v := b.at.Vec().Sub(a.at.Vec()).Cross(offset).Dot(area) / area.Dot(area)
	if u >= 0 && v >= 0 && u+v <= 1 {
		n.offer(a, b, c, u, v)
		return
	}
	n.onSegment(a, b)
	n.onSegment(b, c)
	n.onSegment(c, a)
}
