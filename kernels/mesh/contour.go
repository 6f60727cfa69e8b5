package mesh

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Isosurface returns where a field takes a value: triangles in solids, lines in
// sheets and dots on lines. Cell values are first averaged to the points, for
// which the mesh must hold a second ring of cells around the owned ones.
func Isosurface(ctx context.Context, p Part, field Field, value float64) (Geometry, error) {
	if err := p.check(field); err != nil || len(p.Types) == 0 || len(field.Values) == 0 {
		return Geometry{}, err
	}
	if !spans(field.Values, float32(value)) {
		return Geometry{}, ctx.Err()
	}
	b := newBuilder(&p)
	defer b.release()
	err := b.addSmooth(ctx, b.distinct(b.crossedByValue(field, float32(value))), 90, func(*chosenCell) { b.setLevels(); b.addContour() })
	return b.finish(), err
}

// crossedByValue measures the levels from a value of a field, and lists the kept cells that it crosses.
func (b *builder) crossedByValue(field Field, level float32) []int32 {
	values, levels := field.Values, b.levels
	if field.OnCells {
		values = b.toPoints(values)
	}
	for i, v := range values[:len(levels)] {
		levels[i] = float64(v) - float64(level)
	}
	cells := b.crossed(false)
	if field.OnCells {
		cells = slices.DeleteFunc(cells, func(cell int32) bool { return !finite(float64(field.Values[cell])) })
	}
	return cells
}

// spans reports whether some of the values are below a level, and some are not.
func spans(values []float32, level float32) bool {
	return slices.ContainsFunc(values, func(v float32) bool { return (v < level) != (values[0] < level) })
}

// toPoints gives each place the mean of the cells around it, NaN aside.
func (b *builder) toPoints(cellValues []float32) []float32 {
	b.totals = slicex.Cleared(b.totals, b.numberPlaces())
	b.cells = b.cells[:0]
	for cell, v := range cellValues {
		if finite(float64(v)) {
			b.cells = append(b.cells, int32(cell))
		}
	}
	places, totals, next := b.places, b.totals, int32(0)
	for i, number := range b.numberCells(b.cells) {
		if number == next { // it repeats no earlier cell
			next++
			v := float64(cellValues[b.cells[i]])
			for _, p := range b.corners(int(b.cells[i])) {
				if t := &totals[places[p]]; t.last != next { // a polyhedron names a point once for each face
					t.sum, t.count, t.last = t.sum+v, t.count+1, next
				}
			}
		}
	}
	b.means = slicex.Resized(b.means, len(places))
	for i, place := range b.places {
		b.means[i] = float32(b.totals[place].sum / float64(b.totals[place].count))
	}
	return b.means
}

// total is the sum of some cells' values.
type total struct {
	sum   float64
	count int32
	last  int32 // which cell was added last, counted from 1
}

// Slice returns the mesh's section by a plane, with the cells that lie in it.
func Slice(ctx context.Context, p Part, origin, normal geom.Vec) (Geometry, error) {
	if err := CheckPlane(origin, normal); err != nil {
		return Geometry{}, err
	}
	if err := p.check(); err != nil || len(p.Types) == 0 {
		return Geometry{}, err
	}
	b := newBuilder(&p)
	defer b.release()
	add := func(*chosenCell) { b.setLevels(); b.addSection() }
	if p.Edges != nil {
		err := b.trace(ctx, b.distinct(b.crossedByPlane(origin, normal)), add)
		return b.finish(), err
	}
	err := b.each(ctx, b.owned(b.crossedByPlane(origin, normal)), true, add)
	flatten(b.Triangles, narrow(normal.Unit()))
	return b.finish(), err
}

// crossedByPlane measures the levels from a plane, and lists the kept cells that touch it.
func (b *builder) crossedByPlane(origin, normal geom.Vec) []int32 {
	// Rounded as the points are, a plane typed as 0.1 holds the points saved as 0.1.
	from, normal := narrow(origin).xyz(), normal.Unit()
	p, along := b.Part, vec{X: normal[0], Y: normal[1], Z: normal[2]}
	for i := range b.levels {
		b.levels[i] = between(from, p.point(int32(i))).Dot(along)
	}
	return b.crossed(true)
}

// CheckPlane reports what is wrong with a slice's plane, if anything.
func CheckPlane(origin, normal geom.Vec) error {
	if !finite(origin.Length()) || !finite(normal.Unit().Length()) || !finite(normal.Length()) {
		return fault.Inputf("the slice has origin %v and normal %v; both must be finite, and the normal not zero", origin, normal)
	}
	return nil
}

// Where a point's level lies.
const above, below, unknown = 1, 2, 4

var onBothSides = NewVerdicts(func(union uint8) bool { return union == above|below })

// crossed lists the kept cells whose levels are finite, and lie on both sides of 0. That counts as above, or if
// touching is enough, as both sides.
func (b *builder) crossed(touching bool) []int32 {
	under := 0.0
	if touching {
		under = math.SmallestNonzeroFloat64
	}
	var all uint8
	marks := b.marks[:len(b.levels)]
	for i, level := range b.levels {
		marks[i] = uint8(above*bit(level >= 0) | below*bit(level < under) | unknown*bit(!finite(level)))
		all |= marks[i]
	}
	if all&(above|below) != above|below {
		return nil
	}
	return b.cellsMarked(onBothSides)
}

// setLevels gives the cell in hand the levels of its points.
func (b *builder) setLevels() {
	points := b.corners(b.index)
	for i := range b.vertices {
		b.vertices[i].level = b.levels[points[b.shape.corner(i)]]
	}
}

// addSection is addContour, but also adds what only touches the plane from
// above. A face between two solids so comes twice, as the same triangles.
func (b *builder) addSection() {
	if !slices.ContainsFunc(b.vertices, func(v vertex) bool { return v.level != 0 }) {
		b.addWhole()
		return
	}
	if !slices.ContainsFunc(b.vertices, func(v vertex) bool { return !v.above() }) {
		for i := range b.vertices {
			b.vertices[i].level *= -1
		}
	}
	b.addContour()
}

// addContour adds where the level is 0 in the cell in hand.
func (b *builder) addContour() {
	switch b.shape.form {
	case path:
		for i := 1; i < len(b.vertices); i++ {
			if p, q := b.vertices[i-1], b.vertices[i]; p.above() != q.above() {
				b.addSegment(crossing(p, q), crossing(p, q))
			}
		}
	case polygon, strip:
		b.sheet(b.addContourLine)
	case solid:
		for _, edges := range b.polyhedron.contourOf(b.shape, b.vertices) {
			b.loop = slicex.Resized(b.loop, len(edges))
			for i, e := range edges {
				b.loop[i] = crossing(b.vertices[e.above], b.vertices[e.below])
			}
			b.addPolygon(b.loop)
		}
	}
}

func (b *builder) addContourLine(p, q, r vertex) {
	if p.above() == q.above() {
		p, r = r, p
	} else if p.above() == r.above() {
		p, q = q, p
	}
	if p.above() == q.above() {
		return
	}
	if from, to := crossing(p, q), crossing(p, r); from.at != to.at {
		b.addSegment(from, to)
	}
}
