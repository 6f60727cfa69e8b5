package openfoam

import "slices"

// Meshers write most hexahedra with their faces in one of a few orders. Checking that a cell is laid out like an earlier
// one is much quicker than following its edges.

// sixQuads holds the points of a cell's faces as the file has them, four to a face. Its length spares checks of bounds.
type sixQuads [32]int32

const quadPoints = 6 * 4

// load reports whether a cell has six quadrilaterals, and returns a bit for each that points into it.
func (q *sixQuads) load(c *cellFaces, uses []faceUse) (inward uint8, ok bool) {
	if len(uses) != 6 {
		return 0, false
	}
	for i, use := range (*[6]faceUse)(uses) {
		face := c.face(use.face())
		if len(face) != 4 {
			return 0, false
		}
		points := [4]int32(face)
		*(*[4]int32)(q[4*i:]) = points
		inward |= uint8(use&1) << i
	}
	return inward, true
}

// hexahedronLayout holds, for each corner in VTK's order, its three places among [sixQuads].
type hexahedronLayout struct {
	known  bool
	places [8][3]uint8
}

func layoutOf(q *sixQuads, corners []int32) (l hexahedronLayout) {
	var found [8]int
	for place, point := range q[:quadPoints] {
		corner := slices.Index(corners, point)
		if corner < 0 || found[corner] == len(l.places[corner]) { // some corners are the same point
			return hexahedronLayout{}
		}
		l.places[corner][found[corner]] = uint8(place)
		found[corner]++
	}
	l.known = true
	return l
}

// apply appends a cell's corners, if it has the layout.
func (l *hexahedronLayout) apply(q *sixQuads, corners []int32) (_ []int32, ok bool) {
	const size = uint8(len(q))
	corners = slices.Grow(corners, 8)[:len(corners)+8]
	added, differ := (*[8]int32)(corners[len(corners)-8:]), int32(0)
	for i := range added {
		places := &l.places[i]
		point := q[places[0]%size]
		added[i], differ = point, differ|(point^q[places[1]%size])|(point^q[places[2]%size])
	}
	return corners, differ == 0
}
