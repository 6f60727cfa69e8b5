package surface

// fewPassages are drawn one by one, which is quicker than loading their brick's window. Small pictures of large grids have many such bricks.
const fewPassages = 3

// drawBrick is a vector back end's way to draw some cells of a brick. It leaves what is rare to the plain
// code: passages that may meet the surface more than once, and bricks beside NaN or infinity.
func (l *isosurface) drawBrick(b *batch, at index, cells uint64, plain *isoCell) {
	l.projectBrick(b, at, cells)
	loaded := false
	b.drain(b.stages.expand, func() {
		if b.stages.passCells(b); b.count == 0 {
			return
		}
		if !loaded && b.count <= fewPassages {
			l.drawPlainly(&b.canvas, at, b.fragments[:b.count], plain)
			return
		}
		if !loaded {
			l.loadBrick(b, at)
			loaded = true
		}
		if !b.brick.finite {
			l.drawPlainly(&b.canvas, at, b.fragments[:b.count], plain)
			return
		}
		if b.stages.fitCubics(b); b.count > 0 {
			b.stages.findRoots(b)
			b.stages.shadeCells(b)
			l.paint(b, at)
			b.offer(l.palette)
		}
		l.drawPlainly(&b.canvas, at, b.passages[:b.passageCount], plain)
	})
}

func (l *isosurface) loadBrick(b *batch, at index) {
	l.lattice.loadWindow(b, at, l.value)
	for axis, i := range at.array() {
		a, planes, eye := &b.brick.axes[axis], l.lattice.at[axis][i*brickSize+1:], b.canvas.eye.Along(axis)
		perSpan := l.perSpan[axis][i*brickSize:]
		for n := range min(brickSize, len(perSpan)) {
			a.corner[n], a.perSize[n] = planes[n]-eye, 1/(planes[n+1]-planes[n])
			a.perSpan[0][n], a.perSpan[1][n] = perSpan[n][0], perSpan[n][1]
		}
	}
}

// paint is isosurface.valueOnContour for a batch, and gives the fragments their colours and ids.
func (l *isosurface) paint(b *batch, at index) {
	whole := &l.lattice.whole
	first := l.lattice.global(at.child(0)).id(whole)
	for i := range b.fragments[:b.count] {
		b.ids[i] = first + b.fragments[i].cell(index{}).id(whole)
		b.paint(i, l.color)
	}
	if l.ColorBy == nil && l.Threshold == nil {
		return
	}
	b.locate(&l.Block.Grid)
	b.stages.placePoints(b)
	if t := l.Threshold; t != nil && t.Block != l.Block {
		b.test(t)
	} else if t != nil && !passes(float32(l.value), t.Min, t.Max) {
		clear(b.depths[:b.count])
	}
	if l.ColorBy != nil {
		b.sample(l.ColorBy)
	} else {
		for i := range b.values[:b.count] {
			b.values[i] = l.value
		}
	}
	b.paintValues(l.palette)
}

// drawPlainly draws some fragments with the plain code. Those of one cell are together.
func (l *isosurface) drawPlainly(c *canvas, at index, fragments []fragment, cell *isoCell) {
	for len(fragments) > 0 {
		first := fragments[0]
		l.aim(c, &cell.visibleCell, first.cell(at))
		n := 0
		for ; n < min(len(fragments), passagesAtOnce) && fragments[n].shape == first.shape; n++ {
			cell.pass(&cell.found[n], c, c.Rect.X0+int(fragments[n].x), c.Rect.Y0+int(fragments[n].y))
		}
		l.drawCell(c, cell, cell.found[:n])
		fragments = fragments[n:]
	}
}
