package extract

import (
	"context"
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/allocation"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/strided"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file brings a source to rank 0 as arrays, for a script.

// Gather returns a source as cells, or as particles. Nil fields stand for all its arrays.
func Gather(ctx context.Context, step *data.Step, source int, fields []string) (m *export.Mesh, err error) {
	anyCells, _ := export.FormatOf(".vtu") // it is one of the formats
	e, err := newExtraction(step, Request{Source: source, Fields: fields, Format: anyCells})
	if err != nil {
		return nil, err
	}
	if e.isStored() {
		return e.gatherStored(ctx)
	}
	err = e.throughFilter(func(request filter.Request, how filter.Gathering) error {
		all, arrays, err := filter.Gather(ctx, step, request, how)
		if err == nil {
			m = e.target().meshOf(all, arrays)
		}
		return err
	})
	return m, err
}

// Field is a field of a source whose values have places of their own: a grid, or a mesh or particles as they are stored.
type Field struct {
	// Array has the type in which it is read.
	dataset.Array
	// Dims counts its samples along x, y and z. Those of a mesh or of particles are all along the first.
	Dims [3]int
	// Marked says that [dataset.Hole] stands for each value that is missing.
	Marked bool

	step   *data.Step
	source int
	parts  []string
}

// HasFields reports whether [OpenField] takes a source. The values of any other have an order only once it is gathered.
func HasFields(h *dataset.Header) bool {
	return h.Kind == dataset.KindVolume || !h.HasGrid() && h.Made == nil
}

// OpenField describes an array or an expression, which keeps its components.
func OpenField(step *data.Step, source int, name string) (*Field, error) {
	h := step.Header(source)
	a, err := describe(h, step.Field(source, name))
	f := &Field{Array: a.Array, Dims: [3]int{h.Total().Of(a.Association), 1, 1}, step: step, source: source, parts: a.Parts}
	if h.Kind == dataset.KindVolume {
		f.Dims = data.OwnGrid(h).Samples(a.Association).Dims()
	}
	return f, err
}

// Selection is some of a field's samples: along each axis, Count of them from First on, and Stride apart.
type Selection struct {
	First  [3]int `json:"first"`
	Count  [3]int `json:"count"`
	Stride [3]int `json:"stride"`
}

// All selects the whole field.
func (f *Field) All() Selection { return Selection{Count: f.Dims, Stride: [3]int{1, 1, 1}} }

// samplesOf returns the box that reaches from the first to the last of some of the selected samples.
func (s Selection) samplesOf(picks geom.Extent) (box geom.Extent) {
	for a := range 3 {
		box.Min[a], box.Max[a] = s.First[a]+picks.Min[a]*s.Stride[a], s.First[a]+(picks.Max[a]-1)*s.Stride[a]+1
	}
	return box
}

// picksIn returns which of the selected samples lie in a box.
func (s Selection) picksIn(box geom.Extent) (picks geom.Extent) {
	for a := range 3 {
		reach := func(sample int) int { return min((max(sample-s.First[a], 0)+s.Stride[a]-1)/s.Stride[a], s.Count[a]) }
		picks.Min[a], picks.Max[a] = reach(box.Min[a]), reach(box.Max[a])
	}
	return picks
}

// Read returns the selected values with x fastest, and each component whole before the next. Where whole numbers
// may be missing, it changes the field's type to Float64, or if that could round them, sets Marked.
func (f *Field) Read(ctx context.Context, s Selection) (values []byte, err error) {
	picks := geom.Extent{Max: s.Count}
	if picks.Empty() {
		return nil, nil
	}
	if box := s.samplesOf(picks); slices.Min(s.Stride[:]) < 1 || box.Intersect(geom.Extent{Max: f.Dims}) != box {
		return nil, fault.Inputf("the samples %v are not among the field's %v", box, f.Dims)
	}
	size := picks.Count() * f.Components * f.Type.Size()
	if most := allocation.Current().Memory / 2; int64(size) > most {
		return nil, fault.Inputf("its %d MiB pass the %d MiB that rank 0 can hold; fetch a region of it, or map a function over its patches", size>>20, most>>20)
	}
	values = hugepage.Make[byte](size)
	err = f.step.Retry(func() error { return f.fill(ctx, s, values) })
	if errors.Is(err, dataset.ErrGaps) {
		if f.Marked = !f.Type.FitsFloat64(); !f.Marked {
			f.Type = dataset.Float64
		}
		return f.Read(ctx, s)
	}
	return values, err
}

// fill asks for a slab at a time, so that what the executors hold stays within their budgets.
func (f *Field) fill(ctx context.Context, s Selection, values []byte) error {
	sweep, err := f.step.ExactSweep(ctx, f.source, f.parts...)
	h, cluster := f.step.Header(f.source), f.step.Cluster
	q := picksQuestion{Sweep: sweep, Header: dataset.Header{Kind: h.Kind, Grid: h.Grid, Oblique: h.Oblique}, On: f.Association, Type: f.Type, Marked: f.Marked, Selection: s}
	for _, q.Picks = range slabsOf(geom.Extent{Max: s.Count}, f.Components*s.Stride[0]*s.Stride[1]*s.Stride[2], cluster.Budget) {
		if err != nil {
			break
		}
		err = data.Replay(cluster, readPicks, readPicks.Graph, q, func(answer promise.Promise[[]picked]) error {
			return promise.View(ctx, cluster.Runtime, answer, func(parts []picked) error {
				for _, part := range parts {
					if part.HasGaps {
						return dataset.ErrGaps
					}
					strided.Place(values, geom.Extent{Max: s.Count}, part.Bytes, part.Picks, f.Type.Size())
				}
				return nil
			})
		})
	}
	return err
}

type picksQuestion struct {
	Sweep  data.ExactSweep
	Header dataset.Header // with no more than the kind and the grid
	On     dataset.Association
	Type   dataset.Type
	Marked bool
	Selection
	Picks geom.Extent
}

// picked is the values of a box of the selected samples, as [Field.Read] lays them out.
type picked struct {
	Picks   geom.Extent
	Bytes   []byte
	HasGaps bool
}

var readPicks = data.NewReduction("extract.picks", func(ctx *promise.Context, part data.Part, q picksQuestion) (all []picked, err error) {
	if q.Header.Kind != dataset.KindVolume {
		wanted := q.samplesOf(q.Picks)
		stretches, err := q.Sweep.StretchesAs(ctx, part, q.On, wanted.Min[0], wanted.Max[0], q.Type)
		for _, s := range stretches {
			count := len(s.Bytes) / len(q.Sweep.Fields) / q.Type.Size()
			all = append(all, q.pick(geom.Extent{Min: [3]int{s.First, 0, 0}, Max: [3]int{s.First + count, 1, 1}}, s.Bytes))
		}
		return all, err
	}
	picks := q.picksIn(part.OwnSamples(&q.Header, q.On)).Intersect(q.Picks)
	if picks.Empty() {
		return nil, nil
	}
	box := q.samplesOf(picks)
	size := box.Count() * len(q.Sweep.Fields) * q.Type.Size()
	values, err := promise.AllocToFill[byte](ctx, size, size)
	if err == nil && q.Marked {
		err = q.Sweep.BoxMarked(ctx, part, box, q.Type, slicex.View[uint64](values), dataset.Hole)
	} else if err == nil {
		err = q.Sweep.BoxAs(ctx, part, box, q.Type, values)
	}
	if errors.Is(err, dataset.ErrGaps) {
		return []picked{{HasGaps: true}}, nil
	} else if err != nil {
		return nil, err
	}
	return []picked{q.pick(box, values)}, nil
}, func(a, b []picked) []picked { return slices.Concat(a, b) })

// pick drops, in place, the values of a box that are not selected.
func (q *picksQuestion) pick(box geom.Extent, values []byte) picked {
	picks, size, kept := q.picksIn(box), q.Type.Size(), 0
	if picks.Count() == box.Count() {
		return picked{Picks: picks, Bytes: values}
	}
	for component := range q.Sweep.Fields {
		for first, length := range picks.Rows(0, picks.Count()) {
			at := (component*box.Count() + box.Index(q.samplesOf(geom.Extent{Min: first}).Min)) * size
			for i := range length {
				kept += copy(values[kept:][:size], values[at+i*q.Stride[0]*size:])
			}
		}
	}
	return picked{Picks: picks, Bytes: values[:kept]}
}
