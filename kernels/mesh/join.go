package mesh

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// Span is the cells [From, To) of one of several meshes.
type Span struct{ Mesh, From, To int }

// Join returns some cells of some meshes, which have the same fields, in the order of the spans. Its points are numbered as
// they are first used. With weld, points that have the same place and values are one point. A polyhedron in which that would
// close a face early keeps points of its own, which private lists.
func Join(meshes []Data, spans []Span, weld bool) (all Data, private []int32) {
	j := joiner{meshes: meshes, firstPoints: make([]int, len(meshes)+1)}
	for i := range meshes {
		j.firstPoints[i+1] = j.firstPoints[i] + len(meshes[i].Points)/3
	}
	j.findTwins(weld)
	j.reserve(spans)
	for _, span := range spans {
		if weld && slices.Contains(meshes[span.Mesh].Types[span.From:span.To], dataset.Polyhedron) {
			j.addPolyhedra(span)
		} else {
			j.add(span, j.given[j.firstPoints[span.Mesh]:])
		}
	}
	return j.Data, j.private
}

type joiner struct {
	Data
	meshes      []Data
	firstPoints []int // of each mesh among all

	// twins has the same number for points that may be one, and numbers has, for each of those, 1 more than the new number
	// of the first that was used. given is the same for each of all points.
	twins, numbers, given []int32
	private               []int32
}

// Hashes returns a hash of each point's place and values.
func (d *Data) Hashes() []uint64 {
	hashes := make([]uint64, len(d.Points)/3)
	d.hashes(hashes)
	return hashes
}

// FirstOfEach returns, for each of some hashes, the place of the first that is the same.
func FirstOfEach(hashes []uint64) []int32 {
	numbers, count := new(table).number(nil, hashes, len(hashes))
	firsts := make([]int32, 0, count)
	for i, number := range numbers {
		if int(number) == len(firsts) {
			firsts = append(firsts, int32(i))
		}
		numbers[i] = firsts[number]
	}
	return numbers
}

// hashes returns, in dst, a hash of each point's place and values.
func (d *Data) hashes(dst []uint64) {
	for i := range dst {
		dst[i] = d.point(int32(i)).hash()
	}
	for _, f := range d.Fields {
		for i := 0; i < len(dst) && !f.OnCells; i++ {
			dst[i] = dst[i]*0x9e3779b97f4a7c15 + uint64(math.Float32bits(f.Values[i]+0))*0xa0761d6478bd642f
		}
	}
}

func (j *joiner) findTwins(weld bool) {
	count := j.firstPoints[len(j.meshes)]
	if j.given = make([]int32, count); !weld {
		return
	}
	hashes := make([]uint64, count)
	for i := range j.meshes {
		j.meshes[i].hashes(hashes[j.firstPoints[i]:j.firstPoints[i+1]])
	}
	j.twins, count = new(table).number(nil, hashes, count)
	j.numbers = make([]int32, count)
}

func (j *joiner) reserve(spans []Span) {
	cells, corners, points := 0, 0, len(j.given)
	for _, s := range spans {
		m := &j.meshes[s.Mesh]
		cells, corners = cells+s.To-s.From, corners+int(m.offset(s.To)-m.offset(s.From))
	}
	if j.twins != nil {
		points = len(j.numbers)
	}
	j.Points, j.Types = make([]float32, 0, 3*points), make([]dataset.CellType, 0, cells)
	j.Offsets, j.Connectivity = make([]int64, 1, cells+1), make([]int32, 0, corners)
	for i := 0; len(j.meshes) > 0 && i < len(j.meshes[0].Fields); i++ {
		f := Field{Values: make([]float32, 0, points)}
		if j.meshes[0].Fields[i].OnCells {
			f = Field{make([]float32, 0, cells), true}
		}
		j.Fields = append(j.Fields, f)
	}
}

// WithEvenOffsets returns the mesh with only the first two of its offsets, if all its cells have equally many points.
// Only [Join] takes such a mesh.
func (d Data) WithEvenOffsets() Data {
	for cell, offset := range d.Offsets {
		if offset != int64(cell)*d.Offsets[min(1, len(d.Types))] {
			return d
		}
	}
	d.Offsets = d.Offsets[:min(2, len(d.Offsets))]
	return d
}

func (d *Data) offset(cell int) int64 {
	if cell < len(d.Offsets) {
		return d.Offsets[cell]
	}
	return int64(cell) * d.Offsets[1]
}

// add adds some cells, given 1 more than the new number of each of their mesh's points that has one.
func (j *joiner) add(s Span, given []int32) {
	m, start := &j.meshes[s.Mesh], len(j.Connectivity)
	corners := m.Connectivity[m.offset(s.From):m.offset(s.To)]
	j.Connectivity = j.Connectivity[:start+len(corners)]
	for i, point := range corners {
		if given[point] == 0 {
			given[point] = j.addPoint(m, point, j.firstPoints[s.Mesh]+int(point))
		}
		j.Connectivity[start+i] = given[point] - 1
	}
	for cell, shift := s.From, int64(start)-m.offset(s.From); cell < s.To; cell++ {
		j.Offsets = append(j.Offsets, m.offset(cell+1)+shift)
	}
	j.Types = append(j.Types, m.Types[s.From:s.To]...)
	for i, f := range m.Fields {
		if f.OnCells {
			j.Fields[i].Values = append(j.Fields[i].Values, f.Values[s.From:s.To]...)
		}
	}
}

// addPoint returns 1 more than the new number of a mesh's point, which has some number among all.
func (j *joiner) addPoint(m *Data, point int32, amongAll int) int32 {
	next := int32(len(j.Points)/3 + 1)
	if j.twins != nil {
		if number := &j.numbers[j.twins[amongAll]]; *number == 0 {
			*number = next
		} else if j.point(*number-1) == m.point(point) { // or else two places have one hash
			return *number
		}
	}
	j.copyPoint(m, point)
	return next
}

func (j *joiner) copyPoint(m *Data, point int32) {
	at := m.point(point)
	j.Points = append(j.Points, at.x, at.y, at.z)
	for i := range m.Fields {
		if f := &m.Fields[i]; !f.OnCells {
			j.Fields[i].Values = append(j.Fields[i].Values, f.Values[point])
		}
	}
}

// addPolyhedra is add for cells among which some may need points of their own.
func (j *joiner) addPolyhedra(s Span) {
	m, given, twins := &j.meshes[s.Mesh], j.given[j.firstPoints[s.Mesh]:], j.twins[j.firstPoints[s.Mesh]:]
	var welded []int32
	for cell := s.From; cell < s.To; cell++ {
		corners, one := m.Connectivity[m.offset(cell):m.offset(cell+1)], Span{s.Mesh, cell, cell + 1}
		welded = welded[:0]
		for _, point := range corners {
			welded = append(welded, twins[point])
		}
		if m.Types[cell] != dataset.Polyhedron || !closesEarly(corners, welded) {
			j.add(one, given)
			continue
		}
		shared := map[int32]int32{}
		for _, point := range corners {
			if _, seen := shared[point]; !seen {
				j.private = append(j.private, int32(len(j.Points)/3))
				j.copyPoint(m, point)
				shared[point], given[point] = given[point], int32(len(j.Points)/3)
			}
		}
		j.add(one, given)
		for point, number := range shared {
			given[point] = number
		}
	}
}

func closesEarly(polyhedron, welded []int32) bool {
	for start, face := range dataset.Faces(polyhedron) {
		if slices.Contains(welded[start+1:start+len(face)], welded[start]) {
			return true
		}
	}
	return false
}

// Triangulated returns the mesh with triangles in the place of its other sheets.
func (d Data) Triangulated() Data {
	isOtherSheet := func(kind dataset.CellType) bool { return kind != dataset.Triangle && Dimensions(kind) == 2 }
	if !slices.ContainsFunc(d.Types, isOtherSheet) {
		return d
	}
	m := newMaker(&d)
	for cell, kind := range d.Types {
		if s := m.load(int32(cell)); isOtherSheet(kind) {
			m.sheet(s, m.addTriangle)
		} else {
			m.addWhole()
		}
	}
	return m.finish().Data
}
