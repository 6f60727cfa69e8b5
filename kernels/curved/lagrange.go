package curved

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// place is a point in a cell's own coordinates, which go from 0 to 1.
type place = [3]float64

// element is the shape functions of a kind of cell.
type element struct {
	orders index // along its axes, and 0 along those that it lacks
	// evaluate gives each node's function at a place.
	evaluate func(at place, values []float64)
}

// mostBezier bounds the order of Bezier cells, all of whose nodes bear on every inner point.
const mostBezier = 8

// elementOf returns nil if there is no such cell.
func elementOf(k kind) *element {
	if k.CellType == dataset.QuadraticPolygon {
		return quadraticPolygon(k.nodes)
	}
	if e := fixedElement(k); e != nil {
		return e
	}
	shape, most := k.Linear(), dataset.MaxOrder
	if k.bezier() {
		most = mostBezier
	}
	for order := 0; order <= most; order++ {
		orders := index{order, order, order}
		if order == 0 {
			orders = k.degrees
		}
		if orders = alongAxes(shape, orders); slices.Max(orders[:]) <= most && countNodes(shape, orders) == k.nodes {
			return product(shape, orders, nodesOf(shape, orders), k.bezier())
		}
	}
	return nil
}

// alongAxes returns the orders as far as a shape has axes, and can have different orders along them.
func alongAxes(shape dataset.CellType, o index) index {
	return map[dataset.CellType]index{
		dataset.Line: {o[0]}, dataset.Quad: {o[0], o[1]}, dataset.Hexahedron: o,
		dataset.Triangle: {o[0], o[0]}, dataset.Wedge: {o[0], o[0], o[2]}, dataset.Tetrahedron: {o[0], o[0], o[0]},
	}[shape]
}

// simplexAxes counts the first axes of a shape that make a line, a triangle or a tetrahedron. Each further axis is a line.
func simplexAxes(shape dataset.CellType) int {
	return max(1, map[dataset.CellType]int{dataset.Triangle: 2, dataset.Wedge: 2, dataset.Tetrahedron: 3}[shape])
}

// countNodes returns 0 if an axis of the shape has no order.
func countNodes(shape dataset.CellType, orders index) int {
	count, simplex := 1, simplexAxes(shape)
	for axis, has := range alongAxes(shape, index{1, 1, 1}) {
		switch {
		case orders[axis] < has:
			return 0
		case axis < simplex:
			count = count * (orders[axis] + axis + 1) / (axis + 1)
		default:
			count *= orders[axis] + 1
		}
	}
	return count
}

// product returns the element whose functions are products of one factor for each barycentric coordinate.
func product(shape dataset.CellType, orders index, nodes []index, bezier bool) *element {
	simplex := simplexAxes(shape)
	// factors tabulates the factor of a coordinate for each count of steps along it.
	factors := func(x float64, order int) (f [dataset.MaxOrder + 1]float64) {
		f[0] = 1
		for i := range order {
			if f[i+1] = f[i] * (float64(order)*x - float64(i)) / float64(i+1); bezier {
				f[i+1] = f[i] * x / float64(i+1)
			}
		}
		return f
	}
	scale := 1.0
	for _, order := range orders[simplex-1:] {
		for i := 1; i <= order && bezier; i++ {
			scale *= float64(i)
		}
	}
	return &element{orders, func(at place, values []float64) {
		var along, against [3][dataset.MaxOrder + 1]float64
		rest := 1.0
		for axis, order := range orders {
			if axis >= simplex {
				rest = 1
			}
			rest -= at[axis]
			along[axis], against[axis] = factors(at[axis], order), factors(rest, order)
		}
		for i, node := range nodes {
			value, taken := scale, 0
			for axis, steps := range node {
				if value, taken = value*along[axis][steps], taken+steps; axis >= simplex-1 {
					value, taken = value*against[axis][orders[axis]-taken], 0
				}
			}
			values[i] = value
		}
	}}
}

// nodesOf lists the nodes of a Lagrange or Bezier cell in VTK's order: those of its corners, edges, faces and inside.
func nodesOf(shape dataset.CellType, o index) (nodes []index) {
	// add takes the nodes of a corner, edge or face, or the inside: along each axis the first, the last or the inner ones.
	add := func(parts ...string) {
		for _, part := range parts {
			var box geom.Extent
			for axis, which := range part {
				box.Min[axis], box.Max[axis] = map[rune]int{'1': o[axis], '-': 1}[which], map[rune]int{'0': 1, '1': o[axis] + 1, '-': o[axis]}[which]
			}
			nodes = slices.AppendSeq(nodes, box.All())
		}
	}
	switch n := o[0]; shape {
	case dataset.Line:
		add("000", "100", "-00")
	case dataset.Quad:
		add("000", "100", "110", "010", "-00", "1-0", "-10", "0-0", "--0")
	case dataset.Hexahedron:
		add("000", "100", "110", "010", "001", "101", "111", "011", "-00", "1-0", "-10", "0-0", "-01", "1-1", "-11", "0-1")
		add("00-", "10-", "11-", "01-", "0--", "1--", "-0-", "-1-", "--0", "--1", "---")
	case dataset.Triangle:
		return triangleNodes(nil, n, [3]index{{0, 0, 0}, {n, 0, 0}, {0, n, 0}})
	case dataset.Tetrahedron:
		return tetrahedronNodes(nil, n, [4]index{{0, 0, 0}, {n, 0, 0}, {0, n, 0}, {0, 0, n}})
	case dataset.Wedge:
		return wedgeNodes(n, o[2])
	}
	return nodes
}

// towards returns the node one step from a corner towards each of some others, which are n steps away.
func towards(n int, corner index, others ...index) index {
	p := corner
	for _, other := range others {
		for axis := range p {
			p[axis] += (other[axis] - corner[axis]) / n
		}
	}
	return p
}

// edgeNodes appends the nodes between two corners that are n steps apart.
func edgeNodes(nodes []index, n int, from, to index) []index {
	for left := n; left > 1; left-- {
		from = towards(left, from, to)
		nodes = append(nodes, from)
	}
	return nodes
}

// triangleNodes appends the nodes of a triangle of order n. Those inside it are a triangle again.
func triangleNodes(nodes []index, n int, c [3]index) []index {
	if n == 0 {
		return append(nodes, c[0])
	}
	nodes = append(nodes, c[:]...)
	for i := range c {
		nodes = edgeNodes(nodes, n, c[i], c[(i+1)%3])
	}
	return faceNodes(nodes, n, c)
}

func faceNodes(nodes []index, n int, c [3]index) []index {
	if n < 3 {
		return nodes
	}
	return triangleNodes(nodes, n-3, [3]index{towards(n, c[0], c[:]...), towards(n, c[1], c[:]...), towards(n, c[2], c[:]...)})
}

func tetrahedronNodes(nodes []index, n int, c [4]index) []index {
	if n == 0 {
		return append(nodes, c[0])
	}
	nodes = append(nodes, c[:]...)
	for _, e := range [6][2]int{{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}} {
		nodes = edgeNodes(nodes, n, c[e[0]], c[e[1]])
	}
	for _, f := range [4][3]int{{0, 1, 3}, {2, 3, 1}, {0, 3, 2}, {0, 2, 1}} {
		nodes = faceNodes(nodes, n, [3]index{c[f[0]], c[f[1]], c[f[2]]})
	}
	if n < 4 {
		return nodes
	}
	var inner [4]index
	for i := range c {
		inner[i] = towards(n, c[i], c[:]...)
	}
	return tetrahedronNodes(nodes, n-4, inner)
}

func wedgeNodes(n, height int) (nodes []index) {
	rim := triangleNodes(nil, n, [3]index{{0, 0, 0}, {n, 0, 0}, {0, n, 0}})[:3*n]
	var inside []index // row by row, unlike a triangle's
	for p := range (geom.Extent{Min: index{1, 1, 0}, Max: index{n, n, 1}}).All() {
		if p[0]+p[1] < n {
			inside = append(inside, p)
		}
	}
	ends, between := []int{0, height}, []int(nil)
	for k := 1; k < height; k++ {
		between = append(between, k)
	}
	add := func(plan []index, heights []int) {
		for _, k := range heights {
			for _, p := range plan {
				nodes = append(nodes, index{p[0], p[1], k})
			}
		}
	}
	add(rim[:3], ends)
	add(rim[3:], ends)
	for corner := range 3 {
		add(rim[corner:corner+1], between)
	}
	add(inside, ends)
	for edge := range 3 {
		add(rim[3+edge*(n-1):][:n-1], between)
	}
	add(inside, between)
	return nodes
}
