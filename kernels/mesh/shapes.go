package mesh

import (
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
)

// form says how a cell's points are joined.
type form int

const (
	empty form = iota
	dots
	path
	polygon
	strip
	solid
)

// shape describes one of VTK's cell types.
type shape struct {
	form  form
	order []int   // unless nil, the order that takes the points round, not row by row
	faces [][]int // of a solid; two faces run along their shared edge in opposite ways
	// faceSets has a bit for each corner of each face.
	faceSets []uint16
	// contours gives a solid's contour for each set of corners above the level, which is a bit for each.
	contours func() [][]contourLoop
	// irregular marks polygons and polyhedra, which may have hanging nodes. A polyhedron has no faceSets or contours,
	// and gets its order and faces from [polyhedron.shapeOf].
	irregular bool
}

var shapes = [...]shape{
	dataset.EmptyCell:       {form: empty},
	dataset.Vertex:          {form: dots},
	dataset.PolyVertex:      {form: dots},
	dataset.Line:            {form: path},
	dataset.PolyLine:        {form: path},
	dataset.Triangle:        {form: polygon},
	dataset.TriangleStrip:   {form: strip},
	dataset.Polygon:         {form: polygon, irregular: true},
	dataset.Pixel:           shape{form: polygon}.inOrder(0, 1, 3, 2),
	dataset.Quad:            {form: polygon},
	dataset.Tetrahedron:     pyramid(3),
	dataset.Voxel:           prism(4).inOrder(0, 1, 3, 2, 4, 5, 7, 6),
	dataset.Hexahedron:      prism(4),
	dataset.Wedge:           prism(3),
	dataset.Pyramid:         pyramid(4),
	dataset.PentagonalPrism: prism(5),
	dataset.HexagonalPrism:  prism(6),
	dataset.Polyhedron:      {form: solid, irregular: true},
}

// ring returns n indices from first.
func ring(first, n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = first + i
	}
	return indices
}

func base(sides int) []int {
	face := ring(0, sides)
	slices.Reverse(face)
	return face
}

func pyramid(sides int) shape {
	faces := [][]int{base(sides)}
	for i := range sides {
		faces = append(faces, []int{i, (i + 1) % sides, sides})
	}
	return newSolid(sides+1, faces)
}

func prism(sides int) shape {
	faces := [][]int{base(sides), ring(sides, sides)}
	for i := range sides {
		next := (i + 1) % sides
		faces = append(faces, []int{i, next, sides + next, sides + i})
	}
	return newSolid(2*sides, faces)
}

func newSolid(corners int, faces [][]int) shape {
	s := shape{form: solid, faces: faces, faceSets: make([]uint16, len(faces))}
	for i, face := range faces {
		for _, corner := range face {
			s.faceSets[i] |= 1 << corner
		}
	}
	s.contours = sync.OnceValue(func() [][]contourLoop { return contourCases(corners, faces) })
	return s
}

func (s shape) inOrder(order ...int) shape {
	s.order = order
	return s
}

// corners returns how many of a cell's points the shape has as corners.
func (s *shape) corners(points []int32) int {
	if s.order == nil {
		return len(points)
	}
	return len(s.order)
}

// corner returns which of a cell's points the shape calls i.
func (s *shape) corner(i int) int {
	if s.order == nil {
		return i
	}
	return s.order[i]
}
