package plan

import (
	"cmp"
	"slices"
)

// Sizes in a drawing, in pixels.
const (
	rowPitch = 78
	nodeGap  = 18
	// mostPlaces bounds the nodes and bends of a layout, far above what anyone can read.
	mostPlaces = 200_000
)

// place is a node of a drawing, or a bend where an edge passes a row.
type place struct {
	row          int
	x, width     float64
	above, below []*place
}

// layout is a drawing in rows, so that edges run downwards and seldom cross.
type layout struct {
	rows   [][]*place
	nodes  []*place
	routes [][]*place // for each edge, from top to bottom
	width  float64
}

// newLayout returns nil if the drawing is too large.
func newLayout(widths []float64, edges []edge) *layout {
	l := &layout{}
	for i, row := range assignRows(len(widths), edges) {
		l.nodes = append(l.nodes, l.add(row, widths[i]))
	}
	places := len(l.nodes)
	for _, e := range edges {
		top, bottom := l.nodes[e.from], l.nodes[e.to]
		if top.row > bottom.row {
			top, bottom = bottom, top
		}
		if places += bottom.row - top.row; places > mostPlaces {
			return nil
		}
		route := []*place{top}
		for row := top.row + 1; row < bottom.row; row++ {
			route = append(route, l.add(row, 0))
		}
		route = append(route, bottom)
		for i, p := range route[1:] {
			p.above, route[i].below = append(p.above, route[i]), append(route[i].below, p)
		}
		l.routes = append(l.routes, route)
	}
	l.arrange()
	return l
}

func (l *layout) add(row int, width float64) *place {
	for len(l.rows) <= row {
		l.rows = append(l.rows, nil)
	}
	p := &place{row: row, width: width}
	l.rows[row] = append(l.rows[row], p)
	return p
}

// assignRows puts each node as low as its successors allow, or without any, just under its
// predecessors. An edge that closes a cycle runs upwards.
func assignRows(nodes int, edges []edge) []int {
	successors := make([][]int, nodes)
	hasPredecessor := make([]bool, nodes)
	for _, e := range edges {
		successors[e.from] = append(successors[e.from], e.to)
		hasPredecessor[e.to] = true
	}
	height, entered := make([]int, nodes), make([]bool, nodes)
	var visit func(n int)
	visit = func(n int) {
		if entered[n] {
			return
		}
		entered[n] = true
		below := 0
		for _, next := range successors[n] {
			visit(next)
			below = max(below, height[next])
		}
		height[n] = below + 1
	}
	for _, starts := range []bool{false, true} {
		for n := range nodes {
			if hasPredecessor[n] == starts {
				visit(n)
			}
		}
	}
	rows, tallest := make([]int, nodes), slices.Max(height)
	for n := range rows {
		if len(successors[n]) > 0 {
			rows[n] = tallest - height[n]
		}
	}
	for _, e := range edges {
		if len(successors[e.to]) == 0 {
			rows[e.to] = max(rows[e.to], rows[e.from]+1)
		}
	}
	return rows
}

// arrange draws each place towards its neighbours, a row at a time, up and down by turns.
func (l *layout) arrange() {
	for _, row := range l.rows {
		spread(row)
	}
	for range 12 {
		for _, row := range slices.Backward(l.rows) {
			settle(row, func(p *place) []*place { return p.below })
		}
		for _, row := range l.rows {
			settle(row, func(p *place) []*place { return p.above })
		}
	}
	for range 8 {
		for _, row := range slices.Backward(l.rows) {
			settle(row, func(p *place) []*place { return slices.Concat(p.above, p.below) })
		}
	}
	left := infinity
	all := slices.Concat(l.rows...)
	for _, p := range all {
		left = min(left, p.x-p.width/2)
	}
	for _, p := range all {
		p.x -= left
		l.width = max(l.width, p.x+p.width/2)
	}
}

func settle(row []*place, neighbours func(*place) []*place) {
	for _, p := range row {
		if near := neighbours(p); len(near) > 0 {
			p.x = 0
			for _, n := range near {
				p.x += n.x / float64(len(near))
			}
		}
	}
	slices.SortStableFunc(row, func(a, b *place) int { return cmp.Compare(a.x, b.x) })
	spread(row)
}

// spread moves a row's places as little as it can to part them. Places that touch move as one block.
func spread(row []*place) {
	type block struct {
		first, count int
		shift        float64
	}
	packed := make([]float64, len(row))
	var blocks []block
	for i, p := range row {
		if i > 0 {
			packed[i] = packed[i-1] + (row[i-1].width+p.width)/2 + nodeGap
		}
		b := block{i, 1, p.x - packed[i]}
		for len(blocks) > 0 && blocks[len(blocks)-1].shift > b.shift {
			last := blocks[len(blocks)-1]
			blocks = blocks[:len(blocks)-1]
			count := last.count + b.count
			b = block{last.first, count, (last.shift*float64(last.count) + b.shift*float64(b.count)) / float64(count)}
		}
		blocks = append(blocks, b)
	}
	for _, b := range blocks {
		for i := b.first; i < b.first+b.count; i++ {
			row[i].x = packed[i] + b.shift
		}
	}
}
