package topology

import "github.com/oriel-hpc/oriel/dataset"

// Tiled returns a volume that has a piece for each of some boxes of its samples, which are of one association.
// Columns gives those of the arrays in such a box.
func Tiled(grid dataset.Grid, arrays []dataset.Array, on dataset.Association, tiles []dataset.Box, columns func(dataset.Box) ([]dataset.Column, error)) *dataset.Data {
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindVolume, Grid: grid, Arrays: arrays}}
	for _, tile := range tiles {
		points := tile
		if on == dataset.OnCells {
			points = tile.Grow(0, 1).Intersect(dataset.Box{Max: grid.Dims})
		}
		d.Pieces = append(d.Pieces, dataset.Piece{Extent: points, Load: func() (*dataset.Content, error) {
			found, err := columns(tile)
			return &dataset.Content{Columns: found}, err
		}})
	}
	return d
}
