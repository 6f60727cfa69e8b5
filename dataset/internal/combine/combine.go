// Package combine joins separately stored parts into one data set.
package combine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// Parts joins meshes or particles by appending them, and volumes by placing them on their common lattice.
func Parts(parts []*dataset.Data) (*dataset.Data, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	var files []string
	for _, p := range parts {
		if (p.Kind == dataset.KindVolume) != (parts[0].Kind == dataset.KindVolume) {
			return nil, errors.New("parts that mix volumes with meshes or particles are not supported")
		}
		files = append(files, p.Files...)
	}
	// A writer's ranks that held nothing leave pieces without arrays.
	filled := slices.DeleteFunc(slices.Clone(parts), func(p *dataset.Data) bool { return p.Kind != dataset.KindVolume && p.Total().Points == 0 })
	if len(filled) == 0 {
		filled = parts[:1]
	}
	d := &dataset.Data{Header: filled[0].Header}
	d.Files, d.Sizes, d.Arrays = files, nil, commonArrays(filled)
	for _, p := range filled {
		if p.Kind == dataset.KindMesh {
			d.Kind = p.Kind
		}
		d.Sizes = append(d.Sizes, p.Sizes...)
		for _, piece := range p.Pieces {
			d.Pieces = append(d.Pieces, Align(piece, p.Arrays, d.Arrays))
		}
	}
	if d.Kind == dataset.KindVolume {
		return d, place(d, filled)
	}
	return d, nil
}

// commonArrays returns the arrays that every part has, and any part's ghost flags.
func commonArrays(parts []*dataset.Data) []dataset.Array {
	arrays := slices.Clone(parts[0].Arrays)
	for _, p := range parts[1:] {
		arrays = slices.DeleteFunc(arrays, func(a dataset.Array) bool { return index(p.Arrays, a) < 0 && !a.IsGhosts() })
		for _, a := range p.Arrays {
			if at := index(arrays, a); at < 0 && a.IsGhosts() {
				arrays = append(arrays, a)
			} else if at >= 0 && arrays[at].Type != a.Type {
				arrays[at].Type = dataset.Float64
			}
		}
	}
	return arrays
}

func index(arrays []dataset.Array, a dataset.Array) int {
	return slices.IndexFunc(arrays, func(b dataset.Array) bool { return same(a, b) })
}

func same(a, b dataset.Array) bool {
	return a.Name == b.Name && a.Association == b.Association && a.Components == b.Components
}

// Align returns a piece whose columns follow the wanted arrays. Missing ghost flags are zero.
func Align(piece dataset.Piece, have, want []dataset.Array) dataset.Piece {
	if slices.EqualFunc(have, want, same) {
		return piece
	}
	load := piece.Load
	piece.Load = func() (*dataset.Content, error) {
		content, err := load()
		if err != nil {
			return nil, err
		}
		aligned := *content
		aligned.Columns = make([]dataset.Column, len(want))
		for i, a := range want {
			switch at := index(have, a); {
			case at >= 0:
				aligned.Columns[i] = content.Columns[at]
			case a.IsGhosts():
				aligned.Columns[i] = dataset.Column{Type: dataset.Uint8, Components: 1, Open: func() (dataset.Bytes, error) { return zeros{}, nil }}
			default:
				return nil, fmt.Errorf("the piece lacks the %s array %q of %d components", a.Association, a.Name, a.Components)
			}
		}
		return &aligned, nil
	}
	return piece
}

type zeros struct{}

func (zeros) Close() error { return nil }

func (zeros) ReadAt(p []byte, _ int64) (int, error) {
	clear(p)
	return len(p), nil
}

// place sets d's grid to cover the parts, and moves each piece to its place in it.
func place(d *dataset.Data, parts []*dataset.Data) error {
	for _, p := range parts {
		for a := range 3 {
			d.Grid.Origin[a] = min(d.Grid.Origin[a], p.Grid.Origin[a])
		}
	}
	pieces := d.Pieces
	for _, p := range parts {
		shift, ok := latticeShift(d.Grid, p.Grid)
		if !ok || p.Axes != nil {
			return errors.New("parts that are not blocks of one uniform grid along x, y and z are not supported; save them as one .pvti or .pvtr")
		}
		for a := range 3 {
			d.Grid.Dims[a] = max(d.Grid.Dims[a], shift[a]+p.Grid.Dims[a])
		}
		for i := range p.Pieces {
			pieces[i] = moved(pieces[i], shift)
		}
		pieces = pieces[len(p.Pieces):]
	}
	return dataset.CheckDims(d.Grid.Dims)
}

// latticeShift returns the index in whole of part's first point, if all its points are points of whole.
func latticeShift(whole, part dataset.Grid) (shift [3]int, ok bool) {
	const tolerance = 1e-3 // of a cell: origins are often written with six digits
	for a := range 3 {
		first := (part.Origin[a] - whole.Origin[a]) / whole.Spacing[a]
		drift := (part.Spacing[a]/whole.Spacing[a] - 1) * float64(part.Dims[a])
		if part.Rectilinear() || first > dataset.MaxPiece || math.Abs(first-math.Round(first))+math.Abs(drift) > tolerance {
			return shift, false
		}
		shift[a] = int(math.Round(first))
	}
	return shift, true
}

func moved(piece dataset.Piece, shift [3]int) dataset.Piece {
	return dataset.Piece{Extent: piece.Extent.Shift(shift), Load: func() (*dataset.Content, error) {
		content, err := piece.Load()
		if err != nil || content.Extent == nil {
			return content, err
		}
		shifted := *content
		shifted.Extent = new(content.Extent.Shift(shift))
		return &shifted, nil
	}}
}
