// Package mesh turns unstructured meshes of VTK's linear cells and polyhedra into what can be
// drawn: triangles and segments for outer surfaces, slices and isosurfaces, and
// a regular grid for volume rendering.
//
// Results depend on where points are, not on how they are numbered, and points
// at one place count as one. So pieces that repeat their shared points join
// without a seam, and a cell gives the same bits whichever rank owns it.
package mesh

import (
	"fmt"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Mesh is cells over points. The cells must pass [dataset.Cells.Check], as those of every reader do.
type Mesh struct {
	Points []float32 // x, y and z of each point
	dataset.Cells
}

// Field is a number for each point, or for each cell.
type Field struct {
	Values  []float32
	OnCells bool
}

// Threshold passes the cells whose values all lie from Min to Max.
type Threshold struct {
	Field
	Min, Max float64
}

// Part is one rank's share of a mesh, and what to keep of it.
type Part struct {
	Mesh
	// Owns picks the cells to draw; nil picks all. Outer faces and smooth
	// normals also look at every cell that touches those, so Mesh must hold them.
	Owns func(cell int) bool
	// ID gives a cell's global id; nil takes its index.
	ID func(cell int) uint32
	// Color gives the result its values, which are 0 without it. A cell with a
	// NaN among them is left out.
	Color     Field
	Clip      *geom.Box // unless nil, the result is cut to this box
	Threshold *Threshold
	// Rim, unless nil, has every place of the whole mesh's outer surface. Mesh may then lack the cells that touch none of it.
	Rim PlaceSet
	// Edges, unless nil, has a surface or a slice give its edges. A slice then needs a ring of ghosts too.
	Edges *Edges
}

func (m *Mesh) point(i int32) xyz {
	p := m.Points[3*int(i) : 3*int(i)+3]
	return xyz{p[0], p[1], p[2]}
}

func (p *Part) owns(cell int) bool { return p.Owns == nil || p.Owns(cell) }

func (p *Part) id(cell int) uint32 {
	if p.ID == nil {
		return uint32(cell)
	}
	return p.ID(cell)
}

func finite(x float64) bool { return x*0 == 0 }

// check refuses polygons that are too large, and fields that do not fit the part, its own or more.
func (p *Part) check(fields ...Field) error {
	if len(p.Types) == 0 {
		return nil
	}
	for cell := 0; cell < len(p.Types); cell++ {
		switch kind, n := p.Types[cell], len(p.Corners(cell)); {
		case kind.Curved():
			return fmt.Errorf("cell %d is curved, and has not been refined", p.id(cell))
		case !shapes[kind].irregular:
			cell = endOfRun(p.Types, cell) - 1
		case n > mostCorners:
			return fault.Inputf("cell %d is a polygon or polyhedron of %d points, and the limit is %d; triangulate it first", p.id(cell), n, mostCorners)
		}
	}
	fields = append(fields, p.Color)
	if p.Threshold != nil {
		fields = append(fields, p.Threshold.Field)
	}
	for _, f := range fields {
		want := len(p.Points) / 3
		if f.OnCells {
			want = len(p.Types)
		}
		if f.Values != nil && len(f.Values) != want {
			return fmt.Errorf("a field of the mesh has %d values, not %d", len(f.Values), want)
		}
	}
	return nil
}
