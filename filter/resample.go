package filter

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Resample gives a grid of Dims points that fills Box, with Fields on them. They are NaN where the data does not reach.
const Resample Kind = "resample"

// MostSamples is the limit on the points of a grid that a filter makes.
const MostSamples = 1 << 33

var resample = definition{
	check: checkGrid,
	describe: func(f *Filter, from, output *Description) error {
		return output.toGrid(from, f.Box, f.Dims, dataset.OnPoints, nil, f.Fields)
	},
	gather: func(ctx context.Context, m *maker, step *data.Step, into data.Mesh, _ []dataset.Field) error {
		_, carried, err := carry(ctx, step, m.From, m.Chain[0].Fields)
		if err != nil {
			return err
		}
		o := gridOrder{Header: *m.output.Header, Fields: carried, Into: into.Set}
		if step.Header(m.From).Made == nil {
			if done, err := sampleRows.Run(ctx, step.Cluster, rowsOrder{o, step.Set(m.From)}); done || err != nil {
				return err
			}
		}
		if len(carried) == 0 {
			carried = append(carried, step.Field(m.From, "0"))
		}
		space, err := step.Space(ctx, m.From, carried, false)
		if err != nil {
			return err
		}
		return step.WithMail(ctx, func(mail data.Mail) (err error) {
			o.Mail = mail
			if _, err = sendSamples.Run(ctx, step.Cluster, resampling{o, space}); err == nil {
				err = samplePost.Deliver(ctx, step.Cluster, mail)
			}
			if err == nil {
				_, err = keepSamples.Run(ctx, step.Cluster, o)
			}
			return err
		})
	},
}

func checkGrid(f *Filter) error {
	size, count := f.Box.Size(), float64(f.Dims[0])*float64(f.Dims[1])*float64(f.Dims[2])
	if slices.Min(f.Dims[:]) < 1 || count > MostSamples || math.IsInf(size.Length(), 0) {
		return fault.Inputf("the grid has %d x %d x %d samples, from %v to %v; give from 1 to 2^33, in a finite box", f.Dims[0], f.Dims[1], f.Dims[2], f.Box.Min, f.Box.Max)
	}
	return checkBox(f)
}

// toGrid describes an output that is a grid with some arrays of its own, and then some fields of its input. It is
// flat along an axis where the box is, or that has one point.
func (d *Description) toGrid(from *Description, box geom.Box, points [3]int, on dataset.Association, own, fields []string) error {
	h, size := d.Header, box.Size()
	h.Kind, h.Made, h.Arrays = dataset.KindVolume, nil, nil
	h.Grid = dataset.Grid{Dims: [3]int{1, 1, 1}, Origin: box.Middle()}
	for axis, count := range points {
		if count > 1 && size[axis] > 0 {
			h.Grid.Dims[axis], h.Grid.Origin[axis], h.Grid.Spacing[axis] = count, box.Min[axis], size[axis]/float64(count-1)
		}
	}
	widest := slices.Max(h.Grid.Spacing[:])
	for axis, spacing := range h.Grid.Spacing {
		h.Grid.Spacing[axis] = cmp.Or(spacing, widest, 1)
	}
	for _, name := range own {
		h.Arrays = append(h.Arrays, dataset.Array{Name: name, Association: on, Type: dataset.Float64, Components: 1})
	}
	for _, name := range fields {
		array, _, err := from.array(name)
		if err != nil {
			return err
		}
		if h.Find(name, on) >= 0 {
			return fault.Inputf("the grid would have two arrays named %q", name)
		}
		array.Name, array.Association, array.Labels = name, on, nil
		h.Arrays = append(h.Arrays, array)
	}
	d.Derived = slices.DeleteFunc(slices.Clone(d.Derived), func(def dataset.Definition) bool { return h.Find(def.Name, on) >= 0 })
	return nil
}

// chooseTypes widens those arrays of a grid that float32 would not hold, which only reading them can tell.
func (m *maker) chooseTypes(ctx context.Context, step *data.Step) error {
	arrays, _, err := carry(ctx, step, m.From, m.Chain[0].Fields)
	all := m.output.Header.Arrays
	for i, array := range arrays {
		all[len(all)-len(arrays)+i].Type = array.Type
	}
	return err
}

// gridOrder says which grid the executors make.
type gridOrder struct {
	Header dataset.Header
	Fields []dataset.Field // one for each component of each array that comes from the input
	Mail   data.Mail
	Into   data.Set
}

// shares returns the samples that each part holds.
func (o *gridOrder) shares(parts int, on dataset.Association) (all []geom.Extent) {
	for index := range parts {
		points := data.Part{Index: index, Of: parts}.Points(o.Header.Grid)
		if all = append(all, points); !points.Empty() {
			all[index] = on.Samples(points)
		}
	}
	return all
}

// firstField returns the place among Fields of an array's first component, counted back from the last array's.
func (o *gridOrder) firstField(array int) int {
	first := len(o.Fields)
	for _, a := range o.Header.Arrays[array:] {
		first -= a.Components
	}
	return first
}

// asType returns some values as an array of a type holds them.
func asType(values []float64, t dataset.Type) []byte {
	if t == dataset.Float64 {
		return data.Bytes(values)
	}
	narrow := make([]float32, len(values))
	for i, v := range values {
		narrow[i] = float32(v)
	}
	return data.Bytes(narrow)
}

type rowsOrder struct {
	Grid gridOrder
	From data.Set
}

// sampleRows has each part make its own share, if the input is a grid that suits a [data.RowSampler]. It reports whether so.
var sampleRows = data.NewReduction("filter.sampleRows", func(ctx *promise.Context, part data.Part, r rowsOrder) (bool, error) {
	o := &r.Grid
	from, err := r.From.At(part).RowSampler(ctx, o.Fields)
	if from == nil {
		return false, err
	}
	var narrow []float32
	var wide []float64
	return true, o.Into.At(part).KeepGrid(ctx, o.Header, func(index int, box geom.Extent) ([]byte, error) {
		array := o.Header.Arrays[index]
		fields := o.Fields[o.firstField(index):][:array.Components]
		narrow = slicex.Resized(narrow, len(fields)*box.Count())
		if err := from.Fill(ctx, fields, &o.Header.Grid, box, narrow); err != nil || array.Type != dataset.Float64 {
			return data.Bytes(narrow), err
		}
		wide = slicex.Resized(wide, len(narrow))
		for i, v := range narrow {
			wide[i] = fields[i%len(fields)].Rescale.Undo(float64(v))
		}
		return data.Bytes(wide), nil
	})
}, func(a, b bool) bool { return a && b })

type resampling struct {
	Grid  gridOrder
	Space data.Space
}

// samplePost carries boxes of a grid's points, with all the values of each point together.
var samplePost = data.NewPost[geom.Extent]("filter.samples")

var sendSamples = data.NewBroadcast("filter.sendSamples", func(ctx *promise.Context, part data.Part, r resampling) error {
	homes, err := r.Space.Open(ctx, part)
	if err != nil {
		return err
	}
	grid, shares, count := r.Grid.Header.Grid, r.Grid.shares(part.Of, dataset.OnPoints), len(r.Grid.Fields)
	return homes.Scan(ctx, new(data.GridOf(grid, dataset.OnPoints)), func(s data.Sampler, box geom.Extent) error {
		defer data.CollectGarbage(ctx)
		room := sampleRooms.Get()
		defer sampleRooms.Put(room)
		found := room.sample(s, &grid, box, count)
		for to := 0; to < len(shares) && found; to++ {
			some, letter := box.Intersect(shares[to]), room.values
			if some.Empty() {
				continue
			} else if some != box {
				letter = make([]float32, 0, count*some.Count())
				for first, length := range some.Rows(0, some.Count()) {
					letter = append(letter, room.values[count*box.Index(first):][:count*length]...)
				}
			}
			if err := samplePost.Send(ctx, r.Grid.Mail, part, to, some, data.Bytes(letter)); err != nil {
				return err
			}
		}
		return nil
	})
})

// sampleRoom is the memory in which a box is sampled.
type sampleRoom struct {
	places []data.Place
	xs     []float64
	row    []float64
	values []float32
}

var sampleRooms spare.Pool[sampleRoom]

// sample gets so many values at each of some points of a grid, which are NaN where the sampler has none. It reports whether any is not.
func (r *sampleRoom) sample(s data.Sampler, grid *dataset.Grid, box geom.Extent, count int) (found bool) {
	r.xs = r.xs[:0]
	for i := box.Min[0]; i < box.Max[0]; i++ {
		r.xs = append(r.xs, grid.Position(0, i))
	}
	width := count * len(r.xs)
	r.places, r.row = slices.Grow(r.places[:0], len(r.xs))[:len(r.xs)], slices.Grow(r.row[:0], width)[:width]
	r.values = slices.Grow(r.values[:0], count*box.Count())
	for first := range box.Rows(0, box.Count()) {
		y, z := grid.Position(1, first[1]), grid.Position(2, first[2])
		for i, x := range r.xs {
			// No cell is tried first, or where cells overlap the answer would depend on where the row began.
			p := &r.places[i]
			p.At[0], p.At[1], p.At[2], p.Near = x, y, z, -1
		}
		s.Sample(r.places, 0, count, r.row)
		for i := range r.places {
			inside := r.places[i].Outcome == data.Found
			found = found || inside
			for k := 0; k < count && !inside; k++ {
				r.row[i*count+k] = math.NaN()
			}
		}
		r.values = r.values[:len(r.values)+width]
		bulk.Round(r.values[len(r.values)-width:], r.row)
	}
	return found && count > 0
}

var keepSamples = data.NewBroadcast("filter.keepSamples", func(ctx *promise.Context, part data.Part, o gridOrder) error {
	letters := samplePost.Take(o.Mail, part, nil)
	defer data.Free(letters)
	var narrow []float32
	var wide []float64
	return o.Into.At(part).KeepGrid(ctx, o.Header, func(index int, box geom.Extent) ([]byte, error) {
		if o.Header.Arrays[index].Type == dataset.Float64 {
			return assemble(&wide, &o, index, box, letters)
		}
		return assemble(&narrow, &o, index, box, letters)
	})
})

// assemble returns an array's values in a box, in the memory of room.
func assemble[T float32 | float64](room *[]T, o *gridOrder, index int, box geom.Extent, letters []data.Letter[geom.Extent]) ([]byte, error) {
	components, first := o.Header.Arrays[index].Components, o.firstField(index)
	*room = slices.Grow((*room)[:0], components*box.Count())
	all, missing := (*room)[:components*box.Count()], T(math.NaN())
	for i := range all {
		all[i] = missing
	}
	for _, letter := range letters {
		some := letter.Label.Intersect(box)
		if some.Empty() {
			continue
		}
		err := data.Read(letter, func(values []float32) error {
			for start, length := range some.Rows(0, some.Count()) {
				to, from := all[components*box.Index(start):], values[len(o.Fields)*letter.Label.Index(start)+first:]
				for k := range components {
					overlay(to[k:], components, from[k:], len(o.Fields), length, o.Fields[first+k].Rescale)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return data.Bytes(all), nil
}

// overlay copies those of so many values that are not NaN. Two patches that both have one have the same.
func overlay[T float32 | float64](to []T, toStride int, from []float32, fromStride, count int, rescale dataset.Rescale) {
	plain := rescale == dataset.Rescale{}
	for i := range count {
		switch v := from[i*fromStride]; {
		case v != v:
		case plain:
			to[i*toStride] = T(v)
		default:
			to[i*toStride] = T(rescale.Undo(float64(v)))
		}
	}
}
