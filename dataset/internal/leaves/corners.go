package leaves

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// corners computes the positions of a block's points.
type corners struct {
	*dataset.Header
	system System
	faces  Faces
	block  dataset.Block
	points dataset.Box
	levels []level
}

// level is what lies around the block on one level.
type level struct {
	grid dataset.Grid
	// held is the cells that this level or a finer one has.
	held []dataset.Box
}

func (c *corners) Read(first int, dst []float64) error {
	for l := len(c.levels); l <= c.block.Level; l++ {
		own := c.AMR.OnLevel(c.block.Cells, c.block.Level, l)
		around := own.Grow(1, 1)
		held := c.AMR.Covered(l, around)
		for _, b := range c.AMR.BlocksIn(l, around) {
			held = append(held, c.AMR.Blocks[b].Cells)
		}
		c.levels = append(c.levels, level{c.LevelGrid(l), held})
	}
	for point, length := range c.points.Rows(first, first+len(dst)/3) {
		for range length {
			*(*[3]float64)(dst), dst = c.place(c.block.Level, point), dst[3:]
			point[0]++
		}
	}
	return nil
}

func (*corners) Close() {}

// place returns the position of a point of a level. One that touches a coarser cell lies on that cell's straight edges,
// and not on the arc, so that no gap opens between them.
func (c *corners) place(l int, point [3]int) (position [3]float64) {
	if l == 0 || !c.touchesCoarser(l, point) {
		var own [3]float64
		for a, index := range point {
			own[a] = c.faces(l, a, index, c.levels[l].grid.Position(a, index))
		}
		return c.system.toWorld(own[0], own[1], own[2])
	}
	for corner := range (dataset.Box{Max: [3]int{2, 2, 2}}).All() {
		coarse, weight := corner, 1.0
		for a, ratio := range c.AMR.Levels[l].Ratio {
			share := float64(point[a]%ratio) / float64(ratio)
			coarse[a], weight = coarse[a]+point[a]/ratio, weight*[2]float64{1 - share, share}[corner[a]]
		}
		if weight == 0 {
			continue
		}
		for a, v := range c.place(l-1, coarse) {
			position[a] += float64(weight * v) // the conversion forbids a fused operation, which only some machines have
		}
	}
	return position
}

func (c *corners) touchesCoarser(l int, point [3]int) bool {
	beside := dataset.Box{Min: point, Max: point}.Grow(1, 1).Intersect(c.levels[l].grid.Samples(dataset.OnCells))
	if l == c.block.Level && beside.Intersect(c.block.Cells) == beside {
		return false
	}
	for cell := range beside.All() {
		one := dataset.Box{Min: cell, Max: cell}.Grow(0, 1)
		if !slices.ContainsFunc(c.levels[l].held, func(held dataset.Box) bool { return held.Intersect(one) == one }) {
			return true
		}
	}
	return false
}
