package data

import (
	"context"

	"github.com/oriel-hpc/oriel/dataset"
)

// This file deals out cells that the executors hold already, and that no file has as they are wanted: those of a source
// that is made, and those whose values on cells are wanted on points.

// heldCells is where such a deal takes its cells. It is zero in one that reads them.
type heldCells struct {
	Mesh    Mesh
	OnCells []bool // for each of the deal's fields, as it is dealt
}

// heldFor has the executors hold the cells for a request, if they cannot be read.
func (s *Step) heldFor(ctx context.Context, source int, request *MeshRequest) (from heldCells, err error) {
	rings := 0
	for _, f := range WithFields(nil, request.Fields...) {
		array, _ := s.Header(source).Resolve(f) // one that is wrong is refused when it is read
		onCells := array.Association == dataset.OnCells
		if onCells && request.search == flow {
			onCells, rings = false, 1
		}
		from.OnCells = append(from.OnCells, onCells)
	}
	if rings == 0 && s.Header(source).Made == nil {
		return heldCells{}, nil
	}
	from.Mesh, err = s.Mesh(ctx, source, MeshRequest{Fields: request.Fields, Rings: rings})
	return from, err
}

// sendHeld takes the place of [dealer.sendRuns].
func (d *dealer) sendHeld() (more bool, err error) {
	from := d.From.Mesh.At(d.set.Part)
	patches, err := from.Patches()
	if err != nil {
		return false, err
	}
	const cellsPerTurn = 1 << 16 // a filter's patches may be small
	var turns [][]MeshPatch
	for cells := cellsPerTurn; len(patches) > 0; patches = patches[1:] {
		if cells += patches[0].Cells; cells > cellsPerTurn {
			turns, cells = append(turns, nil), patches[0].Cells
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], patches[0])
	}
	return d.inTurn(len(turns), func(i int) error {
		for _, patch := range turns[i] {
			held, err := from.Cells(patch.Index)
			if err != nil {
				return err
			}
			c := held.Only(d.Fields)
			for k, onCells := range d.From.OnCells {
				if !onCells {
					c.Values[k] = c.Data().OnPoints(c.Values[k])
				}
			}
			c = c.WithoutGhosts()
			tellApart(c.IDs)
			if err := d.sendRun(c); err != nil {
				return err
			}
			held.Release()
		}
		return nil
	})
}

// tellApart gives cells that share an id ids of their own, in the same order. A deal takes two cells of one id for copies.
func tellApart(ids []int64) {
	const bits = 16
	last, piece := int64(-1), int64(0)
	for i, id := range ids {
		if piece = min(piece+1, 1<<bits-1); id != last {
			last, piece = id, 0
		}
		ids[i] = id&pieceBit | (id&^pieceBit)<<bits | piece
	}
}
