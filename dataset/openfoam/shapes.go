package openfoam

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// recognizer finds the shapes of cells, one after another.
type recognizer struct {
	smallCell
	// layouts holds that of the latest hexahedron, for each set of faces that may point inwards.
	layouts [1 << 6]hexahedronLayout
}

// appendCell adds the cell that has some faces, as one of the usual shapes if it is one.
func (r *recognizer) appendCell(cells *dataset.Cells, c *cellFaces, uses []faceUse) {
	var quads sixQuads
	inward, hasSixQuads := quads.load(c, uses)
	if layout := &r.layouts[inward]; hasSixQuads && layout.known {
		if corners, ok := layout.apply(&quads, cells.Connectivity); ok {
			cells.Connectivity = corners
			cells.End(dataset.Hexahedron)
			return
		}
	}
	if r.load(c, uses) {
		if shape, corners, ok := r.recognize(cells.Connectivity); ok {
			if shape == dataset.Hexahedron {
				r.layouts[inward] = layoutOf(&quads, corners[len(cells.Connectivity):])
			}
			cells.Connectivity = corners
			cells.End(shape)
			return
		}
	}
	for _, use := range uses {
		start := len(cells.Connectivity)
		if cells.AddFace(c.face(use.face())); use.inward() {
			slices.Reverse(cells.Connectivity[start:])
		}
	}
	cells.End(dataset.Polyhedron)
}

// smallFace is a triangle or a quadrilateral that points out of its cell. Its points begin again after
// the last, so that a walk round it can start anywhere.
type smallFace struct {
	points [8]int32
	count  int
}

// smallCell is a cell of at most six such faces.
type smallCell struct {
	faces        [6]smallFace
	count, quads int
}

// load reports whether a cell is small enough to be one of the usual shapes.
func (s *smallCell) load(c *cellFaces, uses []faceUse) bool {
	if len(uses) > len(s.faces) {
		return false
	}
	s.count, s.quads = len(uses), 0
	for i, use := range uses {
		p, f := c.face(use.face()), &s.faces[i]
		switch f.count = len(p); f.count {
		case 4:
			a, b, c, d := p[0], p[1], p[2], p[3]
			if use.inward() {
				b, d = d, b
			}
			q := &f.points // a literal would be built elsewhere and copied, which stalls the processor
			q[0], q[1], q[2], q[3], q[4], q[5], q[6] = a, b, c, d, a, b, c
			s.quads++
		case 3:
			a, b, c := p[0], p[1], p[2]
			if use.inward() {
				b, c = c, b
			}
			q := &f.points
			q[0], q[1], q[2], q[3], q[4] = a, b, c, a, b
		default:
			return false
		}
	}
	return true
}

// recognize returns the cell's type and appends its corners in VTK's order, unless it is a general polyhedron.
func (s *smallCell) recognize(corners []int32) (shape dataset.CellType, _ []int32, ok bool) {
	var sides int
	switch {
	case s.count == 6 && s.quads == 6:
		shape, sides = dataset.Hexahedron, 4
	case s.count == 5 && s.quads == 3:
		shape, sides = dataset.Wedge, 3
	case s.count == 5 && s.quads == 1:
		shape, sides = dataset.Pyramid, 4
	case s.count == 4 && s.quads == 0:
		shape, sides = dataset.Tetrahedron, 3
	default:
		return 0, corners, false
	}
	first := 0
	for s.faces[first].count != sides {
		first++
	}
	s.faces[0], s.faces[first] = s.faces[first], s.faces[0]
	// The base goes round so that it points into the cell.
	p := &s.faces[0].points
	base := [5]int32{p[sides], p[sides-1], p[sides-2], p[sides-3], p[sides]}
	top, lid, ok := s.rise(&base, sides)
	switch {
	case !ok:
	case shape == dataset.Hexahedron && lid.goesRound(&top):
		return shape, append(corners, base[0], base[1], base[2], base[3], top[0], top[1], top[2], top[3]), true
	case shape == dataset.Wedge && lid.goesRound(&top): // VTK has this shape's base point outwards
		return shape, append(corners, base[0], base[2], base[1], top[0], top[2], top[1]), true
	case lid == nil:
		return shape, append(append(corners, base[:sides]...), top[0]), true
	}
	return 0, corners, false
}

// rise follows the faces that stand on the edges of the base to the points above its corners. It also returns the
// face that stands on none, if there is one, and reports whether those that do fit together.
func (s *smallCell) rise(base *[5]int32, sides int) (top [4]int32, lid *smallFace, ok bool) {
	var following [4]int32
	edges := 0 // a bit for each
faces:
	for i := 1; i < s.count; i++ {
		f := &s.faces[i]
		for j := range f.count {
			for k := range sides {
				if f.points[j] == base[k] && f.points[j+1] == base[k+1] {
					following[k], top[k], edges = f.points[j+2], f.points[j+f.count-1], edges|1<<k
					continue faces
				}
			}
		}
		lid = f
	}
	return top, lid, edges == 1<<sides-1 &&
		following[0] == top[1] && following[1] == top[2] && following[sides-1] == top[0] && (sides == 3 || following[2] == top[3])
}

// goesRound reports whether the face has just these points, in this order.
func (f *smallFace) goesRound(points *[4]int32) bool {
	for j := 0; f != nil && j < f.count; j++ {
		if p := f.points[j:]; p[0] == points[0] {
			return p[1] == points[1] && p[2] == points[2] && (f.count == 3 || p[3] == points[3])
		}
	}
	return false
}
