package mesh

import "slices"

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
	form   form
	points int64   // 0 for any number
	order  []int   // unless nil, the order that takes the points round, not row by row
	faces  [][]int // of a solid; two faces run along their shared edge in opposite ways
}

// shapes is indexed by VTK's cell type.
var shapes = [...]shape{
	0:  {form: empty},
	1:  {form: dots, points: 1},
	2:  {form: dots},
	3:  {form: path, points: 2},
	4:  {form: path},
	5:  {form: polygon, points: 3},
	6:  {form: strip},
	7:  {form: polygon},
	8:  {form: polygon, points: 4, order: []int{0, 1, 3, 2}}, // pixel
	9:  {form: polygon, points: 4},
	10: pyramid(3),
	11: {form: solid, points: 8, order: []int{0, 1, 3, 2, 4, 5, 7, 6}, faces: prism(4).faces}, // voxel
	12: prism(4),
	13: prism(3),
	14: pyramid(4),
	15: prism(5),
	16: prism(6),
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
	return shape{form: solid, points: int64(sides + 1), faces: faces}
}

func prism(sides int) shape {
	faces := [][]int{base(sides), ring(sides, sides)}
	for i := range sides {
		next := (i + 1) % sides
		faces = append(faces, []int{i, next, sides + next, sides + i})
	}
	return shape{form: solid, points: int64(2 * sides), faces: faces}
}

// corner returns which of a cell's points the shape calls i.
func (s *shape) corner(i int) int {
	if s.order == nil {
		return i
	}
	return s.order[i]
}
