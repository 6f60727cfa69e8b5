// Package combine joins separately stored parts into one data set.
package combine

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// Parts places volumes on their common grid, or on the levels of an adaptive one. Other parts, and volumes that have
// neither, are appended as meshes or particles.
func Parts(parts []*dataset.Data) (*dataset.Data, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	var files []string
	for _, p := range parts {
		files = append(files, p.Files...)
	}
	filled := slices.DeleteFunc(slices.Clone(parts), isEmpty)
	if len(filled) == 0 {
		filled = parts[:1]
	}
	complete, partial, err := gatherArrays(filled)
	if err != nil {
		return nil, err
	}
	first := filled[0]
	d := &dataset.Data{Header: dataset.Header{
		Format: first.Format, Cell: first.Cell, Time: first.Time, HasTime: first.HasTime, TimeIsStep: first.TimeIsStep, Files: files, Arrays: complete,
		TimeUnits: first.TimeUnits, LengthUnits: first.LengthUnits, Contents: first.Contents, IsPlanar: first.IsPlanar,
	}}
	grid, shifts, ok := commonGrid(filled)
	if !ok {
		d.Arrays = append(d.Arrays, partial...)
		if levels, ok := Levels(filled, d.Arrays); ok && len(levels.AMR.Levels) > 1 {
			d.Kind, d.Grid, d.AMR, d.Pieces = levels.Kind, levels.Grid, levels.AMR, levels.Pieces
			return d, nil
		}
		return d, appendAll(d, filled)
	}
	d.Kind, d.Grid = dataset.KindVolume, grid
	for i, p := range filled {
		for _, piece := range p.Pieces {
			d.Pieces = append(d.Pieces, moved(align(piece, p.Arrays, d.Arrays), shifts[i]))
		}
	}
	return d, nil
}

// isEmpty is true of what a writer's rank that held nothing leaves, which has no arrays.
func isEmpty(p *dataset.Data) bool { return p.Kind != dataset.KindVolume && p.Total().Points == 0 }

func appendAll(d *dataset.Data, parts []*dataset.Data) (err error) {
	d.Kind = dataset.KindParticles
	for _, p := range parts {
		if p.Kind == dataset.KindVolume {
			if p, err = topology.Mesh(p); err != nil {
				return err
			}
		}
		if p.Kind == dataset.KindMesh {
			d.Kind = p.Kind
		}
		d.Sizes = append(d.Sizes, p.Sizes...)
		for _, piece := range p.Pieces {
			d.Pieces = append(d.Pieces, align(piece, p.Arrays, d.Arrays))
		}
	}
	return nil
}

// gatherArrays returns the arrays that every part has, with any part's ghost flags, and the others.
func gatherArrays(parts []*dataset.Data) (complete, partial []dataset.Array, err error) {
	var all []dataset.Array
	for _, p := range parts {
		for _, a := range p.Arrays {
			if at := index(all, a); at < 0 {
				all = append(all, a)
			} else if all[at].Type != a.Type {
				all[at].Type = dataset.Float64
			}
		}
		if len(all) > dataset.MaxArrays {
			return nil, nil, fmt.Errorf("its parts pass the limit of %d arrays", dataset.MaxArrays)
		}
	}
	for _, a := range all {
		if a.IsGhosts() || !slices.ContainsFunc(parts, func(p *dataset.Data) bool { return index(p.Arrays, a) < 0 }) {
			complete = append(complete, a)
		} else {
			partial = append(partial, a)
		}
	}
	return complete, partial, nil
}

func index(arrays []dataset.Array, a dataset.Array) int {
	return slices.IndexFunc(arrays, func(b dataset.Array) bool { return same(a, b) })
}

func same(a, b dataset.Array) bool {
	return a.Name == b.Name && a.Association == b.Association && a.Components == b.Components
}

// Columns picks the wanted arrays from the columns of those that a piece has. Missing ghost flags are zero.
// Other missing arrays are NaN, and the error names one.
func Columns(columns []dataset.Column, have, want []dataset.Array) (picked []dataset.Column, missing error) {
	picked = make([]dataset.Column, len(want))
	for i, a := range want {
		switch at := index(have, a); {
		case at >= 0:
			picked[i] = columns[at]
		case a.IsGhosts():
			picked[i] = constant(0, 1)
		default:
			picked[i] = constant(math.NaN(), a.Components)
			missing = fmt.Errorf("the piece lacks the %s array %q of %d components", a.Association, a.Name, a.Components)
		}
	}
	return picked, missing
}

// align returns a piece whose columns follow the wanted arrays.
func align(piece dataset.Piece, have, want []dataset.Array) dataset.Piece {
	if slices.EqualFunc(have, want, same) {
		return piece
	}
	return dataset.Piece{Extent: piece.Extent, Load: func() (*dataset.Content, error) {
		content, err := piece.Load()
		if err != nil {
			return nil, err
		}
		aligned := *content
		aligned.Columns, _ = Columns(content.Columns, have, want) // parts may differ in their arrays
		return &aligned, nil
	}}
}

func constant(value float64, components int) dataset.Column {
	bytes := repeated{Closer: io.NopCloser(nil), bits: math.Float32bits(float32(value))}
	return dataset.Column{Type: dataset.Float32, Components: components, Open: func() (dataset.Bytes, error) { return bytes, nil }}
}

// repeated is one float32 without end.
type repeated struct {
	io.Closer
	bits uint32
}

func (r repeated) ReadAt(p []byte, _ int64) (int, error) {
	for i := range p {
		p[i] = byte(r.bits >> (i % 4 * 8))
	}
	return len(p), nil
}
