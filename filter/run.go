package filter

import (
	"context"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
)

// Result is the whole output of a chain: a mesh of one piece, or particles if the source is.
type Result struct {
	*dataset.Data
	// IDs holds, for each cell or particle, the place in the source of the one that it was made from. They never fall.
	IDs []int64
}

// Run applies a chain of filters on the executors, and gathers its output. The result is the same to the byte for
// any executors and any budget. Points that have the same place and values are one point, unless they are particles.
func Run(ctx context.Context, step *data.Step, request Request) (*Result, error) {
	all, arrays, err := Gather(ctx, step, request, Gathering{WithIDs: true})
	if err != nil {
		return nil, err
	}
	source := step.Header(request.Source)
	d := all.dataset(arrays, onlyPoints(source))
	d.Time, d.HasTime, d.TimeIsStep = source.Time, source.HasTime, source.TimeIsStep
	return &Result{d, all.IDs}, nil
}

// dataset returns the patch in the data's own units and coordinates.
func (p *Patch) dataset(arrays []dataset.Array, particles bool) *dataset.Data {
	size, content := dataset.Size{Points: len(p.Points) / 3}, new(dataset.Content)
	places := make([]float64, 0, len(p.Points))
	for i := range size.Points {
		at := p.Point(i)
		places = append(places, at[:]...)
	}
	if content.Points = dataset.Memory(places, 3); !particles {
		size.Cells = len(p.Types)
		content.Cells = dataset.CellColumns{
			Count: size.Cells, Length: len(p.Connectivity),
			Connectivity: dataset.Memory(p.Connectivity, 1), Offsets: dataset.Memory(p.Offsets, 1), Types: dataset.Memory(bytesOf(p.Types), 1),
		}.Read
	}
	first := 0
	for _, a := range arrays {
		column := columnOf[float32]
		if a.Type == dataset.Float64 {
			column = columnOf[float64]
		}
		content.Columns, first = append(content.Columns, column(p, first, a.Components)), first+a.Components
	}
	return dataset.NewPointSet(size, arrays, content)
}

func bytesOf(types []dataset.CellType) []uint8 {
	bytes := make([]uint8, len(types))
	for i, kind := range types {
		bytes[i] = uint8(kind)
	}
	return bytes
}

// columnOf interleaves some of a patch's fields.
func columnOf[T float32 | float64](p *Patch, first, components int) dataset.Column {
	values := make([]T, components*len(p.Fields[first].Values))
	for i := range values {
		values[i] = T(p.Value(first+i%components, i/components))
	}
	return dataset.Memory(values, components)
}
