package mesh

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// This file has what gradients at points and at cells share. Both are exact for a linear field. Both add up in the
// order of the cells, so a point or a cell gets the same bits in any patch that has the cells around it.

// Differentiator takes gradients on some cells, in double precision. It keeps its memory from one use to the next.
type Differentiator struct {
	dataset.Cells
	Points []geom.Vec
	// Place numbers each point's place, of which there are Places. See [Places].
	Place  []int32
	Places int
	// Epsilon is the precision in which the points were stored. A cell that is thinner than that tells nothing.
	Epsilon float64

	hubs      []cellsAround
	spreads   []matrix
	moments   []vec
	means     []float64
	highest   []int8
	seen      []bool
	distinct  []int32
	offsets   []vec
	gradients []Gradient

	neighborhood neighborhood
}

func (d *Differentiator) point(i int32) vec {
	p := &d.Points[i]
	return vec{X: p[0], Y: p[1], Z: p[2]}
}

// combine returns s·a + t·b + u·c.
func combine(s float64, a vec, t float64, b vec, u float64, c vec) vec {
	return vec{
		X: float64(s*a.X) + float64(t*b.X) + float64(u*c.X),
		Y: float64(s*a.Y) + float64(t*b.Y) + float64(u*c.Y),
		Z: float64(s*a.Z) + float64(t*b.Z) + float64(u*c.Z),
	}
}

// dimensions has those of each form. Empty cells have fewer than any.
var dimensions = [...]int8{empty: -1, dots: 0, path: 1, polygon: 2, strip: 2, solid: 3}

func (d *Differentiator) dimension(cell int) int8 { return dimensions[shapes[d.Types[cell]].form] }

// dimensionsPresent has a bit for each dimension that any cell has.
func (d *Differentiator) dimensionsPresent() (present uint8) {
	for cell := 0; cell < len(d.Types); cell = endOfRun(d.Types, cell) {
		if n := d.dimension(cell); n >= 0 {
			present |= 1 << n
		}
	}
	return present
}

// distinctCorners returns a cell's corners, of which a polyhedron lists each several times. They last until the next call.
func (d *Differentiator) distinctCorners(cell int) []int32 {
	corners := d.Corners(cell)
	if d.Types[cell] != dataset.Polyhedron {
		return corners
	}
	if len(d.seen) < d.Places {
		d.seen = make([]bool, d.Places)
	}
	d.distinct = d.distinct[:0]
	for _, p := range corners {
		if !d.seen[d.Place[p]] {
			d.seen[d.Place[p]], d.distinct = true, append(d.distinct, p)
		}
	}
	for _, p := range d.distinct {
		d.seen[d.Place[p]] = false
	}
	return d.distinct
}

// Mean returns the mean of some values at a cell's corners.
func (d *Differentiator) Mean(cell int, values []float64) (sum float64) {
	corners := d.distinctCorners(cell)
	for _, p := range corners {
		sum += values[p]
	}
	return sum / float64(len(corners))
}

func (d *Differentiator) centre(corners []int32) (sum vec) {
	for _, p := range corners {
		sum = sum.Add(d.point(p))
	}
	return sum.Scale(1 / float64(len(corners)))
}

// frame is up to three axes, square to each other, in which a cell is about as wide each way. Each is divided by the
// cell's reach along it. A fit in these axes loses no digits to the thin cells of a boundary layer.
type frame [3]vec

// local returns a way in the frame's coordinates, and world a gradient that is in those.
func (f *frame) local(way vec) vec { return vec{X: f[0].Dot(way), Y: f[1].Dot(way), Z: f[2].Dot(way)} }
func (f *frame) world(v vec) vec   { return combine(v.X, f[0], v.Y, f[1], v.Z, f[2]) }

// frameOf returns the frame of some corners, with at most so many axes, and how many it has. The others are 0.
func (d *Differentiator) frameOf(corners []int32, centre vec, most int8) (f frame, axes int8) {
	d.offsets = d.offsets[:0]
	for _, p := range corners {
		d.offsets = append(d.offsets, d.point(p).Sub(centre))
	}
	for size := 0.0; axes < most; axes++ {
		var farthest vec
		for _, way := range d.offsets {
			if way.Dot(way) > farthest.Dot(farthest) {
				farthest = way
			}
		}
		// Rounding goes by each coordinate's own size, so a layer at y = 0 may be far thinner than one at y = 1.
		reach := farthest.Dot(farthest)
		size = max(size, math.Sqrt(reach))
		blur := d.Epsilon * (math.Abs(centre.X*farthest.X) + math.Abs(centre.Y*farthest.Y) + math.Abs(centre.Z*farthest.Z))
		if reach <= blur || math.Sqrt(reach) <= 1e-12*size {
			break
		}
		f[axes] = farthest.Scale(1 / reach)
		for i, way := range d.offsets {
			d.offsets[i] = way.Sub(farthest.Scale(way.Dot(f[axes])))
		}
	}
	return f, axes
}

// matrix is three rows.
type matrix [3]vec

// addOuter adds the product of a column and a row.
func (m *matrix) addOuter(column, row vec) {
	m[0], m[1], m[2] = m[0].Add(row.Scale(column.X)), m[1].Add(row.Scale(column.Y)), m[2].Add(row.Scale(column.Z))
}

// inverse solves the rows' equations for a gradient, of which each says how much a field rises over a way that is given
// in the frame. It returns the columns that the rises weigh. A row says nothing new if it is within least of what the
// others span, and the gradient has no part across all the ways.
func (f *frame) inverse(m matrix, least float64) (columns frame) {
	sides := matrix{{X: 1}, {Y: 1}, {Z: 1}}
	var ways [3]vec
	rank := 0
	for ; rank < len(m); rank++ {
		longest := 0
		for i, row := range m {
			if row.Dot(row) > m[longest].Dot(m[longest]) {
				longest = i
			}
		}
		row, side := m[longest], sides[longest]
		length := row.Dot(row)
		if !(length > least*least) {
			break
		}
		along := row.Scale(1 / length)
		(*matrix)(&columns).addOuter(side, f.world(along))
		for i := range m {
			share := m[i].Dot(along)
			m[i], sides[i] = m[i].Sub(row.Scale(share)), sides[i].Sub(side.Scale(share))
		}
		m[longest], ways[rank] = vec{}, row
	}
	if rank == 1 || rank == 2 {
		f.confine(&columns, ways[:rank])
	}
	return columns
}

// confine leaves of some columns only what lies along one way or two, which are given in the frame.
func (f *frame) confine(columns *frame, ways []vec) {
	var reaches frame
	for i, axis := range f {
		if axis != (vec{}) {
			reaches[i] = axis.Scale(1 / axis.Dot(axis))
		}
	}
	line := reaches.world(ways[0])
	if len(ways) == 2 {
		line = line.Cross(reaches.world(ways[1]))
	}
	for i, column := range columns {
		if columns[i] = line.Scale(column.Dot(line) / line.Dot(line)); len(ways) == 2 {
			columns[i] = column.Sub(columns[i])
		}
	}
}

func anyNotFinite(values []float64) bool {
	return slices.ContainsFunc(values, func(v float64) bool { return !finite(v) })
}
