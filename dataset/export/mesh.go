package export

import (
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Mesh is cells over points, in memory. Particles are cells of one point.
type Mesh struct {
	Points Array // of Float32 or Float64
	dataset.Cells
	Arrays []Array
	Moment
}

// Array is values in the machine's byte order, with their components interleaved. Its type is not Float16.
type Array struct {
	dataset.Array
	Bytes []byte
}

// ArrayOf wraps some values without copying them.
func ArrayOf[T dataset.Number](name string, on dataset.Association, components int, values []T) Array {
	kind := dataset.Type(reflect.TypeFor[T]().Name())
	return Array{dataset.Array{Name: name, Association: on, Type: kind, Components: components}, slicex.View[byte](values)}
}

// Tuples counts the array's points or cells.
func (a *Array) Tuples() int { return len(a.Bytes) / a.TupleBytes() }

// TupleBytes returns the size of the values of one point or cell.
func (a *Array) TupleBytes() int { return a.Components * a.Type.Size() }

// Tuple returns the bytes of one point or cell.
func (a *Array) Tuple(i int) []byte { return a.Bytes[i*a.TupleBytes():][:a.TupleBytes()] }

func (a *Array) block() block {
	return block{Array: a.Array, tuples: a.Tuples(), write: func(w io.Writer) error {
		_, err := w.Write(a.Bytes)
		return err
	}}
}

func blockOf[T dataset.Number](name string, values []T) block {
	a := ArrayOf(name, "", 1, values)
	return a.block()
}

// valuesAs returns an array's values in some type, without a copy if that is their own.
func valuesAs[T float32 | float64](a *Array) []T {
	if a.Type == ArrayOf[T]("", "", 1, nil).Type {
		return slicex.View[T](a.Bytes)
	}
	values := make([]T, a.Tuples()*a.Components)
	dataset.Decode(values, a.Bytes, dataset.Column{Type: a.Type})
	return values
}

// Append adds values in the array's type, whose range must hold them. NaN becomes a whole number's 0.
// Whole numbers of 64 bits, which float64 would round, come as their bits in its memory.
func (a *Array) Append(values []float64) {
	start := len(a.Bytes)
	a.Bytes = slices.Grow(a.Bytes, len(values)*a.Type.Size())[:start+len(values)*a.Type.Size()]
	switch dst := a.Bytes[start:]; a.Type {
	case dataset.Float64, dataset.Int64, dataset.Uint64:
		copy(slicex.View[float64](dst), values)
	case dataset.Float32:
		narrow := slicex.View[float32](dst)
		for i, v := range values {
			narrow[i] = float32(v)
		}
	case dataset.Int8, dataset.Uint8:
		truncate(dst, values)
	case dataset.Int16, dataset.Uint16:
		truncate(slicex.View[uint16](dst), values)
	case dataset.Int32, dataset.Uint32:
		truncate(slicex.View[uint32](dst), values)
	}
}

// truncate keeps the low bits of each whole part, which is right for a signed type too.
func truncate[T uint8 | uint16 | uint32](dst []T, values []float64) {
	for i, v := range values {
		if dst[i] = 0; !math.IsNaN(v) {
			dst[i] = T(int64(v))
		}
	}
}

func (m *Mesh) arraysOn(on dataset.Association) []Array {
	return slices.DeleteFunc(slices.Clone(m.Arrays), func(a Array) bool { return a.Association != on })
}

// allAre reports whether the mesh has no other type of cell.
func (m *Mesh) allAre(kind dataset.CellType) bool {
	return !slices.ContainsFunc(m.Types, func(other dataset.CellType) bool { return other != kind })
}

// remake returns a mesh with the same points and other cells, which some passes over its own give. Each takes the values of
// the cell that it came from.
func (m *Mesh) remake(passes int, remake func(pass int, kind dataset.CellType, corners []int32, to *dataset.Cells)) *Mesh {
	made := &Mesh{Points: m.Points, Cells: dataset.Cells{Offsets: []int64{0}}, Arrays: slices.Clone(m.Arrays), Moment: m.Moment}
	var from []int
	for pass := range passes {
		for cell, kind := range m.Types {
			for remake(pass, kind, m.Corners(cell), &made.Cells); len(from) < len(made.Types); {
				from = append(from, cell)
			}
		}
	}
	for i := range made.Arrays {
		if a := &made.Arrays[i]; a.Association == dataset.OnCells {
			a.Bytes = make([]byte, 0, len(from)*a.TupleBytes())
			for _, cell := range from {
				a.Bytes = append(a.Bytes, m.Arrays[i].Tuple(cell)...)
			}
		}
	}
	return made
}

// triangles returns the mesh's triangles alone.
func (m *Mesh) triangles() *Mesh {
	if m.allAre(dataset.Triangle) {
		return m
	}
	return m.remake(1, func(_ int, kind dataset.CellType, corners []int32, to *dataset.Cells) {
		if kind == dataset.Triangle {
			to.Append(kind, corners)
		}
	})
}

// segments returns the mesh's lines alone, each of two points.
func (m *Mesh) segments() *Mesh {
	return m.remake(1, func(_ int, kind dataset.CellType, corners []int32, to *dataset.Cells) {
		for i := 1; i < len(corners) && (kind == dataset.Line || kind == dataset.PolyLine); i++ {
			to.Append(dataset.Line, corners[i-1:i+1])
		}
	})
}

// dots returns the points of the mesh's cells that are no more than that.
func (m *Mesh) dots() (points []int32) {
	for cell, kind := range m.Types {
		if kind == dataset.Vertex || kind == dataset.PolyVertex {
			points = append(points, m.Corners(cell)...)
		}
	}
	return points
}

// names gives out names that differ, for formats that have fewer characters than arrays' names do.
type names map[string]bool

func (taken names) unique(name string) string {
	for n, first := 2, name; taken[name]; n++ {
		name = fmt.Sprint(first, "_", n)
	}
	taken[name] = true
	return name
}

// polyhedra is the cells of a mesh in the terms of VTK, whose connectivity has each point of a polyhedron once.
type polyhedra struct {
	dataset.Cells
	// faces has all faces as if they were cells, and ends says how many there are up to each cell, and then in all.
	faces dataset.Cells
	ends  []int64
}

// withFacesApart returns the mesh's cells as they are if neither it nor another section has polyhedra.
func (m *Mesh) withFacesApart(othersHave bool) (p polyhedra) {
	if !othersHave && !slices.Contains(m.Types, dataset.Polyhedron) {
		return polyhedra{Cells: m.Cells}
	}
	p.Offsets, p.faces.Offsets, p.ends = []int64{0}, []int64{0}, []int64{0}
	for cell, kind := range m.Types {
		corners := m.Corners(cell)
		if kind == dataset.Polyhedron {
			for _, face := range dataset.Faces(corners) {
				p.faces.Append(dataset.Polygon, face)
			}
			corners = slices.Compact(slices.Sorted(slices.Values(corners)))
		}
		p.Append(kind, corners)
		p.ends = append(p.ends, int64(len(p.faces.Types)))
	}
	return p
}

// NarrowPoints holds the points in single precision if that changes none of them, and reports whether it does.
func (m *Mesh) NarrowPoints() bool {
	if slices.ContainsFunc(valuesAs[float64](&m.Points), func(x float64) bool { return float64(float32(x)) != x }) {
		return false
	}
	m.Points = ArrayOf(m.Points.Name, dataset.OnPoints, 3, valuesAs[float32](&m.Points))
	return true
}
