package filter

import (
	"context"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/internal/slicex"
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
	content.Points = computed(3, func(point int, tuple []float64) {
		at := p.Point(point)
		tuple[0], tuple[1], tuple[2] = at[0], at[1], at[2]
	})
	if !particles {
		size.Cells = len(p.Types)
		content.Cells = dataset.CellColumns{
			Count: size.Cells, Length: len(p.Connectivity),
			Connectivity: dataset.Memory(p.Connectivity, 1), Offsets: dataset.Memory(p.Offsets, 1), Types: dataset.Memory(slicex.View[uint8](p.Types), 1),
		}.Read
	}
	first := 0
	for _, a := range arrays {
		content.Columns, first = append(content.Columns, p.column(first, &a)), first+a.Components
	}
	return dataset.NewPointSet(size, arrays, content)
}

// column returns some of a patch's fields as the components of an array.
func (p *Patch) column(first int, a *dataset.Array) dataset.Column {
	if a.Type.IsWhole() {
		column := dataset.Memory(p.Wholes(first, a.Components), a.Components)
		column.Type = a.Type
		return column
	}
	if a.Type != dataset.Float64 {
		return dataset.Memory(p.Interleaved(first, a.Components), a.Components)
	}
	return computed(a.Components, func(i int, tuple []float64) {
		for k := range tuple {
			tuple[k] = p.Value(first+k, i)
		}
	})
}

// Interleaved returns some of a patch's fields, as they are held, with the values of each point or cell together.
func (p *Patch) Interleaved(first, components int) []float32 {
	if components == 1 {
		return p.Fields[first].Values
	}
	values := hugepage.Make[float32](components * len(p.Fields[first].Values))
	const together = 1 << 12 // so that each line of the cache is filled while it is there
	for from := 0; from < len(values)/components; from += together {
		for k, f := range p.Fields[first:][:components] {
			rows := values[from*components+k:]
			for i, v := range f.Values[from:min(from+together, len(f.Values))] {
				rows[i*components] = v
			}
		}
	}
	return values
}

// computed returns a column whose tuples are filled only if they are read.
func computed(components int, fill func(i int, tuple []float64)) dataset.Column {
	return dataset.Computed("a filter's output", components, func() dataset.Tuples { return filledTuples{components, fill} })
}

type filledTuples struct {
	components int
	fill       func(i int, tuple []float64)
}

func (t filledTuples) Read(first int, dst []float64) error {
	for i := 0; i*t.components < len(dst); i++ {
		t.fill(first+i, dst[i*t.components:][:t.components])
	}
	return nil
}

func (filledTuples) Close() {}
