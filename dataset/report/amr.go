package report

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
)

// AMR describes an adaptive grid. BaseCells and each spacing have an entry for each axis that is not flat.
type AMR struct {
	Dimensions      int         `json:"dimensions"`
	BaseCells       []int       `json:"base_cells"`
	Levels          int         `json:"levels"`
	BlocksPerLevel  []int       `json:"blocks_per_level"`
	CellsPerLevel   []int       `json:"cells_per_level"`
	SpacingPerLevel [][]float64 `json:"spacing_per_level"`
	LeafCells       int         `json:"leaf_cells"`
}

// Leaves describes an array of an adaptive grid over the cells that no finer level covers.
type Leaves struct {
	LeafMin        Number `json:"leaf_min"`
	LeafMax        Number `json:"leaf_max"`
	LeafVolumeMean Number `json:"leaf_volume_mean"`
}

func (r *Report) describeAMR(d *dataset.Data, wanted []measurable) error {
	r.Arrays = make([]Array, len(wanted))
	for i, m := range wanted {
		s, err := m.summarizeBlocks()
		if err != nil {
			return err
		}
		if r.Arrays[i], err = m.describe(s.Stored, nil); err != nil {
			return err
		}
		if s.Leaves.Count == 0 {
			s.Leaves.Min, s.Leaves.Max = math.NaN(), math.NaN()
		}
		r.Arrays[i].Leaves = &Leaves{Number(s.Leaves.Min), Number(s.Leaves.Max), Number(s.VolumeMean)}
	}
	r.AMR, r.Bounds = &AMR{BaseCells: alongThickAxes(d.Grid, d.Grid.Samples(dataset.OnCells).Max), Levels: len(d.AMR.Levels), LeafCells: d.AMR.LeafCells()}, &Bounds{}
	r.Dimensions = len(r.BaseCells)
	r.Bounds.Min, r.Bounds.Max = d.Grid.Bounds()
	for _, level := range d.AMR.Levels {
		cells := 0
		for _, b := range d.AMR.Blocks[level.First:level.End] {
			cells += b.Cells.Count()
		}
		r.BlocksPerLevel, r.CellsPerLevel = append(r.BlocksPerLevel, level.End-level.First), append(r.CellsPerLevel, cells)
		r.SpacingPerLevel = append(r.SpacingPerLevel, alongThickAxes(d.Grid, level.Spacing))
	}
	return nil
}

func alongThickAxes[T any](grid dataset.Grid, values [3]T) (kept []T) {
	for a, points := range grid.Dims {
		if points > 1 {
			kept = append(kept, values[a])
		}
	}
	return kept
}
