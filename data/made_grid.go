package data

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file holds the grids that filters have made, and provides them as a simulation's are provided.

// grids has, by gridKey, the *heldGrid of each of this process's executors.
var grids sync.Map

type gridKey struct {
	step StepID
	key  string
	part Part
}

type heldGrid struct {
	data    *dataset.Data
	stashes []*promise.Stash
}

func init() {
	RegisterProvider(madeProvider, func(_ *promise.Context, key string, part Part) (*dataset.Data, error) {
		for held, grid := range grids.Range {
			if held := held.(gridKey); held.key == key && held.part == part {
				return grid.(*heldGrid).data, nil
			}
		}
		return nil, errors.New("a filter's output has no file to read; if it is a grid, it has been dropped, or was lost with a rank")
	})
}

// KeepGrid stores the part's share of a grid that is made, whose arrays are float64 or float32. fill returns the
// values of an array in a box of its samples, with x fastest and components interleaved.
func (s Set) KeepGrid(ctx *promise.Context, h dataset.Header, fill func(array int, samples geom.Extent) ([]byte, error)) (err error) {
	const bytesPerSample, mostSamples = 8 * 3, 1 << 22 // each piece is filled in the memory of the last
	h.Arrays = slices.Clone(h.Arrays)
	held := &heldGrid{data: &dataset.Data{Header: h}}
	defer func() {
		if err != nil {
			held.free()
		}
	}()
	points := s.Part.Points(h.Grid)
	if points.Count() > 0 {
		for _, cells := range tile(points.Cells(), min(max(int(room(ctx)/batchesInRoom/bytesPerSample), 1<<12), mostSamples), 2) {
			piece, content := dataset.Piece{Extent: cells.Grow(0, 1).Intersect(points)}, new(dataset.Content)
			for i, array := range h.Arrays {
				bytes, err := fill(i, array.Association.Samples(piece.Extent))
				if err != nil {
					return err
				}
				stash, err := promise.NewStash(ctx, bytes)
				if err != nil {
					return err
				}
				held.stashes, content.Columns = append(held.stashes, stash), append(content.Columns, columnOf(stash, array))
				CollectGarbage(ctx)
			}
			piece.Load = dataset.Ready(content)
			held.data.Pieces = append(held.data.Pieces, piece)
		}
	}
	if earlier, again := grids.Swap(gridKey{s.Step, s.Source.Key, s.Part}, held); again {
		earlier.(*heldGrid).free()
	}
	readers.Drop(ctx, s)
	return nil
}

func columnOf(stash *promise.Stash, a dataset.Array) dataset.Column {
	open := func() (dataset.Bytes, error) { return unclosed{stash}, nil }
	return dataset.Column{Type: a.Type, Components: a.Components, Source: "a filter's output", Open: open}
}

type unclosed struct{ io.ReaderAt }

func (unclosed) Close() error { return nil }

func (g *heldGrid) free() {
	for _, stash := range g.stashes {
		stash.Free()
	}
}

func dropGrids(stale func(gridKey) bool) {
	for key := range grids.Range {
		if !stale(key.(gridKey)) {
			continue
		}
		if grid, held := grids.LoadAndDelete(key); held {
			grid.(*heldGrid).free()
		}
	}
}
