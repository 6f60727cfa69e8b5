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
	crossed, inside := newBricks(lattice.owned), lattice.inside(s.clip())
	err = crossed.fill(ctx, threads, func(brick [3]int) uint64 {
		if r := lattice.valueRange(brick); !(r.Min < level && r.Max >= level) {
			return 0
		}
		all, some := lattice.classify(brick, level, float32(math.Inf(1)))
		return some &^ all & inside(brick)
	})
	if err != nil {
		return nil, err
	}
	if axis, flat := flatAxis(&s.Block.Grid); flat {
		return newContours(ctx, s, lattice, crossed, axis, value, style)
	}
	l := &isosurface{newCellTree(lattice, s.clip()), s, lattice, palette, float64(level), palette.color(value)}
	l.grow(crossed)
	return l, nil
}

func (l *isosurface) draw(c canvas) {
	var cell isoCell
	l.walk(&c, func(visible visibleCell) {
		cell.visibleCell = visible
		if l.load(&c, &cell) {
			l.drawCell(&c, &cell)
		}
	})
}

// isoCell is what the pixels of one cell share.
type isoCell struct {
	visibleCell
	corner, perSize vec // the first corner, from the eye, and 1 over the size
	values          [8]float64
	field           trilinear // less the isovalue
	gradients       [8]vec    // at the corners, once hasGradients
	hasGradients    bool
}

// load reads a cell, and reports whether all its values are finite.
func (l *isosurface) load(c *canvas, cell *isoCell) bool {
	i, j, k := cell.index[0], cell.index[1], cell.index[2]
	corner := l.lattice.corner(i, j, k)
	cell.corner, cell.perSize = corner.sub(c.eye), l.lattice.corner(i+1, j+1, k+1).sub(corner).inverse()
	x, y, z := l.lattice.offset[0][i+1:i+3], l.lattice.offset[1][j+1:j+3], l.lattice.offset[2][k+1:k+3]
	var size float64
	for n := range 8 {
		cell.values[n] = float64(l.Block.Values[x[n&1]+y[n>>1&1]+z[n>>2]])
		size += math.Abs(cell.values[n] - l.value)
	}
	cell.field = newTrilinear(&cell.values)
	// A surface that lies exactly in a face, as whole-numbered data makes it, is
	// moved a hair into this cell, where rounding cannot lose it.
	cell.field.one += 1e-9*size - l.value
	cell.hasGradients = false
	return finite(size)
}

func (l *isosurface) drawCell(c *canvas, cell *isoCell) {
	for y := cell.pixels.Y0; y < cell.pixels.Y1; y++ {
		for x, i := cell.pixels.X0, c.Rect.Offset(cell.pixels.X0, y); x < cell.pixels.X1; x, i = x+1, i+1 {
			if c.Depth[i] < cell.near {
				continue
			}
			origin, dir := c.ray(x, y)
			in, out := cell.crossings(origin, dir)
			enter, leave := max(in.x, in.y, in.z), min(out.x, out.y, out.z)
			if enter >= leave {
				continue
			}
			from := origin.add(dir.scale(enter)).sub(cell.corner).mul(cell.perSize)
			across := dir.scale(leave - enter).mul(cell.perSize)
			roots, count := cell.field.along(from, across).roots()
			for _, s := range roots[:count] {
				depth := lerp(enter, leave, s)
				if !c.open(i, float32(depth)) {
					continue
				}
				if color, shown := l.colorAt(origin.add(dir.scale(depth)).add(c.eye)); shown {
					normal := l.gradient(cell, from.add(across.scale(s)))
					id := cellID(l.lattice.global(cell.index), l.lattice.whole)
					c.offer(i, float32(depth), l.palette.lit(color, facing(normal, dir, c.forward)), id)
				}
			}
		}
	}
}

// colorAt returns the colour of a point on the surface, if it is drawn.
func (l *isosurface) colorAt(p vec) (color rgb, shown bool) {
	if l.ColorBy == nil && l.Threshold == nil {
		return l.color, true
	}
	value, shown := l.valueOnContour(p, l.value)
	if !shown {
		return color, false
	}
	return l.palette.color(value), true
}

// valueOnContour returns the value that colours a point where Block has the
// given level, and whether the point is drawn.
func (s *Source) valueOnContour(p vec, level float64) (value float64, shown bool) {
	at := locate(&s.Block.Grid, p.array())
	value = level
	if s.ColorBy != nil {
		value = at.sample(s.ColorBy)
	}
	if t := s.Threshold; t != nil && t.Block == s.Block {
		return value, !math.IsNaN(value) && passes(float32(level), t.Min, t.Max)
	}
	return value, !math.IsNaN(value) && s.passesAt(&at)
}

// gradient interpolates the corners' central differences. Unlike the slope of
// the trilinear field, that is continuous from cell to cell.
func (l *isosurface) gradient(cell *isoCell, p vec) vec {
	if !cell.hasGradients {
		l.loadGradients(cell)
	}
	g := &cell.gradients
	bottom := g[0].towards(g[1], p.x).towards(g[2].towards(g[3], p.x), p.y)
	top := g[4].towards(g[5], p.x).towards(g[6].towards(g[7], p.x), p.y)
	return bottom.towards(top, p.z)
}

func (l *isosurface) loadGradients(cell *isoCell) {
	var offsets [3][4]int
	var perSpan [3][2]float64
	for axis, i := range cell.index {
		offsets[axis] = [4]int(l.lattice.offset[axis][i:])
		at := l.lattice.at[axis][i : i+4]
		perSpan[axis] = [2]float64{1 / (at[2] - at[0]), 1 / (at[3] - at[1])}
	}
	values := l.Block.Values
	for n := range 8 {
		i, j, k := n&1, n>>1&1, n>>2
		x, y, z := offsets[0][i+1], offsets[1][j+1], offsets[2][k+1]
		g := vec{
			(float64(values[offsets[0][i+2]+y+z]) - float64(values[offsets[0][i]+y+z])) * perSpan[0][i],
			(float64(values[x+offsets[1][j+2]+z]) - float64(values[x+offsets[1][j]+z])) * perSpan[1][j],
			(float64(values[x+y+offsets[2][k+2]]) - float64(values[x+y+offsets[2][k]])) * perSpan[2][k],
		}
		if !finite(g.x + g.y + g.z) { // beside NaN, use the cell's own edges
			v := &cell.values
			g = vec{v[n|1] - v[n&^1], v[n|2] - v[n&^2], v[n|4] - v[n&^4]}.mul(cell.perSize)
		}
		cell.gradients[n] = g
	}
	cell.hasGradients = true
}
