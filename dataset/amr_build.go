package dataset

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Limits on an adaptive grid.
const (
	MaxLevels = 64
	// maxLevelCells, along an axis, keeps every index exact in float64.
	maxLevelCells = 1 << 52
)

// StoredBlock is a block, and where its values lie.
type StoredBlock struct {
	Block
	// Load is [Piece.Load]. Where ghost cells are stored, Content.Extent is the points of the block with them.
	Load func() (*Content, error)
}

// NewAMR checks the blocks of an adaptive grid, which may come in any order, and returns it. The domain is the grid
// of level 0, and ratios[i] refines level i to level i+1. Ratios along a flat axis, and empty levels at the end, are ignored.
func NewAMR(domain Grid, ratios [][3]int, arrays []Array, blocks []StoredBlock) (*Data, error) {
	d, err := gather(domain, ratios, arrays, blocks)
	if err != nil {
		return nil, err
	}
	if err := d.AMR.checkNeighbours(); err != nil {
		return nil, err
	}
	d.AMR.Nested = d.AMR.isNested()
	return d, nil
}

// gather is [NewAMR] without a look at how the blocks meet.
func gather(domain Grid, ratios [][3]int, arrays []Array, blocks []StoredBlock) (*Data, error) {
	blocks = slices.Clone(blocks)
	slices.SortStableFunc(blocks, func(a, b StoredBlock) int { return cmp.Compare(a.Level, b.Level) })
	if len(blocks) == 0 {
		return nil, fault.Inputf("the adaptive grid has no blocks")
	}
	finest := blocks[len(blocks)-1].Level
	if blocks[0].Level < 0 || finest > len(ratios) || finest >= MaxLevels {
		return nil, fault.Inputf("there are blocks on levels %d to %d, but the levels are 0 to %d", blocks[0].Level, finest, min(len(ratios), MaxLevels-1))
	}
	levels, err := refine(domain, ratios[:finest])
	if err != nil {
		return nil, err
	}
	h := &Hierarchy{Levels: levels, Blocks: make([]Block, len(blocks))}
	d := &Data{Header: Header{Kind: KindAMR, Grid: domain, AMR: h, Arrays: arrays}, Pieces: make([]Piece, len(blocks))}
	next := 0
	for l := range levels {
		grid := d.LevelGrid(l)
		for levels[l].First = next; next < len(blocks) && blocks[next].Level == l; next++ {
			b := blocks[next]
			if err := checkBlock(b.Block, grid); err != nil {
				return nil, err
			}
			h.Blocks[next], d.Pieces[next] = b.Block, Piece{Extent: grid.PointsOf(b.Cells), Load: b.Load}
		}
		levels[l].End = next
	}
	return d, nil
}

func refine(domain Grid, ratios [][3]int) ([]Level, error) {
	if err := CheckDims(domain.Dims); err != nil {
		return nil, err
	}
	for a, step := range domain.Spacing {
		if !(step > 0) || !finite(domain.Position(a, domain.Dims[a])) || domain.Rectilinear() {
			return nil, fault.Inputf("the domain, from %g with a spacing of %g, is not an even grid of finite size", domain.Origin, domain.Spacing)
		}
	}
	levels, total := []Level{{Spacing: domain.Spacing, Ratio: [3]int{1, 1, 1}}}, [3]int{1, 1, 1}
	for l, ratio := range ratios {
		level := Level{Ratio: ratio}
		for a, points := range domain.Dims {
			if points == 1 {
				level.Ratio[a] = 1
			}
			if r := level.Ratio[a]; r < 1 || r > maxLevelCells/total[a]/points {
				return nil, fault.Inputf("level %d is refined by %d, which is not positive or gives over 2^52 cells along an axis", l+1, r)
			}
			total[a] *= level.Ratio[a]
			level.Spacing[a] = domain.Spacing[a] / float64(total[a])
		}
		levels = append(levels, level)
	}
	return levels, nil
}

func checkBlock(b Block, level Grid) error {
	if b.Cells.Empty() || b.Cells.Intersect(level.Samples(OnCells)) != b.Cells {
		return fault.Inputf("a block of level %d, with the cells from %d up to %d, is empty or lies outside the domain", b.Level, b.Cells.Min, b.Cells.Max)
	}
	return CheckDims(b.Cells.Dims())
}

func (h *Hierarchy) checkNeighbours() error {
	for _, b := range h.Blocks {
		if met := h.BlocksIn(b.Level, b.Cells); len(met) > 1 {
			one, other := h.Blocks[met[0]].Cells, h.Blocks[met[1]].Cells
			return fault.Inputf("blocks of level %d overlap, near those that start at the cells %d and %d", b.Level, one.Min, other.Min)
		}
		coarser := max(0, b.Level-1)
		if whole := h.OnLevel(h.OnLevel(b.Cells, b.Level, coarser), coarser, b.Level); whole != b.Cells && !h.fills(b.Level, whole) {
			return fault.Inputf("a block of level %d, with the cells from %d up to %d, ends inside a cell of level %d", b.Level, b.Cells.Min, b.Cells.Max, coarser)
		}
	}
	return nil
}

func (h *Hierarchy) isNested() bool {
	return !slices.ContainsFunc(h.Blocks[h.Levels[0].End:], func(b Block) bool { return !h.fills(b.Level-1, h.OnLevel(b.Cells, b.Level, b.Level-1)) })
}

// fills reports whether a level's blocks hold every cell of a box.
func (h *Hierarchy) fills(level int, cells Box) bool {
	var parts []Box
	for _, block := range h.BlocksIn(level, cells) {
		parts = append(parts, h.Blocks[block].Cells)
	}
	return coveredBy(cells, parts)
}

// SampleAMR returns an adaptive grid in memory, whose one array holds a function of each cell's centre.
func SampleAMR(domain Grid, ratios [][3]int, blocks []Block, name string, value func(centre [3]float64) float64) (*Data, error) {
	stored := make([]StoredBlock, len(blocks))
	for i, b := range blocks {
		stored[i].Block = b
	}
	d, err := NewAMR(domain, ratios, []Array{{Name: name, Association: OnCells, Type: Float64, Components: 1}}, stored)
	if err != nil {
		return nil, err
	}
	for i, b := range d.AMR.Blocks {
		grid, values := d.LevelGrid(b.Level), make([]float64, 0, b.Cells.Count())
		for cell := range b.Cells.All() {
			var centre [3]float64
			for a, n := range cell {
				centre[a] = (grid.Position(a, n) + grid.Position(a, min(n+1, grid.Dims[a]-1))) / 2
			}
			values = append(values, value(centre))
		}
		d.Pieces[i].Load = Ready(&Content{Columns: []Column{Memory(values, 1)}})
	}
	return d, nil
}
