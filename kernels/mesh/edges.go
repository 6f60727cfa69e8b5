package mesh

import (
	"cmp"
	"context"
	"math"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Edges asks for the sides of a surface's polygons in place of its triangles. They have no values and no ids, and a
// side's bits do not depend on which polygon gave it, so patches that both draw one agree.
type Edges struct {
	// Angle, unless 0, keeps only the feature edges: where the surface ends or branches, or bends by more degrees than this.
	Angle float64
}

// seamAngle is the sharpest bend, in degrees, at which two pieces of one cell count as one face of it. A curved cell
// is refined into such pieces, and a filter may split the cells that it cuts.
const seamAngle = 45

// tracer gathers polygons, and finds the sides that they share. Its slices are scratch space.
type tracer struct {
	owned bool  // whether the cell in hand is
	cap   *wall // unless nil, the polygons in hand lie in it

	sheets     []sheet
	sheetSums  []uint64
	sides      []side
	sideSums   []uint64
	meetings   []meeting
	loop, rest []litVertex
}

// sheet is one polygon of a cell.
type sheet struct {
	normal   xyz
	cell     int32
	id       uint32
	owned    bool
	repeated bool
}

// side runs round its sheet.
type side struct {
	from, to xyz
	sheet    int32
}

// meeting is the sides that lie at one edge.
type meeting struct {
	first, second, count int32
	owned                bool
}

// addPolygon adds a polygon of the cell in hand, and spoils loop.
func (b *builder) addPolygon(loop []vertex) {
	if b.Edges == nil {
		b.shape.split(loop, b.addTriangle)
		return
	}
	if loop = canonical(b.clipLoop(loop)); loop == nil {
		return
	}
	t, normal := &b.tracer, normalOf(loop)
	if normal == (vec{}) {
		return
	}
	var sum uint64
	before := loop[len(loop)-1].at
	hashBefore := before.hash()
	for i := range loop {
		at, hash := loop[i].at, loop[i].at.hash()
		t.sides, t.sideSums = append(t.sides, side{before, at, int32(len(t.sheets))}), append(t.sideSums, hashBefore+hash)
		sum, before, hashBefore = sum+hash, at, hash
	}
	t.sheets = append(t.sheets, sheet{normal: xyzOf(normal.Unit()), cell: int32(b.index), id: b.drawnAs, owned: t.owned})
	t.sheetSums = append(t.sheetSums, sum)
}

// clipLoop returns the part of a polygon that is in the clip box, so that the cut gets an edge too.
func (b *builder) clipLoop(loop []vertex) []vertex {
	if b.Clip == nil {
		return loop
	}
	t := &b.tracer
	t.loop = t.loop[:0]
	for _, v := range loop {
		if at := v.at.array(); t.cap != nil { // rounding would leave bits outside
			at[t.cap.axis] = t.cap.at
			v.at = at.xyz()
		}
		t.loop = append(t.loop, litVertex{vertex: v})
	}
	for _, w := range walls(*b.Clip) {
		t.loop, t.rest = w.cut(t.rest[:0], t.loop), t.loop
	}
	b.loop = b.loop[:0]
	for i := range t.loop {
		b.loop = append(b.loop, t.loop[i].vertex)
	}
	return b.loop
}

// trace is each for all the cells. The ghosts tell where the surface goes on.
func (b *builder) trace(ctx context.Context, cells []chosenCell, add func(*chosenCell)) (err error) {
	for _, b.tracer.owned = range [2]bool{true, false} {
		err = cmp.Or(err, b.each(ctx, cells, b.tracer.owned, add))
	}
	return err
}

// traceCaps is addCaps for edges.
func (b *builder) traceCaps(ctx context.Context) (err error) {
	for _, w := range walls(*b.Clip) {
		b.tracer.cap = &w
		err = cmp.Or(err, b.trace(ctx, b.distinct(b.crossedByWall(w)), b.addCap))
	}
	b.tracer.cap = nil
	return err
}

// finishEdges gives away the edges of the polygons that were added.
func (b *builder) finishEdges() Geometry {
	t, g := &b.tracer, *spareGeometry.Get()
	g.Triangles, g.Segments = g.Triangles[:0], g.Segments[:0]
	b.dropRepeatedSheets()
	var count int
	b.numbers, count = b.table.number(b.numbers, t.sideSums, len(t.sideSums))
	t.meetings = slicex.Cleared(t.meetings, count)
	for i, number := range b.numbers {
		if of, m := &t.sheets[t.sides[i].sheet], &t.meetings[number]; !of.repeated {
			m.first, m.second, m.count, m.owned = int32(i), m.first, m.count+1, m.owned || of.owned
		}
	}
	flat := math.Cos(cmp.Or(b.Edges.Angle, seamAngle) * math.Pi / 180)
	for _, m := range t.meetings {
		if s := &t.sides[m.first]; m.owned && (m.count != 2 || !t.joins(s, &t.sides[m.second], b.Edges.Angle > 0, flat)) {
			from, to := s.from, s.to
			if to.less(from) {
				from, to = to, from
			}
			g.Segments = append(g.Segments, Segment{At: [2]Point{from.array(), to.array()}})
		}
	}
	t.sheets, t.sheetSums, t.sides, t.sideSums = t.sheets[:0], t.sheetSums[:0], t.sides[:0], t.sideSums[:0]
	return g
}

// dropRepeatedSheets keeps one of each polygon, that of the first cell. A face in a slice's plane comes from both its solids.
func (b *builder) dropRepeatedSheets() {
	t := &b.tracer
	var count int
	b.numbers, count = b.table.number(b.numbers, t.sheetSums, len(t.sheetSums))
	if count == len(t.sheets) {
		return
	}
	first := make([]*sheet, 0, count)
	for i, number := range b.numbers {
		s := &t.sheets[i]
		if s.repeated = int(number) < len(first); !s.repeated {
			first = append(first, s)
			continue
		}
		kept := first[number]
		if kept.owned = kept.owned || s.owned; s.cell < kept.cell {
			kept.cell, kept.id = s.cell, s.id
		}
	}
}

// joins reports whether the surface goes on across two sides with no edge to draw: they bend by an angle whose cosine
// is above flat, and unless any cells will do, they are of two pieces of one cell.
func (t *tracer) joins(p, q *side, anyCells bool, flat float64) bool {
	a, b := &t.sheets[p.sheet], &t.sheets[q.sheet]
	if !anyCells && (a.id != b.id || a.cell == b.cell) {
		return false
	}
	// These point from the edge into each polygon, whichever way it faces, so a knife's edge is not taken for flat.
	intoA, intoB := a.normal.wide().Cross(between(p.from, p.to)), b.normal.wide().Cross(between(q.from, q.to))
	return -intoA.Unit().Dot(intoB.Unit()) > flat
}
