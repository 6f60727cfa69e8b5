package stl

import (
	"errors"
	"math"
	"math/bits"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/surface"
)

// builder gathers facets, and numbers their distinct corners. A table of its own takes a fraction of a map's memory and time.
type builder[T float32 | float64] struct {
	surface.Mesh
	points []T
	// slots holds one more than the number of a point, at or after the place that its hash gives.
	slots []int32
	// faulty says that some corner is not a number.
	faulty bool
}

// newBuilder makes room for a closed surface of so many triangles, which has half as many points.
func newBuilder[T float32 | float64](triangles int) *builder[T] {
	b := &builder[T]{points: make([]T, 0, 3*(triangles/2+8)), slots: make([]int32, 2<<bits.Len(uint(triangles/2+8)))}
	b.GroupWord = "solid"
	b.Cells = dataset.Cells{Types: make([]dataset.CellType, 0, triangles), Offsets: make([]int64, 1, triangles+1), Connectivity: make([]int32, 0, 3*triangles)}
	return b
}

// add takes a facet, unless two of a triangle's corners are one point.
func (b *builder[T]) add(corners []T) {
	first := len(b.Cells.Connectivity)
	for ; len(corners) >= 3; corners = corners[3:] {
		b.Cells.Connectivity = append(b.Cells.Connectivity, b.number([3]T(corners)))
	}
	if p := b.Cells.Connectivity[first:]; len(p) == 3 && (p[0] == p[1] || p[1] == p[2] || p[0] == p[2]) {
		b.Cells.Connectivity = b.Cells.Connectivity[:first]
		return
	}
	b.Cells.End(dataset.PolygonOf(len(b.Cells.Connectivity) - first))
}

func (b *builder[T]) number(p [3]T) int32 {
	if math.IsNaN(float64(p[0] + p[1] + p[2])) { // it would equal no point, and so crowd the table
		b.faulty = true
		return 0
	}
	slot := b.find(p)
	if *slot != 0 {
		return *slot - 1
	}
	b.points = append(b.points, p[:]...)
	count := len(b.points) / 3
	if *slot = int32(count); 2*count > len(b.slots) {
		b.slots = make([]int32, 2*len(b.slots))
		for i := range count {
			*b.find([3]T(b.points[3*i:])) = int32(i + 1)
		}
	}
	return int32(count - 1)
}

// find returns the slot that holds a point, or the empty one where it belongs.
func (b *builder[T]) find(p [3]T) *int32 {
	const golden = 0x9e3779b97f4a7c15
	var hash uint64
	for _, x := range p {
		high, low := bits.Mul64(hash^math.Float64bits(float64(x+0)), golden) // adding 0 turns -0 into 0
		hash = high ^ low
	}
	for ; ; hash++ {
		slot := &b.slots[hash&uint64(len(b.slots)-1)]
		if *slot == 0 || [3]T(b.points[3*int(*slot-1):]) == p {
			return slot
		}
	}
}

// mesh returns the result, unless reading ended in an error.
func (b *builder[T]) mesh(err error) (*surface.Mesh, error) {
	if err == nil && b.faulty {
		err = errors.New("the file is corrupt: a corner has a coordinate that is not finite")
	}
	m := b.Mesh // a copy, so that the table can be freed
	m.Points, m.Count = dataset.Memory(b.points, 3), len(b.points)/3
	return &m, err
}
