package mesh

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Gradient is a sum of weighted gradients.
type Gradient struct {
	sum    vec
	weight float64
}

// Along returns the derivative along an axis. It is 0 where nothing is known of it.
func (g *Gradient) Along(axis int) float64 {
	if g.weight == 0 {
		return 0
	}
	return (*[3]float64)(unsafe.Pointer(&g.sum))[axis] / g.weight
}

// AtPoints returns the gradients of some fields on points: those of the first place, then those of the next. Only those
// of the wanted places are right, and they need all the cells around them. They last until the next call.
//
// Each cell gives its own gradient at its corner, and a place takes the mean of those, as in VTK. If byVolume, they are
// weighted by the volume that the corner's edges span, which on a curvilinear grid gives central differences.
// Where solids and sheets meet, only the solids count.
func (d *Differentiator) AtPoints(fields [][]float64, wanted []bool, byVolume bool) []Gradient {
	d.gradients = slicex.Cleared(d.gradients, d.Places*len(fields))
	s := pointSums{Differentiator: d, fields: fields, wanted: wanted, byVolume: byVolume}
	mixed := bits.OnesCount8(d.dimensionsPresent()) > 1
	if mixed {
		d.findHighest()
		s.wanted = append([]bool(nil), wanted...)
	}
	for cell, end := 0, 0; cell < len(d.Types); cell++ {
		if cell >= end {
			end = endOfRun(d.Types, cell)
		}
		if cell += s.addHexahedra(cell, end); cell == end {
			cell--
			continue
		}
		corners := d.Corners(cell)
		for i := 0; mixed && i < len(corners); i++ {
			place := d.Place[corners[i]]
			s.wanted[place] = wanted[place] && d.highest[place] == d.dimension(cell)
		}
		s.addCell(cell, corners)
	}
	return d.gradients
}

// addHexahedra adds as many of some cells of one type as the vector loop can, and counts them. It stops at a flat corner.
func (s *pointSums) addHexahedra(from, to int) int {
	if !hasAVX2 || s.Types[from] != dataset.Hexahedron {
		return 0
	}
	return addHexahedraAVX2(&s.gradients[0].sum.X, &s.Points[0][0], &s.Place[0], &s.Corners(from)[0], &s.fields[0], len(s.fields), to-from, flattest, s.byVolume)
}

// findHighest gives each place the highest dimension of the cells around it.
func (d *Differentiator) findHighest() {
	d.highest = slicex.Cleared(d.highest, d.Places)
	for cell := range d.Types {
		for _, p := range d.Corners(cell) {
			d.highest[d.Place[p]] = max(d.highest[d.Place[p]], d.dimension(cell))
		}
	}
}

type pointSums struct {
	*Differentiator
	fields   [][]float64
	wanted   []bool
	byVolume bool

	pending []int32 // the corners of the cell in hand that their edges give no gradient
}

// tripod is a solid's corner, and the far ends of its three edges. A pyramid's apex, which has four, is its own ends.
type tripod [4]uint8

var tripods = func() (all [len(shapes)][]tripod) {
	for kind, s := range shapes {
		for corner := 0; s.faces != nil && corner < dataset.CellType(kind).Points(); corner++ {
			ends := []uint8{uint8(s.corner(corner))}
			for _, face := range s.faces {
				for i := range face {
					if face[i] == corner {
						ends = append(ends, uint8(s.corner(face[(i+1)%len(face)])))
					}
				}
			}
			if len(ends) > len(tripod{}) {
				ends = []uint8{ends[0], ends[0], ends[0], ends[0]}
			}
			all[kind] = append(all[kind], tripod(ends))
		}
	}
	// The vector loop takes a hexahedron's edges to the next corner of its face, to the one before, and to the opposite face.
	for i := range uint8(8) {
		all[dataset.Hexahedron][i] = tripod{i, i&4 | (i+1)&3, i&4 | (i+3)&3, i ^ 4}
	}
	return all
}()

func (s *pointSums) addCell(cell int, corners []int32) {
	kind := s.Types[cell]
	switch shape := &shapes[kind]; {
	case kind == dataset.Tetrahedron:
		s.addSolidCorner(corners[0], corners[1], corners[2], corners[3], corners)
	case kind == dataset.Polyhedron:
		corners = s.distinctCorners(cell)
		s.pending = append(s.pending, corners...)
	case shape.form == solid:
		for _, t := range tripods[kind] {
			if s.wanted[s.Place[corners[t[0]]]] {
				s.addSolidCorner(corners[t[0]], corners[t[1]], corners[t[2]], corners[t[3]], corners[t[0]:t[0]+1])
			}
		}
	case shape.form == polygon:
		for i, n := 0, len(corners); i < n; i++ {
			s.addSheetCorner(corners[shape.corner(i)], corners[shape.corner((i+1)%n)], corners[shape.corner((i+n-1)%n)])
		}
	case shape.form == strip, shape.form == path:
		for each := int(s.dimension(cell)) + 1; len(corners) >= each; corners = corners[1:] {
			s.pending = append(s.pending, corners[:each]...)
			s.addFit(corners[:each], s.dimension(cell))
		}
	}
	if len(s.pending) > 0 {
		s.addFit(corners, s.dimension(cell))
	}
}

// flattest is the square of the least sine that a corner's edges may span. A flatter corner would magnify every error.
const flattest = 1e-6

// addSolidCorner adds the gradient that a point's three edges give to some of its cell's corners.
func (s *pointSums) addSolidCorner(p, p1, p2, p3 int32, corners []int32) {
	at := s.point(p)
	a, b, c := s.point(p1).Sub(at), s.point(p2).Sub(at), s.point(p3).Sub(at)
	bc, ca, ab := b.Cross(c), c.Cross(a), a.Cross(b)
	volume := a.Dot(bc)
	if !(volume*volume > flattest*a.Dot(a)*b.Dot(b)*c.Dot(c)) {
		s.pending = append(s.pending, corners...)
		return
	}
	weight, scale := 1.0, 1/volume
	if s.byVolume {
		weight, scale = math.Abs(volume), math.Copysign(1, volume)
	}
	for k, values := range s.fields {
		own := values[p]
		s.add(corners, k, combine((values[p1]-own)*scale, bc, (values[p2]-own)*scale, ca, (values[p3]-own)*scale, ab), weight)
	}
}

// add adds a weighted gradient of a field to some corners, unless it lacks values.
func (s *pointSums) add(corners []int32, field int, gradient vec, weight float64) {
	if gradient.X-gradient.X != 0 {
		return
	}
	for _, p := range corners {
		w := &s.gradients[int(s.Place[p])*len(s.fields)+field]
		if s.wanted[s.Place[p]] {
			w.sum, w.weight = w.sum.Add(gradient), w.weight+weight
		}
	}
}

// addSheetCorner adds the gradient that a point's two edges give, which lies in their plane.
func (s *pointSums) addSheetCorner(p, p1, p2 int32) {
	if !s.wanted[s.Place[p]] {
		return
	}
	a, b := s.point(p1).Sub(s.point(p)), s.point(p2).Sub(s.point(p))
	normal := a.Cross(b)
	square := normal.Dot(normal)
	if !(square > flattest*a.Dot(a)*b.Dot(b)) {
		s.pending = append(s.pending, p)
		return
	}
	weight := 1.0
	if s.byVolume {
		weight = math.Sqrt(square)
	}
	alongA, alongB := b.Cross(normal).Scale(weight/square), normal.Cross(a).Scale(weight/square)
	for k, values := range s.fields {
		s.add([]int32{p}, k, alongA.Scale(values[p1]-values[p]).Add(alongB.Scale(values[p2]-values[p])), weight)
	}
}

// addFit gives the pending corners the gradient that best fits all of a cell's, unless that has collapsed.
func (s *pointSums) addFit(corners []int32, dimension int8) {
	pending := s.pending
	s.pending = s.pending[:0]
	centre := s.centre(corners)
	f, axes := s.frameOf(corners, centre, dimension)
	if axes < dimension {
		return
	}
	var spread matrix
	for i, p := range corners {
		s.offsets[i] = f.local(s.point(p).Sub(centre))
		spread.addOuter(s.offsets[i], s.offsets[i])
	}
	inverse, weight := f.inverse(spread, 1e-3), 1.0
	for axis := 0; axis < int(axes) && s.byVolume; axis++ {
		weight *= 0.01 / math.Sqrt(f[axis].Dot(f[axis])) // it matters only where no corner is sound
	}
	for k, values := range s.fields {
		var rises vec
		for i, p := range corners {
			rises = rises.Add(s.offsets[i].Scale(values[p] - values[corners[0]]))
		}
		s.add(pending, k, inverse.world(rises).Scale(weight), weight)
	}
}
