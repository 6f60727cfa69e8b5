package dataset

import (
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// CellType is the shape of a cell. The numbers, and the order of each shape's corners, are VTK's.
type CellType uint8

// The linear cell types.
const (
	EmptyCell CellType = iota
	Vertex
	PolyVertex
	Line
	PolyLine
	Triangle
	TriangleStrip
	Polygon
	Pixel
	Quad
	Tetrahedron
	Voxel
	Hexahedron
	Wedge
	Pyramid
	PentagonalPrism
	HexagonalPrism
)

// corners holds the number of points of each type, or -1 where it varies.
var corners = [...]int{0, 1, -1, 2, -1, 3, -1, -1, 4, 4, 4, 8, 8, 6, 5, 10, 12}

// Cells lists a mesh's cells. The points of cell i are Connectivity[Offsets[i]:Offsets[i+1]].
type Cells struct {
	Types        []CellType
	Offsets      []int64
	Connectivity []int32
}

// Corners returns the points of cell i.
func (c *Cells) Corners(i int) []int32 { return c.Connectivity[c.Offsets[i]:c.Offsets[i+1]] }

// firstLagrange starts VTK's Lagrange cells, which its Bezier cells follow. Both have these shapes, in this order.
const firstLagrange = 68

var lagrangeShapes = [...]CellType{Line, Triangle, Quad, Tetrahedron, Hexahedron, Wedge, Pyramid}

// renameFirstOrder gives the linear type to Lagrange and Bezier cells that have only their corners.
// DOLFINx writes all its cells so.
func (c *Cells) renameFirstOrder() {
	if len(c.Offsets) != len(c.Types)+1 || !slices.ContainsFunc(c.Types, func(t CellType) bool { return t >= firstLagrange }) {
		return
	}
	for i, t := range c.Types {
		if t < firstLagrange || int(t) >= firstLagrange+2*len(lagrangeShapes) {
			continue
		}
		if linear := lagrangeShapes[int(t-firstLagrange)%len(lagrangeShapes)]; c.Offsets[i+1]-c.Offsets[i] == int64(corners[linear]) {
			c.Types[i] = linear
		}
	}
}

// Check refuses cells of a type that is not linear, or that do not fit their type or the mesh's size.
func (c *Cells) Check(size Size) error { return c.checkRun(0, size) }

// checkRun is Check for cells that start at the one numbered first in their piece.
func (c *Cells) checkRun(first int, size Size) error {
	if len(c.Types) != size.Cells || len(c.Offsets) != size.Cells+1 {
		return fault.Inputf("%d cell types and %d offsets do not describe %d cells", len(c.Types), len(c.Offsets), size.Cells)
	}
	for i := c.uniformRun(); i < len(c.Types); i++ {
		t := c.Types[i]
		if int(t) >= len(corners) {
			return fault.Inputf("cell %d is %s (VTK type %d), which is not supported; write linear cells, or convert the mesh with ParaView's Tetrahedralize filter", first+i, t.unsupported(), t)
		}
		from, to := c.Offsets[i], c.Offsets[i+1]
		if from < 0 || to < from || to > int64(len(c.Connectivity)) {
			return offsetsError(first+i, from, to, len(c.Connectivity))
		}
		if want := corners[t]; want >= 0 && to-from != int64(want) {
			return fault.Inputf("cell %d has %d points, but its type (%d) has %d", first+i, to-from, t, want)
		}
	}
	if at := firstOutside(c.Connectivity, size.Points); at >= 0 {
		return fault.Inputf("a cell uses point %d, but there are %d points", c.Connectivity[at], size.Points)
	}
	return nil
}

// uniformRun counts the cells at the start that have the first one's type and are sound. In most meshes that is all.
func (c *Cells) uniformRun() int {
	if len(c.Types) == 0 || int(c.Types[0]) >= len(corners) || corners[c.Types[0]] <= 0 || c.Offsets[0] != 0 {
		return 0
	}
	shape, each := c.Types[0], int64(corners[c.Types[0]])
	types := c.Types[:min(len(c.Types), len(c.Connectivity)/int(each))]
	for i, end := range c.Offsets[1:][:len(types)] {
		if types[i] != shape || end != int64(i+1)*each {
			return i
		}
	}
	return len(types)
}

func offsetsError(cell int, from, to int64, length int) error {
	return fault.Inputf("the offsets of cell %d, %d to %d, do not fit a connectivity of %d", cell, from, to, length)
}

func (t CellType) unsupported() string {
	switch {
	case t >= 21 && t <= 37:
		return "a quadratic or cubic cell"
	case t == 41:
		return "a convex point set"
	case t == 42:
		return "a polyhedron"
	case t >= 60 && t <= 81:
		return "a higher-order (Lagrange or Bezier) cell"
	}
	return "of an unknown shape"
}
