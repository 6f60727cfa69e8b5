package filter

import (
	"cmp"
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels/mesh"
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
	pieces, c, err := gather.run(ctx, step, request, data.None{})
	if err != nil {
		return nil, err
	}
	all := Patch{Centre: c.Sweep.Centre, carried: c.Carried}
	source := step.Header(request.Source)
	if all.Data, all.IDs, err = join(pieces, len(c.Carried), !onlyPoints(source)); err != nil {
		return nil, err
	}
	d := all.dataset(c.arrays, onlyPoints(source))
	d.Time, d.HasTime, d.TimeIsStep = source.Time, source.HasTime, source.TimeIsStep
	return &Result{d, all.IDs}, nil
}

// piece is a copy of a patch, on its way to rank 0.
type piece struct {
	Cells mesh.Data
	IDs   []int64
}

var gather = NewReduction("filter.gather", func(p *Patch, _ data.None) ([]piece, error) {
	own := piece{IDs: slices.Clone(p.order)}
	own.Cells.Append(&p.Data)
	return []piece{own}, nil
}, func(a, b []piece) []piece { return slices.Concat(a, b) })

// join puts the cells of all pieces in the order of their ids, and numbers the points as they are first used.
func join(pieces []piece, fields int, weld bool) (_ mesh.Data, ids []int64, err error) {
	all := mesh.Data{Mesh: mesh.Mesh{Cells: dataset.Cells{Offsets: []int64{0}}}, Fields: make([]mesh.Field, fields)}
	for i, p := range pieces {
		if max(len(all.Points)+len(p.Cells.Points), 3*(len(ids)+len(p.IDs))) > 3*dataset.MaxPiece {
			return all, nil, fault.Inputf("the output has more than 2^31 points or cells, which one piece cannot hold; use a reduction")
		}
		all.Append(&p.Cells)
		ids, pieces[i] = append(ids, p.IDs...), piece{}
	}
	if weld {
		all.Weld()
	}
	order := make([]int32, len(ids))
	for i := range order {
		order[i] = int32(i)
	}
	// All the cells of one id are in one piece, in an order that depends only on the cell that they were made from.
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(data.SourceID(ids[a]), data.SourceID(ids[b])), cmp.Compare(ids[a], ids[b]), cmp.Compare(a, b))
	})
	slices.Sort(sourceIDs(ids))
	return all.Pick(order).Data, ids, nil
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
