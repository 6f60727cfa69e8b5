package mesh

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
)

// Data is a mesh with the values of some fields.
type Data struct {
	Mesh
	Fields []Field
}

// Output is cells that were made from those of another mesh, in their order. It has the same fields: interpolated
// on points, and copied on cells. What a cell gives is the same bits, whichever part of the mesh it comes in.
type Output struct {
	Data
	From []int32 // the cell that each was made from
}

// Pick returns some of the cells. Their points are numbered in the order in which they are first used.
func (d Data) Pick(cells []int32) Output {
	m := newMaker(&d)
	m.reserve(cells)
	for _, m.cell = range cells {
		m.addWhole()
	}
	return m.finish()
}

// Passing returns the cells whose values of a field all lie from lo to hi.
func (d Data) Passing(f Field, lo, hi float64) Output {
	b := newBuilder(&Part{Mesh: d.Mesh, Threshold: &Threshold{f, lo, hi}})
	defer b.release()
	if len(d.Types) == 0 {
		return d.Pick(nil)
	}
	return d.Pick(b.cellsMarked(anyCell))
}

// Append adds the cells and points of another mesh with the same fields.
func (d *Data) Append(more *Data) {
	if len(d.Offsets) == 0 {
		d.Offsets, d.Fields = []int64{0}, make([]Field, len(more.Fields))
	}
	firstPoint, firstCorner := int32(len(d.Points)/3), int64(len(d.Connectivity))
	for _, point := range more.Connectivity {
		d.Connectivity = append(d.Connectivity, firstPoint+point)
	}
	for _, offset := range more.Offsets[1:] {
		d.Offsets = append(d.Offsets, firstCorner+offset)
	}
	d.Points, d.Types = append(d.Points, more.Points...), append(d.Types, more.Types...)
	for i, f := range more.Fields {
		d.Fields[i] = Field{append(d.Fields[i].Values, f.Values...), f.OnCells}
	}
}

// maker gathers an Output from a mesh's cells, one at a time. Until it finishes, its points are the mesh's and then
// those that it has added, and its fields on cells are the mesh's.
type maker struct {
	Output
	in        *Data
	crossings edgePoints
	// places and values are the memory that Points and Fields move to when the first point is added.
	places []float32
	values [][]float32

	cell       int32   // in hand
	shape      *shape  // of that
	corners    []int32 // likewise, in the order of its shape
	polyhedron polyhedron
	loop       []vertex
	ring       []int32

	number, used []int32
}

var makers spare.Pool[maker]

func newMaker(in *Data) *maker {
	m := makers.Get()
	m.in, m.Points, m.Fields, m.values = in, in.Points, slices.Clone(in.Fields), slicex.Resized(m.values, len(in.Fields))
	m.Types, m.From, m.Connectivity, m.Offsets = m.Types[:0], m.From[:0], m.Connectivity[:0], append(m.Offsets[:0], 0)
	m.crossings.slots = m.crossings.slots[:0]
	return m
}

// reserve makes room for copies of some cells.
func (m *maker) reserve(cells []int32) {
	var corners int64
	for _, cell := range cells {
		corners += m.in.Offsets[cell+1] - m.in.Offsets[cell]
	}
	m.Types, m.From = slices.Grow(m.Types, len(cells)), slices.Grow(m.From, len(cells))
	m.Offsets, m.Connectivity = slices.Grow(m.Offsets, len(cells)), slices.Grow(m.Connectivity, int(corners))
}

// load takes a cell in hand, and returns its shape.
func (m *maker) load(cell int32) *shape {
	points := m.in.Corners(int(cell))
	s := m.polyhedron.shapeOf(&m.in.Mesh, m.in.Types[cell], points)
	m.cell, m.shape, m.corners = cell, s, m.corners[:0]
	for i := range s.corners(points) {
		m.corners = append(m.corners, points[s.corner(i)])
	}
	return s
}

// add adds a cell that is made from the one in hand.
func (m *maker) add(kind dataset.CellType, points ...int32) {
	m.Types, m.From, m.Connectivity = append(m.Types, kind), append(m.From, m.cell), append(m.Connectivity, points...)
	m.Offsets = append(m.Offsets, int64(len(m.Connectivity)))
}

func (m *maker) addWhole() { m.add(m.in.Types[m.cell], m.in.Corners(int(m.cell))...) }

func (m *maker) addTriangle(p, q, r int32) { m.add(dataset.Triangle, p, q, r) }

func (m *maker) addLine(p, q int32) {
	if !m.samePlace(p, q) {
		m.add(dataset.Line, p, q)
	}
}

func (m *maker) samePlace(p, q int32) bool { return m.point(p) == m.point(q) }

// crossing returns the point where a level is 0 on an edge, given the levels of its ends. No edge is cut by two levels.
func (m *maker) crossing(p, q int32, atP, atQ float64) int32 {
	if len(m.crossings.slots) == 0 {
		m.crossings.reset(min(len(m.in.Types), 1<<15))
	}
	known := m.crossings.slot(p, q)
	if known.point != 0 {
		return known.point
	}
	from, to := vertex{at: m.point(p), level: atP}, vertex{at: m.point(q), level: atQ}
	at := crossing(from, to).at
	switch {
	case at == from.at && (at != to.at || from.above()):
		return p
	case at == to.at:
		return q
	}
	if !from.above() {
		p, q, atP, atQ = q, p, atQ, atP
	}
	share := atP / (atP - atQ)
	point := m.addPoint(at, func(values []float32) float32 { return partWay(values[p], values[q], share) })
	m.crossings.fill(known, point)
	return point
}

func (m *maker) hasAddedPoints() bool { return len(m.Points) > len(m.in.Points) }

// addPoint adds a point, whose value of each field is computed from the other points'.
func (m *maker) addPoint(at xyz, value func(values []float32) float32) int32 {
	if !m.hasAddedPoints() {
		m.Points = append(m.places[:0], m.Points...)
		for i := range m.Fields {
			if f := &m.Fields[i]; !f.OnCells {
				f.Values = append(m.values[i][:0], f.Values...)
			}
		}
	}
	m.Points = append(m.Points, at.x, at.y, at.z)
	for i := range m.Fields {
		if f := &m.Fields[i]; !f.OnCells {
			f.Values = append(f.Values, value(f.Values))
		}
	}
	return int32(len(m.Points)/3 - 1)
}

// triangulate splits a polygon as pictures do, but keeps the side that it faces.
func (m *maker) triangulate(loop []int32, emit func(p, q, r int32)) { m.splitAs(m.shape, loop, emit) }

// splitAs is triangulate as if the polygon came from a cell of some shape.
func (m *maker) splitAs(s *shape, loop []int32, emit func(p, q, r int32)) {
	s.splitIndexed(m.indexed(loop), func(a, b, c int) { emit(loop[a], loop[b], loop[c]) })
}

// indexed returns the places of a loop's points, in scratch space.
func (m *maker) indexed(loop []int32) []vertex {
	m.loop = indexed(m.loop, len(loop), func(i int) xyz { return m.point(loop[i]) })
	return m.loop
}

// sheet splits the polygon or strip in hand into triangles that face one way.
func (m *maker) sheet(s *shape, emit func(p, q, r int32)) {
	if s.form == polygon {
		m.triangulate(m.corners, emit)
		return
	}
	for i := 2; i < len(m.corners); i++ {
		emit(m.corners[i-2+i%2], m.corners[i-1-i%2], m.corners[i])
	}
}

// face returns a face of the solid in hand, in the memory of loop, without the edges that have collapsed.
func (m *maker) face(loop []int32, corners []int, reversed bool) []int32 {
	loop = loop[:0]
	for _, corner := range corners {
		loop = append(loop, m.corners[corner])
	}
	if reversed {
		slices.Reverse(loop)
	}
	return m.withoutRepeats(loop)
}

// withoutRepeats drops, in place, each point of a closed loop that is where the one before it is.
func (m *maker) withoutRepeats(loop []int32) []int32 {
	loop = slices.CompactFunc(loop, m.samePlace)
	if last := len(loop) - 1; last > 0 && m.samePlace(loop[0], loop[last]) {
		return loop[:last]
	}
	return loop
}

// insideOut reports whether the corners of the solid in hand are mirrored, so that its shape's faces look inwards.
func (m *maker) insideOut(s *shape) bool {
	way := func(from, to int) vec { return between(m.point(m.corners[from]), m.point(m.corners[to])) }
	switch m.in.Types[m.cell] { // the commonest solids need not be measured face by face
	case dataset.Tetrahedron:
		return way(0, 1).Cross(way(0, 2)).Dot(way(0, 3)) < 0
	case dataset.Hexahedron, dataset.Voxel:
		return way(0, 6).Cross(way(1, 7)).Dot(way(2, 4).Add(way(3, 5))) < 0
	}
	return m.volume(s, m.corners) < 0
}

// finish returns the cells with only the points that they use. It is the last use of the maker.
func (m *maker) finish() (out Output) {
	used, number := m.used[:0], slicex.Cleared(m.number, len(m.Points)/3) // one more than each point's new number, or 0
	out.Connectivity = make([]int32, len(m.Connectivity))
	for i, point := range m.Connectivity {
		if number[point] == 0 {
			used = append(used, point)
			number[point] = int32(len(used))
		}
		out.Connectivity[i] = number[point] - 1
	}
	out.Points, out.Fields = make([]float32, 3*len(used)), m.Fields
	for i, point := range used {
		(*Point)(out.Points[3*i:]).set(m.point(point))
	}
	for i, f := range m.Fields {
		picked := used
		if f.OnCells {
			picked = m.From
		} else if m.hasAddedPoints() {
			m.places, m.values[i] = m.Points, f.Values
		}
		values := make([]float32, len(picked))
		for n, index := range picked {
			values[n] = f.Values[index]
		}
		out.Fields[i].Values = values
	}
	out.Types, out.Offsets, out.From = slices.Clone(m.Types), slices.Clone(m.Offsets), slices.Clone(m.From)
	m.in, m.Points, m.Fields, m.used, m.number = nil, nil, nil, used, number
	makers.Put(m)
	return out
}
