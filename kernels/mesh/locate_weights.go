package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// This file weighs a cell's points for a place in it. Cells with VTK's own shape functions are interpolated by those.

// fit sets a spot to a place in a cell, and says how well it fits: above 0 inside the cell, a little below just
// outside, and minus infinity further off.
func (l *Locator) fit(cell int, at vec, s *Spot) float64 {
	m := l.mesh
	if !m.Solid(cell) {
		s.Cell = cell
		return l.fitThin(cell, at, s)
	}
	depth := s.weighSolid(m, cell, at)
	if depth >= -slack {
		return depth
	}
	// Far from the origin, rounding may have moved a small cell's faces by more than the slack.
	box := m.Reach(cell, 0)
	size := box.Size()
	if depth >= -slack-rounding*at.Greatest()/min(size[0], size[1], size[2]) {
		return depth
	}
	return math.Inf(-1)
}

// weighSolid sets the spot to a place in or near a solid, and returns how deep inside that is.
func (s *Spot) weighSolid(m *Mesh, cell int, at vec) float64 {
	kind, corners := m.Types[cell], m.Corners(cell)
	if s.Cell, s.InSheet = cell, false; kind == dataset.Tetrahedron {
		s.Points, s.Weights = corners, slicex.Resized(s.Weights, 4)
		return weighTetrahedron((*[4]float64)(s.Weights), m.point(corners[0]).wide(), m.point(corners[1]).wide(), m.point(corners[2]).wide(), m.point(corners[3]).wide(), at)
	}
	if int(kind) < len(asHexahedron) && asHexahedron[kind] != nil {
		if depth, solved := s.weighAsHexahedron(m, corners, asHexahedron[kind], at); solved {
			return depth
		}
	}
	return s.weighByCones(m, kind, corners, at)
}

// weighTetrahedron finds barycentric weights, and returns the least.
func weighTetrahedron(weights *[4]float64, a, b, c, d, at vec) float64 {
	x, solved := solve(b.Sub(a), c.Sub(a), d.Sub(a), at.Sub(a))
	if !solved {
		return math.Inf(-1)
	}
	weights[0], weights[1], weights[2], weights[3] = 1-x.X-x.Y-x.Z, x.X, x.Y, x.Z
	return min(weights[0], x.X, x.Y, x.Z)
}

// solve returns how much of each of three vectors adds up to a fourth.
func solve(a, b, c, sum vec) (x vec, solved bool) {
	bc, as := b.Cross(c), a.Cross(sum)
	scale := 1 / a.Dot(bc)
	x = vec{X: sum.Dot(bc), Y: c.Dot(as), Z: -b.Dot(as)}.Scale(scale)
	return x, finite(x.X + x.Y + x.Z)
}

// asHexahedron gives the cell's point at each corner of a cube, where bit k of a corner is its side along axis k.
// A wedge and a pyramid are cubes whose edges have collapsed.
var asHexahedron = [...]*[8]uint8{
	dataset.Voxel:      {0, 1, 2, 3, 4, 5, 6, 7},
	dataset.Hexahedron: {0, 1, 3, 2, 4, 5, 7, 6},
	dataset.Wedge:      {0, 1, 2, 2, 3, 4, 5, 5},
	dataset.Pyramid:    {0, 1, 3, 2, 4, 4, 4, 4},
}

// Newton's method ends once a round changes little, since what is left is about the square of that.
const newtonRounds, settled, astray = 16, 1e-4, 100

// weighAsHexahedron inverts the trilinear map by Newton's method, which may fail where edges have collapsed.
func (s *Spot) weighAsHexahedron(m *Mesh, corners []int32, order *[8]uint8, at vec) (depth float64, solved bool) {
	point := func(i int) vec { return m.point(corners[order[i]]).wide() }
	p0, p1, p2, p4 := point(0), point(1), point(2), point(4)
	// The map is p0 + r·dr + s·ds + t·dt + rs·drs + rt·drt + st·dst + rst·drst.
	dr, ds, dt, top := p1.Sub(p0), p2.Sub(p0), p4.Sub(p0), point(5).Sub(p4)
	p6 := point(6)
	drs, drt, dst := point(3).Sub(p2).Sub(dr), top.Sub(dr), p6.Sub(p4).Sub(ds)
	drst := point(7).Sub(p6).Sub(top).Sub(drs)
	x, wanted := vec{X: 0.5, Y: 0.5, Z: 0.5}, at.Sub(p0)
	for round := 0; round < newtonRounds && !solved; round++ {
		twist, side := drs.Add(drst.Scale(x.Z)), ds.Add(dst.Scale(x.Z))
		alongR := dr.Add(drt.Scale(x.Z)).Add(twist.Scale(x.Y))
		alongT := dt.Add(drt.Scale(x.X)).Add(dst.Add(drst.Scale(x.X)).Scale(x.Y))
		miss := wanted.Sub(alongR.Scale(x.X).Add(side.Scale(x.Y)).Add(dt.Scale(x.Z)))
		change, regular := solve(alongR, side.Add(twist.Scale(x.X)), alongT, miss)
		if x = x.Add(change); !regular || x.Greatest() > astray {
			break
		}
		solved = change.Greatest() < settled
	}
	if !solved {
		return 0, false
	}
	s.Points, s.Weights = corners, slicex.Resized(s.Weights, len(order))
	weights, rest := (*[8]float64)(s.Weights), vec{X: 1 - x.X, Y: 1 - x.Y, Z: 1 - x.Z}
	*weights = [8]float64{}
	edge := func(first int, weight float64) {
		weights[order[first]&7] += float64(weight * rest.X)
		weights[order[first+1]&7] += float64(weight * x.X)
	}
	edge(0, rest.Y*rest.Z)
	edge(2, x.Y*rest.Z)
	edge(4, rest.Y*x.Z)
	edge(6, x.Y*x.Z)
	if len(corners) == len(order) {
		return min(min(x.X, rest.X), min(x.Y, rest.Y), min(x.Z, rest.Z)), true
	}
	s.Weights, depth = s.Weights[:len(corners)], 1
	for _, weight := range s.Weights {
		depth = min(depth, weight)
	}
	return depth, true
}

// load lists a cell's corners in the order of its shape, with no weight.
func (s *Spot) load(m *Mesh, kind dataset.CellType, points []int32) *shape {
	shape := s.polyhedron.shapeOf(m, kind, points)
	if s.Points = points; shape.order != nil {
		s.Points = make([]int32, len(shape.order))
		for i, corner := range shape.order {
			s.Points[i] = points[corner]
		}
	}
	s.Weights = slicex.Cleared(s.Weights, len(s.Points))
	return shape
}

// weighByCones takes a solid as tetrahedra from the mean of its corners to its faces.
func (s *Spot) weighByCones(m *Mesh, kind dataset.CellType, points []int32, at vec) float64 {
	shape, depth := s.load(m, kind, points), math.Inf(-1)
	var middle vec
	for _, point := range s.Points {
		middle = middle.Add(m.point(point).wide())
	}
	middle = middle.Scale(1 / float64(len(s.Points)))
	var weights, best [4]float64
	var base [3]int
	for _, face := range shape.faces {
		place := func(i int) xyz { return m.point(s.Points[face[i]]) }
		s.loop = indexed(s.loop, len(face), place)
		shape.splitIndexed(s.loop, func(a, b, c int) {
			if own := weighTetrahedron(&weights, middle, place(a).wide(), place(b).wide(), place(c).wide(), at); own > depth {
				depth, best, base = own, weights, [3]int{face[a], face[b], face[c]}
			}
		})
	}
	for i := range s.Weights {
		s.Weights[i] = best[0] / float64(len(s.Weights))
	}
	for i := 0; i < len(base) && len(s.Weights) > 0; i++ {
		s.Weights[base[i]] += best[i+1]
	}
	return depth
}

// nearness is the nearest place so far in a sheet or on a line.
type nearness struct {
	square  float64 // of its distance
	at      vec
	normal  vec
	corners [3]int
	weights [3]float64
}

func (n *nearness) offer(to, at, normal vec, corners [3]int, weights [3]float64) {
	if off := to.Sub(at); off.Dot(off) < n.square {
		*n = nearness{off.Dot(off), at, normal, corners, weights}
	}
}

func (n *nearness) offerEdge(to, a, b, normal vec, i, j int) {
	along, t := b.Sub(a), 0.0
	if square := along.Dot(along); square > 0 {
		t = min(max(to.Sub(a).Dot(along)/square, 0), 1)
	}
	n.offer(to, a.Add(along.Scale(t)), normal, [3]int{i, j, j}, [3]float64{1 - t, t})
}

func (n *nearness) offerTriangle(to, a, b, c vec, corners [3]int) {
	normal := b.Sub(a).Cross(c.Sub(a)).Unit()
	switch x, solved := solve(b.Sub(a), c.Sub(a), normal, to.Sub(a)); {
	case !solved:
	case x.X >= 0 && x.Y >= 0 && x.X+x.Y <= 1:
		n.offer(to, to.Sub(normal.Scale(x.Z)), normal, corners, [3]float64{1 - x.X - x.Y, x.X, x.Y})
	default:
		n.offerEdge(to, a, b, normal, corners[0], corners[1])
		n.offerEdge(to, b, c, normal, corners[1], corners[2])
		n.offerEdge(to, c, a, normal, corners[2], corners[0])
	}
}

// fitThin is fit for a cell that is no solid.
func (l *Locator) fitThin(cell int, at vec, s *Spot) float64 {
	m, kind, n := l.mesh, l.mesh.Types[cell], nearness{square: math.Inf(1)}
	shape := s.load(m, kind, m.Corners(cell))
	place := func(i int) xyz { return m.point(s.Points[i]) }
	triangle := func(a, b, c int) {
		n.offerTriangle(at, place(a).wide(), place(b).wide(), place(c).wide(), [3]int{a, b, c})
	}
	for i := range s.Points {
		switch {
		case shape.form == dots:
			n.offerEdge(at, place(i).wide(), place(i).wide(), vec{}, i, i)
		case shape.form == path && i >= 1:
			n.offerEdge(at, place(i-1).wide(), place(i).wide(), vec{}, i-1, i)
		case (shape.form == strip || kind == dataset.Triangle) && i >= 2:
			triangle(i-2, i-1, i)
		}
	}
	if shape.form == polygon && kind != dataset.Triangle {
		s.loop = indexed(s.loop, len(s.Points), place)
		shape.splitIndexed(s.loop, triangle)
	}
	box := m.Reach(cell, 0)
	size := float64(max(box.Hi[0]-box.Lo[0], box.Hi[1]-box.Lo[1], box.Hi[2]-box.Lo[2]))
	tight := slack*size + rounding*at.Greatest()
	distance, height := math.Sqrt(n.square), math.Abs(at.Sub(n.at).Dot(n.normal))
	// A place that has passed a fold lies above the next cell, and one that has passed the sheet's edge lies beside it.
	if !(distance <= tight || height <= float64(l.share)*size && distance <= tight+2*height) {
		return math.Inf(-1)
	}
	s.At, s.Normal, s.InSheet = n.at.Vec(), n.normal.Vec(), n.normal != vec{}
	for i, corner := range n.corners {
		s.Weights[corner] += n.weights[i]
	}
	if kind == dataset.Quad || kind == dataset.Pixel {
		s.weighQuad(place(0).wide(), place(1).wide(), place(2).wide(), place(3).wide(), n.normal)
	}
	if distance <= tight && min(n.weights[0], n.weights[1], n.weights[2]) > inner {
		return 1
	}
	return -distance
}

// weighQuad gives the spot bilinear weights, if Newton's method finds them.
func (s *Spot) weighQuad(a, b, c, d, normal vec) {
	du, dv, twist, u, v := b.Sub(a), d.Sub(a), c.Sub(d).Sub(b.Sub(a)), 0.5, 0.5
	for range newtonRounds {
		alongU := du.Add(twist.Scale(v))
		change, regular := solve(alongU, dv.Add(twist.Scale(u)), normal, s.At.XYZ().Sub(a).Sub(alongU.Scale(u)).Sub(dv.Scale(v)))
		if u, v = u+change.X, v+change.Y; !regular {
			return
		}
		if math.Abs(change.X)+math.Abs(change.Y) < settled {
			copy(s.Weights, []float64{(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v})
			return
		}
	}
}
