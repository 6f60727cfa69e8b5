package mesh

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/internal/parallel"
)

// Span is the cells [From, To) of one of several meshes.
type Span struct{ Mesh, From, To int }

// Join returns some cells of some meshes, which have the same fields, in the order of the spans. Its points are numbered as
// they are first used. With weld, points that have the same place and values are one point. A polyhedron in which that would
// close a face early keeps points of its own, which private lists.
func Join(meshes []Data, spans []Span, weld bool, threads int) (all Data, private []int32) {
	j := joiner{meshes: meshes, threads: threads, firstPoints: make([]int, len(meshes)+1)}
	for i := range meshes {
		j.firstPoints[i+1] = j.firstPoints[i] + len(meshes[i].Points)/3
	}
	j.findTwins(weld)
	j.reserve(spans)
	j.inParallel(2, func(task int) {
		if task == 0 {
			j.addCorners(spans)
		} else {
			j.addCells(spans)
		}
	})
	j.copyPoints()
	return j.Data, j.private
}

type joiner struct {
	Data
	meshes      []Data
	threads     int
	firstPoints []int // of each mesh among all

	// twins has the same number for points that may be one, and a negative one for each that surely stands alone.
	// numbers has, for each of the former, 1 more than the new number of the first that was used. given is the same for
	// each of all points.
	twins, numbers, given []int32
	sources               []source // of each new point
	private               []int32
}

type source struct{ mesh, point int32 }

func (j *joiner) inParallel(n int, do func(i int)) {
	_ = parallel.Do(context.Background(), j.threads, n, func(_, i int) { do(i) }) // it fails only if it is cancelled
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
	if j.given = hugepage.Make[int32](count); !weld {
		return
	}
	hashes := hugepage.Make[uint64](count)
	j.inParallel(len(j.meshes), func(i int) { j.meshes[i].hashes(hashes[j.firstPoints[i]:j.firstPoints[i+1]]) })
	// Most points have no twin. Two bits for each of many buckets tell that far more quickly than a table would.
	shift := 64 - max(bits.Len(uint(count))+3, 6)
	buckets := make([]struct{ once, twice uint64 }, 1<<(64-shift-6))
	for _, hash := range hashes {
		b, mask := &buckets[hash>>shift/64], uint64(1)<<(hash>>shift%64)
		b.once, b.twice = b.once|mask, b.twice|b.once&mask
	}
	j.twins = hugepage.Make[int32](count)
	var doubtful []int32
	for i, hash := range hashes {
		if j.twins[i] = ^int32(i); buckets[hash>>shift/64].twice>>(hash>>shift%64)&1 != 0 {
			hashes[len(doubtful)], doubtful = hash, append(doubtful, int32(i))
		}
	}
	numbers, count := new(table).number(nil, hashes[:len(doubtful)], len(doubtful))
	for i, point := range doubtful {
		j.twins[point] = numbers[i]
	}
	j.numbers = make([]int32, count)
}

func (j *joiner) reserve(spans []Span) {
	cells, corners := 0, 0
	for _, s := range spans {
		m := &j.meshes[s.Mesh]
		cells, corners = cells+s.To-s.From, corners+int(m.offset(s.To)-m.offset(s.From))
	}
	j.sources, j.Types = hugepage.Make[source](len(j.given))[:0], make([]dataset.CellType, 0, cells)
	j.Offsets, j.Connectivity = hugepage.Make[int64](cells + 1)[:1], hugepage.Make[int32](corners)[:0]
	for i := 0; len(j.meshes) > 0 && i < len(j.meshes[0].Fields); i++ {
		if j.Fields = append(j.Fields, Field{}); j.meshes[0].Fields[i].OnCells {
			j.Fields[i] = Field{hugepage.Make[float32](cells)[:0], true}
		}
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

// addCells adds all that the cells have but their corners.
func (j *joiner) addCells(spans []Span) {
	offsets, types := j.Offsets, j.Types
	for _, s := range spans {
		m := &j.meshes[s.Mesh]
		for cell, shift := s.From, offsets[len(offsets)-1]-m.offset(s.From); cell < s.To; cell++ {
			offsets = append(offsets, m.offset(cell+1)+shift)
		}
		types = append(types, m.Types[s.From:s.To]...)
		for i, f := range m.Fields {
			if f.OnCells {
				j.Fields[i].Values = append(j.Fields[i].Values, f.Values[s.From:s.To]...)
			}
		}
	}
	j.Offsets, j.Types = offsets, types
}

func (j *joiner) addCorners(spans []Span) {
	for _, s := range spans {
		if j.twins != nil && slices.Contains(j.meshes[s.Mesh].Types[s.From:s.To], dataset.Polyhedron) {
			j.addPolyhedra(s)
		} else {
			j.add(s, j.given[j.firstPoints[s.Mesh]:])
		}
	}
}

// add adds some cells' corners, given 1 more than the new number of each of their mesh's points that has one.
func (j *joiner) add(s Span, given []int32) {
	m, start := &j.meshes[s.Mesh], len(j.Connectivity)
	corners := m.Connectivity[m.offset(s.From):m.offset(s.To)]
	j.Connectivity = j.Connectivity[:start+len(corners)]
	added := j.Connectivity[start:][:len(corners)]
	for i, point := range corners {
		if given[point] == 0 {
			given[point] = j.addPoint(source{int32(s.Mesh), point})
		}
		added[i] = given[point] - 1
	}
}

// addPoint returns 1 more than a point's new number.
func (j *joiner) addPoint(p source) int32 {
	next := int32(len(j.sources) + 1)
	if at := j.firstPoints[p.mesh] + int(p.point); j.twins != nil && j.twins[at] >= 0 {
		if number := &j.numbers[j.twins[at]]; *number == 0 {
			*number = next
		} else if j.place(j.sources[*number-1]) == j.place(p) { // or else two places have one hash
			return *number
		}
	}
	j.sources = append(j.sources, p)
	return next
}

func (j *joiner) place(p source) xyz { return j.meshes[p.mesh].point(p.point) }

// copyPoints fills the new points and their values from their sources.
func (j *joiner) copyPoints() {
	j.Points = hugepage.Make[float32](3 * len(j.sources))
	for i := range j.Fields {
		if !j.Fields[i].OnCells {
			j.Fields[i].Values = hugepage.Make[float32](len(j.sources))
		}
	}
	const together = 1 << 16
	j.inParallel(len(j.sources)/together+1, func(n int) {
		for at, end := n*together, min((n+1)*together, len(j.sources)); at < end; {
			run := j.sources[at:end]
			if other := slices.IndexFunc(run, func(p source) bool { return p.mesh != run[0].mesh }); other >= 0 {
				run = run[:other]
			}
			j.copyRun(at, run)
			at += len(run)
		}
	})
}

// copyRun is copyPoints for the new points from one on, which all come from one mesh.
func (j *joiner) copyRun(at int, run []source) {
	m := &j.meshes[run[0].mesh]
	for i, p := range run {
		(*Point)(j.Points[3*(at+i):]).set(m.point(p.point))
	}
	for k, f := range m.Fields {
		if f.OnCells {
			continue
		}
		values := j.Fields[k].Values[at:][:len(run)]
		for i, p := range run {
			values[i] = f.Values[p.point]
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
				j.private, j.sources = append(j.private, int32(len(j.sources))), append(j.sources, source{int32(s.Mesh), point})
				shared[point], given[point] = given[point], int32(len(j.sources))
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
