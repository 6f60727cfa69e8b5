package export

import (
	"bytes"
	"io"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
)

// Section is some consecutive points and cells of a file's mesh. Its corners count among all the points, unless the format is
// [Format.Unnumbered]. Sections can be written apart, in any order, and give the same bytes as their whole.
type Section struct {
	*Mesh
	// Before sums up the earlier sections, and All all of them.
	Before, All Tally
}

// Tally is all that one section must know of the others.
type Tally struct {
	Points int
	// Cells counts a polyhedron's points once each. Lists has the cells of each of [polyLists].
	Cells, Faces Count
	Lists        [len(polyLists)]Count

	Triangles, Segments, Dots, Polyhedra int
	Curved                               bool
	// Bounds is known only to a format that states it.
	Bounds geom.Box
}

// Count is a number of cells, and of their corners.
type Count struct{ Cells, Corners int }

func (c Count) plus(other Count) Count {
	return Count{c.Cells + other.Cells, c.Corners + other.Corners}
}

// Plus returns the tally of two sections together.
func (t Tally) Plus(other Tally) Tally {
	if t.Points == 0 {
		t.Bounds = other.Bounds
	} else if other.Points > 0 {
		t.Bounds = t.Bounds.Union(other.Bounds)
	}
	t.Points, t.Cells, t.Faces, t.Curved = t.Points+other.Points, t.Cells.plus(other.Cells), t.Faces.plus(other.Faces), t.Curved || other.Curved
	t.Triangles, t.Segments, t.Dots, t.Polyhedra = t.Triangles+other.Triangles, t.Segments+other.Segments, t.Dots+other.Dots, t.Polyhedra+other.Polyhedra
	for list := range t.Lists {
		t.Lists[list] = t.Lists[list].plus(other.Lists[list])
	}
	return t
}

// Tally sums up a mesh, however its points are numbered.
func (f Format) Tally(m *Mesh) Tally {
	t, apart := Tally{Points: m.Points.Tuples()}, m.withFacesApart(false)
	t.Cells, t.Faces = Count{len(m.Types), len(apart.Connectivity)}, Count{len(apart.faces.Types), len(apart.faces.Connectivity)}
	for from, to := 0, 0; from < len(m.Types); from = to {
		kind := m.Types[from]
		for to < len(m.Types) && m.Types[to] == kind {
			to++
		}
		run := Count{to - from, int(m.Offsets[to] - m.Offsets[from])}
		t.Lists[polyListOf(kind)], t.Curved = t.Lists[polyListOf(kind)].plus(run), t.Curved || kind.Curved()
		switch kind {
		case dataset.Triangle:
			t.Triangles += run.Cells
		case dataset.Polyhedron:
			t.Polyhedra += run.Cells
		case dataset.Vertex, dataset.PolyVertex:
			t.Dots += run.Corners
		case dataset.Line, dataset.PolyLine:
			for cell := from; cell < to; cell++ {
				t.Segments += max(len(m.Corners(cell))-1, 0)
			}
		}
	}
	if f.statesBounds {
		t.Bounds.Min, t.Bounds.Max = bulk.Bounds(valuesAs[float64](&m.Points))
	}
	return t
}

// arrayBlock returns the block of an array on the section's points or cells.
func (s *Section) arrayBlock(a Array) block {
	b := a.block()
	if b.before, b.tuples = s.Before.Points, s.All.Points; a.Association == dataset.OnCells {
		b.before, b.tuples = s.Before.Cells.Cells, s.All.Cells.Cells
	}
	return b
}

func (s *Section) blocks() (all []block) {
	for i, a := range s.Arrays {
		all = append(all, s.arrayBlock(a))
		all[i].array = i
	}
	return all
}

func (s *Section) pointsBlock() block {
	b := s.arrayBlock(s.Points)
	b.Name = "Points"
	return b
}

// Frame says where each of a file's arrays begins. Those of a grid come in the order of [Grid.Arrays].
type Frame []int64

// WriteMeshFrame writes all of a file but what its sections hold. like has their kinds of points and arrays, but no cells.
func (f Format) WriteMeshFrame(w io.WriterAt, like *Mesh, all Tally) (Frame, error) {
	planned, err := f.mesh(&Section{Mesh: like, All: all})
	if err != nil {
		return nil, err
	}
	return planned.writeFrame(w)
}

// WriteGridFrame writes all of a grid's file but its values, which it does not ask for.
func (f Format) WriteGridFrame(w io.WriterAt, g *Grid) (arrays Frame, err error) {
	planned := f.grid(g)
	all, err := planned.writeFrame(w)
	arrays = make(Frame, len(g.Arrays))
	for i := 0; i < len(all) && err == nil; i++ {
		if b := &planned.blocks[i]; b.write != nil {
			arrays[b.array] = all[i]
		}
	}
	return arrays, err
}

func (f *file) writeFrame(w io.WriterAt) (Frame, error) {
	frame, at := make(Frame, len(f.blocks)), io.NewOffsetWriter(w, 0)
	return frame, f.write(at, func(i int) (err error) {
		b := &f.blocks[i]
		if _, err = at.Write(b.lead); err == nil {
			rest := int64(b.bytes() - len(b.lead))
			frame[i], err = at.Seek(rest, io.SeekCurrent)
			frame[i] -= rest
		}
		return err
	})
}

// WriteSection passes the bytes of a section to put, with their places in the file. They are valid only during the call.
func (f Format) WriteSection(s Section, frame Frame, put func(offset int64, bytes []byte) error) error {
	planned, err := f.mesh(&s)
	var content bytes.Buffer
	for i := 0; err == nil && i < len(planned.blocks); i++ {
		b := &planned.blocks[i]
		if content.Reset(); b.write != nil {
			err = b.write(&content)
		}
		if err == nil && content.Len() > 0 {
			err = put(frame[i]+int64(b.before*b.tupleBytes()), content.Bytes())
		}
	}
	return err
}

// indexType returns the type that holds numbers up to some count.
func indexType(count int) dataset.Type {
	if count > math.MaxInt32 {
		return dataset.Int64
	}
	return dataset.Int32
}
