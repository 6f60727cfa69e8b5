package mesh

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// cellsAround sums up the centres of the cells around a place, counted from it.
type cellsAround struct {
	at, ways vec
	count    float64
	spread   matrix // the ways' products with themselves
}

// AtCells returns the gradients of some fields on cells: those of the first cell, then those of the next. Only the
// wanted cells get theirs, and need all the cells that touch them. They last until the next call.
//
// A cell's value lies at the mean of its corners. Each corner is given the mean value of the cells around it, and is moved to
// their mean centre, where that value belongs. The gradient is that of the cell so moved. Unlike least squares,
// that stays right in a boundary layer on a curved wall. But it could flatten a tetrahedron, a pyramid or a triangle,
// so those do take the least squares over the cells around their corners. Solids see only solids, and sheets only sheets.
func (d *Differentiator) AtCells(fields [][]float64, wanted []bool) []Gradient {
	d.gradients = cleared(d.gradients, len(d.Types)*len(fields))
	s := cellSums{Differentiator: d, fields: fields, wanted: wanted, squares: slices.ContainsFunc(d.Types, isPointed)}
	// Fields that lack values each see other neighbours. The rest share all the work on places.
	groups := [][]int{nil}
	for k, values := range fields {
		if anyNotFinite(values) {
			groups = append(groups, []int{k})
		} else {
			groups[0] = append(groups[0], k)
		}
	}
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

// momentsAt returns, for the n-th field of the group, the sum of the values around a place, and then of their products with the ways.
func (s *cellSums) momentsAt(place int32, n int) []float64 {
	each := 1 + 3*bit(s.squares)
	return s.moments[(int(place)*len(s.group)+n)*each:][:each]
}

func (s *cellSums) sumUp() {
	s.hubs, s.moments = cleared(s.hubs, s.Places), cleared(s.moments, s.Places*len(s.group)*(1+3*bit(s.squares)))
	for cell := range s.Types {
		if !s.counts(cell) {
			continue
		}
		corners := s.distinctCorners(cell)
		centre := s.centre(corners)
		for _, p := range corners {
			h := &s.hubs[s.Place[p]]
			if h.count == 0 {
				h.at = s.point(p)
			}
			way := centre.minus(h.at)
			if h.ways, h.count = h.ways.add(way), h.count+1; s.squares {
				h.spread.addOuter(way, way)
			}
			for n, k := range s.group {
				v, m := s.fields[k][cell], s.momentsAt(s.Place[p], n)
				if m[0] += v; s.squares {
					m[1], m[2], m[3] = m[1]+float64(v*way.x), m[2]+float64(v*way.y), m[3]+float64(v*way.z)
				}
			}
		}
	}
}

func (s *cellSums) differentiate() {
	for cell, kind := range s.Types {
		if !s.wanted[cell] || !s.counts(cell) {
			continue
		}
		corners := s.distinctCorners(cell)
		switch centre := s.centre(corners); {
		case isPointed(kind):
			s.byLeastSquares(cell, corners, centre)
		case kind != dataset.Hexahedron || !s.acrossFaces(cell, corners, centre):
			s.byMovedCorners(cell, corners, centre)
		}
	}
}

func (s *cellSums) set(cell, field int, gradient vec) {
	s.gradients[cell*len(s.fields)+field] = Gradient{gradient, 1}
}

// moved returns the way from a centre to the mean centre around a corner, and rise how far the mean value there is above a cell's.
func (s *cellSums) moved(p int32, centre vec) vec {
	h := &s.hubs[s.Place[p]]
	return h.at.minus(centre).add(h.ways.scale(1 / h.count))
}

func (s *cellSums) rise(p int32, n, cell int) float64 {
	return s.momentsAt(s.Place[p], n)[0]/s.hubs[s.Place[p]].count - s.fields[s.group[n]][cell]
}

// hexahedronSides has the side on which each corner lies along the cell's own axes.
var hexahedronSides = [8]vec{{-1, -1, -1}, {1, -1, -1}, {1, 1, -1}, {-1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {1, 1, 1}, {-1, 1, 1}}

// acrossFaces is byMovedCorners for a hexahedron, whose warped faces then do no harm. It fails if the moved cell is flat.
func (s *cellSums) acrossFaces(cell int, corners []int32, centre vec) bool {
	var own, moved matrix
	for i, p := range corners {
		own.addOuter(hexahedronSides[i], s.point(p).minus(centre))
		moved.addOuter(hexahedronSides[i], s.moved(p, centre))
	}
	dual := frame{moved[1].cross(moved[2]), moved[2].cross(moved[0]), moved[0].cross(moved[1])}
	volume, ownVolume := moved[0].dot(dual[0]), own[0].dot(own[1].cross(own[2]))
	if !(math.Abs(volume) > 0.02*math.Abs(ownVolume)) || ownVolume == 0 {
		return false
	}
	for n, k := range s.group {
		var rises vec
		for i, p := range corners {
			rises = rises.add(hexahedronSides[i].scale(s.rise(p, n, cell)))
		}
		s.set(cell, k, dual.world(rises).scale(1/volume))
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
		s.offsets[i] = f.local(s.point(p).minus(centre))
		spread.addOuter(s.offsets[i], f.local(s.moved(p, centre)))
	}
	inverse := f.inverse(spread, leastSpread*float64(len(corners)))
	for n, k := range s.group {
		var rises vec
		for i, p := range corners {
			rises = rises.add(s.offsets[i].scale(s.rise(p, n, cell)))
		}
		s.set(cell, k, inverse.world(rises))
	}
}

func (s *cellSums) byLeastSquares(cell int, corners []int32, centre vec) {
	var spread matrix
	for _, p := range corners {
		h := &s.hubs[s.Place[p]]
		shift := h.at.minus(centre)
		spread = matrix{spread[0].add(h.spread[0]), spread[1].add(h.spread[1]), spread[2].add(h.spread[2])}
		spread.addOuter(h.ways, shift)
		spread.addOuter(shift, h.ways.add(shift.scale(h.count)))
	}
	f, _ := s.frameOf(corners, centre, s.of)
	rows := frame(spread)
	inverse := f.inverse(matrix{f.local(rows.local(f[0])), f.local(rows.local(f[1])), f.local(rows.local(f[2]))}, leastSpread)
	for n, k := range s.group {
		var rises vec
		for _, p := range corners {
			h, m, own := &s.hubs[s.Place[p]], s.momentsAt(s.Place[p], n), s.fields[k][cell]
			rises = rises.add(combine(1, vec{m[1], m[2], m[3]}, -own, h.ways, m[0]-float64(own*h.count), h.at.minus(centre)))
		}
		s.set(cell, k, inverse.world(f.local(rises)))
	}
}
