package mesh

import (
	"context"
	"slices"
)

// builder gathers geometry from a part's cells, one at a time.
type builder struct {
	*Part
	Geometry
	ghost []bool // for each triangle: it is there only for its neighbours' normals
	// standsFor gives, for a cell that is not owned, the owned one that repeats it.
	standsFor map[int]int

	// The cell in hand.
	index, drawnAs int
	shape          *shape
	vertices       []vertex
	loop           []vertex // scratch
	links          []link   // scratch
	apex           vertex   // scratch
}

// each loads the given cells in turn, and calls do for each.
func (b *builder) each(ctx context.Context, cells []int32, do func()) error {
	for i, cell := range cells {
		if i%4096 == 0 && ctx.Err() != nil {
			break
		}
		b.load(int(cell))
		do()
	}
	return ctx.Err()
}

func (b *builder) load(cell int) {
	b.index, b.shape, b.vertices = cell, &shapes[b.Types[cell]], b.vertices[:0]
	b.drawnAs = cell
	if twin, ok := b.standsFor[cell]; ok {
		b.drawnAs = twin
	}
	points := b.Corners(cell)
	for i := range points {
		p := points[b.shape.corner(i)]
		b.vertices = append(b.vertices, vertex{at: b.point(p), value: b.Color.at(cell, p)})
	}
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
		triangulate(b.vertices, emit)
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
	case polygon, strip:
		b.sheet(b.addTriangle)
	}
}

func (b *builder) addTriangle(p, q, r vertex) {
	area := areaVector(p.at, q.at, r.at)
	if area.Length() == 0 {
		return
	}
	normal := narrow(area.Unit())
	b.Triangles = append(b.Triangles, Triangle{
		At:     [3]Point{p.at, q.at, r.at},
		Normal: [3]Point{normal, normal, normal},
		Value:  [3]float32{p.value, q.value, r.value},
		ID:     b.id(b.drawnAs),
	})
	b.ghost = append(b.ghost, !b.owns(b.drawnAs))
}

func (b *builder) addSegment(p, q vertex) {
	if b.owns(b.drawnAs) {
		b.Segments = append(b.Segments, Segment{[2]Point{p.at, q.at}, [2]float32{p.value, q.value}, b.id(b.drawnAs)})
	}
}

// finish returns the owned geometry that is inside the clip box.
func (b *builder) finish() Geometry {
	owned := b.Triangles[:0]
	for i, t := range b.Triangles {
		if !b.ghost[i] {
			owned = append(owned, t)
		}
	}
	g := Geometry{slices.Clip(owned), b.Segments}
	if b.Clip != nil {
		return g.clip(*b.Clip)
	}
	return g
}

// pick lists the cells that the part keeps and that want accepts.
func (p *Part) pick(want func(cell int) bool) []int32 {
	var cells []int32
	for cell := range p.Types {
		if want(cell) && p.keeps(cell) {
			cells = append(cells, int32(cell))
		}
	}
	return cells
}
