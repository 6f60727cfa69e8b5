package combine

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// Levels returns uniform volumes as an adaptive grid with some arrays, if they are the blocks of one: each spacing
// divides the next coarser, and the blocks lie on their levels' lattices, cover whole cells and do not overlap within a level.
func Levels(parts []*dataset.Data, arrays []dataset.Array) (*dataset.Data, bool) {
	parts = slices.Clone(parts)
	slices.SortStableFunc(parts, func(a, b *dataset.Data) int { return cmp.Compare(cellSize(b.Grid), cellSize(a.Grid)) })
	domain, ok := domainOf(parts)
	if !ok {
		return nil, false
	}
	var ratios [][3]int
	var blocks []dataset.StoredBlock
	level := domain
	for _, p := range parts {
		own, ratio := p.Grid, [3]int{1, 1, 1}
		for a, points := range own.Dims {
			if points == 1 {
				own.Spacing[a] = level.Spacing[a]
			}
			if ratio[a] = int(math.Round(min(level.Spacing[a]/own.Spacing[a], dataset.MaxPiece))); ratio[a] < 1 {
				return nil, false
			}
			level.Spacing[a] /= float64(ratio[a])
		}
		if ratio != [3]int{1, 1, 1} {
			ratios = append(ratios, ratio)
		}
		shift, ok := latticeShift(level, own)
		if !ok {
			return nil, false
		}
		for _, piece := range p.Pieces {
			if piece = moved(align(piece, p.Arrays, arrays), shift); hasGhostLayers(piece, arrays) {
				return nil, false
			}
			blocks = append(blocks, dataset.StoredBlock{Block: dataset.Block{Level: len(ratios), Cells: piece.Extent.Cells()}, Load: piece.Load})
		}
	}
	d, err := dataset.NewAMR(domain, ratios, arrays, blocks)
	return d, err == nil
}

func cellSize(g dataset.Grid) float64 {
	size := 1.0
	for a, points := range g.Dims {
		if points > 1 {
			size *= g.Spacing[a]
		}
	}
	return size
}

// domainOf extends the first part's grid to hold all the parts, if they are uniform and flat along the same axes.
func domainOf(parts []*dataset.Data) (domain dataset.Grid, ok bool) {
	const tolerance = 1e-3 // of a cell, as in latticeShift
	domain = parts[0].Grid
	var first, last [3]float64
	for _, p := range parts {
		if p.Kind != dataset.KindVolume || p.Axes != nil || p.Oblique != nil || p.Grid.Rectilinear() {
			return domain, false
		}
		lo, hi := p.Grid.Bounds()
		for a, points := range domain.Dims {
			first[a] = min(first[a], math.Floor((lo[a]-domain.Origin[a])/domain.Spacing[a]+tolerance))
			last[a] = max(last[a], math.Ceil((hi[a]-domain.Origin[a])/domain.Spacing[a]-tolerance))
			if span := last[a] - first[a]; (points == 1) != (p.Grid.Dims[a] == 1) || points == 1 && span != 0 || !(span < dataset.MaxPiece) {
				return domain, false
			}
		}
	}
	for a := range 3 {
		domain.Origin[a], domain.Dims[a] = domain.Origin[a]+first[a]*domain.Spacing[a], int(last[a]-first[a])+1
	}
	return domain, true
}

// hasGhostLayers reports whether the first or the last cell of a piece copies another piece's, or cannot be read. As
// part of a block, such cells would hide the coarser ones under them.
func hasGhostLayers(piece dataset.Piece, arrays []dataset.Array) bool {
	flags := slices.IndexFunc(arrays, func(a dataset.Array) bool { return a.IsGhosts() && a.Association == dataset.OnCells })
	if flags < 0 {
		return false
	}
	content, err := piece.Load()
	if err != nil || content.Extent != nil && *content.Extent != piece.Extent {
		return true
	}
	tuples := content.Columns[flags].Tuples()
	defer tuples.Close()
	for _, cell := range []int{0, piece.Extent.Cells().Count() - 1} {
		var flag [1]float64
		if tuples.Read(cell, flag[:]) != nil || int(flag[0])%2 == 1 || flag[0] != 0 && arrays[flags].Name != "vtkGhostType" {
			return true
		}
	}
	return false
}
