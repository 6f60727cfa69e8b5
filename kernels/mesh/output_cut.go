package mesh

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// Above returns the part of the mesh where a level, which each point has, is 0 or more. Cells are cut as
// [Data.Within] cuts them, and those with a level that is not finite are left out.
func (d Data) Above(levels []float64) (Output, error) {
	c := clipper{maker: newMaker(&d), walls: make([]wall, 1), levels: levels}
	if err := (&Part{Mesh: d.Mesh}).check(); err != nil {
		return c.finish(), err
	}
	marks, outside := make([]uint8, len(levels)), make([]uint8, len(levels))
	for point, level := range levels {
		marks[point], outside[point] = uint8(above*bit(level >= 0)|below*bit(level < 0)|unknown*bit(!finite(level))), uint8(bit(level < 0))
	}
	for cell, kind := range d.Types {
		switch c.cell = int32(cell); marksOf(d.Corners(cell), marks) * uint8(bit(kind != dataset.EmptyCell)) {
		case above:
			c.addWhole()
		case above | below:
			c.addCut(c.load(c.cell), outside)
		}
	}
	return c.finish(), nil
}

// Beyond returns the part of the mesh that is not in a box. All cells are cut along the planes of its walls, even far
// from it, so that they meet face to face.
func (d Data) Beyond(box geom.Box) (Output, error) {
	if err := (&Part{Mesh: d.Mesh}).check(); err != nil {
		return d.Pick(nil), err
	}
	out, sides := d.Pick(countTo(len(d.Types))), walls(box)
	for _, w := range sides {
		out = out.then(out.split(w))
	}
	var kept []int32
	for cell := range out.Types {
		if slices.ContainsFunc(out.Corners(cell), func(point int32) bool {
			return slices.ContainsFunc(sides[:], func(w wall) bool { return w.inward(out.point(point)) < 0 })
		}) {
			kept = append(kept, int32(cell))
		}
	}
	return out.then(out.Pick(kept)), nil
}

// split cuts the cells that a wall passes through, and keeps both sides.
func (d Data) split(w wall) Output {
	c := clipper{maker: newMaker(&d)}
	marks := make([]uint8, len(d.Points)/3)
	for point := range marks {
		depth := w.inward(d.point(int32(point)))
		marks[point] = uint8(above*bit(depth > 0) | below*bit(depth < 0))
	}
	if !slices.Contains(marks, above) || !slices.Contains(marks, below) {
		return Output{d, countTo(len(d.Types))}
	}
	none := make([]uint8, len(marks))
	for cell := range d.Types {
		c.cell = int32(cell)
		switch {
		case marksOf(d.Corners(cell), marks) != above|below:
			c.addWhole()
		case shapes[d.Types[cell]].form == dots:
			c.addCut(c.load(c.cell), none)
		default:
			for _, side := range []wall{w, {w.axis, w.at, -w.sign}} { // the second finds the crossings that the first has made
				c.walls = append(c.walls[:0], side)
				c.addCut(c.load(c.cell), none)
			}
		}
	}
	return c.finish()
}

// then returns what has been made from an output as made from that output's own input.
func (o Output) then(next Output) Output {
	for i, cell := range next.From {
		next.From[i] = o.From[cell]
	}
	return next
}

func countTo(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// apart groups the faces of what is left of a solid by the piece that they enclose. A curved level may leave several.
func (c *clipper) apart(faces [][]int32) (pieces [][][]int32) {
	for len(faces) > 0 {
		count := 1
		for grown := 0; grown < count; grown++ {
			for i := count; i < len(faces); i++ {
				if c.shareEdge(faces[grown], faces[i]) {
					faces[count], faces[i], count = faces[i], faces[count], count+1
				}
			}
		}
		pieces, faces = append(pieces, faces[:count]), faces[count:]
	}
	return pieces
}

func (c *clipper) shareEdge(a, b []int32) bool {
	shared := 0
	for _, p := range a {
		shared += bit(slices.ContainsFunc(b, func(q int32) bool { return c.samePlace(p, q) }))
	}
	return shared >= 2
}

// OnPoints returns a field with its values on points. Those on cells are averaged, which needs all the cells there.
func (d Data) OnPoints(f Field) Field {
	if !f.OnCells {
		return f
	}
	b := newBuilder(&Part{Mesh: d.Mesh})
	defer b.release()
	return Field{Values: slices.Clone(b.toPoints(f.Values))}
}

// Moved returns the cells with their points at other places. Those with a place that is not finite are left out.
func (d Data) Moved(points []float32) Output {
	d.Points = points
	b := newBuilder(&Part{Mesh: d.Mesh})
	defer b.release()
	if len(d.Types) == 0 {
		return d.Pick(nil)
	}
	out := d.Pick(b.cellsMarked(anyCell))
	for cell, kind := range out.Types {
		if kind != dataset.Voxel && kind != dataset.Pixel { // these two must lie along the axes
			continue
		}
		for corners := out.Corners(cell); len(corners) > 0; corners = corners[4:] {
			corners[2], corners[3] = corners[3], corners[2]
		}
		out.Types[cell]++
	}
	return out
}

// Merged returns the cells of several outputs of one mesh, in the order of the cells that they were made from.
func Merged(outputs []Output) Output {
	if len(outputs) == 1 {
		return outputs[0]
	}
	var all Output
	for i := range outputs {
		all.Append(&outputs[i].Data)
		all.From = append(all.From, outputs[i].From...)
	}
	order := countTo(len(all.From))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(all.From[a], all.From[b]), cmp.Compare(a, b)) })
	return all.then(all.Pick(order))
}
