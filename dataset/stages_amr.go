package dataset

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/internal/formula"
	"github.com/oriel-hpc/oriel/geom"
)

// This file takes derivatives across the levels of an adaptive grid. Only leaves count, since covered cells may be stale.
//
// Beyond a leaf's face lies one of its own level, a coarser one, or some finer ones, which count as their mean. The
// last two lie at other distances and off the axis. Each axis then gives an equation, weighted so that curvature
// along it cancels, and the three are solved together, which is exact for a linear field.

// seams is the gradients at those leaves of a box that share a face with a leaf of another level.
type seams struct {
	gridStages
	operands *Stage
	box      Box
	own      *sampleBlock // the operands in the box and around it, NaN where they are not leaves
	isLeaf   []bool       // laid out like own

	slots     []int32  // for each cell of the box, 0 or else one more than its place among cells
	cells     [][3]int // at a seam
	beyond    []across // for each of those, each operand, and each of six sides
	gradients []geom.Vec
}

// across sums up the leaves beyond a face: their areas, and weighted by those, their values and the ways to their centres.
type across struct {
	area, value float64
	way         geom.Vec
}

// side is a face of a cell.
type side struct{ axis, sign int }

var sides = [6]side{{0, -1}, {0, 1}, {1, -1}, {1, 1}, {2, -1}, {2, 1}}

func (s side) index() int { return 2*s.axis + (s.sign+1)/2 }

func (s side) next(cell [3]int) [3]int {
	cell[s.axis] += s.sign
	return cell
}

// leavesIn marks the cells of a box that are in a level's blocks, and that no finer level covers.
func (h *Hierarchy) leavesIn(level int, cells Box) []bool {
	isLeaf := make([]bool, cells.Count())
	mark := func(part Box, leaf bool) {
		for start, length := range part.Rows(0, part.Count()) {
			row := isLeaf[cells.Index(start):][:length]
			for i := range row {
				row[i] = leaf
			}
		}
	}
	for _, block := range h.BlocksIn(level, cells) {
		mark(h.Blocks[block].Cells.Intersect(cells), true)
	}
	for _, part := range h.Covered(level, cells) {
		mark(part, false)
	}
	return isLeaf
}

// keepLeaves makes NaN of a block's other cells, and returns which are leaves.
func (g gridStages) keepLeaves(b *sampleBlock) []bool {
	isLeaf := g.adaptive.AMR.leavesIn(*g.OfLevel, b.box)
	for i, leaf := range isLeaf {
		for k := 0; !leaf && k < len(b.results); k++ {
			b.results[k][i] = math.NaN()
		}
	}
	return isLeaf
}

// joinLevels finds the seams of a box, given the operands of its derivatives on its own level. It returns nil if there are none.
func (g gridStages) joinLevels(operands *Stage, box Box, own *sampleBlock) (*seams, error) {
	s := &seams{gridStages: g, operands: operands, box: box, own: own, isLeaf: g.keepLeaves(own)}
	if !slices.Contains(s.isLeaf, false) {
		return nil, nil
	}
	s.slots = make([]int32, box.Count())
	exposed, most := s.exposed(), 0
	for _, cells := range exposed {
		most += len(cells)
	}
	s.cells, s.beyond = make([][3]int, 0, most), make([]across, 0, most*len(sides)*len(own.results))
	for side, cells := range exposed {
		slices.SortFunc(cells, func(a, b [3]int) int { return a[sides[side].axis] - b[sides[side].axis] })
		for level := 0; level < len(g.adaptive.AMR.Levels) && len(cells) > 0; level++ {
			if level != *g.OfLevel {
				if err := s.addLevel(level, sides[side], cells); err != nil {
					return nil, err
				}
			}
		}
	}
	s.gradients = make([]geom.Vec, 0, len(s.cells)*len(own.results))
	for slot, cell := range s.cells {
		for operand := range own.results {
			s.gradients = append(s.gradients, s.solve(cell, operand, s.beyond[len(sides)*(slot*len(own.results)+operand):]))
		}
	}
	return s, nil
}

// exposed lists, for each side, the box's leaves whose neighbour there is in the domain but is no leaf of their level.
func (s *seams) exposed() (cells [len(sides)][][3]int) {
	near := s.own.box
	for start, length := range near.Rows(0, near.Count()) {
		for i, leaf := range s.isLeaf[near.Index(start):][:length] {
			for n := 0; !leaf && n < len(sides); n++ {
				cell := [3]int{start[0] + i, start[1], start[2]}
				if cell[sides[n].axis] -= sides[n].sign; s.box.Holds(&cell) && s.isLeaf[near.Index(cell)] {
					cells[n] = append(cells[n], cell)
				}
			}
		}
	}
	return cells
}

// facing returns the cells of another level that lie against a side of some cells, which are one layer.
func (s *seams) facing(level int, at side, cells Box) Box {
	var step [3]int
	step[at.axis] = at.sign
	layer := s.adaptive.AMR.OnLevel(cells.Shift(step), *s.OfLevel, level)
	if at.sign > 0 {
		layer.Max[at.axis] = layer.Min[at.axis] + 1
	}
	layer.Min[at.axis] = layer.Max[at.axis] - 1
	return layer
}

// addLevel adds the leaves of another level that lie beyond one side of some cells, which come layer by layer.
func (s *seams) addLevel(level int, at side, cells [][3]int) error {
	for len(cells) > 0 {
		var layer Box
		count := 0
		for ; count < len(cells) && cells[count][at.axis] == cells[0][at.axis]; count++ {
			layer = layer.Union(unitBox(cells[count]))
		}
		if err := s.addLayer(level, at, layer, cells[:count]); err != nil {
			return err
		}
		cells = cells[count:]
	}
	return nil
}

func (s *seams) addLayer(level int, at side, layer Box, cells [][3]int) error {
	h, reach := s.adaptive.AMR, s.facing(level, at, layer)
	other := gridStages{s.adaptive.Level(level), s.workspace}
	other.Threads = 1
	for _, block := range h.BlocksIn(level, reach) {
		// Only what is round the leaves is read, since a simulation's other blocks may be on other executors.
		some, wanted := h.Blocks[block].Cells.Intersect(reach), Box{}
		isLeaf := h.leavesIn(level, some)
		for start, length := range some.Rows(0, some.Count()) {
			for i, leaf := range isLeaf[some.Index(start):][:length] {
				if leaf {
					wanted = wanted.Union(unitBox([3]int{start[0] + i, start[1], start[2]}))
				}
			}
		}
		if wanted.Empty() {
			continue
		}
		used := s.used
		b, err := other.block(s.operands, wanted)
		if err != nil {
			return err
		}
		other.keepLeaves(&b)
		near := h.OnLevel(wanted, level, *s.OfLevel)
		for _, cell := range cells {
			if next := at.next(cell); near.Holds(&next) {
				s.add(cell, at, level, &b)
			}
		}
		s.used = used
	}
	return nil
}

// add adds those of a block's leaves, which are of another level, that lie beyond a side of a cell.
func (s *seams) add(cell [3]int, at side, level int, b *sampleBlock) {
	slot, operands := &s.slots[s.box.Index(cell)], len(b.results)
	if *slot == 0 {
		s.cells, s.beyond = append(s.cells, cell), append(s.beyond, make([]across, len(sides)*operands)...)
		*slot = int32(len(s.cells))
	}
	h, sums := s.adaptive.AMR, s.beyond[int(*slot-1)*operands*len(sides)+at.index():]
	ratio, spacing := h.Ratio(min(level, *s.OfLevel), max(level, *s.OfLevel)), h.Levels[max(level, *s.OfLevel)].Spacing
	area := 1 / (float64(ratio[(at.axis+1)%3]) * float64(ratio[(at.axis+2)%3]))
	for leaf := range s.facing(level, at, unitBox(cell)).Intersect(b.box).All() {
		var way geom.Vec
		for a, r := range ratio {
			halves := 2*leaf[a] + 1 - (2*cell[a]+1)*r
			if level < *s.OfLevel {
				halves = (2*leaf[a]+1)*r - (2*cell[a] + 1)
			}
			way[a] = float64(halves) * spacing[a] / 2
		}
		for operand, values := range b.results {
			if v, sum := values[b.box.Index(leaf)], &sums[operand*len(sides)]; finite(v) {
				sum.area, sum.value, sum.way = sum.area+area, sum.value+float64(area*v), sum.way.Add(way.Scale(area))
			}
		}
	}
}

// solve returns an operand's gradient at a leaf, given what lies beyond its sides on other levels.
func (s *seams) solve(cell [3]int, operand int, beyond []across) geom.Vec {
	values := s.own.results[operand]
	own := values[s.own.box.Index(cell)]
	var rows [3]geom.Vec
	var rises geom.Vec
	for n, at := range sides {
		sum := beyond[n]
		if next := at.next(cell); s.own.box.Holds(&next) && finite(values[s.own.box.Index(next)]) {
			sum = across{area: 1, value: values[s.own.box.Index(next)]}
			sum.way[at.axis] = float64(at.sign) * s.Grid.Spacing[at.axis]
		}
		if sum.area > 0 {
			way := sum.way.Scale(1 / sum.area)
			weight := float64(at.sign) / (way[at.axis] * way[at.axis])
			rows[at.axis], rises[at.axis] = rows[at.axis].Add(way.Scale(weight)), rises[at.axis]+float64(weight*(sum.value/sum.area-own))
		}
	}
	for axis, row := range rows {
		if rows[axis][axis] = 1; row[axis] != 0 {
			rows[axis], rises[axis] = row.Scale(1/row[axis]), rises[axis]/row[axis]
		}
	}
	x, y, z := rows[1].Cross(rows[2]), rows[2].Cross(rows[0]), rows[0].Cross(rows[1])
	if volume := rows[0].Dot(x); math.Abs(volume) > 1e-3 {
		rises = x.Scale(rises[0]).Add(y.Scale(rises[1])).Add(z.Scale(rises[2])).Scale(1 / volume)
	}
	return rises.Add(geom.Vec{own - own, own - own, own - own}) // a missing value has no gradient
}

// correct replaces the derivatives at those of a run of cells that are at a seam.
func (s *seams) correct(dst []float64, start [3]int, term formula.Term) {
	for i, slot := range s.slots[s.box.Index(start):][:len(dst)] {
		if slot != 0 {
			dst[i] = s.gradients[int(slot-1)*len(s.own.results)+term.Operand][term.Axis]
		}
	}
}
