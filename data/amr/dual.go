package amr

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// ContourRings is how many rings of leaves a [Contour] needs around a brick: one for values, and one for their gradients.
const ContourRings = 2

// Contour is an isosurface, or contour lines if the grid is flat.
//
// For values on cells it is cut from the dual mesh, which has a cell round each corner of the leaves, and joins the
// centres of the eight leaves there. Where levels meet, some of the eight are one leaf, and the cell collapses to a
// wedge, a pyramid or a tetrahedron. These meet face to face, whatever the levels, so there are no cracks (Wald, 2020).
// At the domain's faces the outermost values continue, as they do on a uniform grid.
type Contour struct {
	Field *Field
	Value float32
	// Color, unless nil, gives the corners their values.
	Color *Field
	// Tested, unless nil, keeps only the polygons in whose middle it is from Min to Max.
	Tested   *Field
	Min, Max float32
	Centre   geom.Vec
}

// Of returns a brick's share of the contour. A dual cell belongs to the finest of its leaves.
func (c *Contour) Of(ctx context.Context, brick int) (mesh.Geometry, error) {
	switch {
	case !c.mayCross(Piece{brick, c.Field.Tree.Bricks[brick].Cells}):
		return mesh.Geometry{}, nil
	case c.Field.OnPoints:
		return c.ofPoints(ctx, brick)
	}
	return c.ofCells(brick), nil
}

func (c *Contour) mayCross(p Piece) bool {
	r, _ := c.Field.RangeIn(c.Field.Tree.Around(p, 1)...)
	return r.Min < c.Value && c.Value <= r.Max
}

func (c *Contour) ofCells(brick int) mesh.Geometry {
	t, d := c.Field.Tree, dual{Contour: c, cases: mesh.VoxelContours()}
	cells := t.Bricks[brick].Cells
	corners, inner := t.Samples(cells, true), t.grown(cells, -1, 0)
	for k := corners.Min[2]; k < corners.Max[2]; k++ {
		for j := corners.Min[1]; j < corners.Max[1]; j++ {
			for at := [3]int{corners.Min[0], j, k}; at[0] < corners.Max[0]; at[0]++ {
				if inner.Holds(&at) {
					d.addRow(brick, at, inner.Max[0]-at[0])
					at[0] = inner.Max[0] - 1
				} else {
					d.addOuter(brick, at)
				}
			}
		}
	}
	return d.Geometry
}

// dual gathers a contour, one dual cell at a time.
type dual struct {
	*Contour
	mesh.Geometry
	cases *[256][][][2]uint8

	// The cell in hand.
	octants
	halves  [3]int // the corner that it is round
	nodes   [8]dualNode
	known   uint8 // a bit for each node that has been worked out
	polygon []dualNode
}

// dualNode is a corner of a dual cell, or a place between two.
type dualNode struct {
	at, gradient         geom.Vec
	value, color, tested float64
}

// addRow adds the dual cells round some corners along x, whose leaves all lie in one brick.
func (d *dual) addRow(brick int, first [3]int, length int) {
	t, a := d.Field.Tree, d.Field.array(brick)
	var back [3]int
	for axis, flat := range t.flat {
		if !flat {
			back[axis] = 1
		}
	}
	cellOf := func(corner [3]int, octant int) [3]int {
		for axis := range corner {
			corner[axis] -= back[axis] &^ (octant >> axis)
		}
		return corner
	}
	var rows [4][]float32
	for i := range rows {
		rows[i] = a.Values[a.index(cellOf(first, 2*i)):][:length+back[0]]
	}
	column := func(i int) (above uint8) {
		for n := range rows {
			if rows[n][i] >= d.Value {
				above |= 1 << (2 * n)
			}
		}
		return above
	}
	before := column(0)
	for i := range length {
		after := column(i + back[0])
		if above := before | after<<1; above != 0 && above != math.MaxUint8 {
			corner := [3]int{first[0] + i, first[1], first[2]}
			for octant := range d.leaves {
				d.leaves[octant] = Leaf{brick, cellOf(corner, octant)}
			}
			d.halves = t.cornerOf(brick, corner)
			d.addCell(above, d.leaves[7])
		}
		before = after
	}
}

// cornerOf returns a corner of a brick's cells, in halves of the finest cells.
func (t *Tree) cornerOf(brick int, corner [3]int) [3]int {
	scale := t.scaleOf(brick)
	return [3]int{2 * corner[0] * scale[0], 2 * corner[1] * scale[1], 2 * corner[2] * scale[2]}
}

// addOuter adds the dual cell round a corner on a brick's faces, if it belongs to that brick.
func (d *dual) addOuter(brick int, corner [3]int) {
	t := d.Field.Tree
	d.halves = t.cornerOf(brick, corner)
	if d.find(t, d.halves); d.missing != 0 {
		return
	}
	var above uint8
	for i, leaf := range d.leaves {
		if d.Field.mean(leaf) >= d.Value {
			above |= 1 << i
		}
	}
	if above == 0 || above == math.MaxUint8 {
		return
	}
	if owner := d.finest(t); owner.Brick == brick {
		d.addCell(above, owner)
	}
}

func (d *dual) addCell(above uint8, owner Leaf) {
	for _, leaf := range d.leaves {
		if !finite(float64(d.Field.mean(leaf))) {
			return
		}
	}
	d.known = 0
	for _, edges := range d.cases[above] {
		d.polygon = d.polygon[:0]
		for _, e := range edges {
			d.polygon = append(d.polygon, crossing(d.node(e[0]), d.node(e[1]), float64(d.Value)))
		}
		d.addPolygon(uint32(d.Field.Tree.ID(owner)))
	}
}

func (d *dual) node(octant uint8) *dualNode {
	n := &d.nodes[octant]
	if d.known>>octant&1 == 1 {
		return n
	}
	d.known |= 1 << octant
	t, leaf := d.Field.Tree, d.leaves[octant]
	for axis, halves := range t.centreOf(leaf) {
		if face := 2 * t.nodes[Root].region.Max[axis] * int(octant>>axis&1); d.halves[axis] == face {
			halves = face
		}
		n.at[axis] = t.place(axis, halves, &d.Centre)
	}
	if n.value = float64(d.Field.mean(leaf)); t.Solid() {
		n.gradient = d.Field.gradient(leaf)
	}
	if d.Color != nil {
		n.color = float64(d.Color.mean(leaf))
	}
	if d.Tested != nil {
		n.tested = float64(d.Tested.mean(leaf))
	}
	return n
}

// crossing returns where an edge has a value. Every dual cell that has the edge gets the same bits.
func crossing(above, below *dualNode, value float64) (n dualNode) {
	share := (above.value - value) / (above.value - below.value)
	mix := func(a, b float64) float64 { return a + float64((b-a)*share) }
	for axis := range 3 {
		n.at[axis] = float64(float32(mix(above.at[axis], below.at[axis])))
		n.gradient[axis] = mix(above.gradient[axis], below.gradient[axis])
	}
	n.gradient, n.color, n.tested = n.gradient.Unit(), mix(above.color, below.color), mix(above.tested, below.tested)
	return n
}

func narrow(v geom.Vec) mesh.Point { return mesh.Point{float32(v[0]), float32(v[1]), float32(v[2])} }

// addPolygon adds the polygon in hand. In a flat grid it has collapsed to a line.
func (d *dual) addPolygon(id uint32) {
	corners := slices.CompactFunc(d.polygon, func(a, b dualNode) bool { return a.at == b.at })
	if last := len(corners) - 1; last > 0 && corners[0].at == corners[last].at {
		corners = corners[:last]
	}
	var tested float64
	for i := range corners {
		if tested += corners[i].tested; math.IsNaN(corners[i].color) {
			return
		}
	}
	if middle := float32(tested / float64(len(corners))); d.Tested != nil && !(middle >= d.Min && middle <= d.Max) {
		return
	}
	a := &corners[0]
	if b := &corners[len(corners)-1]; !d.Field.Tree.Solid() {
		d.Segments = append(d.Segments, mesh.Segment{At: [2]mesh.Point{narrow(a.at), narrow(b.at)}, Value: [2]float32{float32(a.color), float32(b.color)}, ID: id})
		return
	}
	for i := 2; i < len(corners); i++ {
		area := corners[i-1].at.Sub(a.at).Cross(corners[i].at.Sub(a.at))
		if area == (geom.Vec{}) {
			continue
		}
		triangle := mesh.Triangle{ID: id}
		for k, n := range [3]*dualNode{a, &corners[i-1], &corners[i]} {
			triangle.At[k], triangle.Normal[k], triangle.Value[k] = narrow(n.at), narrow(n.gradient), float32(n.color)
		}
		if !finite(a.gradient[0] + corners[i-1].gradient[0] + corners[i].gradient[0]) {
			triangle.Normal = [3]mesh.Point(slices.Repeat([]mesh.Point{narrow(area.Unit())}, 3))
		}
		d.Triangles = append(d.Triangles, triangle)
	}
}
