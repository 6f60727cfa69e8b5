package patches

import (
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/strided"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/tasks"
)

// This file reads a patch that is a box: of a grid's samples, of the cells of one level, or of particles along x.

// boxOrder is the reading of a box.
type boxOrder struct {
	Query query
	Part  int
	About []byte
	Level int
	Box   geom.Extent
	// Fragments fill the box, if it cannot be read at once. What none of them covers is NaN.
	Fragments []fragment
}

// fragment is a box that one part can read.
type fragment struct {
	Part  int
	Level int
	Box   geom.Extent
	// Values is zero unless they come from another task.
	Values tasks.Promise
}

// execBox has a box read by the part that has most of it. Other parts send it their fragments.
func (c *cutter) execBox(o boxOrder) tasks.Promise {
	o.Part = anywhere
	if len(o.Fragments) > 0 {
		o.Part = slices.MaxFunc(o.Fragments, func(a, b fragment) int { return a.Box.Count() - b.Box.Count() }).Part
	}
	for i, f := range o.Fragments {
		if f.Part != o.Part {
			o.Fragments[i].Values = promise.Exec(c.rt, readBox, boxOrder{Query: o.Query, Part: f.Part, Level: f.Level, Box: f.Box}, c.on(f.Part), promise.Uses(1))
		}
	}
	if len(o.Fragments) == 1 && o.Fragments[0].Box == o.Box {
		o.Fragments = nil
	}
	return promise.Exec(c.rt, readBox, o, c.on(o.Part))
}

var readBox = promise.Register("patches.readBox", func(ctx *promise.Context, o boxOrder) (v tasks.Value, err error) {
	d, err := o.Query.Sweep.Set.At(o.Query.part(ctx, o.Part)).Reader(ctx)
	if err != nil {
		return v, err
	}
	v.Pickle = o.About
	if v.Arrays, err = o.Query.allocate(ctx, o.Box.Count()); err != nil {
		return v, err
	}
	defer data.CollectGarbage(ctx)
	if o.Fragments == nil {
		return v, o.Query.read(d, o.Level, o.Box, v.Arrays)
	}
	return v, o.assemble(ctx, d, v.Arrays)
})

func (f *field) bytes(samples int) int { return samples * f.Components * f.Held.Size() }

func (q *query) allocate(ctx *promise.Context, samples int) (arrays [][]byte, err error) {
	arrays = make([][]byte, len(q.Fields))
	for i := 0; i < len(arrays) && err == nil; i++ {
		size := q.Fields[i].bytes(samples)
		arrays[i], err = promise.AllocToFill[byte](ctx, size, size)
	}
	return arrays, err
}

func (q *query) read(d *dataset.Data, level int, box geom.Extent, arrays [][]byte) (err error) {
	if !d.HasGrid() {
		return q.readParticles(d, box.Min[0], box.Max[0], arrays)
	}
	volume, rest := d, q.Sweep.Fields
	if d.Kind == dataset.KindAMR {
		volume = d.Level(level)
	}
	for i := 0; i < len(arrays) && err == nil; i++ {
		f := &q.Fields[i]
		switch components := rest[:f.Components]; {
		case d.Kind == dataset.KindAMR && f.On == dataset.OnPoints:
			for k := 0; k < len(components) && err == nil; k++ {
				_, err = d.ReadCellsOf(components[k], level, box, slicex.View[float32](arrays[i])[k*box.Count():][:box.Count()])
			}
		case f.Held == dataset.Float32:
			err = dataset.ReadBoxes(volume, components, box, slicex.View[float32](arrays[i]))
		case f.Held == dataset.Float64:
			err = dataset.ReadBoxes(volume, components, box, slicex.View[float64](arrays[i]))
		default:
			for k := 0; k < len(components) && err == nil; k++ {
				err = volume.ReadBoxMarked(components[k], box, f.Held, slicex.View[uint64](arrays[i])[k*box.Count():][:box.Count()], dataset.Hole)
			}
		}
		rest = rest[f.Components:]
	}
	return err
}

func (o *boxOrder) assemble(ctx *promise.Context, d *dataset.Data, arrays [][]byte) error {
	for i := 0; i < len(arrays) && d.Kind == dataset.KindAMR; i++ { // its domain may have holes
		if o.Query.Fields[i].Held == dataset.Float32 {
			fillNaN(slicex.View[float32](arrays[i]))
		} else {
			fillNaN(slicex.View[float64](arrays[i]))
		}
	}
	var others []levelValues
	for _, f := range o.Fragments {
		values, err := o.valuesOf(ctx, d, f)
		if err != nil {
			return err
		}
		if f.Level != o.Level {
			others = append(others, levelValues{f, values})
			continue
		}
		for i := range arrays {
			strided.Place(arrays[i], o.Box, values[i], f.Box, o.Query.Fields[i].Held.Size())
		}
	}
	for i := 0; i < len(arrays) && others != nil; i++ {
		switch o.Query.Fields[i].Held {
		case dataset.Float32:
			resample(o, d.AMR, slicex.View[float32](arrays[i]), i, others, meanOfFloats)
		case dataset.Float64:
			resample(o, d.AMR, slicex.View[float64](arrays[i]), i, others, meanOfFloats)
		case dataset.Int64:
			resample(o, d.AMR, slicex.View[int64](arrays[i]), i, others, meanOfWholes)
		default:
			resample(o, d.AMR, slicex.View[uint64](arrays[i]), i, others, meanOfWholes)
		}
	}
	return nil
}

func (o *boxOrder) valuesOf(ctx *promise.Context, d *dataset.Data, f fragment) ([][]byte, error) {
	if !f.Values.IsZero() {
		return f.Values.Value().Arrays, nil
	}
	values, err := o.Query.allocate(ctx, f.Box.Count())
	if err != nil {
		return nil, err
	}
	return values, o.Query.read(d, f.Level, f.Box, values)
}
