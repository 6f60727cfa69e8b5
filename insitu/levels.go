package insitu

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
)

func (b *block) hasLevel() bool { return b.Role >= roleFirstLevel }

// placement is where a block of an adaptive grid lies. The fields of one block share it.
type placement struct {
	level           int
	points          [3]int
	origin, spacing [3]float64
}

// placement returns where a block's own cells lie.
func (b *block) placement() (p placement, err error) {
	p.level = int(b.Role) - roleFirstLevel
	for a, along := range b.axes {
		if p.points[a] = int(b.Size[a+1]); b.OnCells != 0 && b.Points[a] > 1 {
			p.points[a]++
		}
		if p.origin[a], p.spacing[a] = b.Origin[a]+float64(b.Start[a])*b.Spacing[a], b.Spacing[a]; len(along) == 0 {
			continue
		}
		p.origin[a], p.spacing[a] = along[0], (along[len(along)-1]-along[0])/float64(max(1, len(along)-1))
		for i, x := range along {
			if math.Abs(x-p.origin[a]-float64(i)*p.spacing[a]) > slack*p.spacing[a] {
				return p, fmt.Errorf("a block of rank %d is not evenly spaced along %c, as those of an adaptive grid must be", b.rank, "xyz"[a])
			}
		}
	}
	return p, nil
}

// joinLevels makes the set an adaptive grid. Unless its blocks were published with levels, their spacings give those.
func (s *set) joinLevels() error {
	var grids []dataset.Grid
	var levels []int
	numbers, numberOf := map[placement]int{}, make([]int, len(s.blocks))
	for i, b := range s.blocks {
		if b.hasLevel() != s.blocks[0].hasLevel() {
			return errors.New("some of its blocks have a level and some have none; give them all one")
		}
		p, err := b.placement()
		if err != nil {
			return err
		}
		if _, known := numbers[p]; !known {
			numbers[p], grids = len(grids), append(grids, dataset.Grid{Dims: p.points, Origin: p.origin, Spacing: p.spacing})
			if b.hasLevel() {
				levels = append(levels, p.level)
			}
		}
		numberOf[i] = numbers[p]
	}
	layout, err := dataset.PlaceGrids(grids, levels)
	if err != nil {
		return err
	}
	d, err := layout.Data(s.header.Arrays, nil) // only the header is used
	if err != nil {
		return err
	}
	s.header.Kind, s.header.Grid, s.header.AMR = d.Kind, d.Grid, d.AMR
	s.sources = make([][]*block, len(d.AMR.Blocks))
	for i, b := range s.blocks {
		placed := layout.Blocks[numberOf[i]]
		b.start = placed.Cells.Min
		if placed.Level >= len(d.AMR.Levels) { // it was all ghosts
			continue
		}
		for _, met := range d.AMR.BlocksIn(placed.Level, placed.Cells) {
			s.sources[met] = append(s.sources[met], b)
		}
	}
	return nil
}

// originsOf returns the samples of an array on a block of the hierarchy, and where they were published. A source that
// has them all is taken alone, since others that reach into the block do so with their ghosts.
func (s *set) originsOf(block, array int) (samples dataset.Box, origins []origin) {
	samples = s.header.Arrays[array].Association.Samples(s.header.Grid.PointsOf(s.header.AMR.Blocks[block].Cells))
	for _, b := range slices.Backward(s.sources[block]) {
		if b.array != array {
			continue
		}
		from := b.at(b.start)
		if from.Box.Intersect(samples) == samples {
			return samples, []origin{from}
		}
		origins = append(origins, from)
	}
	return samples, origins
}

// levelsLack reports whether an array of an adaptive grid was left out on some cells.
func (s *set) levelsLack(array int) bool {
	for block := range s.sources {
		samples, origins := s.originsOf(block, array)
		boxes := make([]dataset.Box, len(origins))
		for i, from := range origins {
			boxes[i] = from.Box
		}
		if !covers(boxes, samples) {
			return true
		}
	}
	return false
}

func (s *set) shareOfLevels(part data.Part) (share, error) {
	sh := share{Header: s.header}
	blocks, err := part.Blocks(&s.header)
	for _, block := range blocks {
		held := heldPiece{Index: block}
		for array, a := range s.header.Arrays {
			samples, origins := s.originsOf(block, array)
			to := sh.target(target{a.Type, a.Components, samples, s.holes[array]})
			for _, from := range origins {
				sh.fill(to, from)
			}
			held.Columns = append(held.Columns, to)
		}
		sh.Pieces = append(sh.Pieces, held)
	}
	return sh, err
}

// detachLevels gives an adaptive grid its own copy of the hierarchy, and a piece without values for each block.
func detachLevels(d *dataset.Data) {
	d.AMR = &dataset.Hierarchy{Levels: slices.Clone(d.AMR.Levels), Blocks: slices.Clone(d.AMR.Blocks), Nested: d.AMR.Nested}
	for _, b := range d.AMR.Blocks {
		d.Pieces = append(d.Pieces, dataset.Piece{Extent: d.Grid.PointsOf(b.Cells), Load: func() (*dataset.Content, error) { return nil, errElsewhere }})
	}
}
