package amr

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// ofPoints is [Contour.Of] for values on points, which are contoured in the leaves themselves.
func (c *Contour) ofPoints(ctx context.Context, brick int) (all mesh.Geometry, err error) {
	m := Mesher{Tree: c.Field.Tree, FaceToFace: true, Centre: c.Centre}
	for _, f := range []*Field{c.Field, c.Color, c.Tested} {
		if f != nil {
			m.Fields, m.ToPoints = append(m.Fields, f), append(m.ToPoints, false)
		}
	}
	for _, p := range m.Tree.Chunks(brick, 8) {
		if !c.mayCross(p) {
			continue
		}
		cells := m.Mesh(p)
		part := mesh.Part{Mesh: cells.Mesh, ID: func(cell int) uint32 { return uint32(cells.IDs[cell]) }}
		if c.Color != nil {
			part.Color = cells.Fields[1]
		}
		if c.Tested != nil {
			part.Threshold = &mesh.Threshold{Field: cells.Fields[len(cells.Fields)-1], Min: float64(c.Min), Max: float64(c.Max)}
		}
		some, err := mesh.Isosurface(ctx, part, cells.Fields[0], float64(c.Value))
		if err != nil {
			return all, err
		}
		c.shade(brick, some.Triangles)
		all.Triangles, all.Segments = append(all.Triangles, some.Triangles...), append(all.Segments, some.Segments...)
	}
	return all, nil
}

// shade gives a brick's triangles the field's gradient for their normals. Those of the triangles themselves would
// show the leaves that have been cut.
func (c *Contour) shade(brick int, triangles []mesh.Triangle) {
	t, slopes := c.Field.Tree, map[[3]int]geom.Vec{}
	b := &t.Bricks[brick]
	var o octants
	for i := range triangles {
		triangle := &triangles[i]
		leaf := t.leafIn(brick, int(triangle.ID-uint32(b.FirstID)))
		var corners [8]geom.Vec
		for k := range corners {
			at := t.cornerOf(brick, [3]int{leaf.Cell[0] + k&1, leaf.Cell[1] + k>>1&1, leaf.Cell[2] + k>>2})
			slope, known := slopes[at]
			if !known {
				slope = c.Field.slopeAt(at, &o)
				slopes[at] = slope
			}
			corners[k] = slope
		}
		var normals [3]mesh.Point
		for k, at := range triangle.At {
			mixed := corners
			for axis, share := range t.SharesOf(leaf, at.Vec().Add(c.Centre)) {
				for n := range 4 >> axis {
					mixed[n] = mixed[2*n].Scale(1 - share).Add(mixed[2*n+1].Scale(share))
				}
			}
			normals[k] = narrow(mixed[0].Unit())
		}
		if finite(float64(normals[0][0] + normals[1][0] + normals[2][0])) {
			triangle.Normal = normals
		}
	}
}

// slopeAt returns the gradient of values on points at a corner, which is counted in halves of the finest cells. It is the
// mean of the gradients in the middles of the leaves there, of which the nearer count for more.
func (f *Field) slopeAt(halves [3]int, o *octants) (slope geom.Vec) {
	var weights float64
	o.find(f.Tree, halves)
	for i, leaf := range o.leaves {
		if o.missing>>i&1 == 1 {
			continue
		}
		a, spacing := f.array(leaf.Brick), f.Tree.Spacing(f.Tree.Bricks[leaf.Brick].Level)
		first := a.index(leaf.Cell)
		var own geom.Vec
		for k := range 8 {
			value := float64(a.Values[first+k&1+k>>1&1*a.strides[1]+k>>2*a.strides[2]])
			for axis := range own {
				own[axis] += float64(value * float64(k>>axis&1*2-1))
			}
		}
		if weight := 1 / spacing.Length(); !math.IsNaN(own[0]) {
			slope, weights = slope.Add(geom.Vec{own[0] / spacing[0], own[1] / spacing[1], own[2] / spacing[2]}.Scale(weight)), weights+weight
		}
	}
	return slope.Scale(1 / (4 * weights))
}
