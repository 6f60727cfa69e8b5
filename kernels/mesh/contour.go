package mesh

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Isosurface returns where a field takes a value: triangles in solids, lines in
// sheets and dots on lines. Cell values are first averaged to the points, for
// which the mesh must hold a second ring of cells around the owned ones.
func Isosurface(ctx context.Context, p Part, field Field, value float64) (Geometry, error) {
	if err := p.check(field); err != nil || len(field.Values) == 0 {
		return Geometry{}, err
	}
	values := field.Values
	if field.OnCells {
		values = p.toPoints(values)
	}
	level := func(point int32) float64 { return float64(values[point]) - float64(float32(value)) }
	b := builder{Part: &p}
	cells, _ := b.neighbourhood(func(cell int) bool {
		least, greatest := p.span(cell, level)
		return least < 0 && greatest >= 0 && finite(greatest-least) && finite(float64(field.at(cell, p.Corners(cell)[0])))
	})
	if err := b.each(ctx, cells, func() { b.setLevels(level); b.addContour() }); err != nil {
		return Geometry{}, err
	}
	smooth(b.Triangles, 90)
	return b.finish(), nil
}

// Slice returns the mesh's section by a plane, with the cells that lie in it.
func Slice(ctx context.Context, p Part, origin, normal geom.Vec) (Geometry, error) {
	if err := CheckPlane(origin, normal); err != nil {
		return Geometry{}, err
	}
	if err := p.check(); err != nil {
		return Geometry{}, err
	}
	// Rounded as the points are, a plane typed as 0.1 holds the points saved as 0.1.
	origin, normal = narrow(origin).Vec(), normal.Unit()
	level := func(point int32) float64 { return p.point(point).Vec().Sub(origin).Dot(normal) }
	cells := p.pick(func(cell int) bool {
		if !p.owns(cell) {
			return false
		}
		least, greatest := p.span(cell, level)
		return least <= 0 && greatest >= 0
	})
	b := builder{Part: &p}
	err := b.each(ctx, cells, func() { b.setLevels(level); b.addSection() })
	for i := range b.Triangles {
		b.Triangles[i].Normal = [3]Point{narrow(normal), narrow(normal), narrow(normal)}
	}
	return b.finish(), err
}

// CheckPlane reports what is wrong with a slice's plane, if anything.
func CheckPlane(origin, normal geom.Vec) error {
	if !finite(origin.Length()) || !finite(normal.Unit().Length()) || !finite(normal.Length()) {
		return fault.Inputf("the slice has origin %v and normal %v; both must be finite, and the normal not zero", origin, normal)
	}
	return nil
}

// span returns the range of a level over a cell's points, or NaN if one is.
func (m *Mesh) span(cell int, level func(point int32) float64) (least, greatest float64) {
	least, greatest = math.Inf(1), math.Inf(-1)
	for _, point := range m.Corners(cell) {
		l := level(point)
		least, greatest = min(least, l), max(greatest, l)
	}
	return least, greatest
}

func (b *builder) setLevels(level func(point int32) float64) {
	points := b.Corners(b.index)
	for i := range b.vertices {
		b.vertices[i].level = level(points[b.shape.corner(i)])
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
		b.linkCrossings()
		for len(b.links) > 0 {
			triangulate(b.takeLoop(), b.addTriangle)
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

// edge is a solid's edge that the contour crosses, as indices of its ends.
type edge struct{ above, below int }

// link is the contour's way across a face.
type link struct{ from, to edge }

// linkCrossings cuts off each run of corners above, on each face. That rule
// needs the face alone, so the solids on its two sides agree, whatever their
// shapes.
func (b *builder) linkCrossings() {
	b.links = b.links[:0]
	for _, face := range b.shape.faces {
		corner := func(i int) int { return face[(i+len(face))%len(face)] }
		for last := range face {
			if !b.vertices[corner(last)].above() || b.vertices[corner(last+1)].above() {
				continue
			}
			first := last
			for b.vertices[corner(first-1)].above() {
				first--
			}
			b.links = append(b.links, link{edge{corner(last), corner(last + 1)}, edge{corner(first), corner(first - 1)}})
		}
	}
}

// takeLoop removes a closed chain of links, and returns its polygon.
func (b *builder) takeLoop() []vertex {
	b.loop = b.loop[:0]
	for i := 0; i >= 0; {
		next := b.links[i].to
		b.loop = append(b.loop, crossing(b.vertices[next.above], b.vertices[next.below]))
		b.links = slices.Delete(b.links, i, i+1)
		i = slices.IndexFunc(b.links, func(l link) bool { return l.from == next })
	}
	return b.loop
}
