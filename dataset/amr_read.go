package dataset

import (
	"cmp"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
)

// Level returns one level of an adaptive grid as a volume over the whole domain, which is NaN outside the level's blocks.
// Covered cells have their stored values.
func (d *Data) Level(level int) *Data {
	l := d.AMR.Levels[level]
	return d.blocksAsVolume(level, d.Pieces[l.First:l.End])
}

func (d *Data) blockAsVolume(block int) *Data {
	return d.blocksAsVolume(d.AMR.Blocks[block].Level, d.Pieces[block:block+1])
}

func (d *Data) blocksAsVolume(level int, pieces []Piece) *Data {
	volume := &Data{Header: d.Header, Pieces: pieces, Threads: d.Threads, adaptive: d}
	volume.Kind, volume.Grid, volume.AMR, volume.OfLevel = KindVolume, d.LevelGrid(level), nil, &level
	return volume
}

// ReadBlock is [Data.ReadBox] over some cells of one block of an adaptive grid, counted as on its level. Covered cells
// have their stored values. A field on points gives each cell the mean of its corners.
func (d *Data) ReadBlock(f Field, block int, cells Box, dst []float32) (rounded Range, err error) {
	p, err := d.compile(f)
	if err != nil || cells.Empty() {
		return Range{}, err
	}
	if own := d.AMR.Blocks[block].Cells; cells.Intersect(own) != cells || len(dst) < cells.Count() {
		return Range{}, fmt.Errorf("dataset: box %v does not fit the block %v or a buffer of %d", cells, own, len(dst))
	}
	return readCells(d.blockAsVolume(block), p, cells, dst)
}

// ReadCellsOf is [Data.ReadBlock] across the blocks of a level. Cells outside them are NaN.
func (d *Data) ReadCellsOf(f Field, level int, cells Box, dst []float32) (rounded Range, err error) {
	p, err := d.compile(f)
	if err != nil || cells.Empty() {
		return Range{}, err
	}
	volume := d.Level(level)
	if err := volume.checkBox(OnCells, cells, len(dst)); err != nil {
		return Range{}, err
	}
	return readCells(volume, p, cells, dst)
}

// readCells reads a volume's cells, whichever way the field is associated.
func readCells[T float32 | float64](volume *Data, p *program, cells Box, dst []T) (Range, error) {
	if p.result.Association == OnCells {
		return readBox(volume, p, cells, dst, keepGhosts)
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	points := volume.Grid.PointsOf(cells)
	corners := scratch.Borrow[T](&buffer, points.Count())
	rounded, err := readBox(volume, p, points, corners, keepGhosts)
	var offsets []int
	for corner := range volume.Grid.PointsOf(unitBox(cells.Min)).All() {
		offsets = append(offsets, points.Index(corner))
	}
	for start, length := range cells.Rows(0, cells.Count()) {
		from, row := corners[points.Index(start):], dst[cells.Index(start):][:length]
		clear(row)
		for _, offset := range offsets {
			for i := range row {
				row[i] += from[offset+i] / T(len(offsets))
			}
		}
	}
	return rounded, err
}

// BlockSummary describes the values of an adaptive grid.
type BlockSummary struct {
	// Stored counts every block's samples, and Leaves only the cells that no finer level covers.
	Stored, Leaves Summary
	// VolumeMean is the mean of the leaves, weighted by their volumes.
	VolumeMean float64
}

// SummarizeBlocks streams through all components of an array of an adaptive grid.
func (d *Data) SummarizeBlocks(array int) (BlockSummary, error) {
	return d.summarizeBlocks(d.storedComponents(array)...)
}

// SummarizeBlocksField is [Data.SummarizeBlocks] of a field.
func (d *Data) SummarizeBlocksField(f Field) (BlockSummary, error) {
	p, err := d.compile(f)
	if err != nil {
		return BlockSummary{}, err
	}
	return d.summarizeBlocks(p)
}

func (d *Data) summarizeBlocks(programs ...*program) (all BlockSummary, err error) {
	parts, errs := make([]BlockSummary, len(d.Pieces)), make([]error, len(d.Pieces))
	var group errgroup.Group
	group.SetLimit(d.threads())
	for block := range parts {
		group.Go(func() error {
			parts[block], errs[block] = d.summarizeBlock(block, programs)
			return nil
		})
	}
	_ = group.Wait() // errs holds the errors, so that the one reported is always the earliest
	all.VolumeMean = math.NaN()
	volume := 0.0
	for l, level := range d.AMR.Levels {
		var leaves Summary
		for _, part := range parts[level.First:level.End] {
			all.Stored.Merge(part.Stored)
			leaves.Merge(part.Leaves)
		}
		all.Leaves.Merge(leaves)
		r := d.AMR.Ratio(0, l)
		weight := float64(leaves.Count) / float64(r[0]) / float64(r[1]) / float64(r[2])
		if volume += weight; weight > 0 && weight == volume {
			all.VolumeMean = leaves.mean
		} else if weight > 0 {
			all.VolumeMean = all.VolumeMean*(1-weight/volume) + leaves.mean*(weight/volume)
		}
	}
	return all, cmp.Or(errs...)
}

func (d *Data) summarizeBlock(block int, programs []*program) (s BlockSummary, err error) {
	b, volume, on := d.AMR.Blocks[block], d.blockAsVolume(block), programs[0].result.Association
	var buffer scratch.Buffer
	defer buffer.Release()
	for _, p := range programs {
		for _, slab := range blockSlabs(b.Cells) {
			values, isLeaf := scratch.Borrow[float64](&buffer, slab.Count()), make([]bool, slab.Count())
			if _, err := readCells(volume, p, slab, values); err != nil {
				return s, err
			}
			if on == OnCells {
				s.Stored.addInChunks(values)
			}
			d.AMR.Leaves(b.Level, slab, isLeaf)
			leaves := values[:0]
			for i, v := range values {
				if isLeaf[i] {
					leaves = append(leaves, v)
				}
			}
			s.Leaves.addInChunks(leaves)
		}
		if on == OnCells {
			continue
		}
		for _, slab := range blockSlabs(d.Pieces[block].Extent) {
			values := scratch.Borrow[float64](&buffer, slab.Count())
			if _, err := readBox(volume, p, slab, values, keepGhosts); err != nil {
				return s, err
			}
			s.Stored.addInChunks(values)
		}
	}
	return s, nil
}
