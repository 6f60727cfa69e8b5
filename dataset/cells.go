package dataset

import (
	"bytes"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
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
// Those of a [Polyhedron] spell out its faces, and those of a curved cell, such as a [QuadraticLine], are all its nodes.
type Cells struct {
	Types        []CellType
	Offsets      []int64
	Connectivity []int32
}

var spareCells spare.Pool[Cells]

// NewCells returns no cells, with room for so many and their corners. It uses the memory of those that were released.
func NewCells(cells, corners int) Cells {
	c := spareCells.Get()
	return Cells{
		Types: make([]CellType, 0, cells), Offsets: append(slicex.Resized(c.Offsets, cells+1)[:0], 0), Connectivity: slicex.Resized(c.Connectivity, corners)[:0],
	}
}

// Release lets later reads use the memory of cells that [Data.ReadCells] returned. Nothing may use them afterwards.
func (c Cells) Release() { spareCells.Put(&c) }

// Corners returns the points of cell i.
func (c *Cells) Corners(i int) []int32 { return c.Connectivity[c.Offsets[i]:c.Offsets[i+1]] }

// has reports whether any cell is of a type.
func (c *Cells) has(t CellType) bool {
	return bytes.IndexByte(unsafe.Slice((*byte)(unsafe.SliceData(c.Types)), len(c.Types)), byte(t)) >= 0
}

// Check refuses cells of an unknown type, or that do not fit their type or the mesh's size.
func (c *Cells) Check(size Size) error { return c.checkRun(0, size) }

// checkRun is Check for cells that start at the one numbered first in their piece.
func (c *Cells) checkRun(first int, size Size) error {
	if len(c.Types) != size.Cells || len(c.Offsets) != size.Cells+1 {
		return fault.Inputf("%d cell types and %d offsets do not describe %d cells", len(c.Types), len(c.Offsets), size.Cells)
	}
	for i := c.uniformRun(); i < len(c.Types); i++ {
		from, to := c.Offsets[i], c.Offsets[i+1]
		if from < 0 || to < from || to > int64(len(c.Connectivity)) {
			return offsetsError(first+i, from, to, len(c.Connectivity))
		}
		if t := c.Types[i]; int64(t.Points()) != to-from {
			if err := checkShape(first+i, t, c.Corners(i)); err != nil {
				return err
			}
		}
	}
	if at := firstOutside(c.Connectivity, size.Points); at >= 0 {
		return fault.Inputf("a cell uses point %d, but there are %d points", c.Connectivity[at], size.Points)
	}
	return nil
}

// uniformRun counts the cells at the start that have the first one's type and are sound. In most meshes that is all.
func (c *Cells) uniformRun() int {
	if len(c.Types) == 0 || c.Types[0].Points() <= 0 || c.Offsets[0] != 0 {
		return 0
	}
	shape, each := c.Types[0], int64(c.Types[0].Points())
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

func lacksFaces(cell int) error {
	return fault.Inputf("cell %d is a polyhedron, but the file lacks its faces", cell)
}

// checkShape refuses a cell whose points do not fit its type.
func checkShape(cell int, t CellType, points []int32) error {
	switch want := t.Points(); {
	case t == Polyhedron && !closedFaces(points):
		return lacksFaces(cell)
	case want >= 0 && len(points) != want, t.anyOrder() && len(points) < t.Linear().Points():
		return fault.Inputf("cell %d has %d points, but its type (%d) has %d", cell, len(points), t, max(want, t.Linear().Points()))
	case t == LagrangePyramid, t == BezierPyramid, t != Polyhedron && int(t) >= len(corners) && !t.Curved():
		return fault.Inputf("cell %d is %s (VTK type %d), which is not supported; convert the mesh with ParaView's Tetrahedralize filter", cell, t.unsupported(), t)
	}
	return nil
}

func (t CellType) unsupported() string {
	switch {
	case t == 41:
		return "a convex point set"
	case t.anyOrder():
		return "a higher-order (Lagrange or Bezier) pyramid"
	}
	return "of an unknown shape"
}

// Without returns the cells, in the same memory, with those that a function picks made empty. They keep their numbers.
func (c *Cells) Without(isLeftOut func(cell int) bool) Cells {
	kept := Cells{Types: c.Types[:0], Offsets: make([]int64, 1, len(c.Offsets)), Connectivity: c.Connectivity[:0]}
	for i, t := range c.Types {
		if isLeftOut(i) {
			kept.End(EmptyCell)
		} else {
			kept.Append(t, c.Corners(i))
		}
	}
	return kept
}
