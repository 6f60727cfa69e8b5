package curved

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// index counts steps along the axes of a cell.
type index = [3]int

// eachPiece cuts a shape into linear cells, which turn as it does. Every quadrilateral face is cut into a grid, and
// every triangular one by lines along its edges, so the pieces of neighbours meet face to face.
func eachPiece(shape dataset.CellType, steps index, emit func(shape dataset.CellType, corners ...index)) {
	n := steps[0]
	if shape == dataset.Polygon {
		corners := make([]index, n)
		for i := range corners {
			corners[i][0] = i
		}
		emit(shape, corners...)
		return
	}
	for p := range (geom.Extent{Max: index{n, max(steps[1], 1), max(steps[2], 1)}}).All() {
		// piece takes corners of the cube at p, with a bit for each axis.
		piece := func(wanted bool, shape dataset.CellType, corners ...int) {
			at := make([]index, len(corners))
			for i, c := range corners {
				at[i] = index{p[0] + c&1, p[1] + c>>1&1, p[2] + c>>2}
			}
			if wanted {
				emit(shape, at...)
			}
		}
		switch shape {
		case dataset.Line:
			piece(true, shape, 0, 1)
		case dataset.Quad:
			piece(true, shape, 0, 1, 3, 2)
		case dataset.Hexahedron:
			piece(true, shape, 0, 1, 3, 2, 4, 5, 7, 6)
		case dataset.Triangle:
			piece(p[0]+p[1] < n, shape, 0, 1, 2)
			piece(p[0]+p[1] < n-1, shape, 1, 3, 2)
		case dataset.Wedge:
			piece(p[0]+p[1] < n, shape, 0, 1, 2, 4, 5, 6)
			piece(p[0]+p[1] < n-1, shape, 1, 3, 2, 5, 7, 6)
		case dataset.Tetrahedron:
			room := n - p[0] - p[1] - p[2]
			piece(room > 0, shape, 0, 1, 2, 4)
			for _, edge := range [4][2]int{{3, 2}, {2, 4}, {4, 5}, {5, 3}} { // an octahedron
				piece(room > 1, shape, 1, edge[0], edge[1], 6)
			}
			piece(room > 2, shape, 3, 6, 5, 7)
		case dataset.Pyramid:
			x, y := n-p[2]-p[0], n-p[2]-p[1]
			piece(x > 0 && y > 0, shape, 0, 1, 3, 2, 4)
			piece(x > 1 && y > 1, shape, 4, 6, 7, 5, 3)
			piece(x > 1 && y > 0, dataset.Tetrahedron, 1, 3, 4, 5)
			piece(x > 0 && y > 1, dataset.Tetrahedron, 3, 2, 4, 6)
		}
	}
}
