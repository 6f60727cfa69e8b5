package surface

import (
	"context"
	"math"
)

type isosurface struct {
	*cellTree
	Source
	lattice *lattice
	palette *palette
	value   float64
	color   rgb // of value
	// perSpan holds, for both ends of each cell along each axis, 1 over the way
	// from the end's outer neighbour to its inner one.
	perSpan [3][][2]float64
}

// NewIsosurface returns a layer of the places where a grid takes a value. The
// surface is exact for the trilinear field; cell data counts as values at the
// cells' centres. A flat grid gives contour lines.
func NewIsosurface(ctx context.Context, s Source, value float64, style Style, threads int) (Layer, error) {
	palette, err := s.prepare(style)
	if err != nil {
		return nil, err
	}
	if s.Block.Owned.Count() == 0 {
		return &geometry{}, nil
	}
	level := float32(value) // rounded as the data was
	lattice := newSmoothLattice(s.Block)
	inside, unhidden := lattice.inside(s.clip()), lattice.unhidden()
	crossings, err := s.crossings(lattice, level)
	if err != nil {
		return nil, err
	}
	s.Crossings = nil // it may not outlast this call
	crossed, err := newBricks(ctx, lattice.owned, threads, func(brick index) uint64 {
		if r := lattice.valueRange(brick); !(r.Min < level && r.Max >= level) {
			return 0
		}
		cells := crossings(brick) & inside(brick)
		if len(s.Block.Hidden) > 0 {
			return unhidden.sift(brick, cells)
		}
		return cells
	})
	if err != nil {
		return nil, err
	}
	if axis, flat := flatAxis(&s.Block.Grid); flat {
		return newContours(ctx, s, lattice, crossed, axis, value, style)
	}
	l := &isosurface{cellTree: newCellTree(lattice, s.clip()), Source: s, lattice: lattice, palette: palette, value: float64(level), color: palette.color(value)}
	for axis, at := range lattice.at {
		for i := range lattice.owned[axis] {
			l.perSpan[axis] = append(l.perSpan[axis], [2]float64{1 / (at[i+2] - at[i]), 1 / (at[i+1] - at[i+3])})
		}
	}
	return l, l.grow(ctx, crossed, threads)
}

// crossings returns a function that gives the cells of a brick which have some corners at a level or above, but not all.
func (s *Source) crossings(l *lattice, level float32) (func(brick index) uint64, error) {
	if _, flat := flatAxis(&s.Block.Grid); s.Crossings != nil && !flat {
		all := bricksOf(l.owned)
		if masks, err := s.Crossings(l.offset, all.dims, level); masks != nil || err != nil {
			return func(brick index) uint64 { return masks[all.place(brick)] }, err
		}
	}
	return func(brick index) uint64 {
		all, some := l.classify(brick, level, float32(math.Inf(1)))
		return some &^ all
	}, s.fetch()
}

func (l *isosurface) draw(c canvas) {
	var cell isoCell
	if c.batch != nil {
		l.walkBricks(&c, func(brick index, cells uint64) { l.drawBrick(c.batch, brick, cells, &cell) })
		return
	}
	l.walk(&c, &cell.visibleCell, func() {
		cell.eachPassage(&c, func(passages []passage) { l.drawCell(&c, &cell, passages) })
	})
}

// isoCell is what the pixels of one cell share.
type isoCell struct {
	visibleCell
	corner, perSize vec        // the first corner, from the eye, and 1 over the size
	values          [8]float64 // less the isovalue
	field           trilinear  // of those values
	gradients       [8]vec     // at the corners
	candidates      [passagesAtOnce]candidate
}

// load reads a cell, and reports whether all its values are finite.
func (l *isosurface) load(c *canvas, cell *isoCell) bool {
	i, j, k := cell.index.i, cell.index.j, cell.index.k
	corner := l.lattice.corner(cell.index)
	cell.corner, cell.perSize = corner.Sub(c.eye), l.lattice.corner(index{i + 1, j + 1, k + 1}).Sub(corner).Inverse()
	x, y, z := l.lattice.offset[0][i+1:i+3], l.lattice.offset[1][j+1:j+3], l.lattice.offset[2][k+1:k+3]
	values, v := &l.lattice.values, &cell.values
	for n, row := range [4]int{y[0] + z[0], y[1] + z[0], y[0] + z[1], y[1] + z[1]} {
		v[2*n], v[2*n+1] = float64(values.At(row+x[0]))-l.value, float64(values.At(row+x[1]))-l.value
	}
	// A surface in a face, as whole numbers or an isovalue just above the
	// background make it, is moved a hair into the cell, where rounding cannot
	// lose it.
	square := (squares(v[0], v[1]) + squares(v[2], v[3])) + (squares(v[4], v[5]) + squares(v[6], v[7]))
	var moved [8]float64
	for n, value := range v {
		if moved[n] = value; value*value < 1e-18*square {
			moved[n] = 1e-9 * math.Sqrt(square) * (1 - 2*float64(bit(value < 0)))
		}
	}
	cell.field.set(&moved)
	return finite(square)
}

func squares(a, b float64) float64 { return times(a, a) + times(b, b) }

// candidate is a passage along which the field may take the value.
type candidate struct {
	*passage
	field     cubic
	crossings int
}

// drawCell picks its candidates first, without a branch, so that the processor overlaps their arithmetic.
func (l *isosurface) drawCell(c *canvas, cell *isoCell, passages []passage) {
	if !l.load(c, cell) {
		return
	}
	n := 0
	for i := range passages {
		p, next := &passages[i], &cell.candidates[n]
		from := p.origin.Add(p.dir.Scale(p.enter)).Sub(cell.corner).Mul(cell.perSize)
		f := cell.field.along(from, p.dir.Scale(p.leave-p.enter).Mul(cell.perSize))
		next.passage, next.field, next.crossings = p, f, f.crossings()
		n += int(bit(next.crossings > 0) & bit(p.enter < p.leave))
	}
	if n > 0 {
		l.loadGradients(cell)
	}
	for i := range n {
		p := &cell.candidates[i]
		take := func(s float64) bool { return l.plot(c, cell, p.passage, lerp(p.enter, p.leave, s)) }
		if p.crossings == 1 {
			take(p.field.root(0, 1))
		} else {
			p.field.eachRoot(take)
		}
	}
}

// plot offers a passage's pixel a point of the surface, and reports whether it hides those behind it.
func (l *isosurface) plot(c *canvas, cell *isoCell, ray *passage, depth float64) bool {
	if !c.open(ray.pixel, float32(depth)) {
		return false
	}
	p, color := ray.origin.Add(ray.dir.Scale(depth)), l.color
	if l.ColorBy != nil || l.Threshold != nil {
		value, shown := l.valueOnContour(p.Add(c.eye), l.value)
		if !shown {
			return false
		}
		color = l.palette.color(value)
	}
	normal := cell.gradient(p.Sub(cell.corner).Mul(cell.perSize))
	c.offer(ray.pixel, float32(depth), l.palette.lit(color, facing(normal, ray.dir, c.light)), l.lattice.global(cell.index).id(&l.lattice.whole))
	return c.sheets == nil
}

// valueOnContour returns the value that colours a point where Block has the
// given level, and whether the point is drawn.
func (s *Source) valueOnContour(p vec, level float64) (value float64, shown bool) {
	at := locate(&s.Block.Grid, p)
	value = level
	if s.ColorBy != nil {
		value = at.sample(s.ColorBy)
	}
	if t := s.Threshold; t != nil && t.Block == s.Block {
		return value, !math.IsNaN(value) && passes(float32(level), t.Min, t.Max)
	}
	return value, !math.IsNaN(value) && s.passesAt(at)
}

// gradient interpolates the corners' central differences. Unlike the slope of
// the trilinear field, that is continuous from cell to cell.
func (cell *isoCell) gradient(p vec) vec {
	g := &cell.gradients
	bottom := g[0].Towards(g[1], p.X).Towards(g[2].Towards(g[3], p.X), p.Y)
	top := g[4].Towards(g[5], p.X).Towards(g[6].Towards(g[7], p.X), p.Y)
	return bottom.Towards(top, p.Z)
}

func (l *isosurface) loadGradients(cell *isoCell) {
	offset, per, at := &l.lattice.offset, &l.perSpan, cell.index
	x, y, z := (*[4]int)(offset[0][at.i:]), (*[4]int)(offset[1][at.j:]), (*[4]int)(offset[2][at.k:])
	perX, perY, perZ := &per[0][at.i], &per[1][at.j], &per[2][at.k]
	values, v := &l.lattice.values, &cell.values
	outside := func(offset int) float64 { return float64(values.At(offset)) - l.value }
	for n := range 8 {
		// Each difference is between the corner's neighbours inside and outside the cell.
		i, j, k := n&1, n>>1&1, n>>2&1
		g := vec{
			X: (v[n^1] - outside(x[3*i]+y[j+1]+z[k+1])) * perX[i],
			Y: (v[n^2] - outside(x[i+1]+y[3*j]+z[k+1])) * perY[j],
			Z: (v[n^4] - outside(x[i+1]+y[j+1]+z[3*k])) * perZ[k],
		}
		if !finite(g.X + g.Y + g.Z) { // beside NaN or infinity, use the cell's own edges
			g = vec{X: v[n|1] - v[n&^1], Y: v[n|2] - v[n&^2], Z: v[n|4] - v[n&^4]}.Mul(cell.perSize)
		}
		cell.gradients[n] = g
	}
}
