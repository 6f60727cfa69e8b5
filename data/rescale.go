package data

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Reading returns how a field is read so that float32 tells its values apart,
// above all those in the range of interest, which may be empty. The first call may read the field.
func (s *Step) Reading(ctx context.Context, source int, name string, interest dataset.Range) (dataset.Field, error) {
	return s.reading(ctx, source, measured{name: name}, interest)
}

// measured names a field, and a plane if only the cells of an adaptive grid's slice count.
type measured struct {
	name  string
	plane amr.Plane
}

func (s *Step) reading(ctx context.Context, source int, what measured, interest dataset.Range) (dataset.Field, error) {
	f := s.Field(source, what.name)
	if plain, err := s.isPlainlyOrdinary(ctx, source, what, interest); plain || err != nil {
		return f, err
	}
	rounded, err := s.rounded(ctx, source, what)
	f.Rescale = dataset.RescaleFor(rounded)
	// A fill value such as 1e300, or zeros beside 1e9 + x, make the whole range a bad guide.
	interest.Min, interest.Max = max(interest.Min, rounded.Min), min(interest.Max, rounded.Max)
	if rounded.Valid && interest.Valid && interest.Min <= interest.Max && blurs(f.Rescale, interest) {
		f.Rescale = dataset.RescaleFor(interest)
	}
	return f, err
}

// isPlainlyOrdinary reports whether a glimpse of a field that has not been measured shows that one value of it needs no
// other units. More values could only widen its range, and what that might call for would blur this one.
func (s *Step) isPlainlyOrdinary(ctx context.Context, source int, what measured, interest dataset.Range) (bool, error) {
	size := math.Abs(interest.Min)
	src, f := s.sources[source], s.Field(source, what.name)
	if !interest.Valid || interest.Min != interest.Max || !(size >= dataset.LeastUnscaled && size <= 1/dataset.LeastUnscaled) ||
		src.header.Made != nil || src.header.Kind == dataset.KindAMR || s.isMeasured(source, what) {
		return false, nil
	}
	if array, err := src.header.Resolve(f); err != nil || !mayRound(array.Type) {
		return false, nil //nolint:nilerr // measuring the field reports that
	}
	if err := s.Prepare(ctx, source, f); err != nil {
		return false, err
	}
	seen, err := glimpse.Run(ctx, s.Cluster, s.query(source, f))
	return seen.Min < seen.Max && dataset.RescaleFor(seen) == dataset.Rescale{}, err
}

// glimpse returns the range of a few values in the middle of each part's share, or none if those are slow to get at.
var glimpse = NewReduction("data.glimpse", func(ctx *promise.Context, part Part, q fieldQuery) (seen dataset.Range, err error) {
	const side = 16
	d, on, err := q.Set.At(part).openField(ctx, q.Field)
	if err != nil || q.Set.Provided() {
		return seen, err
	}
	if plain, err := liesPlainly(d); !plain {
		return seen, err
	}
	if d.Kind == dataset.KindVolume {
		box := d.Grid.Samples(on)
		for axis, count := range box.Max {
			box.Min[axis], box.Max[axis] = max(count-side, 0)/2, min(count, (count+side)/2)
		}
		return d.ReadBox(q.Field, box, make([]float32, box.Count()))
	}
	if runs := runsOf(&d.Header, on, part.share(&d.Header, on, false), side*side*side); len(runs) > 0 {
		r := runs[len(runs)/2]
		return d.ReadRange(q.Field, r.piece, r.from, make([]float32, r.len()))
	}
	return seen, nil
}, dataset.Range.Union)

// liesPlainly reports whether any part of some data can be read at no more cost than its own.
func liesPlainly(d *dataset.Data) (bool, error) {
	if len(d.Pieces) != 1 || d.Oblique != nil {
		return false, nil
	}
	content, err := d.Pieces[0].Load()
	return err == nil && !slices.ContainsFunc(content.Columns, func(c dataset.Column) bool { return c.Sequential || c.Chunked || c.Transposed }), err
}

// mayRound reports whether float32 may not hold the values of a type exactly.
func mayRound(t dataset.Type) bool { return t.Size() > 2 && t != dataset.Float32 }

// isMeasured reports whether a field's range is known, in which case it has been read, and is probably still held.
func (s *Step) isMeasured(source int, what measured) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.sources[source].rounded[what]
	return known
}

// blurs reports whether float32 has too few levels for a range of values, or too little room for their gradients.
func blurs(r dataset.Rescale, values dataset.Range) bool {
	lo, hi := r.Apply(values.Min), r.Apply(values.Max)
	size := max(math.Abs(lo), math.Abs(hi))
	return (hi > lo && hi-lo < size/(1<<14)) || (size > 0 && size < dataset.LeastUnscaled)
}

// closerScale returns another way to read a field, if some of its values seem the same or nearly so as it is read.
// Their true span is not known, so it only takes away what they share, and does not shrink them.
func (s *Step) closerScale(ctx context.Context, source int, f dataset.Field, seen dataset.Range) (closer dataset.Rescale, found bool, err error) {
	rounded, err := s.rounded(ctx, source, measured{name: f.Name})
	if err != nil || !rounded.Valid || seen.Min < seen.Max && !blurs(f.Rescale, seen) {
		return closer, false, err
	}
	if seen.Min > 0 || seen.Max < 0 {
		closer.Offset = seen.Min
	}
	return closer, closer != f.Rescale, nil
}

// rounded returns the range of a field's values, if float32 may not hold them exactly.
func (s *Step) rounded(ctx context.Context, source int, what measured) (dataset.Range, error) {
	src, f := s.sources[source], s.Field(source, what.name)
	if made := src.header.Made; made != nil && made.Computes(f) {
		_, err := src.header.Resolve(f)
		return dataset.Range{}, err
	} else if made != nil {
		return s.rounded(ctx, s.Recipe(source).From, what)
	}
	if err := s.Prepare(ctx, source, f); err != nil {
		return dataset.Range{}, err
	}
	s.mu.Lock()
	rounded, known := src.rounded[what]
	s.mu.Unlock()
	if known {
		return rounded, nil
	}
	array, err := src.header.Resolve(f)
	if err == nil && mayRound(array.Type) {
		query := s.query(source, f)
		if what.plane != (amr.Plane{}) {
			query.Plane = &what.plane
		}
		rounded, err = readField.Run(ctx, s.Cluster, query)
	}
	if err == nil && dataset.RescaleFor(rounded) != (dataset.Rescale{}) {
		_, err = forgetField.Run(ctx, s.Cluster, s.query(source, f))
	}
	if err == nil {
		s.mu.Lock()
		src.rounded[what] = rounded
		s.mu.Unlock()
	}
	return rounded, err
}

var readField = NewReduction("data.read", func(ctx *promise.Context, part Part, q fieldQuery) (dataset.Range, error) {
	return q.eachRow(ctx, part, func(*Block) (bool, error) { return true, nil }, func(int, []float32) {})
}, dataset.Range.Union)

// forgetField drops a field that will be read again in other units.
var forgetField = NewBroadcast("data.forget", func(ctx *promise.Context, _ Part, q fieldQuery) error {
	stale := func(set Set, f dataset.Field) bool {
		return reflect.DeepEqual(set.Source, q.Set.Source) && sameField(f, q.Field)
	}
	blocks.Forget(ctx, q.Set.Step, func(k blockKey) bool { return stale(k.Set, k.Field) })
	leaves.Forget(ctx, q.Set.Step, func(k leavesKey) bool { return stale(k.Set, k.Field) })
	columns.Forget(ctx, q.Set.Step, func(k columnKey) bool { return stale(k.Set, k.Field) })
	return nil
})

func sameField(a, b dataset.Field) bool {
	return a.Name == b.Name && a.Rescale == b.Rescale && slices.Equal(a.Derived, b.Derived)
}
