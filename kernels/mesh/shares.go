package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
)

// Dimensions returns 3 for a solid, 2 for a sheet, 1 for a line, 0 for dots and -1 for an empty cell.
func Dimensions(kind dataset.CellType) int {
	return int([...]int8{empty: -1, dots: 0, path: 1, polygon: 2, strip: 2, solid: 3}[shapes[kind].form])
}

// Sharer shares out the volume, area or length of linear cells among their corners, in double precision. The sum of
// each share times the value at its corner is the integral over the cell, exactly so if the field is linear.
// A Sharer serves one goroutine.
type Sharer struct {
	Points []float64 // x, y and z of each point

	polyhedron polyhedron
	local      Mesh
}

func (s *Sharer) point(i int32) vec {
	p := s.Points[3*int(i) : 3*int(i)+3]
	return vec{X: p[0], Y: p[1], Z: p[2]}
}

// cubeCorners gives, for the solids that are a cube with some corners joined, which point each corner of the cube is.
// Bit k of a corner's number is its side along axis k.
var cubeCorners = [...][8]uint8{
	dataset.Voxel:      {0, 1, 2, 3, 4, 5, 6, 7},
	dataset.Hexahedron: {0, 1, 3, 2, 4, 5, 7, 6},
	dataset.Wedge:      {0, 1, 2, 2, 3, 4, 5, 5},
	dataset.Pyramid:    {0, 1, 3, 2, 4, 4, 4, 4},
}

// Share fills shares with a number for each point of some cells of one type, which lie between some offsets.
func (s *Sharer) Share(shares []float64, kind dataset.CellType, offsets []int64, connectivity []int32) {
	for i, end := range offsets[1:] {
		points := connectivity[offsets[i]:end]
		s.share(shares[:len(points)], kind, points)
		shares = shares[len(points):]
	}
}

func (s *Sharer) share(shares []float64, kind dataset.CellType, points []int32) {
	switch kind {
	case dataset.Tetrahedron:
		first := s.point(points[0])
		share := math.Abs(s.point(points[1]).Sub(first).Cross(s.point(points[2]).Sub(first)).Dot(s.point(points[3]).Sub(first))) / 24
		shares[0], shares[1], shares[2], shares[3] = share, share, share, share
		return
	case dataset.Voxel, dataset.Hexahedron, dataset.Wedge, dataset.Pyramid:
		s.shareCube(shares, points, &cubeCorners[kind])
		return
	}
	clear(shares)
	switch shape := &shapes[kind]; {
	case len(points) == 0:
	case shape.form == dots:
		for i := range shares {
			shares[i] = 1
		}
	case shape.form == path:
		for i := 1; i < len(points); i++ {
			half := s.point(points[i]).Sub(s.point(points[i-1])).Length() / 2
			shares[i-1], shares[i] = shares[i-1]+half, half
		}
	case shape.form == strip, kind == dataset.Triangle:
		for i := 2; i < len(points); i++ {
			first := s.point(points[i-2])
			third := s.point(points[i-1]).Sub(first).Cross(s.point(points[i]).Sub(first)).Length() / 6
			shares[i-2], shares[i-1], shares[i] = shares[i-2]+third, shares[i-1]+third, third
		}
	case shape.form == polygon:
		s.sharePolygon(shares, shape, points)
	case kind == dataset.Polyhedron:
		s.shareSolid(shares, s.shapeOfPolyhedron(points), points)
	case shape.form == solid:
		s.shareSolid(shares, shape, points)
	}
}

// gaussPlace is how far along an edge the first of two Gauss points lies.
const gaussPlace = 0.21132486540518711775

// atGaussPoints interpolates between the ends of an edge. The weights are symmetric, so it also shares out among the ends.
func atGaussPoints(a, b float64) (first, second float64) {
	step := float64(gaussPlace * (b - a))
	return a + step, b - step
}

// acrossCube is atGaussPoints for the corners of a square.
func acrossCube(dst *[4]float64, a, b, c, d float64) {
	a, b = atGaussPoints(a, b)
	c, d = atGaussPoints(c, d)
	dst[0], dst[2] = atGaussPoints(a, c)
	dst[1], dst[3] = atGaussPoints(b, d)
}

// shareCube integrates each trilinear shape function. Times the Jacobian they are cubic along each axis, for which two
// Gauss points are enough.
func (s *Sharer) shareCube(shares []float64, points []int32, corners *[8]uint8) {
	var p [8]*[3]float64
	for i, corner := range corners {
		p[i] = (*[3]float64)(s.Points[3*int(points[corner]):])
	}
	var u, v, w [3][4]float64 // each coordinate's slope along an axis of the cube, at the Gauss points across that
	for k := range 3 {
		acrossCube(&u[k], p[1][k]-p[0][k], p[3][k]-p[2][k], p[5][k]-p[4][k], p[7][k]-p[6][k])
		acrossCube(&v[k], p[2][k]-p[0][k], p[3][k]-p[1][k], p[6][k]-p[4][k], p[7][k]-p[5][k])
		acrossCube(&w[k], p[4][k]-p[0][k], p[5][k]-p[1][k], p[6][k]-p[2][k], p[7][k]-p[3][k])
	}
	slope := func(of *[3][4]float64, i int) vec { return vec{X: of[0][i&3], Y: of[1][i&3], Z: of[2][i&3]} }
	var sides [2][4]float64
	var total float64
	for i := range 4 {
		along := slope(&u, i)
		sides[0][i], sides[1][i] = atGaussPoints(along.Dot(slope(&v, i&2).Cross(slope(&w, 2*i))), along.Dot(slope(&v, i|1).Cross(slope(&w, 2*i+1))))
		total += sides[0][i] + sides[1][i]
	}
	clear(shares)
	eighth := math.Copysign(1.0/8, total)
	for side := range sides {
		square := &sides[side]
		acrossCube(square, square[0], square[1], square[2], square[3])
		for i, share := range square {
			shares[corners[2*i+side]] += float64(share * eighth)
		}
	}
}

// sharePolygon takes a fan round the polygon's middle. Where that folds over, as in a concave one, its areas count against.
func (s *Sharer) sharePolygon(shares []float64, shape *shape, points []int32) {
	n, first := len(points), s.point(points[0])
	at := func(i int) vec { return s.point(points[shape.corner(i%n)]).Sub(first) }
	var middle, normal vec
	for i := range n {
		middle, normal = middle.Add(at(i)), normal.Add(at(i).Cross(at(i+1)))
	}
	middle = middle.Scale(1 / float64(n))
	var inMiddle float64
	for i := range n {
		area := at(i).Sub(middle).Cross(at(i + 1).Sub(middle))
		third := math.Copysign(area.Length()/6, area.Dot(normal))
		shares[shape.corner(i)] += third
		shares[shape.corner((i+1)%n)] += third
		inMiddle += third
	}
	for i := range shares {
		shares[i] += inMiddle / float64(n)
	}
}

// shapeOfPolyhedron has the faces turned one way, by a copy of the polyhedron in single precision.
func (s *Sharer) shapeOfPolyhedron(points []int32) *shape {
	m, first := &s.local, s.point(points[0])
	m.Points, m.Connectivity = m.Points[:0], m.Connectivity[:0]
	for start, face := range dataset.Faces(points) {
		for i := range len(face) + 1 {
			at := xyzOf(s.point(points[start+i]).Sub(first))
			m.Points, m.Connectivity = append(m.Points, at.x, at.y, at.z), append(m.Connectivity, int32(start+i%len(face)))
		}
	}
	return s.polyhedron.load(m, m.Connectivity)
}

// shareSolid takes tetrahedra from the solid's middle to a fan round the middle of each face.
func (s *Sharer) shareSolid(shares []float64, shape *shape, points []int32) {
	n, first := shape.corners(points), s.point(points[0])
	var middle vec
	for i := range n {
		middle = middle.Add(s.point(points[shape.corner(i)]).Sub(first))
	}
	middle = middle.Scale(1 / float64(n))
	at := func(corner int) vec { return s.point(points[shape.corner(corner)]).Sub(first).Sub(middle) }
	var inSolid float64
	for _, face := range shape.faces {
		var ofFace vec
		for _, corner := range face {
			ofFace = ofFace.Add(at(corner))
		}
		var inFace float64
		for i, corner := range face {
			next := face[(i+1)%len(face)]
			quarter := at(corner).Cross(at(next)).Dot(ofFace) / float64(24*len(face))
			shares[shape.corner(corner)] += quarter
			shares[shape.corner(next)] += quarter
			inFace += quarter
		}
		for _, corner := range face {
			shares[shape.corner(corner)] += inFace / float64(len(face))
		}
		inSolid += inFace
	}
	for i := range n {
		share := &shares[shape.corner(i)]
		*share = (*share + inSolid/float64(n)) * math.Copysign(1, inSolid)
	}
}
