package dataset

import (
	"math"
	"slices"
)

// The curved cell types. A reader hands them over like any other cell, with all their nodes in VTK's order, which has
// the corners first.
const (
	QuadraticLine                  CellType = 21 // 3 nodes
	QuadraticTriangle              CellType = 22 // 6
	QuadraticQuad                  CellType = 23 // 8
	QuadraticTetrahedron           CellType = 24 // 10
	QuadraticHexahedron            CellType = 25 // 20
	QuadraticWedge                 CellType = 26 // 15
	QuadraticPyramid               CellType = 27 // 13
	BiquadraticQuad                CellType = 28 // 9
	TriquadraticHexahedron         CellType = 29 // 27
	QuadraticLinearQuad            CellType = 30 // 6
	QuadraticLinearWedge           CellType = 31 // 12
	BiquadraticQuadraticWedge      CellType = 32 // 18
	BiquadraticQuadraticHexahedron CellType = 33 // 24
	BiquadraticTriangle            CellType = 34 // 7
	CubicLine                      CellType = 35 // 4
	QuadraticPolygon               CellType = 36 // the corners, and then a node on each edge
	TriquadraticPyramid            CellType = 37 // 19
)

// The curved cell types of any order, which follows from the number of nodes unless the data has [DegreesArray].
// Hexahedra have the order of nodes that VTK has had since version 9; see [Cells.FromVTK8].
const (
	LagrangeLine CellType = 68 + iota
	LagrangeTriangle
	LagrangeQuad
	LagrangeTetrahedron
	LagrangeHexahedron
	LagrangeWedge
	LagrangePyramid
	BezierLine
	BezierTriangle
	BezierQuad
	BezierTetrahedron
	BezierHexahedron
	BezierWedge
	BezierPyramid
)

// The arrays that shape Lagrange and Bezier cells, if the data has them.
const (
	DegreesArray = "HigherOrderDegrees" // on cells: the order along each of three axes
	WeightsArray = "RationalWeights"    // on points: the weights of Bezier cells' control points
)

// MaxOrder bounds the order of Lagrange and Bezier cells.
const MaxOrder = 16

// quadratics describes the types from QuadraticLine on. The nodes are -1 where they vary.
var quadratics = [...]struct {
	linear CellType
	nodes  int
}{
	{Line, 3}, {Triangle, 6}, {Quad, 8}, {Tetrahedron, 10}, {Hexahedron, 20}, {Wedge, 15}, {Pyramid, 13}, {Quad, 9},
	{Hexahedron, 27}, {Quad, 6}, {Wedge, 12}, {Wedge, 18}, {Hexahedron, 24}, {Triangle, 7}, {Line, 4}, {Polygon, -1}, {Pyramid, 19},
}

// lagrangeShapes has the shapes of the Lagrange cells, and again of the Bezier cells.
var lagrangeShapes = [...]CellType{Line, Triangle, Quad, Tetrahedron, Hexahedron, Wedge, Pyramid}

func (t CellType) quadratic() bool { return t >= QuadraticLine && t <= TriquadraticPyramid }
func (t CellType) anyOrder() bool  { return t >= LagrangeLine && t <= BezierPyramid }

// Curved reports whether cells of the type have nodes besides their corners.
func (t CellType) Curved() bool { return t.quadratic() || t.anyOrder() }

// Linear returns the type that has only the corners of a curved one. Any other is its own.
func (t CellType) Linear() CellType {
	switch {
	case t.quadratic():
		return quadratics[t-QuadraticLine].linear
	case t.anyOrder():
		return lagrangeShapes[int(t-LagrangeLine)%len(lagrangeShapes)]
	}
	return t
}

// Points returns the number of points in a cell of the type, or -1 if that varies or the type is unknown.
func (t CellType) Points() int {
	switch {
	case int(t) < len(corners):
		return corners[t]
	case t.quadratic():
		return quadratics[t-QuadraticLine].nodes
	}
	return -1
}

// renameFirstOrder gives the linear type to Lagrange and Bezier cells that have only their corners.
// DOLFINx writes all its cells so.
func (c *Cells) renameFirstOrder() {
	if len(c.Offsets) != len(c.Types)+1 || !slices.ContainsFunc(c.Types, CellType.anyOrder) {
		return
	}
	for i, t := range c.Types {
		if t.anyOrder() && c.Offsets[i+1]-c.Offsets[i] == int64(t.Linear().Points()) {
			c.Types[i] = t.Linear()
		}
	}
}

// KeepCorners replaces each curved cell with the linear one that has its corners.
func (c *Cells) KeepCorners() {
	var end int64
	for i, t := range c.Types {
		nodes := c.Corners(i)
		if t == QuadraticPolygon {
			nodes = nodes[:len(nodes)/2]
		} else if t.Curved() {
			nodes = nodes[:t.Linear().Points()]
		}
		c.Types[i], c.Offsets[i] = t.Linear(), end
		end += int64(copy(c.Connectivity[end:], nodes))
	}
	c.Offsets[len(c.Types)], c.Connectivity = end, c.Connectivity[:end]
}

// FromVTK8 reorders the nodes of Lagrange and Bezier hexahedra that are in the order which VTK had before version 9.
// It had the last two edges the other way round, and knew only cells of one order along all axes.
func (c *Cells) FromVTK8() {
	if !c.has(LagrangeHexahedron) && !c.has(BezierHexahedron) {
		return
	}
	for i, t := range c.Types {
		if t != LagrangeHexahedron && t != BezierHexahedron {
			continue
		}
		nodes := c.Corners(i)
		side := int(math.Round(math.Cbrt(float64(len(nodes)))))
		for inner, k := side-2, 0; k < inner && side*side*side == len(nodes); k++ {
			nodes[8+10*inner+k], nodes[8+11*inner+k] = nodes[8+11*inner+k], nodes[8+10*inner+k]
		}
	}
}
