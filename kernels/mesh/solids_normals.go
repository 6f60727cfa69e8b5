package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// cellNormals returns the direction in which the values on cells change in each of some.
func (b *builder) cellNormals(cells []int32) []Point {
	normals, means := make([]Point, len(cells)), b.toPoints(b.Color.Values)
	for i, cell := range cells {
		normals[i] = direction(b.slope(int(cell), means))
	}
	return normals
}

// pointNormals returns the direction in which the values on points change at each of some, from the cells around it.
func (b *builder) pointNormals(points []int32) []Point {
	sums := make([]vec, b.numberPlaces())
	b.placeMarks = slicex.Cleared(b.placeMarks, len(sums))
	for _, point := range points {
		b.placeMarks[b.places[point]] = 1
	}
	for point, place := range b.places {
		b.marks[point] = b.placeMarks[place]
	}
	for cell, kind := range b.keptTypes() {
		corners := b.corners(cell)
		if shapes[kind].form != solid || marksOf(corners, b.marks) == 0 {
			continue
		}
		slope := b.slope(cell, b.Color.Values)
		for _, point := range corners {
			// Light falls on either side. The slopes on the two sides of a thin sheet therefore add up, and do not cancel.
			sum := &sums[b.places[point]]
			*sum = sum.Add(slope.Scale(math.Copysign(1, sum.Dot(slope))))
		}
	}
	normals := make([]Point, len(points))
	for i, point := range points {
		normals[i] = direction(sums[b.places[point]])
	}
	return normals
}

// slope returns a multiple of a solid's volume times the mean gradient in it of some values on points.
func (b *builder) slope(cell int, values []float32) (sum vec) {
	points := b.corners(cell)
	s := b.polyhedron.shapeOf(&b.Mesh, b.Types[cell], points)
	base := float64(values[points[0]])
	for _, face := range s.faces {
		p, q := points[s.corner(face[0])], points[s.corner(face[1])]
		for _, corner := range face[2:] {
			r := points[s.corner(corner)]
			rise := float64(values[p]) - base + (float64(values[q]) - base) + (float64(values[r]) - base)
			sum, q = sum.Add(areaOf(b.point(p), b.point(q), b.point(r)).Scale(rise)), r
		}
	}
	if !finite(sum.Dot(sum)) {
		return vec{}
	}
	return sum
}

// direction returns a vector scaled to the length 1, or 0 if it has no length.
func direction(v vec) Point {
	if unit := v.Unit(); finite(unit.Dot(unit)) {
		return xyzOf(unit).array()
	}
	return Point{}
}
