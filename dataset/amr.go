package dataset

import (
	"slices"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Hierarchy is the levels and blocks of an adaptive grid. It must not change once it has been searched.
//
// Each level divides the whole domain into cells, which are counted from 0 at the origin of [Header.Grid]. A grid of
// two dimensions has one point along its third axis, so one layer of cells there, on every level.
// [NewAMR] ensures that blocks lie in the domain, that those of one level do not overlap, and that together they fill
// whole cells of the next coarser level. Neighbours may be any number of levels apart, and the domain may have holes.
type Hierarchy struct {
	// Levels starts with the coarsest. Any but the last may be without blocks.
	Levels []Level
	// Blocks is in the order of the levels. Block i has the values of Data.Pieces[i].
	Blocks []Block
	// Nested says that every block lies over blocks of the next coarser level, whose covered cells are stored too.
	// It is false where only leaves are stored.
	Nested bool
}

// Level is one resolution of an adaptive grid.
type Level struct {
	Spacing [3]float64
	// Ratio is how many of its cells lie along one of the next coarser level. It is 1 on level 0, and along a flat axis.
	Ratio [3]int
	// Its blocks are those from First up to but not including End.
	First, End int
}

// Block is a box of the cells of one level, without ghost cells.
type Block struct {
	Level int
	Cells Box
}

// Ratio returns how many cells of a level lie along one cell of a level that is no finer.
func (h *Hierarchy) Ratio(coarse, fine int) [3]int {
	ratio := [3]int{1, 1, 1}
	for _, level := range h.Levels[coarse+1 : fine+1] {
		for a := range ratio {
			ratio[a] *= level.Ratio[a]
		}
	}
	return ratio
}

// OnLevel returns the least box of the cells of level to that holds a box of those of level from.
func (h *Hierarchy) OnLevel(box Box, from, to int) Box {
	for a, r := range h.Ratio(min(from, to), max(from, to)) {
		if to > from {
			box.Min[a], box.Max[a] = box.Min[a]*r, box.Max[a]*r
		} else {
			box.Min[a], box.Max[a] = floorDiv(box.Min[a], r), -floorDiv(-box.Max[a], r)
		}
	}
	return box
}

func floorDiv(n, by int) int {
	if n < 0 {
		n -= by - 1
	}
	return n / by
}

// BlocksIn returns the numbers of a level's blocks that meet a box of its cells, rising. It takes logarithmic time.
func (h *Hierarchy) BlocksIn(level int, cells Box) []int {
	l := h.Levels[level]
	found := treeOf(h.Blocks[l.First:l.End], func(b *Block) Box { return b.Cells }).find(cells, nil)
	for i := range found {
		found[i] += l.First
	}
	slices.Sort(found)
	return found
}

// Covered returns the parts of a box of a level's cells that finer levels cover. They may overlap.
func (h *Hierarchy) Covered(level int, cells Box) (covered []Box) {
	for finer := level + 1; finer < len(h.Levels) && (finer == level+1 || !h.Nested); finer++ {
		for _, block := range h.BlocksIn(finer, h.OnLevel(cells, level, finer)) {
			covered = append(covered, h.OnLevel(h.Blocks[block].Cells, finer, level).Intersect(cells))
		}
	}
	return covered
}

// Leaves marks the cells of a box of a level that no finer level covers, x fastest, and counts them.
func (h *Hierarchy) Leaves(level int, cells Box, isLeaf []bool) (count int) {
	isLeaf = isLeaf[:cells.Count()]
	for i := range isLeaf {
		isLeaf[i] = true
	}
	for _, part := range h.Covered(level, cells) {
		for start, length := range part.Rows(0, part.Count()) {
			clear(isLeaf[cells.Index(start):][:length])
		}
	}
	for _, leaf := range isLeaf {
		if leaf {
			count++
		}
	}
	return count
}

// LeafCells counts the cells that no finer level covers.
func (h *Hierarchy) LeafCells() (count int) {
	var isLeaf []bool
	for _, b := range h.Blocks {
		for _, slab := range blockSlabs(b.Cells) {
			isLeaf = slicex.Resized(isLeaf, slab.Count())
			count += h.Leaves(b.Level, slab, isLeaf)
		}
	}
	return count
}

// blockSlabs cuts a block, which may be as large as any volume, into parts that are small enough to hold.
func blockSlabs(box Box) (parts []Box) {
	const most = 1 << 20
	parts = []Box{box}
	for axis := 2; axis >= 0 && parts[0].Count() > most; axis-- {
		var smaller []Box
		for _, part := range parts {
			smaller = append(smaller, part.Slabs(axis, 1+part.Count()/most)...)
		}
		parts = smaller
	}
	return parts
}

// LevelGrid returns the whole domain of an adaptive grid, as fine as a level. On a deep level it has more cells than
// an int can count.
func (h *Header) LevelGrid(level int) Grid {
	grid := Grid{Origin: h.Grid.Origin, Spacing: h.AMR.Levels[level].Spacing}
	for a, r := range h.AMR.Ratio(0, level) {
		grid.Dims[a] = (h.Grid.Dims[a]-1)*r + 1
	}
	return grid
}

// PointsOf returns the corners of a box of a grid's cells.
func (g Grid) PointsOf(cells Box) Box {
	for a, n := range g.Dims {
		if n > 1 {
			cells.Max[a]++
		}
	}
	return cells
}
