package vtkxml

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// amrBlock is a <DataSet> of a .vthb. Its file is opened when it is first needed.
type amrBlock struct {
	level int
	entry *element
	path  string
	image func() (*dataset.Data, error)
}

// adaptive describes a .vthb. An overlapping one lists its boxes; those of any other are found from its images.
func (d *document) adaptive() (*dataset.Data, error) {
	blocks, err := d.amrBlocks()
	if err != nil {
		return nil, err
	}
	first, err := blocks[0].image()
	if err != nil {
		return nil, err
	}
	layout, err := d.amrLayout(blocks, first.Grid)
	if err != nil {
		return nil, err
	}
	// The boxes say which cells are covered, so the flags that say it too are left out.
	arrays := slices.DeleteFunc(slices.Clone(first.Arrays), dataset.Array.IsGhosts)
	data, err := layout.Data(arrays, func(i int) (*dataset.Content, error) {
		content, err := blocks[i].content(&layout, layout.Blocks[i], arrays)
		return content, stream.Blame(blocks[i].path, err)
	})
	if err != nil {
		return nil, err
	}
	for _, b := range blocks {
		data.Files = append(data.Files, b.path)
	}
	return data, d.readTime(&data.Header)
}

// amrBlocks lists the blocks that have a file. Before version 1.1 they were not grouped by level.
func (d *document) amrBlocks() (blocks []amrBlock, err error) {
	for _, group := range append(d.body().all("Block"), d.body()) {
		for _, entry := range group.all("DataSet") {
			b := amrBlock{entry: entry, path: d.source(entry.word("file"))}
			if b.level, err = group.count("level", entry.word("level"), dataset.MaxLevels-1); err != nil {
				return nil, err
			}
			b.image = sync.OnceValues(func() (*dataset.Data, error) {
				image, err := openImage(b.path)
				return image, stream.Blame(b.path, err)
			})
			if entry.word("file") != "" {
				blocks = append(blocks, b)
			}
		}
	}
	if blocks == nil {
		return nil, errors.New("it names no files")
	}
	return blocks, nil
}

func openImage(path string) (*dataset.Data, error) {
	doc, err := load(path)
	if err != nil {
		return nil, err
	}
	if doc.kind() != "ImageData" {
		return nil, fmt.Errorf("a block of the type %.40q is not supported in an adaptive grid; save image data", doc.kind())
	}
	image, err := doc.open()
	if err == nil && (image.Kind != dataset.KindVolume || image.Axes != nil || image.Oblique != nil || len(image.Pieces) != 1) {
		err = errors.New("a block that is turned or in pieces is not supported in an adaptive grid")
	}
	return image, err
}

func (d *document) amrLayout(blocks []amrBlock, first dataset.Grid) (dataset.Layout, error) {
	// Ghost cells count as part of a listed box. Whether a writer keeps them shows in the first block of each level.
	listed := d.body().word("origin") != ""
	for i, b := range blocks {
		if listed = listed && b.entry.word("amr_box") != ""; listed && (i == 0 || b.level != blocks[i-1].level) {
			own, err := b.ownGrid()
			if err != nil {
				return dataset.Layout{}, err
			}
			image, _ := b.image() // ownGrid has opened it
			listed = own.Dims == image.Grid.Dims
		}
	}
	if listed {
		return d.listedLayout(blocks, [3]bool{first.Dims[0] == 1, first.Dims[1] == 1, first.Dims[2] == 1})
	}
	grids, levels := make([]dataset.Grid, len(blocks)), make([]int, len(blocks))
	err := parallel.Each(len(blocks), func(i int) (err error) {
		levels[i] = blocks[i].level
		grids[i], err = blocks[i].ownGrid()
		return err
	})
	if err != nil {
		return dataset.Layout{}, err
	}
	layout, err := dataset.PlaceGrids(grids, levels)
	if err != nil { // nothing makes the levels of a non-overlapping grid follow its spacings
		return dataset.PlaceGrids(grids, nil)
	}
	return layout, nil
}

func (d *document) listedLayout(blocks []amrBlock, flat [3]bool) (dataset.Layout, error) {
	origin, err := text.Floats("origin", d.body().word("origin"), 3)
	if err != nil {
		return dataset.Layout{}, err
	}
	var spacings [][3]float64
	for _, group := range d.body().all("Block") {
		spacing, err := text.Floats("spacing", group.word("spacing"), 3)
		if err != nil {
			return dataset.Layout{}, err
		}
		if group.word("level") != fmt.Sprint(len(spacings)) {
			return dataset.Layout{}, fmt.Errorf("level %.20q comes where level %d should", group.word("level"), len(spacings))
		}
		spacings = append(spacings, [3]float64(spacing))
	}
	boxes := make([]dataset.Block, len(blocks))
	for i, b := range blocks {
		v, err := text.Ints("amr_box", b.entry.word("amr_box"), 6)
		if err != nil {
			return dataset.Layout{}, err
		}
		boxes[i] = dataset.Block{Level: b.level, Cells: dataset.Box{Min: [3]int{v[0], v[2], v[4]}, Max: [3]int{v[1], v[3], v[5]}}.Grow(0, 1)}
	}
	return dataset.IndexGrids([3]float64(origin), spacings, flat, boxes)
}

// ownGrid returns the grid of a block's image, without the layers of cells that are flagged as duplicates.
func (b amrBlock) ownGrid() (dataset.Grid, error) {
	image, err := b.image()
	if err != nil {
		return dataset.Grid{}, err
	}
	own, err := image.OwnCells()
	grid := dataset.Grid{Dims: image.Grid.PointsOf(own).Dims(), Spacing: image.Grid.Spacing}
	for a, first := range own.Min {
		grid.Origin[a] = image.Grid.Position(a, first)
	}
	return grid, stream.Blame(b.path, err)
}

// content finds the block within its image, which may have ghost cells around it.
func (b amrBlock) content(layout *dataset.Layout, block dataset.Block, arrays []dataset.Array) (*dataset.Content, error) {
	image, err := b.image()
	if err != nil {
		return nil, err
	}
	stored, err := image.Pieces[0].Load()
	if err != nil {
		return nil, err
	}
	wanted := dataset.Box{Max: layout.Domain.PointsOf(block.Cells).Dims()}
	held := dataset.Box{Max: image.Grid.Dims}
	if held != wanted {
		var shift [3]int
		for a, step := range image.Grid.Spacing {
			if held.Max[a] > 1 {
				shift[a] = int(math.Round((image.Grid.Origin[a]-layout.Domain.Origin[a])/step)) - block.Cells.Min[a]
			}
		}
		if held = held.Shift(shift); held.Intersect(wanted) != wanted {
			return nil, fmt.Errorf("its %d points do not cover the block of %d points that it is listed for", image.Grid.Dims, wanted.Max)
		}
	}
	columns, _ := combine.Columns(stored.Columns, image.Arrays, arrays) // an array that a block lacks is NaN there
	return &dataset.Content{Columns: columns, Extent: &held}, nil
}
