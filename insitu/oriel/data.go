package oriel

// #include "oriel.h"
import "C"

import (
	"cmp"
	"reflect"
	"unsafe"
)

// Number is the types that values can have.
type Number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

var types = map[reflect.Kind]C.int{
	reflect.Int8: C.ORIEL_INT8, reflect.Uint8: C.ORIEL_UINT8, reflect.Int16: C.ORIEL_INT16, reflect.Uint16: C.ORIEL_UINT16,
	reflect.Int32: C.ORIEL_INT32, reflect.Uint32: C.ORIEL_UINT32, reflect.Int64: C.ORIEL_INT64, reflect.Uint64: C.ORIEL_UINT64,
	reflect.Float32: C.ORIEL_FLOAT32, reflect.Float64: C.ORIEL_FLOAT64,
}

// Array is values in the simulation's memory. Fields left at 0 mean one component, on points, packed, x fastest.
type Array struct {
	Name       string
	Components int
	OnCells    bool
	// Stride is the number of values to the next sample along x, y and z. Lists use the first alone.
	Stride          [3]int
	ComponentStride int

	bytes []byte
	kind  reflect.Type
}

// Values returns an array over a slice, without copying it.
func Values[T Number](name string, values []T) Array {
	kind := reflect.TypeFor[T]()
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(kind.Size()))
	return Array{Name: name, bytes: bytes, kind: kind}
}

// Vectors is Values for several components, side by side.
func Vectors[T Number](name string, values []T, components int) Array {
	a := Values(name, values)
	a.Components = components
	return a
}

// Grid is a grid along x, y and z. A plane has one point along an axis.
type Grid struct {
	Points [3]int
	// A spacing of 0 means 1.
	Origin, Spacing [3]float64
	// Coordinates, for a rectilinear grid, are the rising positions of an axis's points.
	Coordinates [3][]float64
}

// Block is the samples of a grid that an array holds, and the layers of ghosts around them, which are left out.
type Block struct{ Start, Size, GhostsBefore, GhostsAfter [3]int }

// Mesh is a piece of an unstructured mesh. Shapes are VTK's numbers. A polyhedron's part of Connectivity is the
// number of its faces, and then for each face the number of its corners and the corners.
type Mesh struct {
	Points, Cells int
	Positions     Array
	Connectivity  []int32
	// Offsets has Cells+1 places in Connectivity. They are needed unless all cells have one fixed shape.
	Offsets []int32
	// Shapes has an entry for each cell, or one for all.
	Shapes []uint8
}

func int64s(v [3]int) [3]C.int64_t {
	return [3]C.int64_t{C.int64_t(v[0]), C.int64_t(v[1]), C.int64_t(v[2])}
}

// array makes sure that the slice holds all of the samples, which C cannot.
func (s *Simulation) array(a Array, samples [3]int) (C.oriel_array, error) {
	if a.kind == nil {
		return C.oriel_array{}, s.reject("the array %s was not made by Values or Vectors", a.Name)
	}
	size, components, across := int(a.kind.Size()), cmp.Or(a.Components, 1), cmp.Or(a.ComponentStride, 1)
	packed, last, forward := 1, float64(components-1)*float64(across), across > 0
	if across == 1 {
		packed = components
	}
	for axis, count := range samples {
		stride := cmp.Or(a.Stride[axis], packed)
		a.Stride[axis], packed = stride*size, stride*count
		last, forward = last+float64(count-1)*float64(stride), forward && stride >= 0
	}
	if held := len(a.bytes) / size; min(samples[0], samples[1], samples[2]) > 0 && (!forward || last >= float64(held)) {
		return C.oriel_array{}, s.reject("%s has %d values, too few for %v samples with its components and strides", a.Name, held, samples)
	}
	c := C.oriel_array{
		name: s.text(a.Name), data: pin(s, a.bytes), _type: types[a.kind.Kind()], components: C.int(components),
		stride: int64s(a.Stride), component_stride: C.int64_t(across * size),
	}
	if a.OnCells {
		c.on_cells = 1
	}
	return c, nil
}

// PublishBlock adds a block of one field to a data set. It is copied if the step is wanted.
func (s *Simulation) PublishBlock(set string, grid Grid, block Block, field Array) error {
	return s.publishBlock(set, nil, grid, block, field)
}

// PublishAMRBlock is PublishBlock for one level of an adaptive grid, of which level 0 is the coarsest. The grid is as
// fine as that level, and the blocks may differ at every step.
func (s *Simulation) PublishAMRBlock(set string, level int, grid Grid, block Block, field Array) error {
	return s.publishBlock(set, &level, grid, block, field)
}

func (s *Simulation) publishBlock(set string, level *int, grid Grid, block Block, field Array) error {
	defer s.pinned.Unpin()
	g := C.oriel_grid{points: int64s(grid.Points)}
	var samples [3]int
	for axis, along := range grid.Coordinates {
		if along != nil && len(along) != grid.Points[axis] {
			return s.reject("the grid of %s has %d points along %c, but %d coordinates", set, grid.Points[axis], "xyz"[axis], len(along))
		}
		g.origin[axis], g.spacing[axis], g.coordinates[axis] = C.double(grid.Origin[axis]), C.double(grid.Spacing[axis]), (*C.double)(pin(s, along))
		samples[axis] = block.GhostsBefore[axis] + block.Size[axis] + block.GhostsAfter[axis]
	}
	values, err := s.array(field, samples)
	if err != nil {
		return err
	}
	b := C.oriel_block{int64s(block.Start), int64s(block.Size), int64s(block.GhostsBefore), int64s(block.GhostsAfter)}
	if level != nil {
		return s.result(C.oriel_publish_amr_block(s.o, s.text(set), C.int(*level), &g, &b, &values))
	}
	return s.result(C.oriel_publish_block(s.o, s.text(set), &g, &b, &values))
}

// lists converts a piece's positions, which come first, and its fields.
func (s *Simulation) lists(points, cells int, positions Array, fields []Array) ([]C.oriel_array, error) {
	lists := make([]C.oriel_array, len(fields)+2) // one to spare, so that the first field has an address
	for i, a := range append([]Array{positions}, fields...) {
		count := points
		if a.OnCells && i > 0 {
			count = cells
		}
		var err error
		if lists[i], err = s.array(a, [3]int{count, 1, 1}); err != nil {
			return nil, err
		}
	}
	return lists, nil
}

// PublishParticles adds particles to a data set. They are copied if the step is wanted.
func (s *Simulation) PublishParticles(set string, count int, positions Array, fields ...Array) error {
	defer s.pinned.Unpin()
	lists, err := s.lists(count, 0, positions, fields)
	if err != nil {
		return err
	}
	return s.result(C.oriel_publish_particles(s.o, s.text(set), C.int64_t(count), &lists[0], &lists[1], C.int(len(fields))))
}

// PublishMesh adds a piece of a mesh to a data set. It is copied if the step is wanted.
func (s *Simulation) PublishMesh(set string, mesh Mesh, fields ...Array) error {
	defer s.pinned.Unpin()
	lists, err := s.lists(mesh.Points, mesh.Cells, mesh.Positions, fields)
	if err != nil {
		return err
	}
	m := C.oriel_mesh{
		points: C.int64_t(mesh.Points), cells: C.int64_t(mesh.Cells), positions: lists[0], index_type: C.ORIEL_INT32,
		connectivity: pin(s, mesh.Connectivity), offsets: pin(s, mesh.Offsets),
	}
	if len(mesh.Shapes) == 1 {
		m.shape = C.int(mesh.Shapes[0])
	} else {
		m.shapes = (*C.uint8_t)(pin(s, mesh.Shapes))
	}
	if len(mesh.Shapes) != 1 && len(mesh.Shapes) != mesh.Cells || len(mesh.Offsets) > 0 && len(mesh.Offsets) != mesh.Cells+1 {
		return s.reject("%d shapes and %d offsets do not describe the %d cells of %s", len(mesh.Shapes), len(mesh.Offsets), mesh.Cells, set)
	}
	if length := C.oriel_connectivity_length(&m); int(length) > len(mesh.Connectivity) {
		return s.reject("the cells of %s have %d corners, but its connectivity has %d", set, length, len(mesh.Connectivity))
	}
	return s.result(C.oriel_publish_mesh(s.o, s.text(set), &m, &lists[1], C.int(len(fields))))
}
