package curved

import (
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// A list of nodes names, for each, the corners that it is the mean of. Each shape's list serves its smaller cells too.
const (
	triangleList    = "0 1 2 01 12 20 012"
	quadList        = "0 1 2 3 01 12 23 30 0123"
	tetrahedronList = "0 1 2 3 01 12 20 03 13 23 012 013 123 023 0123"
	hexahedronList  = "0 1 2 3 4 5 6 7 01 12 23 30 45 56 67 74 04 15 26 37 0347 1256 0145 2367 0123 4567 01234567"
	wedgeEdges      = "0 1 2 3 4 5 01 12 20 34 45 53 03 14 25"
	wedgeList       = wedgeEdges + " 0134 1245 0235"
	pyramidList     = "0 1 2 3 4 01 12 23 30 04 14 24 34 0123 014 124 234 034 0001112223334444"
)

// space lists the values, at a place, of functions that span a cell's shape functions.
type space func(x, y, z float64) []float64

// fixed describes a cell whose nodes do not follow from an order.
type fixed struct {
	list   string
	orders index
	space  space
}

var fixedCells = map[dataset.CellType]fixed{
	dataset.QuadraticLine:                  {"0 1 01", index{2}, powers(index{2}, 2, 3)},
	dataset.CubicLine:                      {"0 1 001 011", index{3}, powers(index{3}, 3, 3)},
	dataset.QuadraticTriangle:              {triangleList, index{2, 2}, powers(index{2, 2}, 2, 3)},
	dataset.BiquadraticTriangle:            {triangleList, index{2, 2}, triangleWithBubble},
	dataset.QuadraticQuad:                  {quadList, index{2, 2}, powers(index{2, 2}, 4, 1)},
	dataset.BiquadraticQuad:                {quadList, index{2, 2}, powers(index{2, 2}, 4, 2)},
	dataset.QuadraticLinearQuad:            {"0 1 2 3 01 23", index{2, 1}, powers(index{2, 1}, 3, 3)},
	dataset.QuadraticTetrahedron:           {tetrahedronList, index{2, 2, 2}, quadratics},
	dataset.QuadraticHexahedron:            {hexahedronList, index{2, 2, 2}, powers(index{2, 2, 2}, 6, 1)},
	dataset.BiquadraticQuadraticHexahedron: {hexahedronList, index{2, 2, 2}, extruded(powers(index{2, 2}, 4, 1), 2)},
	dataset.TriquadraticHexahedron:         {hexahedronList, index{2, 2, 2}, powers(index{2, 2, 2}, 6, 3)},
	dataset.QuadraticLinearWedge:           {wedgeList, index{2, 2, 1}, extruded(powers(index{2, 2}, 2, 3), 1)},
	dataset.QuadraticWedge:                 {wedgeList, index{2, 2, 2}, serendipityWedge},
	dataset.BiquadraticQuadraticWedge:      {wedgeList, index{2, 2, 2}, extruded(powers(index{2, 2}, 2, 3), 2)},
	dataset.QuadraticPyramid:               {pyramidList, index{2, 2, 2}, pyramid},
	dataset.TriquadraticPyramid:            {pyramidList, index{2, 2, 2}, pyramid},
}

// completeCells has the Lagrange cells of the second order that also have a node on each triangle, and inside.
var completeCells = map[kind]fixed{
	{CellType: dataset.LagrangeTriangle, nodes: 7}:     fixedCells[dataset.BiquadraticTriangle],
	{CellType: dataset.LagrangeTetrahedron, nodes: 15}: {tetrahedronList, index{2, 2, 2}, tetrahedronWithBubbles},
	{CellType: dataset.LagrangeWedge, nodes: 21}:       {wedgeEdges + " 012 345 0134 1245 0235 012345", index{2, 2, 2}, extruded(triangleWithBubble, 2)},
}

// powers returns the products of powers of x, y and z up to some orders, as far as their degree and the number of
// squares in them are within bounds.
func powers(orders index, degree, squares int) space {
	return func(x, y, z float64) (values []float64) {
		for p := range (geom.Extent{Max: orders}).Grow(0, 1).All() {
			if p[0]+p[1]+p[2] <= degree && p[0]/2+p[1]/2+p[2]/2 <= squares {
				values = append(values, math.Pow(x, float64(p[0]))*math.Pow(y, float64(p[1]))*math.Pow(z, float64(p[2])))
			}
		}
		return values
	}
}

var quadratics = powers(index{2, 2, 2}, 2, 3)

// extruded multiplies the functions of x and y by each power of z up to an order.
func extruded(plan space, order int) space {
	return func(x, y, z float64) (values []float64) {
		for _, value := range plan(x, y, 0) {
			for k := range order + 1 {
				values = append(values, value*math.Pow(z, float64(k)))
			}
		}
		return values
	}
}

func triangleWithBubble(x, y, _ float64) []float64 {
	return []float64{1, x, y, x * x, x * y, y * y, x * y * (1 - x - y)}
}

func tetrahedronWithBubbles(x, y, z float64) []float64 {
	w := 1 - x - y - z
	return append(quadratics(x, y, z), x*y*z, x*y*w, x*z*w, y*z*w, x*y*z*w)
}

func serendipityWedge(x, y, z float64) []float64 {
	return append(quadratics(x, y, z), x*x*z, x*y*z, y*y*z, x*z*z, y*z*z)
}

// pyramid is Bedrosian's 13 rational functions, and then a bubble for each face and the inside. Polynomials could not
// match both a hexahedron at the base and tetrahedra at the sides.
func pyramid(x, y, z float64) []float64 {
	var u, v float64 // across the square at that height
	side := 1 - z
	if side > 0 {
		u, v = x/side, y/side
	}
	acrossX, acrossY := x*(side-x), y*(side-y)
	return append(quadratics(x, y, z), x*v, x*x*v, y*y*u,
		acrossX*v*(1-v), z*acrossX*v, z*acrossX*(1-v), z*acrossY*u, z*acrossY*(1-u), z*acrossX*v*(1-v))
}

// fixedElement returns nil unless the cell is one of those above. Each of its functions is 1 at one node and 0 at the others.
func fixedElement(k kind) *element {
	f, found := fixedCells[k.CellType]
	if !found {
		if f, found = completeCells[kind{CellType: k.CellType, nodes: k.nodes}]; !found {
			return nil
		}
	}
	corners := nodesOf(k.Linear(), index{1, 1, 1})
	if k.Linear() == dataset.Pyramid {
		corners = nodesOf(dataset.Hexahedron, index{1, 1, 1})
	}
	var atNodes [][]float64
	for _, node := range strings.Fields(f.list)[:k.nodes] {
		var sum place
		for _, digit := range node {
			for axis, x := range corners[digit-'0'] {
				sum[axis] += float64(x)
			}
		}
		n := float64(len(node))
		atNodes = append(atNodes, f.space(sum[0]/n, sum[1]/n, sum[2]/n)[:k.nodes])
	}
	coefficients := inverse(atNodes)
	return &element{f.orders, func(at place, values []float64) {
		clear(values)
		for i, function := range f.space(at[0], at[1], at[2])[:k.nodes] {
			for node, c := range coefficients[i] {
				values[node] += function * c
			}
		}
	}}
}

// inverse inverts a small matrix by Gauss and Jordan's elimination, and spoils it.
func inverse(rows [][]float64) [][]float64 {
	n := len(rows)
	for i := range rows {
		rows[i] = append(slices.Clip(rows[i]), make([]float64, n)...)
		rows[i][n+i] = 1
	}
	for i := range rows {
		for k := i + 1; k < n; k++ {
			if math.Abs(rows[k][i]) > math.Abs(rows[i][i]) {
				rows[i], rows[k] = rows[k], rows[i]
			}
		}
		pivot := rows[i][i]
		for column := range rows[i] {
			rows[i][column] /= pivot
		}
		for k, row := range rows {
			factor := row[i]
			for column := 0; column < 2*n && k != i; column++ {
				row[column] -= factor * rows[i][column]
			}
		}
	}
	for i := range rows {
		rows[i] = rows[i][n:]
	}
	return rows
}

// quadraticPolygon returns the element of a polygon's outline, all round which its one coordinate goes.
func quadraticPolygon(nodes int) *element {
	const mostNodes = 1 << 10
	if nodes%2 != 0 || nodes < 6 || nodes > mostNodes {
		return nil
	}
	sides := nodes / 2
	return &element{index{2}, func(at place, values []float64) {
		whole, t := math.Modf(at[0] * float64(sides))
		side := int(whole)
		clear(values)
		values[side], values[sides+side], values[(side+1)%sides] = (1-t)*(1-2*t), 4*t*(1-t), t*(2*t-1)
	}}
}
