package combine

import (
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// Bridge adds the cells between the pieces of a structured grid, if they share no points, as PETSc's do not.
// Each piece then reaches one point into the next. The pieces must have their Extent.
func Bridge(d *dataset.Data) error {
	var whole dataset.Box
	for _, p := range d.Pieces {
		whole = whole.Union(p.Extent)
	}
	hasCellData := slices.ContainsFunc(d.Arrays, func(a dataset.Array) bool { return a.Association == dataset.OnCells })
	if len(d.Pieces) == 1 || d.Total().Points != whole.Count() || hasCellData {
		return nil
	}
	stored := &dataset.Data{Pieces: slices.Clone(d.Pieces)}
	for i, p := range stored.Pieces {
		box := dataset.Box{Min: p.Extent.Min, Max: p.Extent.Shift([3]int{1, 1, 1}).Max}.Intersect(whole)
		for a, n := range box.Dims() {
			if n == 1 && whole.Dims()[a] > 1 { // the grid's last layer, which the piece before now holds
				box = dataset.Box{}
			}
		}
		size, cells, err := topology.LatticeOf(box)
		if err != nil {
			return err
		}
		holders := stored.PiecesIn(box)
		content := &dataset.Content{Cells: cells, Points: gathered(holders, box, 3, func(c *dataset.Content) dataset.Column { return c.Points })}
		for k, array := range d.Arrays {
			content.Columns = append(content.Columns, gathered(holders, box, array.Components, func(c *dataset.Content) dataset.Column { return c.Columns[k] }))
		}
		d.Sizes[i], d.Pieces[i] = size, dataset.Piece{Extent: box, Load: dataset.Ready(content)}
	}
	return nil
}

// gathered returns a column over a box of points, from the pieces that hold them.
func gathered(pieces []dataset.Piece, box dataset.Box, components int, column func(*dataset.Content) dataset.Column) dataset.Column {
	return dataset.Computed(topology.GridSource, components, func() dataset.Tuples {
		return &gatherer{pieces: pieces, box: box, components: components, column: column, open: make([]dataset.Tuples, len(pieces))}
	})
}

// gatherer reads a box of points row by row, from the pieces that hold them.
type gatherer struct {
	pieces     []dataset.Piece
	box        dataset.Box
	components int
	column     func(*dataset.Content) dataset.Column
	// open has an entry for each piece, which is nil until it is read from.
	open []dataset.Tuples
}

func (g *gatherer) Read(first int, dst []float64) error {
	for start, length := range g.box.Rows(first, first+len(dst)/g.components) {
		row, found := dataset.Box{Max: [3]int{length, 1, 1}}.Shift(start), 0
		for i, piece := range g.pieces {
			shared := piece.Extent.Intersect(row)
			if shared.Count() == 0 {
				continue
			}
			if g.open[i] == nil {
				content, err := piece.Load()
				if err != nil {
					return err
				}
				g.open[i] = g.column(content).Tuples()
			}
			if err := g.open[i].Read(piece.Extent.Index(shared.Min), dst[row.Index(shared.Min)*g.components:][:shared.Count()*g.components]); err != nil {
				return err
			}
			found += shared.Count()
		}
		if found != length {
			return errors.New("the pieces of a structured grid overlap in places and leave gaps in others")
		}
		dst = dst[length*g.components:]
	}
	return nil
}

func (g *gatherer) Close() {
	for _, tuples := range g.open {
		if tuples != nil {
			tuples.Close()
		}
	}
}
