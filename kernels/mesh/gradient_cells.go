package mesh

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// cellsAround sums up the ways from a place to the centres of the cells around it.
type cellsAround struct {
	at, ways vec
	count    float64
	mean     vec // of those centres
}

// AtCells returns the gradients of some fields on cells: those of the first cell, then those of the next. Only the
// wanted cells get theirs, and need all the cells that touch them. They last until the next call.
//
// A cell's value lies at the mean of its corners. Each corner is given the mean value of the cells around it, and is moved to
// their mean centre, where that value belongs. The gradient is that of the cell so moved. Unlike least squares,
// that stays right in a boundary layer on a curved wall. But it could flatten a tetrahedron, a pyramid or a triangle,
// so those do take the least squares over the cells around their corners. Solids see only solids, and sheets only sheets.
func (d *Differentiator) AtCells(fields [][]float64, wanted []bool) []Gradient {
	d.gradients = slicex.Cleared(d.gradients, len(d.Types)*len(fields))
	s := cellSums{Differentiator: d, fields: fields, wanted: wanted, squares: slices.ContainsFunc(d.Types, isPointed)}
	groups := groupsByHoles(fields)
	for s.of = 1; s.of <= 3; s.of++ {
		for _, s.group = range groups {
			if len(s.group) > 0 && d.dimensionsPresent()>>s.of&1 == 1 {
				s.sumUp()
				s.differentiate()
			}
		}
	}
	return d.gradients
}

func isPointed(kind dataset.CellType) bool {
	return kind == dataset.Tetrahedron || kind == dataset.Pyramid || kind == dataset.Triangle
}

// cellSums works on the cells of one dimension, and on a group of the fields.
type cellSums struct {
	*Differentiator
	fields  [][]float64
	wanted  []bool
	squares bool // whether any cell takes least squares
	of      int8
	group   []int
}

func (s *cellSums) counts(cell int) bool {
	return s.dimension(cell) == s.of && s.Offsets[cell+1] > s.Offsets[cell] && finite(s.fields[s.group[0]][cell])
}

// sumUp gives each place its hub, and the mean of each of the group's fields. For least squares it also sums the ways'
// products with themselves, as spreads, and with the values, as moments.
func (s *cellSums) sumUp() {
	n := len(s.group)
	if s.hubs, s.means = slicex.Cleared(s.hubs, s.Places), slicex.Cleared(s.means, s.Places*n); s.squares {
		s.spreads, s.moments = slicex.Cleared(s.spreads, s.Places), slicex.Cleared(s.moments, s.Places*n)
	}
	values := make([]float64, n)
	for cell := range s.Types {
		if !s.counts(cell) {
			continue
		}
		for i, k := range s.group {
			values[i] = s.fields[k][cell]
		}
		corners := s.distinctCorners(cell)
		centre := s.centre(corners)
		for _, p := range corners {
			place := int(s.Place[p])
			h, sums := &s.hubs[place], s.means[place*n:][:len(values)]
			if h.count == 0 {
				h.at = s.point(p)
			}
			way := centre.Sub(h.at)
			h.ways, h.count = h.ways.Add(way), h.count+1
			for i, v := range values {
				sums[i] += v
			}
			if s.squares {
				s.spreads[place].addOuter(way, way)
				for i, v := range values {
					s.moments[place*n+i] = s.moments[place*n+i].Add(way.Scale(v))
				}
			}
		}
	}
	for place := range s.hubs {
		h := &s.hubs[place]
		share := 1 / h.count
		h.mean = h.at.Add(h.ways.Scale(share))
		for i := range n {
			s.means[place*n+i] *= share
		}
	}
}

func (s *cellSums) differentiate() {
	for cell, kind := range s.Types {
		if !s.wanted[cell] || !s.counts(cell) {
			continue
		}
		switch corners := s.distinctCorners(cell); {
		case isPointed(kind):
			s.byLeastSquares(cell, corners, s.centre(corners))
		case kind != dataset.Hexahedron || !s.acrossFaces(cell, (*[8]int32)(corners)):
			s.byMovedCorners(cell, corners, s.centre(corners))
		}
	}
}

func (s *cellSums) set(cell, field int, gradient vec) {
	s.gradients[cell*len(s.fields)+field] = Gradient{gradient, 1}
}

// rise returns how far the mean of the group's n-th field around a corner is above a cell's own value.
func (s *cellSums) rise(p int32, n, cell int) float64 {
	return s.means[int(s.Place[p])*len(s.group)+n] - s.fields[s.group[n]][cell]
}

// acrossHexahedron sums how much some values at the corners rise along the four edges of each of its axes.
func acrossHexahedron(v0, v1, v2, v3, v4, v5, v6, v7 float64) vec {
	a, b, c, d := v6-v0, v7-v1, v4-v2, v5-v3 // along the diagonals
	return vec{X: (a - b) - (c - d), Y: (a + b) - (c + d), Z: (a + b) + (c + d)}
}

// columnsAcross is acrossHexahedron for the x, the y and the z of some places.
func columnsAcross(p *[8]vec) (x, y, z vec) {
	return acrossHexahedron(p[0].X, p[1].X, p[2].X, p[3].X, p[4].X, p[5].X, p[6].X, p[7].X),
		acrossHexahedron(p[0].Y, p[1].Y, p[2].Y, p[3].Y, p[4].Y, p[5].Y, p[6].Y, p[7].Y),
		acrossHexahedron(p[0].Z, p[1].Z, p[2].Z, p[3].Z, p[4].Z, p[5].Z, p[6].Z, p[7].Z)
}

// acrossFaces is byMovedCorners for a hexahedron, whose warped faces then do no harm. It fails if the moved cell is flat.
func (s *cellSums) acrossFaces(cell int, corners *[8]int32) bool {
	var own, moved [8]vec
	var first [8]int // of each corner's means
	for i, p := range corners {
		place := int(s.Place[p])
		own[i], moved[i], first[i] = s.point(p), s.hubs[place].mean, place*len(s.group)
	}
	x, y, z := columnsAcross(&own)
	ownVolume := x.Dot(y.Cross(z))
	x, y, z = columnsAcross(&moved)
	yz, zx, xy := y.Cross(z), z.Cross(x), x.Cross(y)
	volume := x.Dot(yz)
	if !(math.Abs(volume) > 0.02*math.Abs(ownVolume)) || ownVolume == 0 {
		return false
	}
	for n, k := range s.group {
		m := s.means[n:]
		rises := acrossHexahedron(m[first[0]], m[first[1]], m[first[2]], m[first[3]], m[first[4]], m[first[5]], m[first[6]], m[first[7]])
		s.gradients[cell*len(s.fields)+k] = Gradient{vec{X: yz.Dot(rises), Y: zx.Dot(rises), Z: xy.Dot(rises)}, volume}
	}
	return true
}

// leastSpread is how far, as a share of a cell's own size, its neighbours must lie in a direction to give a slope there.
// In a mesh that is one cell thick, they do not.
const leastSpread = 1e-3

func (s *cellSums) byMovedCorners(cell int, corners []int32, centre vec) {
	f, _ := s.frameOf(corners, centre, s.of)
	var spread matrix
	for i, p := range corners {
		s.offsets[i] = f.local(s.point(p).Sub(centre))
		spread.addOuter(s.offsets[i], f.local(s.hubs[s.Place[p]].mean.Sub(centre)))
	}
	inverse := f.inverse(spread, leastSpread*float64(len(corners)))
	for n, k := range s.group {
		var rises vec
		for i, p := range corners {
			rises = rises.Add(s.offsets[i].Scale(s.rise(p, n, cell)))
		}
		s.set(cell, k, inverse.world(rises))
	}
}

func (s *cellSums) byLeastSquares(cell int, corners []int32, centre vec) {
	var spread matrix
	for _, p := range corners {
		h, own := &s.hubs[s.Place[p]], &s.spreads[s.Place[p]]
		shift := h.at.Sub(centre)
		spread = matrix{spread[0].Add(own[0]), spread[1].Add(own[1]), spread[2].Add(own[2])}
		spread.addOuter(h.ways, shift)
		spread.addOuter(shift, h.ways.Add(shift.Scale(h.count)))
	}
	f, _ := s.frameOf(corners, centre, s.of)
	rows := frame(spread)
	inverse := f.inverse(matrix{f.local(rows.local(f[0])), f.local(rows.local(f[1])), f.local(rows.local(f[2]))}, leastSpread)
	for n, k := range s.group {
		var rises vec
		for _, p := range corners {
			h, moment := &s.hubs[s.Place[p]], s.moments[int(s.Place[p])*len(s.group)+n]
			rises = rises.Add(combine(1, moment, -s.fields[k][cell], h.ways, h.count*s.rise(p, n, cell), h.at.Sub(centre)))
		}
		s.set(cell, k, inverse.world(f.local(rises)))
	}
}
