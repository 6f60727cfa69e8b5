package amr

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
)

// gradient returns the gradient of values on cells at a leaf's centre. It needs the ring of leaves around that.
//
// Within a level it is the central difference. Where levels meet, the neighbours lie at other distances and off the
// axes. Each axis then gives an equation, weighted so that curvature along it cancels, and the three are solved
// together. That is exact for a linear field, so shading shows no step.
func (f *Field) gradient(l Leaf) geom.Vec {
	t, a := f.Tree, f.array(l.Brick)
	b := &t.Bricks[l.Brick]
	at, spacing := a.index(l.Cell), &t.levels[b.Level].spacing
	own, skewed := float64(a.Values[at]), false
	var rows [3]geom.Vec
	var slopes geom.Vec
	for axis := range 3 {
		var row geom.Vec
		var rise float64
		for sign := -1; sign <= 1 && !t.flat[axis]; sign += 2 {
			var way geom.Vec
			var value float64
			if next := l.Cell[axis] + sign; next >= b.Cells.Min[axis] && next < b.Cells.Max[axis] {
				way[axis], value = float64(sign)*spacing[axis], float64(a.Values[at+sign*a.strides[axis]])
			} else {
				way, value = f.across(l, axis, sign)
			}
			if finite(value) {
				share := spacing[axis] / way[axis]
				weight := float64(sign) * share * share
				row, rise = row.Add(way.Scale(weight)), rise+float64(weight*(value-own))
			}
		}
		if rows[axis][axis] = 1; row[axis] != 0 {
			rows[axis], slopes[axis] = row.Scale(1/row[axis]), rise/row[axis]
			skewed = skewed || row[(axis+1)%3] != 0 || row[(axis+2)%3] != 0
		}
	}
	if !skewed {
		return slopes
	}
	x, y, z := rows[1].Cross(rows[2]), rows[2].Cross(rows[0]), rows[0].Cross(rows[1])
	if volume := rows[0].Dot(x); volume > 0.01 {
		return x.Scale(slopes[0]).Add(y.Scale(slopes[1])).Add(z.Scale(slopes[2])).Scale(1 / volume)
	}
	return slopes
}

// across returns the mean value of the leaves beyond a face of one, and the way to their mean centre. With none, it is NaN.
func (f *Field) across(l Leaf, axis, sign int) (way geom.Vec, value float64) {
	t := f.Tree
	face, centre := t.regionOf(l.Piece()), t.centreOf(l)
	if face.Min[axis]--; sign > 0 {
		face.Min[axis] = face.Max[axis]
	}
	face.Max[axis] = face.Min[axis] + 1
	last := l.Brick
	if next, found := t.locate(face.Min, &last); !found {
		return way, math.NaN()
	} else if t.Bricks[next.Brick].Level <= t.Bricks[l.Brick].Level {
		return t.between(centre, t.centreOf(next)), float64(f.mean(next))
	}
	var areas float64
	for p := range t.within(face) {
		scale := t.scaleOf(p.Brick)
		area := float64(scale[(axis+1)%3]) * float64(scale[(axis+2)%3])
		for cell := range p.Cells.All() {
			if v := float64(f.mean(Leaf{p.Brick, cell})); finite(v) {
				way, value, areas = way.Add(t.between(centre, t.centreOf(Leaf{p.Brick, cell})).Scale(area)), value+float64(area*v), areas+area
			}
		}
	}
	return way.Scale(1 / areas), value / areas
}

// WithGhosts returns a brick's cells with one more on each side, which [Field.FillGhosts] fills.
func (t *Tree) WithGhosts(brick int) geom.Extent { return t.grown(t.Bricks[brick].Cells, 1, 1) }

// FillGhosts sets the samples beyond the faces of one of the field's own bricks, so that a kernel which takes
// differences across them gets gradients that agree with the neighbours'. It needs one ring of leaves.
func (f *Field) FillGhosts(brick int) {
	t, a := f.Tree, f.array(brick)
	b := &t.Bricks[brick]
	own := t.Samples(b.Cells, f.OnPoints)
	for side := range 6 {
		axis, sign := side/2, side%2*2-1
		if t.flat[axis] {
			continue
		}
		ghosts := own
		if ghosts.Min[axis]--; sign > 0 {
			ghosts.Min[axis] = own.Max[axis]
		}
		ghosts.Max[axis] = ghosts.Min[axis] + 1
		if f.OnPoints {
			f.fillPoints(brick, ghosts, axis, sign)
			continue
		}
		// A face between bricks of one level is common, and needs no more than a copy.
		face := refined(ghosts, t.scaleOf(brick))
		if face.Min[axis] = face.Max[axis] - 1; sign > 0 {
			face.Min[axis] = b.region.Max[axis]
			face.Max[axis] = face.Min[axis] + 1
		}
		for p := range t.within(face) {
			if t.Bricks[p.Brick].Level == b.Level {
				a.Copy(f.array(p.Brick), p.Cells)
			}
		}
	}
	if !f.OnPoints {
		f.fillOtherCells(brick)
	}
}

// fillOtherCells gives each ghost that is still NaN the value that makes the central difference the true gradient.
func (f *Field) fillOtherCells(brick int) {
	t, a := f.Tree, f.array(brick)
	b := &t.Bricks[brick]
	for side := range 6 {
		axis, sign := side/2, side%2*2-1
		if t.flat[axis] {
			continue
		}
		layer, out, spacing := b.Cells, sign*a.strides[axis], t.Spacing(b.Level)[axis]
		if sign > 0 {
			layer.Min[axis] = layer.Max[axis] - 1
		}
		layer.Max[axis] = layer.Min[axis] + 1
		atEdge := sign < 0 && b.region.Min[axis] == 0 || sign > 0 && b.region.Max[axis] == t.nodes[Root].region.Max[axis]
		thick := b.Cells.Dims()[axis] > 1
		for cell := range layer.All() {
			at := a.index(cell)
			switch own, ghost, inner := a.Values[at], a.Values[at+out], a.Values[at-out]; {
			case ghost == ghost:
			case atEdge && thick:
				a.Values[at+out] = own + (own - inner)
			case inner == inner:
				a.Values[at+out] = inner + float32(2*float64(sign)*spacing*f.gradient(Leaf{brick, cell})[axis])
			default: // the brick is one cell thick, and the ghost opposite is still to be filled
				a.Values[at+out] = own + float32(float64(sign)*spacing*f.gradient(Leaf{brick, cell})[axis])
			}
		}
	}
}

// fillPoints continues the slope just outside a face to the ghost points there, or else the slope just inside.
func (f *Field) fillPoints(brick int, ghosts geom.Extent, axis, sign int) {
	t, a := f.Tree, f.array(brick)
	scale, out := t.scaleOf(brick), sign*a.strides[axis]
	var o octants
	for ghost := range ghosts.All() {
		at := a.index(ghost)
		own := a.Values[at-out]
		a.Values[at] = own + (own - a.Values[at-2*out])
		halves := [3]int{2 * ghost[0] * scale[0], 2 * ghost[1] * scale[1], 2 * ghost[2] * scale[2]}
		face := halves[axis] - 2*sign*scale[axis]
		if face == 0 || face == 2*t.nodes[Root].region.Max[axis] {
			continue
		}
		// Both places lie in the leaves that touch the face, however fine those are.
		halves[axis] = face + sign
		if o.find(t, halves); o.missing == math.MaxUint8 {
			continue
		}
		next := o.finest(t)
		var near geom.Vec
		for k, by := range t.scaleOf(next.Brick) {
			near[k] = float64(halves[k]-2*by*next.Cell[k]) / float64(2*by)
		}
		far := near
		near[axis], far[axis] = float64(1-sign)/2, float64(1+sign)/2
		if rise := (f.Within(next, far) - f.Within(next, near)) * float64(scale[axis]) / float64(t.scaleOf(next.Brick)[axis]); finite(rise) {
			a.Values[at] = own + float32(rise)
		}
	}
}
