package mesh

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
)

// builder gathers geometry from a part's cells, one at a time. Its slices are scratch space, which serves part after part.
type builder struct {
	*Part
	Geometry
	stride   int // the points of each cell, if all are solids of one type; or else 0
	table    table
	smoother smoother
	tracer   tracer

	// For each point.
	marks    []uint8   // what cells are picked by
	dropped  []uint8   // 1 if its cells are left out; empty if that is so of no point
	levels   []float64 // contours lie where this is 0
	hashes   []uint64  // of its place; empty until placeHashes is called
	places   []int32
	balances []uint64
	means    []float32

	// For each place.
	placeBalances []uint64
	placeMarks    []uint8
	totals        []total

	// For cells, or their faces.
	kept, sifted []dataset.CellType // kept is nil until keptTypes is called, and then the part's types or sifted
	cells        []int32
	chosen       []chosenCell
	sums         []uint64 // their hashes
	numbers      []int32  // what the table made of sums
	faces        []cellFace
	unpaired     []cellFace
	outerSides   []bool // for each face of the chosen polyhedra, whether no other cell has it

	// The cell in hand.
	index      int
	drawnAs    uint32
	shape      *shape
	vertices   []vertex
	loop       []vertex
	polyhedron polyhedron
	shell      [][3]vertex
}

// chosenCell is a cell that gives geometry.
type chosenCell struct {
	cell, drawnAs int32 // these differ where a ghost stands for an owned cell that repeats it
	owned         bool  // or else it is there only for its neighbours' normals
	outer         uint8 // a bit for each face that no other cell has; for a polyhedron, 1 if it has any
	firstSide     int32 // of a polyhedron, in outerSides
}

var builders spare.Pool[builder]

// newBuilder returns a builder that holds no geometry. The caller releases it.
func newBuilder(p *Part) *builder {
	b, points := builders.Get(), len(p.Points)/3
	b.Part, b.Triangles, b.Segments = p, b.Triangles[:0], b.Segments[:0]
	b.marks, b.levels, b.hashes = slicex.Resized(b.marks, points), slicex.Resized(b.levels, points), b.hashes[:0]
	b.stride = 0
	if len(p.Types) > 0 && p.Solid(0) && p.Types[0] != dataset.Polyhedron && endOfRun(p.Types, 0) == len(p.Types) && p.Offsets[0] == 0 {
		b.stride = int(p.Offsets[1])
	}
	return b
}

// corners is Corners. In a part of one type it does not wait for the offsets, which are seldom in the cache.
func (b *builder) corners(cell int) []int32 {
	if b.stride > 0 {
		return b.Connectivity[cell*b.stride : (cell+1)*b.stride]
	}
	return b.Corners(cell)
}

func (b *builder) release() {
	b.Part, b.kept = nil, nil
	builders.Put(b)
}

// each loads in turn the cells that are owned, or else those that are not, and calls do for each.
func (b *builder) each(ctx context.Context, cells []chosenCell, owned bool, do func(*chosenCell)) error {
	for i := range cells {
		if i%4096 == 0 && ctx.Err() != nil {
			break
		}
		if c := &cells[i]; c.owned == owned {
			b.load(int(c.cell))
			b.drawnAs = b.id(int(c.drawnAs))
			do(c)
		}
	}
	return ctx.Err()
}

// addSmooth is each for all the cells, to fill an empty builder. It keeps what the owned ones add, with normals
// that are smooth over bends of up to crease degrees.
func (b *builder) addSmooth(ctx context.Context, cells []chosenCell, crease float64, add func(*chosenCell)) error {
	if err := b.each(ctx, cells, true, add); err != nil || len(b.Triangles) == 0 {
		return err
	}
	triangles, segments := len(b.Triangles), len(b.Segments)
	if err := b.each(ctx, cells, false, add); err != nil {
		return err
	}
	b.smoother.smooth(b.Triangles, triangles, crease)
	b.Triangles, b.Segments = b.Triangles[:triangles], b.Segments[:segments]
	return nil
}

func (b *builder) load(cell int) {
	points := b.corners(cell)
	s := b.polyhedron.shapeOf(&b.Mesh, b.Types[cell], points)
	vertices := slicex.Resized(b.vertices, s.corners(points))
	coordinates, colors := b.Points, b.Color.Values
	var value float32
	if b.Color.OnCells && colors != nil {
		value, colors = colors[cell], nil
	}
	for i := range vertices {
		p := int(points[s.corner(i)])
		if colors != nil {
			value = colors[p]
		}
		vertices[i] = vertex{at: (*Point)(coordinates[3*p : 3*p+3]).get(), value: value}
	}
	b.index, b.shape, b.vertices = cell, s, vertices
}

// face returns a face of the solid in hand, in scratch space.
func (b *builder) face(corners []int) []vertex {
	b.loop = b.loop[:0]
	for _, i := range corners {
		b.loop = append(b.loop, b.vertices[i])
	}
	return b.loop
}

// sheet splits the polygon or strip in hand.
func (b *builder) sheet(emit func(a, b, c vertex)) {
	if b.shape.form == polygon {
		b.shape.split(b.vertices, emit)
		return
	}
	for i := 2; i < len(b.vertices); i++ {
		emit(b.vertices[i-2], b.vertices[i-1], b.vertices[i])
	}
}

// addWhole adds the cell in hand as it is, unless it is a solid.
func (b *builder) addWhole() {
	switch b.shape.form {
	case dots:
		for _, v := range b.vertices {
			b.addSegment(v, v)
		}
	case path:
		for i := 1; i < len(b.vertices); i++ {
			b.addSegment(b.vertices[i-1], b.vertices[i])
		}
	case polygon:
		b.addPolygon(b.vertices)
	case strip:
		if b.Edges == nil {
			b.sheet(b.addTriangle)
		} else {
			b.sheet(func(p, q, r vertex) { b.addPolygon([]vertex{p, q, r}) })
		}
	}
}

// addTriangle adds a triangle, unless it has no area. Its normals are still to be set.
func (b *builder) addTriangle(p, q, r vertex) {
	if areaOf(p.at, q.at, r.at) == (vec{}) {
		return
	}
	// A literal would be built on the stack and then copied, which takes as long as all the rest.
	n := len(b.Triangles)
	if n == cap(b.Triangles) {
		b.Triangles = slices.Grow(b.Triangles, n+1)
	}
	b.Triangles = b.Triangles[:n+1]
	t := &b.Triangles[n]
	t.At[0].set(p.at)
	t.At[1].set(q.at)
	t.At[2].set(r.at)
	t.Value[0], t.Value[1], t.Value[2], t.ID = p.value, q.value, r.value, b.drawnAs
}

// flatten gives triangles one normal.
func flatten(triangles []Triangle, normal Point) {
	all := [3]Point{normal, normal, normal}
	for i := range triangles {
		triangles[i].Normal = all
	}
}

func (b *builder) addSegment(p, q vertex) {
	b.Segments = append(b.Segments, Segment{[2]Point{p.at.array(), q.at.array()}, [2]float32{p.value, q.value}, b.drawnAs})
}

// finish gives away the geometry that is inside the clip box.
func (b *builder) finish() Geometry {
	if b.Edges != nil {
		return b.finishEdges()
	}
	if b.Clip != nil {
		return b.clip(*b.Clip)
	}
	g := b.Geometry
	b.Geometry = *spareGeometry.Get()
	return g
}
