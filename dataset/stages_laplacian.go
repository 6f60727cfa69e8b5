package dataset

import (
	"github.com/oriel-hpc/oriel/dataset/internal/formula"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/quadfit"
)

// This file takes Laplacians on an adaptive grid. A leaf whose neighbours along the axes are of its own level takes the usual
// differences. For the others, a quadratic is fitted to the leaves of all levels around them.

// laplacianReach is how many cells, of the finer of two levels, may lie between a leaf and the far side of a neighbour.
const laplacianReach = 2

// levelBlock is the operands at some cells of a level. They are NaN where those are no leaves.
type levelBlock struct {
	sampleBlock
	level int
}

// laplacian returns an operand's in a box, given the operands of its own level around that.
func (g gridStages) laplacian(s *Stage, operand int, box Box, own *sampleBlock) ([]float64, error) {
	on, values := AssociationOf(s), own.results[operand]
	sums, row, holes := g.take(box.Count()), g.take(box.Dims()[0]), !bulk.Finite(values)
	clear(sums)
	for axis := range 3 {
		along := newStencil(&g.Grid, on, formula.Term{Kind: formula.Second, Axis: axis}, box)
		for start, length := range box.Rows(0, box.Count()) {
			along.row(row, start, values, own.box.Index(start), own.stride(axis), holes)
			sum := sums[box.Index(start):][:length]
			bulk.Sum(sum, sum, row)
		}
	}
	if g.adaptive == nil || on != OnCells || !holes {
		return sums, nil
	}
	cells := g.irregular(box, own, values)
	anchors := make([]Box, len(cells))
	for i, cell := range cells {
		anchors[i] = g.anchor(cell, own, values)
	}
	blocks, err := g.leavesAround(s.Operands, anchors)
	if err != nil {
		return nil, err
	}
	f := leafFit{h: g.adaptive.AMR, blocks: append(blocks, levelBlock{*own, *g.OfLevel}), level: *g.OfLevel, operand: operand}
	for i, cell := range cells {
		sums[box.Index(cell)] = f.at(cell, anchors[i], values[own.box.Index(cell)])
	}
	return sums, nil
}

// irregular lists the leaves of a box that, along some axis, lack either of the two others that a parabola would go through.
func (g gridStages) irregular(box Box, own *sampleBlock, values []float64) (cells [][3]int) {
	ends, strides := g.Grid.Samples(OnCells).Max, [3]int{own.stride(0), own.stride(1), own.stride(2)}
	for cell := range box.All() {
		index := own.box.Index(cell)
		for axis := 0; axis < 3 && finite(values[index]); axis++ {
			count := min(3, ends[axis])
			first := index + strides[axis]*(min(max(cell[axis]-1, 0), ends[axis]-count)-cell[axis])
			if !finite(values[first]) || !finite(values[first+count/2*strides[axis]]) || !finite(values[first+(count-1)*strides[axis]]) {
				cells = append(cells, cell)
				break
			}
		}
	}
	return cells
}

// anchor returns the cells that a leaf's neighbours on other levels are sought around. At the domain's side, where all lie
// one way, that takes in the next leaf too.
func (g gridStages) anchor(cell [3]int, own *sampleBlock, values []float64) Box {
	anchor, domain := unitBox(cell), g.Grid.Samples(OnCells)
	for _, outwards := range sides {
		beyond, inner := outwards.next(cell), side{outwards.axis, -outwards.sign}.next(cell)
		if !domain.Holds(&beyond) && domain.Holds(&inner) && finite(values[own.box.Index(inner)]) {
			anchor = anchor.Union(unitBox(inner))
		}
	}
	return anchor
}

// around returns the cells of a level that are within some reach of some cells of its own or another.
func (h *Hierarchy) around(cells Box, of, level, reach int) Box {
	if level > of {
		return h.OnLevel(cells, of, level).Grow(reach, reach)
	}
	return h.OnLevel(cells.Grow(reach, reach), of, level)
}

// leavesAround reads the operands at the leaves of other levels that are near some cells. It reads no block that has none
// of those, since a simulation's may be on other executors.
func (g gridStages) leavesAround(operands *Stage, cells []Box) (blocks []levelBlock, err error) {
	h, reaches := g.adaptive.AMR, make([]Box, len(cells))
	for level := 0; level < len(h.Levels) && len(cells) > 0; level++ {
		if level == *g.OfLevel {
			continue
		}
		var all Box
		for i, cell := range cells {
			reaches[i] = h.around(cell, *g.OfLevel, level, laplacianReach)
			all = all.Union(reaches[i])
		}
		other := gridStages{g.adaptive.Level(level), g.workspace}
		other.Threads = 1
		for _, block := range h.BlocksIn(level, all) {
			wanted := h.leavesWithin(level, h.Blocks[block].Cells, reaches)
			if wanted.Empty() {
				continue
			}
			b, err := other.block(operands, wanted)
			if err != nil {
				return nil, err
			}
			other.keepLeaves(&b)
			blocks = append(blocks, levelBlock{b, level})
		}
	}
	return blocks, nil
}

// leavesWithin returns the least box round those of a block's leaves that are in any of some boxes.
func (h *Hierarchy) leavesWithin(level int, block Box, boxes []Box) (least Box) {
	var met Box
	for i := range boxes {
		if boxes[i].Meets(&block) {
			met = met.Union(boxes[i].Intersect(block))
		}
	}
	if met.Empty() {
		return met
	}
	isLeaf := h.leavesIn(level, met)
	for i := range boxes {
		if some := boxes[i].Intersect(met); !some.Empty() && some.Intersect(least) != some {
			for cell := range some.All() {
				if isLeaf[met.Index(cell)] {
					least = least.Union(unitBox(cell))
				}
			}
		}
	}
	return least
}

// leafFit fits an operand around leaves of one level.
type leafFit struct {
	quadfit.Stencil
	h              *Hierarchy
	blocks         []levelBlock
	level, operand int
	rises          []float64
}

func (f *leafFit) at(cell [3]int, anchor Box, own float64) (sum float64) {
	f.Dimension = 3
	if f.collect(cell, unitBox(cell), own, 1); !f.TryNear() {
		f.collect(cell, anchor, own, laplacianReach)
		f.Fit()
	}
	for i, rise := range f.rises {
		sum += f.Weights[i] * rise
	}
	return sum
}

func (f *leafFit) collect(cell [3]int, anchor Box, own float64, reach int) {
	f.Ways, f.rises = f.Ways[:0], f.rises[:0]
	level, near, ownSpacing := -1, Box{}, f.h.Levels[f.level].Spacing
	for i := range f.blocks {
		b := &f.blocks[i]
		if b.level != level {
			if level, near = b.level, f.h.around(anchor, f.level, b.level, reach); level == f.level {
				near = unitBox(cell).Grow(reach, reach)
			}
		}
		if !near.Meets(&b.box) {
			continue
		}
		spacing := f.h.Levels[level].Spacing
		for leaf := range near.Intersect(b.box).All() {
			if value := b.results[f.operand][b.box.Index(leaf)]; finite(value) && (level != f.level || leaf != cell) {
				var way geom.Vec
				for a := range way {
					way[a] = (float64(leaf[a])+0.5)*spacing[a] - (float64(cell[a])+0.5)*ownSpacing[a]
				}
				f.Ways, f.rises = append(f.Ways, way), append(f.rises, value-own)
			}
		}
	}
}
