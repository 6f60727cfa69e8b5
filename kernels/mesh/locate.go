package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// Dimension returns 3 for a solid, 2 for a sheet, 1 for a line, and otherwise 0.
func (m *Mesh) Dimension(cell int) int {
	return [...]int{path: 1, polygon: 2, strip: 2, solid: 3}[shapes[m.Types[cell]].form]
}

// Reach returns the box in which a [Locator] may find a place to be in a cell. See there for share.
func (m *Mesh) Reach(cell int, share float32) (lo, hi Point) {
	corners := m.Corners(cell)
	least := m.point(corners[0])
	most := least
	for _, corner := range corners[1:] {
		p := m.point(corner)
		least, most = xyz{lesser(least.x, p.x), lesser(least.y, p.y), lesser(least.z, p.z)}, xyz{greater(most.x, p.x), greater(most.y, p.y), greater(most.z, p.z)}
	}
	size := greater(greater(most.x-least.x, most.y-least.y), most.z-least.z)
	far := greater(greater(greater(most.x, -least.x), greater(most.y, -least.y)), greater(most.z, -least.z))
	pad := float32(slack*size) + float32(rounding*far)
	if share > 0 && m.Dimension(cell) == 2 {
		pad += float32(share * size)
	}
	return Point{least.x - pad, least.y - pad, least.z - pad}, Point{most.x + pad, most.y + pad, most.z + pad}
}

// rounding is how far float32 may have moved a point, as a share of its greatest coordinate, with some to spare.
const rounding = 0x1p-22

// lesser and greater are min and max without their costly care for NaN.
func lesser(a, b float32) float32 {
	if b < a {
		return b
	}
	return a
}

func greater(a, b float32) float32 {
	if b > a {
		return b
	}
	return a
}

// Locator finds the cell that holds a place. It lists the cells that reach into each bin of a lattice. It is read-only.
type Locator struct {
	mesh  *Mesh
	share float32
	boxes [][2]Point // the reach of each cell

	bounds  [2]Point
	bins    [3]int
	perUnit [3]float32
	starts  []int32 // of each bin's cells, and then their end
	cells   []int32
}

// NewLocator indexes a mesh. A place is in a sheet if it lies off it by at most a share of the cell's size, or by rounding.
func NewLocator(m *Mesh, share float32) *Locator {
	far := float32(math.Inf(1))
	l := &Locator{mesh: m, share: share, boxes: make([][2]Point, len(m.Types)), bounds: [2]Point{{far, far, far}, {-far, -far, -far}}}
	var sizes [3]float64
	for cell := range l.boxes {
		box := &l.boxes[cell]
		box[0], box[1] = m.Reach(cell, share)
		for axis := range sizes {
			l.bounds[0][axis], l.bounds[1][axis] = lesser(l.bounds[0][axis], box[0][axis]), greater(l.bounds[1][axis], box[1][axis])
			sizes[axis] += float64(box[1][axis] - box[0][axis])
		}
	}
	// Bins have the shape of the mean cell. They are widened until their lists are short, since cells may differ widely.
	const mostPerCell = 12
	for width := 1.5; ; width *= 1.5 {
		bins := 1.0
		for axis, size := range sizes {
			side := float64(l.bounds[1][axis] - l.bounds[0][axis])
			if l.bins[axis], l.perUnit[axis] = 1, 0; side > 0 && size > 0 && finite(side/size) {
				l.bins[axis] = int(min(max(side*float64(len(l.boxes))/(size*width), 1), 1<<10))
				l.perUnit[axis] = float32(float64(l.bins[axis]) / side)
			}
			bins *= float64(l.bins[axis])
		}
		if bins <= float64(2*len(l.boxes)+1) && l.fill(mostPerCell*len(l.boxes)) {
			return l
		}
	}
}

func (l *Locator) bin(axis int, x float32) int {
	return min(max(int((x-l.bounds[0][axis])*l.perUnit[axis]), 0), l.bins[axis]-1)
}

// fill lists the cells by bin, unless that takes more than so many entries.
func (l *Locator) fill(most int) bool {
	spans, entries := make([][6]int16, len(l.boxes)), 0
	for cell := range l.boxes {
		count := 1
		for axis := range 3 {
			from, to := l.bin(axis, l.boxes[cell][0][axis]), l.bin(axis, l.boxes[cell][1][axis])
			spans[cell][axis], spans[cell][3+axis], count = int16(from), int16(to), count*(to-from+1)
		}
		if entries += count; entries > most {
			return false
		}
	}
	l.starts, l.cells = make([]int32, l.bins[0]*l.bins[1]*l.bins[2]+2), make([]int32, entries)
	eachRow := func(s *[6]int16, from int, do func(row []int32)) {
		for k := int(s[2]); k <= int(s[5]); k++ {
			for j := int(s[1]); j <= int(s[4]); j++ {
				first := from + (k*l.bins[1]+j)*l.bins[0]
				do(l.starts[first+int(s[0]) : first+int(s[3])+1])
			}
		}
	}
	for cell := range spans {
		eachRow(&spans[cell], 2, func(row []int32) {
			for i := range row {
				row[i]++
			}
		})
	}
	for i := 1; i < len(l.starts); i++ {
		l.starts[i] += l.starts[i-1]
	}
	for cell := range spans {
		eachRow(&spans[cell], 1, func(row []int32) {
			for i, at := range row {
				l.cells[at], row[i] = int32(cell), at+1
			}
		})
	}
	return true
}

// Bytes returns the memory that the locator holds.
func (l *Locator) Bytes() int64 { return int64(24*len(l.boxes) + 4*len(l.starts) + 4*len(l.cells)) }

// Bounds returns the box outside which nothing is found.
func (l *Locator) Bounds() geom.Box { return geom.Box{Min: l.bounds[0].Vec(), Max: l.bounds[1].Vec()} }

// Spot is a place in a cell. It has scratch space too, so each goroutine needs its own.
type Spot struct {
	Cell int
	// A field on points is there the sum of its values at Points, each times its weight.
	Points  []int32
	Weights []float64
	// At is the place itself, or in a sheet the nearest one. Normal is that of a sheet, and otherwise zero.
	At, Normal geom.Vec

	polyhedron polyhedron
	loop       []vertex
}

// Value returns a field's value at the spot.
func (s *Spot) Value(f *Field) (value float64) {
	if f.OnCells {
		return float64(f.Values[s.Cell])
	}
	for i, weight := range s.Weights {
		if weight != 0 { // a point without a value may then be beside the spot
			value += float64(weight * float64(f.Values[s.Points[i]]))
		}
	}
	return value
}

// inner is the fit from which a place is surely in one cell alone.
const inner = 1e-9

// Within reports whether a place is well inside one cell, and then sets the spot.
func (l *Locator) Within(cell int, at geom.Vec, s *Spot) bool {
	return l.reaches(cell, narrow(at)) && l.fit(cell, at, s) > inner
}

func (l *Locator) reaches(cell int, p Point) bool {
	box := &l.boxes[cell]
	return bit(p[0] >= box[0][0])&bit(p[0] <= box[1][0])&bit(p[1] >= box[0][1])&bit(p[1] <= box[1][1])&bit(p[2] >= box[0][2])&bit(p[2] <= box[1][2]) == 1
}

// Find looks for a place among the cells of at least some dimension. It takes those of the highest dimension that hold
// it, and of these the first that it is well inside, or else the one that it fits best. So the answer is the same in
// any part of a mesh that has all the cells which reach the place, in the same order.
func (l *Locator) Find(at geom.Vec, leastDimension int, s *Spot) bool {
	p := narrow(at)
	bin := (l.bin(2, p[2])*l.bins[1]+l.bin(1, p[1]))*l.bins[0] + l.bin(0, p[0])
	best, bestFit := -1, math.Inf(-1)
	for _, listed := range l.cells[l.starts[bin]:l.starts[bin+1]] {
		cell := int(listed)
		if !l.reaches(cell, p) {
			continue
		}
		dimension := l.mesh.Dimension(cell)
		if dimension < leastDimension || dimension == 2 && leastDimension == 2 && best >= 0 && l.liesFarther(cell, at, -bestFit) {
			continue
		}
		switch fit := l.fit(cell, at, s); {
		case dimension == 3 && fit > inner:
			return true
		case fit > math.Inf(-1) && (dimension > leastDimension || fit > bestFit && bestFit <= inner):
			best, bestFit, leastDimension = cell, fit, dimension
		}
	}
	return best >= 0 && l.fit(best, at, s) > math.Inf(-1)
}

// liesFarther reports whether all of a cell's box is more than some way from a place.
func (l *Locator) liesFarther(cell int, at geom.Vec, way float64) bool {
	lo, hi := l.mesh.Reach(cell, 0)
	var square float64
	for axis, x := range at {
		if gap := math.Abs(x-float64(lo[axis]+hi[axis])/2) - float64(hi[axis]-lo[axis])/2; gap > 0 {
			square += gap * gap
		}
	}
	return way < 0 || square > way*way
}

// Size returns about how far a cell extends along each axis.
func (l *Locator) Size(cell int) geom.Vec {
	size := l.boxes[cell][1].Vec().Sub(l.boxes[cell][0].Vec())
	if kind := l.mesh.Types[cell]; kind != dataset.Hexahedron && kind != dataset.Voxel {
		return size.Scale(0.5) // other cells fill little of their boxes
	}
	return size
}
