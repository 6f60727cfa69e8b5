package dataset

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Layout is the geometry of an adaptive grid whose source gives blocks, but not the domain or the ratios.
// Its blocks are in the source's order, and may overlap.
type Layout struct {
	Domain Grid
	Ratios [][3]int
	Blocks []Block
}

// slack is how far from its place a block's face may be, in cells. It allows for positions held in float32.
const slack = 0.05

// IndexGrids lays out blocks whose cells are counted from an origin, which need not be a corner of the domain.
// Each level has a spacing. Flat says which axes have no cells.
func IndexGrids(origin [3]float64, spacings [][3]float64, flat [3]bool, blocks []Block) (l Layout, err error) {
	if l.Ratios, err = ratiosOf(spacings, flat); err != nil {
		return l, err
	}
	l.Domain = Grid{Dims: [3]int{2, 2, 2}, Origin: origin, Spacing: spacings[0]}
	for a := range flat {
		if flat[a] {
			l.Domain.Dims[a], l.Domain.Spacing[a] = 1, spacings[0][slices.Index(flat[:], false)]
		}
	}
	levels, err := refine(l.Domain, l.Ratios)
	if err != nil {
		return l, err
	}
	h, whole := Hierarchy{Levels: levels}, Box{}
	l.Blocks = slices.Clone(blocks)
	for i := range l.Blocks {
		b := &l.Blocks[i]
		for a := range flat {
			if flat[a] {
				b.Cells.Min[a], b.Cells.Max[a] = 0, 1
			}
		}
		if b.Level < 0 || b.Level >= len(levels) || b.Cells.Empty() || b.Cells.Intersect(Box{}.Grow(maxLevelCells, maxLevelCells)) != b.Cells {
			return l, fault.Inputf("a block of level %d, with the cells from %d up to %d, is empty or past the limits", b.Level, b.Cells.Min, b.Cells.Max)
		}
		whole = whole.Union(h.OnLevel(b.Cells, b.Level, 0))
	}
	l.Domain.Dims = l.Domain.PointsOf(whole).Dims()
	for a, first := range whole.Min {
		l.Domain.Origin[a] += float64(first) * l.Domain.Spacing[a]
	}
	for i, b := range l.Blocks {
		first := h.OnLevel(whole, 0, b.Level).Min
		l.Blocks[i].Cells = b.Cells.Shift([3]int{-first[0], -first[1], -first[2]})
	}
	return l, nil
}

func ratiosOf(spacings [][3]float64, flat [3]bool) (ratios [][3]int, err error) {
	if len(spacings) == 0 || len(spacings) > MaxLevels {
		return nil, fault.Inputf("the adaptive grid has %d levels; it needs 1 to %d", len(spacings), MaxLevels)
	}
	if flat[0] && flat[1] || flat[0] && flat[2] || flat[1] && flat[2] {
		return nil, fault.Inputf("an adaptive grid of one dimension is not supported")
	}
	for l, fine := range spacings[1:] {
		ratio := [3]int{1, 1, 1}
		for a := range ratio {
			if flat[a] {
				continue
			}
			r := spacings[l][a] / fine[a]
			if !(r > 0.5 && r < MaxPiece && math.Abs(r-math.Round(r)) < 1e-3*r) {
				return nil, fault.Inputf("the spacing %g of level %d is not that of level %d, %g, divided by whole numbers", fine, l+1, l, spacings[l])
			}
			ratio[a] = int(math.Round(r))
		}
		ratios = append(ratios, ratio)
	}
	return ratios, nil
}

// PlaceGrids lays out uniform grids, each of which is a block. If levels is nil, their spacings decide the levels.
func PlaceGrids(grids []Grid, levels []int) (Layout, error) {
	if len(grids) == 0 {
		return Layout{}, fault.Inputf("the adaptive grid has no blocks")
	}
	var flat [3]bool
	for a, points := range grids[0].Dims {
		flat[a] = points == 1
	}
	if levels == nil {
		levels = levelsBySpacing(grids, flat)
	}
	if slices.Min(levels) < 0 || slices.Max(levels) >= MaxLevels {
		return Layout{}, fault.Inputf("there are blocks on levels %d to %d, but the levels are 0 to %d", slices.Min(levels), slices.Max(levels), MaxLevels-1)
	}
	// A level without blocks takes the spacing of the one before it.
	coarsest := grids[slices.Index(levels, slices.Min(levels))]
	spacings, spacing := make([][3]float64, slices.Max(levels)+1), coarsest.Spacing
	for l := range spacings {
		if first := slices.Index(levels, l); first >= 0 {
			spacing = grids[first].Spacing
		}
		spacings[l] = spacing
	}
	blocks := make([]Block, len(grids))
	for i, g := range grids {
		cells, ok := g.cellsFrom(coarsest.Origin, spacings[levels[i]], flat)
		if !ok {
			return Layout{}, fault.Inputf("the block at %g, with a spacing of %g, does not lie on the cells of level %d", g.Origin, g.Spacing, levels[i])
		}
		blocks[i] = Block{levels[i], cells}
	}
	return IndexGrids(coarsest.Origin, spacings, flat, blocks)
}

// cellsFrom finds a grid among the cells of a spacing that are counted from an origin.
func (g Grid) cellsFrom(origin, spacing [3]float64, flat [3]bool) (cells Box, ok bool) {
	for a := range flat {
		if g.Rectilinear() || flat[a] != (g.Dims[a] == 1) {
			return cells, false
		}
		if flat[a] {
			if math.Abs(g.Origin[a]-origin[a]) > slack*spacing[max(0, slices.Index(flat[:], false))] {
				return cells, false
			}
			continue
		}
		first, drift := (g.Origin[a]-origin[a])/spacing[a], (g.Spacing[a]/spacing[a]-1)*float64(g.Dims[a]-1)
		if !(math.Abs(first) < maxLevelCells && math.Abs(first-math.Round(first)) < slack && math.Abs(drift) < slack) {
			return cells, false
		}
		cells.Min[a] = int(math.Round(first))
		cells.Max[a] = cells.Min[a] + g.Dims[a] - 1
	}
	return cells, true
}

// levelsBySpacing starts a new level wherever the cells, taken by size, become clearly smaller.
func levelsBySpacing(grids []Grid, flat [3]bool) []int {
	logSizes, order, levels := make([]float64, len(grids)), make([]int, len(grids)), make([]int, len(grids))
	for i, g := range grids {
		for a, step := range g.Spacing {
			if order[i] = i; !flat[a] {
				logSizes[i] += math.Log2(step)
			}
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(logSizes[b], logSizes[a]) })
	for k, i := range order[1:] {
		if levels[i] = levels[order[k]]; logSizes[order[k]]-logSizes[i] > 0.5 {
			levels[i]++
		}
	}
	return levels
}

// Data returns the adaptive grid. Load finds the values of one of the layout's blocks, and counts Content.Extent, if
// that is set, from the block's first point.
//
// Sources often leave ghost cells in their boxes without saying so. If the blocks do not fit together as they are, they
// lose the layers that fill only part of a coarser cell, and of those that still overlap the later one wins.
func (l Layout) Data(arrays []Array, load func(block int) (*Content, error)) (*Data, error) {
	stored := make([]StoredBlock, len(l.Blocks))
	for i, b := range l.Blocks {
		stored[i] = StoredBlock{b, func() (*Content, error) {
			content, err := load(i)
			if err != nil {
				return nil, err
			}
			placed := *content
			if placed.Extent = new(l.Domain.PointsOf(b.Cells)); content.Extent != nil {
				*placed.Extent = content.Extent.Shift(b.Cells.Min)
			}
			return &placed, nil
		}}
	}
	if d, err := NewAMR(l.Domain, l.Ratios, arrays, stored); err == nil {
		return d, nil
	}
	d, err := gather(l.Domain, l.Ratios, arrays, stored)
	if err != nil {
		return nil, err
	}
	return NewAMR(l.Domain, l.Ratios, arrays, d.withoutGhosts())
}

// withoutGhosts trims the blocks of a hierarchy that is sound but for how they meet.
func (d *Data) withoutGhosts() (kept []StoredBlock) {
	h := d.AMR
	trimmed := &Hierarchy{Levels: h.Levels, Blocks: slices.Clone(h.Blocks)}
	for i, b := range h.Blocks {
		if b.Level == 0 || !h.fills(b.Level-1, h.OnLevel(b.Cells, b.Level, b.Level-1)) {
			continue
		}
		for a, r := range h.Levels[b.Level].Ratio {
			trimmed.Blocks[i].Cells.Min[a], trimmed.Blocks[i].Cells.Max[a] = (b.Cells.Min[a]+r-1)/r*r, b.Cells.Max[a]/r*r
		}
	}
	for i, b := range trimmed.Blocks {
		parts := []Box{b.Cells}
		for _, other := range trimmed.BlocksIn(b.Level, b.Cells) {
			if other > i {
				parts = subtract(parts, trimmed.Blocks[other].Cells)
			}
		}
		for _, part := range slices.DeleteFunc(parts, Box.Empty) {
			kept = append(kept, StoredBlock{Block{b.Level, part}, d.Pieces[i].Load})
		}
	}
	return kept
}

// subtract returns boxes that hold what some others do outside a hole.
func subtract(boxes []Box, hole Box) (rest []Box) {
	for _, box := range boxes {
		if box.Intersect(hole).Empty() {
			rest = append(rest, box)
			continue
		}
		for a := 2; a >= 0; a-- {
			below, above := box, box
			below.Max[a], above.Min[a] = hole.Min[a], hole.Max[a]
			rest = append(rest, slices.DeleteFunc([]Box{below, above}, Box.Empty)...)
			box.Min[a], box.Max[a] = max(box.Min[a], hole.Min[a]), min(box.Max[a], hole.Max[a])
		}
	}
	return rest
}

// OwnCells returns the box around the cells of a volume that are not flagged as duplicates, or all if every one is.
func (d *Data) OwnCells() (own Box, err error) {
	array, all := d.ghosts(OnCells), d.Grid.Samples(OnCells)
	if array < 0 {
		return all, nil
	}
	var flags []float32
	for _, slab := range blockSlabs(all) {
		flags = slicex.Resized(flags, slab.Count())
		if _, err := d.readFlagged(d.stored(array, 0), slab, flags); err != nil {
			return all, err
		}
		for cell := range slab.All() {
			if d.Arrays[array].classify(uint8(flags[slab.Index(cell)]))&Duplicate == 0 {
				own = own.Union(unitBox(cell))
			}
		}
	}
	return cmp.Or(own, all), nil
}
